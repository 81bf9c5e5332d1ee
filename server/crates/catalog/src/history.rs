//! Reading history: logs, the graph, diffs and listings.

use std::collections::HashSet;

use morag_model::{
    Change, ChangeCounts, Commit, CommitDetail, CommitId, CommitMeta, Diff, EntryPage, Graph, Key,
    LogPage, ProblemCode, Revision, Start,
};

use crate::errors::OrProblem;
use crate::policy::Scope;
use crate::resolve::no_such_commit;
use crate::{OpenRepo, Result};

impl OpenRepo {
    pub async fn log(&self, revision: &Revision, limit: usize) -> Result<LogPage> {
        let commits = self.log_at(&self.resolve(revision).await?, limit).await?;
        let next = commits
            .last()
            .map(|last| last.parent)
            .filter(|id| !id.is_empty())
            .map(|id| revision.at(id));
        Ok(LogPage { commits, next })
    }

    /// The newest commits of one revision, or of every readable ref.
    pub async fn graph(&self, revision: Option<&Revision>, limit: usize) -> Result<Graph> {
        let readable = self.readable_refs().await?;
        let only = match revision {
            Some(revision) => Some(self.resolve(revision).await?),
            None => None,
        };
        let (heads, mut scopes): (Vec<_>, Vec<_>) = match &only {
            Some(at) => (vec![at.commit], vec![&at.scope]),
            None => readable.iter().map(|(found, scope)| (found.head, scope)).unzip(),
        };
        scopes.dedup();

        let mut commits =
            self.repo.history().graph(&heads, limit.saturating_add(1)).await.or_problem()?;
        let has_more = commits.len() > limit;
        commits.truncate(limit);
        let shown: HashSet<_> = commits.iter().map(|commit| commit.id).collect();
        let refs = readable
            .iter()
            .map(|(found, _)| found)
            .filter(|found| shown.contains(&found.head))
            .cloned()
            .collect();
        Ok(Graph { commits: self.redact(commits, &scopes).await?, refs, has_more })
    }

    pub async fn commit(&self, revision: &Revision) -> Result<CommitDetail> {
        let at = match self.resolve(revision).await {
            Ok(at) if at.commit.is_empty() => {
                return Err(no_such_commit(format!("at {revision} yet")));
            }
            Ok(at) => at,
            Err(problem) if problem.code == ProblemCode::NoSuchCommit => {
                return self.merged_in_commit(revision).await?.ok_or(problem);
            }
            Err(problem) => return Err(problem),
        };
        let commit = self.repo.history().commit(at.commit).await.or_problem()?;
        let changes = self.visible_changes(commit.parent, commit.id, &[&at.scope]).await?;
        let mut branch = None;
        if let Some(found) =
            self.branch(revision.ref_name().unwrap_or(&self.info().default_branch)).await?
            && self
                .repo
                .history()
                .is_first_parent_ancestor(commit.id, found.head)
                .await
                .or_problem()?
        {
            branch = Some(found.name);
        }
        Ok(CommitDetail { commit: redacted(commit, &changes), changes: Some(changes), branch })
    }

    pub async fn diff(&self, from: &Revision, to: &Revision) -> Result<Diff> {
        let (from, to) = (self.resolve(from).await?, self.resolve(to).await?);
        let mut changes = self.changes_between(&from, &to).await?;
        changes.retain(|change| !change.is_cosmetic());
        let is_partial = !(from.scope.is_everything() && to.scope.is_everything());
        Ok(Diff { from: from.commit, to: to.commit, is_partial, changes })
    }

    /// What is directly in a namespace, or at the top.
    pub async fn entries(
        &self,
        revision: &Revision,
        namespace: Option<&Key>,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<EntryPage> {
        let at = self.resolve(revision).await?;
        if let Some(namespace) = namespace {
            self.namespace_at(&at, namespace).await?;
        }
        let history = self.repo.history();
        let contents = history.contents(at.commit).await.or_problem()?;
        // Filtering before paging keeps hidden names out of `next`.
        let wanted = if at.scope.is_everything() { limit.saturating_add(1) } else { usize::MAX };
        let mut entries = contents.children(namespace, after, wanted).await.or_problem()?;
        entries.retain(|entry| at.scope.shows(&entry.key, entry.content.is_namespace()));
        let has_more = entries.len() > limit;
        entries.truncate(limit);
        let next = entries.last().filter(|_| has_more).map(|last| last.key.clone());
        Ok(EntryPage { commit: at.commit, entries, next })
    }

    /// Hides what commits say about keys outside any of `scopes`.
    pub(crate) async fn redact(
        &self,
        commits: Vec<Commit>,
        scopes: &[&Scope],
    ) -> Result<Vec<Commit>> {
        if scopes.iter().all(|scope| scope.is_everything()) {
            return Ok(commits);
        }
        let mut shown = Vec::new();
        for commit in commits {
            let visible = self.visible_changes(commit.parent, commit.id, scopes).await?;
            shown.push(redacted(commit, &visible));
        }
        Ok(shown)
    }

    pub(crate) async fn visible_changes(
        &self,
        from: CommitId,
        to: CommitId,
        scopes: &[&Scope],
    ) -> Result<Vec<Change>> {
        let mut changes = self.repo.history().diff(from, to).await.or_problem()?;
        changes.retain(|change| scopes.iter().all(|scope| scope.shows_change(change)));
        Ok(changes)
    }

    /// A commit that a readable ref has merged in shows its message, not its contents.
    async fn merged_in_commit(&self, revision: &Revision) -> Result<Option<CommitDetail>> {
        let (Start::Commit(prefix) | Start::Pinned(_, prefix), []) =
            (&revision.start, &revision.steps[..])
        else {
            return Ok(None);
        };
        let Some(id) = self.expand(prefix).await? else { return Ok(None) };
        let history = self.repo.history();
        for (found, scope) in self.readable_refs().await? {
            if history.is_ancestor(id, found.head).await.or_problem()? {
                let commit = self
                    .redact(vec![history.commit(id).await.or_problem()?], &[&scope])
                    .await?
                    .pop();
                return Ok(commit.map(|commit| CommitDetail {
                    commit,
                    changes: None,
                    branch: None,
                }));
            }
        }
        Ok(None)
    }
}

/// A message usually names the tables that its commit changed.
fn redacted(commit: Commit, visible: &[Change]) -> Commit {
    let changes = ChangeCounts::of(visible);
    if changes == commit.changes {
        return commit;
    }
    let message = "(This commit changes keys that you may not read)".to_owned();
    let meta = CommitMeta { message, committer: commit.meta.committer, ..CommitMeta::default() };
    Commit { meta, changes, ..commit }
}
