//! Metadata files that other catalogs and Nessie's clients have written.

use std::io::Read;

use morag_model::{Payload, SnapshotId, TablePointer, ViewPointer};
use serde_json::{Map, Value, json};

use crate::file::FORCED_OFF;

/// Nessie's client stores the commit that it had read, which is stale at once.
const NESSIE_COMMIT_ID: &str = "nessie.commit.id";

/// The top-level fields that the `iceberg` crate reads and writes.
const KNOWN_FIELDS: [&str; 25] = [
    "current-schema-id",
    "current-snapshot-id",
    "default-sort-order-id",
    "default-spec-id",
    "encryption-keys",
    "format-version",
    "last-column-id",
    "last-partition-id",
    "last-sequence-number",
    "last-updated-ms",
    "location",
    "metadata-log",
    "next-row-id",
    "partition-spec",
    "partition-specs",
    "partition-statistics",
    "properties",
    "refs",
    "schema",
    "schemas",
    "snapshot-log",
    "snapshots",
    "sort-orders",
    "statistics",
    "table-uuid",
];

/// A metadata file's text, which may be stored gzipped.
pub(crate) fn read_text(path: &str) -> std::io::Result<String> {
    const MAX_BYTES: u64 = 1 << 30;
    // Opening a pipe or a device could block for ever.
    if !std::fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    if bytes.starts_with(&[0x1F, 0x8B]) {
        return std::io::read_to_string(flate2::read::GzDecoder::new(&*bytes).take(MAX_BYTES));
    }
    std::io::read_to_string(&*bytes)
}

/// What to store for a table's or a view's metadata, or `None` if it is neither.
pub fn pointer_to(location: &str, metadata: &Value) -> Option<Payload> {
    let metadata_location = location.to_owned();
    let id = |value: &Value| value.as_i64().and_then(|id| i32::try_from(id).ok()).unwrap_or(0);
    if metadata.get("view-uuid").is_some() {
        let version_id = metadata["current-version-id"].as_i64()?;
        let version = metadata["versions"]
            .as_array()?
            .iter()
            .find(|version| version["version-id"] == version_id)?;
        let text = |field: &str| version["representations"][0][field].as_str().map(str::to_owned);
        let (schema_id, sql_text, dialect) =
            (id(&version["schema-id"]), text("sql"), text("dialect"));
        return Some(Payload::View(ViewPointer {
            metadata_location,
            version_id,
            schema_id,
            sql_text,
            dialect,
        }));
    }
    metadata.get("format-version").and(metadata.get("last-column-id"))?;
    Some(Payload::Table(TablePointer {
        metadata_location,
        snapshot_id: metadata["current-snapshot-id"]
            .as_i64()
            .filter(|&id| id != -1)
            .map(SnapshotId),
        schema_id: id(&metadata["current-schema-id"]),
        spec_id: id(&metadata["default-spec-id"]),
        sort_order_id: id(&metadata["default-sort-order-id"]).into(),
        restored_from: None,
    }))
}

/// Makes the file say what a Nessie client would see, which takes the current IDs
/// from the pointer, and turns the engines' clean-up off. Returns whether it changed.
pub(crate) fn align(
    metadata: &mut Map<String, Value>,
    own: &TablePointer,
    wanted: &TablePointer,
) -> bool {
    let original = metadata.clone();
    for (field, own, wanted) in [
        ("current-schema-id", own.schema_id.into(), wanted.schema_id.into()),
        ("default-spec-id", own.spec_id.into(), wanted.spec_id.into()),
        ("default-sort-order-id", own.sort_order_id, wanted.sort_order_id),
    ] {
        if own != wanted {
            metadata.insert(field.to_owned(), wanted.into());
        }
    }
    if let Some(SnapshotId(id)) =
        wanted.snapshot_id.filter(|_| own.snapshot_id != wanted.snapshot_id)
    {
        metadata.insert("current-snapshot-id".to_owned(), id.into());
        let refs = object(metadata, "refs");
        object(refs, "main")
            .extend([("type".to_owned(), json!("branch")), ("snapshot-id".to_owned(), id.into())]);
        let entry = json!({"snapshot-id": id, "timestamp-ms": original.get("last-updated-ms")});
        if let Some(Value::Array(log)) = metadata.get_mut("snapshot-log") {
            log.push(entry);
        }
    }
    let properties = object(metadata, "properties");
    properties.remove(NESSIE_COMMIT_ID);
    properties.extend(FORCED_OFF.map(|name| (name.to_owned(), "false".into())));
    *metadata != original
}

/// Copies into `next` what the `iceberg` crate has dropped from `base`: fields
/// that it does not know, and the table-level refs of a format 1 table.
pub(crate) fn carry_over(base: &Map<String, Value>, next: &mut Map<String, Value>) {
    let unknown = base.iter().filter(|(name, _)| !KNOWN_FIELDS.contains(&name.as_str()));
    next.extend(unknown.map(|(name, value)| (name.clone(), value.clone())));

    let (Some(Value::Object(refs)), Some(1)) =
        (base.get("refs"), base.get("format-version").and_then(Value::as_i64))
    else {
        return;
    };
    let snapshots = next.get("snapshots").and_then(Value::as_array).cloned().unwrap_or_default();
    let exists = |target: &Value| {
        snapshots.iter().any(|snapshot| snapshot["snapshot-id"] == target["snapshot-id"])
    };
    for (name, target) in refs.iter().filter(|(name, target)| *name != "main" && exists(target)) {
        object(next, "refs").entry(name).or_insert_with(|| target.clone());
    }
}

fn object<'a>(parent: &'a mut Map<String, Value>, name: &str) -> &'a mut Map<String, Value> {
    let child = parent.entry(name).or_insert(Value::Null);
    if !child.is_object() {
        *child = Value::Object(Map::new());
    }
    child.as_object_mut().expect("it was just made an object")
}
