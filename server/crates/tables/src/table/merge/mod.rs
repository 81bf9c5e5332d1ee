//! The three-way merge of one table. No data file is read or written.
//!
//! The source's snapshots are replayed on the target's current one, if the result
//! holds the rows of some serial order of the two sides. docs/merging.md has the rules.

mod clashes;
mod columns;
mod definition;
mod field_ids;
mod lineage;
mod readable;
mod replay;
mod row_ids;
mod sequence;
mod work;

use morag_model::{Problem, ProblemCode};
use serde_json::json;

use super::files::ColumnTypes;
use super::update::log_previous_file;
use super::{MetadataFile, TableMetadata};
use crate::{TableFiles, now_ms};
use lineage::Lineage;
use replay::Replay;
use work::Work;

/// Set to `false` on either side, it makes any two changes to the table conflict.
const ENABLED: &str = "morag.table-merge.enabled";

/// Each snapshot needs a manifest list of its own, so more than this become one.
const MAX_REPLAYED_SNAPSHOTS: usize = 500;

pub struct MergedTable {
    pub file: MetadataFile,
    /// The manifests and lists that it needs, for `TableFiles::store`.
    pub drafts: Vec<String>,
}

fn conflict(cause: impl Into<String>) -> Problem {
    ProblemCode::Conflict.because(cause)
}

/// The value that a three-way merge gives, unless both sides have changed it.
fn pick<T: PartialEq>(base: T, target: T, source: T) -> Option<T> {
    if source == base || source == target {
        Some(target)
    } else {
        (target == base).then_some(source)
    }
}

impl MetadataFile {
    /// Whether to take this state in place of `target` would break the line of
    /// snapshots that an incremental reader of `target` follows.
    pub fn needs_replay_on(&self, target: &Self) -> bool {
        lineage::holds_only_a_copy(&self.metadata, &target.metadata)
    }
}

/// `None` if the target has all that the source has changed since the base.
pub async fn merge(
    files: &TableFiles,
    base: &MetadataFile,
    target: &MetadataFile,
    source: &MetadataFile,
) -> Result<Option<MergedTable>, Problem> {
    let tables = [&base.metadata, &target.metadata, &source.metadata];
    check_mergeable(tables)?;
    let lineage = Lineage::trace(files, tables).await?;
    for (side, chain, table) in
        [("target", &lineage.target, target), ("source", &lineage.source, source)]
    {
        if chain.has_replaced(table, base, &lineage.base)
            || lineage.base.has_replaced(base, table, chain)
        {
            return Err(conflict(format!(
                "the {side} replaced the table, and the other side changed it"
            )));
        }
    }
    let [ours, theirs] = Work::of_both(files, tables, &lineage).await?;
    let (table, ids) = definition::merge(tables[0], &ours, &theirs, &lineage)?;
    let columns = ColumnTypes::of(&table)?;
    clashes::check(files, &ours, &theirs, &columns).await?;

    let is_own_past = tables[2]
        .current_snapshot()
        .is_none_or(|id| lineage.target.snapshots.iter().any(|own| own.snapshot_id == id));
    let start = Replay {
        files,
        columns: &columns,
        ids: &ids,
        is_own_past,
        table,
        manifests: ours.now.manifests.clone(),
        drafts: Vec::new(),
    };
    let Replay { mut table, drafts, .. } = replay(start, &theirs).await?;

    let old = &target.metadata;
    let with_old_counters = TableMetadata {
        last_column_id: old.last_column_id,
        last_partition_id: old.last_partition_id,
        last_sequence_number: old.last_sequence_number,
        ..table.clone()
    };
    if drafts.is_empty() && json!(with_old_counters) == json!(old) {
        return Ok(None);
    }
    table.last_updated_ms = table.last_updated_ms.max(now_ms());
    if let Some(current) = table.current_snapshot().filter(|&id| Some(id) != old.current_snapshot())
    {
        table.log_current_snapshot(current, table.last_updated_ms);
    }
    log_previous_file(&mut table, target);
    Ok(Some(MergedTable { file: MetadataFile::following(Some(target), table)?, drafts }))
}

fn check_mergeable(tables: [&TableMetadata; 3]) -> Result<(), Problem> {
    let is_off = |table: &&TableMetadata| {
        table.properties.get(ENABLED).is_some_and(|value| !value.eq_ignore_ascii_case("true"))
    };
    if tables[1..].iter().any(is_off) {
        Err(conflict(format!("both sides changed it, and its property {ENABLED} is off")))
    } else if tables.iter().any(|table| table.table_uuid != tables[0].table_uuid) {
        Err(conflict("one side replaced the table, and the other changed it"))
    } else if tables.iter().any(|table| !table.encryption_keys.is_empty()) {
        Err(conflict("both sides changed it, and it is encrypted"))
    } else {
        Ok(())
    }
}

async fn replay<'a>(mut start: Replay<'a>, source: &Work<'_>) -> Result<Replay<'a>, Problem> {
    if let Some(remainder) =
        source.remainder().filter(|_| source.steps.len() <= MAX_REPLAYED_SNAPSHOTS)
    {
        let (mut replay, mut outcome) = (start.clone(), Ok(()));
        let copies = source.steps.iter().map(|step| (step, step.marks()));
        for (step, marks) in
            remainder.iter().map(|(step, marks)| (step, marks.clone())).chain(copies)
        {
            outcome = replay.apply(step, &marks).await;
            if outcome.is_err() {
                break;
            }
        }
        if outcome.is_ok() {
            outcome = replay.check_against(&source.now).await;
        }
        match outcome {
            // A step may not fit the target although their sum does.
            Err(problem) if problem.code == ProblemCode::Conflict => {}
            outcome => return outcome.map(|()| replay),
        }
    }
    if !source.net.is_empty() {
        row_ids::check_sum(source, start.table.next_row_id, start.columns)?;
        // Its files may hold any of the IDs that the source has handed out.
        let next = start.table.next_row_id;
        start.table.next_row_id = next.and(next.max(source.now.table.next_row_id));
        start.apply(&source.squashed(), &source.marks).await?;
        start.check_against(&source.now).await?;
    }
    Ok(start)
}
