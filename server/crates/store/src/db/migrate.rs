//! Schema migrations. Never edit a released one: add the next to both lists.

use sqlx::migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator};
use sqlx::{PgConnection, SqlSafeStr, SqliteConnection};

use crate::{Result, StoreError};

const SQLITE: &[&str] = &[include_str!("../../migrations/sqlite/0001_initial.sql")];
const POSTGRES: &[&str] = &[include_str!("../../migrations/postgres/0001_initial.sql")];

pub const SCHEMA_VERSION: usize = SQLITE.len();

pub(super) async fn sqlite(connection: &mut SqliteConnection) -> Result<()> {
    run(SQLITE, connection).await
}

pub(super) async fn postgres(connection: &mut PgConnection) -> Result<()> {
    run(POSTGRES, connection).await
}

async fn run(scripts: &[&'static str], connection: &mut impl Migrate) -> Result<()> {
    let migrations = (1..).zip(scripts).map(|(version, script)| {
        let description = format!("schema version {version}").into();
        Migration::new(version, description, MigrationType::Simple, script.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    // The default name would collide with any other sqlx application in the database.
    migrator.dangerous_set_table_name("morag_migrations");
    migrator.run_direct(None, connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => StoreError::NewerRelease(format!(
            "it has schema version {version}, and this release knows up to {}",
            scripts.len()
        )),
        other => sqlx::Error::from(other).into(),
    })
}
