//! Merging schemas by field ID, so that every file still reads correctly.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use morag_model::{Column, Problem};
use serde_json::{Value, json};

use super::lineage::Lineage;
use super::work::Work;
use super::{conflict, pick};
use crate::invalid;
use crate::schema::{Schema, births, promotes_to};
use crate::table::TableMetadata;

/// New IDs for those of the source's columns whose own the target has used.
pub(super) type NewIds = HashMap<i32, i32>;

/// Gives `merged`, a copy of the target, its schema.
pub(super) fn merge(
    merged: &mut TableMetadata,
    base: &TableMetadata,
    target: &Work,
    source: &Work,
    lineage: &Lineage,
) -> Result<NewIds, Problem> {
    let (ours, theirs) = (target.now.table, source.now.table);
    merged.last_column_id = ours.last_column_id.max(theirs.last_column_id);
    let (at_base, in_target) = (births(&base.schemas)?, births(&ours.schemas)?);
    let in_source = births(&theirs.schemas)?;
    let reused = |id: &i32, a: &str, b: &str| {
        format!("the two sides use field ID {id} for different columns, {a} and {b}")
    };

    for (id, born) in &at_base {
        if let Some(other) = [&in_target, &in_source]
            .iter()
            .find_map(|side| side.get(id).filter(|&other| other != born))
        {
            return Err(conflict(reused(id, &born.name, &other.name)));
        }
    }
    let mut new_ids = NewIds::new();
    for (id, born) in &in_source {
        let Some(other) = in_target.get(id).filter(|&other| other != born) else { continue };
        // The target's column keeps its ID, because a writer may be using it right now.
        if has_written_under(source, *id, lineage)? {
            return Err(conflict(format!(
                "{}, and the source has written files under it",
                reused(id, &other.name, &born.name)
            )));
        }
        merged.last_column_id = merged
            .last_column_id
            .checked_add(1)
            .ok_or_else(|| invalid("there are no field IDs left"))?;
        new_ids.insert(*id, merged.last_column_id);
    }

    // A column's first schema tells later merges which column an ID stands for.
    let mut known: BTreeSet<_> = in_target.into_keys().collect();
    for schema in &theirs.schemas {
        let schema = renumbered(schema, &new_ids)?;
        if schema.columns()?.iter().filter(|column| known.insert(column.id)).count() > 0 {
            schema.add_to(&mut merged.schemas)?;
        }
    }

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
        check_readable(merged.schema()?, name, work, own)?;
        let own_ids: BTreeSet<_> = own.columns()?.iter().map(|column| column.id).collect();
        for column in merged.schema()?.columns()? {
            let is_retired = !own_ids.contains(&column.id)
                && !at_base.contains_key(&column.id)
                && column.id <= work.now.table.last_column_id;
            if is_retired && has_written_under(work, column.id, lineage)? {
                return Err(conflict(format!(
                    "the {name} has written files under field ID {} and dropped it, so {} would show their values",
                    column.id, column.name
                )));
            }
        }
    }
    Ok(new_ids)
}

/// Statistics may be turned off, so the schema that a file was written with counts too.
fn has_written_under(work: &Work, id: i32, lineage: &Lineage) -> Result<bool, Problem> {
    let mut without_it = BTreeSet::new();
    for schema in &work.now.table.schemas {
        if schema.columns()?.iter().all(|column| column.id != id) {
            without_it.insert(schema.schema_id);
        }
    }
    Ok(work.written().any(|file| {
        let schema_id =
            lineage.known.get(&file.entry.snapshot_id).and_then(|snapshot| snapshot.schema_id);
        schema_id.is_none_or(|schema_id| !without_it.contains(&schema_id))
            || file.entry.statistics().mention(id)
            || file.entry.equality_ids().contains(&id)
    }))
}

fn renumbered(schema: &Schema, new_ids: &NewIds) -> Result<Schema, Problem> {
    fn visit(value: &mut Value, is_id: bool, new_ids: &NewIds) {
        match value {
            Value::Object(fields) => {
                for (name, inner) in
                    fields.iter_mut().filter(|(name, _)| !name.ends_with("-default"))
                {
                    let ids = ["id", "element-id", "key-id", "value-id", "identifier-field-ids"];
                    visit(inner, ids.contains(&name.as_str()), new_ids);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, is_id, new_ids)),
            _ => {
                if let Some(new) =
                    value.as_i64().filter(|_| is_id).and_then(|id| new_ids.get(&(id as i32)))
                {
                    *value = (*new).into();
                }
            }
        }
    }
    let mut value = json!(schema);
    visit(&mut value, false, new_ids);
    serde_json::from_value(value).map_err(invalid)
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

/// The files that a side has written with its `own` schema must read correctly with the merged one.
fn check_readable(merged: &Schema, side: &str, work: &Work, own: &Schema) -> Result<(), Problem> {
    let own: BTreeMap<_, _> =
        own.columns()?.into_iter().map(|column| (column.id, column)).collect();
    let has_new_rows = work.net.added_data().next().is_some();
    let (mut parents, mut merged_ids) = (Vec::new(), BTreeSet::new());
    let mut check = |column: Column, field: &Value| {
        parents.truncate(column.depth as usize);
        let is_in_its_rows = parents.last().is_none_or(|parent| own.contains_key(parent));
        parents.push(column.id);
        merged_ids.insert(column.id);
        let may_be_null = own
            .get(&column.id)
            .map_or(is_in_its_rows && field["initial-default"].is_null(), |own| !own.required);
        match own.get(&column.id) {
            _ if column.required && may_be_null && has_new_rows => {
                Err(format!("it would be required, but the {side} has added rows that may lack it"))
            }
            Some(own)
                if !promotes_to(&own.data_type, &column.data_type)
                    && (has_new_rows || side == "target") =>
            {
                Err(format!(
                    "the {side}'s files hold it as {}, which cannot be read as {}",
                    own.data_type, column.data_type
                ))
            }
            _ => Ok(()),
        }
    };
    merged.visit(&mut check).map_err(|fault| conflict(fault.message))?;

    for file in work.net.added.values() {
        let spec = work.now.table.spec_by_id(file.spec_id())?;
        let sources = spec
            .fields
            .iter()
            .filter(|field| field.term.transform != "void")
            .filter_map(|field| field.term.source_id);
        if let Some(needed) = sources
            .chain(file.entry.equality_ids())
            .filter(|id| !merged_ids.contains(id))
            .find_map(|id| own.get(&id))
        {
            return Err(conflict(format!(
                "the {side} has added files that are partitioned or deleted by {}, which the other side lacks",
                needed.name
            )));
        }
    }
    Ok(())
}
