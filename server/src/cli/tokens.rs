//! `morag token`.

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use morag_model::{CreateToken, CreatedToken, Grant, Timestamp, Token, TokenName};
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
    },
    /// List the repository's tokens
    List,
    /// Revoke a token; its next request fails
    Revoke { name: TokenName },
}

impl TokenCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name, grants, expires } => {
                let expires_in_seconds = expires.map(|lifetime| lifetime.as_secs());
                let created: CreatedToken = client
                    .post("/tokens", &CreateToken { name, grants, expires_in_seconds })
                    .await?;
                out.show(&created, |created| vec![created.secret.clone()]).map_err(|error| {
                    anyhow!("the token was created, but its secret could not be printed: {error}")
                })
            }
            Self::List => {
                let tokens: Vec<Token> = client.get("/tokens", &()).await?;
                out.show(&tokens, |tokens| columns(tokens.iter().map(row)))
            }
            Self::Revoke { name } => {
                client.delete(&format!("/tokens/{name}"), &()).await?;
                out.show(&json!({ "revoked": name }), |_| vec![format!("Revoked token {name}")])
            }
        }
    }
}

fn row(token: &Token) -> [String; 3] {
    let state = match (token.revoked_at, token.expires_at) {
        (Some(time), _) => format!("revoked {}", time.readable()),
        (None, Some(time)) if token.is_expired(Timestamp::now()) => {
            format!("expired {}", time.readable())
        }
        (None, Some(time)) => format!("expires {}", time.readable()),
        (None, None) => "never expires".to_owned(),
    };
    let grants: Vec<_> = token.grants.iter().map(Grant::to_string).collect();
    [token.name.to_string(), state, grants.join(" ")]
}
