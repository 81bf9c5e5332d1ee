//! Making a new map from an old one and some edits.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Bytes, Node, Root, Slot, ends_node, get_many};
use crate::history::{Hash, Object, sha256};
use crate::{History, Result, encoding};

/// New values by key; `None` removes the key.
pub(crate) type Edits = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// Stages the nodes of the edited map and returns its root.
///
/// Streams the old map and the edits, in key order, into a builder. A subtree
/// that no edit touches goes in whole, without being read.
pub(crate) async fn update(history: &mut History, root: Root, edits: Edits) -> Result<Root> {
    if edits.is_empty() {
        return Ok(root);
    }
    // Loads the paths in a few queries, where the loop below would take one for each node.
    get_many(history, root, &edits.keys().cloned().collect::<Vec<_>>()).await?;

    let mut edits = edits.into_iter().peekable();
    let mut builder = Builder::default();
    let mut old: Vec<(u8, Slot)> = Vec::new();
    let open = |old: &mut Vec<_>, node: &Node| {
        old.extend(node.slots.iter().rev().map(|slot| (node.level, slot.clone())));
    };
    if let Some(root) = root {
        open(&mut old, &*history.node(root).await?);
    }

    while let Some((level, slot)) = old.pop() {
        if level == 0 {
            let mut replaced = false;
            while let Some((key, value)) = edits.next_if(|(key, _)| **key <= *slot.key) {
                replaced = *key == *slot.key;
                builder.push_edit(key, value);
            }
            if !replaced {
                builder.push(0, slot);
            }
            continue;
        }
        // The map's last subtree stops without a boundary, so later keys would extend it.
        let untouched = edits
            .peek()
            .is_none_or(|(key, _)| **key > *slot.key && ends_node(&slot.key, level - 1));
        if untouched && builder.is_empty_below(level) {
            builder.push(level, slot);
        } else {
            open(&mut old, &*history.node(slot.child()?).await?);
        }
    }
    for (key, value) in edits {
        builder.push_edit(key, value);
    }
    builder.finish(history).await
}

#[derive(Default)]
struct Builder {
    /// For each level, the slots of its unfinished node.
    open: Vec<Vec<Slot>>,
    built: HashMap<Hash, (Arc<Node>, Vec<u8>)>,
}

impl Builder {
    fn is_empty_below(&self, level: u8) -> bool {
        self.open.iter().take(level.into()).all(Vec::is_empty)
    }

    fn push_edit(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        if let Some(value) = value {
            self.push(0, Slot { key: key.into(), value: value.into() });
        }
    }

    fn push(&mut self, level: u8, slot: Slot) {
        let index = usize::from(level);
        self.open.resize_with(self.open.len().max(index + 1), Vec::new);
        let ends = ends_node(&slot.key, level);
        self.open[index].push(slot);
        if ends {
            self.close(level);
        }
    }

    fn close(&mut self, level: u8) {
        let slots = std::mem::take(&mut self.open[usize::from(level)]);
        let Some(key) = slots.last().map(|slot| slot.key.clone()) else { return };
        let node = Node { level, slots };
        let bytes = encoding::encode_node(&node);
        let hash = sha256(&bytes);
        self.built.insert(hash, (Arc::new(node), bytes));
        self.push(level + 1, Slot { key, value: Bytes::from(hash) });
    }

    async fn finish(mut self, history: &mut History) -> Result<Root> {
        if self.open.is_empty() {
            return Ok(None);
        }
        let mut level = 0;
        let mut root = loop {
            let is_top = usize::from(level) + 1 == self.open.len();
            match self.open[usize::from(level)].as_slice() {
                [only] if is_top && level > 0 => break only.child()?,
                _ => self.close(level),
            }
            level += 1;
        };
        // The root is the lowest node that spans the whole map.
        loop {
            let node = match self.built.get(&root) {
                Some((node, _)) => node.clone(),
                None => history.node(root).await?,
            };
            match node.slots.as_slice() {
                [only] if node.level > 0 => {
                    self.built.remove(&root);
                    root = only.child()?;
                }
                _ => break,
            }
        }
        for (hash, (node, bytes)) in self.built {
            history.stage(hash, Object::Node(node), bytes);
        }
        Ok(Some(root))
    }
}
