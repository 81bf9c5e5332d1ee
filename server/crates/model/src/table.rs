//! What people want to know about an Iceberg table.

use std::collections::BTreeMap;

use crate::{DefinitionChange, SnapshotId, Timestamp};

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
        /// The properties in the stored file that let a Nessie client delete what branches share.
        pub unsafe_properties: Vec<String>,
    }

    /// Each list has the newest first.
    pub struct Evolution {
        /// A hundred at most.
        pub schemas: Vec<SchemaVersion>,
        pub specs: Vec<LayoutVersion>,
        pub sort_orders: Vec<LayoutVersion>,
    }

    pub struct SchemaVersion {
        pub id: i32,
        pub is_current: bool,
        /// Nested fields included.
        pub column_count: u64,
        /// The time of the oldest snapshot that has it.
        pub first_written: Option<Timestamp>,
        /// Against the one before, if there is one.
        pub changes: Option<Vec<DefinitionChange>>,
    }

    /// A partition spec or a sort order.
    pub struct LayoutVersion {
        pub id: i32,
        pub is_current: bool,
        pub fields: Vec<String>,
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
        pub engine: Option<String>,
        /// The table-level branches and tags at it, other than `main`.
        pub refs: Vec<String>,
    }
}

impl TableSummary {
    pub fn current_snapshot(&self) -> Option<&SnapshotSummary> {
        self.snapshots.iter().find(|snapshot| Some(snapshot.id) == self.current_snapshot_id)
    }
}
