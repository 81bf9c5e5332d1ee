//! The schema of a table or a view. It stays JSON, and is read as a flat list of columns.

use std::collections::{HashMap, HashSet};

use chrono::format::{Parsed, StrftimeItems};
use morag_model::{Column, Problem};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{OtherFields, invalid, next_id};

const IDENTIFIERS: &str = "identifier-field-ids";
const FORMAT_1_TYPES: [&str; 12] = [
    "binary",
    "boolean",
    "date",
    "double",
    "float",
    "int",
    "long",
    "string",
    "time",
    "timestamp",
    "timestamptz",
    "uuid",
];
const FORMAT_3_TYPES: [&str; 6] =
    ["geography", "geometry", "timestamp_ns", "timestamptz_ns", "unknown", "variant"];

/// The spec keeps higher IDs for metadata columns.
const MAX_FIELD_ID: i32 = i32::MAX - 200;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Schema {
    #[serde(default)]
    pub schema_id: i32,
    pub fields: Vec<Value>,
    #[serde(flatten)]
    other: OtherFields,
}

/// The type's name without its parameters: `decimal` for `decimal(9, 2)`.
pub(crate) fn family(data_type: &str) -> &str {
    data_type.split(['(', '[']).next().unwrap_or_default()
}

/// Whether files that hold a column as one type read correctly as the other.
pub(crate) fn promotes_to(from: &str, to: &str) -> bool {
    let (from, to) = (from.replace(' ', ""), to.replace(' ', ""));
    let digits = |decimal: &str| {
        let (precision, scale) = decimal.strip_prefix("decimal(")?.split_once(',')?;
        Some((precision.parse::<u8>().ok()?, scale.to_owned()))
    };
    from == to
        || matches!(
            (&*from, &*to),
            ("unknown", _)
                | ("int", "long")
                | ("float", "double")
                | ("date", "timestamp" | "timestamp_ns")
        )
        || digits(&from).zip(digits(&to)).is_some_and(|(from, to)| from.0 <= to.0 && from.1 == to.1)
}

/// A top-level field and all that it holds.
pub(crate) fn columns_of(field: &Value) -> Result<Vec<Column>, Problem> {
    let mut columns = Vec::new();
    visit_field(field, None, "", 0, &mut |column, _| {
        columns.push(column);
        Ok(())
    })?;
    Ok(columns)
}

impl Schema {
    /// Each nested column follows its parent.
    pub fn columns(&self) -> Result<Vec<Column>, Problem> {
        Ok(self.fields.iter().map(columns_of).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Refuses what engines could not read, and returns the highest field ID.
    pub fn check(&self, format_version: u8) -> Result<i32, Problem> {
        let (mut ids, mut names) = (HashSet::new(), HashSet::new());
        self.visit(&mut |column, field| {
            if !(0..=MAX_FIELD_ID).contains(&column.id) {
                return Err(format!("the field ID {} is out of range", column.id));
            } else if !ids.insert(column.id) {
                return Err(format!("the field ID {} is used twice", column.id));
            }
            check_type(&column.data_type, format_version)?;
            check_default(&column.data_type, &field["initial-default"])?;
            check_default(&column.data_type, &field["write-default"])?;
            names.insert(column.name).then_some(()).ok_or("the name is used twice".to_owned())
        })?;
        let columns = self.columns()?;
        self.identifiers().iter().try_for_each(|id| check_identifier(id, &columns))?;
        Ok(ids.into_iter().max().unwrap_or(0))
    }

    /// Numbers the fields from 1, as every Iceberg library does for a new table.
    /// Returns the new ID for each old one.
    pub fn renumber(&mut self) -> Result<HashMap<i32, i32>, Problem> {
        self.columns()?;
        let mut old_ids = Vec::new();
        renumber_struct(&mut self.fields, &mut old_ids);
        // A client may leave all IDs at zero; only a reference to one is ambiguous then.
        let mut new_ids = HashMap::new();
        for (old, new) in old_ids.into_iter().zip(1..) {
            new_ids.entry(old).and_modify(|id| *id = -1).or_insert(new);
        }
        new_ids.retain(|_, new| *new > 0);
        if let Some(Value::Array(ids)) = self.other.get_mut(IDENTIFIERS) {
            for id in ids {
                let new = as_id(id).and_then(|old| new_ids.get(&old));
                let absent = || invalid(format!("the identifier field {id} is not in the schema"));
                *id = (*new.ok_or_else(absent)?).into();
            }
        }
        Ok(new_ids)
    }

    /// Adds it unless the list has its like, and returns the ID that it has there.
    pub fn add_to(mut self, schemas: &mut Vec<Self>) -> Result<i32, Problem> {
        let is_same = |known: &&Self| {
            known.fields == self.fields && known.identifiers() == self.identifiers()
        };
        if let Some(known) = schemas.iter().find(is_same) {
            return Ok(known.schema_id);
        }
        let id = next_id(schemas.iter().map(|schema| schema.schema_id), 0)?;
        self.schema_id = id;
        self.other.insert("type".to_owned(), "struct".into());
        self.other.retain(|_, value| !value.is_null());
        schemas.push(self);
        Ok(id)
    }

    /// The top-level field that is the column, or holds it.
    pub fn top_field_around(&self, id: i32) -> Option<&Value> {
        let holds = |field: &&Value| {
            columns_of(field).is_ok_and(|all| all.iter().any(|column| column.id == id))
        };
        self.fields.iter().find(holds)
    }

    pub fn set_identifiers(&mut self, ids: &[Value]) {
        self.other.insert(IDENTIFIERS.to_owned(), ids.into());
    }

    pub fn identifiers(&self) -> &[Value] {
        match self.other.get(IDENTIFIERS) {
            None | Some(Value::Null) => &[],
            Some(Value::Array(ids)) => ids,
            Some(other) => std::slice::from_ref(other),
        }
    }

    pub fn visit(&self, visitor: &mut Visitor) -> Result<(), Problem> {
        self.fields.iter().try_for_each(|field| visit_field(field, None, "", 0, visitor))
    }
}

/// Takes a column and its field, and may name a fault.
type Visitor<'a> = dyn FnMut(Column, &Value) -> Result<(), String> + 'a;

fn as_id(value: &Value) -> Option<i32> {
    value.as_i64().and_then(|id| id.try_into().ok())
}

/// The columns that a list or a map has in place of fields.
fn parts_of(data_type: &Value) -> &'static [&'static str] {
    match data_type["type"].as_str() {
        Some("list") => &["element"],
        Some("map") => &["key", "value"],
        _ => &[],
    }
}

/// With a `part`, `owner` is a list or a map. Without, it is a struct's field.
fn visit_field(
    owner: &Value,
    part: Option<&str>,
    prefix: &str,
    depth: u32,
    visitor: &mut Visitor,
) -> Result<(), Problem> {
    let attribute =
        |name: &str| &owner[part.map_or(name.to_owned(), |part| format!("{part}-{name}"))];
    let own_name =
        part.or(owner["name"].as_str()).ok_or_else(|| invalid("a column has no name"))?;
    let name = format!("{prefix}{own_name}");
    let fault = |cause: &str| invalid(format!("column {name}: {cause}"));
    let data_type = &owner[part.unwrap_or("type")];
    let type_name = match data_type.as_str() {
        Some("struct" | "list" | "map") => None,
        Some(primitive) => Some(primitive),
        None if !parts_of(data_type).is_empty() => data_type["type"].as_str(),
        None => data_type["fields"]
            .as_array()
            .and(data_type["type"].as_str())
            .filter(|&name| name == "struct"),
    };
    let required = if part == Some("key") { Some(true) } else { attribute("required").as_bool() };
    let column = Column {
        id: as_id(attribute("id")).ok_or_else(|| fault("it has no field ID"))?,
        name: name.clone(),
        depth,
        data_type: type_name.ok_or_else(|| fault("its type is missing or malformed"))?.to_owned(),
        required: required.ok_or_else(|| fault("it does not say whether it is required"))?,
        doc: match attribute("doc") {
            Value::Null => None,
            doc => Some(doc.as_str().ok_or_else(|| fault("its doc is not text"))?.to_owned()),
        },
    };
    visitor(column, if part.is_none() { owner } else { &Value::Null })
        .map_err(|cause| fault(&cause))?;

    let prefix = format!("{name}.");
    let fields = data_type["fields"].as_array().filter(|_| type_name == Some("struct"));
    let parts = parts_of(data_type).iter().map(|&part| (data_type, Some(part)));
    let mut children = fields.into_iter().flatten().map(|field| (field, None)).chain(parts);
    children.try_for_each(|(owner, part)| visit_field(owner, part, &prefix, depth + 1, visitor))
}

/// The fields must have passed `visit_field`, or indexing them could panic.
fn renumber_struct(fields: &mut [Value], old_ids: &mut Vec<i32>) {
    fields.iter_mut().for_each(|field| renumber_id(&mut field["id"], old_ids));
    fields.iter_mut().for_each(|field| renumber_type(&mut field["type"], old_ids));
}

fn renumber_type(data_type: &mut Value, old_ids: &mut Vec<i32>) {
    let parts = parts_of(data_type);
    parts.iter().for_each(|part| renumber_id(&mut data_type[format!("{part}-id")], old_ids));
    parts.iter().for_each(|part| renumber_type(&mut data_type[part], old_ids));
    if let (Some(Value::Array(fields)), []) = (data_type.get_mut("fields"), parts) {
        renumber_struct(fields, old_ids);
    }
}

fn renumber_id(id: &mut Value, old_ids: &mut Vec<i32>) {
    old_ids.extend(as_id(id));
    *id = old_ids.len().into();
}

fn check_type(data_type: &str, format_version: u8) -> Result<(), String> {
    let family = family(data_type);
    let parameters =
        |open, close| data_type[family.len()..].strip_prefix(open)?.strip_suffix(close);
    let number = |text: &str| text.trim().parse::<u16>().ok();
    if FORMAT_3_TYPES.contains(&family) && format_version < 3 {
        return Err(format!("the type {family} needs format-version 3"));
    }
    let is_known = match family {
        "decimal" => {
            let numbers = parameters('(', ')').and_then(|text| text.split_once(','));
            match numbers.map(|(precision, scale)| (number(precision), number(scale))) {
                Some((Some(1..=38), Some(_))) => true,
                _ => return Err("a decimal needs a precision from 1 to 38, and a scale".to_owned()),
            }
        }
        "fixed" => parameters('[', ']').is_some_and(|length| length.trim().parse::<u32>().is_ok()),
        "geometry" | "geography" => family == data_type || parameters('(', ')').is_some(),
        _ => [&FORMAT_1_TYPES[..], &FORMAT_3_TYPES, &["struct", "list", "map"]]
            .iter()
            .any(|names| names.contains(&data_type)),
    };
    is_known.then_some(()).ok_or_else(|| format!("{data_type:?} is not an Iceberg type"))
}

fn check_identifier(id: &Value, columns: &[Column]) -> Result<(), Problem> {
    let fault = |cause: &str| invalid(format!("the identifier field {id} {cause}"));
    let index = columns.iter().position(|column| Some(column.id) == as_id(id));
    let (before, [column, ..]) = columns.split_at(index.unwrap_or(columns.len())) else {
        return Err(fault("is not in the schema"));
    };
    let mut parents =
        (0..column.depth).filter_map(|depth| before.iter().rfind(|earlier| earlier.depth == depth));
    let is_usable = column.required
        && !["float", "double", "struct", "list", "map"].contains(&column.data_type.as_str())
        && parents.all(|parent| parent.required && parent.data_type == "struct");
    is_usable.then_some(()).ok_or_else(|| {
        fault("must be a required primitive, not a float, and lie only in required structs")
    })
}

fn check_default(data_type: &str, value: &Value) -> Result<(), String> {
    let text = value.as_str();
    let is_time = |format| {
        text.is_some_and(|text| {
            chrono::format::parse(&mut Parsed::new(), text, StrftimeItems::new(format)).is_ok()
        })
    };
    let fits = match family(data_type) {
        _ if value.is_null() => true,
        "boolean" => value.is_boolean(),
        "int" => as_id(value).is_some(),
        "long" => value.is_i64(),
        "float" | "double" => value.is_number(),
        "decimal" => text.is_some_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite)),
        "date" => text.is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok()),
        "time" => is_time("%H:%M:%S%.f") || is_time("%H:%M"),
        "timestamp" | "timestamp_ns" => {
            is_time("%Y-%m-%dT%H:%M:%S%.f") || is_time("%Y-%m-%dT%H:%M")
        }
        "timestamptz" | "timestamptz_ns" => {
            is_time("%Y-%m-%dT%H:%M:%S%.f%#z") || is_time("%Y-%m-%dT%H:%M%#z")
        }
        "uuid" => text.is_some_and(|text| text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()),
        "binary" | "fixed" => text.is_some_and(|text| {
            text.len() % 2 == 0 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        }),
        "list" => value.is_array(),
        "struct" | "map" => value.is_object(),
        _ => value.is_string(),
    };
    fits.then_some(()).ok_or_else(|| format!("the default {value} is not a {data_type}"))
}
