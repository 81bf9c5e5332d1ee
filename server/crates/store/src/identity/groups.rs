use morag_model::{GroupName, Subject, Timestamp, UpdateGroup};

use super::AccountId;
use crate::db::sql;
use crate::{Administration, Result, Store, StoreError};

impl Store {
    pub async fn groups(&self) -> Result<Vec<GroupName>> {
        self.db()
            .fetch(sql("SELECT name FROM account_groups ORDER BY name"))
            .await?
            .iter()
            .map(|row| row.parse("name"))
            .collect()
    }

    /// Of one account, or of all.
    pub async fn memberships(
        &self,
        only: Option<AccountId>,
    ) -> Result<Vec<(AccountId, GroupName)>> {
        let mut select = sql("SELECT * FROM memberships");
        if let Some(account) = only {
            select = select.push(" WHERE account_id = $1").bind(account.0);
        }
        let rows = self.db().fetch(select.push(" ORDER BY group_name")).await?;
        rows.iter()
            .map(|row| Ok((AccountId(row.get("account_id")?), row.parse("group_name")?)))
            .collect()
    }
}

impl Administration {
    pub async fn create_group(&mut self, name: &GroupName) -> Result<()> {
        let insert = sql(
            "INSERT INTO account_groups (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING name",
        );
        let rows = self.transaction.run(insert.bind(name.as_str()).bind(Timestamp::now())).await?;
        rows.first().map(drop).ok_or_else(|| StoreError::GroupExists(name.clone()))
    }

    pub async fn update_group(&mut self, name: &GroupName, change: &UpdateGroup) -> Result<()> {
        self.require_group(name).await?;
        for (members, statement) in [
            (
                &change.add,
                "INSERT INTO memberships (account_id, group_name) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            ),
            (&change.remove, "DELETE FROM memberships WHERE account_id = $1 AND group_name = $2"),
        ] {
            for member in members {
                let account = self.account(member).await?.id;
                self.transaction.run(sql(statement).bind(account.0).bind(name.as_str())).await?;
            }
        }
        self.outdate_access(None).await
    }

    /// Its rules go with it, deny rules too.
    pub async fn delete_group(&mut self, name: &GroupName) -> Result<()> {
        self.require_group(name).await?;
        self.transaction
            .run(sql("DELETE FROM account_groups WHERE name = $1").bind(name.as_str()))
            .await?;
        self.delete_rules_of(Subject::Group(name.clone())).await
    }

    pub(crate) async fn require_group(&mut self, name: &GroupName) -> Result<()> {
        let rows = self
            .transaction
            .run(sql("SELECT name FROM account_groups WHERE name = $1").bind(name.as_str()))
            .await?;
        rows.first().map(drop).ok_or_else(|| StoreError::NoSuchGroup(name.clone()))
    }
}
