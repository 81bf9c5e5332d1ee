//! Response bodies of Morag's API.

use crate::{
    Change, Commit, CommitId, Conflict, Distance, Entry, Key, Permissions, RefName, Reference,
    Revision,
};

/// The most items that one page of a listing may hold.
pub const MAX_PAGE: usize = 2000;

api_types! {
    pub struct RefPage {
        pub refs: Vec<ListedRef>,
        /// Pass as `after` for the next page.
        pub next: Option<RefName>,
    }

    pub struct ListedRef {
        #[serde(flatten)]
        pub reference: Reference,
        /// Against the default branch, if asked for and readable.
        pub distance: Option<Distance>,
        /// Why the caller may not delete it, if asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delete_refusal: Option<String>,
    }

    /// First-parent history, newest first.
    pub struct LogPage {
        pub commits: Vec<Commit>,
        /// Pass as `ref` for the next page.
        pub next: Option<Revision>,
    }

    pub struct CommitDetail {
        pub commit: Commit,
        /// Against the first parent. Absent if the caller may see the commit
        /// in a graph but not its contents.
        pub changes: Option<Vec<Change>>,
        /// A branch whose own history has it: the one that was named, or else the default one or the one it was made on.
        pub branch: Option<RefName>,
        /// On `branch`.
        pub permissions: Permissions,
    }

    pub struct Diff {
        pub from: CommitId,
        pub to: CommitId,
        /// Whether a rule could be hiding more changes from the caller.
        pub is_partial: bool,
        pub changes: Vec<Change>,
    }

    /// What merging `source` into `target` would do.
    pub struct Comparison {
        pub source: CommitId,
        pub target: CommitId,
        /// The target, if it is the head of a branch and so can take a merge.
        pub target_branch: Option<RefName>,
        /// Why the caller may not merge into it.
        pub merge_refusal: Option<String>,
        /// Of the source, against the target.
        pub distance: Distance,
        /// More than one after criss-cross merges.
        pub merge_bases: Vec<CommitId>,
        /// The newest of the source's first-parent commits that the target lacks.
        pub commits: Vec<Commit>,
        pub changes: Vec<Change>,
        /// The tables that both sides have changed, and that merge inside.
        pub merged_tables: Vec<Key>,
        pub conflicts: Vec<Conflict>,
        /// The target's reverts and rollbacks of earlier merges of the source, newest first.
        /// A merge does not bring back what they have undone; reverting them does.
        pub undone_by: Vec<Commit>,
    }

    /// What a merge, revert or rollback did, or in a dry run would do. The metadata files
    /// that a dry run names for `merged_tables` do not exist.
    pub struct WriteReport {
        pub branch: RefName,
        pub previous_head: CommitId,
        /// The commit that is merged, picked, reverted or rolled back to.
        pub source: Option<CommitId>,
        /// Absent in a dry run, and when there was nothing to do.
        pub commit: Option<Commit>,
        pub changes: Vec<Change>,
        /// The tables that both sides have changed, and that merge inside.
        pub merged_tables: Vec<Key>,
        /// Filled only in a dry run; a real write fails instead.
        pub conflicts: Vec<Conflict>,
    }

    pub struct Settings {
        /// Whether a table that both sides have changed is merged inside, or is a conflict.
        pub table_merge: bool,
    }

    pub struct EntryPage {
        pub commit: CommitId,
        pub entries: Vec<Entry>,
        /// Pass as `after` for the next page.
        pub next: Option<Key>,
    }

    pub struct BranchStatePage {
        /// What the branches differ from.
        pub entry: Entry,
        pub branches: Vec<BranchState>,
        /// Pass as `after` for the next page.
        pub next: Option<RefName>,
    }

    /// One table, as a branch has it.
    pub struct BranchState {
        pub name: RefName,
        /// Absent if the branch lacks it.
        pub entry: Option<Entry>,
        /// Whether the branch has left it alone since the merge base.
        pub is_behind: bool,
    }
}

impl EntryPage {
    /// The first `limit` of `entries`, which must hold one more if there is one.
    pub fn cut(commit: CommitId, mut entries: Vec<Entry>, limit: usize) -> Self {
        let has_more = entries.len() > limit;
        entries.truncate(limit);
        let next = entries.last().filter(|_| has_more).map(|last| last.key.clone());
        Self { commit, entries, next }
    }
}

impl WriteReport {
    pub fn empty(branch: RefName, previous_head: CommitId) -> Self {
        let (changes, merged_tables, conflicts) = Default::default();
        Self {
            branch,
            previous_head,
            source: None,
            commit: None,
            changes,
            merged_tables,
            conflicts,
        }
    }
}
