//! Reads at a commit that has been resolved once, for protocols that page and filter by themselves.

use morag_model::{Change, Commit, CommitId, Content, Distance, Entry, Key, RefKind, Reference};

use crate::errors::OrProblem;
use crate::{OpenRepo, Resolved, Result};

/// Where a ref stands.
pub struct Standing {
    /// `None` if the ref is empty.
    pub head: Option<Commit>,
    /// Along first parents.
    pub commit_count: u64,
    /// For any other branch, its merge base with the default branch and its distance from it.
    pub against_default: Option<(CommitId, Distance)>,
}

impl OpenRepo {
    /// One result for each key. A key that is hidden is refused, whether or not it exists.
    pub async fn contents(&self, at: &Resolved, keys: &[Key]) -> Result<Vec<Option<Content>>> {
        if let Some(key) =
            keys.iter().find(|key| !at.scope.shows(key, true) && !at.scope.shows(key, false))
        {
            return Err(self.policy.refuse_read(key));
        }
        let history = self.repo.history();
        let found =
            history.contents(at.commit).await.or_problem()?.get_many(keys).await.or_problem()?;
        // A name that shows only if it is a namespace's must not tell that it is a table's.
        Ok(keys
            .iter()
            .zip(found)
            .map(|(key, found)| found.filter(|content| at.scope.shows(key, content.is_namespace())))
            .collect())
    }

    /// The next readable entries at any depth, in key order from `from` on, and
    /// where to go on. That key may be hidden, so it must not reach the caller.
    pub async fn scan(
        &self,
        at: &Resolved,
        from: Option<&Key>,
        batch: usize,
    ) -> Result<(Vec<Entry>, Option<Key>)> {
        let history = self.repo.history();
        let mut entries = history
            .contents(at.commit)
            .await
            .or_problem()?
            .entries_from(from, batch + 1)
            .await
            .or_problem()?;
        let next = entries.drain(batch.min(entries.len())..).next().map(|entry| entry.key);
        entries.retain(|entry| at.scope.shows(&entry.key, entry.content.is_namespace()));
        Ok((entries, next))
    }

    pub async fn changes_between(&self, from: &Resolved, to: &Resolved) -> Result<Vec<Change>> {
        self.visible_changes(from.commit, to.commit, &[&from.scope, &to.scope]).await
    }

    /// Up to `limit` commits along first parents.
    pub async fn log_at(&self, at: &Resolved, limit: usize) -> Result<Vec<Commit>> {
        self.redact(self.repo.history().log(at.commit, limit).await.or_problem()?, &[&at.scope])
            .await
    }

    /// Its first parent, which whoever may read a commit may read too.
    pub async fn parent_of(&self, at: &Resolved) -> Result<Resolved> {
        let commit = self.repo.history().commit(at.commit).await.or_problem()?.parent;
        Ok(Resolved { commit, scope: at.scope.clone() })
    }

    pub async fn standing(&self, reference: &Reference) -> Result<Standing> {
        let (history, default_branch) = (self.repo.history(), &self.info().default_branch);
        let mut against_default = None;
        if reference.kind == RefKind::Branch
            && reference.name != *default_branch
            && let Some(default) = self.branch(default_branch).await?
        {
            let found =
                history.divergence(&[reference.head], &[default.head]).await.or_problem()?;
            against_default =
                Some((found.bases.first().copied().unwrap_or(CommitId::EMPTY), found.distance));
        }
        Ok(Standing {
            head: self.log_at(&self.head_of(reference)?, 1).await?.pop(),
            commit_count: history.depth(reference.head).await.or_problem()?,
            against_default,
        })
    }
}
