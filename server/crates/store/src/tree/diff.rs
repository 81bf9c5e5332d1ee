//! The difference between two maps, at the cost of what differs.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Bytes, Node, Root, Slot};
use crate::history::Hash;
use crate::{History, Result};

/// Each key that differs, with its value on either side.
pub(crate) type Differences = BTreeMap<Bytes, [Option<Bytes>; 2]>;

/// Descends both maps a level at a time, leaving out the nodes that they share.
pub(crate) async fn diff(history: &History, from: Root, to: Root) -> Result<Differences> {
    let mut differences = Differences::new();
    if from == to {
        return Ok(differences);
    }
    let mut sides = [history.nodes(from.as_slice()).await?, history.nodes(to.as_slice()).await?];
    let level_of = |nodes: &[Arc<Node>]| nodes.first().map_or(0, |node| node.level);

    while let level @ 1.. = level_of(&sides[0]).max(level_of(&sides[1])) {
        // The shorter map waits until the taller has come down to its level.
        let children = [children_at(level, &sides[0])?, children_at(level, &sides[1])?];
        for side in 0..2 {
            if level_of(&sides[side]) == level {
                let shared: HashSet<_> = children[1 - side].iter().collect();
                let own = children[side].iter().filter(|hash| !shared.contains(hash));
                let own: Vec<Hash> = own.copied().collect();
                sides[side] = history.nodes(&own).await?;
            }
        }
    }

    for (side, leaves) in sides.iter().enumerate() {
        for slot in leaves.iter().flat_map(|leaf| &leaf.slots) {
            differences.entry(slot.key.clone()).or_default()[side] = Some(slot.value.clone());
        }
    }
    differences.retain(|_, [before, after]| before != after);
    Ok(differences)
}

fn children_at(level: u8, nodes: &[Arc<Node>]) -> Result<Vec<Hash>> {
    let parents = nodes.iter().filter(|node| node.level == level);
    parents.flat_map(|node| &node.slots).map(Slot::child).collect()
}
