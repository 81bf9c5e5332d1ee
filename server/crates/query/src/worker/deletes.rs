//! Delete files and deletion vectors, in memory.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use futures::TryStreamExt;
use morag_tables::{DeleteForm, ScanDelete};
use roaring::RoaringTreemap;
use serde_json::json;

use super::columns::Column;
use super::link::Link;
use super::parquet_file::ParquetFile;
use super::{Result, failure};
use crate::invalid;

const VECTOR_MAGIC: [u8; 4] = [0xD1, 0xD3, 0x39, 0x64];

#[derive(Debug)]
pub enum Deletes {
    Vector(RoaringTreemap),
    /// By data file.
    Positions(HashMap<String, RoaringTreemap>),
    Values {
        field_ids: Vec<i32>,
        keys: HashSet<Box<[u8]>>,
    },
}

/// Bytes that are equal exactly if the rows' values in those fields are, nulls included.
fn keys_of(field_ids: &[i32], columns: &[Column], arrays: &[ArrayRef]) -> Result<Rows> {
    let values = |id: &i32| {
        let found =
            columns.iter().zip(arrays).find_map(|(column, array)| column.descend(array, *id));
        found.ok_or_else(|| failure(invalid(format!("rows cannot be deleted by field {id}"))))
    };
    let arrays = field_ids.iter().map(values).collect::<Result<Vec<_>>>()?;
    let converter = RowConverter::new(
        arrays.iter().map(|array| SortField::new(array.data_type().clone())).collect(),
    )?;
    Ok(converter.convert_columns(&arrays)?)
}

impl Deletes {
    /// `compared` are the columns that equality deletes need.
    pub async fn load(link: &Arc<Link>, delete: &ScanDelete, compared: &[Column]) -> Result<Self> {
        let damaged = || failure(invalid(format!("the delete file {} is damaged", delete.path)));
        let file =
            ParquetFile { link: link.clone(), path: delete.path.clone(), bytes: delete.bytes };
        match &delete.form {
            DeleteForm::Vector { offset, length } => {
                // Its length, the magic bytes, the bitmap and a checksum.
                let blob = link.read(&delete.path, *offset..offset.saturating_add(*length)).await?;
                let bitmap = blob
                    .get(4..)
                    .and_then(|rest| rest.strip_prefix(&VECTOR_MAGIC))
                    .ok_or_else(damaged)?;
                RoaringTreemap::deserialize_from(bitmap).map(Self::Vector).map_err(|_| damaged())
            }
            DeleteForm::Positions => {
                let known =
                    [(i32::MAX - 101, "file_path", "string"), (i32::MAX - 102, "pos", "long")];
                let columns = known.map(|(id, name, kind)| {
                    Column::of(&json!({"id": id, "name": name, "type": kind}))
                });
                let names = known.map(|(id, name, _)| (id, vec![name.to_owned()]));
                let mut batches =
                    file.rows(columns.into(), Arc::new(names.into()), Vec::new()).await?;
                let mut by_file: HashMap<String, RoaringTreemap> = HashMap::new();
                while let Some((_, arrays)) = batches.try_next().await? {
                    for (path, position) in arrays[0]
                        .as_string::<i32>()
                        .iter()
                        .zip(arrays[1].as_primitive::<Int64Type>())
                    {
                        let (path, position) = path
                            .zip(position.and_then(|number| u64::try_from(number).ok()))
                            .ok_or_else(damaged)?;
                        match by_file.get_mut(path) {
                            Some(positions) => _ = positions.insert(position),
                            None => _ = by_file.insert(path.to_owned(), [position].into()),
                        }
                    }
                }
                Ok(Self::Positions(by_file))
            }
            DeleteForm::Values { field_ids } if field_ids.is_empty() => Err(damaged()),
            DeleteForm::Values { field_ids } => {
                let (mut batches, mut keys) = (
                    file.rows(compared.to_vec(), Arc::default(), Vec::new()).await?,
                    HashSet::new(),
                );
                while let Some((_, arrays)) = batches.try_next().await? {
                    keys.extend(
                        keys_of(field_ids, compared, &arrays)?.iter().map(|key| key.data().into()),
                    );
                }
                Ok(Self::Values { field_ids: field_ids.clone(), keys })
            }
        }
    }

    /// Clears the flags of the deleted ones among a data file's rows from `first` on.
    pub fn apply(
        &self,
        path: &str,
        first: u64,
        compared: &[Column],
        arrays: &[ArrayRef],
        keep: &mut [bool],
    ) -> Result<()> {
        let positions = match self {
            Self::Vector(positions) => Some(positions),
            Self::Positions(by_file) => by_file.get(path),
            Self::Values { field_ids, keys } => {
                for (flag, key) in keep.iter_mut().zip(&keys_of(field_ids, compared, arrays)?) {
                    *flag &= !keys.contains(key.data());
                }
                None
            }
        };
        if let Some(positions) = positions {
            keep.iter_mut()
                .zip(first..)
                .for_each(|(flag, position)| *flag &= !positions.contains(position));
        }
        Ok(())
    }
}
