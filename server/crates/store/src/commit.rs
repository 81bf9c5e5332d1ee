//! Commits with the numbers and pointers that make the graph quick to search.

use std::sync::{Arc, LazyLock};

use morag_model::{ChangeCounts, Commit, CommitId, CommitMeta, Origin, Timestamp};

use crate::contents::Roots;
use crate::history::{Object, sha256};
use crate::{History, Plan, Result, encoding};

pub(crate) struct CommitNode {
    pub commit: Commit,
    pub roots: Roots,
    pub lineage: Lineage,
}

/// Where a commit stands in the graph. The empty hash stands at zero.
///
/// A pointer to an ancestor *passes over* the commits that this commit reaches
/// and the ancestor does not. Its *floor* is their lowest generation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lineage {
    /// One more than the highest among the parents.
    pub generation: u64,
    /// The length of the first-parent history.
    pub depth: u64,
    /// How many commits this one reaches, itself included.
    pub ancestors: u64,
    /// The floor of the pointer to the first parent.
    pub step_floor: u64,
    /// The first-parent ancestor at `skip_depth(depth)`.
    pub skip: CommitId,
    pub skip_floor: u64,
}

impl CommitNode {
    pub fn empty() -> Arc<Self> {
        static EMPTY: LazyLock<Arc<CommitNode>> = LazyLock::new(|| {
            let id = CommitId::EMPTY;
            Arc::new(CommitNode {
                commit: Commit {
                    id,
                    parent: id,
                    merged: None,
                    time: Timestamp::default(),
                    meta: CommitMeta::default(),
                    origin: None,
                    changes: ChangeCounts::default(),
                },
                roots: Roots::default(),
                lineage: Lineage {
                    generation: 0,
                    depth: 0,
                    ancestors: 0,
                    step_floor: 0,
                    skip: id,
                    skip_floor: 0,
                },
            })
        });
        EMPTY.clone()
    }
}

/// Skips have lengths of 2^k - 1, laid out as in a skew-binary number, so any
/// ancestor is O(log n) pointers away and each skip is one step or a step plus
/// the parent's two next skips.
pub(crate) fn skip_depth(depth: u64) -> u64 {
    let mut rest = depth;
    loop {
        let length = (1 << (rest + 1).ilog2()) - 1;
        rest -= length;
        if rest == 0 {
            return depth - length;
        }
    }
}

impl History {
    /// The commit. For the empty hash, one with no message and no changes.
    pub async fn commit(&self, id: CommitId) -> Result<Commit> {
        Ok(self.commit_node(id).await?.commit.clone())
    }

    /// Stages the commit that carries out `plan`.
    pub(crate) async fn stage_commit(&mut self, plan: &Plan, meta: CommitMeta) -> Result<Commit> {
        let parent = self.commit_node(plan.head).await?;
        let merged = plan.merge.as_ref().map(|merge| merge.source);
        let other = self.commit_node(merged.unwrap_or(CommitId::EMPTY)).await?;

        let generation = parent.lineage.generation.max(other.lineage.generation) + 1;
        let depth = parent.lineage.depth + 1;
        let (brought_in, step_floor) = match &plan.merge {
            Some(merge) => {
                (merge.divergence.distance.ahead, merge.divergence.ahead_floor.min(generation))
            }
            None => (0, generation),
        };
        let (skip, skip_floor) = if skip_depth(depth) == parent.lineage.depth {
            (plan.head, step_floor)
        } else {
            let middle = self.commit_node(parent.lineage.skip).await?.lineage;
            (middle.skip, step_floor.min(parent.lineage.skip_floor).min(middle.skip_floor))
        };
        let ancestors = parent.lineage.ancestors + brought_in + 1;
        // An imported commit keeps its time, unless that would break the order or lies ahead.
        let claimed = match plan.origin {
            Some(Origin::Import { time, .. }) => time.min(Timestamp::now()),
            _ => Timestamp::now(),
        };
        let earliest = parent.commit.time.max(other.commit.time).micros() + 1;

        let mut node = CommitNode {
            commit: Commit {
                id: CommitId::EMPTY,
                parent: plan.head,
                merged,
                time: claimed.max(Timestamp::from_micros(earliest)),
                meta,
                origin: plan.origin,
                changes: ChangeCounts::of(&plan.changes),
            },
            roots: plan.roots,
            lineage: Lineage { generation, depth, ancestors, step_floor, skip, skip_floor },
        };
        let bytes = encoding::encode_commit(&node);
        node.commit.id = CommitId(sha256(&bytes));
        let commit = node.commit.clone();
        self.stage(commit.id.0, Object::Commit(Arc::new(node)), bytes);
        Ok(commit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skip_is_one_step_or_the_parents_next_two() {
        for depth in 1..5000 {
            let two_skips = skip_depth(skip_depth(depth - 1));
            assert!([depth - 1, two_skips].contains(&skip_depth(depth)), "{depth}");
        }
    }

    #[test]
    fn any_ancestor_among_a_million_is_a_few_dozen_pointers_away() {
        for target in [0, 1, 2, 333_333, 524_288, 999_999] {
            let (mut depth, mut hops) = (1_000_000, 0);
            while depth > target {
                depth = if skip_depth(depth) >= target { skip_depth(depth) } else { depth - 1 };
                hops += 1;
            }
            assert!(hops <= 60, "{hops} hops to {target}");
        }
    }
}
