//! Listings of commits, newest first.

use std::collections::BTreeMap;

use morag_model::{Commit, CommitId};

use crate::{History, Result};

impl History {
    /// Up to `limit` commits along first parents.
    pub async fn log(&self, from: CommitId, limit: usize) -> Result<Vec<Commit>> {
        let mut commits: Vec<Commit> = Vec::new();
        let mut next = from;
        while commits.len() < limit && !next.is_empty() {
            let commit = self.commit(next).await?;
            next = commit.parent;
            commits.push(commit);
        }
        Ok(commits)
    }

    /// The newest `limit` commits that any of `heads` reaches. A commit is
    /// always later than its parents, so it comes before them.
    pub async fn graph(&self, heads: &[CommitId], limit: usize) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        let mut frontier = BTreeMap::new();
        let mut discovered: Vec<_> = heads.iter().copied().filter(|id| !id.is_empty()).collect();
        while commits.len() < limit {
            for node in self.commit_nodes(&discovered).await? {
                frontier.insert((node.commit.time, node.commit.id), node);
            }
            let Some((_, node)) = frontier.pop_last() else { break };
            discovered = node.commit.parents().collect();
            commits.push(node.commit.clone());
        }
        Ok(commits)
    }
}
