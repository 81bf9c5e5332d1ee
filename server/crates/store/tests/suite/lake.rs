//! A fresh database with one repository, and shorthand for stories about it.

use std::sync::Arc;

use morag_model::{
    Change, CommitId, CommitMeta, ConflictKind, Content, Key, Payload, RefKind, RefName, RepoName,
    TablePointer,
};
use morag_store::{DatabaseLocation, Edit, Repo, Result, Store, StoreError, Write, Written};
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions};
use tempfile::TempDir;

#[derive(Clone)]
pub struct Lake {
    pub store: Store,
    pub repo: Repo,
    pub location: DatabaseLocation,
    _dir: Option<Arc<TempDir>>,
}

async fn new_repo(store: &Store, name: &RepoName) -> Repo {
    let mut change = store.administer("test").await.unwrap();
    let repo = change.create_repository(name, None).await.unwrap();
    change.commit(Some(name), "create-repository", "", "").await.map(|()| repo).unwrap()
}

pub fn name(text: &str) -> RefName {
    text.parse().unwrap()
}

pub fn key(text: &str) -> Key {
    text.parse().unwrap()
}

pub fn table(id: &str, version: u32) -> Content {
    let pointer = TablePointer {
        metadata_location: format!("file:///{id}/{version}.json"),
        snapshot_id: None,
        schema_id: 0,
        spec_id: 0,
        sort_order_id: 0,
        restored_from: None,
    };
    Content { id: id.parse().unwrap(), payload: Payload::Table(pointer) }
}

pub fn namespace(properties: &[(&str, &str)]) -> Content {
    let properties = properties.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let id = uuid::Uuid::new_v4().to_string().parse().unwrap();
    Content { id, payload: Payload::Namespace { properties } }
}

pub fn change(at: &str, before: Option<Content>, after: Option<Content>) -> Change {
    Change { key: key(at), before, after }
}

pub fn write(edit: Edit) -> Write {
    let meta = CommitMeta { committer: "test".into(), ..Default::default() };
    Write {
        edit,
        meta,
        expected_head: None,
        may_be_protected: false,
        reason: None,
        rules: Arc::default(),
        lease_holder: None,
        settlements: Vec::new(),
        replacements: Vec::new(),
        guard: Arc::new(|_| true),
    }
}

#[track_caller]
pub fn assert_conflicts(outcome: Result<Written>, expected: &[(&str, ConflictKind)]) {
    let Err(StoreError::Conflicts(conflicts)) = outcome else { panic!("no conflict: {outcome:?}") };
    let found: Vec<_> =
        conflicts.into_iter().map(|conflict| (conflict.key, conflict.kind)).collect();
    let expected: Vec<_> = expected.iter().map(|&(at, kind)| (key(at), kind)).collect();
    assert_eq!(found, expected);
}

impl Lake {
    pub async fn sqlite() -> Self {
        let dir = TempDir::new().unwrap();
        Self::create(DatabaseLocation::Sqlite(dir.path().join("morag.db")), Some(Arc::new(dir)))
            .await
    }

    pub async fn postgres() -> Self {
        let url = std::env::var("MORAG_TEST_POSTGRES_URL")
            .expect("`make test` sets MORAG_TEST_POSTGRES_URL");
        let server: PgConnectOptions = url.parse().unwrap();
        let database = format!("store_{}", uuid::Uuid::new_v4().simple());
        let create = sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {database}")));
        create.execute(&mut server.connect().await.unwrap()).await.unwrap();
        Self::create(DatabaseLocation::Postgres(Box::new(server.database(&database))), None).await
    }

    async fn create(location: DatabaseLocation, dir: Option<Arc<TempDir>>) -> Self {
        let store = Store::open(&location).await.unwrap();
        let repo = new_repo(&store, &RepoName::default()).await;
        Self { store, repo, location, _dir: dir }
    }

    /// The same database, as another server sees it: no shared cache or queue.
    pub async fn another_server(&self) -> Self {
        let store = Store::open(&self.location).await.unwrap();
        let repo = store.repository(&self.repo.info().name).await.unwrap();
        Self { store, repo, ..self.clone() }
    }

    pub async fn another_repo(&self, name: &str) -> Self {
        let repo = new_repo(&self.store, &name.parse().unwrap()).await;
        Self { repo, ..self.clone() }
    }

    /// Goes behind the store's back.
    pub async fn run_sql(&self, sql: &'static str) {
        match &self.location {
            DatabaseLocation::Sqlite(path) => {
                let mut connection =
                    SqliteConnectOptions::new().filename(path).connect().await.unwrap();
                sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
            }
            DatabaseLocation::Postgres(options) => {
                sqlx::raw_sql(sql).execute(&mut options.connect().await.unwrap()).await.unwrap();
            }
        }
    }

    pub async fn head(&self, branch: &str) -> CommitId {
        self.repo.reference(&name(branch)).await.unwrap().head
    }

    pub async fn fork(&self, from: &str, branch: &str) {
        let head = self.head(from).await;
        self.repo.create_ref(&name(branch), RefKind::Branch, head, "test").await.unwrap();
    }

    pub async fn get(&self, branch: &str, at: &str) -> Option<Content> {
        let history = self.repo.history();
        history.contents(self.head(branch).await).await.unwrap().get(&key(at)).await.unwrap()
    }

    pub async fn keys(&self, branch: &str) -> Vec<String> {
        let everything =
            self.repo.history().diff(CommitId::EMPTY, self.head(branch).await).await.unwrap();
        everything.iter().map(|change| change.key.to_string()).collect()
    }

    pub async fn edit(&self, branch: &str, edit: Edit) -> Result<Written> {
        self.repo.write(&name(branch), write(edit)).await
    }

    pub async fn commit(&self, branch: &str, changes: Vec<Change>) -> Result<Written> {
        self.edit(branch, Edit::Commit(changes)).await
    }

    /// Commits these values over whatever the keys hold.
    pub async fn set(&self, branch: &str, values: Vec<(&str, Option<Content>)>) -> CommitId {
        let mut changes = Vec::new();
        for (at, after) in values {
            changes.push(change(at, self.get(branch, at).await, after));
        }
        self.commit(branch, changes).await.unwrap().commit.unwrap().id
    }

    pub async fn put(&self, branch: &str, at: &str, content: Content) -> CommitId {
        self.set(branch, vec![(at, Some(content))]).await
    }

    pub async fn remove(&self, branch: &str, at: &str) -> CommitId {
        self.set(branch, vec![(at, None)]).await
    }

    pub async fn rename(&self, branch: &str, from: &str, to: &str) -> CommitId {
        self.set(branch, vec![(from, None), (to, self.get(branch, from).await)]).await
    }

    pub async fn merge(&self, source: &str, target: &str) -> Result<Written> {
        self.edit(target, Edit::Merge(self.head(source).await)).await
    }
}
