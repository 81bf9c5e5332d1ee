//! A table's metadata, reduced to what people look at.

use morag_model::{Problem, SnapshotId, SnapshotSummary, TableSummary, Timestamp};

use super::layout::Direction;
use super::{MetadataFile, Snapshot};
use crate::Writable;

impl MetadataFile {
    pub fn summary(&self) -> Result<TableSummary, Problem> {
        let table = &self.metadata;
        let columns = table.schema()?.columns()?;
        let mut snapshots: Vec<_> = table.snapshots.iter().collect();
        snapshots.sort_by_key(|snapshot| (snapshot.sequence_number, snapshot.timestamp_ms));

        let sort_order = table.sort_order()?;
        let sort_fields = sort_order.fields.iter().map(|field| {
            let direction = if field.direction == Direction::Desc { " desc" } else { "" };
            format!("{}{direction}", field.term.describe(&columns))
        });
        Ok(TableSummary {
            uuid: table.table_uuid.clone().unwrap_or_default(),
            format_version: table.format_version,
            location: table.location.clone(),
            metadata_location: self.location().to_owned(),
            partitioning: table
                .spec()?
                .fields
                .iter()
                .map(|field| field.term.describe(&columns))
                .collect(),
            sort_order: sort_fields.collect(),
            properties: table.properties.clone(),
            current_snapshot_id: table.current_snapshot().map(SnapshotId),
            snapshots: snapshots.into_iter().rev().map(|snapshot| summarize(snapshot)).collect(),
            columns,
        })
    }
}

fn summarize(snapshot: &Snapshot) -> SnapshotSummary {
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
    }
}
