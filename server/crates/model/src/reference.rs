//! Repositories, their refs, and the record of how those moved.

use crate::{CommitId, RefName, RepoName, Timestamp};

word_enum! {
    RefKind, "ref kind", {
        Branch => "branch",
        Tag => "tag",
    }
}

word_enum! {
    RefAction, "ref action", {
        Create => "create",
        Commit => "commit",
        Merge => "merge",
        CherryPick => "cherry_pick",
        Revert => "revert",
        Rollback => "rollback",
        Reset => "reset",
        Import => "import",
        Delete => "delete",
    }
}

api_types! {
    pub struct Repository {
        pub name: RepoName,
        pub default_branch: RefName,
        /// Where new tables go, if not in the server's warehouse.
        pub warehouse: Option<String>,
        pub created_at: Timestamp,
    }

    pub struct Reference {
        pub name: RefName,
        pub kind: RefKind,
        pub head: CommitId,
        pub is_protected: bool,
        /// When the ref was created or last moved.
        pub updated_at: Timestamp,
    }

    /// How many commits one side has that the other lacks, and the reverse.
    #[derive(Copy, Default)]
    pub struct Distance {
        pub ahead: u64,
        pub behind: u64,
    }

    pub struct ReflogEntry {
        /// Increases with every entry.
        pub sequence: i64,
        pub name: RefName,
        pub kind: RefKind,
        pub action: RefAction,
        /// Absent when the ref was created.
        pub old_head: Option<CommitId>,
        /// Absent when the ref was deleted.
        pub new_head: Option<CommitId>,
        pub actor: String,
        pub time: Timestamp,
    }
}
