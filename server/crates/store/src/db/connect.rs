//! Where the database is, and connecting to it with durable settings.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection};

use super::{Database, Pool, migrate};
use crate::{Result, StoreError};

const READERS: u32 = 8;
const POSTGRES_WRITERS: u32 = 8;
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub enum DatabaseLocation {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl FromStr for DatabaseLocation {
    type Err = StoreError;

    /// Errors never quote the URL, which may hold a password.
    fn from_str(url: &str) -> Result<Self> {
        let bad = |cause: &str| StoreError::BadDatabaseUrl(cause.to_owned());
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => match url.parse() {
                Ok(options) => Ok(Self::Postgres(Box::new(options))),
                Err(error) => Err(bad(&sqlx::Error::to_string(&error))),
            },
            Some(("sqlite", path)) => match path.strip_prefix("//").unwrap_or(path) {
                "" | ":memory:" => {
                    Err(bad("SQLite needs a file, as in sqlite:///var/lib/morag.db"))
                }
                path if path.contains('?') => Err(bad("a SQLite URL takes no options")),
                path => Ok(Self::Sqlite(path.into())),
            },
            _ => Err(bad("it must start with postgres:// or sqlite://")),
        }
    }
}

impl fmt::Display for DatabaseLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "SQLite at {}", path.display()),
            Self::Postgres(options) => {
                let database = options.get_database().unwrap_or(options.get_username());
                write!(f, "PostgreSQL at {}:{}/{database}", options.get_host(), options.get_port())
            }
        }
    }
}

impl Database {
    pub async fn open(location: &DatabaseLocation) -> Result<Self> {
        match location {
            DatabaseLocation::Sqlite(path) => open_sqlite(path.clone()).await,
            DatabaseLocation::Postgres(options) => open_postgres((**options).clone()).await,
        }
    }
}

async fn open_sqlite(path: PathBuf) -> Result<Database> {
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(PATIENCE)
        .disable_statement_logging();
    let mut connection = options.connect().await?;
    let migrated = migrate::sqlite(&mut connection).await;
    connection.close().await?;
    migrated?;

    let pool = |size| {
        let pool = SqlitePoolOptions::new().max_connections(size).acquire_timeout(PATIENCE);
        Pool::Sqlite(pool.test_before_acquire(false).connect_lazy_with(options.clone()))
    };
    // SQLite has one write lock, and a pool queues for it more fairly than SQLite does.
    Ok(Database { readers: pool(READERS), writers: pool(1) })
}

async fn open_postgres(options: PgConnectOptions) -> Result<Database> {
    // A server tuned for speed must not turn an acknowledged commit into a maybe.
    const REQUIRE_DURABILITY: &str = "SELECT set_config('synchronous_commit', 'on', false) \
        WHERE current_setting('synchronous_commit') = 'off'";

    let options = options.disable_statement_logging();
    // A pool would retry a refused connection and then report only a time-out.
    let mut connection = tokio::time::timeout(PATIENCE, options.connect())
        .await
        .map_err(|_| sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))??;
    let migrated = migrate::postgres(&mut connection).await;
    connection.close().await?;
    migrated?;

    let pool = |size| PgPoolOptions::new().max_connections(size).acquire_timeout(PATIENCE);
    let writers = pool(POSTGRES_WRITERS).after_connect(|connection, _| {
        Box::pin(async { sqlx::query(REQUIRE_DURABILITY).execute(connection).await.map(drop) })
    });
    Ok(Database {
        readers: Pool::Postgres(pool(READERS).connect_lazy_with(options.clone())),
        writers: Pool::Postgres(writers.connect_lazy_with(options)),
    })
}
