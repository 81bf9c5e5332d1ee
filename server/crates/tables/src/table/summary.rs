//! A table's metadata, reduced to what people look at.

use morag_model::{Problem, SnapshotId, SnapshotSummary, TableSummary, Timestamp};

use super::{MAIN, MetadataFile, Snapshot, TableMetadata};
use crate::Writable;

impl MetadataFile {
    pub fn summary(&self) -> Result<TableSummary, Problem> {
        let table = &self.metadata;
        let columns = table.schema()?.columns()?;
        let mut snapshots: Vec<_> = table.snapshots.iter().collect();
        snapshots.sort_by_key(|snapshot| (snapshot.sequence_number, snapshot.timestamp_ms));

        Ok(TableSummary {
            uuid: table.table_uuid.clone().unwrap_or_default(),
            format_version: table.format_version,
            location: table.location.clone(),
            metadata_location: self.location().to_owned(),
            partitioning: table.spec()?.describe(&columns),
            sort_order: table.sort_order()?.describe(&columns),
            properties: table.properties.clone(),
            current_snapshot_id: table.current_snapshot().map(SnapshotId),
            snapshots: snapshots
                .into_iter()
                .rev()
                .map(|snapshot| summarize(table, snapshot))
                .collect(),
            unsafe_properties: self.unsafe_properties.iter().map(|&name| name.to_owned()).collect(),
            columns,
        })
    }
}

fn summarize(table: &TableMetadata, snapshot: &Snapshot) -> SnapshotSummary {
    let refs = table
        .refs
        .iter()
        .filter(|(name, target)| *name != MAIN && target.snapshot_id == snapshot.snapshot_id);
    SnapshotSummary {
        id: SnapshotId(snapshot.snapshot_id),
        parent_id: snapshot.parent_snapshot_id.map(SnapshotId),
        time: Timestamp::from_millis(snapshot.timestamp_ms),
        operation: snapshot.operation().to_owned(),
        added_rows: snapshot.count("added-records"),
        deleted_rows: snapshot.count("deleted-records"),
        total_rows: snapshot.count("total-records"),
        total_files: snapshot.count("total-data-files"),
        total_bytes: snapshot.count("total-files-size"),
        engine: snapshot.summary.as_ref().and_then(crate::engine_in),
        refs: refs.map(|(name, _)| name.clone()).collect(),
    }
}
