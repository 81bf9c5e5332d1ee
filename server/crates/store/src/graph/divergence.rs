//! Merge bases, and how far two sides have moved apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{CommitId, Distance};

use crate::commit::CommitNode;
use crate::{History, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The common ancestors that no other common ancestor reaches, newest
    /// first. None means that the two sides share only the empty hash.
    pub bases: Vec<CommitId>,
    /// Of the left side, against the right.
    pub distance: Distance,
    /// The lowest generation among the commits that only the left side reaches.
    pub(crate) ahead_floor: u64,
    /// How many commits the search looked at.
    pub(crate) visited: u64,
}

/// Which sides reach a commit.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Left,
    Right,
    Both,
    /// Both, through a merge base that has been found.
    Settled,
}

impl Reach {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Settled, _) | (_, Self::Settled) => Self::Settled,
            _ if self == other => self,
            _ => Self::Both,
        }
    }
}

/// The commits still to visit, by generation. What they reach is exactly what
/// has not been counted yet.
#[derive(Default)]
struct Frontier {
    commits: BTreeMap<(u64, CommitId), (Arc<CommitNode>, Reach)>,
    unsettled: usize,
}

impl Frontier {
    fn add(&mut self, node: Arc<CommitNode>, mut reach: Reach) {
        if node.commit.id.is_empty() {
            return;
        }
        let place = (node.lineage.generation, node.commit.id);
        if let Some((_, earlier)) = self.commits.get(&place) {
            self.unsettled -= usize::from(*earlier != Reach::Settled);
            reach = reach.and(*earlier);
        }
        self.unsettled += usize::from(reach != Reach::Settled);
        self.commits.insert(place, (node, reach));
    }

    /// The highest commit, until only settled ones are left.
    fn take(&mut self) -> Option<(Arc<CommitNode>, Reach)> {
        if self.unsettled == 0 {
            return None;
        }
        let (_, (node, reach)) = self.commits.pop_last()?;
        self.unsettled -= usize::from(reach != Reach::Settled);
        Some((node, reach))
    }

    fn highest_generation(&self) -> u64 {
        self.commits.last_key_value().map_or(0, |((generation, _), _)| *generation)
    }
}

impl History {
    /// Visits commits from the highest generation down, so that a commit's
    /// reach is final when its turn comes.
    ///
    /// A pointer whose floor is above the rest of the frontier passes over
    /// commits that nothing else can reach, so they are counted unread. A busy
    /// target therefore costs O(log n), not a visit to each of its commits.
    pub async fn divergence(&self, left: &[CommitId], right: &[CommitId]) -> Result<Divergence> {
        let mut frontier = Frontier::default();
        for (side, reach) in [(left, Reach::Left), (right, Reach::Right)] {
            for &id in side {
                frontier.add(self.commit_node(id).await?, reach);
            }
        }

        let mut found = Divergence {
            bases: Vec::new(),
            distance: Distance::default(),
            ahead_floor: u64::MAX,
            visited: 0,
        };
        while let Some((node, mut reach)) = frontier.take() {
            found.visited += 1;
            if reach == Reach::Both {
                found.bases.push(node.commit.id);
                reach = Reach::Settled;
            }

            let lineage = node.lineage;
            let pointers =
                [(lineage.skip, lineage.skip_floor), (node.commit.parent, lineage.step_floor)];
            let clear =
                pointers.into_iter().find(|(_, floor)| *floor > frontier.highest_generation());
            let (passed, floor) = if let Some((target, floor)) = clear {
                let target = self.commit_node(target).await?;
                let passed = lineage.ancestors - target.lineage.ancestors;
                frontier.add(target, reach);
                (passed, floor)
            } else {
                for parent in node.commit.parents() {
                    frontier.add(self.commit_node(parent).await?, reach);
                }
                (1, lineage.generation)
            };

            match reach {
                Reach::Left => {
                    found.distance.ahead += passed;
                    found.ahead_floor = found.ahead_floor.min(floor);
                }
                Reach::Right => found.distance.behind += passed,
                Reach::Both | Reach::Settled => {}
            }
        }
        Ok(found)
    }
}
