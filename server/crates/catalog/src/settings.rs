//! A repository's settings.

use morag_model::{Settings, UpdateSettings};

use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

const TABLE_MERGE: &str = "table-merge";

impl OpenRepo {
    pub async fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            table_merge: self.setting(TABLE_MERGE).await?.is_none_or(|value| value == "true"),
        })
    }

    /// Changes those that are given.
    pub async fn update_settings(&self, request: UpdateSettings) -> Result<Settings> {
        self.policy.require_admin()?;
        if let Some(is_on) = request.table_merge {
            self.replace_setting(TABLE_MERGE, &is_on.to_string()).await?;
        }
        self.settings().await
    }

    pub async fn setting(&self, name: &str) -> Result<Option<String>> {
        self.repo.setting(name).await.or_problem()
    }

    /// Returns the value that it replaces.
    pub async fn replace_setting(&self, name: &str, value: &str) -> Result<Option<String>> {
        self.policy.require_admin()?;
        let mut change = self.store.administer(self.caller.name()).await.or_problem()?;
        let previous = change.replace_setting(&self.repo, name, value).await.or_problem()?;
        change
            .commit(Some(&self.info().name), "change-setting", name, value)
            .await
            .or_problem()
            .map(|()| previous)
    }
}
