//! History and tables that come from another catalog.

use crate::{
    CommitId, CommitMeta, Content, Key, RefKind, RefName, TablePointer, Timestamp, ViewPointer,
};

/// The most that one request with imported commits may take, so also one commit.
pub const MAX_IMPORT_BYTES: usize = 512 << 20;

api_types! {
    /// All hashes here are the other catalog's.
    #[serde(deny_unknown_fields)]
    pub struct ForeignCommit {
        pub hash: CommitId,
        pub parent: CommitId,
        pub merged: Option<CommitId>,
        pub time: Timestamp,
        pub meta: CommitMeta,
        pub writes: Vec<KeyWrite>,
    }

    #[serde(deny_unknown_fields)]
    pub struct KeyWrite {
        pub key: Key,
        /// Absent if the key is removed.
        pub content: Option<Content>,
    }

    #[serde(deny_unknown_fields)]
    pub struct ForeignRef {
        pub name: RefName,
        pub kind: RefKind,
        pub head: CommitId,
    }

    #[serde(deny_unknown_fields)]
    pub struct ImportRefs {
        pub refs: Vec<ForeignRef>,
        /// One of `refs`.
        pub default_branch: Option<RefName>,
        /// Check only that the names are free, or hold earlier imports.
        #[serde(default)]
        pub dry_run: bool,
    }

    /// Adds existing tables and views in one commit, with any missing namespaces.
    #[serde(deny_unknown_fields)]
    pub struct Register {
        /// The default branch if absent.
        pub branch: Option<RefName>,
        pub entries: Vec<Registration>,
        pub message: Option<String>,
        #[serde(default)]
        pub dry_run: bool,
    }

    #[serde(deny_unknown_fields)]
    pub struct Registration {
        pub key: Key,
        pub source: Registered,
    }

    #[serde(rename_all = "snake_case")]
    pub enum Registered {
        Namespace(std::collections::BTreeMap<String, String>),
        Table(TablePointer),
        View(ViewPointer),
        /// A table's or a view's metadata file, which the server reads.
        MetadataLocation(String),
    }
}
