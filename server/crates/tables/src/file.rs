//! Table metadata as a file: parsed, and as the JSON that clients receive.

use iceberg::spec::{TableMetadata, TableMetadataBuilder};
use morag_model::{Problem, ProblemCode, SnapshotId, TablePointer};
use serde_json::Value;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::validate::validate;
use crate::{foreign, invalid};

/// Branches share files, so an engine that cleaned up after itself would
/// delete what other branches still use.
pub(crate) const FORCED_OFF: [&str; 2] =
    ["gc.enabled", "write.metadata.delete-after-commit.enabled"];

/// Lists that the `iceberg` crate writes in hash order, and the fields that sort
/// them. Clients show them as they come, and expect the oldest first.
const ORDERED_LISTS: [(&str, &[&str]); 4] = [
    ("schemas", &["schema-id"]),
    ("partition-specs", &["spec-id"]),
    ("sort-orders", &["order-id"]),
    ("snapshots", &["sequence-number", "timestamp-ms", "snapshot-id"]),
];

/// What hands out the IDs that data files are written with.
const COUNTERS: [&str; 4] =
    ["last-column-id", "last-partition-id", "last-sequence-number", "next-row-id"];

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
        let built = built.map_err(invalid)?.metadata;
        validate(&built)?;
        let json = to_json(&built, base).map_err(unstorable)?;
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

    pub fn table_location(&self) -> &str {
        self.metadata.location()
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
    /// The table as `pointer` presents it, which for a file that Morag wrote is the file as it is.
    pub(crate) fn parse(pointer: &TablePointer, text: String) -> serde_json::Result<Self> {
        let of = |json: Box<RawValue>| -> serde_json::Result<Self> {
            Ok(Self {
                metadata: serde_json::from_str(json.get())?,
                json,
                location: pointer.metadata_location.clone(),
            })
        };
        let stored = of(RawValue::from_string(text)?)?;
        let mut fields = serde_json::from_str(stored.json.get())?;
        if foreign::align(&mut fields, &stored.pointer(), pointer) {
            of(serde_json::value::to_raw_value(&fields)?)
        } else {
            Ok(stored)
        }
    }

    /// Whether its current IDs are the pointer's.
    pub(crate) fn suits(&self, pointer: &TablePointer) -> bool {
        self.pointer() == TablePointer { restored_from: None, ..pointer.clone() }
    }

    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn json(&self) -> &RawValue {
        &self.json
    }

    pub fn table_location(&self) -> &str {
        self.metadata.location()
    }

    pub fn pointer(&self) -> TablePointer {
        TablePointer {
            metadata_location: self.location.clone(),
            snapshot_id: self.metadata.current_snapshot_id().map(SnapshotId),
            schema_id: self.metadata.current_schema_id(),
            spec_id: self.metadata.default_partition_spec_id(),
            sort_order_id: self.metadata.default_sort_order_id(),
            restored_from: None,
        }
    }

    /// A copy in which no counter is below `current`'s, or `None` if none is.
    /// Editing the JSON keeps the fields that Morag does not know.
    pub fn with_counters_of(&self, current: &Self) -> Result<Option<NewMetadata>, Problem> {
        let raise = || {
            let original: Value = serde_json::from_str(self.json.get())?;
            let (mut raised, floors) =
                (original.clone(), serde_json::from_str::<Value>(current.json.get())?);
            for name in COUNTERS {
                if let Some(counter) =
                    raised.get_mut(name).filter(|counter| counter.as_i64() < floors[name].as_i64())
                {
                    *counter = floors[name].clone();
                }
            }
            if raised == original {
                return Ok(None);
            }
            let json = serde_json::value::to_raw_value(&raised)?;
            let version = current.version().saturating_add(1);
            Ok(Some(NewMetadata { metadata: serde_json::from_str(json.get())?, json, version }))
        };
        raise().map_err(|error: serde_json::Error| {
            ProblemCode::Internal.because(format!("cannot restore {}: {error}", self.location))
        })
    }

    /// The number that starts the file's name.
    fn version(&self) -> u64 {
        let name = self.location.rsplit('/').next().unwrap_or_default();
        name.split('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }
}

fn to_json(
    metadata: &TableMetadata,
    base: Option<&MetadataFile>,
) -> serde_json::Result<Box<RawValue>> {
    let mut json = serde_json::to_value(metadata)?;
    for (list, fields) in ORDERED_LISTS {
        if let Some(Value::Array(items)) = json.get_mut(list) {
            items.sort_by_cached_key(|item| {
                fields.iter().map(|field| item[field].as_i64()).collect::<Vec<_>>()
            });
        }
    }
    if let (Some(base), Value::Object(next)) = (base, &mut json) {
        foreign::carry_over(&serde_json::from_str(base.json.get())?, next);
    }
    serde_json::value::to_raw_value(&json)
}
