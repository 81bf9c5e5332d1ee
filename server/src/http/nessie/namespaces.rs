//! Version 1's calls for namespaces. Version 2's clients use commits instead.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use morag_model::{Content, Key, ProblemCode, Properties, Revision};
use serde::Deserialize;
use serde_json::{Value, json};

use super::contents::KeyRange;
use super::error::NessieError;
use super::target::{Named, ref_name};
use super::{Nessie, Result, wire};

#[derive(Deserialize)]
struct NewNamespace {
    properties: Option<Properties>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Update {
    property_updates: Option<Properties>,
    property_removals: Option<BTreeSet<String>>,
}

fn head(branch: &str) -> Result<Revision> {
    Ok(ref_name(branch)?.into())
}

impl Nessie {
    /// `under` itself and all below it, at any depth.
    pub async fn list_namespaces(&self, named: Named<'_>, under: Option<Key>) -> Result<Value> {
        let (target, mut found) = (self.target(named, "Hash").await?, Vec::new());
        self.visit(&target.at, &KeyRange::under(under), |entry| {
            found.extend(
                entry.content.is_namespace().then(|| wire::content(&entry.key, &entry.content)),
            );
            Ok(ControlFlow::Continue(()))
        })
        .await?;
        Ok(json!({"namespaces": found}))
    }

    pub async fn get_namespace(&self, named: Named<'_>, key: &Key) -> Result<Value> {
        let target = self.target(named, "Hash").await?;
        let found =
            self.repo.contents(&target.at, std::slice::from_ref(key)).await?.pop().flatten();
        let missing = || {
            NessieError::about(
                ProblemCode::NoSuchNamespace.because(format!("namespace {key} does not exist")),
                key,
            )
        };
        Ok(wire::content(key, &found.filter(Content::is_namespace).ok_or_else(missing)?))
    }

    pub async fn create_namespace(&self, branch: &str, key: &Key) -> Result<Value> {
        let properties =
            self.call.json::<NewNamespace>("namespace")?.properties.unwrap_or_default();
        let created = self.repo.create_namespace(&head(branch)?, key, &properties).await;
        created.map_err(|problem| NessieError::about(problem, key))?;
        self.get_namespace(Named::new(Some(branch), None), key).await
    }

    pub async fn update_namespace(&self, branch: &str, key: &Key) -> Result<()> {
        let update: Update = self.call.json("namespaceUpdate")?;
        let (removals, updates) = (
            update.property_removals.unwrap_or_default(),
            update.property_updates.unwrap_or_default(),
        );
        let updated = self.repo.update_namespace(&head(branch)?, key, &removals, &updates).await;
        updated.map(drop).map_err(|problem| NessieError::about(problem, key))
    }

    pub async fn drop_namespace(&self, branch: &str, key: &Key) -> Result<()> {
        self.repo
            .drop_namespace(&head(branch)?, key)
            .await
            .map_err(|problem| NessieError::about(problem, key))
    }
}
