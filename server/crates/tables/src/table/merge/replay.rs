//! Adding a snapshot to the target that does what one of the source's did.

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{Problem, Properties};
use uuid::Uuid;

use super::definition::Ids;
use super::field_ids::HIGHEST_WRITTEN;
use super::lineage::Marks;
use super::sequence::{Numbers, Scene, check_deletes};
use super::work::Step;
use super::{conflict, row_ids};
use crate::manifest::{Entry, FileKind, ManifestFile, ManifestList, Status};
use crate::table::files::{ColumnTypes, Delta, File, State};
use crate::table::{MAIN, METADATA_PATH, Snapshot, SnapshotRef, TableMetadata};
use crate::{OtherFields, TableFiles, invalid, now_ms};

/// Far above any real counter, and far enough below the limit for any sum of them.
const MAX_COUNTER: i64 = 1 << 62;

#[derive(Clone)]
pub(super) struct Replay<'a> {
    pub files: &'a TableFiles,
    pub columns: &'a ColumnTypes,
    pub ids: &'a Ids,
    /// Whether the source is an earlier state of the target, so that its row IDs are the target's.
    pub is_own_past: bool,
    pub table: TableMetadata,
    pub manifests: ManifestList,
    pub drafts: Vec<String>,
}

impl Replay<'_> {
    pub async fn apply(&mut self, step: &Step<'_>, marks: &Marks) -> Result<(), Problem> {
        let first_row_id = self.table.next_row_id;
        if self.table.last_sequence_number.max(first_row_id) > Some(MAX_COUNTER) {
            return Err(invalid("the table has no sequence numbers or row IDs left"));
        }
        let mut numbers =
            Numbers::in_order(step, self.table.last_sequence_number.map_or(0, |last| last + 1));
        let id = (Uuid::new_v4().as_u64_pair().1 & i64::MAX as u64 >> 1) as i64;

        let mut changed = Vec::new();
        if step.snapshot.is_none()
            || step.operation != "append"
            || step.delta.removals().next().is_some()
        {
            changed = self.examine(step, &mut numbers).await?;
        }
        let mut manifests = self.add_files(step, id, &numbers)?;
        for manifest in
            self.manifests.clone().iter().filter(|manifest| manifest.may_have_live_files())
        {
            manifests.push(if changed.contains(&manifest.path) {
                let mut entries = self.files.entries(vec![manifest.clone()]).await?;
                for entry in &mut entries {
                    let file = (entry.path.clone(), entry.offset);
                    entry.status = Status::Existing;
                    if step.delta.removed.contains_key(&file) {
                        (entry.status, entry.snapshot_id) = (Status::Deleted, id);
                    } else if numbers.raised.contains_key(&file) {
                        entry.sequence = numbers.snapshot;
                    }
                }
                self.draft(manifest, manifest.spec_id, &entries, id, numbers.snapshot)?
            } else {
                self.carry_over(manifest.clone()).await?
            });
        }

        let parent = self.table.current_snapshot().and_then(|id| self.table.snapshot(id));
        let mut summary = summary(step, parent);
        marks.write_to(&mut summary);
        summary.insert(HIGHEST_WRITTEN.to_owned(), step.after.table.last_column_id.to_string());
        let snapshot = Snapshot {
            snapshot_id: id,
            parent_snapshot_id: self.table.current_snapshot(),
            sequence_number: self.table.last_sequence_number.and(Some(numbers.snapshot)),
            timestamp_ms: now_ms().max(self.table.last_updated_ms),
            manifest_list: Some(self.new_path(&format!("snap-{id}-0-{}", Uuid::new_v4()))),
            summary: Some(summary),
            schema_id: Some(self.table.current_schema_id),
            first_row_id,
            added_rows: self.table.next_row_id.zip(first_row_id).map(|(next, first)| next - first),
            other: OtherFields::new(),
        };
        self.commit(snapshot, manifests);
        Ok(())
    }

    /// For when all of the source's work has been applied.
    pub async fn check_against(&self, source: &State<'_>) -> Result<(), Problem> {
        let merged = State { table: &self.table, manifests: self.manifests.clone() };
        check_deletes(self.files, self.columns, &merged, source).await
    }

    /// Makes sure that the step fits, and returns the paths of the manifests that it changes.
    async fn examine(
        &self,
        step: &Step<'_>,
        numbers: &mut Numbers,
    ) -> Result<Vec<String>, Problem> {
        let now = State { table: &self.table, manifests: self.manifests.clone() };
        let (ours, theirs) = futures::try_join!(
            now.unshared(self.files, &step.after),
            step.after.unshared(self.files, &now)
        )?;
        let scene = Scene { now, ours, theirs };
        let mut changed = Vec::new();
        for (id, file) in &step.delta.removed {
            let absent = || {
                conflict(format!(
                    "the source removed {}, which the target does not have",
                    file.entry.path
                ))
            };
            changed.push(scene.ours.get(id).ok_or_else(absent)?);
        }
        if let Some((path, _)) = step
            .delta
            .added
            .keys()
            .find(|id| scene.ours.contains_key(id) || !scene.theirs.contains_key(id))
        {
            return Err(conflict(format!("both sides added {path}")));
        }
        if !self.is_own_past {
            row_ids::check_step(step, &scene, self.columns)?;
        }
        numbers.fit_to_deletes(self.files, self.columns, step, &scene).await?;
        changed.extend(numbers.raised.values());
        let mut paths: Vec<_> =
            changed.iter().map(|file| file.entry.origin.manifest.path.clone()).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    fn add_files(
        &mut self,
        step: &Step,
        snapshot_id: i64,
        numbers: &Numbers,
    ) -> Result<Vec<ManifestFile>, Problem> {
        let unused_from = self.table.next_row_id;
        let mut by_manifest: BTreeMap<_, (_, Vec<_>)> = BTreeMap::new();
        for (id, File { entry, .. }) in &step.delta.added {
            let first_row_id = entry.first_row_id.filter(|&first| {
                first < MAX_COUNTER && (self.is_own_past || Some(first) >= unused_from)
            });
            if let Some((next, first)) = self.table.next_row_id.as_mut().zip(first_row_id) {
                *next = (*next).max(first + entry.rows);
            }
            let manifest = &entry.origin.manifest;
            by_manifest.entry(&manifest.path).or_insert((manifest, Vec::new())).1.push(Entry {
                status: Status::Added,
                snapshot_id,
                sequence: numbers.added[id],
                file_sequence: Some(numbers.snapshot),
                first_row_id,
                sort_order_id: entry
                    .sort_order_id
                    .and_then(|id| self.ids.sort_orders.get(&id).copied()),
                ..entry.clone()
            });
        }
        let mut drafted = Vec::new();
        for (like, entries) in by_manifest.into_values() {
            let spec_id = self
                .ids
                .specs
                .get(&like.spec_id)
                .ok_or_else(|| invalid("a file has no partition spec"))?;
            drafted.push(self.draft(like, *spec_id, &entries, snapshot_id, numbers.snapshot)?);
        }
        Ok(drafted)
    }

    /// The entries are some of `like`'s, so its partition summaries still hold.
    fn draft(
        &mut self,
        like: &ManifestFile,
        spec_id: i32,
        entries: &[Entry],
        snapshot_id: i64,
        sequence: i64,
    ) -> Result<ManifestFile, Problem> {
        let path = self.new_path(&format!("{}-m0", Uuid::new_v4()));
        let live = || entries.iter().filter(|entry| entry.status != Status::Deleted);
        let unnumbered =
            total(live().filter(|entry| entry.first_row_id.is_none()).map(|entry| entry.rows));
        let manifest = ManifestFile {
            length: self.files.draft_manifest(
                &path,
                entries,
                spec_id,
                self.table.format_version,
            )?,
            path,
            spec_id,
            sequence,
            min_sequence: live().map(|entry| entry.sequence).min().unwrap_or(sequence),
            snapshot_id,
            first_row_id: self.take_row_ids(like, unnumbered),
            ..like.clone()
        };
        Ok(counted(manifest, entries))
    }

    /// Fills in what a manifest from before an upgrade of the format lacks.
    async fn carry_over(&mut self, mut manifest: ManifestFile) -> Result<ManifestFile, Problem> {
        if self.table.format_version > 1
            && manifest.files.iter().chain(&manifest.rows).any(Option::is_none)
        {
            manifest = counted(manifest.clone(), &self.files.manifest(manifest).await?);
        }
        if manifest.first_row_id.is_none() {
            manifest.first_row_id =
                self.take_row_ids(&manifest, total(manifest.rows[..2].iter().flatten().copied()));
        }
        Ok(manifest)
    }

    fn take_row_ids(&mut self, manifest: &ManifestFile, count: i64) -> Option<i64> {
        let next = self.table.next_row_id.as_mut().filter(|_| !manifest.holds_deletes)?;
        Some(std::mem::replace(next, next.saturating_add(count.max(0))))
    }

    fn new_path(&mut self, name: &str) -> String {
        let path =
            format!("{}/{name}.avro", self.table.properties[METADATA_PATH].trim_end_matches('/'));
        self.drafts.push(path.clone());
        path
    }

    fn commit(&mut self, snapshot: Snapshot, manifests: Vec<ManifestFile>) {
        let (table, id) = (&mut self.table, snapshot.snapshot_id);
        let header = [
            ("snapshot-id", Some(id)),
            ("parent-snapshot-id", snapshot.parent_snapshot_id),
            ("sequence-number", snapshot.sequence_number),
            ("first-row-id", snapshot.first_row_id),
            ("format-version", Some(table.format_version.into())),
        ];
        let header = header
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_string().into())));
        self.files.draft_list(
            snapshot.manifest_list.as_deref().unwrap_or_default(),
            &manifests,
            table.format_version,
            header.collect(),
        );
        self.manifests = manifests.into();
        table.last_sequence_number = snapshot.sequence_number;
        table.last_updated_ms = snapshot.timestamp_ms;
        table.current_snapshot_id = Some(id);
        table.refs.entry(MAIN.to_owned()).or_insert(SnapshotRef::branch(id)).snapshot_id = id;
        table.snapshots.push(Arc::new(snapshot));
    }
}

fn total(numbers: impl Iterator<Item = i64>) -> i64 {
    numbers.fold(0, i64::saturating_add)
}

fn counted(manifest: ManifestFile, entries: &[Entry]) -> ManifestFile {
    let by_status = |measure: fn(&Entry) -> i64| {
        [Status::Existing, Status::Added, Status::Deleted].map(|status| {
            Some(total(entries.iter().filter(|entry| entry.status == status).map(measure)))
        })
    };
    ManifestFile { files: by_status(|_| 1), rows: by_status(|entry| entry.rows), ..manifest }
}

/// The engine's own, with totals that are true of the target.
fn summary(step: &Step, parent: Option<&Snapshot>) -> Properties {
    type Measure = fn(&Entry) -> i64;
    let measures: [(&str, &str, Measure); 6] = [
        ("records", "deleted", |entry| entry.rows * i64::from(entry.kind == FileKind::Data)),
        ("data-files", "deleted", |entry| (entry.kind == FileKind::Data).into()),
        ("delete-files", "removed", |entry| (entry.kind != FileKind::Data).into()),
        ("position-deletes", "removed", |entry| {
            entry.rows * i64::from(entry.kind == FileKind::PositionDeletes)
        }),
        ("equality-deletes", "removed", |entry| {
            entry.rows * i64::from(entry.kind == FileKind::EqualityDeletes)
        }),
        ("files-size", "removed", Entry::own_bytes),
    ];
    let mut summary =
        step.snapshot.as_ref().and_then(|snapshot| snapshot.summary.clone()).unwrap_or_default();
    summary.insert("operation".to_owned(), step.operation.clone());
    let Delta { added, removed } = &step.delta;
    for (name, verb, measure) in measures {
        let [gained, lost] =
            [added, removed].map(|files| total(files.values().map(|file| measure(&file.entry))));
        for (verb, count) in
            [("added", gained), (verb, lost)].into_iter().filter(|(_, count)| *count > 0)
        {
            summary.entry(format!("{verb}-{name}")).or_insert(count.to_string());
        }
        let name = format!("total-{name}");
        let before = parent.map_or(Some(0), |parent| parent.count(&name));
        match before.and_then(|before| before.checked_add_signed(gained.checked_sub(lost)?)) {
            Some(after) => summary.insert(name, after.to_string()),
            None => summary.remove(&name),
        };
    }
    summary
}
