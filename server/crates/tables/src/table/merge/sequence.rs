//! Sequence numbers for a replayed step, such that each delete file applies to
//! the data files that it applied to on its own side, and to no others.

use std::collections::{BTreeSet, HashMap, HashSet};

use morag_model::Problem;

use super::conflict;
use super::work::Step;
use crate::TableFiles;
use crate::manifest::FileKind;
use crate::table::files::{ColumnTypes, Delete, DeleteIndex, File, FileId, State};

pub(super) struct Numbers {
    pub snapshot: i64,
    pub added: HashMap<FileId, i64>,
    /// Data files of the target that must take the snapshot's number, to escape its equality deletes.
    pub raised: HashMap<FileId, File>,
}

/// The table that a step is replayed on, and the files of the manifests that only one of them has.
pub(super) struct Scene<'a> {
    pub now: State<'a>,
    pub ours: HashMap<FileId, File>,
    pub theirs: HashMap<FileId, File>,
}

fn unordered() -> Problem {
    conflict("no order of the two sides keeps each delete to the rows that it was meant for")
}

impl Numbers {
    /// From `first` on, in the order that the files had.
    pub fn in_order(step: &Step, first: i64) -> Self {
        let has_deletes = step.delta.added_deletes().next().is_some();
        let old: BTreeSet<_> = step
            .delta
            .added
            .values()
            .filter(|_| has_deletes)
            .map(|file| file.entry.sequence)
            .collect();
        let old = Vec::from_iter(old);
        let new = |file: &File| {
            first + old.partition_point(|&number| number < file.entry.sequence) as i64
        };
        Self {
            snapshot: first + old.len().saturating_sub(1) as i64,
            added: step.delta.added.iter().map(|(id, file)| (id.clone(), new(file))).collect(),
            raised: HashMap::new(),
        }
    }

    pub async fn fit_to_deletes(
        &mut self,
        files: &TableFiles,
        columns: &ColumnTypes,
        step: &Step<'_>,
        scene: &Scene<'_>,
    ) -> Result<(), Problem> {
        let own = scene.now.files(files, |manifest| manifest.holds_deletes).await?;
        let (dropped, kept): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|file| step.delta.removed.contains_key(&file.id()));
        let in_source = step.after.files(files, |manifest| manifest.holds_deletes).await?;
        let [dropped, kept, in_source, added] =
            [dropped, kept, in_source, step.delta.added_deletes().cloned().collect()]
                .map(|deletes| DeleteIndex::new(deletes, columns));
        let applies = |delete: &&Delete, data: &File| data.entry.sequence < delete.reach();
        let new_reach =
            |numbers: &Self, delete: &Delete| delete.reach_at(numbers.added[&delete.file.id()]);

        // A compacted or restored file may still be subject to deletes that are older than the step.
        for data in step.delta.added_data() {
            let mut owed: HashSet<_> = in_source
                .near(data)
                .into_iter()
                .filter(|delete| applies(delete, data))
                .map(|delete| delete.file.id())
                .collect();
            let old = kept.near(data).into_iter().map(|delete| (delete, delete.reach()));
            let (mut lowest, mut highest) = (0, self.added[&data.id()]);
            for (delete, reach) in old
                .chain(added.near(data).into_iter().map(|delete| (delete, new_reach(self, delete))))
            {
                if owed.remove(&delete.file.id()) {
                    highest = highest.min(reach - 1);
                } else {
                    lowest = lowest.max(reach);
                }
            }
            if !owed.is_empty() || highest < lowest {
                return Err(unordered());
            }
            self.added.insert(data.id(), highest);
        }

        // A file in a shared manifest has one number on both sides, so only a recent one can have escaped.
        let is_by_value = |file: &File| file.entry.kind == FileKind::EqualityDeletes;
        let oldest = step
            .delta
            .added
            .values()
            .filter(|file| is_by_value(file))
            .map(|file| file.entry.sequence)
            .min();
        let is_shared = step.after.has();
        let recent = scene.now.files(files, |manifest| {
            !manifest.holds_deletes
                && oldest.is_some_and(|oldest| oldest <= manifest.sequence)
                && is_shared(manifest)
        });
        let recent = recent.await?;
        let unshared = scene
            .ours
            .iter()
            .filter(|(id, file)| file.is_data() && !step.delta.removed.contains_key(id));
        for (data, twin) in unshared
            .map(|(id, file)| (file, scene.theirs.get(id)))
            .chain(recent.iter().map(|file| (file, Some(file))))
        {
            if twin.is_none() && dropped.near(data).iter().any(|delete| applies(delete, data)) {
                return Err(unordered());
            }
            let (meant, spared): (Vec<_>, Vec<_>) = added
                .near(data)
                .into_iter()
                .partition(|delete| twin.is_some_and(|twin| applies(delete, twin)));
            if spared.iter().any(|delete| is_by_value(&delete.file)) {
                if meant.iter().any(|delete| new_reach(self, delete) <= self.snapshot)
                    || kept.near(data).iter().any(|delete| applies(delete, data))
                {
                    return Err(unordered());
                }
                self.raised.insert(data.id(), data.clone());
            }
        }
        Ok(())
    }
}

/// Each step can fit and the whole still be wrong, if a delete is replayed before the rows that it is for.
/// So of the files that both have, each delete must apply to the same data in `merged` as in `source`.
pub(super) async fn check_deletes(
    files: &TableFiles,
    columns: &ColumnTypes,
    merged: &State<'_>,
    source: &State<'_>,
) -> Result<(), Problem> {
    let theirs = source.files(files, |manifest| manifest.holds_deletes).await?;
    if theirs.is_empty() {
        return Ok(());
    }
    let ours = merged.files(files, |manifest| manifest.holds_deletes).await?;
    let [in_ours, in_theirs] =
        [&ours, &theirs].map(|all| HashSet::<_>::from_iter(all.iter().map(File::id)));
    let [ours, theirs] = [ours, theirs].map(|mut deletes| {
        deletes.retain(|file| in_ours.contains(&file.id()) && in_theirs.contains(&file.id()));
        DeleteIndex::new(deletes, columns)
    });
    let applied = |index: &DeleteIndex, data: &File| {
        BTreeSet::from_iter(index.applied_to(data).iter().map(|delete| delete.file.id()))
    };
    let twins = source.unshared(files, merged).await?;
    for (id, data) in merged.unshared(files, source).await? {
        if data.is_data()
            && twins.get(&id).is_some_and(|twin| applied(&ours, &data) != applied(&theirs, twin))
        {
            return Err(unordered());
        }
    }
    Ok(())
}
