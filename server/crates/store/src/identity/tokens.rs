use morag_model::{Grant, Timestamp, Token, TokenName};

use super::{PRINCIPAL_COLUMNS, Principal, SecretHash, UserId, principal_from};
use crate::db::{Row, Statement, sql};
use crate::{Repo, RepoId, Result, Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub owner: UserId,
    pub secret: SecretHash,
    /// At least one.
    pub grants: Vec<Grant>,
    pub expires_at: Option<Timestamp>,
}

fn select_tokens(condition: &'static str) -> Statement {
    sql(PRINCIPAL_COLUMNS)
        .push("FROM tokens JOIN users ON users.id = owner_id JOIN token_grants ON token_id = tokens.id ")
        .push(condition)
        .push(" ORDER BY tokens.id DESC, position")
}

impl Store {
    /// Finds revoked and expired tokens too, so that the caller can say which it was.
    pub async fn principal_of_token(&self, secret: SecretHash) -> Result<Option<Principal>> {
        principal_from(
            &self.db().fetch(select_tokens("WHERE secret_hash = $1").bind(secret.0)).await?,
        )
    }
}

impl Repo {
    pub async fn create_token(&self, token: NewToken) -> Result<Token> {
        let insert = sql("INSERT INTO tokens (repository_id, owner_id, name, secret_hash, created_at, expires_at) \
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id")
        .bind(self.id())
        .bind(token.owner.0)
        .bind(token.name.as_str())
        .bind(token.secret.0)
        .bind(Timestamp::now())
        .bind(token.expires_at);

        let mut transaction = self.store().db().begin().await?;
        let rows = transaction.run(insert).await?;
        let id: i64 = rows.first().ok_or(StoreError::TokenExists(token.name))?.get("id")?;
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
        transaction.insert(head, grants.collect(), "").await?;
        let rows = transaction.run(select_tokens("WHERE tokens.id = $1").bind(id)).await?;
        let created = tokens_from(&rows)?.pop().ok_or(sqlx::Error::RowNotFound)?;
        transaction.commit().await?;
        Ok(created.details)
    }

    /// Newest first, revoked ones included.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let rows = self
            .store()
            .db()
            .fetch(select_tokens("WHERE repository_id = $1").bind(self.id()))
            .await?;
        Ok(tokens_from(&rows)?.into_iter().map(|token| token.details).collect())
    }

    pub async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        let update = sql("UPDATE tokens SET revoked_at = $1 \
            WHERE repository_id = $2 AND name = $3 AND revoked_at IS NULL RETURNING id")
        .bind(Timestamp::now())
        .bind(self.id())
        .bind(name.as_str());
        if self.store().db().write(update).await?.is_empty() {
            return Err(StoreError::NoSuchToken(name.clone()));
        }
        Ok(())
    }
}

/// Folds the rows of each token, which must be adjacent, into one.
pub(super) fn tokens_from(rows: &[Row]) -> Result<Vec<StoredToken>> {
    let mut tokens: Vec<StoredToken> = Vec::new();
    for row in rows {
        let id = TokenId(row.get("token_id")?);
        let grant = Grant {
            role: row.parse("role")?,
            refs: row.parse("ref_pattern")?,
            keys: row.parse("key_pattern")?,
        };
        match tokens.last_mut() {
            Some(token) if token.id == id => token.details.grants.push(grant),
            _ => tokens.push(StoredToken {
                id,
                repo: RepoId(row.get("repository_id")?),
                details: Token {
                    name: row.parse("token_name")?,
                    owner: row.get("user_name")?,
                    grants: vec![grant],
                    created_at: row.time("created_at")?,
                    expires_at: row.optional_time("expires_at")?,
                    revoked_at: row.optional_time("revoked_at")?,
                },
            }),
        }
    }
    Ok(tokens)
}
