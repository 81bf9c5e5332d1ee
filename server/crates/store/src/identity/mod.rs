//! Accounts, groups, tokens and sessions. Secrets are stored only as hashes, and
//! nothing here is cached, so a revocation applies to the next request.

mod accounts;
mod groups;
mod sessions;
mod tokens;

pub use accounts::{AccountId, ExternalId, NewAccount, StoredAccount};
pub use tokens::{NewToken, StoredToken, TokenId};

use crate::Result;
use crate::db::{Row, Statement, sql};
use crate::history::sha256;

/// Secrets are long and random, so a fast hash is enough.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SecretHash([u8; 32]);

impl SecretHash {
    pub fn of(secret: &str) -> Self {
        Self(sha256(secret.as_bytes()))
    }
}

/// An account, acting directly or through one of its tokens.
#[derive(Clone, PartialEq, Eq)]
pub struct Principal {
    pub account: StoredAccount,
    pub token: Option<StoredToken>,
}

/// One row for each grant of the token, or a single row if there is no token.
fn select_principal() -> Statement {
    sql(
        "SELECT accounts.*, tokens.id AS token_id, tokens.repository_id, tokens.name AS token_name, \
        tokens.created_at AS token_created_at, tokens.expires_at, tokens.revoked_at, tokens.last_used_at, \
        tokens.old_secret_expires_at, role, ref_pattern, key_pattern ",
    )
}

/// Folds the rows of each token, which must be adjacent, into one.
fn principals_from(rows: &[Row]) -> Result<Vec<Principal>> {
    let mut principals: Vec<Principal> = Vec::new();
    for row in rows {
        let token =
            row.get::<Option<i64>>("token_id")?.map(|_| tokens::token_from(row)).transpose()?;
        match (principals.last_mut().and_then(|last| last.token.as_mut()), token) {
            (Some(last), Some(token)) if last.id == token.id => {
                last.details.grants.extend(token.details.grants)
            }
            (_, token) => {
                principals.push(Principal { account: accounts::account_from(row)?, token })
            }
        }
    }
    Ok(principals)
}
