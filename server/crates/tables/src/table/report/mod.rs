//! A snapshot's files, for people to look at. Only manifests are read, and only so many.

mod statistics;

use std::collections::HashMap;

use morag_model::{
    FileContent, FileReport, FileSummary, ManifestSummary, Problem, ProblemCode, SmallFiles,
    SnapshotId,
};

use super::files::{ColumnTypes, File, Partition, State};
use super::{MetadataFile, TableMetadata};
use crate::manifest::{FileKind, ManifestFile};
use crate::{TableFiles, invalid};

const MAX_FILES: u64 = 20_000;
const MAX_MANIFESTS: usize = 500;
/// Files times columns.
const MAX_STATISTICS: usize = 400_000;

pub struct FileQuestion {
    /// The current one if absent.
    pub snapshot: Option<SnapshotId>,
    /// Paths, to narrow the report to.
    pub manifest: Option<String>,
    pub file: Option<String>,
    pub offset: usize,
    pub limit: usize,
}

impl MetadataFile {
    pub async fn file_report(
        &self,
        storage: &TableFiles,
        question: FileQuestion,
    ) -> Result<FileReport, Problem> {
        let table = &self.metadata;
        let snapshot_id = question.snapshot.or(table.current_snapshot().map(SnapshotId));
        let snapshot = snapshot_id.map(|id| {
            table.snapshot(id.0).ok_or_else(|| invalid(format!("there is no snapshot {id}")))
        });
        let state = State::at(storage, table, snapshot.transpose()?).await?;
        let (files, is_partial) = chosen_files(storage, &state, &question).await?;

        let columns = table.schema()?.columns()?;
        let mut data = files.iter().filter(|file| file.is_data()).map(|file| file.entry.clone());
        let measured: Vec<_> =
            data.by_ref().take(MAX_STATISTICS.div_ceil(columns.len() + 1)).collect();
        let (files_in_statistics, has_more_data) = (measured.len() as u64, data.next().is_some());
        let statistics = tokio::task::spawn_blocking(move || statistics::of(&columns, &measured));
        let statistics =
            statistics.await.map_err(|error| ProblemCode::Internal.because(error.to_string()))?;

        let (types, end) =
            (ColumnTypes::of(table)?, question.offset.saturating_add(question.limit));
        let page = files.iter().take(end).skip(question.offset);
        Ok(FileReport {
            snapshot_id,
            manifests: state.manifests.iter().map(manifest_summary).collect(),
            file_count: files.len() as u64,
            is_partial,
            files: page.map(|file| file_summary(file, &types)).collect(),
            next: (end < files.len()).then_some(end as u64),
            small_files: small_files(table, &files),
            statistics,
            files_in_statistics,
            are_statistics_partial: is_partial || has_more_data,
        })
    }
}

/// With whether there are more.
async fn chosen_files(
    storage: &TableFiles,
    state: &State<'_>,
    question: &FileQuestion,
) -> Result<(Vec<File>, bool), Problem> {
    let absent = |path: &str| invalid(format!("the snapshot has no {path}"));
    let is_wanted = |manifest: &&ManifestFile| match &question.manifest {
        Some(path) => *path == manifest.path,
        None => manifest.may_have_live_files(),
    };
    let wanted: Vec<_> = state.manifests.iter().filter(is_wanted).cloned().collect();
    if let (Some(path), []) = (&question.manifest, &wanted[..]) {
        return Err(absent(path));
    }
    let (mut count, mut total) = (0, 0_u64);
    while count < wanted.len().min(MAX_MANIFESTS) && total < MAX_FILES {
        total = total.saturating_add(live(wanted[count].files).unwrap_or(1000));
        count += 1;
    }
    let read = State { table: state.table, manifests: wanted[..count].into() };
    let mut files = read.files(storage, |_| true).await?;
    if let Some(path) = &question.file {
        files.retain(|file| *file.entry.path == **path);
        return if files.is_empty() { Err(absent(path)) } else { Ok((files, false)) };
    }
    Ok((files, count < wanted.len()))
}

fn live([existing, added, _]: [Option<i64>; 3]) -> Option<u64> {
    existing?.checked_add(added?)?.try_into().ok()
}

fn manifest_summary(manifest: &ManifestFile) -> ManifestSummary {
    ManifestSummary {
        path: manifest.path.clone(),
        holds_deletes: manifest.holds_deletes,
        spec_id: manifest.spec_id,
        added_in: SnapshotId(manifest.snapshot_id),
        files: live(manifest.files),
        rows: live(manifest.rows),
        bytes: manifest.length.unsigned_abs(),
    }
}

fn file_summary(File { entry, partition }: &File, types: &ColumnTypes) -> FileSummary {
    FileSummary {
        path: entry.path.to_string(),
        manifest: entry.origin.manifest.path.clone(),
        content: match entry.kind {
            FileKind::Data => FileContent::Data,
            FileKind::PositionDeletes => FileContent::PositionDeletes,
            FileKind::EqualityDeletes => FileContent::EqualityDeletes,
        },
        partition: partition.describe(types),
        rows: entry.rows.unsigned_abs(),
        bytes: entry.own_bytes().unsigned_abs(),
    }
}

fn small_files(table: &TableMetadata, files: &[File]) -> Option<SmallFiles> {
    // Iceberg's defaults, for the size of a file and for the fewest that a rewrite takes.
    const TARGET_BYTES: u64 = 512 << 20;
    const FEWEST: u64 = 5;
    let target = table.properties.get("write.target-file-size-bytes");
    let under_bytes = target.and_then(|bytes| bytes.parse().ok()).unwrap_or(TARGET_BYTES) / 16;
    let mut counts: HashMap<&Partition, u64> = HashMap::new();
    for file in files {
        if file.is_data() && file.entry.bytes.unsigned_abs() < under_bytes {
            *counts.entry(&file.partition).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count >= FEWEST);
    let (files, partitions) = (counts.values().sum(), counts.len() as u64);
    (files > 0).then_some(SmallFiles { files, partitions, under_bytes })
}
