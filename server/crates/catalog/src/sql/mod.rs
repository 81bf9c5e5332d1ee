//! SQL at any ref.

mod branches;

use morag_model::{
    Content, ContentKind, Entry, Key, MAX_RESULT_ROWS, ProblemCode, Revision, Sql, SqlResult,
};
use morag_query::{OpenTable, Parsed, Statement};
use tokio::sync::Mutex;

use crate::entries::no_such;
use crate::{OpenRepo, Resolved, Result};

const DEFAULT_ROWS: usize = 1000;
const MAX_QUERY_BYTES: usize = 1 << 20;

/// How one query finds its tables.
struct Names<'a> {
    repo: &'a OpenRepo,
    revision: Revision,
    namespace: Option<Key>,
    /// A ref is read once, so that all of its tables are of one commit.
    resolved: Mutex<Vec<(Revision, Resolved)>>,
}

impl OpenRepo {
    /// A query stops once `cancelled` is ready. A statement that moves a ref runs to its end.
    pub async fn sql(
        &self,
        request: Sql,
        may_write: bool,
        cancelled: impl Future<Output = ()>,
    ) -> Result<SqlResult> {
        let Sql { query, revision, namespace, limit } = request;
        let (revision, limit) = (self.or_default_branch(revision), limit.unwrap_or(DEFAULT_ROWS));
        if !(1..=MAX_RESULT_ROWS).contains(&limit) {
            return Err(ProblemCode::Invalid.because("limit must be from 1 to 100,000"));
        } else if query.len() > MAX_QUERY_BYTES {
            return Err(ProblemCode::Invalid.because("a query may take at most 1 MiB"));
        }
        let parsed: Parsed = query.parse()?;
        if parsed.statement != Statement::Query {
            return self.branch_statement(parsed, revision, limit, may_write).await;
        }
        let names = Names { repo: self, revision, namespace, resolved: Mutex::default() };
        names.at(&names.revision).await?;
        tokio::select! {
            outcome = self.engine.query(query, limit, |parts| names.open(parts)) => outcome,
            () = cancelled => Err(ProblemCode::Invalid.because("the query was cancelled")),
        }
    }

    /// Up to `limit` of the tables and views that are `wanted`.
    async fn find_tables(
        &self,
        at: &Resolved,
        limit: usize,
        wanted: impl Fn(&Key) -> bool,
    ) -> Result<Vec<Entry>> {
        let is_wanted =
            |entry: &Entry| entry.content.metadata_location().is_some() && wanted(&entry.key);
        self.find_entries(at, None, limit, is_wanted).await
    }
}

impl Names<'_> {
    async fn at(&self, revision: &Revision) -> Result<Resolved> {
        let mut resolved = self.resolved.lock().await;
        if let Some((_, at)) = resolved.iter().find(|(known, _)| known == revision) {
            return Ok(at.clone());
        }
        let at = self.repo.resolve(revision).await?;
        resolved.push((revision.clone(), at.clone()));
        Ok(at)
    }

    async fn open(&self, mut parts: Vec<String>) -> Result<OpenTable> {
        let last = parts.pop().unwrap_or_default();
        let (name, revision) =
            self.revision.chosen_in(&last).unwrap_or((&last, self.revision.clone()));
        parts.push(name.to_owned());
        let at = self.at(&revision).await?;
        let (key, content) = match self.find(&at, parts).await {
            Err(problem) if problem.code == ProblemCode::NoSuchTable => {
                let in_capitals =
                    |key: &Key| key.name() != name && key.name().to_lowercase() == name;
                let hint = self.repo.find_tables(&at, 1, in_capitals).await?.pop();
                let hint = hint
                    .map(|like| format!("; to mean {}, put its name in double quotes", like.key));
                return Err(problem.code.because(problem.message + &hint.unwrap_or_default()));
            }
            outcome => outcome?,
        };
        if content.kind() == ContentKind::View {
            return Err(ProblemCode::Invalid.because(format!(
                "{key} is a view, whose SQL is in an engine's own dialect; query its tables"
            )));
        }
        let file = self.repo.read_metadata(&key, &content).await?;
        Ok(OpenTable { files: self.repo.table_files(&key, &content.id, &file).await?, file })
    }

    async fn find(&self, at: &Resolved, parts: Vec<String>) -> Result<(Key, Content)> {
        // SQL takes three parts at most, so a deeper name is written in one pair of quotes.
        let mut readings =
            Vec::from_iter(Key::new(parts.clone()).into_iter().chain(parts.join(".").parse()));
        let first = readings.first().cloned().map_or_else(|| Key::new(parts), Ok)?;
        let is_bare = readings.iter().all(|key| key.parent().is_none());
        if let Some(namespace) = self.namespace.as_ref().filter(|_| is_bare) {
            readings = vec![namespace.child(first.name())?];
        }
        for key in readings.iter().filter(|key| at.scope.shows(key, false)) {
            if let Some(content) =
                self.repo.content_at(at, key, false).await?.filter(|found| !found.is_namespace())
            {
                return Ok((key.clone(), content));
            }
        }
        if !is_bare || self.namespace.is_some() {
            return self
                .repo
                .entry_at(at, ContentKind::Table, readings.last().unwrap_or(&first))
                .await
                .map(|content| (first, content));
        }
        match &self.repo.find_tables(at, 2, |key| key.name() == first.name()).await?[..] {
            [] => Err(no_such(ContentKind::Table, &first)),
            [only] => Ok((only.key.clone(), only.content.clone())),
            [a, b, ..] => Err(ProblemCode::Invalid
                .because(format!("{first} could be {} or {}; name its namespace", a.key, b.key))),
        }
    }
}
