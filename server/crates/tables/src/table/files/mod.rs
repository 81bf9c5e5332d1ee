//! The files that are live in a snapshot, and how two snapshots differ in them.

mod deletes;
mod partition;
mod values;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use morag_model::Problem;

pub(super) use deletes::{Delete, DeleteIndex};
pub(super) use partition::{Partition, overlap};
pub(super) use values::{ColumnTypes, bound, to_json};

use super::{Snapshot, TableMetadata};
use crate::manifest::{Entry, FileKind, ManifestFile, ManifestList};
use crate::{TableFiles, invalid};

/// A path, and for a deletion vector its offset. It is the same on every branch.
pub(super) type FileId = (Arc<str>, Option<i64>);

#[derive(Clone)]
pub(super) struct File {
    pub entry: Entry,
    pub partition: Partition,
}

/// One snapshot's manifests, with the table that explains them.
#[derive(Clone)]
pub(super) struct State<'a> {
    pub table: &'a TableMetadata,
    pub manifests: ManifestList,
}

#[derive(Clone, Default)]
pub(super) struct Delta {
    pub added: BTreeMap<FileId, File>,
    pub removed: BTreeMap<FileId, File>,
}

impl File {
    pub fn id(&self) -> FileId {
        (self.entry.path.clone(), self.entry.offset)
    }

    pub fn is_data(&self) -> bool {
        self.entry.kind == FileKind::Data
    }

    pub fn spec_id(&self) -> i32 {
        self.entry.origin.manifest.spec_id
    }
}

impl<'a> State<'a> {
    pub async fn current(files: &TableFiles, table: &'a TableMetadata) -> Result<Self, Problem> {
        Self::at(files, table, table.current_snapshot().and_then(|id| table.snapshot(id))).await
    }

    pub async fn at(
        files: &TableFiles,
        table: &'a TableMetadata,
        snapshot: Option<&Snapshot>,
    ) -> Result<Self, Problem> {
        let manifests = match snapshot {
            None => ManifestList::default(),
            Some(Snapshot { manifest_list: Some(list), .. }) => files.list(list).await?,
            Some(old) => {
                return Err(invalid(format!("snapshot {} has no manifest list", old.snapshot_id)));
            }
        };
        Ok(Self { table, manifests })
    }

    /// The live files of the manifests that are `wanted`.
    pub async fn files(
        &self,
        files: &TableFiles,
        wanted: impl Fn(&ManifestFile) -> bool,
    ) -> Result<Vec<File>, Problem> {
        let manifests =
            self.manifests.iter().filter(|manifest| wanted(manifest)).cloned().collect();
        let file = |entry| Ok(File { partition: Partition::of(self.table, &entry)?, entry });
        files.entries(manifests).await?.into_iter().map(file).collect()
    }

    /// Says whether a manifest is one of this state's.
    pub fn has(&self) -> impl Fn(&ManifestFile) -> bool + use<'_> {
        let own: HashSet<_> =
            self.manifests.iter().map(|own| (own.path.as_str(), own.sequence)).collect();
        move |manifest| own.contains(&(manifest.path.as_str(), manifest.sequence))
    }

    /// The files in the manifests that `other` lacks. It may have them in others.
    pub async fn unshared(
        &self,
        files: &TableFiles,
        other: &State<'_>,
    ) -> Result<HashMap<FileId, File>, Problem> {
        let (is_shared, mut found) = (other.has(), HashMap::new());
        for file in self.files(files, |manifest| !is_shared(manifest)).await? {
            if let Some(twin) = found.insert(file.id(), file) {
                return Err(invalid(format!("a snapshot lists {} twice", twin.entry.path)));
            }
        }
        Ok(found)
    }
}

impl Delta {
    /// Reads only the manifests that differ.
    pub async fn between(
        files: &TableFiles,
        from: &State<'_>,
        to: &State<'_>,
    ) -> Result<Self, Problem> {
        Ok(Self::of(from.unshared(files, to).await?, to.unshared(files, from).await?))
    }

    pub fn of(mut old: HashMap<FileId, File>, new: HashMap<FileId, File>) -> Self {
        let added = new.into_iter().filter(|(id, _)| old.remove(id).is_none()).collect();
        Self { added, removed: old.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn added_data(&self) -> impl Iterator<Item = &File> {
        self.added.values().filter(|file| file.is_data())
    }

    pub fn added_deletes(&self) -> impl Iterator<Item = &File> {
        self.added.values().filter(|file| !file.is_data())
    }

    /// The files by which it takes rows away.
    pub fn removals(&self) -> impl Iterator<Item = &File> {
        self.removed.values().chain(self.added_deletes())
    }

    /// With `gained` added to it and `lost` taken from it. `None` if a file would count twice.
    pub fn adjusted(&self, gained: &[&Self], lost: &[&Self]) -> Option<Self> {
        let signed = [self].into_iter().chain(gained.iter().copied()).map(|delta| (delta, 1));
        let mut weights: BTreeMap<&FileId, (i32, &File)> = BTreeMap::new();
        for (delta, sign) in signed.chain(lost.iter().map(|&delta| (delta, -1))) {
            for (files, weight) in [(&delta.added, sign), (&delta.removed, -sign)] {
                files
                    .iter()
                    .for_each(|(id, file)| weights.entry(id).or_insert((0, file)).0 += weight);
            }
        }
        let mut result = Self::default();
        for (id, (weight, file)) in weights {
            match weight {
                0 => None,
                1 => result.added.insert(id.clone(), file.clone()),
                -1 => result.removed.insert(id.clone(), file.clone()),
                _ => return None,
            };
        }
        Some(result)
    }
}
