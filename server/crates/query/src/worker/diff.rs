//! The rows that two scans do not have in common, with duplicates counted.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::catalog::streaming::StreamingTable;
use datafusion::prelude::SessionContext;
use futures::TryStreamExt;
use morag_model::{RowChange, RowDiff};
use morag_tables::RowComparison;
use serde_json::Value;

use super::cells::{Budget, cell};
use super::columns::Column;
use super::link::Link;
use super::{Result, scan};

/// A row, and how many more of it the new side has than the old.
struct Surplus {
    batch: Arc<RecordBatch>,
    index: usize,
    count: i64,
}

struct Tally {
    diff: RowDiff,
    limit: usize,
    budget: Budget,
    is_nested: Vec<bool>,
}

pub async fn run(
    session: &SessionContext,
    link: Arc<Link>,
    comparison: RowComparison,
    key: &[usize],
    limit: usize,
) -> Result<RowDiff> {
    let sides = [0, 1].map(|side| {
        comparison
            .columns
            .iter()
            .map(|column| column.fields[side].as_ref().map(Column::of))
            .collect::<Vec<_>>()
    });
    let types: Vec<_> =
        sides[1].iter().flatten().map(|column| column.field.data_type().clone()).collect();
    // Not every nested type can be grouped by.
    let field = |(index, own): (usize, &DataType)| {
        Field::new(
            format!("c{index}"),
            if own.is_nested() { DataType::Utf8 } else { own.clone() },
            true,
        )
    };
    let schema = Arc::new(Schema::new(types.iter().enumerate().map(field).collect::<Vec<_>>()));
    for ((name, planned), columns) in ["old", "new"].into_iter().zip(comparison.scans).zip(sides) {
        let shares = scan::partitions(
            link.clone(),
            planned,
            schema.clone(),
            columns,
            session.copied_config().target_partitions(),
        )?;
        session.register_table(name, Arc::new(StreamingTable::try_new(schema.clone(), shares)?))?;
    }

    let mut batches = session.sql(&query(types.len(), key)).await?.execute_stream().await?;
    let keys = RowConverter::new(
        key.iter().map(|&index| SortField::new(schema.field(index).data_type().clone())).collect(),
    )?;
    let mut tally = Tally {
        diff: RowDiff::default(),
        limit,
        budget: Budget::new(),
        is_nested: types.iter().map(DataType::is_nested).collect(),
    };
    // Rows of one key come together. Only one that was removed and one that was added make a changed row.
    let (mut group, mut group_key, mut group_size) = (Vec::new(), None, 0);
    while let Some(batch) = batches.try_next().await?.map(Arc::new) {
        let encoded = keys.convert_columns(
            &key.iter().map(|&index| batch.column(index).clone()).collect::<Vec<_>>(),
        )?;
        for (index, &count) in
            batch.column(types.len()).as_primitive::<Int64Type>().values().iter().enumerate()
        {
            let own_key = (!key.is_empty()).then(|| encoded.row(index).owned());
            if own_key.is_none() || own_key != group_key {
                tally.add(std::mem::take(&mut group))?;
                (group_key, group_size) = (own_key, 0);
            }
            group.push(Surplus { batch: batch.clone(), index, count });
            group_size += 1;
            if group_size > 2 {
                tally.add(std::mem::take(&mut group))?;
            }
        }
    }
    tally.add(group).map(|()| tally.diff)
}

/// `EXCEPT ALL` would miscount duplicates.
fn query(columns: usize, key: &[usize]) -> String {
    let name = |index: usize| format!("c{index}");
    let all: Vec<_> = (0..columns).map(name).collect();
    let listed: String = all.iter().map(|name| format!("{name}, ")).collect();
    let grouping =
        if all.is_empty() { String::new() } else { format!("GROUP BY {}", all.join(", ")) };
    let mut order: Vec<_> = key.iter().map(|&index| name(index)).collect();
    order.extend((!key.is_empty() || all.is_empty()).then(|| "n".to_owned()));
    order.extend((0..columns).filter(|index| !key.contains(index)).map(name));
    format!(
        "SELECT {listed}sum(w) AS n FROM (SELECT {listed}-1 AS w FROM old UNION ALL SELECT {listed}1 AS w FROM new) \
        {grouping} HAVING sum(w) <> 0 ORDER BY {}",
        order.join(", ")
    )
}

impl Tally {
    fn add(&mut self, group: Vec<Surplus>) -> Result<()> {
        if let [old @ Surplus { count: -1, .. }, new @ Surplus { count: 1, .. }] = &group[..] {
            self.diff.changed += 1;
            return self.show(Some(old), Some(new));
        }
        for row in &group {
            let total = if row.count < 0 { &mut self.diff.removed } else { &mut self.diff.added };
            *total += row.count.unsigned_abs();
            self.show((row.count < 0).then_some(row), (row.count > 0).then_some(row))?;
        }
        Ok(())
    }

    fn show(&mut self, old: Option<&Surplus>, new: Option<&Surplus>) -> Result<()> {
        self.diff.has_more |= self.diff.sample.len() == self.limit;
        if self.diff.has_more {
            return Ok(());
        }
        let cells = |row: &Surplus| {
            let value = |(array, &is_nested): (_, &bool)| {
                let own = cell(AsRef::as_ref(array), row.index)?;
                Ok(own
                    .as_str()
                    .filter(|_| is_nested)
                    .and_then(|json| json.parse().ok())
                    .unwrap_or(own))
            };
            row.batch
                .columns()
                .iter()
                .zip(&self.is_nested)
                .map(value)
                .collect::<Result<Vec<Value>>>()
        };
        let count = old.or(new).map_or(0, |row| row.count.unsigned_abs());
        let change = RowChange {
            before: old.map(cells).transpose()?,
            after: new.map(cells).transpose()?,
            count,
        };
        self.diff.has_more =
            !change.before.iter().chain(&change.after).all(|row| self.budget.admits(row));
        self.diff.sample.extend(Some(change).filter(|_| !self.diff.has_more));
        Ok(())
    }
}
