//! Browser sessions, and the one-time links that start them.

use morag_model::Timestamp;

use super::{PRINCIPAL_COLUMNS, Principal, SecretHash, UserId, principal_from};
use crate::db::{Statement, sql};
use crate::{Result, Store};

impl Store {
    /// Replaces the user's earlier link, if any.
    pub async fn create_sign_in_link(
        &self,
        user: UserId,
        secret: SecretHash,
        expires_at: Timestamp,
    ) -> Result<()> {
        let upsert = sql(
            "INSERT INTO sign_in_links (user_id, secret_hash, expires_at) VALUES ($1, $2, $3) \
            ON CONFLICT (user_id) DO UPDATE SET secret_hash = $2, expires_at = $3",
        );
        self.db().write(upsert.bind(user.0).bind(secret.0).bind(expires_at)).await.map(drop)
    }

    /// Uses up the link and starts a session, or does neither and returns false.
    pub async fn redeem_sign_in_link(
        &self,
        link: SecretHash,
        session: SecretHash,
        expires_at: Timestamp,
    ) -> Result<bool> {
        let take = sql(
            "DELETE FROM sign_in_links WHERE secret_hash = $1 AND expires_at > $2 RETURNING user_id",
        );
        let mut transaction = self.db().begin().await?;
        let Some(row) = transaction.run(take.bind(link.0).bind(Timestamp::now())).await?.pop()
        else {
            return Ok(false);
        };
        transaction.run(insert_session(session, row.get("user_id")?, None, expires_at)).await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn create_session(
        &self,
        principal: &Principal,
        secret: SecretHash,
        expires_at: Timestamp,
    ) -> Result<()> {
        let token = principal.token.as_ref().map(|token| token.id.0);
        let mut transaction = self.db().begin().await?;
        transaction
            .run(sql("DELETE FROM sessions WHERE expires_at <= $1").bind(Timestamp::now()))
            .await?;
        transaction.run(insert_session(secret, principal.user_id.0, token, expires_at)).await?;
        transaction.commit().await
    }

    /// `None` if the session is unknown, ended or expired.
    pub async fn principal_of_session(&self, secret: SecretHash) -> Result<Option<Principal>> {
        let select = sql(PRINCIPAL_COLUMNS)
            .push(
                "FROM sessions JOIN users ON users.id = user_id \
                LEFT JOIN tokens ON tokens.id = sessions.token_id \
                LEFT JOIN token_grants ON token_grants.token_id = tokens.id \
                WHERE sessions.secret_hash = $1 AND sessions.expires_at > $2 ORDER BY position",
            )
            .bind(secret.0)
            .bind(Timestamp::now());
        principal_from(&self.db().fetch(select).await?)
    }

    pub async fn end_session(&self, secret: SecretHash) -> Result<()> {
        self.db()
            .write(sql("DELETE FROM sessions WHERE secret_hash = $1").bind(secret.0))
            .await
            .map(drop)
    }
}

fn insert_session(
    secret: SecretHash,
    user: i64,
    token: Option<i64>,
    expires_at: Timestamp,
) -> Statement {
    sql("INSERT INTO sessions (secret_hash, user_id, token_id, expires_at) VALUES ($1, $2, $3, $4)")
        .bind(secret.0)
        .bind(user)
        .bind(token)
        .bind(expires_at)
}
