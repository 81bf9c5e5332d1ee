//! The commit graph: paged, filtered, and only as far as the caller's refs reach.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use morag_model::{
    Change, Commit, CommitId, ContentId, Graph, GraphCursor, Key, MAX_PAGE, ProblemCode, RefName,
    Reference, Revision, Role, Timestamp,
};
use morag_store::{History, Position, Walk};

use crate::errors::OrProblem;
use crate::policy::Scope;
use crate::resolve::no_such_commit;
use crate::{OpenRepo, Resolved, Result};

const MAX_MERGED_LINES: usize = 3000;
const REFS_PER_COMMIT: usize = 3;

pub struct GraphQuery {
    /// Every readable ref if absent.
    pub revision: Option<Revision>,
    pub from: Option<GraphCursor>,
    /// Without `from`, starts where the refs stood then.
    pub as_of: Option<Timestamp>,
    pub limit: usize,
    pub author: Option<String>,
    pub text: Option<String>,
    /// A table or a view, under any of its names, or a namespace.
    pub key: Option<Key>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl OpenRepo {
    /// Looks at `MAX_PAGE` commits at most, so that a filter which finds nothing still answers soon.
    pub async fn graph(&self, query: GraphQuery) -> Result<Graph> {
        let readable = self.readable_refs().await?;
        let trunk = match &query.revision {
            Some(revision) => Some(self.resolve(revision).await?),
            None => readable
                .iter()
                .find(|(found, _)| found.name == self.info().default_branch)
                .map(|(found, scope)| Resolved { commit: found.head, scope: scope.clone() }),
        };
        let (heads, mut scopes): (Vec<_>, Vec<_>) = match (&query.revision, &trunk) {
            (Some(_), Some(at)) => (vec![at.commit], vec![&at.scope]),
            _ => readable.iter().map(|(found, scope)| (found.head, scope)).unzip(),
        };
        scopes.dedup();

        let history = self.repo.history();
        let mut walk = self.start_walk(&history, &heads, &query).await?;
        let upcoming = |walk: &Walk| walk.upcoming().filter(|(time, _)| Some(*time) >= query.since);
        let start = upcoming(&walk)
            .map(|start| query.until.map_or(start, |until| start.min(end_of(until))));
        let first_of_trunk = match trunk.as_ref().zip(start) {
            Some((at, start)) => Some(history.first_from(at.commit, start).await.or_problem()?),
            None => None,
        };
        let table_id = self.id_of(trunk.as_ref(), query.key.as_ref()).await?;

        let (mut commits, mut next_of_trunk) = (Vec::new(), first_of_trunk);
        for _ in 0..MAX_PAGE {
            if commits.len() == query.limit || upcoming(&walk).is_none() {
                break;
            }
            if let Some(until) = query.until.filter(|&until| upcoming(&walk) > Some(end_of(until)))
            {
                walk.hasten_towards(until).await.or_problem()?;
                continue;
            }
            let Some(commit) = walk.next_commit().await.or_problem()? else { break };
            // Which ref any other commit belongs to is not known, so it shows what all of them do.
            let scopes = match trunk.as_ref().filter(|_| next_of_trunk == Some(commit.id)) {
                Some(at) => {
                    next_of_trunk = Some(commit.parent);
                    &[&at.scope]
                }
                None => &scopes[..],
            };
            commits.extend(self.if_wanted(commit, &query, table_id.as_ref(), scopes).await?);
        }
        let next = upcoming(&walk);
        let (refs, more_refs) = self.labels(
            &commits,
            query.revision.as_ref().and_then(Revision::ref_name),
            readable.iter().map(|(found, _)| found),
        );
        Ok(Graph {
            commits,
            refs,
            more_refs,
            trunk: first_of_trunk.filter(|id| !id.is_empty()),
            next: next.map(|(_, id)| GraphCursor::new(id, walk.merged_lines())),
            next_time: next.map(|(time, _)| time),
        })
    }

    /// A cursor is the caller's to write, so it must name nothing that `heads` do not reach.
    async fn start_walk<'a>(
        &self,
        history: &'a History,
        heads: &[CommitId],
        query: &GraphQuery,
    ) -> Result<Walk<'a>> {
        let Some(GraphCursor { first, merged_lines }) = &query.from else {
            return history.walk(heads, query.as_of.map(end_of)).await.or_problem();
        };
        if merged_lines.len() > MAX_MERGED_LINES {
            return Err(ProblemCode::Invalid
                .because("too many merged branches are open here; show one ref"));
        }
        // The same for any part, or it would tell a hidden commit from an absent one.
        let absent = || no_such_commit(format!("{first} in this history"));
        let mut named = Vec::new();
        for prefix in [first].into_iter().chain(BTreeSet::from_iter(merged_lines)) {
            let id = self.expand(prefix).await?.filter(|id| !id.is_empty());
            named.push(id.ok_or_else(absent)?);
        }
        let start: Position = (history.commit(named[0]).await.or_problem()?.time, named[0]);
        let mut walk = history.walk(heads, Some(start)).await.or_problem()?;
        named.retain(|&id| !walk.waits_at(id));
        let may_be_any = query.revision.is_none() && self.policy.holds_everywhere(Role::Reader);
        if !(may_be_any || named.is_empty())
            && history.divergence(&named, heads).await.or_problem()?.distance.ahead > 0
        {
            return Err(absent());
        }
        walk.add(&named).await.or_problem()?;
        Ok(walk)
    }

    async fn id_of(&self, at: Option<&Resolved>, key: Option<&Key>) -> Result<Option<ContentId>> {
        let Some((at, key)) = at.zip(key) else { return Ok(None) };
        match self.contents(at, std::slice::from_ref(key)).await {
            Ok(mut found) => Ok(found.pop().flatten().map(|content| content.id)),
            Err(problem) if problem.code == ProblemCode::Forbidden => Ok(None),
            Err(problem) => Err(problem),
        }
    }

    /// Filters see only what the caller would, or they could be used to guess the rest.
    async fn if_wanted(
        &self,
        commit: Commit,
        query: &GraphQuery,
        table_id: Option<&ContentId>,
        scopes: &[&Scope],
    ) -> Result<Option<Commit>> {
        let has = |text: &str, part: &str| text.to_lowercase().contains(&part.to_lowercase());
        let Some(commit) = self.redact(vec![commit], scopes).await?.pop() else { return Ok(None) };
        let people = || commit.meta.authors.iter().chain([&commit.meta.committer]);
        if !(query.author.iter().all(|author| people().any(|name| has(name, author)))
            && query.text.iter().all(|text| has(&commit.meta.message, text)))
        {
            return Ok(None);
        }
        let Some(key) = &query.key else { return Ok(Some(commit)) };
        let concerns_it = |change: &Change| {
            change.key.elements().starts_with(key.elements())
                || change.before.iter().chain(&change.after).any(|side| Some(&side.id) == table_id)
        };
        let changes = self.visible_changes(commit.parent, commit.id, scopes).await?;
        Ok(changes.iter().any(concerns_it).then_some(commit))
    }

    /// The named ref comes first, then the default branch, and then those that have moved last.
    fn labels<'a>(
        &self,
        commits: &[Commit],
        named: Option<&RefName>,
        refs: impl Iterator<Item = &'a Reference>,
    ) -> (Vec<Reference>, BTreeMap<CommitId, u64>) {
        let mut by_head: HashMap<_, Vec<&Reference>> = HashMap::new();
        refs.for_each(|found| by_head.entry(found.head).or_default().push(found));
        let (mut shown, mut more) = (Vec::new(), BTreeMap::new());
        for commit in commits {
            let Some(mut here) = by_head.remove(&commit.id) else { continue };
            here.sort_by_key(|found| (Some(&found.name) != named, self.prominence(found)));
            shown.extend(here.iter().take(REFS_PER_COMMIT).map(|&found| found.clone()));
            if here.len() > REFS_PER_COMMIT {
                more.insert(commit.id, (here.len() - REFS_PER_COMMIT) as u64);
            }
        }
        (shown, more)
    }
}

fn end_of(time: Timestamp) -> Position {
    (time, CommitId([u8::MAX; 32]))
}
