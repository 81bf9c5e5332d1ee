//! An ordered Merkle map from bytes to bytes.
//!
//! A node ends after a key whose hash says so, whatever the order of edits.
//! Equal maps therefore have equal roots, and two maps share every node that
//! lies away from their differences.

mod diff;
mod read;
#[cfg(test)]
mod tests;
mod update;

use std::sync::Arc;

pub(crate) use diff::diff;
pub(crate) use read::{get_many, scan};
pub(crate) use update::{Edits, update};

use crate::history::{Hash, sha256};
use crate::{Result, StoreError};

pub(crate) type Bytes = Arc<[u8]>;

/// `None` is the empty map.
pub(crate) type Root = Option<Hash>;

#[derive(Debug, PartialEq)]
pub(crate) struct Node {
    /// Zero for a leaf.
    pub level: u8,
    /// Never empty; ascending by key.
    pub slots: Vec<Slot>,
}

/// In a leaf, an entry of the map. Above, a child's last key and its hash.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slot {
    pub key: Bytes,
    pub value: Bytes,
}

impl Slot {
    fn child(&self) -> Result<Hash> {
        (*self.value).try_into().map_err(|_| StoreError::damaged("a tree node names no child"))
    }
}

/// Whether a node of this level ends at `key`: one key in 4 for leaves, and one
/// in 8 of those for each level above. A commit rewrites one node of each
/// level, so small nodes keep it small. This rule is part of the format.
fn ends_node(key: &[u8], level: u8) -> bool {
    let [a, b, c, d, e, f, g, h, ..] = sha256(key);
    u64::from_be_bytes([a, b, c, d, e, f, g, h]).leading_zeros() >= 2 + 3 * u32::from(level)
}
