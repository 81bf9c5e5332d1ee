use morag_model::{Grant, Timestamp, Token, TokenName};

use super::{AccountId, Principal, SecretHash, principals_from, select_principal};
use crate::db::{Row, Statement, sql};
use crate::rules::grant_from;
use crate::{Administration, Repo, RepoId, Result, Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TokenId(pub(super) i64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredToken {
    pub id: TokenId,
    /// The one repository in which its grants hold.
    pub repo: RepoId,
    pub details: Token,
}

pub struct NewToken {
    pub name: TokenName,
    pub owner: AccountId,
    pub secret: SecretHash,
    /// At least one.
    pub grants: Vec<Grant>,
    pub expires_at: Option<Timestamp>,
}

fn select_tokens(condition: &'static str) -> Statement {
    select_principal()
        .push("FROM tokens JOIN accounts ON accounts.id = owner_id JOIN token_grants ON token_id = tokens.id ")
        .push(condition)
        .push(" ORDER BY tokens.id DESC, position")
}

impl Store {
    /// Finds revoked and expired tokens too, so that the caller can say which it was.
    pub async fn principal_of_token(&self, secret: SecretHash) -> Result<Option<Principal>> {
        let select = select_tokens(
            "WHERE secret_hash = $1 OR (old_secret_hash = $1 AND old_secret_expires_at > $2)",
        );
        Ok(principals_from(&self.db().fetch(select.bind(secret.0).bind(Timestamp::now())).await?)?
            .pop())
    }

    pub async fn record_token_use(&self, token: TokenId) -> Result<()> {
        self.db()
            .write(
                sql("UPDATE tokens SET last_used_at = $1 WHERE id = $2")
                    .bind(Timestamp::now())
                    .bind(token.0),
            )
            .await
            .map(drop)
    }
}

impl Repo {
    /// Each token with its owner, newest first, revoked ones included.
    pub async fn tokens(&self) -> Result<Vec<Principal>> {
        principals_from(
            &self
                .store()
                .db()
                .fetch(select_tokens("WHERE repository_id = $1").bind(self.id()))
                .await?,
        )
    }
}

impl Administration {
    /// The one of that name that is not revoked.
    pub async fn token(&mut self, repo: &Repo, name: &TokenName) -> Result<StoredToken> {
        let select =
            select_tokens("WHERE repository_id = $1 AND tokens.name = $2 AND revoked_at IS NULL");
        let found = principals_from(
            &self.transaction.run(select.bind(repo.id()).bind(name.as_str())).await?,
        )?
        .pop();
        found
            .and_then(|principal| principal.token)
            .ok_or_else(|| StoreError::NoSuchToken(name.clone()))
    }

    pub async fn create_token(&mut self, repo: &Repo, token: NewToken) -> Result<Token> {
        let insert = sql("INSERT INTO tokens (repository_id, owner_id, name, secret_hash, created_at, expires_at) \
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id")
        .bind(repo.id())
        .bind(token.owner.0)
        .bind(token.name.as_str())
        .bind(token.secret.0)
        .bind(Timestamp::now())
        .bind(token.expires_at);
        let rows = self.transaction.run(insert).await?;
        let id: i64 =
            rows.first().ok_or_else(|| StoreError::TokenExists(token.name.clone()))?.get("id")?;
        let grants =
            (0..).zip(&token.grants).map(|(position, Grant { role, refs, keys }): (i64, _)| {
                [
                    id.into(),
                    position.into(),
                    role.as_str().into(),
                    refs.as_str().into(),
                    keys.as_str().into(),
                ]
            });
        let head = "INSERT INTO token_grants (token_id, position, role, ref_pattern, key_pattern)";
        self.transaction.insert(head, grants.collect(), "").await?;
        Ok(self.token(repo, &token.name).await?.details)
    }

    /// The secret from before an earlier rotation stops working at once.
    pub async fn rotate_token(
        &mut self,
        token: TokenId,
        secret: SecretHash,
        old_until: Timestamp,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let update = sql(
            "UPDATE tokens SET old_secret_hash = secret_hash, old_secret_expires_at = $1, secret_hash = $2, expires_at = $3 WHERE id = $4",
        );
        self.transaction
            .run(update.bind(old_until).bind(secret.0).bind(expires_at).bind(token.0))
            .await?;
        let cap_sessions =
            sql("UPDATE sessions SET expires_at = $1 WHERE token_id = $2 AND expires_at > $1");
        self.transaction.run(cap_sessions.bind(old_until).bind(token.0)).await.map(drop)
    }

    pub async fn revoke_token(&mut self, token: TokenId) -> Result<()> {
        self.transaction
            .run(
                sql("UPDATE tokens SET revoked_at = $1 WHERE id = $2")
                    .bind(Timestamp::now())
                    .bind(token.0),
            )
            .await
            .map(drop)
    }
}

/// With the one grant that is in the row.
pub(super) fn token_from(row: &Row) -> Result<StoredToken> {
    let details = Token {
        name: row.parse("token_name")?,
        owner: row.parse("name")?,
        grants: vec![grant_from(row)?],
        created_at: row.time("token_created_at")?,
        expires_at: row.optional_time("expires_at")?,
        revoked_at: row.optional_time("revoked_at")?,
        last_used_at: row.optional_time("last_used_at")?,
        old_secret_expires_at: row.optional_time("old_secret_expires_at")?,
    };
    Ok(StoredToken {
        id: TokenId(row.get("token_id")?),
        repo: RepoId(row.get("repository_id")?),
        details,
    })
}
