//! Whether each side's files still read correctly with the merged schema.

use std::collections::{BTreeMap, BTreeSet};

use morag_model::{Column, Problem};
use serde_json::Value;

use super::conflict;
use super::field_ids::Writings;
use super::lineage::Lineage;
use super::work::Work;
use crate::column_history::ColumnHistory;
use crate::schema::{Schema, promotes_to};
use crate::table::TableMetadata;

/// `own` is the side's schema, with the IDs that its columns have in `merged`.
pub(super) fn check(
    merged: &Schema,
    base: &TableMetadata,
    side: &str,
    work: &Work,
    own: &Schema,
    lineage: &Lineage,
) -> Result<(), Problem> {
    check_types(merged, side, work, own)?;
    let (writings, at_base) = (Writings::of(work, lineage)?, ColumnHistory::of(&base.schemas)?);
    let own_ids: BTreeSet<_> = own.columns()?.iter().map(|column| column.id).collect();
    for Column { id, name, .. } in merged.columns()? {
        let is_retired =
            !own_ids.contains(&id) && !at_base.has(id) && id <= work.now.table.last_column_id;
        if is_retired && work.written().any(|file| writings.may_hold(file, id)) {
            return Err(conflict(format!(
                "the {side} has written files under field ID {id} and dropped it, so {name} would show their values"
            )));
        }
        let was_dropped = |schema_id: Option<i32>| {
            let mut earlier = work
                .now
                .table
                .schemas
                .iter()
                .take_while(|schema| Some(schema.schema_id) != schema_id);
            !own_ids.contains(&id)
                || earlier.any(|schema| !writings.schema_lacks(Some(schema.schema_id), id))
        };
        // An engine copies only the columns that it knows of.
        for step in work.all_steps().filter(|step| !step.replaces_partitions()) {
            let schema_id = step
                .snapshot
                .as_ref()
                .map_or(Some(work.now.table.current_schema_id), |snapshot| snapshot.schema_id);
            // Which files a delete names is not known here, so any column that was dropped counts.
            if id <= work.now.table.last_column_id
                && writings.schema_lacks(schema_id, id)
                && step.delta.added_data().any(|file| !file.entry.statistics().mention(id))
                && step.delta.removals().any(|file| {
                    if file.is_data() {
                        writings.may_hold(file, id)
                    } else {
                        was_dropped(schema_id)
                    }
                })
            {
                return Err(conflict(format!(
                    "the {side} rewrote rows while it lacked the column {name}, so they would lose its values"
                )));
            }
        }
    }
    Ok(())
}

/// The files that a side has written with its `own` schema must read correctly with the merged one.
fn check_types(merged: &Schema, side: &str, work: &Work, own: &Schema) -> Result<(), Problem> {
    let own: BTreeMap<_, _> =
        own.columns()?.into_iter().map(|column| (column.id, column)).collect();
    // To remove a delete file is to bring rows back.
    let has_new_rows = work
        .net
        .added_data()
        .chain(work.net.removed.values().filter(|file| !file.is_data()))
        .next()
        .is_some();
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
