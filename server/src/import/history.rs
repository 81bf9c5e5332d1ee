//! A Nessie repository's history, read whole before any of it is sent.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use morag_model::{CommitId, ForeignCommit, ForeignRef, ImportRefs, MAX_IMPORT_BYTES, RefName};

use super::progress;
use crate::client::Client;

const BATCH_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct ForeignHistory {
    pub commits: HashMap<CommitId, ForeignCommit>,
    pub refs: Vec<ForeignRef>,
    pub default_branch: Option<RefName>,
}

impl ForeignHistory {
    /// Returns how many commits and refs there were.
    pub async fn send(mut self, client: &Client, dry_run: bool) -> Result<(usize, usize)> {
        let commits = self.parents_first()?;
        let default_branch =
            self.default_branch.filter(|name| self.refs.iter().any(|known| known.name == *name));
        let mut refs = ImportRefs { refs: self.refs, default_branch, dry_run: true };
        let counts = (commits.len(), refs.refs.len());
        let sizes = commits.iter().map(size_of_request).collect::<Result<Vec<_>>>()?;
        client.submit("/import/refs", &refs).await?;
        if dry_run {
            return Ok(counts);
        }

        let bar = progress("Importing commits", Some(commits.len()));
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (index, commit) in commits.into_iter().enumerate() {
            bytes += sizes[index];
            batch.push(commit);
            if bytes > BATCH_BYTES || index + 1 == counts.0 {
                client.submit("/import/commits", &batch).await?;
                bar.inc(batch.len() as u64);
                (batch, bytes) = (Vec::new(), 0);
            }
        }
        refs.dry_run = false;
        client.submit("/import/refs", &refs).await?;
        bar.finish_and_clear();
        Ok(counts)
    }

    /// The commits that the refs reach. Nessie keeps others, from failed and deleted work.
    fn parents_first(&mut self) -> Result<Vec<ForeignCommit>> {
        let (mut ordered, mut done) = (Vec::new(), HashSet::from([CommitId::EMPTY]));
        let mut opened = HashSet::new();
        let mut pending: Vec<_> = self.refs.iter().map(|known| known.head).collect();
        while let Some(&hash) = pending.last() {
            if done.contains(&hash) {
                pending.pop();
                continue;
            }
            let commit = self
                .commits
                .get(&hash)
                .with_context(|| format!("the history is incomplete: commit {hash} is missing"))?;
            // An export of one branch leaves out what was merged into it.
            let merged = commit
                .merged
                .filter(|merged| done.contains(merged) || self.commits.contains_key(merged));
            let waiting: Vec<_> = merged
                .into_iter()
                .chain([commit.parent])
                .filter(|parent| !done.contains(parent))
                .collect();
            if waiting.is_empty() {
                ordered.extend(
                    self.commits.remove(&hash).map(|commit| ForeignCommit { merged, ..commit }),
                );
                done.insert(hash);
            } else {
                anyhow::ensure!(
                    opened.insert(hash),
                    "the history is damaged: commit {hash} is its own ancestor"
                );
                pending.extend(waiting);
            }
        }
        Ok(ordered)
    }
}

fn size_of_request(commit: &ForeignCommit) -> Result<usize> {
    let size = serde_json::to_vec(commit)?.len();
    anyhow::ensure!(
        size + 2 * BATCH_BYTES < MAX_IMPORT_BYTES,
        "commit {} is larger than 500 MiB",
        commit.hash
    );
    Ok(size)
}
