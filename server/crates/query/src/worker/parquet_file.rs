//! Reading a Parquet file through the server.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, TimeUnit};
use datafusion::error::DataFusionError;
use futures::future::{BoxFuture, try_join_all};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use morag_model::Problem;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, ParquetRecordBatchStreamBuilder, ProjectionMask};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use serde_json::Value;

use super::columns::{Column, Context};
use super::link::Link;
use super::{Result, failure};
use crate::invalid;

const BATCH_ROWS: i64 = 8192;
const BATCH_BYTES: i64 = 2 << 20;
const FOOTER_GUESS_BYTES: usize = 64 << 10;

pub struct ParquetFile {
    pub link: Arc<Link>,
    pub path: String,
    pub bytes: u64,
}

/// A count of rows, and an array for each column that was asked for.
pub type Rows = (usize, Vec<ArrayRef>);

impl AsyncFileReader for ParquetFile {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, parquet::errors::Result<Bytes>> {
        self.fetch(range).boxed()
    }

    fn get_byte_ranges(
        &mut self,
        ranges: Vec<Range<u64>>,
    ) -> BoxFuture<'_, parquet::errors::Result<Vec<Bytes>>> {
        try_join_all(ranges.into_iter().map(|range| self.fetch(range))).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, parquet::errors::Result<Arc<ParquetMetaData>>> {
        let (reader, bytes) =
            (ParquetMetaDataReader::new().with_prefetch_hint(Some(FOOTER_GUESS_BYTES)), self.bytes);
        async move { reader.load_and_finish(self, bytes).await.map(Arc::new) }.boxed()
    }
}

/// The server's own refusals pass as they are.
fn about(path: &str, error: impl std::error::Error + 'static) -> DataFusionError {
    let mut causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let problem = causes.find_map(|cause| cause.downcast_ref::<Problem>()).cloned();
    failure(problem.unwrap_or_else(|| invalid(format!("cannot read {path}: {error}"))))
}

/// In nanoseconds, Hive's and Spark's INT96 times would wrap around outside the years 1677 to 2262.
fn in_microseconds(field: &FieldRef, is_int96: &mut impl Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|inner| in_microseconds(inner, is_int96)).collect())
        }
        DataType::List(element) => DataType::List(in_microseconds(element, is_int96)),
        DataType::Map(entries, is_sorted) => {
            DataType::Map(in_microseconds(entries, is_int96), *is_sorted)
        }
        _ if is_int96.next() == Some(true) => DataType::Timestamp(TimeUnit::Microsecond, None),
        other => other.clone(),
    };
    Arc::new(Field::clone(field).with_data_type(data_type))
}

impl ParquetFile {
    async fn fetch(&self, range: Range<u64>) -> parquet::errors::Result<Bytes> {
        self.link
            .read(&self.path, range)
            .await
            .map_err(|error| ParquetError::External(error.into()))
    }

    async fn open(mut self) -> parquet::errors::Result<ParquetRecordBatchStreamBuilder<Self>> {
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let mut footer = ArrowReaderMetadata::load_async(&mut self, options).await?;
        let is_int96: Vec<_> = footer
            .parquet_schema()
            .columns()
            .iter()
            .map(|leaf| leaf.physical_type() == Type::INT96)
            .collect();
        if is_int96.contains(&true) {
            let mut leaves = is_int96.into_iter();
            let fields: Vec<_> = footer
                .schema()
                .fields()
                .iter()
                .map(|field| in_microseconds(field, &mut leaves))
                .collect();
            let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
            footer = ArrowReaderMetadata::try_new(footer.metadata().clone(), options)?;
        }
        Ok(ParquetRecordBatchStreamBuilder::new_with_metadata(self, footer))
    }

    /// Every row, in order.
    pub async fn rows(
        self,
        columns: Vec<Column>,
        names: Arc<HashMap<i32, Vec<String>>>,
        constants: Vec<(i32, Value)>,
    ) -> Result<BoxStream<'static, Result<Rows>>> {
        let path = self.path.clone();
        let builder = self.open().await.map_err(|error| about(&path, error))?;
        let groups = builder.metadata().row_groups().iter();
        let row_bytes = groups
            .map(|group| group.total_byte_size() / group.num_rows().max(1))
            .max()
            .unwrap_or(0);
        let fields = builder.schema().fields();
        if names.is_empty()
            && fields.iter().all(|field| !field.metadata().contains_key(PARQUET_FIELD_ID_META_KEY))
        {
            return Err(failure(invalid(format!(
                "{path} has no field IDs, and its table has no name mapping"
            ))));
        }
        let context = Context { names: &names, constants: &constants };
        let roots = ProjectionMask::roots(
            builder.parquet_schema(),
            columns.iter().filter_map(|column| column.position_in(fields, context)),
        );
        let batches = builder
            .with_projection(roots)
            .with_batch_size((BATCH_BYTES / row_bytes.max(1)).clamp(16, BATCH_ROWS) as usize)
            .build()
            .map_err(|error| about(&path, error))?;
        let rows = batches.map(move |batch| {
            let (batch, context) = (
                batch.map_err(|error| about(&path, error))?,
                Context { names: &names, constants: &constants },
            );
            let take = |column: &Column| {
                column.take_from(
                    batch.schema_ref().fields(),
                    batch.columns(),
                    batch.num_rows(),
                    context,
                )
            };
            Ok((batch.num_rows(), columns.iter().map(take).collect::<Result<_>>()?))
        });
        Ok(rows.boxed())
    }
}
