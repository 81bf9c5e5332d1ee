//! Statements with their parameters, and the rows that come back.

use std::fmt::{Display, Write};
use std::str::FromStr;

use morag_model::{CommitId, Timestamp};
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Decode, PgExecutor, Postgres, Row as _, Sqlite, SqliteExecutor, Type};

use crate::{Result, StoreError};

/// SQL text comes only from `&'static str`, so values cannot end up in it.
pub(crate) struct Statement {
    text: String,
    params: Vec<Param>,
}

pub(crate) enum Param {
    Integer(Option<i64>),
    Text(String),
    Bytes(Option<Vec<u8>>),
    Boolean(bool),
}

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

pub(crate) fn sql(text: &'static str) -> Statement {
    Statement { text: text.to_owned(), params: Vec::new() }
}

macro_rules! run {
    ($statement:expr, $executor:expr, $wrap:expr) => {{
        let mut query = sqlx::query(AssertSqlSafe($statement.text));
        for param in $statement.params {
            query = match param {
                Param::Integer(value) => query.bind(value),
                Param::Text(value) => query.bind(value),
                Param::Bytes(value) => query.bind(value),
                Param::Boolean(value) => query.bind(value),
            };
        }
        Ok(query.fetch_all($executor).await?.into_iter().map($wrap).collect())
    }};
}

impl Statement {
    /// Gives the next `$n` its value.
    pub fn bind(mut self, value: impl Into<Param>) -> Self {
        self.params.push(value.into());
        self
    }

    pub fn push(mut self, text: &'static str) -> Self {
        self.text.push_str(text);
        self
    }

    /// Appends the next `$n`, with this value. Bind every earlier one first.
    pub fn value(mut self, value: impl Into<Param>) -> Self {
        self.params.push(value.into());
        let _ = write!(self.text, "${}", self.params.len());
        self
    }

    /// Appends `($n, …)` with these values. Bind every earlier `$n` first.
    pub fn list<P: Into<Param>>(mut self, values: impl IntoIterator<Item = P>) -> Self {
        for (index, value) in values.into_iter().enumerate() {
            self.params.push(value.into());
            let separator = if index == 0 { "(" } else { ", " };
            let _ = write!(self.text, "{separator}${}", self.params.len());
        }
        self.push(")")
    }

    pub(super) async fn run_on_sqlite(self, on: impl SqliteExecutor<'_>) -> Result<Vec<Row>> {
        run!(self, on, Row::Sqlite)
    }

    pub(super) async fn run_on_postgres(self, on: impl PgExecutor<'_>) -> Result<Vec<Row>> {
        run!(self, on, Row::Postgres)
    }
}

macro_rules! params_from {
    ($($type:ty: $value:ident => $param:expr,)+) => {
        $(impl From<$type> for Param {
            fn from($value: $type) -> Self {
                $param
            }
        })+
    };
}

params_from! {
    i64: value => Self::Integer(Some(value)),
    Option<i64>: value => Self::Integer(value),
    bool: value => Self::Boolean(value),
    Timestamp: time => time.micros().into(),
    Option<Timestamp>: time => time.map(Timestamp::micros).into(),
    &str: text => Self::Text(text.to_owned()),
    Vec<u8>: bytes => Self::Bytes(Some(bytes)),
    [u8; 32]: hash => hash.to_vec().into(),
    Option<[u8; 32]>: hash => Self::Bytes(hash.map(Vec::from)),
    CommitId: id => id.0.into(),
    Option<CommitId>: id => Self::Bytes(id.map(|id| id.0.to_vec())),
}

impl Row {
    pub fn get<T>(&self, column: &str) -> Result<T>
    where
        T: Type<Sqlite>
            + Type<Postgres>
            + for<'r> Decode<'r, Sqlite>
            + for<'r> Decode<'r, Postgres>,
    {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(column)?,
            Self::Postgres(row) => row.try_get(column)?,
        })
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, column: &str) -> Result<T> {
        self.get::<String>(column)?.parse().map_err(StoreError::damaged)
    }

    pub fn time(&self, column: &str) -> Result<Timestamp> {
        self.get(column).map(Timestamp::from_micros)
    }

    pub fn optional_time(&self, column: &str) -> Result<Option<Timestamp>> {
        Ok(self.get::<Option<i64>>(column)?.map(Timestamp::from_micros))
    }

    pub fn hash(&self, column: &str) -> Result<[u8; 32]> {
        to_hash(self.get(column)?)
    }

    pub fn optional_commit(&self, column: &str) -> Result<Option<CommitId>> {
        self.get::<Option<Vec<u8>>>(column)?.map(|bytes| to_hash(bytes).map(CommitId)).transpose()
    }
}

fn to_hash(bytes: Vec<u8>) -> Result<[u8; 32]> {
    bytes.try_into().map_err(|_| StoreError::damaged("a hash is not 32 bytes long"))
}
