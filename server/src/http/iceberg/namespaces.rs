use std::collections::BTreeSet;

use axum::Json;
use axum::extract::Query;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use morag_model::{ContentKind, Key, Problem, ProblemCode, Properties};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::error::error_body;
use super::{Reply, Target, namespace_key, no_content};

#[derive(Deserialize)]
struct ListParams {
    #[serde(default)]
    parent: String,
}

#[derive(Deserialize)]
pub struct CreateNamespace {
    namespace: Vec<String>,
    properties: Option<Properties>,
}

#[derive(Deserialize)]
pub struct UpdateProperties {
    removals: Option<BTreeSet<String>>,
    updates: Option<Properties>,
}

impl Target {
    pub async fn list_namespaces(&self, uri: &Uri) -> Reply {
        let query = Query::<ListParams>::try_from_uri(uri);
        let parent = query
            .map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?
            .0
            .parent;
        let list = async |parent: &str| {
            let parent = (!parent.is_empty()).then(|| namespace_key(parent)).transpose()?;
            self.children(parent.as_ref(), ContentKind::Namespace).await
        };
        // PyIceberg escapes `parent` twice.
        let unescaped = percent_decode_str(&parent).decode_utf8_lossy();
        let found = match list(&parent).await {
            Err(_) if unescaped != parent => list(&unescaped).await?,
            outcome => outcome?,
        };
        Ok(Json(json!({"namespaces": found.iter().map(Key::elements).collect::<Vec<_>>()}))
            .into_response())
    }

    pub async fn create_namespace(&self, request: CreateNamespace) -> Reply {
        let (key, properties) =
            (Key::new(request.namespace)?, request.properties.unwrap_or_default());
        self.repo.create_namespace(&self.revision, &key, &properties).await?;
        describe(&key, &properties)
    }

    pub async fn load_namespace(&self, key: &Key) -> Reply {
        describe(key, &self.repo.namespace(&self.revision, key).await?)
    }

    pub async fn drop_namespace(&self, key: &Key) -> Reply {
        self.repo.drop_namespace(&self.revision, key).await?;
        no_content()
    }

    pub async fn update_namespace(&self, key: &Key, request: UpdateProperties) -> Reply {
        let (removals, updates) =
            (request.removals.unwrap_or_default(), request.updates.unwrap_or_default());
        if let Some(name) = removals.iter().find(|name| updates.contains_key(*name)) {
            let (status, cause) =
                (StatusCode::UNPROCESSABLE_ENTITY, format!("{name:?} is both removed and updated"));
            return Ok((status, Json(error_body(status, "UnprocessableEntityException", &cause)))
                .into_response());
        }
        let outcome = self.repo.update_namespace(&self.revision, key, &removals, &updates).await?;
        let updated = Vec::from_iter(updates.keys());
        Ok(Json(
            json!({"updated": updated, "removed": outcome.removed, "missing": outcome.missing}),
        )
        .into_response())
    }

    /// All in one page, which the spec allows and Trino needs.
    pub(super) async fn children(
        &self,
        namespace: Option<&Key>,
        kind: ContentKind,
    ) -> Result<Vec<Key>, Problem> {
        let entries = self.repo.entries(&self.revision, namespace, None, usize::MAX).await?.entries;
        Ok(entries
            .into_iter()
            .filter(|entry| entry.content.kind() == kind)
            .map(|entry| entry.key)
            .collect())
    }
}

fn describe(key: &Key, properties: &Properties) -> Reply {
    Ok(Json(json!({"namespace": key.elements(), "properties": properties})).into_response())
}
