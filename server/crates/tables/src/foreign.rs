//! Pointers to metadata files that other catalogs have written.

use morag_model::{Payload, SnapshotId, TablePointer, ViewPointer};
use serde_json::Value;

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
