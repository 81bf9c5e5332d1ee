use axum::Json;
use axum::response::IntoResponse;
use morag_model::{ContentKind, Invalid, Key, ProblemCode};
use morag_tables::{MetadataFile, TableChange, TableDefinition};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::{Reply, Target, no_content};

#[derive(Deserialize)]
struct Identifier {
    namespace: Vec<String>,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct CreateTable {
    name: String,
    stage_create: Option<bool>,
    #[serde(flatten)]
    definition: TableDefinition,
}

#[derive(Deserialize)]
pub struct RenameTable {
    source: Identifier,
    destination: Identifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct CommitTransaction {
    table_changes: Vec<NamedChange>,
}

#[derive(Deserialize)]
struct NamedChange {
    identifier: Identifier,
    #[serde(flatten)]
    change: TableChange,
}

/// The stored JSON goes out as it is, without being parsed again.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct TableResult<'a> {
    /// Absent while the table is only staged.
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata_location: Option<&'a str>,
    metadata: &'a RawValue,
}

impl Identifier {
    fn into_key(self) -> Result<Key, Invalid> {
        Key::new(self.namespace)?.child(&self.name)
    }
}

impl Target {
    pub async fn list_tables(&self, namespace: &Key) -> Reply {
        let tables = self.children(Some(namespace), ContentKind::Table).await?;
        let identifiers =
            tables.iter().map(|key| json!({"namespace": namespace.elements(), "name": key.name()}));
        Ok(Json(json!({"identifiers": identifiers.collect::<Vec<_>>()})).into_response())
    }

    pub async fn create_table(&self, namespace: &Key, request: CreateTable) -> Reply {
        let key = namespace.child(&request.name)?;
        if request.stage_create == Some(true) {
            let staged = self.repo.stage_table(&self.revision, &key, request.definition).await?;
            return Ok(Json(TableResult { metadata_location: None, metadata: staged.json() })
                .into_response());
        }
        stored(&*self.repo.create_table(&self.revision, &key, request.definition).await?)
    }

    pub async fn load_table(&self, key: &Key) -> Reply {
        stored(&*self.repo.table(&self.revision, key).await?)
    }

    pub async fn check_table(&self, key: &Key) -> Reply {
        self.repo.require_table(&self.revision, key).await?;
        no_content()
    }

    pub async fn commit_table(&self, key: Key, change: TableChange) -> Reply {
        let files = self.repo.commit_tables(&self.revision, &[(key, change)]).await?;
        stored(
            files
                .first()
                .ok_or_else(|| ProblemCode::Internal.because("the commit returned no table"))?,
        )
    }

    pub async fn commit_transaction(&self, request: CommitTransaction) -> Reply {
        let changes = request
            .table_changes
            .into_iter()
            .map(|named| Ok((named.identifier.into_key()?, named.change)));
        self.repo
            .commit_tables(&self.revision, &changes.collect::<Result<Vec<_>, Invalid>>()?)
            .await?;
        no_content()
    }

    /// `purgeRequested` changes nothing: other branches and history share the files.
    pub async fn drop_table(&self, key: &Key) -> Reply {
        self.repo.drop_table(&self.revision, key).await?;
        no_content()
    }

    pub async fn rename_table(&self, request: RenameTable) -> Reply {
        let (from, to) = (request.source.into_key()?, request.destination.into_key()?);
        self.repo.rename_table(&self.revision, &from, &to).await?;
        no_content()
    }
}

fn stored(file: &MetadataFile) -> Reply {
    Ok(Json(TableResult { metadata_location: Some(file.location()), metadata: file.json() })
        .into_response())
}
