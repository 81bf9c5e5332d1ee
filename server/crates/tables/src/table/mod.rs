//! Table metadata, formats 1 to 3, as the Iceberg table spec lays it out.

mod change;
mod create;
mod describe;
pub(crate) mod diff;
mod evolution;
mod file;
mod files;
mod layout;
pub(crate) mod merge;
pub(crate) mod report;
pub(crate) mod scan;
mod summary;
#[cfg(test)]
mod tests;
mod update;

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{Problem, Properties};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use change::TableChange;
pub use create::TableDefinition;
pub use describe::describe;
pub use file::{MetadataFile, Presentation};

use crate::location::{OWN_FOLDER, around_own_folder};
use crate::schema::Schema;
use crate::{OtherFields, invalid};
use layout::{PartitionSpec, SortOrder};

const MAIN: &str = "main";
const NO_SNAPSHOT: i64 = -1;
const NEWEST_FORMAT: u8 = 3;

/// Branches share files, so an engine that cleaned up after itself would
/// delete what other branches still use.
const FORCED_OFF: [&str; 2] = ["gc.enabled", "write.metadata.delete-after-commit.enabled"];

const DATA_PATH: &str = "write.data.path";
const METADATA_PATH: &str = "write.metadata.path";
/// The properties that tell engines where to write, and the folders that they name.
const WRITE_PATHS: [(&str, &str); 2] = [(DATA_PATH, "data"), (METADATA_PATH, "metadata")];

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct TableMetadata {
    format_version: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    table_uuid: Option<String>,
    location: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_sequence_number: Option<i64>,
    last_updated_ms: i64,
    last_column_id: i32,
    current_schema_id: i32,
    schemas: Vec<Schema>,
    default_spec_id: i32,
    partition_specs: Vec<PartitionSpec>,
    #[serde(default)]
    last_partition_id: i32,
    default_sort_order_id: i32,
    sort_orders: Vec<SortOrder>,
    #[serde(default)]
    properties: Properties,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_snapshot_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_row_id: Option<i64>,
    #[serde(default)]
    refs: BTreeMap<String, SnapshotRef>,
    #[serde(default)]
    snapshots: Vec<Arc<Snapshot>>,
    #[serde(default)]
    statistics: Vec<StatisticsFile>,
    #[serde(default)]
    partition_statistics: Vec<StatisticsFile>,
    #[serde(default)]
    snapshot_log: Vec<SnapshotLogEntry>,
    #[serde(default)]
    metadata_log: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    encryption_keys: Vec<EncryptionKey>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Snapshot {
    snapshot_id: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_snapshot_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sequence_number: Option<i64>,
    timestamp_ms: i64,
    /// Format 1 may list the manifests in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest_list: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<Properties>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_row_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    added_rows: Option<i64>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct SnapshotRef {
    snapshot_id: i64,
    #[serde(rename = "type")]
    kind: SnapshotRefKind,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum SnapshotRefKind {
    Branch,
    Tag,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct SnapshotLogEntry {
    timestamp_ms: i64,
    snapshot_id: i64,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct StatisticsFile {
    snapshot_id: i64,
    statistics_path: String,
    file_size_in_bytes: i64,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct EncryptionKey {
    key_id: String,
    encrypted_key_metadata: String,
    #[serde(flatten)]
    other: OtherFields,
}

impl TableMetadata {
    /// Fills in what format 1 lets a writer leave out.
    fn parse(text: &str) -> Result<Self, Problem> {
        let mut fields: OtherFields = serde_json::from_str(text).map_err(invalid)?;
        let known_nulls = ["properties", "refs", "snapshots", "snapshot-log", "metadata-log"];
        fields.retain(|name, value| !(value.is_null() && known_nulls.contains(&name.as_str())));
        if fields.get("format-version") == Some(&1.into()) {
            let (schema, spec) = (fields.get("schema"), fields.get("partition-spec"));
            let implied = [
                (
                    "current-schema-id",
                    schema.and_then(|schema| schema.get("schema-id")).cloned().unwrap_or(0.into()),
                ),
                ("schemas", json!([schema])),
                ("default-spec-id", 0.into()),
                ("partition-specs", json!([{"fields": spec}])),
                ("default-sort-order-id", 0.into()),
                ("sort-orders", json!([SortOrder::default()])),
            ];
            for (name, value) in implied {
                fields.entry(name).or_insert(value);
            }
        }
        let mut table: Self = serde_json::from_value(fields.into()).map_err(invalid)?;
        if !(1..=NEWEST_FORMAT).contains(&table.format_version) {
            return Err(invalid(format!(
                "format-version {} is not 1, 2 or 3",
                table.format_version
            )));
        }
        for spec in &mut table.partition_specs {
            table.last_partition_id = table.last_partition_id.max(spec.number_by_position());
        }
        if let Some(id) = table.current_snapshot() {
            table.refs.entry(MAIN.to_owned()).or_insert_with(|| SnapshotRef::branch(id));
        }
        Ok(table)
    }

    fn current_snapshot(&self) -> Option<i64> {
        self.current_snapshot_id.filter(|&id| id != NO_SNAPSHOT)
    }

    fn snapshot(&self, id: i64) -> Option<&Snapshot> {
        self.snapshots.iter().rfind(|snapshot| snapshot.snapshot_id == id).map(Arc::as_ref)
    }

    fn schema(&self) -> Result<&Schema, Problem> {
        let id = self.current_schema_id;
        let found = self.schemas.iter().find(|schema| schema.schema_id == id);
        found.ok_or_else(|| invalid(format!("there is no schema {id}")))
    }

    fn spec(&self) -> Result<&PartitionSpec, Problem> {
        self.spec_by_id(self.default_spec_id)
    }

    fn spec_by_id(&self, id: i32) -> Result<&PartitionSpec, Problem> {
        let found = self.partition_specs.iter().find(|spec| spec.spec_id == id);
        found.ok_or_else(|| invalid(format!("there is no partition spec {id}")))
    }

    /// Order 0 is "unsorted", whether or not it is listed.
    fn sort_order(&self) -> Result<SortOrder, Problem> {
        let id = self.default_sort_order_id;
        let found = self.sort_orders.iter().find(|order| order.order_id == id).cloned();
        found
            .or_else(|| (id == 0).then(SortOrder::default))
            .ok_or_else(|| invalid(format!("there is no sort order {id}")))
    }

    /// Makes the snapshot current, no earlier than the one before: readers refuse a log that runs backwards.
    fn log_current_snapshot(&mut self, snapshot_id: i64, at_ms: i64) {
        self.current_snapshot_id = Some(snapshot_id);
        let timestamp_ms =
            self.snapshot_log.last().map_or(at_ms, |last| last.timestamp_ms.max(at_ms));
        self.snapshot_log.push(SnapshotLogEntry {
            timestamp_ms,
            snapshot_id,
            other: OtherFields::new(),
        });
    }

    /// Keeps engines from deleting what branches share. A write path that the table's owner chose stays.
    fn protect(&mut self) {
        self.properties.extend(FORCED_OFF.map(|name| (name.to_owned(), "false".to_owned())));
        for (name, folder) in WRITE_PATHS {
            if self.chosen_path(name).is_none() {
                let path = format!("{}/{OWN_FOLDER}/{folder}", self.location.trim_end_matches('/'));
                self.properties.insert(name.to_owned(), path);
            }
        }
    }

    /// One in Morag's own folder is Morag's choice, even if a client has copied it from elsewhere.
    fn chosen_path(&self, property: &str) -> Option<&str> {
        self.properties
            .get(property)
            .map(String::as_str)
            .filter(|path| around_own_folder(path).is_none())
    }

    /// Writes the fields that the format version demands, in the form that its oldest readers expect.
    fn conform(&mut self) -> Result<(), Problem> {
        let (schema, spec) = (self.schema()?, self.spec()?);
        if self.format_version == 1 {
            let copies = [("schema", json!(schema)), ("partition-spec", json!(spec.fields))];
            self.other.extend(copies.map(|(name, value)| (name.to_owned(), value)));
        } else {
            self.other.retain(|name, _| name != "schema" && name != "partition-spec");
            self.last_sequence_number.get_or_insert(0);
        }
        if self.format_version < 3 {
            self.current_snapshot_id.get_or_insert(NO_SNAPSHOT);
        } else {
            self.current_snapshot_id = self.current_snapshot();
            self.next_row_id.get_or_insert(0);
        }
        match self.current_snapshot().filter(|&id| self.snapshot(id).is_none()) {
            Some(id) => Err(invalid(format!("there is no snapshot {id}"))),
            None => self.sort_order().map(drop),
        }
    }
}

impl Snapshot {
    fn said(&self, property: &str) -> Option<&str> {
        self.summary.as_ref()?.get(property).map(String::as_str)
    }

    fn count(&self, property: &str) -> Option<u64> {
        self.said(property)?.parse().ok()
    }

    fn operation(&self) -> &str {
        self.said("operation").unwrap_or("overwrite")
    }
}

impl SnapshotRef {
    fn branch(snapshot_id: i64) -> Self {
        Self { snapshot_id, kind: SnapshotRefKind::Branch, other: OtherFields::new() }
    }
}
