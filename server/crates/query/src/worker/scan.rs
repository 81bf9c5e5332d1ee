//! The rows of a planned scan, as DataFusion takes them.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{BooleanArray, RecordBatch, RecordBatchOptions, new_null_array};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::runtime::SpawnedTask;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use morag_tables::{DeleteForm, Scan};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::columns::Column;
use super::deletes::Deletes;
use super::link::Link;
use super::parquet_file::ParquetFile;
use super::{Result, cells, failure};
use crate::invalid;

/// How many files each partition opens ahead.
const LOOKAHEAD: usize = 4;

#[derive(Debug)]
struct Reader {
    link: Arc<Link>,
    scan: Scan,
    schema: SchemaRef,
    columns: Vec<Option<Column>>,
    compared: Vec<Column>,
    names: Arc<HashMap<i32, Vec<String>>>,
    deletes: Vec<OnceCell<Arc<Deletes>>>,
}

#[derive(Debug)]
struct Share {
    reader: Arc<Reader>,
    files: Vec<usize>,
}

/// `columns` has one for each field of `schema`, or `None` for nulls. A nested one whose field is text becomes JSON.
pub fn partitions(
    link: Arc<Link>,
    scan: Scan,
    schema: SchemaRef,
    columns: Vec<Option<Column>>,
    most: usize,
) -> Result<Vec<Arc<dyn PartitionStream>>> {
    if let Some((column, kind)) =
        columns.iter().flatten().find_map(|column| Some((column, column.unreadable_type()?)))
    {
        return Err(failure(invalid(format!(
            "Morag cannot read the type {kind} of the column {}; leave it out",
            column.field.name()
        ))));
    }
    let (mut names, total) = (HashMap::new(), scan.files.len());
    scan.name_mapping.iter().for_each(|mapping| flatten(mapping, &mut names));
    let compared = scan.equality_fields.iter().map(Column::of).collect();
    let deletes = scan.deletes.iter().map(|_| OnceCell::new()).collect();
    let reader =
        Arc::new(Reader { link, scan, schema, columns, compared, names: names.into(), deletes });
    let count = total.clamp(1, most.max(1));
    let share = |first| {
        Arc::new(Share { reader: reader.clone(), files: (first..total).step_by(count).collect() })
            as _
    };
    Ok((0..count).map(share).collect())
}

fn flatten(mapping: &Value, names: &mut HashMap<i32, Vec<String>>) {
    for field in mapping.as_array().into_iter().flatten() {
        let own = field["names"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|name| Some(name.as_str()?.to_owned()));
        names.extend(field["field-id"].as_i64().map(|id| (id as i32, own.collect())));
        flatten(&field["fields"], names);
    }
}

impl PartitionStream for Share {
    fn schema(&self) -> &SchemaRef {
        &self.reader.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let reader = self.reader.clone();
        // As tasks, they go on while the file before is read. One that stood still could hold up
        // another share that waits for the same deletes.
        let files = stream::iter(self.files.clone()).map(move |index| {
            let opening = SpawnedTask::spawn(reader.clone().open(index));
            async { opening.await.map_err(|error| failure(invalid(error)))? }
        });
        Box::pin(RecordBatchStreamAdapter::new(
            self.schema().clone(),
            files.buffered(LOOKAHEAD).try_flatten(),
        ))
    }
}

impl Reader {
    async fn open(
        self: Arc<Self>,
        index: usize,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let (file, mut deletes) = (&self.scan.files[index], Vec::new());
        for &own in &file.deletes {
            let load = || async {
                Deletes::load(&self.link, &self.scan.deletes[own], &self.compared)
                    .await
                    .map(Arc::new)
            };
            deletes.push(self.deletes[own].get_or_try_init(load).await?.clone());
        }
        let mut wanted: Vec<_> = self.columns.iter().flatten().cloned().collect();
        let shown = wanted.len();
        if file
            .deletes
            .iter()
            .any(|&own| matches!(self.scan.deletes[own].form, DeleteForm::Values { .. }))
        {
            wanted.extend(self.compared.iter().cloned());
        }
        let source =
            ParquetFile { link: self.link.clone(), path: file.path.clone(), bytes: file.bytes };
        let (batches, mut position) =
            (source.rows(wanted, self.names.clone(), file.constants.clone()).await?, 0);

        let rows = batches.map(move |batch| {
            let (rows, arrays) = batch?;
            let mut own = arrays.iter();
            let columns = self.columns.iter().zip(self.schema.fields()).map(|(column, field)| {
                match column.as_ref().and_then(|_| own.next()) {
                    None => Ok(new_null_array(field.data_type(), rows)),
                    Some(array) if array.data_type() == field.data_type() => Ok(array.clone()),
                    Some(nested) => cells::as_json_text(nested),
                }
            });
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            let batch = RecordBatch::try_new_with_options(
                self.schema.clone(),
                columns.collect::<Result<_>>()?,
                &options,
            )?;
            let mut keep = vec![true; rows];
            for delete in &deletes {
                delete.apply(
                    &self.scan.files[index].path,
                    position,
                    &self.compared,
                    &arrays[shown..],
                    &mut keep,
                )?;
            }
            position += rows as u64;
            Ok(if deletes.is_empty() {
                batch
            } else {
                filter_record_batch(&batch, &BooleanArray::from(keep))?
            })
        });
        Ok(rows.boxed())
    }
}
