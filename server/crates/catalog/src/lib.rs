//! Morag's use cases, and the only door to history and tables. Every protocol
//! is a thin translation onto this crate.
//!
//! [`Catalog::authenticate`] makes a [`Caller`], and [`Catalog::open`] gives
//! that caller an [`OpenRepo`], whose every method authorizes before it acts.

mod authentication;
mod counters;
mod delegation;
mod entries;
mod errors;
mod history;
mod idempotency;
mod import;
mod locations;
mod merge;
mod namespaces;
mod operations;
mod policy;
mod reading;
mod refs;
mod register;
mod replay;
mod resolve;
mod tables;
mod tokens;
mod views;
mod write;

use std::sync::Arc;

use morag_model::{Identity, Problem, ProblemCode, RepoName, Repository};
use morag_store::{Principal, Repo, Store, StoreError};
use morag_tables::Warehouse;

pub use authentication::{Authentication, Caller, Credential, SESSION_LIFETIME};
pub use delegation::{PrivateWriter, Ticket, Vended, Writer};
pub use idempotency::{Attempt, Reserved};
pub use morag_store::{
    Backup, DatabaseLocation, IDEMPOTENCY_KEY_LIFETIME, Restore, SCHEMA_VERSION,
};
pub use namespaces::PropertyOutcome;
pub use operations::Operation;
pub use reading::Standing;
pub use refs::RefQuery;
pub use replay::{Replay, Replayed};
pub use resolve::Resolved;
pub use tables::Table;

use errors::OrProblem;
use policy::Policy;

pub type Result<T> = std::result::Result<T, Problem>;

const ADMIN: &str = "admin";

#[derive(Clone)]
pub struct Catalog {
    store: Store,
    warehouse: Arc<Warehouse>,
    authentication: Authentication,
    admin: Principal,
}

/// One repository, as one caller may use it.
pub struct OpenRepo {
    repo: Repo,
    warehouse: Arc<Warehouse>,
    caller: Caller,
    policy: Policy,
}

impl Catalog {
    /// Opens the database. The first start creates `admin` and the default repository.
    pub async fn start(
        database: &DatabaseLocation,
        warehouse: Arc<Warehouse>,
        authentication: Authentication,
    ) -> std::result::Result<Self, StoreError> {
        let store = Store::open(database).await?;
        let admin = store.ensure_admin(ADMIN).await?;
        match store.create_repository(&RepoName::default(), ADMIN).await {
            Ok(_) | Err(StoreError::RepositoryExists(_)) => {
                Ok(Self { store, warehouse, authentication, admin })
            }
            Err(error) => Err(error),
        }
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
        let policy = Policy::of(&caller, &repo)
            .ok_or(StoreError::NoSuchRepository(name.clone()))
            .or_problem()?;
        Ok(OpenRepo { repo, warehouse: self.warehouse.clone(), caller, policy })
    }

    pub async fn repositories(&self, caller: &Caller) -> Result<Vec<Repository>> {
        let repos = self.store.repositories().await.or_problem()?;
        Ok(repos
            .iter()
            .filter(|repo| Policy::of(caller, repo).is_some())
            .map(|repo| repo.info().clone())
            .collect())
    }

    pub async fn create_repository(&self, caller: &Caller, name: &RepoName) -> Result<Repository> {
        if !caller.is_administrator() {
            let cause = format!(
                "{} may not create repositories; that needs an administrator's own sign-in",
                caller.name()
            );
            return Err(ProblemCode::Forbidden.because(cause));
        }
        Ok(self.store.create_repository(name, caller.name()).await.or_problem()?.info().clone())
    }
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
        Identity { name: self.caller.name().to_owned(), grants: self.policy.grants().to_vec() }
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
