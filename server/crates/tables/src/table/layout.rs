//! Partition specs and sort orders.

use std::collections::{HashMap, HashSet};

use morag_model::{Column, Problem};
use serde::{Deserialize, Serialize};

use super::TableMetadata;
use crate::schema::family;
use crate::{OtherFields, invalid, next_id};

/// Partition field IDs start at 1000.
pub(super) const NO_PARTITION_ID: i32 = 999;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct PartitionSpec {
    #[serde(default)]
    pub spec_id: i32,
    pub fields: Vec<PartitionField>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct PartitionField {
    pub name: String,
    pub field_id: Option<i32>,
    #[serde(flatten)]
    pub term: Term,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct SortOrder {
    #[serde(default)]
    pub order_id: i32,
    pub fields: Vec<SortField>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct SortField {
    pub direction: Direction,
    null_order: NullOrder,
    #[serde(flatten)]
    pub term: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Direction {
    Asc,
    Desc,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum NullOrder {
    NullsFirst,
    NullsLast,
}

/// A transform of a column.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Term {
    pub transform: String,
    /// Format 3 has `source-ids` in its place for a transform of several columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_id: Option<i32>,
    #[serde(flatten)]
    other: OtherFields,
}

impl PartitionSpec {
    pub fn describe(&self, columns: &[Column]) -> Vec<String> {
        self.fields.iter().map(|field| field.term.describe(columns)).collect()
    }

    /// Gives fields the IDs that format 1 implies, and returns the highest.
    pub fn number_by_position(&mut self) -> i32 {
        let fields = self.fields.iter_mut().zip(NO_PARTITION_ID + 1..);
        fields.map(|(field, id)| *field.field_id.get_or_insert(id)).fold(NO_PARTITION_ID, i32::max)
    }

    /// For a new table, whose columns have got `new_ids`.
    pub fn renumber(&mut self, new_ids: &HashMap<i32, i32>) -> Result<(), Problem> {
        self.fields.iter_mut().try_for_each(|field| {
            field.field_id = None;
            field.term.renumber(new_ids)
        })
    }

    fn check(&self, columns: &[Column]) -> Result<(), Problem> {
        let (mut names, mut ids) = (HashSet::new(), HashSet::new());
        for PartitionField { name, field_id, term } in &self.fields {
            let fault = |cause: &str| invalid(format!("partition field {name:?}: {cause}"));
            if name.is_empty() || !names.insert(name) || !ids.insert(field_id) {
                return Err(fault("it needs a name and a field ID of its own"));
            }
            let hides = |column: &Column| column.name == *name && Some(column.id) != term.source_id;
            if term.transform != "void" && columns.iter().any(hides) {
                return Err(fault("another column has that name"));
            }
            term.check(columns).map_err(|cause| fault(&cause))?;
        }
        Ok(())
    }
}

impl SortOrder {
    pub fn describe(&self, columns: &[Column]) -> Vec<String> {
        let describe = |field: &SortField| {
            let direction = if field.direction == Direction::Desc { " desc" } else { "" };
            format!("{}{direction}", field.term.describe(columns))
        };
        self.fields.iter().map(describe).collect()
    }

    /// For a new table, whose columns have got `new_ids`.
    pub fn renumber(&mut self, new_ids: &HashMap<i32, i32>) -> Result<(), Problem> {
        self.fields.iter_mut().try_for_each(|field| field.term.renumber(new_ids))
    }
}

impl Term {
    /// Such as `day(placed_at)`.
    pub fn describe(&self, columns: &[Column]) -> String {
        let column = self.source(columns).map_or("a dropped column", |column| &column.name);
        match self.transform.as_str() {
            "identity" => column.to_owned(),
            transform => format!("{transform}({column})"),
        }
    }

    fn source<'a>(&self, columns: &'a [Column]) -> Option<&'a Column> {
        columns.iter().find(|column| Some(column.id) == self.source_id)
    }

    fn renumber(&mut self, new_ids: &HashMap<i32, i32>) -> Result<(), Problem> {
        let new = self.source_id.and_then(|old| new_ids.get(&old));
        let absent =
            || invalid(format!("the source of {} is not one column of the schema", self.transform));
        self.source_id = Some(*new.ok_or_else(absent)?);
        Ok(())
    }

    /// Engines parse every spec and order, not only the default ones.
    fn check_form(&self) -> Result<(), Problem> {
        let (transform, kind) = (&self.transform, family(&self.transform));
        let width =
            transform[kind.len()..].strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let has_width =
            width.and_then(|digits| digits.parse::<i32>().ok()).is_some_and(|width| width > 0);
        if matches!(kind, "bucket" | "truncate") && !has_width {
            Err(invalid(format!("{transform} needs a number above zero")))
        } else if self.source_id.is_none()
            && !self.other.get("source-ids").is_some_and(|ids| ids.is_array())
        {
            Err(invalid(format!("{transform} has no source-id")))
        } else {
            Ok(())
        }
    }

    fn check(&self, columns: &[Column]) -> Result<(), String> {
        let transform = &self.transform;
        if transform == "void" {
            return Ok(());
        }
        let source =
            self.source(columns).ok_or("its source is not a column of the current schema")?;
        let (kind, data_type) = (family(transform), family(&source.data_type));
        let is_ordinary =
            !["struct", "list", "map", "variant", "geometry", "geography"].contains(&data_type);
        let applies = match (kind, transform.as_str()) {
            ("bucket", _) => is_ordinary && !["boolean", "float", "double"].contains(&data_type),
            ("truncate", _) => ["int", "long", "decimal", "string", "binary"].contains(&data_type),
            (_, "identity") => is_ordinary,
            (_, "year" | "month" | "day") => {
                data_type == "date" || data_type.starts_with("timestamp")
            }
            (_, "hour") => data_type.starts_with("timestamp"),
            _ => return Err(format!("{transform:?} is not an Iceberg transform")),
        };
        applies
            .then_some(())
            .ok_or_else(|| format!("{transform} does not apply to {}, a {data_type}", source.name))
    }
}

impl TableMetadata {
    /// Adds it unless the table has its like, and returns the ID that it has there.
    pub(super) fn add_spec(&mut self, mut spec: PartitionSpec) -> Result<i32, Problem> {
        spec.fields.iter().try_for_each(|field| field.term.check_form())?;
        if self.format_version == 1 {
            spec.number_by_position();
        }
        let known_fields = || self.partition_specs.iter().flat_map(|known| &known.fields);
        let mut last_id = spec
            .fields
            .iter()
            .filter_map(|field| field.field_id)
            .fold(self.last_partition_id, i32::max);
        for field in spec.fields.iter_mut().filter(|field| field.field_id.is_none()) {
            field.field_id = known_fields()
                .find(|known| known.term == field.term)
                .and_then(|known| known.field_id);
            if field.field_id.is_none() {
                last_id = next_id([last_id].into_iter(), 0)?;
                field.field_id = Some(last_id);
            }
        }
        if let Some(known) = self.partition_specs.iter().find(|known| known.fields == spec.fields) {
            return Ok(known.spec_id);
        }
        let spec_id = next_id(self.partition_specs.iter().map(|known| known.spec_id), 0)?;
        self.last_partition_id = last_id;
        self.partition_specs.push(PartitionSpec { spec_id, ..spec });
        Ok(spec_id)
    }

    /// Adds it unless the table has its like, and returns the ID that it has there.
    pub(super) fn add_sort_order(&mut self, order: SortOrder) -> Result<i32, Problem> {
        order.fields.iter().try_for_each(|field| field.term.check_form())?;
        if let Some(known) = self.sort_orders.iter().find(|known| known.fields == order.fields) {
            return Ok(known.order_id);
        }
        let ids = self.sort_orders.iter().map(|known| known.order_id);
        let order_id = if order.fields.is_empty() { 0 } else { next_id(ids, 1)? };
        self.sort_orders.push(SortOrder { order_id, ..order });
        Ok(order_id)
    }

    /// The default spec and order must fit the current schema, or engines cannot load the table.
    pub(super) fn check_layout(&self) -> Result<(), Problem> {
        let columns = self.schema()?.columns()?;
        self.spec()?.check(&columns)?;
        self.sort_order()?.fields.iter().try_for_each(|field| {
            field.term.check(&columns).map_err(|cause| invalid(format!("a sort field: {cause}")))
        })
    }
}
