//! `morag token`.

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use morag_model::{
    AccountName, CreateToken, CreatedToken, Grant, RefName, RotateToken, Timestamp, Token,
    TokenName,
};
use serde_json::json;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Create a token and print its secret, which is shown only this once
    Create {
        name: TokenName,
        /// Such as writer:etl/* or reader:main:sales.*; the roles are reader, writer, maintainer and admin
        #[arg(long = "grant", value_name = "ROLE:REFS[:KEYS]", required = true, num_args = 1..)]
        grants: Vec<Grant>,
        /// Such as 30d or 12h [default: never]
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        expires: Option<Duration>,
        /// A service account, whose rights the token never exceeds [default: you]
        #[arg(long, value_name = "NAME")]
        owner: Option<AccountName>,
    },
    /// List your tokens, or as an administrator all the repository's
    List {
        /// Only those that work and may read this ref
        #[arg(long, value_name = "REF")]
        reaching: Option<RefName>,
    },
    /// Give a token a new secret, and print it
    Rotate {
        name: TokenName,
        /// How long the old secret goes on working; 0s for not at all
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration, default_value = "1h")]
        overlap: Duration,
        /// A new lifetime, from now [default: the expiry stays]
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        expires: Option<Duration>,
    },
    /// Revoke a token; its next request fails
    Revoke { name: TokenName },
}

impl TokenCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name, grants, expires, owner } => {
                let request = CreateToken {
                    name,
                    grants,
                    owner,
                    expires_in_seconds: expires.map(|lifetime| lifetime.as_secs()),
                };
                print_secret(&client.post("/tokens", &request).await?, out)
            }
            Self::Rotate { name, overlap, expires } => {
                let request = RotateToken {
                    overlap_seconds: overlap.as_secs(),
                    expires_in_seconds: expires.map(|lifetime| lifetime.as_secs()),
                };
                print_secret(&client.post(&format!("/tokens/{name}/rotate"), &request).await?, out)
            }
            Self::List { reaching } => {
                let tokens: Vec<Token> = client.get("/tokens", &[("reaching", reaching)]).await?;
                out.show(&tokens, |tokens| columns(tokens.iter().map(row)))
            }
            Self::Revoke { name } => {
                client.delete(&format!("/tokens/{name}"), &()).await?;
                out.show(&json!({ "revoked": name }), |_| vec![format!("Revoked token {name}")])
            }
        }
    }
}

fn print_secret(created: &CreatedToken, out: Output) -> Result<()> {
    let printed = out.show(created, |created| vec![created.secret.clone()]);
    printed.map_err(|error| {
        anyhow!("the token was created, but its secret could not be printed: {error}")
    })
}

fn row(token: &Token) -> [String; 5] {
    let state = match (token.revoked_at, token.expires_at) {
        (Some(time), _) => format!("revoked {}", time.readable()),
        (None, Some(time)) if token.is_expired(Timestamp::now()) => {
            format!("expired {}", time.readable())
        }
        (None, Some(time)) => format!("expires {}", time.readable()),
        (None, None) => "never expires".to_owned(),
    };
    let grants: Vec<_> = token.grants.iter().map(Grant::to_string).collect();
    let last_use = token
        .last_used_at
        .map_or("never used".to_owned(), |time| format!("used {}", time.readable()));
    [token.name.to_string(), token.owner.to_string(), state, last_use, grants.join(" ")]
}
