//! Merging schemas by field ID.

use std::collections::BTreeSet;

use morag_model::Problem;
use serde_json::Value;

use super::field_ids::{self, NewIds, renumbered};
use super::lineage::Lineage;
use super::work::Work;
use super::{conflict, pick, readable};
use crate::schema::Schema;
use crate::table::TableMetadata;

/// Gives `merged`, a copy of the target, its schema.
pub(super) fn merge(
    merged: &mut TableMetadata,
    base: &TableMetadata,
    target: &Work,
    source: &Work,
    lineage: &Lineage,
) -> Result<NewIds, Problem> {
    let (ours, theirs) = (target.now.table, source.now.table);
    let new_ids = field_ids::renumber(merged, base, source, lineage)?;
    let sides =
        [base.schema()?.clone(), ours.schema()?.clone(), renumbered(theirs.schema()?, &new_ids)?];
    let mut schema = sides[1].clone();
    schema.fields = merge_fields(&sides[0].fields, &sides[1].fields, &sides[2].fields)?;
    let [a, b, c] = sides.each_ref().map(Schema::identifiers);
    schema.set_identifiers(
        pick(a, b, c).ok_or_else(|| conflict("both sides changed the identifier fields"))?,
    );
    if schema.fields != sides[1].fields || schema.identifiers() != b {
        schema
            .check(merged.format_version)
            .map_err(|fault| conflict(format!("the merged schema would not be valid: {fault}")))?;
        merged.current_schema_id = schema.add_to(&mut merged.schemas)?;
    }

    for (name, work, own) in [("target", target, &sides[1]), ("source", source, &sides[2])] {
        readable::check(merged.schema()?, base, name, work, own, lineage)?;
    }
    Ok(new_ids)
}

fn merge_fields(base: &[Value], target: &[Value], source: &[Value]) -> Result<Vec<Value>, Problem> {
    let ids = [base, target, source]
        .map(|fields| fields.iter().map(|field| field["id"].as_i64()).collect::<Vec<_>>());
    let [at_base, ours, theirs] = ids.each_ref().map(|own| {
        own.iter().filter(|id| ids.iter().all(|side| side.contains(id))).collect::<Vec<_>>()
    });
    let winner = pick(&at_base, &ours, &theirs)
        .ok_or_else(|| conflict("both sides reordered the columns"))?;
    let (mut order, others) =
        if *winner == ours { (ids[1].clone(), &ids[2]) } else { (ids[2].clone(), &ids[1]) };
    for (index, id) in others.iter().enumerate() {
        if !order.contains(id) {
            let follower =
                others[index..].iter().find_map(|next| order.iter().position(|own| own == next));
            order.insert(follower.unwrap_or(order.len()), *id);
        }
    }

    let mut merged = Vec::new();
    for id in order {
        let [base, target, source] = [base, target, source]
            .map(|fields| fields.iter().find(|field| field["id"].as_i64() == id));
        let name = base.or(target).and_then(|field| field["name"].as_str()).unwrap_or_default();
        match (pick(base, target, source), target.zip(source)) {
            (Some(field), _) => merged.extend(field.cloned()),
            (None, Some((target, source))) => {
                merged.push(merge_attributes(name, base.unwrap_or(&Value::Null), target, source)?)
            }
            (None, None) => {
                return Err(conflict(format!(
                    "one side dropped the column {name}, and the other changed it"
                )));
            }
        }
    }
    Ok(merged)
}

/// Of a field, or of its nested type.
fn merge_attributes(
    column: &str,
    base: &Value,
    target: &Value,
    source: &Value,
) -> Result<Value, Problem> {
    let names: BTreeSet<_> = [target, source]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|side| side.keys())
        .collect();
    let mut merged = serde_json::Map::new();
    for name in names {
        let sides = [base, target, source].map(|side| &side[name]);
        let fields = sides.map(|side| side.as_array().map_or(&[][..], Vec::as_slice));
        let is_nested = ["type", "element", "key", "value"].contains(&name.as_str())
            && sides[1].is_object()
            && sides[2].is_object();
        // It says what older files read as, so neither side may impose it on the other's.
        let picked = pick(sides[0], sides[1], sides[2])
            .filter(|_| name != "initial-default" || sides[1] == sides[2]);
        let value = match picked {
            Some(value) => value.clone(),
            None if name == "fields" => merge_fields(fields[0], fields[1], fields[2])?.into(),
            None if is_nested => merge_attributes(column, sides[0], sides[1], sides[2])?,
            None => {
                return Err(conflict(format!(
                    "both sides changed the {name} attribute of the column {column}"
                )));
            }
        };
        if !value.is_null() {
            merged.insert(name.clone(), value);
        }
    }
    Ok(merged.into())
}
