//! Keeping each field ID to one column, so that no value shows under another.

use std::collections::{BTreeSet, HashMap};

use morag_model::Problem;
use serde_json::{Value, json};

use super::conflict;
use super::lineage::Lineage;
use super::work::Work;
use crate::column_history::ColumnHistory;
use crate::invalid;
use crate::schema::Schema;
use crate::table::files::File;
use crate::table::{MetadataFile, Snapshot, TableMetadata};

/// In a copy's summary. Its schema is the merged one, not the one that its files were written with.
pub(super) const HIGHEST_WRITTEN: &str = "morag.origin-last-column-id";

/// New IDs for those of the source's columns whose own the target has used.
pub(super) type NewIds = HashMap<i32, i32>;

/// Tells which columns a side's files were written with.
pub(super) struct Writings<'a> {
    by_schema: HashMap<i32, BTreeSet<i32>>,
    lineage: &'a Lineage,
}

impl<'a> Writings<'a> {
    pub fn of(work: &Work, lineage: &'a Lineage) -> Result<Self, Problem> {
        let ids = |schema: &Schema| {
            Ok((schema.schema_id, schema.columns()?.iter().map(|column| column.id).collect()))
        };
        Ok(Self {
            by_schema: work.now.table.schemas.iter().map(ids).collect::<Result<_, Problem>>()?,
            lineage,
        })
    }

    pub fn schema_lacks(&self, schema_id: Option<i32>, id: i32) -> bool {
        schema_id
            .and_then(|schema_id| self.by_schema.get(&schema_id))
            .is_some_and(|ids| !ids.contains(&id))
    }

    /// Statistics may be turned off, so the schema that it was written with counts too.
    pub fn may_hold(&self, file: &File, id: i32) -> bool {
        let is_before = |snapshot: &Snapshot| {
            self.schema_lacks(snapshot.schema_id, id)
                && snapshot.count(HIGHEST_WRITTEN).is_none_or(|highest| highest < id as u64)
        };
        !self.lineage.known.get(&file.entry.snapshot_id).is_some_and(|snapshot| is_before(snapshot))
            || file.entry.statistics().mention(id)
            || file.entry.equality_ids().contains(&id)
    }
}

fn reused(id: i32, [a, b]: [&str; 2]) -> String {
    format!("the two sides use field ID {id} for different columns, {a} and {b}")
}

impl MetadataFile {
    /// Why this state may not simply take the place of `target`, whose writers use its IDs.
    pub fn field_id_clash_with(&self, target: &Self) -> Result<Option<String>, Problem> {
        let (old, new) = (
            ColumnHistory::of(&target.metadata.schemas)?,
            ColumnHistory::of(&self.metadata.schemas)?,
        );
        let columns = target.metadata.schema()?.columns()?;
        let clash =
            columns.iter().find_map(|column| Some(reused(column.id, old.clash(&new, column.id)?)));
        let clash = clash.filter(|_| self.metadata.table_uuid == target.metadata.table_uuid);
        Ok(clash.map(|clash| format!("{clash}; stop the target's writers, then take the source")))
    }
}

/// Also gives `merged` the schemas in which the source's new columns first appeared.
pub(super) fn renumber(
    merged: &mut TableMetadata,
    base: &TableMetadata,
    source: &Work,
    lineage: &Lineage,
) -> Result<NewIds, Problem> {
    let theirs = source.now.table;
    let (at_base, in_target, in_source) = (
        ColumnHistory::of(&base.schemas)?,
        ColumnHistory::of(&merged.schemas)?,
        ColumnHistory::of(&theirs.schemas)?,
    );
    let (writings, mut new_ids) = (Writings::of(source, lineage)?, NewIds::new());
    let layout = |table: &TableMetadata| {
        (table.current_schema_id, table.default_spec_id, table.default_sort_order_id)
    };
    merged.last_column_id = merged.last_column_id.max(theirs.last_column_id);

    for id in at_base.ids().chain(in_source.ids()).collect::<BTreeSet<_>>() {
        if let Some(names) = at_base.clash(&in_source, id) {
            return Err(conflict(reused(id, names)));
        }
        let Some(names) = in_target.clash(&in_source, id).or(in_target.clash(&at_base, id)) else {
            continue;
        };
        // The target's column keeps its ID, because a writer may be using it right now.
        if source.written().any(|file| writings.may_hold(file, id)) {
            return Err(conflict(format!(
                "{}, and the source has written files under it",
                reused(id, names)
            )));
        } else if !at_base.has(id) {
            merged.last_column_id = merged
                .last_column_id
                .checked_add(1)
                .ok_or_else(|| invalid("there are no field IDs left"))?;
            new_ids.insert(id, merged.last_column_id);
        } else if layout(base) != layout(theirs) || base.schema()?.fields != theirs.schema()?.fields
        {
            return Err(conflict(reused(id, names)));
        }
    }

    let mut known: BTreeSet<_> = in_target.ids().collect();
    for schema in &theirs.schemas {
        let schema = renumbered(schema, &new_ids)?;
        if schema.columns()?.iter().filter(|column| known.insert(column.id)).count() > 0 {
            schema.add_to(&mut merged.schemas)?;
        }
    }
    Ok(new_ids)
}

pub(super) fn renumbered(schema: &Schema, new_ids: &NewIds) -> Result<Schema, Problem> {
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
