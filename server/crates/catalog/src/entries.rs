//! What tables and views have in common: a name that can be taken, changed and dropped.
//!
//! The messages are in the words of Iceberg's own catalogs, which clients look for.

use std::sync::Arc;
use std::time::Duration;

use morag_model::{
    Change, CommitMeta, Content, ContentId, ContentKind, Key, Problem, ProblemCode, Revision,
};
use morag_store::Sharing;
use morag_tables::Writable;
use morag_tables::location::normal;

use crate::errors::OrProblem;
use crate::locations::{Prepared, overlap};
use crate::namespaces::new_id;
use crate::policy::WritePermit;
use crate::write::{message, retry_lost_races};
use crate::{OpenRepo, Resolved, Result};

fn title(kind: ContentKind) -> &'static str {
    match kind {
        ContentKind::Namespace => "Namespace",
        ContentKind::Table => "Table",
        ContentKind::View => "View",
        ContentKind::Other => "Content",
    }
}

pub(crate) fn no_such(kind: ContentKind, key: &Key) -> Problem {
    let code = match kind {
        ContentKind::Namespace => ProblemCode::NoSuchNamespace,
        ContentKind::View => ProblemCode::NoSuchView,
        ContentKind::Table | ContentKind::Other => ProblemCode::NoSuchTable,
    };
    code.because(format!("{} does not exist: {key}", title(kind)))
}

pub(crate) fn already_exists(wanted: ContentKind, key: &Key, found: &Content) -> Problem {
    let relation = if found.kind() == wanted { "" } else { " with same name" };
    ProblemCode::AlreadyExists
        .because(format!("{}{relation} already exists: {key}", title(found.kind())))
}

pub(crate) fn check_reachable(key: &Key) -> Result<()> {
    match key.elements().iter().find(|name| matches!(name.as_str(), "." | "..")) {
        Some(name) => Err(ProblemCode::Invalid
            .because(format!("{name:?} cannot be a name: HTTP clients remove it from a path"))),
        None => Ok(()),
    }
}

impl OpenRepo {
    /// Succeeds if the table or view exists, without reading its metadata.
    pub async fn require(&self, revision: &Revision, kind: ContentKind, key: &Key) -> Result<()> {
        self.entry_at(&self.resolve(revision).await?, kind, key).await.map(drop)
    }

    /// Drops the name. The files stay, because history and other branches use them.
    pub async fn drop_entry(&self, branch: &Revision, kind: ContentKind, key: &Key) -> Result<()> {
        let permit = self.permit_entries(branch, [key])?;
        retry_lost_races(|| async {
            let before = self.entry_at(&self.head_for(&permit).await?, kind, key).await?;
            let change = Change { key: key.clone(), before: Some(before), after: None };
            self.commit_changes(&permit, vec![change], message(format!("Drop {kind} {key}"))).await
        })
        .await
    }

    pub async fn rename(
        &self,
        branch: &Revision,
        kind: ContentKind,
        from: &Key,
        to: &Key,
    ) -> Result<()> {
        let permit = self.permit_entries(branch, [from, to])?;
        retry_lost_races(|| async {
            let head = self.head_for(&permit).await?;
            let entry = self.entry_at(&head, kind, from).await?;
            if let Some(found) = self.content_at(&head, to, false).await? {
                let cause =
                    format!("Cannot rename {from} to {to}. {} already exists", title(found.kind()));
                return Err(ProblemCode::AlreadyExists.because(cause));
            }
            self.require_vacant(&head, kind, to).await?;
            let changes = vec![
                Change { key: from.clone(), before: Some(entry.clone()), after: None },
                Change { key: to.clone(), before: None, after: Some(entry) },
            ];
            self.commit_changes(&permit, changes, message(format!("Rename {kind} {from} to {to}")))
                .await
        })
        .await
    }

    /// `first_file` takes the default location, and also returns what the commit says.
    pub(crate) async fn create_entry<F: Writable>(
        &self,
        branch: &Revision,
        kind: ContentKind,
        key: &Key,
        first_file: impl Fn(String) -> Result<(F, CommitMeta)>,
    ) -> Result<(ContentId, Arc<F>)> {
        let permit = self.permit_entries(branch, [key])?;
        retry_lost_races(|| async {
            let mut prepared = Prepared::default();
            let create = async {
                let (head, id) = (self.head_for(&permit).await?, new_id()?);
                let (file, meta) = first_file(self.place_new(&head, kind, key, &id).await?)?;
                let file =
                    self.write_first_file(&permit, kind, key, &id, file, &mut prepared).await?;
                let after = Some(Content { id: id.clone(), payload: file.payload() });
                let change = Change { key: key.clone(), before: None, after };
                self.commit_changes(&permit, vec![change], meta).await.map(|()| (id, file))
            };
            let outcome = create.await;
            self.discard_if_unused(&prepared, outcome).await
        })
        .await
    }

    pub(crate) async fn write_first_file<F: Writable>(
        &self,
        permit: &WritePermit,
        kind: ContentKind,
        key: &Key,
        id: &ContentId,
        file: F,
        prepared: &mut Prepared,
    ) -> Result<Arc<F>> {
        match self.write_metadata(key, id, None, file, prepared).await {
            Err(problem) if problem.code == ProblemCode::Forbidden => {
                Err(self.lost_race_or(problem, permit, kind, key).await)
            }
            outcome => outcome,
        }
    }

    /// Whoever has bound a location may be about to commit this very name, and a lost race is a conflict.
    async fn lost_race_or(
        &self,
        refusal: Problem,
        permit: &WritePermit,
        kind: ContentKind,
        key: &Key,
    ) -> Problem {
        for pause_ms in [0, 20, 50, 100, 300, 1000] {
            tokio::time::sleep(Duration::from_millis(pause_ms)).await;
            if let Ok(head) = self.head_for(permit).await
                && let Ok(Some(found)) = self.content_at(&head, key, false).await
            {
                return already_exists(kind, key, &found);
            }
        }
        refusal
    }

    /// Refuses a location at which the caller could not create a table.
    pub(crate) async fn require_free(
        &self,
        key: &Key,
        id: &ContentId,
        location: &str,
    ) -> Result<()> {
        if self.repo.is_taken(location, id, self.sharing()).await.or_problem()? {
            return Err(overlap(key, location));
        }
        Ok(())
    }

    /// Checks that the key is vacant, and returns a default location for it.
    pub(crate) async fn place_new(
        &self,
        head: &Resolved,
        kind: ContentKind,
        key: &Key,
        id: &ContentId,
    ) -> Result<String> {
        let namespace = self.require_vacant(head, kind, key).await?;
        let chosen =
            namespace.as_ref().and_then(|found| found.namespace_properties()?.get("location"));
        for location in self.area().fresh_locations(key, chosen.map(String::as_str)) {
            if let Some(normal) = normal(&location)
                && !self.repo.is_taken(&normal, id, Sharing::None).await.or_problem()?
            {
                return Ok(location);
            }
        }
        Err(ProblemCode::Invalid.because(format!(
            "there is no room for {key}: another table's location holds the whole warehouse"
        )))
    }

    /// The key is free. Returns its namespace, which must exist.
    pub(crate) async fn require_vacant(
        &self,
        head: &Resolved,
        kind: ContentKind,
        key: &Key,
    ) -> Result<Option<Content>> {
        check_reachable(key)?;
        let namespace = match key.parent() {
            Some(parent) => Some(self.namespace_at(head, &parent).await?),
            None => None,
        };
        let found = self.content_at(head, key, false).await?;
        found.map_or(Ok(namespace), |found| Err(already_exists(kind, key, &found)))
    }

    pub(crate) fn permit_entries<'a>(
        &self,
        branch: &Revision,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<WritePermit> {
        let permit = self.permit_commit(branch)?;
        keys.into_iter().try_for_each(|key| permit.require(key, false))?;
        Ok(permit)
    }

    pub(crate) async fn entry_at(
        &self,
        at: &Resolved,
        kind: ContentKind,
        key: &Key,
    ) -> Result<Content> {
        let found = self.content_at(at, key, false).await?;
        found.filter(|content| content.kind() == kind).ok_or_else(|| no_such(kind, key))
    }
}
