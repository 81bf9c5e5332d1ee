//! `morag backup` and `morag restore`, which work on the database, not through a server.
//!
//! A backup is a ZIP file of chunks of rows, and `morag-backup.json`, which lists
//! them. ZIP's checksums and its index at the end reveal damage.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use morag_catalog::{DatabaseLocation, SCHEMA_VERSION};
use morag_model::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::cli::Output;
use crate::serve::DatabaseArgs;

const MANIFEST: &str = "morag-backup.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Args)]
pub struct BackupArgs {
    /// The backup, a ZIP file
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    schema_version: usize,
    taken_at: Timestamp,
    /// The table of each chunk.
    chunks: Vec<String>,
}

fn chunk_name(index: usize) -> String {
    format!("rows/{index:08}")
}

impl BackupArgs {
    pub async fn back_up(self, out: Output) -> Result<()> {
        let (database, file) = (self.database.resolve_existing()?, self.file);
        ensure!(!file.exists(), "{} already exists", file.display());
        let partial = file.with_added_extension(format!("partial-{}", std::process::id()));
        let written = write_backup(&database, &partial)
            .await
            .and_then(|manifest| Ok(fs::rename(&partial, &file).map(|()| manifest)?));
        let manifest = written.inspect_err(|_| drop(fs::remove_file(&partial)));
        let manifest =
            manifest.with_context(|| format!("cannot back up {database} to {}", file.display()))?;
        out.show(&json!({"taken_at": manifest.taken_at}), |_| {
            vec![format!("Backed up {database} to {}", file.display())]
        })
    }

    pub async fn restore(self, out: Output) -> Result<()> {
        let (database, file) = (self.database.resolve()?, self.file);
        let manifest = restore(&file, &database)
            .await
            .with_context(|| format!("cannot restore {}", file.display()))?;
        out.show(&json!({"taken_at": manifest.taken_at}), |_| {
            vec![format!("Restored the backup of {} into {database}", manifest.taken_at.readable())]
        })
    }
}

async fn write_backup(database: &DatabaseLocation, path: &Path) -> Result<Manifest> {
    // It holds all history, and the hashes of tokens.
    let mut zip =
        ZipWriter::new(OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?);
    let mut manifest = Manifest {
        format_version: FORMAT_VERSION,
        schema_version: SCHEMA_VERSION,
        taken_at: Timestamp::now(),
        chunks: Vec::new(),
    };
    let mut backup = morag_catalog::begin_backup(database).await?;
    while let Some((table, rows)) = backup.next_chunk().await? {
        zip.start_file(chunk_name(manifest.chunks.len()), SimpleFileOptions::default())?;
        zip.write_all(&rows)?;
        manifest.chunks.push(table.to_owned());
    }
    ensure!(!manifest.chunks.is_empty(), "no server has used this database");
    zip.start_file(MANIFEST, SimpleFileOptions::default())?;
    serde_json::to_writer(&mut zip, &manifest)?;
    zip.finish()?.sync_all()?;
    Ok(manifest)
}

async fn restore(path: &Path, database: &DatabaseLocation) -> Result<Manifest> {
    let mut zip = ZipArchive::new(File::open(path)?).context("it is not a whole ZIP file")?;
    let mut read = |name: &str| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        zip.by_name(name)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let manifest = read(MANIFEST).and_then(|json| Ok(serde_json::from_slice::<Value>(&json)?));
    let manifest = manifest.context("it is not a Morag backup")?;
    // Checked first, since a later format may have other fields.
    let is_known = manifest["format_version"] == FORMAT_VERSION
        && manifest["schema_version"] == SCHEMA_VERSION;
    ensure!(is_known, "a newer release of Morag wrote it; upgrade Morag");
    let manifest: Manifest = serde_json::from_value(manifest).context("it is damaged")?;
    let mut chunk = |index| read(&chunk_name(index)).context("it is damaged");
    // All of it is checked before the database is so much as created.
    (0..manifest.chunks.len()).try_for_each(|index| chunk(index).map(drop))?;

    if let DatabaseLocation::Sqlite(file) = database {
        file.parent().map(fs::create_dir_all).transpose()?;
    }
    let mut restore = morag_catalog::begin_restore(database).await?;
    for (index, table) in manifest.chunks.iter().enumerate() {
        restore.add_chunk(table, &chunk(index)?).await?;
    }
    restore.finish().await?;
    Ok(manifest)
}
