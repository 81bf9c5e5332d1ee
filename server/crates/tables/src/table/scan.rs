//! Planning reads: which files hold a table's rows, and which deletes apply to each.

use std::collections::{BTreeSet, HashMap};

use morag_model::Problem;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MetadataFile;
use super::files::{ColumnTypes, DeleteIndex, File, FileId, State, bound, to_json};
use crate::manifest::{Datum, FileKind};
use crate::{TableFiles, invalid};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Scan {
    pub files: Vec<ScanFile>,
    pub deletes: Vec<ScanDelete>,
    /// For files that have no field IDs, as the table spec writes it.
    pub name_mapping: Option<Value>,
    /// The top-level fields that hold the columns of equality deletes, dropped ones included.
    pub equality_fields: Vec<Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ScanFile {
    pub path: String,
    pub bytes: u64,
    /// From its partition, for columns that the file itself may lack.
    pub constants: Vec<(i32, Value)>,
    /// Indexes into the scan's.
    pub deletes: Vec<usize>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ScanDelete {
    pub path: String,
    pub bytes: u64,
    pub form: DeleteForm,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum DeleteForm {
    Positions,
    Vector { offset: u64, length: u64 },
    Values { field_ids: Vec<i32> },
}

/// Only rows whose value in the column lies between the limits, which count too, are wanted.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Filter {
    pub field_id: i32,
    pub lower: Option<Limit>,
    pub upper: Option<Limit>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Limit {
    /// Also a date or a time, in the column's own unit.
    Int(i64),
    Text(String),
}

impl Scan {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files
            .iter()
            .map(|file| &file.path)
            .chain(self.deletes.iter().map(|delete| &delete.path))
    }

    /// `data` and `deletes` must be of the table's current snapshot.
    pub(super) fn of<'a>(
        files: &TableFiles,
        table: &MetadataFile,
        columns: &ColumnTypes,
        data: impl IntoIterator<Item = &'a File>,
        deletes: &DeleteIndex,
    ) -> Result<Self, Problem> {
        let table = &table.metadata;
        let mapping = table
            .properties
            .get("schema.name-mapping.default")
            .map(|text| serde_json::from_str(text));
        let name_mapping = mapping
            .transpose()
            .map_err(|error| invalid(format!("the name mapping is not valid: {error}")))?;
        let mut scan = Self { name_mapping, ..Self::default() };
        let (mut indexes, mut compared): (HashMap<FileId, usize>, _) =
            (HashMap::new(), BTreeSet::new());
        for file in data {
            let mut own = Vec::new();
            for delete in deletes.applied_to(file) {
                let (entry, next) = (&delete.file.entry, scan.deletes.len());
                own.push(*indexes.entry(delete.file.id()).or_insert(next));
                if own.last() != Some(&next) {
                    continue;
                }
                check_readable(files, &delete.file)?;
                compared.extend(delete.equality_ids.iter().copied());
                let form = match (entry.kind, entry.offset.zip(entry.vector_bytes())) {
                    (FileKind::EqualityDeletes, _) => {
                        DeleteForm::Values { field_ids: delete.equality_ids.clone() }
                    }
                    (_, Some((offset, length))) => DeleteForm::Vector {
                        offset: offset.unsigned_abs(),
                        length: length.unsigned_abs(),
                    },
                    (_, None) => DeleteForm::Positions,
                };
                scan.deletes.push(ScanDelete {
                    path: entry.path.to_string(),
                    bytes: entry.bytes.unsigned_abs(),
                    form,
                });
            }
            check_readable(files, file)?;
            scan.files.push(ScanFile {
                path: file.entry.path.to_string(),
                bytes: file.entry.bytes.unsigned_abs(),
                constants: file
                    .partition
                    .constants()
                    .map(|(id, value)| (id, to_json(columns.data_type(id), value)))
                    .collect(),
                deletes: own,
            });
        }
        for id in compared {
            let mut schemas = [table.schema()?].into_iter().chain(table.schemas.iter().rev());
            let field = schemas.find_map(|schema| schema.top_field_around(id));
            scan.equality_fields.push(
                field
                    .ok_or_else(|| invalid(format!("a delete file names the unknown field {id}")))?
                    .clone(),
            );
        }
        Ok(scan)
    }
}

fn check_readable(files: &TableFiles, File { entry, .. }: &File) -> Result<(), Problem> {
    files.admit(&entry.path)?;
    match entry.format().as_str() {
        _ if entry.is_encrypted() => Err(invalid(format!("{} is encrypted", entry.path))),
        "parquet" => Ok(()),
        "puffin" if entry.kind == FileKind::PositionDeletes && entry.offset.is_some() => Ok(()),
        other => Err(invalid(format!(
            "{} is in {other}, and Morag reads rows only from Parquet",
            entry.path
        ))),
    }
}

impl MetadataFile {
    /// Of the current schema, as the table spec writes them.
    pub fn fields(&self) -> Result<&[Value], Problem> {
        Ok(&self.metadata.schema()?.fields)
    }

    /// Leaves out files whose bounds rule out one of the filters.
    pub async fn scan(&self, files: &TableFiles, filters: &[Filter]) -> Result<Scan, Problem> {
        let (state, columns) =
            (State::current(files, &self.metadata).await?, ColumnTypes::of(&self.metadata)?);
        let (mut data, deletes): (Vec<_>, Vec<_>) =
            state.files(files, |_| true).await?.into_iter().partition(File::is_data);
        data.retain(|file| filters.is_empty() || may_match(file, filters, &columns));
        Scan::of(files, self, &columns, &data, &DeleteIndex::new(deletes, &columns))
    }
}

fn may_match(file: &File, filters: &[Filter], columns: &ColumnTypes) -> bool {
    let statistics = file.entry.statistics();
    filters.iter().all(|Filter { field_id, lower, upper }| {
        let order = |own: &HashMap<i32, Datum>, limit: &Option<Limit>| match (
            bound(columns.data_type(*field_id), own.get(field_id)?.bytes()?)?,
            limit.as_ref()?,
        ) {
            (Datum::Int(own), Limit::Int(limit)) => Some(own.cmp(limit)),
            (Datum::Bytes(own), Limit::Text(limit)) => Some(own[..].cmp(limit.as_bytes())),
            _ => None,
        };
        order(&statistics.upper, lower).is_none_or(|order| order.is_ge())
            && order(&statistics.lower, upper).is_none_or(|order| order.is_le())
    })
}
