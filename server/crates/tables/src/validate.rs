//! Checks that the `iceberg` crate lacks. Engines could not read what fails them.

use iceberg::spec::{
    Literal, NestedField, PrimitiveLiteral, PrimitiveType, TableMetadata, Transform, Type,
};
use morag_model::{Problem, ProblemCode};

/// The years 0001 to 9999, in days from 1970.
const DAYS: std::ops::RangeInclusive<i32> = -719_162..=2_932_896;

pub(crate) fn validate(table: &TableMetadata) -> Result<(), Problem> {
    for field in table.schemas_iter().flat_map(|schema| schema.field_id_to_fields().values()) {
        check_field(field).map_err(|cause| {
            ProblemCode::Invalid.because(format!("column {}: {cause}", field.name))
        })?;
    }
    let partitions =
        table.partition_specs_iter().flat_map(|spec| spec.fields()).map(|field| field.transform);
    let sorts =
        table.sort_orders_iter().flat_map(|order| &order.fields).map(|field| field.transform);
    match partitions
        .chain(sorts)
        .find(|transform| matches!(transform, Transform::Bucket(0) | Transform::Truncate(0)))
    {
        Some(transform) => {
            Err(ProblemCode::Invalid.because(format!("{transform} needs a number above zero")))
        }
        None => Ok(()),
    }
}

fn check_field(field: &NestedField) -> Result<(), &'static str> {
    let is_bad_date = |value: &Literal| matches!(value, Literal::Primitive(PrimitiveLiteral::Int(day)) if !DAYS.contains(day));
    match &*field.field_type {
        Type::Primitive(PrimitiveType::Decimal { precision, .. })
            if !(1..=38).contains(precision) =>
        {
            Err("a decimal's precision must be from 1 to 38")
        }
        Type::Primitive(PrimitiveType::Date)
            if field.initial_default.iter().chain(&field.write_default).any(is_bad_date) =>
        {
            Err("the default is not a date in the years 1 to 9999")
        }
        _ => Ok(()),
    }
}

/// The `iceberg` crate panics on some odd values. These steps only compute, so
/// one that does has changed nothing, and the input is to blame.
pub(crate) fn blaming_the_input<T>(
    step: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(step)).unwrap_or_else(|_| {
        Err(ProblemCode::Invalid.because("the table's metadata holds a value that is out of range"))
    })
}
