//! Planning a row diff: which columns to compare, and the files in which rows can differ.

use std::collections::{BTreeSet, HashMap, HashSet};

use morag_model::Problem;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::shared_ids;
use super::{Compared, states};
use crate::schema::{columns_of, promotes_to};
use crate::table::TableMetadata;
use crate::table::files::{ColumnTypes, DeleteIndex, File, FileId, State};
use crate::table::scan::Scan;

/// Everything in it is for the old side and then the new.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct RowComparison {
    pub columns: Vec<ComparedColumn>,
    /// Dropped, or of types that do not compare.
    pub left_out: Vec<String>,
    pub scans: [Scan; 2],
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ComparedColumn {
    pub name: String,
    /// Of one type. A side that lacks the column has nulls.
    pub fields: [Option<Value>; 2],
}

impl RowComparison {
    pub async fn plan(sides: [Option<Compared<'_>>; 2]) -> Result<Self, Problem> {
        let Some([(from, old), (to, new)]) = states(sides).await? else {
            return Ok(Self::default());
        };
        let (mut plan, reads_alike) = Self::pair_columns(old.table, new.table)?;
        let types = [ColumnTypes::of(old.table)?, ColumnTypes::of(new.table)?];
        let deletes = [
            old.files(from.files, |one| one.holds_deletes).await?,
            new.files(to.files, |one| one.holds_deletes).await?,
        ];

        // In a manifest that both have, a file's rows differ only if the deletes around it do.
        let ids = deletes.each_ref().map(|side| {
            side.iter().map(|file| (file.id(), file.entry.sequence)).collect::<HashSet<_>>()
        });
        let is_shared_delete =
            |file: &&File| ids.iter().all(|side| side.contains(&(file.id(), file.entry.sequence)));
        let edited: BTreeSet<_> = deletes
            .iter()
            .flatten()
            .filter(|file| !is_shared_delete(file))
            .map(|file| file.partition.clone())
            .collect();
        let candidates = async |side: Compared<'_>, own: &State<'_>, other: &State<'_>| {
            let is_shared = other.has();
            let wanted = own.files(side.files, |manifest| {
                let is_edited = || {
                    edited
                        .iter()
                        .any(|partition| partition.may_be_in(manifest, own.table, &types[1]))
                };
                !manifest.holds_deletes && (!reads_alike || !is_shared(manifest) || is_edited())
            });
            wanted.await
        };
        let data = [candidates(from, &old, &new).await?, candidates(to, &new, &old).await?];

        let [old_deletes, new_deletes] = deletes;
        let indexes =
            [DeleteIndex::new(old_deletes, &types[0]), DeleteIndex::new(new_deletes, &types[1])];
        let contents = |side: usize, file: &File| -> (FileId, BTreeSet<FileId>) {
            (
                file.id(),
                indexes[side].applied_to(file).iter().map(|delete| delete.file.id()).collect(),
            )
        };
        // A file that a snapshot lists twice counts twice.
        let mut surplus: HashMap<_, i64> = HashMap::new();
        for (side, weight) in [(0, -1), (1, 1)] {
            data[side]
                .iter()
                .for_each(|file| *surplus.entry(contents(side, file)).or_default() += weight);
        }
        for (side, compared) in [from, to].into_iter().enumerate() {
            let differing = data[side]
                .iter()
                .filter(|file| !reads_alike || surplus[&contents(side, file)] != 0);
            plan.scans[side] =
                Scan::of(compared.files, compared.table, &types[side], differing, &indexes[side])?;
        }
        Ok(plan)
    }

    /// Also says whether a file that both sides have gives both the same values.
    fn pair_columns(old: &TableMetadata, new: &TableMetadata) -> Result<(Self, bool), Problem> {
        let is_same_table = old.table_uuid == new.table_uuid;
        let shared =
            if is_same_table { shared_ids(&old.schemas, &new.schemas)? } else { BTreeSet::new() };
        let (old_fields, new_fields) = (&old.schema()?.fields, &new.schema()?.fields);
        let is_shared =
            |field: &Value| field["id"].as_i64().is_some_and(|id| shared.contains(&(id as i32)));
        let by_id = |field: &Value, among: &[Value]| {
            among.iter().position(|other| is_shared(field) && other["id"] == field["id"])
        };
        let name = |field: &Value| field["name"].as_str().unwrap_or_default().to_owned();
        let (mut plan, mut paired) = (Self::default(), BTreeSet::new());
        let mapping =
            |table: &TableMetadata| table.properties.get("schema.name-mapping.default").cloned();
        let mut reads_alike = mapping(old) == mapping(new);

        for field in new_fields {
            let by_name = || {
                old_fields.iter().position(|other| {
                    other["name"] == field["name"] && by_id(other, new_fields).is_none()
                })
            };
            let partner = by_id(field, old_fields).or_else(by_name);
            paired.extend(partner);
            let after = columns_of(field)?;
            let is_unborn = |id: i32| !is_same_table || id > old.last_column_id;
            let Some(partner) = partner.map(|index| &old_fields[index]) else {
                reads_alike &=
                    is_same_table && is_unborn(after[0].id) && field["initial-default"].is_null();
                plan.columns.push(ComparedColumn {
                    name: name(field),
                    fields: [None, Some(field.clone())],
                });
                continue;
            };
            let before = columns_of(partner)?;
            let is_wider = |a: &[morag_model::Column], b: &[morag_model::Column]| {
                a.iter().all(|a| {
                    b.iter()
                        .filter(|b| a.id == b.id)
                        .all(|b| promotes_to(&a.data_type, &b.data_type))
                })
            };
            let old_has = |id| shared.contains(&id) && before.iter().any(|column| column.id == id);
            let is_one_column = is_same_table
                && old_has(after[0].id)
                && after.iter().all(|column| old_has(column.id) || is_unborn(column.id));
            let shape = |all: &[morag_model::Column]| -> BTreeSet<_> {
                all.iter()
                    .map(|column| {
                        (
                            column.name[all[0].name.len()..].to_owned(),
                            column.data_type.replace(' ', ""),
                        )
                    })
                    .collect()
            };
            let same_shape = shape(&before) == shape(&after);
            let fields = if is_one_column && is_wider(&before, &after) {
                [field.clone(), field.clone()]
            } else if same_shape {
                reads_alike = false;
                [partner.clone(), field.clone()]
            } else if let Some(wide) =
                [(&before, &after), (&after, &before)].iter().find(|(a, b)| {
                    a.len() + b.len() == 2 && promotes_to(&a[0].data_type, &b[0].data_type)
                })
            {
                reads_alike &= is_one_column;
                [partner, field].map(|own| {
                    let mut widened = own.clone();
                    widened["type"] = wide.1[0].data_type.clone().into();
                    widened
                })
            } else {
                plan.left_out.push(name(field));
                continue;
            };
            plan.columns.push(ComparedColumn { name: name(field), fields: fields.map(Some) });
        }
        let dropped = old_fields.iter().enumerate().filter(|(index, _)| !paired.contains(index));
        plan.left_out.extend(dropped.map(|(_, field)| name(field)));
        Ok((plan, reads_alike))
    }
}
