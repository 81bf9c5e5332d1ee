//! The updates of an Iceberg REST commit, applied one by one.

use std::collections::HashSet;
use std::sync::Arc;

use morag_model::{Problem, ProblemCode, Properties};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::layout::{NO_PARTITION_ID, PartitionSpec, SortOrder};
use super::{
    EncryptionKey, MAIN, MetadataFile, NEWEST_FORMAT, Snapshot, SnapshotRef, SnapshotRefKind,
    StatisticsFile, TableMetadata,
};
use crate::schema::Schema;
use crate::{TableArea, Writable, invalid, now_ms, resolve_id};

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub(super) enum Update {
    AssignUuid {
        uuid: Uuid,
    },
    UpgradeFormatVersion {
        format_version: u8,
    },
    AddSchema {
        schema: Schema,
        last_column_id: Option<i32>,
    },
    SetCurrentSchema {
        schema_id: i32,
    },
    RemoveSchemas {
        schema_ids: Vec<i32>,
    },
    AddSpec {
        spec: PartitionSpec,
    },
    SetDefaultSpec {
        spec_id: i32,
    },
    RemovePartitionSpecs {
        spec_ids: Vec<i32>,
    },
    AddSortOrder {
        sort_order: SortOrder,
    },
    SetDefaultSortOrder {
        sort_order_id: i32,
    },
    AddSnapshot {
        snapshot: Arc<Snapshot>,
    },
    SetSnapshotRef {
        ref_name: String,
        #[serde(flatten)]
        target: SnapshotRef,
    },
    RemoveSnapshots {
        snapshot_ids: HashSet<i64>,
    },
    RemoveSnapshotRef {
        ref_name: String,
    },
    SetLocation {
        location: String,
    },
    SetProperties {
        updates: Properties,
    },
    RemoveProperties {
        removals: Vec<String>,
    },
    SetStatistics {
        statistics: StatisticsFile,
    },
    RemoveStatistics {
        snapshot_id: i64,
    },
    SetPartitionStatistics {
        partition_statistics: StatisticsFile,
    },
    RemovePartitionStatistics {
        snapshot_id: i64,
    },
    AddEncryptionKey {
        encryption_key: EncryptionKey,
    },
    RemoveEncryptionKey {
        key_id: String,
    },
}

/// Metadata on its way from one file to the next.
pub(super) struct Draft<'a> {
    table: TableMetadata,
    base: Option<&'a MetadataFile>,
    area: &'a TableArea,
    added_schema: Option<i32>,
    added_spec: Option<i32>,
    added_order: Option<i32>,
    added_snapshots: HashSet<i64>,
}

impl<'a> Draft<'a> {
    pub fn after(base: &'a MetadataFile, area: &'a TableArea) -> Self {
        Self::of(base.metadata.clone(), Some(base), area)
    }

    /// A table with no schema yet.
    pub fn blank(
        format_version: u8,
        location: String,
        area: &'a TableArea,
    ) -> Result<Self, Problem> {
        let table = TableMetadata {
            format_version: 1,
            table_uuid: Some(Uuid::new_v4().to_string()),
            location,
            last_partition_id: NO_PARTITION_ID,
            ..TableMetadata::default()
        };
        let mut draft = Self::of(table, None, area);
        draft.apply(Update::UpgradeFormatVersion { format_version }).map(|()| draft)
    }

    fn of(mut table: TableMetadata, base: Option<&'a MetadataFile>, area: &'a TableArea) -> Self {
        table.last_updated_ms = table.last_updated_ms.max(now_ms());
        let added_snapshots = HashSet::new();
        Self {
            table,
            base,
            area,
            added_schema: None,
            added_spec: None,
            added_order: None,
            added_snapshots,
        }
    }

    pub fn apply(&mut self, update: Update) -> Result<(), Problem> {
        let table = &mut self.table;
        match update {
            Update::AssignUuid { uuid } => {
                let differs = |own: &String| own.parse() != Ok(uuid);
                if self.base.is_some() && table.table_uuid.as_ref().is_some_and(differs) {
                    return Err(invalid("the UUID of an existing table cannot change"));
                }
                table.table_uuid = Some(uuid.to_string());
            }
            Update::UpgradeFormatVersion { format_version: version } => {
                if !(1..=NEWEST_FORMAT).contains(&version) {
                    return Err(invalid(format!(
                        "format-version must be 1, 2 or 3, not {version}"
                    )));
                } else if version < table.format_version {
                    return Err(invalid(format!("format-version cannot go down to {version}")));
                }
                table.format_version = version;
            }
            Update::AddSchema { schema, last_column_id } => {
                let highest = schema.check(table.format_version)?.max(last_column_id.unwrap_or(0));
                table.last_column_id = table.last_column_id.max(highest);
                self.added_schema = Some(schema.add_to(&mut table.schemas)?);
            }
            Update::SetCurrentSchema { schema_id } => {
                let exists = |id| table.schemas.iter().any(|schema| schema.schema_id == id);
                table.current_schema_id =
                    resolve_id("schema", schema_id, self.added_schema, exists)?;
            }
            Update::RemoveSchemas { schema_ids } => {
                if schema_ids.contains(&table.current_schema_id) {
                    return Err(invalid("the current schema cannot be removed"));
                }
                table.schemas.retain(|schema| !schema_ids.contains(&schema.schema_id));
            }
            Update::AddSpec { spec } => self.added_spec = Some(table.add_spec(spec)?),
            Update::SetDefaultSpec { spec_id } => {
                let exists = |id| table.partition_specs.iter().any(|spec| spec.spec_id == id);
                table.default_spec_id =
                    resolve_id("partition spec", spec_id, self.added_spec, exists)?;
            }
            Update::RemovePartitionSpecs { spec_ids } => {
                if spec_ids.contains(&table.default_spec_id) {
                    return Err(invalid("the default partition spec cannot be removed"));
                }
                table.partition_specs.retain(|spec| !spec_ids.contains(&spec.spec_id));
            }
            Update::AddSortOrder { sort_order } => {
                self.added_order = Some(table.add_sort_order(sort_order)?)
            }
            Update::SetDefaultSortOrder { sort_order_id } => {
                let exists =
                    |id| id == 0 || table.sort_orders.iter().any(|order| order.order_id == id);
                table.default_sort_order_id =
                    resolve_id("sort order", sort_order_id, self.added_order, exists)?;
            }
            Update::AddSnapshot { snapshot } => self.add_snapshot(snapshot)?,
            Update::SetSnapshotRef { ref_name, target } => self.set_ref(ref_name, target)?,
            Update::RemoveSnapshots { snapshot_ids } => self.remove_snapshots(&snapshot_ids),
            Update::RemoveSnapshotRef { ref_name } => drop(table.refs.remove(&ref_name)),
            Update::SetLocation { location } if location == table.location => {}
            Update::SetLocation { location } => table.location = self.area.admit(&location)?,
            Update::SetProperties { updates } => table.properties.extend(updates),
            Update::RemoveProperties { removals } => {
                removals.iter().for_each(|name| drop(table.properties.remove(name)))
            }
            Update::SetStatistics { statistics } => {
                let has = |name| statistics.other.get(name);
                if !(has("file-footer-size-in-bytes").is_some_and(|size| size.is_i64())
                    && has("blob-metadata")
                        .and_then(Value::as_array)
                        .is_some_and(|blobs| blobs.iter().all(is_blob)))
                {
                    return Err(invalid(
                        "statistics need file-footer-size-in-bytes, and blob-metadata with type, snapshot-id, sequence-number and fields",
                    ));
                }
                set_statistics(&mut table.statistics, statistics);
            }
            Update::RemoveStatistics { snapshot_id } => {
                table.statistics.retain(|file| file.snapshot_id != snapshot_id)
            }
            Update::SetPartitionStatistics { partition_statistics } => {
                set_statistics(&mut table.partition_statistics, partition_statistics)
            }
            Update::RemovePartitionStatistics { snapshot_id } => {
                table.partition_statistics.retain(|file| file.snapshot_id != snapshot_id)
            }
            Update::AddEncryptionKey { encryption_key: key } => {
                if table.encryption_keys.iter().all(|known| known.key_id != key.key_id) {
                    table.encryption_keys.push(key);
                }
            }
            Update::RemoveEncryptionKey { key_id } => {
                table.encryption_keys.retain(|key| key.key_id != key_id)
            }
        }
        Ok(())
    }

    fn add_snapshot(&mut self, snapshot: Arc<Snapshot>) -> Result<(), Problem> {
        let (table, id) = (&mut self.table, snapshot.snapshot_id);
        check_snapshot(&snapshot, table)?;
        // A commit to another table-level branch passes the requirements but uses
        // up these numbers. As a conflict, it makes the client retry with new ones.
        let used = |what| {
            ProblemCode::Conflict
                .because(format!("another commit has used the {what} of snapshot {id}"))
        };
        let missing = |what| invalid(format!("snapshot {id} has no valid {what}"));
        if table.format_version >= 2 {
            let (number, last) =
                (snapshot.sequence_number.unwrap_or(0), table.last_sequence_number.unwrap_or(0));
            // A snapshot with no parent replaces the table, so it holds nothing to be ordered after.
            let lowest =
                if snapshot.parent_snapshot_id.is_some() { last.saturating_add(1) } else { 0 };
            if number < lowest {
                return Err(if number > 0 {
                    used("sequence number")
                } else {
                    missing("sequence-number")
                });
            }
            table.last_sequence_number = Some(number.max(last));
        }
        if table.format_version >= 3 {
            let first = snapshot.first_row_id.ok_or_else(|| missing("first-row-id"))?;
            if first < table.next_row_id.unwrap_or(0) {
                return Err(used("row IDs"));
            }
            let next = snapshot
                .added_rows
                .filter(|&rows| rows >= 0)
                .and_then(|rows| first.checked_add(rows));
            table.next_row_id = Some(next.ok_or_else(|| missing("added-rows"))?);
        }
        self.added_snapshots.insert(id);
        table.snapshots.push(snapshot);
        Ok(())
    }

    fn set_ref(&mut self, name: String, mut target: SnapshotRef) -> Result<(), Problem> {
        let id = target.snapshot_id;
        if self.table.snapshot(id).is_none() {
            return Err(invalid(format!(
                "cannot set {name:?} to snapshot {id}, which the table lacks"
            )));
        } else if name == MAIN && target.kind == SnapshotRefKind::Tag {
            return Err(invalid("main must be a branch, not a tag"));
        }
        target.other.retain(|_, value| !value.is_null());
        for (limit, is_for_tags) in [
            ("max-ref-age-ms", true),
            ("max-snapshot-age-ms", false),
            ("min-snapshots-to-keep", false),
        ] {
            let applies = is_for_tags || target.kind == SnapshotRefKind::Branch;
            if target.other.get(limit).is_some_and(|value| !applies || value.as_i64() < Some(1)) {
                return Err(invalid(format!("{name:?} cannot have that {limit}")));
            }
        }
        self.table.refs.insert(name, target);
        Ok(())
    }

    fn remove_snapshots(&mut self, ids: &HashSet<i64>) {
        let table = &mut self.table;
        table.snapshots.retain(|snapshot| !ids.contains(&snapshot.snapshot_id));
        table.refs.retain(|_, target| !ids.contains(&target.snapshot_id));
        table.statistics.retain(|file| !ids.contains(&file.snapshot_id));
        table.partition_statistics.retain(|file| !ids.contains(&file.snapshot_id));
        // With a gap in the log, time travel into the gap would show an older snapshot's rows.
        if let Some(last) =
            table.snapshot_log.iter().rposition(|entry| ids.contains(&entry.snapshot_id))
        {
            table.snapshot_log.drain(..=last);
        }
    }

    pub fn finish(self) -> Result<MetadataFile, Problem> {
        let Self { mut table, base, added_snapshots, .. } = self;
        if table.schemas.is_empty() {
            return Err(invalid("a new table needs an add-schema update"));
        }
        if table.partition_specs.is_empty() {
            table.add_spec(PartitionSpec::default())?;
        }
        if table.default_sort_order_id == 0 {
            table.add_sort_order(SortOrder::default())?;
        }
        let layout = |table: &TableMetadata| {
            (table.current_schema_id, table.default_spec_id, table.default_sort_order_id)
        };
        if base.is_none_or(|base| layout(&base.metadata) != layout(&table)) {
            table.check_layout()?;
        }
        // Only where main ends up is logged: no reader ever saw the steps in between.
        match table.refs.get(MAIN).and_then(|main| table.snapshot(main.snapshot_id)) {
            None => table.current_snapshot_id = None,
            Some(main) if Some(main.snapshot_id) == table.current_snapshot_id => {}
            Some(main) => {
                let is_new = added_snapshots.contains(&main.snapshot_id);
                let at = if is_new { main.timestamp_ms } else { table.last_updated_ms };
                table.log_current_snapshot(main.snapshot_id, at);
            }
        }
        if let Some(base) = base {
            log_previous_file(&mut table, base);
        }
        table.table_uuid.get_or_insert_with(|| Uuid::new_v4().to_string());
        MetadataFile::following(base, table)
    }
}

fn check_snapshot(snapshot: &Snapshot, table: &TableMetadata) -> Result<(), Problem> {
    // Readers refuse metadata whose times run backwards by over a minute.
    const TOLERANCE_MS: i64 = 60_000;
    let (id, millis, now) = (snapshot.snapshot_id, snapshot.timestamp_ms, now_ms());
    let lists_manifests = table.format_version == 1
        && snapshot.other.get("manifests").is_some_and(|list| list.is_array());
    let cause = if id == super::NO_SNAPSHOT || table.snapshot(id).is_some() {
        "the ID is taken".to_owned()
    } else if !(0..now + TOLERANCE_MS).contains(&millis) {
        format!("its time ({millis}) is not plausible at {now}; check the client's clock")
    } else if snapshot.manifest_list.is_none() && !lists_manifests {
        "it has no manifest-list".to_owned()
    } else if (table.format_version > 1 || snapshot.summary.is_some())
        && !matches!(
            snapshot.said("operation"),
            Some("append" | "replace" | "overwrite" | "delete")
        )
    {
        "its summary needs an operation: append, replace, overwrite or delete".to_owned()
    } else {
        return Ok(());
    };
    Err(invalid(format!("cannot add snapshot {id}: {cause}")))
}

fn is_blob(blob: &Value) -> bool {
    let has_fields = blob["fields"].as_array().is_some_and(|ids| ids.iter().all(Value::is_i64));
    has_fields
        && blob["type"].is_string()
        && blob["snapshot-id"].is_i64()
        && blob["sequence-number"].is_i64()
}

fn set_statistics(files: &mut Vec<StatisticsFile>, new: StatisticsFile) {
    files.retain(|file| file.snapshot_id != new.snapshot_id);
    files.push(new);
}

pub(super) fn log_previous_file(table: &mut TableMetadata, base: &MetadataFile) {
    let setting = table.properties.get("write.metadata.previous-versions-max");
    let limit: usize = setting.and_then(|limit| limit.parse().ok()).unwrap_or(100);
    let entry =
        json!({"timestamp-ms": base.metadata.last_updated_ms, "metadata-file": base.location()});
    table.metadata_log.push(entry);
    table.metadata_log.drain(..table.metadata_log.len().saturating_sub(limit.max(1)));
}
