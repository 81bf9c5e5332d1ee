//! What people want to know about an Iceberg table.

use std::collections::BTreeMap;

use crate::{SnapshotId, Timestamp};

api_types! {
    pub struct TableSummary {
        pub uuid: String,
        pub format_version: u8,
        pub location: String,
        pub metadata_location: String,
        /// The current schema, each nested field after its parent.
        pub columns: Vec<Column>,
        /// Such as `day(placed_at)`.
        pub partitioning: Vec<String>,
        pub sort_order: Vec<String>,
        pub properties: BTreeMap<String, String>,
        pub current_snapshot_id: Option<SnapshotId>,
        /// Newest first.
        pub snapshots: Vec<SnapshotSummary>,
    }

    pub struct Column {
        pub id: i32,
        /// With the names of its parents: `address.city`.
        pub name: String,
        pub depth: u32,
        pub data_type: String,
        pub required: bool,
        pub doc: Option<String>,
    }

    /// The counts are those that the writing engine recorded, if it did.
    pub struct SnapshotSummary {
        pub id: SnapshotId,
        pub parent_id: Option<SnapshotId>,
        pub time: Timestamp,
        pub operation: String,
        pub added_rows: Option<u64>,
        pub deleted_rows: Option<u64>,
        pub total_rows: Option<u64>,
        pub total_files: Option<u64>,
        pub total_bytes: Option<u64>,
    }
}

impl TableSummary {
    pub fn current_snapshot(&self) -> Option<&SnapshotSummary> {
        self.snapshots.iter().find(|snapshot| Some(snapshot.id) == self.current_snapshot_id)
    }
}
