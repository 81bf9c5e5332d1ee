//! Users, tokens and browser sessions. Secrets are stored only as hashes, and
//! nothing here is cached, so a revocation applies to the next request.

mod sessions;
mod tokens;

use morag_model::Timestamp;

pub use tokens::{NewToken, StoredToken, TokenId};

use crate::db::{Row, sql};
use crate::history::sha256;
use crate::{Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserId(i64);

/// Secrets are long and random, so a fast hash is enough.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SecretHash([u8; 32]);

impl SecretHash {
    pub fn of(secret: &str) -> Self {
        Self(sha256(secret.as_bytes()))
    }
}

/// A user, acting directly or through one of their tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Principal {
    pub user_id: UserId,
    pub user_name: String,
    pub is_admin: bool,
    pub token: Option<StoredToken>,
}

/// One row for each grant of the token, or a single row if there is no token.
const PRINCIPAL_COLUMNS: &str = "SELECT users.id AS user_id, users.name AS user_name, users.is_admin, \
    tokens.id AS token_id, tokens.repository_id, tokens.name AS token_name, tokens.created_at, \
    tokens.expires_at, tokens.revoked_at, role, ref_pattern, key_pattern ";

impl Store {
    /// Creates the administrator unless a user of that name exists.
    pub async fn ensure_admin(&self, name: &str) -> Result<Principal> {
        let select = || {
            sql("SELECT id AS user_id, name AS user_name, is_admin FROM users WHERE name = $1")
                .bind(name)
        };
        if let Some(row) = self.db().fetch(select()).await?.first() {
            return user_from(row);
        }
        let insert = sql("INSERT INTO users (name, is_admin, created_at) VALUES ($1, TRUE, $2) \
            ON CONFLICT DO NOTHING");
        self.db().write(insert.bind(name).bind(Timestamp::now())).await?;
        user_from(self.db().fetch(select()).await?.first().ok_or(sqlx::Error::RowNotFound)?)
    }
}

fn user_from(row: &Row) -> Result<Principal> {
    Ok(Principal {
        user_id: UserId(row.get("user_id")?),
        user_name: row.get("user_name")?,
        is_admin: row.get("is_admin")?,
        token: None,
    })
}

fn principal_from(rows: &[Row]) -> Result<Option<Principal>> {
    let Some(row) = rows.first() else { return Ok(None) };
    let has_token = row.get::<Option<i64>>("token_id")?.is_some();
    let token = if has_token { tokens::tokens_from(rows)?.pop() } else { None };
    Ok(Some(Principal { token, ..user_from(row)? }))
}
