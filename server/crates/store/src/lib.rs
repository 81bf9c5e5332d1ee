//! Morag's history: the key tree, the commit graph, refs and key-level merge,
//! on SQLite or PostgreSQL. This crate owns all SQL and knows nothing of
//! permissions. `docs/architecture.md` explains the design.

mod administration;
mod audit;
mod backup;
mod commit;
mod contents;
mod db;
mod encoding;
mod error;
mod graph;
mod history;
mod idempotency;
mod identity;
mod import;
mod lease;
mod locations;
mod plan;
mod protections;
mod queue;
mod reflog;
mod refs;
mod repo;
mod rules;
mod settings;
mod tree;

use std::sync::Arc;

pub use administration::Administration;
pub use audit::NewEvent;
pub use backup::{Backup, Restore};
pub use contents::Contents;
pub use db::{DatabaseLocation, SCHEMA_VERSION};
pub use error::{Result, StoreError};
pub use graph::{Divergence, Position, Walk};
pub use history::History;
pub use idempotency::{IDEMPOTENCY_KEY_LIFETIME, Reservation};
pub use identity::{
    AccountId, ExternalId, NewAccount, NewToken, Principal, SecretHash, StoredAccount, StoredToken,
    TokenId,
};
pub use locations::{Binding, Sharing};
pub use plan::{Ancestor, Contest, Edit, Plan, Replacement, Settlement};
pub use queue::{ChangeGuard, Write, Written};
pub use repo::{Repo, RepoId};

use db::{Database, sql};
use history::ObjectCache;
use queue::Queues;

/// A database and the caches in front of it. Clones share both.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    db: Database,
    cache: ObjectCache,
    locations: locations::LocationCache,
    queues: Queues,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(location: &DatabaseLocation) -> Result<Self> {
        let db = Database::open(location).await?;
        Ok(Self(Arc::new(Shared {
            db,
            cache: history::new_cache(),
            locations: locations::new_cache(),
            queues: Queues::default(),
        })))
    }

    /// Succeeds if the database answers.
    pub async fn ping(&self) -> Result<()> {
        self.db().fetch(sql("SELECT 1")).await.map(drop)
    }

    /// Waits for open transactions, then disconnects.
    pub async fn close(&self) {
        self.db().close().await;
    }

    fn db(&self) -> &Database {
        &self.0.db
    }
}
