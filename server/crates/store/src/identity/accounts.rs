use morag_model::{AccountKind, AccountName, GroupName, Subject, Timestamp};

use crate::db::{Row, Statement, sql};
use crate::history::sha256;
use crate::{Administration, Result, Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AccountId(pub(super) i64);

/// Who someone is to an identity provider. Names there can change hands; this cannot.
#[derive(Clone, Copy)]
pub struct ExternalId([u8; 32]);

#[derive(Clone, PartialEq, Eq)]
pub struct StoredAccount {
    pub id: AccountId,
    pub name: AccountName,
    pub kind: AccountKind,
    pub is_admin: bool,
    pub is_disabled: bool,
    pub password_hash: Option<String>,
    pub is_external: bool,
    pub claimed_groups: Vec<GroupName>,
    pub claimed_at: Timestamp,
    pub created_at: Timestamp,
}

pub struct NewAccount {
    pub name: AccountName,
    pub kind: AccountKind,
    pub is_admin: bool,
    pub password_hash: Option<String>,
    pub external_id: Option<ExternalId>,
}

impl ExternalId {
    pub fn new(issuer: &str, subject: &str) -> Self {
        Self(sha256(format!("{issuer}\n{subject}").as_bytes()))
    }
}

impl NewAccount {
    pub fn user(name: AccountName) -> Self {
        Self {
            name,
            kind: AccountKind::User,
            is_admin: false,
            password_hash: None,
            external_id: None,
        }
    }
}

const ADMINISTRATORS: &str =
    "SELECT * FROM accounts WHERE is_admin AND NOT is_disabled ORDER BY id LIMIT 1";

impl Store {
    pub async fn accounts(&self) -> Result<Vec<StoredAccount>> {
        self.db()
            .fetch(sql("SELECT * FROM accounts ORDER BY name"))
            .await?
            .iter()
            .map(account_from)
            .collect()
    }

    pub async fn account(&self, name: &AccountName) -> Result<Option<StoredAccount>> {
        self.first_account(select_account(name)).await
    }

    pub async fn external_account(&self, id: ExternalId) -> Result<Option<StoredAccount>> {
        self.first_account(sql("SELECT * FROM accounts WHERE external_id = $1").bind(id.0)).await
    }

    /// `None` only before the first start.
    pub async fn oldest_administrator(&self) -> Result<Option<StoredAccount>> {
        self.first_account(sql(ADMINISTRATORS)).await
    }

    /// A claim that is older than the stored one changes nothing.
    pub async fn record_claimed_groups(
        &self,
        account: AccountId,
        groups: &[GroupName],
        at: Timestamp,
    ) -> Result<()> {
        let lines = groups.iter().map(GroupName::as_str).collect::<Vec<_>>().join("\n");
        let update = sql(
            "UPDATE accounts SET claimed_groups = $1, claimed_at = $2 WHERE id = $3 AND claimed_at <= $2",
        );
        self.db().write(update.bind(lines.as_str()).bind(at).bind(account.0)).await.map(drop)
    }

    async fn first_account(&self, select: Statement) -> Result<Option<StoredAccount>> {
        self.db().fetch(select).await?.first().map(account_from).transpose()
    }
}

impl Administration {
    pub async fn account(&mut self, name: &AccountName) -> Result<StoredAccount> {
        let rows = self.transaction.run(select_account(name)).await?;
        account_from(rows.first().ok_or_else(|| StoreError::NoSuchAccount(name.clone()))?)
    }

    pub async fn create_account(&mut self, new: NewAccount) -> Result<StoredAccount> {
        let insert = sql("INSERT INTO accounts (name, kind, is_admin, is_disabled, password_hash, external_id, claimed_groups, claimed_at, created_at) \
            VALUES ($1, $2, $3, FALSE, $4, $5, '', 0, $6) ON CONFLICT DO NOTHING RETURNING *")
        .bind(new.name.as_str())
        .bind(new.kind.as_str())
        .bind(new.is_admin)
        .bind(new.password_hash.as_deref().unwrap_or_default())
        .bind(new.external_id.map(|id| id.0))
        .bind(Timestamp::now());
        account_from(
            self.transaction
                .run(insert)
                .await?
                .first()
                .ok_or(StoreError::AccountExists(new.name))?,
        )
    }

    pub async fn set_standing(
        &mut self,
        account: AccountId,
        is_admin: bool,
        is_disabled: bool,
    ) -> Result<()> {
        let update = sql("UPDATE accounts SET is_admin = $1, is_disabled = $2 WHERE id = $3");
        self.transaction.run(update.bind(is_admin).bind(is_disabled).bind(account.0)).await?;
        self.require_an_administrator().await
    }

    /// Whatever the old password or an old link has opened is closed too.
    pub async fn set_password(&mut self, account: AccountId, hash: Option<&str>) -> Result<()> {
        let update = sql("UPDATE accounts SET password_hash = $1 WHERE id = $2");
        self.transaction.run(update.bind(hash.unwrap_or_default()).bind(account.0)).await?;
        self.transaction
            .run(sql("DELETE FROM sign_in_links WHERE account_id = $1").bind(account.0))
            .await?;
        self.transaction
            .run(
                sql("DELETE FROM sessions WHERE account_id = $1 AND token_id IS NULL")
                    .bind(account.0),
            )
            .await
            .map(drop)
    }

    /// Its tokens, sessions, memberships and rules go with it.
    pub async fn delete_account(&mut self, name: &AccountName) -> Result<()> {
        let id = self.account(name).await?.id;
        self.transaction.run(sql("DELETE FROM accounts WHERE id = $1").bind(id.0)).await?;
        self.delete_rules_of(Subject::Account(name.clone())).await?;
        self.require_an_administrator().await
    }

    async fn require_an_administrator(&mut self) -> Result<()> {
        self.transaction
            .run(sql(ADMINISTRATORS))
            .await?
            .first()
            .map(drop)
            .ok_or(StoreError::LastAdministrator)
    }
}

fn select_account(name: &AccountName) -> Statement {
    sql("SELECT * FROM accounts WHERE name = $1").bind(name.as_str())
}

pub(super) fn account_from(row: &Row) -> Result<StoredAccount> {
    let claimed: Result<_, _> =
        row.get::<String>("claimed_groups")?.lines().map(str::parse).collect();
    Ok(StoredAccount {
        id: AccountId(row.get("id")?),
        name: row.parse("name")?,
        kind: row.parse("kind")?,
        is_admin: row.get("is_admin")?,
        is_disabled: row.get("is_disabled")?,
        password_hash: Some(row.get::<String>("password_hash")?).filter(|hash| !hash.is_empty()),
        is_external: row.get::<Option<Vec<u8>>>("external_id")?.is_some(),
        claimed_groups: claimed.map_err(StoreError::damaged)?,
        claimed_at: row.time("claimed_at")?,
        created_at: row.time("created_at")?,
    })
}
