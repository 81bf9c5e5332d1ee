//! A demo client: Apache's Rust Iceberg client for tables, and Morag's API for branches.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use iceberg::io::LocalFsStorageFactory;
use iceberg::spec::{
    DataFile, DataFileFormat, Literal, PartitionKey, PrimitiveType, Struct, Transform,
    UnboundPartitionSpec,
};
use iceberg::table::Table;
use iceberg::transaction::{AddColumn, ApplyTransactionAction, Transaction};
use iceberg::writer::base_writer::data_file_writer::DataFileWriterBuilder;
use iceberg::writer::file_writer::ParquetWriterBuilder;
use iceberg::writer::file_writer::location_generator::{
    DefaultFileNameGenerator, DefaultLocationGenerator,
};
use iceberg::writer::file_writer::rolling_writer::RollingFileWriterBuilder;
use iceberg::writer::{IcebergWriter, IcebergWriterBuilder};
use iceberg::{Catalog, CatalogBuilder, TableCreation, TableIdent};
use iceberg_catalog_rest::{RestCatalog, RestCatalogBuilder};
use morag_model::{CreateRef, Merge, RefKind, RefName, Reference, RepoName, Revert, WriteReport};
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use super::shop::DemoTable;
use crate::client::Client;

pub struct Pipeline {
    url: String,
    token: String,
    morag: Client,
}

impl Pipeline {
    pub fn new(url: &str, token: String) -> Result<Self> {
        Ok(Self {
            morag: Client::new(url, Some(&token), RepoName::default())?,
            url: url.to_owned(),
            token,
        })
    }

    /// Starts from `main`.
    pub async fn create_ref(&self, kind: RefKind, name: &str) -> Result<()> {
        self.morag
            .post::<Reference>("/refs", &CreateRef { name: name.parse()?, kind, from: None })
            .await
            .map(drop)
    }

    pub async fn delete_branch(&self, name: &str) -> Result<()> {
        self.morag.delete(&format!("/refs/{name}"), &()).await.map(drop)
    }

    pub async fn merge(&self, source: &str) -> Result<()> {
        let request = Merge::new(source.parse()?, RefName::main());
        self.morag.post::<WriteReport>("/merge", &request).await.map(drop)
    }

    pub async fn revert_head(&self, message: &str) -> Result<()> {
        let (on, message) = (RefName::main(), Some(message.to_owned()));
        let request = Revert {
            commit: on.clone().into(),
            on,
            message,
            reason: None,
            resolutions: Default::default(),
            expected_head: None,
            dry_run: false,
        };
        self.morag.post::<WriteReport>("/revert", &request).await.map(drop)
    }

    pub async fn create_table(&self, branch: &str, table: &DemoTable) -> Result<()> {
        let (catalog, name) = (self.catalog(branch).await?, identifier(table)?);
        if !catalog.namespace_exists(name.namespace()).await? {
            catalog.create_namespace(name.namespace(), HashMap::new()).await?;
        }
        let schema: iceberg::spec::Schema = serde_json::from_value((table.schema)())?;
        let mut spec = UnboundPartitionSpec::builder();
        if let Some(column) = table.partitioned_by_day {
            let source =
                schema.field_id_by_name(column).context("the partition column is missing")?;
            spec = spec.add_partition_field(source, format!("{column}_day"), Transform::Day)?;
        }
        let creation = TableCreation::builder()
            .name(name.name().to_owned())
            .schema(schema)
            .partition_spec(spec.build())
            .properties([("comment".to_owned(), table.comment.to_owned())]);
        catalog.create_table(name.namespace(), creation.build()).await?;
        Ok(())
    }

    /// For a partitioned table, all rows must be of `day`.
    pub async fn append(
        &self,
        branch: &str,
        table: &DemoTable,
        day: Option<NaiveDate>,
        rows: &[Value],
    ) -> Result<()> {
        let catalog = self.catalog(branch).await?;
        let table = catalog.load_table(&identifier(table)?).await?;
        let transaction = Transaction::new(&table);
        let append =
            transaction.fast_append().add_data_files(write_parquet(&table, day, rows).await?);
        append.apply(transaction)?.commit(&catalog).await?;
        Ok(())
    }

    pub async fn add_column(&self, branch: &str, table: &DemoTable, name: &str) -> Result<()> {
        let catalog = self.catalog(branch).await?;
        let transaction = Transaction::new(&catalog.load_table(&identifier(table)?).await?);
        let change = transaction
            .update_schema()
            .add_column(AddColumn::optional(name, PrimitiveType::String.into()));
        change.apply(transaction)?.commit(&catalog).await?;
        Ok(())
    }

    async fn catalog(&self, branch: &str) -> Result<RestCatalog> {
        let settings = [
            ("uri", format!("{}/iceberg/{branch}", self.url)),
            ("token", self.token.clone()),
            ("rest.auth.type", "oauth2".to_owned()),
        ];
        let builder = RestCatalogBuilder::default()
            .with_client(self.morag.http().clone())
            .with_storage_factory(Arc::new(LocalFsStorageFactory));
        Ok(builder
            .load("morag", settings.map(|(name, value)| (name.to_owned(), value)).into())
            .await?)
    }
}

fn identifier(table: &DemoTable) -> Result<TableIdent> {
    Ok(TableIdent::from_strs(table.name.split('.'))?)
}

async fn write_parquet(
    table: &Table,
    day: Option<NaiveDate>,
    rows: &[Value],
) -> Result<Vec<DataFile>> {
    let metadata = table.metadata();
    let schema = metadata.current_schema();
    let arrow_schema = Arc::new(iceberg::arrow::schema_to_arrow_schema(schema)?);
    let mut decoder =
        arrow_json::ReaderBuilder::new(arrow_schema).with_batch_size(rows.len()).build_decoder()?;
    decoder.serialize(rows)?;

    let partition = day.map(|day| {
        let value = Struct::from_iter([Some(Literal::date(day.to_epoch_days()))]);
        PartitionKey::new((**metadata.default_partition_spec()).clone(), schema.clone(), value)
    });
    let files = RollingFileWriterBuilder::new_with_default_file_size(
        ParquetWriterBuilder::new(WriterProperties::default(), schema.clone()),
        table.file_io().clone(),
        DefaultLocationGenerator::new(metadata)?,
        DefaultFileNameGenerator::new(
            format!("{:032x}", rand::random::<u128>()),
            None,
            DataFileFormat::Parquet,
        ),
    );
    let mut writer = DataFileWriterBuilder::new(files).build(partition).await?;
    writer.write(decoder.flush()?.context("there are no rows to write")?).await?;
    Ok(writer.close().await?)
}
