//! Contents of every type.

use morag_model::{
    Content, ContentId, Key, Payload, Properties, SnapshotId, TablePointer, ViewPointer,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(try_from = "Untyped")]
pub struct WireContent {
    pub id: Option<ContentId>,
    pub payload: Payload,
}

#[derive(Deserialize)]
struct Untyped {
    #[serde(rename = "type")]
    type_name: String,
    id: Option<ContentId>,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    metadata_location: String,
    snapshot_id: i64,
    schema_id: i32,
    spec_id: i32,
    sort_order_id: i32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct View {
    metadata_location: String,
    version_id: i64,
    schema_id: i32,
    sql_text: Option<String>,
    dialect: Option<String>,
}

#[derive(Deserialize)]
struct Namespace {
    properties: Option<Properties>,
}

// One value that clients cannot read would break every listing that holds it.
#[derive(Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Delta {
    metadata_location_history: Vec<String>,
    checkpoint_location_history: Vec<String>,
    last_checkpoint: Option<String>,
}

const UDF_FIELDS: [&str; 5] =
    ["sqlText", "dialect", "versionId", "signatureId", "metadataLocation"];
const NO_SNAPSHOT: i64 = -1;

impl TryFrom<Untyped> for WireContent {
    type Error = serde_json::Error;

    fn try_from(Untyped { type_name, id, mut fields }: Untyped) -> serde_json::Result<Self> {
        let refuse = |cause: String| Err(serde::de::Error::custom(cause));
        if fields.get("metadataLocation").is_some_and(|location| location == "") {
            return refuse("metadataLocation must not be empty".to_owned());
        }
        let payload = match type_name.as_str() {
            "ICEBERG_TABLE" => {
                let table: Table = serde_json::from_value(fields.into())?;
                Payload::Table(TablePointer {
                    metadata_location: table.metadata_location,
                    snapshot_id: (table.snapshot_id != NO_SNAPSHOT)
                        .then_some(SnapshotId(table.snapshot_id)),
                    schema_id: table.schema_id,
                    spec_id: table.spec_id,
                    sort_order_id: table.sort_order_id.into(),
                    restored_from: None,
                })
            }
            "ICEBERG_VIEW" => {
                let View { metadata_location, version_id, schema_id, sql_text, dialect } =
                    serde_json::from_value(fields.into())?;
                Payload::View(ViewPointer {
                    metadata_location,
                    version_id,
                    schema_id,
                    sql_text,
                    dialect,
                })
            }
            "NAMESPACE" => {
                let namespace: Namespace = serde_json::from_value(fields.into())?;
                Payload::Namespace { properties: namespace.properties.unwrap_or_default() }
            }
            "DELTA_LAKE_TABLE" => {
                let json = serde_json::to_string(&serde_json::from_value::<Delta>(fields.into())?)?;
                Payload::Other { type_name, json }
            }
            "UDF" => {
                fields
                    .retain(|name, value| UDF_FIELDS.contains(&name.as_str()) && !value.is_null());
                let json =
                    serde_json::to_string(&serde_json::from_value::<Properties>(fields.into())?)?;
                Payload::Other { type_name, json }
            }
            _ => return refuse(format!("unknown content type {type_name:?}")),
        };
        Ok(Self { id, payload })
    }
}

impl WireContent {
    /// `None` if it has no ID.
    pub fn stored(self) -> Option<Content> {
        Some(Content { id: self.id?, payload: self.payload })
    }
}

pub fn content_type(content: &Content) -> &str {
    match &content.payload {
        Payload::Namespace { .. } => "NAMESPACE",
        Payload::Table(_) => "ICEBERG_TABLE",
        Payload::View(_) => "ICEBERG_VIEW",
        Payload::Other { type_name, .. } => type_name,
    }
}

pub fn content(key: &Key, content: &Content) -> Value {
    let fields = match &content.payload {
        Payload::Namespace { properties } => {
            json!({"elements": key.elements(), "properties": (!properties.is_empty()).then_some(properties)})
        }
        Payload::Table(table) => json!({
            "metadataLocation": table.metadata_location,
            "snapshotId": table.snapshot_id.map_or(NO_SNAPSHOT, |id| id.0),
            "schemaId": table.schema_id,
            "specId": table.spec_id,
            "sortOrderId": table.sort_order_id,
        }),
        Payload::View(view) => json!({
            "metadataLocation": view.metadata_location,
            "versionId": view.version_id,
            "schemaId": view.schema_id,
            "sqlText": view.sql_text,
            "dialect": view.dialect,
        }),
        Payload::Other { json, .. } => serde_json::from_str(json).unwrap_or_default(),
    };
    let present = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let mut object: Map<_, _> =
        present.map(|(name, value)| (name.clone(), value.clone())).collect();
    object.extend([
        ("type".to_owned(), content_type(content).into()),
        ("id".to_owned(), content.id.as_str().into()),
    ]);
    object.into()
}
