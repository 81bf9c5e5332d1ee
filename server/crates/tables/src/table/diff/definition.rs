//! Differences in what a table or a view is, apart from its rows.

use std::collections::{BTreeSet, HashMap, HashSet};

use morag_model::{Aspect, Column, DefinitionChange, Problem, Properties};

use crate::column_history::ColumnHistory;
use crate::schema::Schema;
use crate::table::{FORCED_OFF, MAIN, MetadataFile, TableMetadata, WRITE_PATHS};

/// The IDs that stand for the same column in both lists of schemas.
pub(super) fn shared_ids(old: &[Schema], new: &[Schema]) -> Result<BTreeSet<i32>, Problem> {
    let (old, new) = (ColumnHistory::of(old)?, ColumnHistory::of(new)?);
    Ok(old.ids().filter(|&id| new.has(id) && old.clash(&new, id).is_none()).collect())
}

/// Columns are paired by field ID if it is one of `shared`, and otherwise by name.
pub(crate) fn column_changes(
    old: &[Column],
    new: &[Column],
    shared: &BTreeSet<i32>,
) -> Vec<DefinitionChange> {
    let describe = |column: &Column| {
        let doc = column.doc.iter().map(|doc| format!(" -- {doc}")).collect::<String>();
        format!(
            "{}{}{doc}",
            column.data_type.replace(' ', ""),
            if column.required { " not null" } else { "" }
        )
    };
    let change = |aspect, column: &Column, before, after| DefinitionChange {
        aspect,
        name: column.name.clone(),
        before,
        after,
    };
    let (old_names, new_names) = (own_names(old), own_names(new));
    let by_id: HashMap<_, _> = old.iter().map(|column| (column.id, column)).collect();
    let unshared = old.iter().filter(|column| !shared.contains(&column.id));
    let by_name: HashMap<_, _> = unshared.map(|column| (&column.name, column)).collect();
    let (mut changes, mut paired) = (Vec::new(), Vec::new());
    for column in new {
        let before = if shared.contains(&column.id) {
            by_id.get(&column.id)
        } else {
            by_name.get(&column.name)
        };
        let Some(&before) = before else {
            changes.push(change(Aspect::Column, column, None, Some(describe(column))));
            continue;
        };
        paired.push(before);
        if old_names[&before.id] != new_names[&column.id] {
            changes.push(change(
                Aspect::ColumnName,
                column,
                Some(before.name.clone()),
                Some(column.name.clone()),
            ));
        }
        if describe(before) != describe(column) {
            changes.push(change(
                Aspect::Column,
                column,
                Some(describe(before)),
                Some(describe(column)),
            ));
        }
    }
    let is_paired: HashSet<_> = paired.iter().map(|column| &column.name).collect();
    let kept: Vec<_> = old.iter().filter(|column| is_paired.contains(&column.name)).collect();
    if kept != paired {
        let names = |columns: &[&Column]| {
            Some(columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", "))
        };
        changes.push(DefinitionChange {
            aspect: Aspect::ColumnOrder,
            name: String::new(),
            before: names(&kept),
            after: names(&paired),
        });
    }
    let dropped = old.iter().filter(|column| !is_paired.contains(&column.name));
    changes
        .extend(dropped.map(|column| change(Aspect::Column, column, Some(describe(column)), None)));
    changes
}

/// By field ID, and without the names of their parents.
fn own_names(columns: &[Column]) -> HashMap<i32, &str> {
    let (mut names, mut prefixes) = (HashMap::new(), vec![0]);
    for column in columns {
        prefixes.truncate(column.depth as usize + 1);
        names.insert(column.id, &column.name[prefixes.last().copied().unwrap_or(0)..]);
        prefixes.push(column.name.len() + 1);
    }
    names
}

pub(crate) fn map_changes(
    aspect: Aspect,
    old: &Properties,
    new: &Properties,
) -> Vec<DefinitionChange> {
    let names: BTreeSet<_> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let change = |name: &String| DefinitionChange {
        aspect,
        name: name.clone(),
        before: old.get(name).cloned(),
        after: new.get(name).cloned(),
    };
    names.into_iter().map(change).collect()
}

impl MetadataFile {
    pub fn definition_changes(
        old: Option<&Self>,
        new: Option<&Self>,
    ) -> Result<Vec<DefinitionChange>, Problem> {
        let shared = match old.zip(new) {
            Some((old, new)) if old.metadata.table_uuid == new.metadata.table_uuid => {
                shared_ids(&old.metadata.schemas, &new.metadata.schemas)?
            }
            _ => BTreeSet::new(),
        };
        let columns = |side: Option<&Self>| {
            side.map_or(Ok(Vec::new()), |file| file.metadata.schema()?.columns())
        };
        let mut changes = column_changes(&columns(old)?, &columns(new)?, &shared);
        let [before, after] = [old, new].map(|side| side.map(Self::settings).transpose());
        let (before, after, none) = (before?, after?, Properties::new());
        for (index, (aspect, _)) in before.iter().chain(&after).take(1).flatten().enumerate() {
            let [before, after] =
                [&before, &after].map(|side| side.as_ref().map_or(&none, |all| &all[index].1));
            changes.extend(map_changes(*aspect, before, after));
        }
        Ok(changes)
    }

    /// Those of the current schema, which tell one row from another.
    pub fn identifier_columns(&self) -> Result<Vec<String>, Problem> {
        let schema = self.metadata.schema()?;
        let columns = schema
            .columns()?
            .into_iter()
            .filter(|column| schema.identifiers().contains(&column.id.into()));
        Ok(columns.map(|column| column.name).collect())
    }

    fn settings(&self) -> Result<Vec<(Aspect, Properties)>, Problem> {
        let (table, summary): (&TableMetadata, _) = (&self.metadata, self.summary()?);
        let only = |value: String| {
            Properties::from_iter((!value.is_empty()).then(|| (String::new(), value)))
        };
        let mut properties = summary.properties;
        properties.retain(|name, _| {
            !FORCED_OFF.contains(&name.as_str())
                && (WRITE_PATHS.iter().all(|(path, _)| path != name)
                    || table.chosen_path(name).is_some())
        });
        let refs = table.refs.iter().filter(|(name, _)| *name != MAIN);
        Ok(vec![
            (Aspect::Identifier, only(self.identifier_columns()?.join(", "))),
            (Aspect::Partitioning, only(summary.partitioning.join(", "))),
            (Aspect::SortOrder, only(summary.sort_order.join(", "))),
            (Aspect::FormatVersion, only(table.format_version.to_string())),
            (Aspect::Location, only(summary.location)),
            (Aspect::Property, properties),
            (
                Aspect::TableRef,
                refs.map(|(name, target)| (name.clone(), target.snapshot_id.to_string())).collect(),
            ),
        ])
    }
}
