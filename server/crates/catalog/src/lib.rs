//! Morag's use cases, and the only door to history and tables. Every protocol
//! is a thin translation onto this crate.
//!
//! [`Catalog::authenticate`] makes a [`Caller`], and [`Catalog::open`] gives
//! that caller an [`OpenRepo`], whose every method authorizes before it acts.

mod admin;
mod audit;
mod authentication;
mod counters;
mod delegation;
mod entries;
mod errors;
mod graph;
mod history;
mod idempotency;
mod import;
mod locations;
mod merge;
mod namespaces;
mod operations;
mod permissions;
mod policy;
mod reading;
mod recent;
mod refs;
mod register;
mod replay;
mod resolve;
mod search;
mod settings;
mod sql;
mod table_diff;
mod table_inspection;
mod table_merge;
mod tables;
mod undone;
mod views;
mod widening;
mod write;

use std::sync::Arc;

use morag_model::{Identity, Problem, RepoName, Repository};
use morag_query::Engine;
use morag_store::{NewAccount, Repo, Store, StoreError};
use morag_tables::Warehouse;

pub use admin::{Question, recover};
pub use audit::{Witness, witnessed};
pub use authentication::{
    ADMIN, Authentication, Caller, Credential, Oidc, OidcSettings, PendingSignIn, SESSION_LIFETIME,
};
pub use delegation::{PrivateWriter, Ticket, Vended, Writer};
pub use graph::GraphQuery;
pub use idempotency::{Attempt, Reserved};
pub use morag_query::Limits;
pub use morag_store::{
    Backup, DatabaseLocation, IDEMPOTENCY_KEY_LIFETIME, Restore, SCHEMA_VERSION,
};
pub use namespaces::PropertyOutcome;
pub use operations::Operation;
pub use reading::Standing;
pub use refs::RefQuery;
pub use replay::{Replay, Replayed};
pub use resolve::Resolved;
pub use table_diff::TableQuestion;
pub use tables::Table;

use authentication::Attempts;
use errors::OrProblem;
use policy::{Policy, RightsCache};
use recent::Recent;

pub type Result<T> = std::result::Result<T, Problem>;

/// In the audit log, what the server does by itself.
const SERVER: &str = "(server)";

#[derive(Clone)]
pub struct Catalog {
    store: Store,
    warehouse: Arc<Warehouse>,
    engine: Arc<Engine>,
    authentication: Authentication,
    rights: Arc<RightsCache>,
    attempts: Arc<Attempts>,
    recent: Arc<Recent>,
}

/// One repository, as one caller may use it.
#[derive(Clone)]
pub struct OpenRepo {
    store: Store,
    repo: Repo,
    warehouse: Arc<Warehouse>,
    engine: Arc<Engine>,
    caller: Caller,
    policy: Policy,
}

impl Catalog {
    /// Opens the database. The first start creates `admin` and the default repository.
    pub async fn start(
        database: &DatabaseLocation,
        warehouse: Arc<Warehouse>,
        authentication: Authentication,
        query_limits: Limits,
    ) -> std::result::Result<Self, StoreError> {
        let store = Store::open(database).await?;
        if store.repositories().await?.is_empty() {
            match set_up(&store).await {
                // Another server has been quicker.
                Ok(()) | Err(StoreError::RepositoryExists(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let (rights, recent) = (Arc::new(RightsCache::new()), Arc::new(Recent::new()));
        let engine = Arc::new(Engine::new(warehouse.clone(), query_limits));
        Ok(Self {
            store,
            warehouse,
            engine,
            authentication,
            rights,
            attempts: Arc::default(),
            recent,
        })
    }

    pub async fn check_ready(&self) -> Result<()> {
        self.store.ping().await.or_problem()
    }

    pub async fn close(&self) {
        self.store.close().await;
    }

    /// A repository in which the caller has no grant does not exist for them.
    pub async fn open(&self, caller: Caller, name: &RepoName) -> Result<OpenRepo> {
        let repo = self.store.repository(name).await.or_problem()?;
        let Some(policy) = self.policy_in(&repo, &caller).await? else {
            self.deny(
                caller.name(),
                Some(name),
                "forbidden",
                "the repository",
                "it has no role in this repository",
            )
            .await;
            return Err(StoreError::NoSuchRepository(name.clone())).or_problem();
        };
        audit::witness(&caller, Some(name));
        if let Err(problem) = self.warehouse.attach(repo.warehouses()).await {
            tracing::error!(%name, %problem, "the repository's storage is not usable");
        }
        Ok(OpenRepo {
            store: self.store.clone(),
            repo,
            warehouse: self.warehouse.clone(),
            engine: self.engine.clone(),
            caller,
            policy,
        })
    }

    async fn policy_in(&self, repo: &Repo, caller: &Caller) -> Result<Option<Policy>> {
        if caller.principal.token.as_ref().is_some_and(|token| token.repo != repo.id()) {
            return Ok(None);
        }
        Ok(Policy::new(
            caller.name().to_owned(),
            self.rights.rights(&self.store, repo, caller).await?,
        ))
    }
}

async fn set_up(store: &Store) -> std::result::Result<(), StoreError> {
    let mut change = store.administer(SERVER).await?;
    change.create_repository(&RepoName::default(), None).await?;
    let name = ADMIN.parse().expect("it is a valid name");
    change.create_account(NewAccount { is_admin: true, ..NewAccount::user(name) }).await?;
    change.commit(None, "create-user", ADMIN, "as an administrator, at the first start").await
}

/// For whoever runs the server and so can open its database anyway.
pub async fn begin_backup(database: &DatabaseLocation) -> std::result::Result<Backup, StoreError> {
    Store::open(database).await?.begin_backup().await
}

/// Creates the schema if need be, and refuses a database that holds anything.
pub async fn begin_restore(
    database: &DatabaseLocation,
) -> std::result::Result<Restore, StoreError> {
    Store::open(database).await?.begin_restore().await
}

impl OpenRepo {
    pub fn info(&self) -> &Repository {
        self.repo.info()
    }

    pub fn identity(&self) -> Identity {
        Identity {
            name: self.caller.name().to_owned(),
            grants: self.policy.grants(),
            is_repo_admin: self.policy.is_repo_admin(),
        }
    }

    pub fn require_admin(&self) -> Result<()> {
        self.policy.require_admin()
    }

    /// Whether the repository has never had a commit, and has only its default branch.
    pub async fn is_unused(&self) -> Result<bool> {
        self.policy.require_admin()?;
        Ok(!self.repo.has_commits().await.or_problem()?
            && self.repo.refs(None, 2).await.or_problem()?.len() == 1)
    }
}
