//! Sessions, and the one-time links that start them.

use morag_model::Timestamp;

use super::accounts::account_from;
use super::{AccountId, Principal, SecretHash, StoredAccount, principals_from, select_principal};
use crate::db::sql;
use crate::{Administration, NewEvent, Result, Store};

impl Administration {
    /// Replaces the account's earlier link, if any.
    pub async fn create_sign_in_link(
        &mut self,
        account: AccountId,
        secret: SecretHash,
        expires_at: Timestamp,
    ) -> Result<()> {
        let upsert = sql(
            "INSERT INTO sign_in_links (account_id, secret_hash, expires_at) VALUES ($1, $2, $3) \
            ON CONFLICT (account_id) DO UPDATE SET secret_hash = $2, expires_at = $3",
        );
        self.transaction.run(upsert.bind(account.0).bind(secret.0).bind(expires_at)).await.map(drop)
    }
}

impl Store {
    /// Uses up the link. `None` if it is unknown, used or expired.
    pub async fn redeem_sign_in_link(&self, link: SecretHash) -> Result<Option<StoredAccount>> {
        let take = sql(
            "DELETE FROM sign_in_links WHERE secret_hash = $1 AND expires_at > $2 RETURNING account_id",
        );
        let mut transaction = self.db().begin().await?;
        let Some(row) = transaction.run(take.bind(link.0).bind(Timestamp::now())).await?.pop()
        else {
            return Ok(None);
        };
        let rows = transaction
            .run(sql("SELECT * FROM accounts WHERE id = $1").bind(row.get::<i64>("account_id")?))
            .await?;
        transaction.commit().await?;
        rows.first().map(account_from).transpose()
    }

    /// False if the account's password has changed since `principal` was read.
    pub async fn create_session(
        &self,
        principal: &Principal,
        secret: SecretHash,
        expires_at: Timestamp,
        event: NewEvent,
    ) -> Result<bool> {
        let (account, token) =
            (&principal.account, principal.token.as_ref().map(|token| token.id.0));
        let unchanged = sql("SELECT id FROM accounts WHERE id = $1 AND password_hash = $2");
        let insert = sql(
            "INSERT INTO sessions (secret_hash, account_id, token_id, expires_at) VALUES ($1, $2, $3, $4)",
        );
        let mut transaction = self.db().begin().await?;
        if transaction
            .lock_shared(
                unchanged
                    .bind(account.id.0)
                    .bind(account.password_hash.as_deref().unwrap_or_default()),
            )
            .await?
            .is_empty()
        {
            return Ok(false);
        }
        transaction
            .run(sql("DELETE FROM sessions WHERE expires_at <= $1").bind(Timestamp::now()))
            .await?;
        transaction
            .run(insert.bind(secret.0).bind(account.id.0).bind(token).bind(expires_at))
            .await?;
        transaction.audit(vec![event]).await?;
        transaction.commit().await.map(|()| true)
    }

    /// `None` if the session is unknown, ended or expired.
    pub async fn principal_of_session(&self, secret: SecretHash) -> Result<Option<Principal>> {
        let select = select_principal()
            .push(
                "FROM sessions JOIN accounts ON accounts.id = account_id \
                LEFT JOIN tokens ON tokens.id = sessions.token_id \
                LEFT JOIN token_grants ON token_grants.token_id = tokens.id \
                WHERE sessions.secret_hash = $1 AND sessions.expires_at > $2 ORDER BY position",
            )
            .bind(secret.0)
            .bind(Timestamp::now());
        Ok(principals_from(&self.db().fetch(select).await?)?.pop())
    }

    pub async fn end_session(&self, secret: SecretHash) -> Result<()> {
        self.db()
            .write(sql("DELETE FROM sessions WHERE secret_hash = $1").bind(secret.0))
            .await
            .map(drop)
    }
}
