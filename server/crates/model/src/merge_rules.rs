//! How a merge, a cherry-pick or a revert treats particular keys.

use std::collections::BTreeMap;

use crate::{Content, Key};

word_enum! {
    /// Whose state of a key a merge ends with. For a revert, the source is the state before the commit.
    Side, "side", {
        Source => "source",
        Target => "target",
    }
}

/// Nessie's merge behaviors.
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
    /// Each holds for the key, and for any other name that its table has on either side.
    pub resolutions: BTreeMap<Key, Side>,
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

    /// Whether the caller has left the key to Morag.
    pub fn is_silent_on(&self, key: &Key) -> bool {
        self.mode(key) == MergeMode::Normal
            && self.keys.get(key).is_none_or(|rule| rule.expected_target.is_none())
            && !self.resolutions.contains_key(key)
    }

    pub fn drops_any(&self) -> bool {
        self.default_mode == MergeMode::Drop
            || self.keys.values().any(|rule| rule.mode == MergeMode::Drop)
    }
}
