//! Repositories: separate histories in one database.

use morag_model::{CommitId, RefKind, RefName, RepoName, Repository, Timestamp};

use crate::db::{Param, Row, sql};
use crate::reflog::Movement;
use crate::{History, Result, Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RepoId(pub(crate) i64);

impl From<RepoId> for Param {
    fn from(id: RepoId) -> Self {
        id.0.into()
    }
}

/// A handle on one repository. Its refs are always read from the database.
#[derive(Clone)]
pub struct Repo {
    store: Store,
    id: RepoId,
    info: Repository,
}

impl Store {
    /// Creates a repository with an empty `main`.
    pub async fn create_repository(&self, name: &RepoName, actor: &str) -> Result<Repo> {
        let insert = sql("INSERT INTO repositories (name, default_branch, created_at) \
            VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING *")
        .bind(name.as_str())
        .bind(RefName::main().as_str())
        .bind(Timestamp::now());

        let mut transaction = self.db().begin().await?;
        let rows = transaction.run(insert).await?;
        let repo = self
            .repo_from(rows.first().ok_or_else(|| StoreError::RepositoryExists(name.clone()))?)?;
        let main = &repo.info.default_branch;
        repo.insert_ref(
            &mut transaction,
            main,
            RefKind::Branch,
            Movement::creation(CommitId::EMPTY, actor),
        )
        .await?;
        transaction.commit().await?;
        Ok(repo)
    }

    pub async fn repository(&self, name: &RepoName) -> Result<Repo> {
        let select = sql("SELECT * FROM repositories WHERE name = $1").bind(name.as_str());
        let rows = self.db().fetch(select).await?;
        self.repo_from(rows.first().ok_or_else(|| StoreError::NoSuchRepository(name.clone()))?)
    }

    pub async fn repositories(&self) -> Result<Vec<Repo>> {
        let rows = self.db().fetch(sql("SELECT * FROM repositories ORDER BY name")).await?;
        rows.iter().map(|row| self.repo_from(row)).collect()
    }

    fn repo_from(&self, row: &Row) -> Result<Repo> {
        let info = Repository {
            name: row.parse("name")?,
            default_branch: row.parse("default_branch")?,
            created_at: row.time("created_at")?,
        };
        Ok(Repo { store: self.clone(), id: RepoId(row.get("id")?), info })
    }
}

impl Repo {
    pub fn id(&self) -> RepoId {
        self.id
    }

    pub fn info(&self) -> &Repository {
        &self.info
    }

    pub fn history(&self) -> History {
        History::new(self.store.clone(), self.id)
    }

    /// Whether anything was ever committed, even to a branch since deleted.
    pub async fn has_commits(&self) -> Result<bool> {
        let select = sql("SELECT hash FROM objects WHERE repository_id = $1 LIMIT 1").bind(self.id);
        Ok(!self.store.db().fetch(select).await?.is_empty())
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }
}
