//! Table metadata as a file: parsed, and as the JSON that clients receive.

use iceberg::spec::{TableMetadata, TableMetadataBuilder};
use morag_model::{Problem, ProblemCode, SnapshotId, TablePointer};
use serde_json::Value;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::invalid;

/// Branches share files, so an engine that cleaned up after itself would
/// delete what other branches still use.
const FORCED_OFF: [&str; 2] = ["gc.enabled", "write.metadata.delete-after-commit.enabled"];

/// Lists that the `iceberg` crate writes in hash order, and the fields that sort
/// them. Clients show them as they come, and expect the oldest first.
const ORDERED_LISTS: [(&str, &[&str]); 4] = [
    ("schemas", &["schema-id"]),
    ("partition-specs", &["spec-id"]),
    ("sort-orders", &["order-id"]),
    ("snapshots", &["sequence-number", "timestamp-ms", "snapshot-id"]),
];

/// Metadata that is not stored yet.
pub struct NewMetadata {
    pub(crate) metadata: TableMetadata,
    json: Box<RawValue>,
    version: u64,
}

/// A stored metadata file. It never changes.
pub struct MetadataFile {
    pub(crate) metadata: TableMetadata,
    json: Box<RawValue>,
    location: String,
}

impl NewMetadata {
    pub(crate) fn build(
        builder: TableMetadataBuilder,
        base: Option<&MetadataFile>,
    ) -> Result<Self, Problem> {
        let forced = FORCED_OFF.map(|name| (name.to_owned(), "false".to_owned()));
        let built = builder.set_properties(forced.into()).and_then(TableMetadataBuilder::build);
        let unstorable = |error| {
            ProblemCode::Invalid.because(format!("the table's metadata would be invalid: {error}"))
        };
        let json = to_json(&built.map_err(invalid)?.metadata).map_err(unstorable)?;
        // Reading it back proves that a restarted server can, and caches what it would see.
        let metadata = serde_json::from_str(json.get()).map_err(unstorable)?;
        Ok(Self {
            metadata,
            json,
            version: base.map_or(0, |file| file.version().saturating_add(1)),
        })
    }

    pub fn json(&self) -> &RawValue {
        &self.json
    }

    /// Gives it a name that no other file has, on any branch.
    pub(crate) fn into_file(self) -> MetadataFile {
        let Self { metadata, json, version } = self;
        let location = format!(
            "{}/metadata/{version:05}-{}.metadata.json",
            metadata.location(),
            Uuid::new_v4()
        );
        MetadataFile { metadata, json, location }
    }
}

impl MetadataFile {
    pub(crate) fn parse(location: &str, text: String) -> serde_json::Result<Self> {
        let metadata = serde_json::from_str(&text)?;
        Ok(Self { metadata, json: RawValue::from_string(text)?, location: location.to_owned() })
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn json(&self) -> &RawValue {
        &self.json
    }

    pub fn pointer(&self) -> TablePointer {
        TablePointer {
            metadata_location: self.location.clone(),
            snapshot_id: self.metadata.current_snapshot_id().map(SnapshotId),
            schema_id: self.metadata.current_schema_id(),
            spec_id: self.metadata.default_partition_spec_id(),
            sort_order_id: self.metadata.default_sort_order_id(),
        }
    }

    /// The number that starts the file's name.
    fn version(&self) -> u64 {
        let name = self.location.rsplit('/').next().unwrap_or_default();
        name.split('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }
}

fn to_json(metadata: &TableMetadata) -> serde_json::Result<Box<RawValue>> {
    let mut json = serde_json::to_value(metadata)?;
    for (list, fields) in ORDERED_LISTS {
        if let Some(Value::Array(items)) = json.get_mut(list) {
            items.sort_by_cached_key(|item| {
                fields.iter().map(|field| item[field].as_i64()).collect::<Vec<_>>()
            });
        }
    }
    serde_json::value::to_raw_value(&json)
}
