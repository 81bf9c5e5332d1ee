//! The commit graph, a page at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::{Commit, CommitId, CommitPrefix, Invalid, Reference, Timestamp};

/// Where a page of the graph starts: a commit, and the lines of merged branches that pass it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphCursor {
    pub first: CommitPrefix,
    pub merged_lines: Vec<CommitPrefix>,
}

api_types! {
    /// Commits along all parents, newest first, and so each before its parents.
    pub struct Graph {
        pub commits: Vec<Commit>,
        /// The refs that point at one of `commits`: up to three for each.
        pub refs: Vec<Reference>,
        /// For a commit that has more refs than that, how many more.
        pub more_refs: BTreeMap<CommitId, u64>,
        /// The first commit of the named ref, or of the default branch, on this page or after it.
        pub trunk: Option<CommitId>,
        /// Pass as `from` for the next page. With a filter, a page before the last can be short or empty.
        pub next: Option<GraphCursor>,
        /// The time of `next`.
        pub next_time: Option<Timestamp>,
    }
}

impl GraphCursor {
    pub fn new(first: CommitId, merged_lines: impl IntoIterator<Item = CommitId>) -> Self {
        // Short, since many lines must fit in a URL.
        let short = |id: CommitId| hex::encode(&id.0[..8]).parse().unwrap_or_else(|_| id.into());
        Self { first: first.into(), merged_lines: merged_lines.into_iter().map(short).collect() }
    }
}

impl FromStr for GraphCursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut hashes = text.split('.').map(str::parse);
        let first = hashes.next().unwrap_or_else(|| text.parse())?;
        Ok(Self { first, merged_lines: hashes.collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for GraphCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.first)?;
        self.merged_lines.iter().try_for_each(|line| write!(f, ".{line}"))
    }
}

written_as_text!(GraphCursor);
