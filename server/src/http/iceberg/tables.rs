use axum::response::IntoResponse;
use axum::{Extension, Json};
use morag_model::{ContentKind, Key, ProblemCode};
use morag_tables::{MetadataFile, Presentation, TableChange, TableDefinition, Writable};
use serde::Deserialize;
use serde_json::json;

use super::idempotency::Repeat;
use super::names::{Identifier, Named, same_revision};
use super::storage::Access;
use super::{IcebergError, Reply, Target, no_content, query};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct CreateTable {
    name: String,
    stage_create: Option<bool>,
    #[serde(flatten)]
    definition: TableDefinition,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct RegisterTable {
    name: String,
    metadata_location: String,
    overwrite: Option<bool>,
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

#[derive(Deserialize)]
struct LoadParams {
    snapshots: Option<Snapshots>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Snapshots {
    All,
    Refs,
}

impl Target {
    pub async fn create_table(&self, namespace: &Key, request: CreateTable) -> Reply {
        let named = self.named(namespace, &request.name).await?;
        if request.stage_create == Some(true) {
            let staged = self
                .repo
                .stage_table(&named.revision, &named.key, request.definition)
                .await
                .map_err(|problem| named.explain(problem))?;
            let reply = self.access_to(&named, &staged).await?.staged_reply(&staged.file)?;
            return Ok((Extension(Repeat::Rerun), reply).into_response());
        }
        let table = self
            .repo
            .create_table(&named.revision, &named.key, request.definition)
            .await
            .map_err(|problem| named.explain(problem))?;
        written(&named, self.access_after_commit(&named, &table).await, &table.file)
    }

    pub async fn register_table(&self, namespace: &Key, request: RegisterTable) -> Reply {
        let (named, overwrite) =
            (self.named(namespace, &request.name).await?, request.overwrite == Some(true));
        let table = self
            .repo
            .register_table(&named.revision, &named.key, &request.metadata_location, overwrite)
            .await?;
        written(&named, self.access_after_commit(&named, &table).await, &table.file)
    }

    pub async fn unregister_table(&self, named: &Named) -> Reply {
        let file = self.repo.unregister_table(&named.revision, &named.key).await?;
        let metadata = file.presented(Presentation::default())?;
        Ok(Json(json!({"metadata-location": file.location(), "metadata": metadata}))
            .into_response())
    }

    pub async fn load_table(&self, named: &Named) -> Reply {
        let only_referenced = query::<LoadParams>(&self.uri)?.snapshots == Some(Snapshots::Refs);
        let table = self.repo.table(&named.revision, &named.key).await?;
        self.access_to(named, &table).await?.reply(
            &table.file,
            only_referenced,
            &self.client.known_etags,
        )
    }

    pub async fn commit_table(&self, named: &Named, change: TableChange) -> Reply {
        let changes = [(named.key.clone(), change)];
        let files = self.repo.commit_tables(&named.revision, &changes).await?;
        let file = files
            .first()
            .ok_or_else(|| ProblemCode::Internal.because("the commit returned no table"))?;
        written(named, self.continued_access(file, &changes[0].1), file)
    }

    pub async fn commit_transaction(&self, request: CommitTransaction) -> Reply {
        let (mut first, mut changes) = (None, Vec::new());
        for NamedChange { identifier, change } in request.table_changes {
            let named = self.identified(identifier).await?;
            same_revision(first.get_or_insert_with(|| named.clone()), &named)?;
            changes.push((named.key, change));
        }
        self.repo
            .commit_tables(first.as_ref().map_or(&self.revision, |first| &first.revision), &changes)
            .await?;
        no_content()
    }
}

fn written(named: &Named, access: Access, file: &MetadataFile) -> Reply {
    // The commit has landed, so no status may say otherwise.
    let reply = access.reply(file, false, &[]).map_err(IcebergError::after_commit)?;
    Ok((Extension(Repeat::Load(ContentKind::Table, named.spelling.clone())), reply).into_response())
}
