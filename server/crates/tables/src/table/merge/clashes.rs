//! Whether two sides' work on the rows can both stand. When in doubt, it cannot.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use morag_model::Problem;
use morag_model::wording::counted;

use super::conflict;
use super::work::{Step, Work};
use crate::TableFiles;
use crate::manifest::{Datum, Statistics};
use crate::table::files::{ColumnTypes, DeleteIndex, File, Partition, bound, overlap};

pub(super) async fn check(
    files: &TableFiles,
    target: &Work<'_>,
    source: &Work<'_>,
    columns: &ColumnTypes,
) -> Result<(), Problem> {
    let place = |partition: &Partition| match partition.describe(columns) {
        name if name.is_empty() => "the table".to_owned(),
        name => format!("partition {name}"),
    };
    if let Some(partition) = overlap(partitions(target.removals()), partitions(source.removals())) {
        let what =
            if partition.is_whole_table() { "deleted or rewrote rows of" } else { "rewrote" };
        return Err(conflict(format!("both sides {what} {}", place(partition))));
    }
    for (ours, theirs, [we, they]) in
        [(source, target, ["source", "target"]), (target, source, ["target", "source"])]
    {
        let deletes =
            DeleteIndex::new(theirs.written().filter(|file| !file.is_data()).cloned(), columns);
        let removed: HashSet<_> =
            theirs.removals().chain(&theirs.withdrawn).map(File::id).collect();
        if let Some(file) = ours
            .withdrawn
            .iter()
            .find(|file| removed.contains(&file.id()) || !deletes.near(file).is_empty())
        {
            let place = place(&file.partition);
            return Err(conflict(format!(
                "the {we} is without an append to {place}, whose rows the {they} has changed or compacted"
            )));
        }
        let filled: BTreeSet<_> = partitions(theirs.net.added_data()).collect();
        if let Some(partition) = overwritten(files, ours, &filled, columns).await? {
            return Err(conflict(format!(
                "the {we} overwrote {}, and the {they} added rows to it",
                place(partition)
            )));
        }
    }
    if target.removals().next().is_some() && source.removals().next().is_some() {
        let touched =
            [target, source].map(|side| partitions(side.removals().chain(side.written())));
        let [ours, theirs] = touched;
        if let Some(partition) = overlap(ours, theirs) {
            return Err(conflict(format!(
                "both sides deleted or rewrote rows, and both wrote to {}",
                place(partition)
            )));
        }
    }
    match same_load(target, source) {
        Some(file) => Err(conflict(format!(
            "both sides added a file of {} with the same bounds to {}, which looks like one load run twice",
            counted(file.entry.rows.unsigned_abs(), "row"),
            place(&file.partition)
        ))),
        None => Ok(()),
    }
}

fn partitions<'a>(files: impl Iterator<Item = &'a File>) -> impl Iterator<Item = &'a Partition> {
    files.map(|file| &file.partition)
}

/// A partition that the side has overwritten, and that overlaps one of `filled`.
async fn overwritten<'a>(
    files: &TableFiles,
    side: &'a Work<'_>,
    filled: &BTreeSet<&'a Partition>,
    columns: &ColumnTypes,
) -> Result<Option<&'a Partition>, Problem> {
    let refilled: BTreeSet<_> = partitions(side.net.added_data()).collect();
    for step in
        side.all_steps().filter(|step| !matches!(step.operation.as_str(), "append" | "replace"))
    {
        let mut by_partition: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
        for (index, group) in [&step.delta.removed, &step.delta.added].into_iter().enumerate() {
            group.values().filter(|file| file.is_data()).for_each(|file| {
                by_partition.entry(&file.partition).or_default()[index].push(file)
            });
        }
        let edited: BTreeSet<_> = partitions(step.delta.removals()).collect();
        for (partition, [removed, mut added]) in by_partition {
            if overlap([partition], filled.iter().copied()).is_none() {
                continue;
            }
            // Engines that overwrite by a filter leave no other trace of it.
            let was_empty =
                step.snapshot.is_some() && overlap([partition], edited.iter().copied()).is_none();
            if added.is_empty() {
                // What is left of it may have been written under a newer spec.
                added.extend(
                    step.delta
                        .added_data()
                        .filter(|file| overlap([partition], [&file.partition]).is_some()),
                );
            }
            let only_deletes_rows = is_part_of(&added, &removed, columns)
                || step.snapshot.is_none() && is_part_of(&removed, &added, columns);
            if step.replaces_partitions()
                || was_empty
                || !removed.is_empty()
                    && !only_deletes_rows
                    && overlap([partition], refilled.iter().copied()).is_some()
                    && has_emptied(files, step, partition, columns).await?
            {
                return Ok(Some(partition));
            }
        }
    }
    Ok(None)
}

/// Whether `part` looks like `whole` after a copy-on-write delete.
fn is_part_of(part: &[&File], whole: &[&File], columns: &ColumnTypes) -> bool {
    let rows = |files: &[&File]| files.iter().map(|file| i128::from(file.entry.rows)).sum::<i128>();
    let is_within = |inner: &Statistics, outer: &Statistics| {
        inner.lower.keys().all(|id| {
            let limit = |bounds: &HashMap<i32, Datum>| {
                bound(columns.data_type(*id), bounds.get(id)?.bytes()?)
            };
            limit(&inner.lower).zip(limit(&outer.lower)).is_none_or(|(inner, outer)| outer <= inner)
                && limit(&inner.upper)
                    .zip(limit(&outer.upper))
                    .is_none_or(|(inner, outer)| inner <= outer)
        })
    };
    if part.is_empty() || rows(part) >= rows(whole) {
        return false;
    }
    // An engine may write what is left of several files into one.
    let mut all = whole.iter().map(|file| file.entry.statistics());
    let Some(mut span) = all.next() else { return false };
    for next in all {
        for (own, other, wanted) in [
            (&mut span.lower, next.lower, std::cmp::Ordering::Less),
            (&mut span.upper, next.upper, std::cmp::Ordering::Greater),
        ] {
            for (id, value) in other {
                let limit = |value: &Datum| bound(columns.data_type(id), value.bytes()?);
                if own.get(&id).is_none_or(|known| limit(&value).cmp(&limit(known)) == wanted) {
                    own.insert(id, value);
                }
            }
        }
    }
    part.iter().all(|file| is_within(&file.entry.statistics(), &span))
}

/// Whether no file that the partition had before the step is left.
async fn has_emptied(
    files: &TableFiles,
    step: &Step<'_>,
    partition: &Partition,
    columns: &ColumnTypes,
) -> Result<bool, Problem> {
    let table = step.after.table;
    for manifest in step.after.manifests.iter() {
        if !manifest.holds_deletes && partition.may_be_in(manifest, table, columns) {
            for entry in files.entries(vec![manifest.clone()]).await? {
                if !step.delta.added.contains_key(&(entry.path.clone(), None))
                    && Partition::of(table, &entry)? == *partition
                {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn same_load<'a>(target: &Work<'_>, source: &'a Work<'_>) -> Option<&'a File> {
    let is_load = |file: &&File| file.is_data() && file.entry.rows > 0;
    let mut by_rows: HashMap<_, Vec<_>> = HashMap::new();
    let counts: HashSet<_> = source.written().map(|file| file.entry.rows).collect();
    for file in target.written().filter(is_load).filter(|file| counts.contains(&file.entry.rows)) {
        by_rows.entry(file.entry.rows).or_default().push((file, file.entry.statistics()));
    }
    source.written().filter(is_load).find(|file| {
        let Some(rivals) = by_rows.get(&file.entry.rows) else { return false };
        let ours = file.entry.statistics();
        rivals.iter().any(|(rival, theirs)| {
            // Only one side may have added a column.
            let mut shared =
                ours.lower.keys().filter(|id| theirs.lower.contains_key(id)).peekable();
            let is_alike = match shared.peek() {
                None => file.entry.bytes == rival.entry.bytes,
                Some(_) => shared.all(|id| {
                    ours.lower.get(id) == theirs.lower.get(id)
                        && ours.upper.get(id) == theirs.upper.get(id)
                }),
            };
            is_alike && overlap([&file.partition], [&rival.partition]).is_some()
        })
    })
}
