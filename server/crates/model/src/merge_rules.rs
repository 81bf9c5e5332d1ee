//! How a merge or a cherry-pick treats particular keys. These are Nessie's options.

use std::collections::BTreeMap;

use crate::{Content, Key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MergeMode {
    /// A conflict stops the merge.
    #[default]
    Normal,
    /// A conflict takes the source's value.
    Force,
    /// A merge leaves the key out. A cherry-pick does so only on a conflict.
    Drop,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRule {
    pub mode: MergeMode,
    /// The key conflicts exactly if the target holds something else.
    pub expected_target: Option<Content>,
    /// Written in place of the source's value.
    pub resolved: Option<Content>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MergeRules {
    pub default_mode: MergeMode,
    pub keys: BTreeMap<Key, KeyRule>,
    /// A merge that changes no key makes no commit, and a namespace that both
    /// sides created takes the source's properties where they clash.
    pub like_nessie: bool,
}

impl MergeRules {
    pub fn mode(&self, key: &Key) -> MergeMode {
        self.keys.get(key).map_or(self.default_mode, |rule| rule.mode)
    }

    pub fn drops_any(&self) -> bool {
        self.default_mode == MergeMode::Drop
            || self.keys.values().any(|rule| rule.mode == MergeMode::Drop)
    }
}
