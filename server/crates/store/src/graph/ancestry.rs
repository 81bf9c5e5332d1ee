//! Searches along first parents, each in O(log n) commits.

use morag_model::{CommitId, Timestamp};

use crate::commit::skip_depth;
use crate::{History, Result};

impl History {
    /// The number of commits along first parents.
    pub async fn depth(&self, of: CommitId) -> Result<u64> {
        Ok(self.commit_node(of).await?.lineage.depth)
    }

    /// The commit `count` steps back: the empty hash just before the first
    /// commit, and `None` beyond that.
    pub async fn back(&self, from: CommitId, count: u64) -> Result<Option<CommitId>> {
        let mut node = self.commit_node(from).await?;
        let Some(target) = node.lineage.depth.checked_sub(count) else { return Ok(None) };
        while node.lineage.depth > target {
            let overshoots = skip_depth(node.lineage.depth) < target;
            let next = if overshoots { node.commit.parent } else { node.lineage.skip };
            node = self.commit_node(next).await?;
        }
        Ok(Some(node.commit.id))
    }

    /// The newest commit at or before `time`, or else the empty hash.
    pub async fn as_of(&self, from: CommitId, time: Timestamp) -> Result<CommitId> {
        let mut node = self.commit_node(from).await?;
        while node.commit.time > time {
            let skip = self.commit_node(node.lineage.skip).await?;
            node = if skip.commit.time > time {
                skip
            } else {
                self.commit_node(node.commit.parent).await?
            };
        }
        Ok(node.commit.id)
    }

    pub async fn is_first_parent_ancestor(&self, ancestor: CommitId, of: CommitId) -> Result<bool> {
        let depth = self.commit_node(of).await?.lineage.depth;
        match depth.checked_sub(self.commit_node(ancestor).await?.lineage.depth) {
            Some(count) => Ok(self.back(of, count).await? == Some(ancestor)),
            None => Ok(false),
        }
    }

    /// Along any parents. A commit is its own ancestor.
    pub async fn is_ancestor(&self, ancestor: CommitId, of: CommitId) -> Result<bool> {
        Ok(self.is_first_parent_ancestor(ancestor, of).await?
            || self.divergence(&[ancestor], &[of]).await?.distance.ahead == 0)
    }
}
