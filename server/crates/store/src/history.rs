//! Immutable, content-addressed objects: loading, caching and staging them.

use std::collections::HashMap;
use std::sync::Arc;

use morag_model::{CommitId, CommitPrefix};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};

use crate::commit::CommitNode;
use crate::db::{Transaction, sql};
use crate::tree::Node;
use crate::{RepoId, Result, Store, StoreError, encoding};

pub(crate) type Hash = [u8; 32];

#[derive(Clone)]
pub(crate) enum Object {
    Commit(Arc<CommitNode>),
    Node(Arc<Node>),
}

/// One repository's commits and trees.
///
/// New objects are staged here, visible only through this value, until the
/// transaction that stores them has committed.
pub struct History {
    store: Store,
    repo: RepoId,
    staged: Vec<Staged>,
    staged_at: HashMap<Hash, usize>,
}

struct Staged {
    hash: Hash,
    object: Object,
    bytes: Vec<u8>,
}

/// Holds only durable objects, each with its approximate size in memory.
pub(crate) type ObjectCache = Cache<(RepoId, Hash), (Object, u32), BySize>;

#[derive(Clone)]
pub(crate) struct BySize;

impl Weighter<(RepoId, Hash), (Object, u32)> for BySize {
    fn weight(&self, _: &(RepoId, Hash), (_, size): &(Object, u32)) -> u64 {
        u64::from(*size)
    }
}

pub(crate) fn new_cache() -> ObjectCache {
    const BUDGET_BYTES: u64 = 64 << 20;
    Cache::with_weighter(BUDGET_BYTES as usize / 2048, BUDGET_BYTES, BySize)
}

pub(crate) fn sha256(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

impl History {
    pub(crate) fn new(store: Store, repo: RepoId) -> Self {
        Self { store, repo, staged: Vec::new(), staged_at: HashMap::new() }
    }

    /// The commits whose hashes, or whose hashes before an import, start with `prefix`.
    pub async fn commits_with_prefix(&self, prefix: &CommitPrefix) -> Result<Vec<CommitId>> {
        let (low, high) = prefix.bounds();
        if (low..=high).contains(&CommitId::EMPTY) {
            return Ok(vec![CommitId::EMPTY]);
        }
        if low == high && matches!(self.load(&[low.0]).await?[..], [Some(Object::Commit(_))]) {
            return Ok(vec![low]);
        }
        let select = sql("SELECT hash FROM objects \
            WHERE repository_id = $1 AND hash BETWEEN $2 AND $3 AND substr(body, 1, 2) = $4 \
            UNION SELECT hash FROM commit_aliases WHERE repository_id = $1 AND alias BETWEEN $2 AND $3")
        .bind(self.repo)
        .bind(low)
        .bind(high)
        .bind(encoding::COMMIT_HEADER.to_vec());
        let rows = self.store.db().fetch(select).await?;
        rows.iter().map(|row| row.hash("hash").map(CommitId)).collect()
    }

    pub(crate) async fn commit_node(&self, id: CommitId) -> Result<Arc<CommitNode>> {
        if id.is_empty() {
            return Ok(CommitNode::empty());
        }
        match self.load(&[id.0]).await?.pop().flatten() {
            Some(Object::Commit(node)) => Ok(node),
            _ => Err(StoreError::NoSuchCommit(id)),
        }
    }

    pub(crate) async fn commit_nodes(&self, ids: &[CommitId]) -> Result<Vec<Arc<CommitNode>>> {
        let hashes: Vec<_> = ids.iter().map(|id| id.0).collect();
        let found = ids.iter().zip(self.load(&hashes).await?).map(|(id, object)| match object {
            Some(Object::Commit(node)) => Ok(node),
            _ if id.is_empty() => Ok(CommitNode::empty()),
            _ => Err(StoreError::NoSuchCommit(*id)),
        });
        found.collect()
    }

    pub(crate) async fn node(&self, hash: Hash) -> Result<Arc<Node>> {
        as_node(self.load(&[hash]).await?.pop().flatten())
    }

    pub(crate) async fn nodes(&self, hashes: &[Hash]) -> Result<Vec<Arc<Node>>> {
        self.load(hashes).await?.into_iter().map(as_node).collect()
    }

    async fn load(&self, hashes: &[Hash]) -> Result<Vec<Option<Object>>> {
        const HASHES_PER_QUERY: usize = 500;
        let in_memory = |hash: &Hash| match self.staged_at.get(hash) {
            Some(&index) => Some(self.staged[index].object.clone()),
            None => self.store.0.cache.get(&(self.repo, *hash)).map(|(object, _)| object),
        };
        let mut objects: Vec<_> = hashes.iter().map(in_memory).collect();
        let missing = hashes.iter().zip(&objects).filter(|(_, object)| object.is_none());
        let missing: Vec<Hash> = missing.map(|(hash, _)| *hash).collect();

        let mut fetched = HashMap::new();
        for chunk in missing.chunks(HASHES_PER_QUERY) {
            let select =
                sql("SELECT hash, body FROM objects WHERE repository_id = $1 AND hash IN ");
            for row in self.store.db().fetch(select.bind(self.repo).list(chunk.to_vec())).await? {
                let (hash, bytes) = (row.hash("hash")?, row.get::<Vec<u8>>("body")?);
                if sha256(&bytes) != hash {
                    let name = CommitId(hash);
                    return Err(StoreError::damaged(format!("object {name} fails its checksum")));
                }
                let object = encoding::decode_object(hash, &bytes)?;
                self.cache(hash, object.clone(), bytes.len());
                fetched.insert(hash, object);
            }
        }
        for (hash, object) in hashes.iter().zip(&mut objects).filter(|(_, object)| object.is_none())
        {
            *object = fetched.get(hash).cloned();
        }
        Ok(objects)
    }

    fn cache(&self, hash: Hash, object: Object, encoded_len: usize) {
        let overhead = match &object {
            Object::Commit(_) => 512,
            Object::Node(node) => {
                192 + node.slots.iter().map(|slot| 96 + slot.key.len()).sum::<usize>()
            }
        };
        let size = u32::try_from(encoded_len + overhead).unwrap_or(u32::MAX);
        self.store.0.cache.insert((self.repo, hash), (object, size));
    }

    /// `hash` must be the SHA-256 of `bytes`, and `bytes` the encoding of `object`.
    pub(crate) fn stage(&mut self, hash: Hash, object: Object, bytes: Vec<u8>) {
        self.staged_at.entry(hash).or_insert_with(|| {
            self.staged.push(Staged { hash, object, bytes });
            self.staged.len() - 1
        });
    }

    /// A point that `unstage_to` can return to.
    pub(crate) fn staged_count(&self) -> usize {
        self.staged.len()
    }

    pub(crate) fn unstage_to(&mut self, count: usize) {
        for staged in self.staged.drain(count..) {
            self.staged_at.remove(&staged.hash);
        }
    }

    /// Stores the staged objects and commits the transaction.
    pub(crate) async fn publish(mut self, mut transaction: Transaction) -> Result<()> {
        let mut staged = std::mem::take(&mut self.staged);
        // Two branches may write the same objects at once; one order prevents a deadlock.
        staged.sort_unstable_by_key(|staged| staged.hash);
        let rows =
            staged.iter().map(|new| [self.repo.into(), new.hash.into(), new.bytes.clone().into()]);
        let head = "INSERT INTO objects (repository_id, hash, body)";
        transaction.insert(head, rows.collect(), "ON CONFLICT DO NOTHING").await?;
        transaction.commit().await?;
        for Staged { hash, object, bytes } in staged {
            self.cache(hash, object, bytes.len());
        }
        Ok(())
    }
}

fn as_node(object: Option<Object>) -> Result<Arc<Node>> {
    match object {
        Some(Object::Node(node)) => Ok(node),
        _ => Err(StoreError::damaged("a tree node is missing")),
    }
}
