//! The rows that two scans do not have in common, with duplicates counted.
//!
//! A first pass counts hashes, so the width of a row costs no memory. A second fetches the rows to show.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Field, Float32Type, Float64Type, Schema};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::prelude::SessionContext;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use morag_model::{RowChange, RowDiff};
use morag_tables::RowComparison;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::cells::{Budget, cell};
use super::columns::Column;
use super::ledger::{Hash, Ledger, Surplus};
use super::link::Link;
use super::{Result, scan};

/// Up to this much is kept from the first pass, which spares a small diff the second.
const KEPT_BYTES: usize = 32 << 20;

struct Sides {
    /// With the weight of their rows: -1 for the old side, and 1 for the new.
    shares: Vec<(i64, Arc<dyn PartitionStream>)>,
    key: Vec<usize>,
    is_nested: Vec<bool>,
}

/// A batch, with each row's key and values as bytes that sort as they do.
struct Encoded {
    batch: RecordBatch,
    keys: Vec<Vec<u8>>,
    rows: Vec<Vec<u8>>,
}

struct Shown {
    key: Vec<u8>,
    row: Vec<u8>,
    cells: Vec<Value>,
}

/// A removed row, an added one or both, and how many there are of it.
type Chosen = ([Option<Hash>; 2], u64);

pub async fn run(
    session: &SessionContext,
    link: Arc<Link>,
    comparison: RowComparison,
    key: Vec<usize>,
    mut ledger: Ledger,
    limit: usize,
) -> Result<RowDiff> {
    let sides = Sides::new(link, comparison, key)?;
    let (mut kept, mut room) = (Vec::new(), Some(KEPT_BYTES));
    let mut batches = sides.read(session);
    while let Some((count, batch)) = batches.try_next().await? {
        let Encoded { batch, keys, rows } = sides.encode(batch)?;
        for (key, row) in keys.iter().zip(&rows) {
            let row = hash(row);
            ledger.add(Surplus {
                key: if sides.key.is_empty() { row } else { hash(key) },
                row,
                count,
            })?;
        }
        room = room.and_then(|room| room.checked_sub(batch.get_array_memory_size() + 100));
        kept.extend(room.map(|_| Ok((count, batch))));
    }
    drop(batches);

    let (mut diff, mut chosen) = (RowDiff::default(), Vec::<Chosen>::new());
    ledger.finish(|group| {
        let mut choose =
            |change| if chosen.len() < limit { chosen.push(change) } else { diff.has_more = true };
        // Only one removed row and one added row of a key make a changed row.
        if let [old @ Surplus { count: -1, .. }, new @ Surplus { count: 1, .. }]
        | [new @ Surplus { count: 1, .. }, old @ Surplus { count: -1, .. }] = group
        {
            diff.changed += 1;
            return choose(([Some(old.row), Some(new.row)], 1));
        }
        for &Surplus { row, count, .. } in group {
            *(if count < 0 { &mut diff.removed } else { &mut diff.added }) += count.unsigned_abs();
            choose((
                [(count < 0).then_some(row), (count > 0).then_some(row)],
                count.unsigned_abs(),
            ));
        }
    })?;

    let again = if room.is_some() {
        stream::iter(kept).left_stream()
    } else {
        sides.read(session).right_stream()
    };
    diff.sample = sides.fetch(again, &chosen).await?;
    diff.has_more |= diff.sample.len() < chosen.len();
    Ok(diff)
}

fn hash(bytes: &[u8]) -> Hash {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|index| digest[index])
}

fn with_one_nan(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Float32 => Arc::new(
            array
                .as_primitive::<Float32Type>()
                .unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x }),
        ),
        DataType::Float64 => Arc::new(
            array
                .as_primitive::<Float64Type>()
                .unary::<_, Float64Type>(|x| if x.is_nan() { f64::NAN } else { x }),
        ),
        _ => array.clone(),
    }
}

fn sortable(arrays: Vec<ArrayRef>, rows: usize) -> Result<Vec<Vec<u8>>> {
    if arrays.is_empty() {
        return Ok(vec![Vec::new(); rows]);
    }
    let options = SortOptions { descending: false, nulls_first: false };
    let fields =
        arrays.iter().map(|array| SortField::new_with_options(array.data_type().clone(), options));
    Ok(RowConverter::new(fields.collect())?
        .convert_columns(&arrays)?
        .iter()
        .map(|row| row.data().to_vec())
        .collect())
}

impl Sides {
    fn new(link: Arc<Link>, comparison: RowComparison, key: Vec<usize>) -> Result<Self> {
        let columns = [0, 1].map(|side| {
            comparison
                .columns
                .iter()
                .map(|column| column.fields[side].as_ref().map(Column::of))
                .collect::<Vec<_>>()
        });
        let types: Vec<_> =
            columns[1].iter().flatten().map(|column| column.field.data_type().clone()).collect();
        // As JSON, a struct's fields and a map's entries have one order.
        let field = |own: &DataType| {
            Field::new("", if own.is_nested() { DataType::Utf8 } else { own.clone() }, true)
        };
        let (schema, mut shares) =
            (Arc::new(Schema::new(types.iter().map(field).collect::<Vec<_>>())), Vec::new());
        for ((weight, planned), columns) in [-1, 1].into_iter().zip(comparison.scans).zip(columns) {
            shares.extend(
                scan::partitions(link.clone(), planned, schema.clone(), columns, 1)?
                    .into_iter()
                    .map(|share| (weight, share)),
            );
        }
        Ok(Self { shares, key, is_nested: types.iter().map(DataType::is_nested).collect() })
    }

    fn read(
        &self,
        session: &SessionContext,
    ) -> impl Stream<Item = Result<(i64, RecordBatch)>> + Unpin + use<> {
        let weighted = self.shares.iter().map(|&(weight, ref share)| {
            share.execute(session.task_ctx()).map_ok(move |batch| (weight, batch))
        });
        stream::iter(weighted.collect::<Vec<_>>()).flatten()
    }

    fn encode(&self, batch: RecordBatch) -> Result<Encoded> {
        let arrays: Vec<_> = batch.columns().iter().map(with_one_nan).collect();
        let keys = sortable(
            self.key.iter().map(|&index| arrays[index].clone()).collect(),
            batch.num_rows(),
        )?;
        Ok(Encoded { keys, rows: sortable(arrays, batch.num_rows())?, batch })
    }

    /// In the order of their values. Those that would make the result too large are left out.
    async fn fetch(
        &self,
        mut batches: impl Stream<Item = Result<(i64, RecordBatch)>> + Unpin,
        chosen: &[Chosen],
    ) -> Result<Vec<RowChange>> {
        let mut wanted: HashSet<_> = chosen.iter().flat_map(|(rows, _)| rows).flatten().collect();
        let (mut found, mut budget) = (HashMap::new(), Budget::new());
        while !wanted.is_empty()
            && let Some((_, batch)) = batches.try_next().await?
        {
            let Encoded { batch, keys, rows } = self.encode(batch)?;
            for (index, (key, row)) in keys.into_iter().zip(rows).enumerate() {
                let Some(hash) = wanted.take(&hash(&row)) else { continue };
                let value = |(array, &is_nested): (&ArrayRef, _)| {
                    let own = cell(array, index)?;
                    Ok(own
                        .as_str()
                        .filter(|_| is_nested)
                        .and_then(|json| json.parse().ok())
                        .unwrap_or(own))
                };
                let cells = batch
                    .columns()
                    .iter()
                    .zip(&self.is_nested)
                    .map(value)
                    .collect::<Result<Vec<Value>>>()?;
                if budget.admits(&cells) {
                    found.insert(hash, Shown { key, row, cells });
                } else {
                    wanted.clear();
                }
            }
        }
        let is_whole =
            |(rows, _): &&Chosen| rows.iter().flatten().all(|hash| found.contains_key(hash));
        let mut sample: Vec<_> = chosen
            .iter()
            .filter(is_whole)
            .map(|(rows, count)| (rows.map(|hash| found.get(&hash?)), *count))
            .collect();
        sample.sort_by_key(|([old, new], _)| old.or(*new).map(|shown| (&shown.key, &shown.row)));
        let cells = |shown: Option<&Shown>| shown.map(|shown| shown.cells.clone());
        Ok(sample
            .into_iter()
            .map(|([old, new], count)| RowChange { before: cells(old), after: cells(new), count })
            .collect())
    }
}
