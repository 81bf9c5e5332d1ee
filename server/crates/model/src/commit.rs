//! Commits, as callers see them.

use std::collections::BTreeMap;

use crate::{ChangeCounts, CommitId, Timestamp};

api_types! {
    pub struct Commit {
        pub id: CommitId,
        /// The branch's previous head; the empty hash for a first commit.
        pub parent: CommitId,
        /// The commit that a merge brought in.
        pub merged: Option<CommitId>,
        /// Later than the time of every ancestor, whatever the clocks said.
        pub time: Timestamp,
        pub meta: CommitMeta,
        pub origin: Option<Origin>,
        /// Keys changed, against `parent`.
        pub changes: ChangeCounts,
    }

    /// What a commit says about itself. It has room for all of Nessie's fields.
    #[derive(Default)]
    pub struct CommitMeta {
        pub message: String,
        /// The authenticated principal. Clients cannot choose it.
        pub committer: String,
        pub authors: Vec<String>,
        pub author_time: Option<Timestamp>,
        pub signed_off_by: Vec<String>,
        pub properties: BTreeMap<String, Vec<String>>,
    }

    /// The commit that another one was made from.
    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum Origin {
        CherryPick(CommitId),
        Revert(CommitId),
        Rollback(CommitId),
        /// The hash and the time that it had in another catalog.
        Import { hash: CommitId, time: Timestamp },
    }
}

impl Commit {
    /// The message's first line.
    pub fn subject(&self) -> &str {
        self.meta.message.lines().find(|line| !line.trim().is_empty()).unwrap_or("(no message)")
    }

    /// When it was committed, here or in the catalog that it was imported from.
    pub fn original_time(&self) -> Timestamp {
        match self.origin {
            Some(Origin::Import { time, .. }) => time,
            _ => self.time,
        }
    }

    /// The committer, unless the commit names others.
    pub fn authors(&self) -> &[String] {
        if self.meta.authors.is_empty() {
            std::slice::from_ref(&self.meta.committer)
        } else {
            &self.meta.authors
        }
    }

    pub fn author_time(&self) -> Timestamp {
        self.meta.author_time.unwrap_or_else(|| self.original_time())
    }

    /// The parents that are real commits, first parent first.
    pub fn parents(&self) -> impl Iterator<Item = CommitId> + use<> {
        std::iter::once(self.parent).chain(self.merged).filter(|id| !id.is_empty())
    }
}
