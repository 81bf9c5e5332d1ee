//! A merge reads and writes files outside the queue, so a busy table could outrun it for
//! ever. A lease makes other writers of its tables wait, on every server, until it expires.
//!
//! It only ensures progress. The queue checks each write whether or not there is one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use morag_model::{Change, ContentId, RefName, Timestamp};

use crate::db::{Row, sql};
use crate::{Repo, Result, StoreError};

const MAX_WAIT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default)]
pub(crate) struct Lease {
    holder: String,
    until: Timestamp,
    tables: BTreeSet<String>,
}

/// Waiting for someone else's lease to end.
pub(crate) struct Patience(Instant);

impl Lease {
    /// From a ref's row.
    pub fn of(row: &Row) -> Result<Self> {
        let text: String = row.get("lease")?;
        let mut lines = text.lines().map(str::to_owned);
        let until = lines.next().and_then(|micros| micros.parse().ok()).map(Timestamp::from_micros);
        Ok(Self {
            until: until.unwrap_or_default(),
            holder: lines.next().unwrap_or_default(),
            tables: lines.collect(),
        })
    }

    fn binds(&self, writer: Option<&str>) -> bool {
        writer != Some(&self.holder) && self.until > Timestamp::now()
    }

    pub fn holds_back(&self, writer: Option<&str>, changes: &[Change]) -> bool {
        let mut changed = changes.iter().filter_map(|change| change.before.as_ref());
        self.binds(writer) && changed.any(|content| self.tables.contains(content.id.as_str()))
    }
}

impl Patience {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    pub async fn wait(&self, branch: &RefName) -> Result<()> {
        let waited = self.0.elapsed();
        if waited > MAX_WAIT {
            return Err(StoreError::Leased(branch.clone()));
        }
        // The same for all, so that one who has waited long has no worse a chance.
        tokio::time::sleep(Duration::from_millis(10 + u64::from(waited.subsec_micros() % 20)))
            .await;
        Ok(())
    }
}

impl Repo {
    /// Takes the branch's one lease, or renews it. Waits while another holder has it.
    pub async fn take_lease(
        &self,
        branch: &RefName,
        holder: &str,
        tables: &BTreeSet<ContentId>,
        lasting: Duration,
    ) -> Result<()> {
        let patience = Patience::new();
        loop {
            let until = Timestamp::now().after(lasting).micros().to_string();
            let lines: Vec<_> =
                [&until, holder].into_iter().chain(tables.iter().map(ContentId::as_str)).collect();
            if self.replace_lease(branch, holder, &lines.join("\n")).await? {
                return Ok(());
            }
            patience.wait(branch).await?;
        }
    }

    pub async fn end_lease(&self, branch: &RefName, holder: &str) -> Result<()> {
        self.replace_lease(branch, holder, "").await.map(drop)
    }

    async fn replace_lease(&self, branch: &RefName, holder: &str, text: &str) -> Result<bool> {
        let mut transaction = self.store().db().begin().await?;
        if self.lock_branch(&mut transaction, branch).await?.1.binds(Some(holder)) {
            return Ok(false);
        }
        let update = sql("UPDATE refs SET lease = $1 WHERE repository_id = $2 AND name = $3");
        transaction.run(update.bind(text).bind(self.id()).bind(branch.as_str())).await?;
        transaction.commit().await.map(|()| true)
    }
}
