//! Values in manifests, which mean something only with their column's type.

use std::collections::HashMap;

use chrono::{DateTime, NaiveTime, TimeDelta};
use morag_model::{Column, Problem};
use serde_json::Value;

use crate::manifest::Datum;
use crate::schema::family;
use crate::table::TableMetadata;

/// Every column that the table has had, in its latest form.
#[derive(Default)]
pub(in crate::table) struct ColumnTypes(pub HashMap<i32, Column>);

impl ColumnTypes {
    pub fn of(table: &TableMetadata) -> Result<Self, Problem> {
        let mut all = HashMap::new();
        for schema in table.schemas.iter().chain([table.schema()?]) {
            all.extend(schema.columns()?.into_iter().map(|column| (column.id, column)));
        }
        Ok(Self(all))
    }

    pub fn data_type(&self, id: i32) -> &str {
        self.0.get(&id).map_or("", |column| &column.data_type)
    }
}

/// A bound in a form that compares rightly, if the type has one.
pub(in crate::table) fn bound(data_type: &str, bytes: &bytes::Bytes) -> Option<Datum> {
    match (family(data_type), bytes.len()) {
        ("int" | "long" | "date", 4) => {
            Some(Datum::Int(i32::from_le_bytes(bytes[..].try_into().ok()?).into()))
        }
        ("long" | "time" | "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns", 8) => {
            Some(Datum::Int(i64::from_le_bytes(bytes[..].try_into().ok()?)))
        }
        ("decimal", _) => Datum::decimal(bytes),
        ("string" | "binary" | "fixed", _) => Some(Datum::Bytes(bytes.clone())),
        _ => None,
    }
}

/// As the table spec writes a single value in JSON. What JSON has no number for is text.
pub(in crate::table) fn to_json(data_type: &str, value: &Datum) -> Value {
    let zone = if data_type.contains("tz") { "+00:00" } else { "" };
    let instant =
        |time: DateTime<chrono::Utc>| format!("{}{zone}", time.format("%Y-%m-%dT%H:%M:%S%.f"));
    match (family(data_type), value) {
        (_, Datum::Null | Datum::List(_)) => Value::Null,
        ("boolean", Datum::Int(flag)) => (*flag != 0).into(),
        ("date", Datum::Int(days)) => DateTime::from_timestamp(days.saturating_mul(86_400), 0)
            .map(|day| day.date_naive().to_string())
            .into(),
        ("time", Datum::Int(micros)) => {
            (NaiveTime::MIN + TimeDelta::microseconds(*micros)).to_string().into()
        }
        ("timestamp" | "timestamptz", Datum::Int(micros)) => {
            DateTime::from_timestamp_micros(*micros).map(instant).into()
        }
        ("timestamp_ns" | "timestamptz_ns", Datum::Int(nanos)) => {
            instant(DateTime::from_timestamp_nanos(*nanos)).into()
        }
        (_, Datum::Int(number)) => (*number).into(),
        (_, Datum::Float(bits)) => f64::from_bits(*bits).to_string().into(),
        (_, Datum::Decimal(unscaled)) => {
            let scale = data_type.trim_end_matches(')').rsplit(',').next();
            let scale: usize =
                scale.and_then(|scale| scale.trim().parse::<u8>().ok()).unwrap_or(0).into();
            let digits = format!("{:0>1$}", unscaled.unsigned_abs(), scale + 1);
            let (whole, fraction) = digits.split_at(digits.len() - scale);
            let (sign, point) =
                (if *unscaled < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" });
            format!("{sign}{whole}{point}{fraction}").into()
        }
        ("string", Datum::Bytes(bytes)) => String::from_utf8_lossy(bytes).into(),
        ("uuid", Datum::Bytes(bytes)) => match uuid::Uuid::from_slice(bytes) {
            Ok(id) => id.to_string().into(),
            Err(_) => String::from_utf8_lossy(bytes).into(),
        },
        (_, Datum::Bytes(bytes)) => hex::encode(bytes).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_values_as_the_table_spec_does() {
        for (data_type, value, text) in [
            ("decimal(9, 2)", Datum::Decimal(-5), "-0.05"),
            ("decimal(9,0)", Datum::Decimal(14), "14"),
            ("date", Datum::Int(-1), "1969-12-31"),
            ("timestamptz", Datum::Int(1_510_871_468_123_456), "2017-11-16T22:31:08.123456+00:00"),
            ("binary", Datum::Bytes(vec![0, 255].into()), "00ff"),
        ] {
            assert_eq!(to_json(data_type, &value), text);
        }
    }
}
