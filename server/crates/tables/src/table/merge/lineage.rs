//! Which pieces of work each side's snapshots hold.
//!
//! A merged snapshot is a copy with a new ID, so its summary names its origins. That
//! is how work is recognised after a cherry-pick, even if its files have been compacted.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use morag_model::{Problem, ProblemCode, Properties};

use super::conflict;
use crate::table::{MetadataFile, Snapshot, TableMetadata};
use crate::{TableFiles, Writable};

const ORIGINS: &str = "morag.origin-snapshot-ids";
const UNDONE: &str = "morag.undone-snapshot-ids";

/// How many earlier metadata files may be read to recover expired snapshots.
const MAX_RECOVERED_FILES: usize = 200;

/// The IDs of the snapshots that engines wrote.
pub(super) type Origins = BTreeSet<i64>;

/// The work that a snapshot brings in, and the work that it takes back.
#[derive(Clone, Default)]
pub(super) struct Marks {
    pub done: Origins,
    pub undone: Origins,
}

/// The ancestry of one side's current snapshot.
pub(super) struct Chain {
    /// Newest first.
    pub snapshots: Vec<Arc<Snapshot>>,
    /// How many of them are newer than the last that all sides share.
    unshared: usize,
    /// Of the work that any side's unshared snapshots speak of.
    pub held: Origins,
}

pub(super) struct Lineage {
    pub base: Chain,
    pub target: Chain,
    pub source: Chain,
    pub known: HashMap<i64, Arc<Snapshot>>,
}

impl Marks {
    pub fn of(snapshot: &Snapshot) -> Self {
        let ids = |name| {
            snapshot
                .said(name)
                .map(|list| list.split(',').filter_map(|id| id.parse().ok()).collect())
        };
        match (ids(ORIGINS), ids(UNDONE)) {
            (None, None) => Self { done: [snapshot.snapshot_id].into(), undone: Origins::new() },
            (done, undone) => {
                Self { done: done.unwrap_or_default(), undone: undone.unwrap_or_default() }
            }
        }
    }

    pub fn write_to(&self, summary: &mut Properties) {
        for (name, ids) in [(ORIGINS, &self.done), (UNDONE, &self.undone)] {
            summary.remove(name);
            if !ids.is_empty() {
                summary.insert(
                    name.to_owned(),
                    ids.iter().map(i64::to_string).collect::<Vec<_>>().join(","),
                );
            }
        }
    }
}

fn ancestry(from: Option<i64>, known: &HashMap<i64, Arc<Snapshot>>) -> Vec<Arc<Snapshot>> {
    let first = from.and_then(|id| known.get(&id));
    let all = std::iter::successors(first, |child| known.get(&child.parent_snapshot_id?));
    // A client can make parents run in a circle.
    all.take(known.len()).cloned().collect()
}

fn by_id(table: &TableMetadata) -> impl Iterator<Item = (i64, Arc<Snapshot>)> {
    table.snapshots.iter().map(|snapshot| (snapshot.snapshot_id, snapshot.clone()))
}

/// Whether `source` holds the work of `target`'s current snapshot, but only as a copy.
pub(super) fn holds_only_a_copy(source: &TableMetadata, target: &TableMetadata) -> bool {
    let Some(current) = target.current_snapshot() else { return false };
    let chain = ancestry(source.current_snapshot(), &by_id(source).collect());
    let is_copy =
        |snapshot: &Arc<Snapshot>| snapshot.said(ORIGINS).or(snapshot.said(UNDONE)).is_some();
    chain.iter().all(|snapshot| {
        snapshot.snapshot_id != current && snapshot.parent_snapshot_id != Some(current)
    }) && chain.iter().any(is_copy)
}

impl Lineage {
    /// Takes the base, the target and the source.
    pub async fn trace(files: &TableFiles, tables: [&TableMetadata; 3]) -> Result<Self, Problem> {
        let mut known: HashMap<_, _> = tables.into_iter().flat_map(by_id).collect();
        let mut logs = tables.map(|table| table.metadata_log.clone());
        for _ in 0..MAX_RECOVERED_FILES {
            let chains = tables.map(|table| ancestry(table.current_snapshot(), &known));
            let ids = chains
                .each_ref()
                .map(|chain| chain.iter().map(|one| one.snapshot_id).collect::<HashSet<_>>());
            let shared = chains[0]
                .iter()
                .map(|one| one.snapshot_id)
                .find(|id| ids.iter().all(|ids| ids.contains(id)));
            let cut_short = (0..3).filter_map(|side| {
                chains[side]
                    .last()
                    .filter(|last| last.parent_snapshot_id.is_some())
                    .map(|last| (last.timestamp_ms, side))
            });
            let Some((cut_at, side)) = cut_short.max().filter(|_| shared.is_none()) else {
                return Ok(Self::new(chains, shared, known));
            };

            // The first file that had the oldest known snapshot most likely had its parent too.
            let log = &mut logs[side];
            log.truncate(
                1 + log
                    .iter()
                    .take_while(|entry| entry["timestamp-ms"].as_i64() < Some(cut_at))
                    .count(),
            );
            let Some(entry) = log.pop() else { break };
            let path = entry["metadata-file"].as_str().unwrap_or_default();
            files.admit(path)?;
            let earlier = match files.warehouse().parse(path, TableMetadata::parse).await {
                Err(problem) if problem.code == ProblemCode::Invalid => break,
                outcome => outcome?,
            };
            known.extend(by_id(&earlier));
            *log = earlier.metadata_log;
        }
        Err(conflict(
            "snapshots since the two sides parted have expired, so rows could be merged twice",
        ))
    }

    fn new(
        chains: [Vec<Arc<Snapshot>>; 3],
        shared: Option<i64>,
        known: HashMap<i64, Arc<Snapshot>>,
    ) -> Self {
        let mut chains = chains.map(|snapshots| Chain {
            unshared: snapshots.iter().take_while(|one| Some(one.snapshot_id) != shared).count(),
            held: Origins::new(),
            snapshots,
        });
        // What a side undoes without having done it dates from before the sides parted.
        let mut inherited = Origins::new();
        for chain in &chains {
            let mut done = Origins::new();
            for marks in chain.recent().map(|snapshot| Marks::of(snapshot)) {
                inherited.extend(marks.undone.difference(&done));
                done.extend(marks.done);
            }
        }
        for chain in &mut chains {
            let mut held = inherited.clone();
            for marks in chain.recent().map(|snapshot| Marks::of(snapshot)) {
                marks.undone.iter().for_each(|id| _ = held.remove(id));
                held.extend(marks.done);
            }
            chain.held = held;
        }
        let [base, target, source] = chains;
        Self { base, target, source, known }
    }

    /// Against the base.
    pub fn changes_of(&self, side: &Chain) -> Marks {
        Marks { done: &side.held - &self.base.held, undone: &self.base.held - &side.held }
    }
}

impl Chain {
    /// Oldest first.
    fn recent(&self) -> impl Iterator<Item = &Arc<Snapshot>> {
        self.snapshots[..self.unshared].iter().rev()
    }

    /// The snapshots that brought in nothing but `wanted` work, oldest first, and the work that is left over.
    pub fn carriers(&self, mut wanted: Origins) -> (Vec<Arc<Snapshot>>, Origins) {
        let mut found = Vec::new();
        for snapshot in &self.snapshots {
            if wanted.is_empty() {
                break;
            }
            let marks = Marks::of(snapshot);
            if marks.undone.is_empty() && !marks.done.is_empty() && marks.done.is_subset(&wanted) {
                marks.done.iter().for_each(|id| _ = wanted.remove(id));
                found.push(snapshot.clone());
            }
        }
        found.reverse();
        (found, wanted)
    }

    /// Whether `file`, whose chain this is, follows `earlier` but has left all its snapshots behind, as `REPLACE TABLE` does.
    pub fn has_replaced(&self, file: &MetadataFile, earlier: &MetadataFile, left: &Self) -> bool {
        let own: HashSet<_> =
            self.snapshots.iter().flat_map(|snapshot| Marks::of(snapshot).done).collect();
        let listed: HashSet<_> =
            file.metadata.snapshots.iter().map(|snapshot| snapshot.snapshot_id).collect();
        let follows = file
            .metadata
            .metadata_log
            .iter()
            .any(|entry| entry["metadata-file"] == earlier.location());
        self.unshared == self.snapshots.len()
            && left.held.iter().all(|id| !own.contains(id))
            && left
                .snapshots
                .iter()
                .any(|snapshot| follows || listed.contains(&snapshot.snapshot_id))
    }
}
