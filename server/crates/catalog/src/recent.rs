//! What this server has done lately, so that it need not do it again just yet.

use std::hash::{BuildHasher, Hash, RandomState};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

pub(crate) struct Recent {
    hasher: RandomState,
    seen: Cache<u64, Instant>,
}

impl Recent {
    pub fn new() -> Self {
        Self { hasher: RandomState::new(), seen: Cache::new(20_000) }
    }

    pub fn is_first(&self, what: impl Hash, within: Duration) -> bool {
        let hash = self.hasher.hash_one(what);
        let is_first = self.seen.get(&hash).is_none_or(|last| last.elapsed() >= within);
        if is_first {
            self.seen.insert(hash, Instant::now());
        }
        is_first
    }
}
