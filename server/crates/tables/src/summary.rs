//! A table's metadata, reduced to what people look at.

use std::cmp::Reverse;

use iceberg::spec::{
    NestedFieldRef, PrimitiveType, Schema, Snapshot, SortDirection, Transform, Type,
};
use morag_model::{Column, SnapshotId, SnapshotSummary, TableSummary, Timestamp};

use crate::MetadataFile;

impl MetadataFile {
    pub fn summary(&self) -> TableSummary {
        let table = &self.metadata;
        let schema = table.current_schema();
        let mut columns = Vec::new();
        add_columns(&mut columns, schema.as_struct().fields(), "", 0);
        let mut snapshots: Vec<_> = table.snapshots().collect();
        snapshots
            .sort_by_key(|snapshot| Reverse((snapshot.sequence_number(), snapshot.timestamp_ms())));

        let partition_fields = table.default_partition_spec().fields().iter();
        let sort_fields = table.default_sort_order().fields.iter().map(|field| {
            let direction = if field.direction == SortDirection::Descending { " desc" } else { "" };
            format!("{}{direction}", expression(schema, field.source_id, field.transform))
        });
        TableSummary {
            uuid: table.uuid().to_string(),
            format_version: table.format_version() as u8,
            location: table.location().to_owned(),
            metadata_location: self.location().to_owned(),
            columns,
            partitioning: partition_fields
                .map(|field| expression(schema, field.source_id, field.transform))
                .collect(),
            sort_order: sort_fields.collect(),
            properties: table.properties().clone().into_iter().collect(),
            current_snapshot_id: table.current_snapshot_id().map(SnapshotId),
            snapshots: snapshots.into_iter().map(|snapshot| summarize(snapshot)).collect(),
        }
    }
}

fn add_columns(columns: &mut Vec<Column>, fields: &[NestedFieldRef], prefix: &str, depth: u32) {
    for field in fields {
        let (data_type, children) = match &*field.field_type {
            Type::Primitive(PrimitiveType::Fixed(length)) => {
                (format!("fixed[{length}]"), Vec::new())
            }
            Type::Struct(inner) => ("struct".to_owned(), inner.fields().to_vec()),
            Type::List(list) => ("list".to_owned(), vec![list.element_field.clone()]),
            Type::Map(map) => {
                ("map".to_owned(), vec![map.key_field.clone(), map.value_field.clone()])
            }
            other => (other.to_string(), Vec::new()),
        };
        let name = format!("{prefix}{}", field.name);
        let child_prefix = format!("{name}.");
        columns.push(Column {
            id: field.id,
            name,
            depth,
            data_type,
            required: field.required,
            doc: field.doc.clone(),
        });
        add_columns(columns, &children, &child_prefix, depth + 1);
    }
}

fn expression(schema: &Schema, source_id: i32, transform: Transform) -> String {
    let column = schema.name_by_field_id(source_id).unwrap_or("a dropped column");
    match transform {
        Transform::Identity => column.to_owned(),
        _ => format!("{transform}({column})"),
    }
}

fn summarize(snapshot: &Snapshot) -> SnapshotSummary {
    SnapshotSummary {
        id: SnapshotId(snapshot.snapshot_id()),
        parent_id: snapshot.parent_snapshot_id().map(SnapshotId),
        time: Timestamp::from_millis(snapshot.timestamp_ms()),
        operation: snapshot.summary().operation.as_str().to_owned(),
        added_rows: count(snapshot, "added-records"),
        deleted_rows: count(snapshot, "deleted-records"),
        total_rows: count(snapshot, "total-records"),
        total_files: count(snapshot, "total-data-files"),
        total_bytes: count(snapshot, "total-files-size"),
    }
}

pub(crate) fn count(snapshot: &Snapshot, property: &str) -> Option<u64> {
    snapshot.summary().additional_properties.get(property)?.parse().ok()
}
