//! Copying a whole database, row by row, in a form that suits either kind.

use serde::{Deserialize, Serialize};

use crate::db::{Param, Row, Statement, Transaction, sql};
use crate::{Result, Store, StoreError};

/// One value of a row. As in `encoding`, this type is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Cell {
    Integer(Option<i64>),
    Text(String),
    Bytes(Option<serde_bytes::ByteBuf>),
    Boolean(bool),
}

#[derive(Clone, Copy)]
enum Kind {
    Integer,
    Text,
    Bytes,
    Boolean,
}

struct Table {
    name: &'static str,
    /// How many of the first columns make the primary key.
    key_len: usize,
    columns: &'static [(&'static str, Kind)],
}

macro_rules! tables {
    ($($name:ident($key_len:literal): $($column:ident $kind:ident),+;)+) => {
        &[$(Table { name: stringify!($name), key_len: $key_len, columns: &[$((stringify!($column), Kind::$kind)),+] }),+]
    };
}

/// Every table, each after those that it refers to.
const TABLES: &[Table] = tables! {
    repositories(1): id Integer, name Text, default_branch Text, warehouses Text,
        access_version Integer, created_at Integer;
    objects(2): repository_id Integer, hash Bytes, body Bytes;
    refs(2): repository_id Integer, name Text, kind Text, head Bytes, is_protected Boolean,
        updated_at Integer, lease Text;
    reflog(1): id Integer, repository_id Integer, name Text, kind Text, action Text,
        old_head Bytes, new_head Bytes, actor Text, moved_at Integer;
    accounts(1): id Integer, name Text, kind Text, is_admin Boolean, is_disabled Boolean,
        password_hash Text, external_id Bytes, claimed_groups Text, claimed_at Integer,
        created_at Integer;
    account_groups(1): name Text, created_at Integer;
    memberships(2): account_id Integer, group_name Text;
    rules(1): id Integer, repository_id Integer, subject Text, effect Text, role Text,
        ref_pattern Text, key_pattern Text, created_by Text, created_at Integer;
    protections(2): repository_id Integer, ref_pattern Text, created_by Text, created_at Integer;
    tokens(1): id Integer, repository_id Integer, owner_id Integer, name Text, secret_hash Bytes,
        old_secret_hash Bytes, old_secret_expires_at Integer, created_at Integer,
        expires_at Integer, revoked_at Integer, last_used_at Integer;
    token_grants(2): token_id Integer, position Integer, role Text, ref_pattern Text, key_pattern Text;
    sessions(1): secret_hash Bytes, account_id Integer, token_id Integer, expires_at Integer;
    sign_in_links(1): account_id Integer, secret_hash Bytes, expires_at Integer;
    audit_log(1): id Integer, happened_at Integer, kind Text, actor Text, repository Text,
        action Text, target Text, detail Text;
    commit_aliases(2): repository_id Integer, alias Bytes, hash Bytes;
    locations(3): location Text, repository_id Integer, content_id Text;
    settings(2): repository_id Integer, name Text, value Text;
    idempotency_keys(2): repository_id Integer, key_hash Bytes, request_hash Bytes, outcome Bytes,
        created_at Integer;
};

const ROWS_PER_CHUNK: i64 = 2000;

/// Reads the database as it was at one moment, while servers go on writing.
pub struct Backup {
    snapshot: Transaction,
    remaining: &'static [Table],
    last_key: Option<Vec<Cell>>,
}

/// Fills an empty database. Nothing is kept unless `finish` succeeds.
pub struct Restore {
    transaction: Transaction,
    store: Store,
}

impl Store {
    pub async fn begin_backup(&self) -> Result<Backup> {
        Ok(Backup {
            snapshot: self.db().begin_snapshot().await?,
            remaining: TABLES,
            last_key: None,
        })
    }

    pub async fn begin_restore(&self) -> Result<Restore> {
        let mut transaction = self.db().begin().await?;
        for table in TABLES {
            if !transaction
                .run(sql("SELECT 1 FROM ").push(table.name).push(" LIMIT 1"))
                .await?
                .is_empty()
            {
                return Err(StoreError::NotEmpty);
            }
        }
        Ok(Restore { transaction, store: self.clone() })
    }
}

impl Backup {
    /// The next rows, encoded, with the name of their table.
    pub async fn next_chunk(&mut self) -> Result<Option<(&'static str, Vec<u8>)>> {
        while let [table, rest @ ..] = self.remaining {
            let key = &table.columns[..table.key_len];
            let mut select = names(sql("SELECT "), table.columns).push(" FROM ").push(table.name);
            if let Some(last) = self.last_key.take() {
                select = names(select.push(" WHERE ("), key).push(") > ").list(last);
            }
            let select =
                names(select.push(" ORDER BY "), key).push(" LIMIT ").list([ROWS_PER_CHUNK]);
            let rows = self.snapshot.run(select).await?;
            let rows = rows.iter().map(|row| cells(table, row)).collect::<Result<Vec<_>>>()?;
            match rows.last() {
                Some(last) => self.last_key = Some(last[..table.key_len].to_vec()),
                None => {
                    self.remaining = rest;
                    continue;
                }
            }
            return Ok(Some((
                table.name,
                postcard::to_allocvec(&rows).map_err(StoreError::damaged)?,
            )));
        }
        Ok(None)
    }
}

impl Restore {
    /// Takes chunks in the order in which `Backup` gave them.
    pub async fn add_chunk(&mut self, table: &str, bytes: &[u8]) -> Result<()> {
        let bad = || StoreError::BadBackup(format!("the rows of {table:?} cannot be read"));
        let table = TABLES.iter().find(|known| known.name == table).ok_or_else(bad)?;
        let rows: Vec<Vec<Cell>> = postcard::from_bytes(bytes).map_err(|_| bad())?;
        if rows.iter().any(|row| row.len() != table.columns.len()) {
            return Err(bad());
        }
        let head =
            || names(sql("INSERT INTO ").push(table.name).push(" ("), table.columns).push(")");
        self.transaction.insert_with(head, rows, "").await
    }

    pub async fn finish(mut self) -> Result<()> {
        // SQLite's counters follow explicit IDs by themselves.
        if matches!(self.transaction, Transaction::Postgres(_)) {
            for table in TABLES.iter().filter(|table| table.columns[0].0 == "id") {
                let advance = sql("SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM ");
                self.transaction.run(advance.push(table.name).bind(table.name)).await?;
            }
        }
        self.transaction.commit().await?;
        // Closing makes SQLite fold its log into the database file.
        self.store.close().await;
        Ok(())
    }
}

fn names(statement: Statement, columns: &[(&'static str, Kind)]) -> Statement {
    let separators = std::iter::once("").chain(std::iter::repeat(", "));
    separators
        .zip(columns)
        .fold(statement, |statement, (separator, (name, _))| statement.push(separator).push(name))
}

fn cells(table: &Table, row: &Row) -> Result<Vec<Cell>> {
    let cell = |&(name, kind): &(&str, Kind)| {
        Ok(match kind {
            Kind::Integer => Cell::Integer(row.get(name)?),
            Kind::Text => Cell::Text(row.get(name)?),
            Kind::Bytes => Cell::Bytes(row.get::<Option<Vec<u8>>>(name)?.map(Into::into)),
            Kind::Boolean => Cell::Boolean(row.get(name)?),
        })
    };
    table.columns.iter().map(cell).collect()
}

impl From<Cell> for Param {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Integer(value) => Self::Integer(value),
            Cell::Text(value) => Self::Text(value),
            Cell::Bytes(value) => Self::Bytes(value.map(serde_bytes::ByteBuf::into_vec)),
            Cell::Boolean(value) => Self::Boolean(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DatabaseLocation;

    #[tokio::test]
    async fn a_backup_has_every_column_of_every_table() {
        let dir = tempfile::TempDir::new().unwrap();
        let store = Store::open(&DatabaseLocation::Sqlite(dir.path().join("db"))).await.unwrap();
        let schema = sql(
            "SELECT t.name || '.' || c.name AS path FROM sqlite_schema t, pragma_table_info(t.name) c \
            WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', 'morag_migrations') ORDER BY path",
        );
        let actual: Vec<String> = store
            .db()
            .fetch(schema)
            .await
            .unwrap()
            .iter()
            .map(|row| row.get("path").unwrap())
            .collect();

        let mut listed: Vec<_> = TABLES
            .iter()
            .flat_map(|t| t.columns.iter().map(|(name, _)| format!("{}.{name}", t.name)))
            .collect();
        listed.sort();
        assert_eq!(listed, actual);
    }
}
