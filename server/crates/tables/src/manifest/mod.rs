//! Reading and drafting one table's manifests.

mod avro;
mod entry;
mod list;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use morag_model::{Problem, ProblemCode};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

pub(crate) use avro::Datum;
pub(crate) use entry::{Entry, FileKind, Statistics, Status};
pub(crate) use list::ManifestFile;

use crate::location::{is_inside, normal};
use crate::{Warehouse, invalid};

pub(crate) type ManifestList = Arc<[ManifestFile]>;

/// The way to one table's files, and to no others.
pub struct TableFiles {
    warehouse: Arc<Warehouse>,
    locations: Vec<String>,
    /// Written by a merge, and not stored yet.
    drafts: Mutex<HashMap<String, Bytes>>,
}

pub(crate) struct ManifestCache {
    lists: Cache<String, (ManifestList, usize), BySize>,
    /// Entries inherit from the list, so its description is part of the key.
    manifests: Cache<ManifestFile, (Arc<[Entry]>, usize), BySize>,
}

#[derive(Clone)]
struct BySize;

impl<K, V> Weighter<K, (V, usize)> for BySize {
    fn weight(&self, _: &K, (_, size): &(V, usize)) -> u64 {
        *size as u64
    }
}

impl ManifestCache {
    pub fn new() -> Self {
        Self {
            lists: Cache::with_weighter(64, 16 << 20, BySize),
            manifests: Cache::with_weighter(64, 48 << 20, BySize),
        }
    }
}

impl TableFiles {
    /// `locations` are those that are bound to the table, in normal form.
    pub fn new(warehouse: Arc<Warehouse>, locations: Vec<String>) -> Self {
        Self { warehouse, locations, drafts: Mutex::default() }
    }

    /// Any writer can put any path in a manifest.
    pub(crate) fn admit(&self, path: &str) -> Result<(), Problem> {
        let is_own = |path: String| self.locations.iter().any(|own| is_inside(&path, own));
        normal(path).is_some_and(is_own).then_some(()).ok_or_else(|| {
            ProblemCode::Forbidden.because(format!("{path} is outside the table's own locations"))
        })
    }

    pub(crate) fn warehouse(&self) -> &Warehouse {
        &self.warehouse
    }

    pub(crate) async fn list(&self, path: &str) -> Result<ManifestList, Problem> {
        self.admit(path)?;
        let cache = &self.warehouse.manifests.lists;
        if let Some((list, _)) = cache.get(path) {
            return Ok(list);
        }
        let list: ManifestList = self.parse(path, list::parse).await?.into();
        cache.insert(path.to_owned(), (list.clone(), 256 + list.len() * 600));
        Ok(list)
    }

    /// The live entries of all these manifests, in their order.
    pub(crate) async fn entries(
        &self,
        manifests: Vec<ManifestFile>,
    ) -> Result<Vec<Entry>, Problem> {
        const AT_ONCE: usize = 16;
        let manifests: Vec<_> =
            manifests.into_iter().filter(ManifestFile::may_have_live_files).collect();
        let mut loaded =
            stream::iter(manifests).map(|manifest| self.manifest(manifest)).buffered(AT_ONCE);
        let mut live = Vec::new();
        while let Some(entries) = loaded.try_next().await? {
            live.extend(entries.iter().filter(|entry| entry.status != Status::Deleted).cloned());
        }
        Ok(live)
    }

    pub(crate) async fn manifest(&self, manifest: ManifestFile) -> Result<Arc<[Entry]>, Problem> {
        self.admit(&manifest.path)?;
        let cache = &self.warehouse.manifests.manifests;
        if let Some((entries, _)) = cache.get(&manifest) {
            return Ok(entries);
        }
        let described = manifest.clone();
        let (entries, size) =
            self.parse(&manifest.path, move |bytes| entry::parse(&described, bytes)).await?;
        let entries: Arc<[Entry]> = entries.into();
        // The header holds two schemas.
        cache.insert(manifest, (entries.clone(), 32_768 + size));
        Ok(entries)
    }

    /// The entries must all come from one manifest. Returns the length of the draft.
    pub(crate) fn draft_manifest(
        &self,
        path: &str,
        entries: &[Entry],
        spec_id: i32,
        version: u8,
    ) -> Result<i64, Problem> {
        let first = entries.first().ok_or_else(|| invalid("a manifest needs an entry"))?;
        let bytes = entry::encode(&first.origin, entries, spec_id, version).map_err(invalid)?;
        let length = bytes.len() as i64;
        self.drafts().insert(path.to_owned(), bytes);
        Ok(length)
    }

    pub(crate) fn draft_list(
        &self,
        path: &str,
        manifests: &[ManifestFile],
        version: u8,
        header: BTreeMap<String, Bytes>,
    ) {
        self.drafts().insert(path.to_owned(), list::encode(manifests, version, header));
    }

    /// Returns once the drafts would survive a power cut.
    pub async fn store(&self, drafts: &[String]) -> Result<(), Problem> {
        let store = async |path: String| {
            self.admit(&path)?;
            let bytes = self.drafts().get(&path).cloned();
            let bytes = bytes.ok_or_else(|| ProblemCode::Internal.because("a draft is missing"))?;
            self.warehouse.write_bytes(&path, bytes).await
        };
        // All run to their end, so that none appears after a failure has been cleaned up.
        let outcomes: Vec<_> =
            stream::iter(drafts.to_vec()).map(store).buffer_unordered(8).collect().await;
        outcomes.into_iter().collect()
    }

    async fn parse<T: Send + 'static>(
        &self,
        path: &str,
        parse: impl FnOnce(Bytes) -> avro::Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        let draft = self.drafts().get(path).cloned();
        let bytes = match draft {
            Some(bytes) => bytes,
            None => self.warehouse.read_bytes(path, None).await?,
        };
        let parsed = tokio::task::spawn_blocking(|| parse(bytes)).await;
        let parsed = parsed.map_err(|error| ProblemCode::Internal.because(error.to_string()))?;
        parsed.map_err(|cause| invalid(format!("cannot read {path}: {cause}")))
    }

    fn drafts(&self) -> MutexGuard<'_, HashMap<String, Bytes>> {
        self.drafts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
