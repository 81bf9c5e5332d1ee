//! Listings of commits, newest first.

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
}
