//! Named values of a repository that are not part of its history.

use crate::db::{Statement, sql};
use crate::{Administration, Repo, Result};

impl Repo {
    pub async fn setting(&self, name: &str) -> Result<Option<String>> {
        self.store()
            .db()
            .fetch(self.select_setting(name))
            .await?
            .first()
            .map(|row| row.get("value"))
            .transpose()
    }

    fn select_setting(&self, name: &str) -> Statement {
        sql("SELECT value FROM settings WHERE repository_id = $1 AND name = $2")
            .bind(self.id())
            .bind(name)
    }
}

impl Administration {
    /// Returns the value that it replaces.
    pub async fn replace_setting(
        &mut self,
        repo: &Repo,
        name: &str,
        value: &str,
    ) -> Result<Option<String>> {
        let previous = self.transaction.run(repo.select_setting(name)).await?;
        let upsert = sql("INSERT INTO settings (repository_id, name, value) VALUES ($1, $2, $3) \
            ON CONFLICT (repository_id, name) DO UPDATE SET value = $3");
        self.transaction.run(upsert.bind(repo.id()).bind(name).bind(value)).await?;
        previous.first().map(|row| row.get("value")).transpose()
    }
}
