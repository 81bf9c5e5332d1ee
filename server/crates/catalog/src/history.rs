//! Reading history: logs, commits, diffs and listings.

use morag_model::{
    Change, ChangeCounts, Commit, CommitDetail, CommitId, CommitMeta, Diff, Entry, EntryPage, Key,
    LogPage, ProblemCode, RefName, Revision, Start,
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

    pub async fn commit(&self, revision: &Revision) -> Result<CommitDetail> {
        let (at, named) = match self.resolve(revision).await {
            Ok(at) if at.commit.is_empty() => {
                return Err(no_such_commit(format!("at {revision} yet")));
            }
            Ok(at) => (at, revision.ref_name()),
            Err(problem) if problem.code == ProblemCode::NoSuchCommit => {
                let merged_in = self.merged_in_commit(revision).await?.ok_or(problem)?;
                match self.resolve_commit(merged_in.commit.id).await? {
                    Some(at) => (at, None),
                    None => return Ok(merged_in),
                }
            }
            Err(problem) => return Err(problem),
        };
        let commit = self.repo.history().commit(at.commit).await.or_problem()?;
        let changes = self.visible_changes(commit.parent, commit.id, &[&at.scope]).await?;
        let branch = self.branch_with(commit.id, named).await?;
        let permissions = self.permissions(branch.as_ref().unwrap_or(&self.info().default_branch));
        Ok(CommitDetail {
            commit: redacted(commit, &changes),
            changes: Some(changes),
            branch,
            permissions,
        })
    }

    async fn branch_with(
        &self,
        commit: CommitId,
        named: Option<&RefName>,
    ) -> Result<Option<RefName>> {
        const MOST: usize = 20;
        let mut candidates = vec![named.unwrap_or(&self.info().default_branch).clone()];
        if named.is_none() {
            candidates.extend(self.repo.refs_once_at(commit).await.or_problem()?);
        }
        for name in candidates.iter().take(MOST) {
            let found = match self.branch(name).await {
                Err(problem) if problem.code == ProblemCode::NoSuchRef => None,
                other => other?,
            };
            if let Some(found) = found
                && self
                    .repo
                    .history()
                    .is_first_parent_ancestor(commit, found.head)
                    .await
                    .or_problem()?
            {
                return Ok(Some(found.name));
            }
        }
        Ok(None)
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
        let (mut entries, mut after, wanted) =
            (Vec::new(), after.cloned(), limit.saturating_add(1));
        loop {
            let batch = contents.children(namespace, after.as_ref(), wanted).await.or_problem()?;
            after = batch.get(limit).map(|last| last.key.clone());
            let is_shown = |entry: &Entry| at.scope.shows(&entry.key, entry.content.is_namespace());
            entries.extend(batch.into_iter().filter(is_shown));
            if after.is_none() || entries.len() > limit {
                return Ok(EntryPage::cut(at.commit, entries, limit));
            }
        }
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
                    permissions: self.permissions(&found.name),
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
