use axum::response::IntoResponse;
use axum::{Extension, Json};
use morag_model::{ContentKind, Key};
use morag_tables::{ViewChange, ViewDefinition, ViewFile, Writable};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::idempotency::Repeat;
use super::names::Named;
use super::{IcebergError, Reply, Target};

#[derive(Deserialize)]
pub struct CreateView {
    name: String,
    #[serde(flatten)]
    definition: ViewDefinition,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct RegisterView {
    name: String,
    metadata_location: String,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct ViewResult<'a> {
    metadata_location: &'a str,
    metadata: &'a RawValue,
}

impl Target {
    pub async fn create_view(&self, namespace: &Key, request: CreateView) -> Reply {
        let named = self.named(namespace, &request.name).await?;
        let created = self.repo.create_view(&named.revision, &named.key, request.definition).await;
        reply(&named, &*created.map_err(IcebergError::about_a_view)?)
    }

    pub async fn register_view(&self, namespace: &Key, request: RegisterView) -> Reply {
        let named = self.named(namespace, &request.name).await?;
        reply(
            &named,
            &*self
                .repo
                .register_view(&named.revision, &named.key, &request.metadata_location)
                .await?,
        )
    }

    pub async fn load_view(&self, named: &Named) -> Reply {
        reply(named, &*self.repo.view(&named.revision, &named.key).await?)
    }

    pub async fn commit_view(&self, named: &Named, change: ViewChange) -> Reply {
        let committed = self.repo.commit_view(&named.revision, &named.key, &change).await;
        reply(named, &*committed.map_err(IcebergError::about_a_view)?)
    }
}

fn reply(named: &Named, file: &ViewFile) -> Reply {
    let result = ViewResult { metadata_location: file.location(), metadata: file.json() };
    Ok((Extension(Repeat::Load(ContentKind::View, named.spelling.clone())), Json(result))
        .into_response())
}
