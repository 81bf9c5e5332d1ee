//! Administrative changes. They take turns, and none is stored without its audit event.

use morag_model::{AuditKind, RepoName};

use crate::db::{Transaction, sql};
use crate::{NewEvent, Repo, Result, Store};

/// One change under way. Nothing is kept unless `commit` succeeds.
pub struct Administration {
    pub(crate) store: Store,
    pub(crate) transaction: Transaction,
    pub(crate) actor: String,
}

impl Store {
    pub async fn administer(&self, actor: &str) -> Result<Administration> {
        let mut transaction = self.db().begin().await?;
        transaction.take_turn().await?;
        Ok(Administration { store: self.clone(), transaction, actor: actor.to_owned() })
    }
}

impl Administration {
    pub async fn commit(
        mut self,
        repo: Option<&RepoName>,
        action: &str,
        target: &str,
        detail: &str,
    ) -> Result<()> {
        let [action, target, detail] = [action, target, detail].map(str::to_owned);
        let event = NewEvent {
            kind: AuditKind::Admin,
            actor: self.actor,
            repo: repo.cloned(),
            action,
            target,
            detail,
        };
        self.transaction.audit(vec![event]).await?;
        self.transaction.commit().await
    }

    /// Makes every server work out anew who may do what, in one repository or in all.
    pub(crate) async fn outdate_access(&mut self, only: Option<&Repo>) -> Result<()> {
        let mut update = sql("UPDATE repositories SET access_version = access_version + 1");
        if let Some(repo) = only {
            update = update.push(" WHERE id = $1").bind(repo.id());
        }
        self.transaction.run(update).await.map(drop)
    }
}
