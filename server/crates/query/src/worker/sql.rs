//! One read-only query.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{MemoryCatalogProvider, MemorySchemaProvider, Session, TableProvider};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{
    BinaryExpr, Expr, Operator, TableProviderFilterPushDown, TableType,
};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::streaming::StreamingTableExec;
use datafusion::prelude::{SQLOptions, SessionContext};
use datafusion::sql::TableReference;
use futures::TryStreamExt;
use morag_model::{ResultColumn, SqlResult};
use morag_tables::{Filter, Limit};

use super::cells::{Budget, cell, type_name};
use super::columns::Column;
use super::dialect::{ONLY_QUERIES, check};
use super::link::Link;
use super::{Result, UNNAMED, failure, scan};
use crate::invalid;
use crate::wire::{Ask, Opened};

#[derive(Debug)]
struct Table {
    link: Arc<Link>,
    number: usize,
    columns: Vec<Column>,
}

pub async fn run(
    session: &SessionContext,
    link: Arc<Link>,
    text: &str,
    limit: usize,
) -> Result<SqlResult> {
    let state = session.state();
    let statement = state.sql_to_statement(text, &state.config_options().sql_parser.dialect)?;
    check(&statement)?;
    for name in state.resolve_table_references(&statement)? {
        match link.ask::<Opened>(Ask::Table(name.to_vec())).await {
            Ok(Opened { table, fields }) => {
                register(
                    session,
                    name,
                    Table {
                        link: link.clone(),
                        number: table,
                        columns: fields.iter().map(Column::of).collect(),
                    },
                )?;
            }
            Err(_)
                if name.schema().is_none()
                    && state.table_functions().contains_key(name.table()) => {}
            Err(error) => return Err(error),
        }
    }
    let plan = session.state().statement_to_plan(statement).await?;
    let read_only =
        SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
    read_only.verify_plan(&plan).map_err(|_| failure(invalid(ONLY_QUERIES)))?;

    let mut batches = session.execute_logical_plan(plan).await?.execute_stream().await?;
    let schema = batches.schema();
    let columns = schema.fields().iter().map(|field| ResultColumn {
        name: field.name().clone(),
        data_type: type_name(field.data_type()),
    });
    let (mut result, mut budget) =
        (SqlResult { columns: columns.collect(), ..SqlResult::default() }, Budget::new());
    while let Some(batch) = batches.try_next().await? {
        for index in 0..batch.num_rows() {
            let row = batch
                .columns()
                .iter()
                .map(|array| cell(array, index))
                .collect::<Result<Vec<_>>>()?;
            if result.rows.len() == limit || !budget.admits(&row) {
                return Ok(SqlResult { has_more: true, ..result });
            }
            result.rows.push(row);
        }
    }
    Ok(result)
}

fn register(session: &SessionContext, name: TableReference, table: Table) -> Result<()> {
    let (catalog_name, schema_name) =
        (name.catalog().unwrap_or(UNNAMED), name.schema().unwrap_or(UNNAMED));
    let catalog =
        session.catalog(catalog_name).unwrap_or_else(|| Arc::new(MemoryCatalogProvider::new()));
    if catalog.schema(schema_name).is_none() {
        catalog.register_schema(schema_name, Arc::new(MemorySchemaProvider::new()))?;
    }
    session.register_catalog(catalog_name, catalog);
    session.register_table(name, Arc::new(table)).map(drop)
}

impl Table {
    fn filter(&self, condition: &Expr) -> Option<Filter> {
        let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
        let (name, op, value) = match (&**left, &**right) {
            (Expr::Column(column), Expr::Literal(value, _)) => (&column.name, *op, value),
            (Expr::Literal(value, _), Expr::Column(column)) => (&column.name, op.swap()?, value),
            _ => return None,
        };
        let column = self.columns.iter().find(|column| {
            column.field.name() == name && *column.field.data_type() == value.data_type()
        })?;
        let limit = match value {
            ScalarValue::Int32(number) | ScalarValue::Date32(number) => {
                Limit::Int((*number)?.into())
            }
            ScalarValue::Int64(number)
            | ScalarValue::TimestampMicrosecond(number, _)
            | ScalarValue::TimestampNanosecond(number, _) => Limit::Int((*number)?),
            ScalarValue::Utf8(text) => Limit::Text(text.clone()?),
            _ => return None,
        };
        let lower =
            matches!(op, Operator::Eq | Operator::Gt | Operator::GtEq).then(|| limit.clone());
        let upper = matches!(op, Operator::Eq | Operator::Lt | Operator::LtEq).then_some(limit);
        Some(Filter { field_id: column.id, lower, upper })
    }
}

#[async_trait::async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        Schema::new(self.columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>())
            .into()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; filters.len()])
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let filters = filters.iter().filter_map(|condition| self.filter(condition)).collect();
        let planned = self.link.ask(Ask::Scan { table: self.number, filters }).await?;
        let wanted = projection.cloned().unwrap_or_else(|| (0..self.columns.len()).collect());
        let schema = Arc::new(self.schema().project(&wanted)?);
        let columns = wanted.iter().map(|&index| self.columns.get(index).cloned()).collect();
        let shares = scan::partitions(
            self.link.clone(),
            planned,
            schema.clone(),
            columns,
            state.config().target_partitions(),
        )?;
        Ok(Arc::new(StreamingTableExec::try_new(schema, shares, None, [], false, None)?))
    }
}
