//! The schemas, partition specs and sort orders that a table has had.

use morag_model::{Evolution, LayoutVersion, Problem, SchemaVersion, Timestamp};

use super::MetadataFile;
use super::diff::column_changes;
use super::files::ColumnTypes;

const MAX_SCHEMAS: usize = 100;

impl MetadataFile {
    pub fn evolution(&self) -> Result<Evolution, Problem> {
        let table = &self.metadata;
        let known = ColumnTypes::of(table)?.0;
        let (ids, columns) = (known.keys().copied().collect(), Vec::from_iter(known.into_values()));
        let mut schemas = Vec::new();
        for (index, schema) in table.schemas.iter().enumerate().rev().take(MAX_SCHEMAS) {
            let own = schema.columns()?;
            let before = index.checked_sub(1).map(|before| table.schemas[before].columns());
            let written =
                table.snapshots.iter().filter(|one| one.schema_id == Some(schema.schema_id));
            schemas.push(SchemaVersion {
                id: schema.schema_id,
                is_current: schema.schema_id == table.current_schema_id,
                column_count: own.len() as u64,
                first_written: written.map(|one| Timestamp::from_millis(one.timestamp_ms)).min(),
                changes: before.transpose()?.map(|before| column_changes(&before, &own, &ids)),
            });
        }
        let specs = table.partition_specs.iter().rev().map(|spec| LayoutVersion {
            id: spec.spec_id,
            is_current: spec.spec_id == table.default_spec_id,
            fields: spec.describe(&columns),
        });
        let sort_orders = table.sort_orders.iter().rev().map(|order| LayoutVersion {
            id: order.order_id,
            is_current: order.order_id == table.default_sort_order_id,
            fields: order.describe(&columns),
        });
        Ok(Evolution { schemas, specs: specs.collect(), sort_orders: sort_orders.collect() })
    }
}
