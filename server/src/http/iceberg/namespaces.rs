use std::collections::BTreeSet;

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use morag_model::{Key, Properties};
use serde::Deserialize;
use serde_json::json;

use super::error::error_body;
use super::{Reply, Target, no_content};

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
    pub async fn create_namespace(&self, request: CreateNamespace) -> Reply {
        let (key, properties) =
            (Key::new(request.namespace)?, request.properties.unwrap_or_default());
        self.repo.create_namespace(&self.revision, &key, &properties).await?;
        describe(&key, &properties)
    }

    pub async fn load_namespace(&self, key: &Key) -> Reply {
        let mut properties = self.repo.namespace(&self.revision, key).await?;
        // Trino creates tables only in a namespace that has a location.
        if self.client.is_java {
            properties
                .entry("location".to_owned())
                .or_insert_with(|| self.repo.usual_location(key));
        }
        describe(key, &properties)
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
}

fn describe(key: &Key, properties: &Properties) -> Reply {
    Ok(Json(json!({"namespace": key.elements(), "properties": properties})).into_response())
}
