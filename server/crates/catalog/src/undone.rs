//! Earlier merges that a target has undone, and that a new merge therefore would not bring back.

use std::collections::HashSet;

use morag_model::{Commit, CommitId, Key, Origin};
use morag_store::{History, Result};

use crate::OpenRepo;

/// The newest, on any ref.
const MAX_UNDOS: usize = 500;

/// The source's first-parent commits since it left the target's.
struct OwnWork<'a> {
    history: &'a History,
    first: Commit,
    source: CommitId,
    keys: HashSet<Key>,
}

impl OpenRepo {
    /// The target's own commits that undo work of the source and still stand, newest first.
    pub(crate) async fn undoings(
        &self,
        source: CommitId,
        target: CommitId,
        bases: &[CommitId],
    ) -> Result<Vec<Commit>> {
        let history = self.repo.history();
        let Some(work) = OwnWork::if_merged(&history, source, target, bases).await? else {
            return Ok(Vec::new());
        };
        let (mut standing, mut reverted, mut restored) =
            (Vec::<Commit>::new(), HashSet::new(), None);
        for id in self.repo.undos_since(work.first.time, MAX_UNDOS).await? {
            let Some(carrier) = carrier_of(&history, id, target).await? else { continue };
            let undo = history.commit(id).await?;
            if reverted.contains(&id)
                || reverted.contains(&carrier)
                || restored.is_some_and(|time| undo.time > time)
            {
                continue;
            }
            let undoes_it = match undo.origin {
                Some(Origin::Revert(undone)) => {
                    reverted.insert(undone);
                    let merged = history.commit(undone).await?.merged;
                    work.has(undone).await? || work.has(merged.unwrap_or(CommitId::EMPTY)).await?
                }
                Some(Origin::Rollback(to)) if work.is_touched_by(&undo).await? => {
                    restored = Some(history.commit(to).await?.time);
                    work.is_more_in(undo.parent, to).await?
                }
                _ => false,
            };
            // If the source has the undo too, it no longer has the work either.
            if undoes_it
                && !history.is_ancestor(id, source).await?
                && standing.iter().all(|known| known.id != carrier)
            {
                standing.push(history.commit(carrier).await?);
            }
        }
        Ok(standing)
    }
}

impl<'a> OwnWork<'a> {
    /// `None` unless the target has merged some of it.
    async fn if_merged(
        history: &'a History,
        source: CommitId,
        target: CommitId,
        bases: &[CommitId],
    ) -> Result<Option<Self>> {
        // A branch that was never merged needs no search.
        match *bases {
            [] => return Ok(None),
            [only]
                if history.is_first_parent_ancestor(only, source).await?
                    && history.is_first_parent_ancestor(only, target).await? =>
            {
                return Ok(None);
            }
            _ => {}
        }
        let is_own = move |commit| async move {
            Ok(!history.is_first_parent_ancestor(commit, target).await?)
        };
        let Some(first) = oldest_where(history, source, is_own).await? else { return Ok(None) };
        if !history.is_ancestor(first, target).await? {
            return Ok(None);
        }
        let first = history.commit(first).await?;
        let keys = history
            .diff(first.parent, source)
            .await?
            .into_iter()
            .map(|change| change.key)
            .collect();
        Ok(Some(Self { history, first, source, keys }))
    }

    async fn has(&self, commit: CommitId) -> Result<bool> {
        Ok(self.history.is_first_parent_ancestor(commit, self.source).await?
            && self.history.is_first_parent_ancestor(self.first.id, commit).await?)
    }

    async fn is_touched_by(&self, commit: &Commit) -> Result<bool> {
        let changes = self.history.diff(commit.parent, commit.id).await?;
        Ok(changes.iter().any(|change| self.keys.contains(&change.key)))
    }

    /// Whether `newer` has merged more of it than `older`.
    async fn is_more_in(&self, newer: CommitId, older: CommitId) -> Result<bool> {
        let is_own_and_missing = move |commit| async move {
            Ok(self.has(commit).await? && !self.history.is_ancestor(commit, older).await?)
        };
        match oldest_where(self.history, self.source, is_own_and_missing).await? {
            Some(missing) => self.history.is_ancestor(missing, newer).await,
            None => Ok(false),
        }
    }
}

/// The commit itself if it is in the head's own history, or else the merge that brought it there.
async fn carrier_of(
    history: &History,
    commit: CommitId,
    head: CommitId,
) -> Result<Option<CommitId>> {
    if history.is_first_parent_ancestor(commit, head).await? {
        return Ok(Some(commit));
    }
    oldest_where(history, head, |later| history.is_ancestor(commit, later)).await
}

/// Along first parents. `holds` must be true from the head back to some commit, and false beyond it.
async fn oldest_where<F: Future<Output = Result<bool>>>(
    history: &History,
    head: CommitId,
    holds: impl Fn(CommitId) -> F,
) -> Result<Option<CommitId>> {
    // Steps back: below `low` it holds, and from `high` on it does not.
    let (mut low, mut high, mut oldest) = (0, history.depth(head).await?, None);
    while low < high {
        let steps = (low + (high - low) / 2).min(low * 2);
        let commit = history.back(head, steps).await?.unwrap_or(CommitId::EMPTY);
        if holds(commit).await? {
            (low, oldest) = (steps + 1, Some(commit));
        } else {
            high = steps;
        }
    }
    Ok(oldest)
}
