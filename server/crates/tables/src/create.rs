//! The first metadata of a table.

use std::collections::HashMap;

use iceberg::TableUpdate;
use iceberg::spec::{
    FormatVersion, Schema, SortOrder, TableMetadata, TableMetadataBuilder, UnboundPartitionSpec,
};
use morag_model::{Key, Problem, ProblemCode};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::validate::blaming_the_input;
use crate::{NewMetadata, TableArea, invalid};

/// The part of Iceberg's `CreateTableRequest` that describes the table.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct TableDefinition {
    location: Option<String>,
    schema: Schema,
    partition_spec: Option<UnboundPartitionSpec>,
    write_order: Option<SortOrder>,
    properties: Option<HashMap<String, String>>,
}

impl TableDefinition {
    pub fn into_metadata(self, key: &Key, area: &TableArea) -> Result<NewMetadata, Problem> {
        blaming_the_input(|| self.build(key, area))
    }

    fn build(self, key: &Key, area: &TableArea) -> Result<NewMetadata, Problem> {
        let mut properties = self.properties.unwrap_or_default();
        let version = match properties.remove("format-version").as_deref() {
            Some("1") => FormatVersion::V1,
            Some("2") | None => FormatVersion::V2,
            Some("3") => FormatVersion::V3,
            Some(other) => {
                return Err(ProblemCode::Invalid
                    .because(format!("format-version must be 1, 2 or 3, not {other:?}")));
            }
        };
        let uuid = Uuid::new_v4();
        let location = match self.location {
            Some(location) => area.admit(&location)?,
            None => area.fresh_location(key, uuid),
        };
        let spec = self.partition_spec.unwrap_or_default();
        let order = self.write_order.unwrap_or_else(SortOrder::unsorted_order);
        let builder =
            TableMetadataBuilder::new(self.schema, spec, order, location, version, properties);
        NewMetadata::build(builder.map_err(invalid)?.assign_uuid(uuid), None)
    }
}

/// What the updates of a staged create are applied to.
///
/// The client has already written files with its field IDs. The `iceberg`
/// crate's only builder for a new table assigns fresh ones, so this goes
/// through JSON instead.
pub(crate) fn blank_table(
    updates: &[TableUpdate],
    key: &Key,
    area: &TableArea,
) -> Result<TableMetadata, Problem> {
    let (mut first_schema, mut first_spec, mut first_version) = (None, None, None);
    for update in updates.iter().rev() {
        match update {
            TableUpdate::AddSchema { schema } => first_schema = Some(schema.clone()),
            TableUpdate::AddSpec { spec } => first_spec = Some(spec.clone()),
            TableUpdate::UpgradeFormatVersion { format_version } => {
                first_version = Some(*format_version)
            }
            _ => {}
        }
    }
    let schema = first_schema
        .ok_or_else(|| ProblemCode::Invalid.because("a new table needs an add-schema update"))?;
    let schema = schema.into_builder().with_schema_id(0).build().map_err(invalid)?;
    let spec =
        first_spec.unwrap_or_default().with_spec_id(0).bind(schema.clone()).map_err(invalid)?;
    let uuid = Uuid::new_v4();

    let blank = json!({
        "format-version": first_version.unwrap_or(FormatVersion::V2),
        "table-uuid": uuid,
        "location": area.fresh_location(key, uuid),
        "last-sequence-number": 0,
        "last-updated-ms": 0,
        "last-column-id": schema.highest_field_id(),
        "schemas": [schema],
        "current-schema-id": 0,
        // Partition field IDs start at 1000.
        "last-partition-id": spec.highest_field_id().unwrap_or(999),
        "partition-specs": [spec],
        "default-spec-id": 0,
        "sort-orders": [],
        "default-sort-order-id": 0,
        "next-row-id": 0,
    });
    serde_json::from_value(blank).map_err(|error| ProblemCode::Invalid.because(error.to_string()))
}
