//! A table's columns in Arrow, and finding them in a file by field ID.
//!
//! The `iceberg` crate's reader can pair renamed columns by position, and nested ones by name.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, ListArray, MapArray, StringArray, StructArray,
    new_null_array,
};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, TimeUnit};
use datafusion::common::ScalarValue;
use morag_model::cell_text;
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use serde_json::Value;

use super::{Result, failure};
use crate::invalid;

#[derive(Clone, Debug)]
pub struct Column {
    pub id: i32,
    pub field: FieldRef,
    /// Iceberg's name for its type.
    type_name: String,
    default: Value,
    /// A struct's fields, a list's element, or a map's key and value.
    children: Vec<Column>,
}

/// What a file's columns lack, its table can tell.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The name mapping.
    pub names: &'a HashMap<i32, Vec<String>>,
    pub constants: &'a [(i32, Value)],
}

pub fn is_readable(field: &Value) -> bool {
    Column::of(field).unreadable_type().is_none()
}

fn primitive(name: &str) -> Option<DataType> {
    let numbers: Vec<u8> =
        name.split(['(', ',', ')']).filter_map(|part| part.trim().parse().ok()).collect();
    let zone = name.contains("tz").then(|| "+00:00".into());
    Some(match (name.split(['(', '[']).next()?, &numbers[..]) {
        ("boolean", _) => DataType::Boolean,
        ("int", _) => DataType::Int32,
        ("long", _) => DataType::Int64,
        ("float", _) => DataType::Float32,
        ("double", _) => DataType::Float64,
        ("decimal", &[precision, scale]) => DataType::Decimal128(precision, scale.try_into().ok()?),
        ("date", _) => DataType::Date32,
        ("time", _) => DataType::Time64(TimeUnit::Microsecond),
        ("timestamp" | "timestamptz", _) => DataType::Timestamp(TimeUnit::Microsecond, zone),
        ("timestamp_ns" | "timestamptz_ns", _) => DataType::Timestamp(TimeUnit::Nanosecond, zone),
        ("string" | "uuid" | "unknown", _) => DataType::Utf8,
        ("binary" | "fixed" | "geometry" | "geography", _) => DataType::Binary,
        _ => return None,
    })
}

fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}

impl Column {
    /// From a field, as the table spec writes it.
    pub fn of(field: &Value) -> Self {
        let name = field["name"].as_str().unwrap_or_default();
        Self {
            default: field["initial-default"].clone(),
            ..Self::new(&field["id"], name, &field["type"], true)
        }
    }

    fn new(id: &Value, name: &str, kind: &Value, is_nullable: bool) -> Self {
        let type_name = kind.as_str().or(kind["type"].as_str()).unwrap_or_default();
        let part =
            |part: &str| Self::new(&kind[format!("{part}-id")], part, &kind[part], part != "key");
        let children = match type_name {
            "struct" => kind["fields"].as_array().into_iter().flatten().map(Self::of).collect(),
            "list" => vec![part("element")],
            "map" => vec![part("key"), part("value")],
            _ => Vec::new(),
        };
        let fields: Fields = children.iter().map(|child| child.field.clone()).collect();
        let data_type = match type_name {
            "struct" => DataType::Struct(fields),
            "list" => DataType::List(fields[0].clone()),
            "map" => {
                DataType::Map(Field::new("entries", DataType::Struct(fields), false).into(), false)
            }
            other => primitive(other).unwrap_or(DataType::Null),
        };
        Self {
            id: id.as_i64().unwrap_or_default() as i32,
            field: Field::new(name, data_type, is_nullable).into(),
            type_name: type_name.to_owned(),
            default: Value::Null,
            children,
        }
    }

    pub fn unreadable_type(&self) -> Option<&str> {
        let own = self.field.data_type().is_null().then_some(self.type_name.as_str());
        own.or_else(|| self.children.iter().find_map(Self::unreadable_type))
    }

    pub fn position_in(&self, fields: &Fields, context: Context) -> Option<usize> {
        fields.iter().position(|field| match field.metadata().get(PARQUET_FIELD_ID_META_KEY) {
            Some(id) => id.parse() == Ok(self.id),
            None => context.names.get(&self.id).is_some_and(|names| names.contains(field.name())),
        })
    }

    /// Its values, from the columns that a file or a struct in it has.
    pub fn take_from(
        &self,
        fields: &Fields,
        arrays: &[ArrayRef],
        rows: usize,
        context: Context,
    ) -> Result<ArrayRef> {
        if let Some(index) = self.position_in(fields, context) {
            return self.conform(&arrays[index], context);
        }
        let constant =
            context.constants.iter().find(|(id, _)| *id == self.id).map(|(_, value)| value);
        let data_type = self.field.data_type();
        let one: ArrayRef = match cell_text(constant.unwrap_or(&self.default)) {
            None => return Ok(new_null_array(data_type, rows)),
            Some(text) if *data_type == DataType::Binary => {
                Arc::new(BinaryArray::from_iter_values([
                    hex::decode(text).map_err(|error| failure(invalid(error)))?
                ]))
            }
            Some(text) => cast(&StringArray::from(vec![text]), data_type)?,
        };
        ScalarValue::try_from_array(&one, 0)?.to_array_of_size(rows)
    }

    /// The values of the column with this ID, if it is this one or lies in its structs.
    pub fn descend(&self, array: &ArrayRef, id: i32) -> Option<ArrayRef> {
        if self.id == id {
            return Some(array.clone());
        }
        let (_, arrays) = array.as_struct_opt()?.flatten();
        self.children.iter().zip(&arrays).find_map(|(child, array)| child.descend(array, id))
    }

    fn conform(&self, array: &ArrayRef, context: Context) -> Result<ArrayRef> {
        let unfit = || {
            failure(invalid(format!(
                "the column {} is not a {}",
                self.field.name(),
                self.type_name
            )))
        };
        let nulls = array.nulls().cloned();
        Ok(match self.field.data_type() {
            DataType::Struct(fields) => {
                let found = array.as_struct_opt().ok_or_else(unfit)?;
                let take = |child: &Self| {
                    child.take_from(found.fields(), found.columns(), found.len(), context)
                };
                let arrays = self.children.iter().map(take).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(
                    fields.clone(),
                    arrays,
                    nulls,
                    found.len(),
                )?)
            }
            DataType::List(element) => {
                let found = array.as_list_opt::<i32>().ok_or_else(unfit)?;
                let values = self.children[0].conform(found.values(), context)?;
                Arc::new(ListArray::try_new(
                    element.clone(),
                    found.offsets().clone(),
                    values,
                    nulls,
                )?)
            }
            DataType::Map(entries, _) => {
                let found = array.as_map_opt().ok_or_else(unfit)?;
                let arrays = vec![
                    self.children[0].conform(found.keys(), context)?,
                    self.children[1].conform(found.values(), context)?,
                ];
                let pairs = StructArray::try_new(
                    self.children.iter().map(|child| child.field.clone()).collect(),
                    arrays,
                    None,
                )?;
                Arc::new(MapArray::try_new(
                    entries.clone(),
                    found.offsets().clone(),
                    pairs,
                    nulls,
                    false,
                )?)
            }
            data_type => {
                match array.as_fixed_size_binary_opt().filter(|_| self.type_name == "uuid") {
                    Some(ids) => {
                        let text = |id: Option<&[u8]>| {
                            id.map(|id| uuid::Uuid::from_slice(id).map(|id| id.to_string()))
                                .transpose()
                        };
                        Arc::new(
                            ids.iter()
                                .map(text)
                                .collect::<std::result::Result<StringArray, _>>()
                                .map_err(|_| unfit())?,
                        )
                    }
                    None => cast(array, data_type)?,
                }
            }
        })
    }
}
