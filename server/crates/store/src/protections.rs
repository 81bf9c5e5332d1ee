//! Protected branches. Each ref's row says whether it is one, so whoever locks the row to move it knows.

use morag_model::{Pattern, Protection, RefName, RefPattern, Timestamp};

use crate::db::{Row, Statement, Transaction, sql};
use crate::{Administration, Repo, Result, StoreError};

impl Repo {
    pub async fn protections(&self) -> Result<Vec<Protection>> {
        self.store()
            .db()
            .fetch(self.select_protections())
            .await?
            .iter()
            .map(protection_from)
            .collect()
    }

    /// The answer holds until the transaction ends.
    pub(crate) async fn protects(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
    ) -> Result<bool> {
        if transaction
            .lock_shared(sql("SELECT id FROM repositories WHERE id = $1").bind(self.id()))
            .await?
            .is_empty()
        {
            return Err(StoreError::NoSuchRepository(self.info().name.clone()));
        }
        Ok(self
            .protected_patterns(transaction)
            .await?
            .iter()
            .any(|pattern| pattern.matches(name.as_str())))
    }

    async fn protected_patterns(&self, transaction: &mut Transaction) -> Result<Vec<Pattern>> {
        transaction
            .run(self.select_protections())
            .await?
            .iter()
            .map(|row| row.parse("ref_pattern"))
            .collect()
    }

    fn select_protections(&self) -> Statement {
        sql("SELECT * FROM protections WHERE repository_id = $1 ORDER BY ref_pattern")
            .bind(self.id())
    }
}

impl Administration {
    /// One that exists stays as it is.
    pub async fn protect(&mut self, repo: &Repo, branches: &RefPattern) -> Result<Protection> {
        let upsert = sql(
            "INSERT INTO protections (repository_id, ref_pattern, created_by, created_at) VALUES ($1, $2, $3, $4) \
            ON CONFLICT (repository_id, ref_pattern) DO UPDATE SET ref_pattern = $2 RETURNING *",
        );
        let upsert = upsert
            .bind(repo.id())
            .bind(branches.as_str())
            .bind(self.actor.as_str())
            .bind(Timestamp::now());
        let rows = self.transaction.run(upsert).await?;
        self.mark_protected_refs(repo).await?;
        protection_from(rows.first().ok_or(sqlx::Error::RowNotFound)?)
    }

    pub async fn unprotect(&mut self, repo: &Repo, branches: &RefPattern) -> Result<()> {
        let delete = sql(
            "DELETE FROM protections WHERE repository_id = $1 AND ref_pattern = $2 RETURNING created_at",
        );
        if self.transaction.run(delete.bind(repo.id()).bind(branches.as_str())).await?.is_empty() {
            return Err(StoreError::NoSuchRule(format!("protection of exactly {branches}")));
        }
        self.mark_protected_refs(repo).await
    }

    async fn mark_protected_refs(&mut self, repo: &Repo) -> Result<()> {
        // This also waits for refs that are being created.
        self.outdate_access(Some(repo)).await?;
        let patterns = repo.protected_patterns(&mut self.transaction).await?;
        let select = sql(
            "SELECT name, is_protected FROM refs WHERE repository_id = $1 AND kind = 'branch' ORDER BY name",
        );
        for row in self.transaction.run(select.bind(repo.id())).await? {
            let name: String = row.get("name")?;
            let is_protected = patterns.iter().any(|pattern| pattern.matches(&name));
            if is_protected != row.get::<bool>("is_protected")? {
                let update =
                    sql("UPDATE refs SET is_protected = $1 WHERE repository_id = $2 AND name = $3");
                self.transaction
                    .run(update.bind(is_protected).bind(repo.id()).bind(name.as_str()))
                    .await?;
            }
        }
        Ok(())
    }
}

fn protection_from(row: &Row) -> Result<Protection> {
    Ok(Protection {
        branches: row.parse("ref_pattern")?,
        created_by: row.get("created_by")?,
        created_at: row.time("created_at")?,
    })
}
