//! The settings for single sign-on.

use anyhow::{Context, Result, ensure};
use clap::Args;
use morag_catalog::Oidc;
use morag_catalog::OidcSettings;

use super::config::File;
use crate::http::CALLBACK_PATH;

#[derive(Args)]
pub struct OidcArgs {
    /// An OpenID Connect provider, whose users and JWTs Morag then accepts
    #[arg(long, env = "MORAG_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// Morag's ID there; any secret goes in MORAG_OIDC_CLIENT_SECRET
    #[arg(long, env = "MORAG_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// The audience that engines' JWTs must have [default: the client ID]
    #[arg(long, env = "MORAG_OIDC_AUDIENCE", value_name = "AUDIENCE")]
    oidc_audience: Option<String>,
    /// What to ask for besides openid [default: "profile email"]
    #[arg(long, env = "MORAG_OIDC_SCOPES", value_name = "SCOPES")]
    oidc_scopes: Option<String>,
    /// The claim that names a new user [default: preferred_username]
    #[arg(long, env = "MORAG_OIDC_NAME_CLAIM", value_name = "CLAIM")]
    oidc_name_claim: Option<String>,
    /// The claim that lists groups, or a path such as realm_access.roles [default: groups]
    #[arg(long, env = "MORAG_OIDC_GROUPS_CLAIM", value_name = "CLAIM")]
    oidc_groups_claim: Option<String>,
}

/// All but the server's own address, which is known only once it listens.
pub struct OidcConfig(OidcSettings);

impl OidcArgs {
    pub fn over(self, file: &File) -> Result<Option<OidcConfig>> {
        let or = |flag: Option<String>, in_file: &Option<String>, default: &str| {
            flag.or(in_file.clone()).unwrap_or_else(|| default.to_owned())
        };
        let client_id = self.oidc_client_id.or(file.oidc_client_id.clone());
        let Some(issuer) = self.oidc_issuer.or(file.oidc_issuer.clone()) else {
            ensure!(client_id.is_none(), "--oidc-client-id needs --oidc-issuer");
            return Ok(None);
        };
        let client_id = client_id.context("--oidc-issuer needs --oidc-client-id")?;
        let scopes = or(self.oidc_scopes, &file.oidc_scopes, "profile email");
        Ok(Some(OidcConfig(OidcSettings {
            issuer,
            client_secret: std::env::var("MORAG_OIDC_CLIENT_SECRET")
                .ok()
                .filter(|secret| !secret.is_empty()),
            redirect_url: String::new(),
            audience: or(self.oidc_audience, &file.oidc_audience, &client_id),
            scopes: scopes
                .split([' ', ','])
                .filter(|scope| !matches!(*scope, "" | "openid"))
                .map(str::to_owned)
                .collect(),
            name_claim: or(self.oidc_name_claim, &file.oidc_name_claim, "preferred_username"),
            groups_claim: or(self.oidc_groups_claim, &file.oidc_groups_claim, "groups"),
            client_id,
        })))
    }
}

impl OidcConfig {
    pub fn at(self, public_url: &str) -> Result<Oidc> {
        Ok(Oidc::new(OidcSettings {
            redirect_url: format!("{public_url}{CALLBACK_PATH}"),
            ..self.0
        })?)
    }
}
