//! Repositories: separate histories in one database.

use morag_model::{CommitId, RefKind, RefName, RepoName, Repository, Timestamp};

use crate::db::{Param, Row, sql};
use crate::reflog::Movement;
use crate::{Administration, History, Result, Store, StoreError};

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
    warehouses: Vec<String>,
    access_version: i64,
}

impl Administration {
    /// Creates a repository with an empty `main`.
    pub async fn create_repository(
        &mut self,
        name: &RepoName,
        warehouse: Option<&str>,
    ) -> Result<Repo> {
        let insert = sql("INSERT INTO repositories (name, default_branch, warehouses, access_version, created_at) \
            VALUES ($1, $2, $3, $4, $4) ON CONFLICT DO NOTHING RETURNING *")
        .bind(name.as_str())
        .bind(RefName::main().as_str())
        .bind(warehouse.unwrap_or_default())
        .bind(Timestamp::now());
        let rows = self.transaction.run(insert).await?;
        let repo = self
            .store
            .repo_from(rows.first().ok_or_else(|| StoreError::RepositoryExists(name.clone()))?)?;
        let creation = Movement::creation(CommitId::EMPTY, &self.actor);
        repo.insert_ref(
            &mut self.transaction,
            &repo.info.default_branch,
            RefKind::Branch,
            creation,
        )
        .await?;
        Ok(repo)
    }

    /// As they are now that no other change can intervene.
    pub async fn repositories(&mut self) -> Result<Vec<Repo>> {
        let rows = self.transaction.run(sql("SELECT * FROM repositories")).await?;
        rows.iter().map(|row| self.store.repo_from(row)).collect()
    }

    /// `repo` must come from `repositories`.
    pub async fn set_warehouse(&mut self, repo: &Repo, warehouse: &str) -> Result<()> {
        let earlier =
            repo.warehouses.iter().map(String::as_str).filter(|&known| known != warehouse);
        let lines = [warehouse].into_iter().chain(earlier).collect::<Vec<_>>().join("\n");
        let update = sql("UPDATE repositories SET warehouses = $1 WHERE id = $2");
        self.transaction.run(update.bind(lines.as_str()).bind(repo.id)).await.map(drop)
    }

    /// Its files stay, and so their locations stay taken.
    pub async fn delete_repository(&mut self, repo: &Repo) -> Result<()> {
        self.transaction
            .lock(sql("SELECT id FROM repositories WHERE id = $1").bind(repo.id))
            .await?;
        // Refs go first, which waits for the commits that are under way.
        for table in [
            "refs",
            "objects",
            "reflog",
            "commit_aliases",
            "rules",
            "protections",
            "tokens",
            "settings",
            "idempotency_keys",
        ] {
            self.transaction
                .run(
                    sql("DELETE FROM ").push(table).push(" WHERE repository_id = $1").bind(repo.id),
                )
                .await?;
        }
        self.transaction
            .run(
                sql("UPDATE locations SET repository_id = -repository_id WHERE repository_id = $1")
                    .bind(repo.id),
            )
            .await?;
        self.transaction
            .run(sql("DELETE FROM repositories WHERE id = $1").bind(repo.id))
            .await
            .map(drop)
    }
}

impl Store {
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
        let warehouses: Vec<_> =
            row.get::<String>("warehouses")?.lines().map(str::to_owned).collect();
        let info = Repository {
            warehouse: warehouses.first().cloned(),
            name: row.parse("name")?,
            default_branch: row.parse("default_branch")?,
            created_at: row.time("created_at")?,
        };
        Ok(Repo {
            store: self.clone(),
            id: RepoId(row.get("id")?),
            info,
            warehouses,
            access_version: row.get("access_version")?,
        })
    }
}

impl Repo {
    pub fn id(&self) -> RepoId {
        self.id
    }

    pub fn info(&self) -> &Repository {
        &self.info
    }

    /// Its own warehouse, if it has one, and then those that it has had.
    pub fn warehouses(&self) -> &[String] {
        &self.warehouses
    }

    /// Differs after any change to its rules or protections, or to the members of a group.
    pub fn access_version(&self) -> i64 {
        self.access_version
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

#[cfg(test)]
impl Repo {
    pub(crate) async fn for_a_test() -> (Self, tempfile::TempDir) {
        let dir = tempfile::TempDir::new().unwrap();
        let store =
            Store::open(&crate::DatabaseLocation::Sqlite(dir.path().join("db"))).await.unwrap();
        let mut change = store.administer("test").await.unwrap();
        let repo = change.create_repository(&RepoName::default(), None).await.unwrap();
        change.commit(None, "create-repository", "", "").await.map(|()| (repo, dir)).unwrap()
    }
}
