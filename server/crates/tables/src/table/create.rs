//! The first metadata of a table.

use morag_model::{Problem, Properties};
use serde::Deserialize;

use super::MetadataFile;
use super::layout::{PartitionSpec, SortOrder};
use super::update::{Draft, Update};
use crate::schema::Schema;
use crate::{LAST_ADDED, TableArea, invalid};

/// The part of Iceberg's `CreateTableRequest` that describes the table.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct TableDefinition {
    location: Option<String>,
    schema: Schema,
    partition_spec: Option<PartitionSpec>,
    write_order: Option<SortOrder>,
    properties: Option<Properties>,
}

impl TableDefinition {
    pub fn into_file(
        self,
        default_location: String,
        area: &TableArea,
    ) -> Result<MetadataFile, Problem> {
        let mut properties = self.properties.unwrap_or_default();
        let version = properties.remove("format-version").map_or(Ok(2), |version| {
            version
                .parse()
                .map_err(|_| invalid(format!("format-version must be 1, 2 or 3, not {version:?}")))
        })?;
        let (mut schema, mut spec) = (self.schema, self.partition_spec.unwrap_or_default());
        let mut sort_order = self.write_order.unwrap_or_default();
        let new_ids = schema.renumber()?;
        spec.renumber(&new_ids)?;
        sort_order.renumber(&new_ids)?;

        let mut draft = Draft::blank(version, default_location, area)?;
        let updates = [
            Update::AddSchema { schema, last_column_id: None },
            Update::AddSpec { spec },
            Update::AddSortOrder { sort_order },
            Update::SetDefaultSortOrder { sort_order_id: LAST_ADDED },
            Update::SetProperties { updates: properties },
        ];
        let moved = self.location.map(|location| Update::SetLocation { location });
        updates.into_iter().chain(moved).try_for_each(|update| draft.apply(update))?;
        draft.finish()
    }
}
