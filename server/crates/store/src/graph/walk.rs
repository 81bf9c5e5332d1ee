//! A walk down all parents, newest first, that can stop and be taken up again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use morag_model::{Commit, CommitId, Timestamp};

use crate::commit::CommitNode;
use crate::{History, Result};

/// The order of the walk. A commit is always later than its parents, so it comes before them.
pub type Position = (Timestamp, CommitId);

pub struct Walk<'a> {
    history: &'a History,
    frontier: BTreeMap<Position, Arc<CommitNode>>,
    /// Those of the frontier that are first-parent ancestors of a head.
    of_heads: BTreeSet<CommitId>,
}

impl History {
    /// From `start` on, if given. What was merged in above `start` is reached only through `Walk::add`.
    pub async fn walk(&self, heads: &[CommitId], start: Option<Position>) -> Result<Walk<'_>> {
        let mut walk = Walk { history: self, frontier: BTreeMap::new(), of_heads: BTreeSet::new() };
        let distinct = Vec::from_iter(BTreeSet::from_iter(heads.iter().copied()));
        for mut node in self.commit_nodes(&distinct).await? {
            if let Some(start) = start.filter(|&start| position(&node) > start) {
                node = self.commit_node(self.first_from(node.commit.id, start).await?).await?;
            }
            walk.insert(node, true);
        }
        Ok(walk)
    }

    /// The first of the head's first-parent ancestors that a walk from `start` meets.
    pub async fn first_from(&self, head: CommitId, start: Position) -> Result<CommitId> {
        let node = self.commit_node(self.as_of(head, start.0).await?).await?;
        Ok(if position(&node) > start { node.commit.parent } else { node.commit.id })
    }
}

impl Walk<'_> {
    pub async fn add(&mut self, commits: &[CommitId]) -> Result<()> {
        for node in self.history.commit_nodes(commits).await? {
            self.insert(node, false);
        }
        Ok(())
    }

    pub async fn next_commit(&mut self) -> Result<Option<Commit>> {
        let Some(((_, id), node)) = self.frontier.pop_last() else { return Ok(None) };
        let is_of_a_head = self.of_heads.remove(&id);
        self.insert(self.history.commit_node(node.commit.parent).await?, is_of_a_head);
        self.add(node.commit.merged.as_slice()).await?;
        Ok(Some(node.commit.clone()))
    }

    /// Passes over the next commit, and over more where all are later than `time` and none merges anything in.
    pub async fn hasten_towards(&mut self, time: Timestamp) -> Result<()> {
        let Some((&(_, id), node)) = self.frontier.last_key_value() else { return Ok(()) };
        let (own, skip) = (node.lineage, self.history.commit_node(node.lineage.skip).await?);
        let is_straight = own.ancestors - skip.lineage.ancestors == own.depth - skip.lineage.depth;
        if !(is_straight && skip.commit.time > time) {
            return self.next_commit().await.map(drop);
        }
        self.frontier.pop_last();
        let is_of_a_head = self.of_heads.remove(&id);
        self.insert(skip, is_of_a_head);
        Ok(())
    }

    pub fn upcoming(&self) -> Option<Position> {
        self.frontier.last_key_value().map(|(position, _)| *position)
    }

    /// Whether a head leads along first parents to this commit, and to none before it in the walk.
    pub fn waits_at(&self, commit: CommitId) -> bool {
        self.of_heads.contains(&commit)
    }

    /// What a new walk from `upcoming` would have to be given.
    pub fn merged_lines(&self) -> impl Iterator<Item = CommitId> {
        self.frontier.keys().rev().skip(1).map(|&(_, id)| id).filter(|&id| !self.waits_at(id))
    }

    fn insert(&mut self, node: Arc<CommitNode>, is_of_a_head: bool) {
        if !node.commit.id.is_empty() {
            self.of_heads.extend(is_of_a_head.then_some(node.commit.id));
            self.frontier.insert(position(&node), node);
        }
    }
}

fn position(node: &CommitNode) -> Position {
    (node.commit.time, node.commit.id)
}
