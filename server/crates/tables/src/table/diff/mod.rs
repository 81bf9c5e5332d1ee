//! How two states of a table differ: in their definition, in their files, and which rows to compare.

mod definition;
mod rows;

use std::collections::BTreeMap;

use morag_model::{FileCounts, PartitionChange, Problem};

pub(crate) use definition::{column_changes, map_changes};
pub use rows::{ComparedColumn, RowComparison};

use super::MetadataFile;
use super::files::{ColumnTypes, Delta, State};
use crate::TableFiles;

/// One side of a comparison. The two may be different tables, each with its own locations.
#[derive(Clone, Copy)]
pub struct Compared<'a> {
    pub table: &'a MetadataFile,
    pub files: &'a TableFiles,
}

impl<'a> Compared<'a> {
    async fn state(self) -> Result<State<'a>, Problem> {
        State::current(self.files, &self.table.metadata).await
    }
}

/// A side on which the table is absent counts as empty.
async fn states<'a>(
    sides: [Option<Compared<'a>>; 2],
) -> Result<Option<[(Compared<'a>, State<'a>); 2]>, Problem> {
    let load = async |own: Option<Compared<'a>>, other: Compared<'a>| match own {
        Some(own) => own.state().await.map(|state| (own, state)),
        None => {
            State::at(other.files, &other.table.metadata, None).await.map(|state| (other, state))
        }
    };
    let Some(any) = sides[0].or(sides[1]) else { return Ok(None) };
    Ok(Some([load(sides[0], any).await?, load(sides[1], any).await?]))
}

/// From manifests alone, and only those that differ.
pub async fn partition_changes(
    sides: [Option<Compared<'_>>; 2],
) -> Result<Vec<PartitionChange>, Problem> {
    let Some([(from, old), (to, new)]) = states(sides).await? else { return Ok(Vec::new()) };
    let delta =
        Delta::of(old.unshared(from.files, &new).await?, new.unshared(to.files, &old).await?);
    let mut by_name: BTreeMap<_, [FileCounts; 2]> = BTreeMap::new();
    for (index, (files, state)) in
        [(&delta.removed, &old), (&delta.added, &new)].into_iter().enumerate()
    {
        let columns = ColumnTypes::of(state.table)?;
        for file in files.values() {
            let counts = &mut by_name.entry(file.partition.describe(&columns)).or_default()[index];
            let (files, rows) = match file.is_data() {
                true => (&mut counts.data_files, &mut counts.rows),
                false => (&mut counts.delete_files, &mut counts.deletes),
            };
            *files += 1;
            *rows = rows.saturating_add(file.entry.rows.unsigned_abs());
            counts.bytes = counts.bytes.saturating_add(file.entry.own_bytes().unsigned_abs());
        }
    }
    Ok(by_name
        .into_iter()
        .map(|(partition, [removed, added])| PartitionChange { partition, added, removed })
        .collect())
}
