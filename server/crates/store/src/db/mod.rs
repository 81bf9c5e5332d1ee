//! SQLite and PostgreSQL behind one interface. Statements are written once,
//! in the SQL that both understand.

mod connect;
mod migrate;
mod statement;

use sqlx::{PgPool, Postgres, Sqlite, SqlitePool};

pub use connect::DatabaseLocation;
pub use migrate::SCHEMA_VERSION;
pub(crate) use statement::{Param, Row, Statement, sql};

use crate::{Result, StoreError};

/// Writers read history while they hold a transaction. With one pool for both,
/// they could take every connection and then wait for another.
pub(crate) struct Database {
    readers: Pool,
    writers: Pool,
}

enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Rolls back unless committed.
pub(crate) enum Transaction {
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

impl Database {
    pub async fn fetch(&self, statement: Statement) -> Result<Vec<Row>> {
        match &self.readers {
            Pool::Sqlite(pool) => statement.run_on_sqlite(pool).await,
            Pool::Postgres(pool) => statement.run_on_postgres(pool).await,
        }
    }

    pub async fn begin(&self) -> Result<Transaction> {
        Ok(match &self.writers {
            // Taking the write lock first means that what the transaction reads stays true.
            Pool::Sqlite(pool) => Transaction::Sqlite(pool.begin_with("BEGIN IMMEDIATE").await?),
            Pool::Postgres(pool) => Transaction::Postgres(pool.begin().await?),
        })
    }

    /// A transaction that only reads, and sees one moment throughout.
    pub async fn begin_snapshot(&self) -> Result<Transaction> {
        Ok(match &self.readers {
            Pool::Sqlite(pool) => Transaction::Sqlite(pool.begin().await?),
            Pool::Postgres(pool) => Transaction::Postgres(
                pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?,
            ),
        })
    }

    /// Runs one statement in a transaction of its own.
    pub async fn write(&self, statement: Statement) -> Result<Vec<Row>> {
        let mut transaction = self.begin().await?;
        let rows = transaction.run(statement).await?;
        transaction.commit().await?;
        Ok(rows)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

impl Pool {
    async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

impl Transaction {
    pub async fn run(&mut self, statement: Statement) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(transaction) => statement.run_on_sqlite(&mut **transaction).await,
            Self::Postgres(transaction) => statement.run_on_postgres(&mut **transaction).await,
        }
    }

    /// Runs a `SELECT`, and keeps other writers off its rows until the end.
    pub async fn lock(&mut self, select: Statement) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(_) => self.run(select).await,
            Self::Postgres(_) => self.run(select.push(" FOR NO KEY UPDATE")).await,
        }
    }

    /// The same, except that others may hold the rows in this way too.
    pub async fn lock_shared(&mut self, select: Statement) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(_) => self.run(select).await,
            Self::Postgres(_) => self.run(select.push(" FOR SHARE")).await,
        }
    }

    /// For changes that must not overlap although they have no row in common.
    pub async fn take_turn(&mut self) -> Result<()> {
        self.lock(sql("SELECT id FROM repositories ORDER BY id LIMIT 1")).await.map(drop)
    }

    /// Runs `head VALUES (…), (…) tail`, in as few statements as fit.
    pub async fn insert<const N: usize>(
        &mut self,
        head: &'static str,
        rows: Vec<[Param; N]>,
        tail: &'static str,
    ) -> Result<()> {
        self.insert_with(|| sql(head), rows, tail).await
    }

    pub async fn insert_with<R: IntoIterator<Item: Into<Param>>>(
        &mut self,
        head: impl Fn() -> Statement,
        rows: Vec<R>,
        tail: &'static str,
    ) -> Result<()> {
        const ROWS_PER_STATEMENT: usize = 200;
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let mut statement = head();
            for (index, row) in rows.by_ref().take(ROWS_PER_STATEMENT).enumerate() {
                statement = statement.push(if index == 0 { " VALUES " } else { ", " }).list(row);
            }
            self.run(statement.push(" ").push(tail)).await?;
        }
        Ok(())
    }

    /// Returns once the transaction is durable. A failure may be just the
    /// loss of the database's reply.
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(transaction) => transaction.commit().await,
            Self::Postgres(transaction) => transaction.commit().await,
        }
        .map_err(|error| StoreError::OutcomeUnknown(error.to_string()))
    }
}
