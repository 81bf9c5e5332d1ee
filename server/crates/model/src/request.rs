//! Request bodies of Morag's API. Unknown fields are refused, so that a
//! misspelt `dry_run` cannot turn a preview into a write.

use std::collections::BTreeMap;

use crate::{
    AccountName, CommitId, Grant, Key, RefKind, RefName, RepoName, Revision, Side, TokenName,
};

api_types! {
    #[serde(deny_unknown_fields)]
    pub struct CreateRepository {
        pub name: RepoName,
        /// A folder in the server's warehouse if absent.
        pub warehouse: Option<String>,
    }

    #[serde(deny_unknown_fields)]
    pub struct SetWarehouse {
        /// Tables that exist stay where they are.
        pub warehouse: String,
    }

    /// What is absent stays as it is.
    #[serde(deny_unknown_fields)]
    pub struct UpdateSettings {
        pub table_merge: Option<bool>,
    }

    #[serde(deny_unknown_fields)]
    pub struct CreateRef {
        pub name: RefName,
        pub kind: RefKind,
        /// The default branch if absent.
        pub from: Option<Revision>,
    }

    #[serde(deny_unknown_fields)]
    pub struct Reset {
        pub name: RefName,
        pub kind: RefKind,
        pub to: Revision,
        /// Refuse if the ref is anywhere else.
        pub expected_head: CommitId,
    }

    #[serde(deny_unknown_fields)]
    pub struct Merge {
        /// Write `branch@hash` to merge exactly the commit that was reviewed.
        pub source: Revision,
        pub into: RefName,
        /// For keys that conflict, the side whose state to end with.
        #[serde(default)]
        pub resolutions: BTreeMap<Key, Side>,
        pub message: Option<String>,
        /// Refuse if the branch is anywhere else.
        pub expected_head: Option<CommitId>,
        #[serde(default)]
        pub dry_run: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct CherryPick {
        pub commit: Revision,
        pub on: RefName,
        /// For keys that conflict, the side whose state to end with.
        #[serde(default)]
        pub resolutions: BTreeMap<Key, Side>,
        /// The picked commit's if absent.
        pub message: Option<String>,
        /// Refuse if the branch is anywhere else.
        pub expected_head: Option<CommitId>,
        #[serde(default)]
        pub dry_run: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct Revert {
        pub commit: Revision,
        pub on: RefName,
        /// For keys that conflict, the side whose state to end with.
        #[serde(default)]
        pub resolutions: BTreeMap<Key, Side>,
        pub message: Option<String>,
        /// For the audit log. A protected branch needs one.
        pub reason: Option<String>,
        /// Refuse if the branch is anywhere else.
        pub expected_head: Option<CommitId>,
        #[serde(default)]
        pub dry_run: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct Rollback {
        pub branch: RefName,
        pub to: Revision,
        /// Tables, views or namespaces. The whole catalog if empty.
        #[serde(default)]
        pub keys: Vec<Key>,
        pub message: Option<String>,
        /// For the audit log. A protected branch needs one.
        pub reason: Option<String>,
        /// Refuse if the branch is anywhere else.
        pub expected_head: Option<CommitId>,
        #[serde(default)]
        pub dry_run: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct CreateToken {
        pub name: TokenName,
        pub grants: Vec<Grant>,
        /// A service account, or the caller if absent. The token never exceeds its owner.
        pub owner: Option<AccountName>,
        /// The token never expires if absent.
        pub expires_in_seconds: Option<u64>,
    }

    #[serde(deny_unknown_fields)]
    pub struct RotateToken {
        /// How long the old secret goes on working.
        pub overlap_seconds: u64,
        /// The token's expiry stays as it is if absent.
        pub expires_in_seconds: Option<u64>,
    }
}

impl Merge {
    pub fn new(source: Revision, into: RefName) -> Self {
        Self {
            source,
            into,
            resolutions: BTreeMap::new(),
            message: None,
            expected_head: None,
            dry_run: false,
        }
    }
}
