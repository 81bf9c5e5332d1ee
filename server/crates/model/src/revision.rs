//! Ways to name a commit: `main`, `main@1f2e3d4c`, `1f2e3d4c`, `main~3`,
//! `main^2` and `main*2026-03-01T00:00:00Z`. The syntax is Nessie's.

use std::fmt;
use std::str::FromStr;

use crate::commit_id::looks_like_hash;
use crate::{CommitId, CommitPrefix, Invalid, RefName, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub start: Start,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// The ref's head.
    Ref(RefName),
    /// A commit, read through the ref.
    Pinned(RefName, CommitPrefix),
    /// A commit, read through any ref that has it.
    Commit(CommitPrefix),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// `~n` and `^1`: along first parents.
    Back(u64),
    /// `^2`: to the commit that was merged in.
    MergedParent,
    /// `*time`: to the newest commit at or before then.
    AsOf(Timestamp),
}

const STEP_MARKS: [char; 3] = ['~', '^', '*'];
const MAX_STEPS: usize = 32;

impl Revision {
    pub fn pinned(name: RefName, commit: CommitId) -> Self {
        Start::Pinned(name, commit.into()).into()
    }

    pub fn ref_name(&self) -> Option<&RefName> {
        match &self.start {
            Start::Ref(name) | Start::Pinned(name, _) => Some(name),
            Start::Commit(_) => None,
        }
    }

    /// The first parent of this commit.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self {
            start: self.start.clone(),
            steps: [self.steps.as_slice(), &[Step::Back(1)]].concat(),
        }
    }

    /// For people: a whole hash is cut short.
    pub fn abbreviated(&self) -> String {
        let text = self.to_string();
        match &self.start {
            Start::Ref(_) => text,
            Start::Pinned(_, hash) | Start::Commit(hash) => match hash.as_str().parse::<CommitId>()
            {
                Ok(id) => text.replace(hash.as_str(), &id.short()),
                Err(_) => text,
            },
        }
    }

    /// The ref, if this is its head and nothing more.
    pub fn as_head(&self) -> Option<&RefName> {
        match &self.start {
            Start::Ref(name) if self.steps.is_empty() => Some(name),
            _ => None,
        }
    }

    /// Names `commit`, which is this revision or a first-parent ancestor of it,
    /// through the same ref if that ref's own history has it.
    #[must_use]
    pub fn at(&self, commit: CommitId) -> Self {
        match self.ref_name() {
            Some(name) if !self.steps.contains(&Step::MergedParent) => {
                Self::pinned(name.clone(), commit)
            }
            _ => commit.into(),
        }
    }
}

impl From<Start> for Revision {
    fn from(start: Start) -> Self {
        Self { start, steps: Vec::new() }
    }
}

impl From<RefName> for Revision {
    fn from(name: RefName) -> Self {
        Start::Ref(name).into()
    }
}

impl From<CommitId> for Revision {
    fn from(commit: CommitId) -> Self {
        Start::Commit(commit.into()).into()
    }
}

impl FromStr for Revision {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (start, steps) = text.split_at(text.find(STEP_MARKS).unwrap_or(text.len()));
        let start = match start.split_once('@') {
            Some(("", hash)) => Start::Commit(hash.parse()?),
            Some((name, "")) => Start::Ref(name.parse()?),
            Some((name, hash)) => Start::Pinned(name.parse()?, hash.parse()?),
            None if looks_like_hash(start) => Start::Commit(start.parse()?),
            None => Start::Ref(start.parse()?),
        };
        Ok(Self { start, steps: Step::parse_all(steps)? })
    }
}

impl Step {
    /// `text` is empty, or starts with a step's mark.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Invalid> {
        let pairs = text.matches(STEP_MARKS).zip(text.split(STEP_MARKS).skip(1));
        let steps: Result<Vec<_>, _> =
            pairs.map(|(mark, argument)| parse_step(mark, argument)).collect();
        let steps = steps.and_then(|steps| {
            (steps.len() <= MAX_STEPS).then_some(steps).ok_or("it may take at most 32 steps")
        });
        steps.map_err(|reason| Invalid::new("way back from a commit", text, reason))
    }
}

fn parse_step(mark: &str, argument: &str) -> Result<Step, &'static str> {
    match (mark, argument) {
        ("~" | "^", "") | ("^", "1") => Ok(Step::Back(1)),
        ("^", "2") => Ok(Step::MergedParent),
        ("^", _) => Err("'^' takes 1 or 2"),
        ("~", count) => count.parse().map(Step::Back).map_err(|_| "'~' takes a number of commits"),
        (_, time) => time
            .parse()
            .map(Timestamp::from_millis)
            .or_else(|_| time.parse())
            .map(Step::AsOf)
            .map_err(|_| "'*' takes epoch milliseconds or a time like 2026-03-01T14:05:09Z"),
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.start {
            Start::Ref(name) => write!(f, "{name}")?,
            Start::Pinned(name, hash) => write!(f, "{name}@{hash}")?,
            Start::Commit(hash) => write!(f, "{hash}")?,
        }
        self.steps.iter().try_for_each(|step| match step {
            Step::Back(count) => write!(f, "~{count}"),
            Step::MergedParent => write!(f, "^2"),
            Step::AsOf(time) => write!(f, "*{time}"),
        })
    }
}

written_as_text!(Revision);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn reads_every_form() {
        for (text, normal) in [
            ("etl/today", "etl/today"),
            ("etl/today@", "etl/today"),
            ("@1f2e3d4c", "1f2e3d4c"),
            ("1f2e3d4c~", "1f2e3d4c~1"),
            ("main@1f2e3d4c^1^2~10", "main@1f2e3d4c~1^2~10"),
            ("main*1000", "main*1970-01-01T00:00:01.000000Z"),
            ("main*2026-03-01T01:00:00+01:00~2", "main*2026-03-01T00:00:00.000000Z~2"),
        ] {
            assert_eq!(text.parse::<Revision>().unwrap().to_string(), normal);
        }
    }

    #[test]
    fn refuses_broken_forms() {
        for text in ["", "~1", "@", "main@xyz", "main^3", "main~-1", "main*", "main*today"] {
            assert!(text.parse::<Revision>().is_err(), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn whatever_parses_round_trips(text in "[amé@~^*129/]{0,12}") {
            if let Ok(revision) = text.parse::<Revision>() {
                prop_assert_eq!(revision.to_string().parse(), Ok(revision));
            }
        }
    }
}
