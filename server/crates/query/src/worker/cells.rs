//! Arrow values as JSON, with nothing rounded.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringArray};
use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use morag_model::cell_text;
use serde_json::Value;

use super::Result;

/// A decimal, and a float that is not finite, become text.
pub fn cell(array: &dyn Array, row: usize) -> Result<Value> {
    let items = |items: ArrayRef| {
        (0..items.len()).map(|index| cell(&items, index)).collect::<Result<Vec<_>>>()
    };
    Ok(match array.data_type() {
        data_type if data_type.is_null() || array.is_null(row) => Value::Null,
        DataType::Struct(fields) => {
            let pairs = fields.iter().zip(array.as_struct().columns());
            Value::Object(
                pairs
                    .map(|(field, values)| Ok((field.name().clone(), cell(values, row)?)))
                    .collect::<Result<_>>()?,
            )
        }
        DataType::List(_) => items(array.as_list::<i32>().value(row))?.into(),
        DataType::LargeList(_) => items(array.as_list::<i64>().value(row))?.into(),
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let keys = items(entries.column(0).clone())?
                .into_iter()
                .map(|key| cell_text(&key).unwrap_or_default());
            Value::Object(keys.zip(items(entries.column(1).clone())?).collect())
        }
        data_type => {
            let text = ArrayFormatter::try_new(array, &FormatOptions::default())?
                .value(row)
                .try_to_string()?;
            let is_literal = data_type.is_integer()
                || data_type.is_floating()
                || *data_type == DataType::Boolean;
            is_literal.then(|| text.parse().ok()).flatten().unwrap_or(Value::String(text))
        }
    })
}

/// Equal values give equal text.
pub fn as_json_text(array: &ArrayRef) -> Result<ArrayRef> {
    let text = |row| {
        let mut value = cell(array, row)?;
        value.sort_all_objects();
        Ok((!value.is_null()).then(|| value.to_string()))
    };
    Ok(Arc::new((0..array.len()).map(text).collect::<Result<StringArray>>()?))
}

/// Iceberg's, if it has one.
pub fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::UInt8 | DataType::UInt16 => {
            "int"
        }
        DataType::Int64 | DataType::UInt32 | DataType::UInt64 => "long",
        DataType::Float32 => "float",
        DataType::Float64 => "double",
        DataType::Decimal128(precision, scale) => return format!("decimal({precision}, {scale})"),
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => "string",
        DataType::Date32 | DataType::Date64 => "date",
        DataType::Time32(_) | DataType::Time64(_) => "time",
        DataType::Timestamp(TimeUnit::Nanosecond, None) => "timestamp_ns",
        DataType::Timestamp(TimeUnit::Nanosecond, Some(_)) => "timestamptz_ns",
        DataType::Timestamp(_, None) => "timestamp",
        DataType::Timestamp(_, Some(_)) => "timestamptz",
        DataType::Struct(_) => "struct",
        DataType::List(_) | DataType::LargeList(_) => "list",
        DataType::Map(..) => "map",
        other => return other.to_string().to_lowercase(),
    }
    .to_owned()
}

/// Keeps a result from growing without bound through wide rows.
pub struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(32 << 20)
    }

    pub fn admits(&mut self, row: &[Value]) -> bool {
        let size =
            |value: &Value| 16 + value.as_str().map_or_else(|| value.to_string().len(), str::len);
        self.0 = self.0.saturating_sub(row.iter().map(size).sum());
        self.0 > 0
    }
}
