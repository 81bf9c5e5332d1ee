//! Who is calling: bearer tokens, browser sessions and sign-in links.

use std::time::Duration;

use morag_model::{Problem, ProblemCode, Timestamp};
use morag_store::{Principal, SecretHash};
use rand::distr::{Alphanumeric, SampleString};

use crate::errors::OrProblem;
use crate::{Catalog, Result};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const SIGN_IN_LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub enum Authentication {
    /// `admin_token`, if any, is a bearer token of `admin`.
    Required { admin_token: Option<SecretHash> },
    /// Every caller is an administrator.
    Off,
}

#[derive(Clone, Copy)]
pub enum Credential<'a> {
    Bearer(&'a str),
    Session(&'a str),
}

/// Proof of authentication.
#[derive(Clone)]
pub struct Caller {
    name: String,
    pub(crate) principal: Principal,
    /// The program that is calling, by its own account.
    pub(crate) client: Option<String>,
}

impl Authentication {
    pub fn required(admin_token: Option<&str>) -> Self {
        Self::Required { admin_token: admin_token.map(SecretHash::of) }
    }
}

impl Caller {
    fn new(principal: Principal) -> Self {
        let name = match &principal.token {
            // The prefix keeps a token from passing for the user of the same name.
            Some(token) => format!("token:{}", token.details.name),
            None => principal.user_name.clone(),
        };
        Self { name, principal, client: None }
    }

    /// As commits and the reflog record it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Has the caller's commits record the program that made them.
    #[must_use]
    pub fn using(self, client: Option<&str>) -> Self {
        Self { client: client.map(|name| name.chars().take(200).collect()), ..self }
    }

    /// When the caller's token stops working.
    pub fn expires_at(&self) -> Option<Timestamp> {
        self.principal.token.as_ref()?.details.expires_at
    }

    /// Tells apart a token and a later one of the same name.
    pub(crate) fn fingerprint(&self) -> String {
        let created_at =
            self.principal.token.as_ref().map(|token| token.details.created_at.micros());
        format!("{} {}", self.name, created_at.unwrap_or(0))
    }

    pub(crate) fn is_administrator(&self) -> bool {
        self.principal.is_admin && self.principal.token.is_none()
    }
}

/// 40 letters and digits: 238 bits from a cryptographic generator.
pub(crate) fn random_secret() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 40)
}

fn unauthenticated(cause: impl Into<String>) -> Problem {
    ProblemCode::Unauthenticated.because(cause)
}

impl Catalog {
    pub async fn authenticate(&self, credential: Option<Credential<'_>>) -> Result<Caller> {
        match (self.identify(credential).await, &self.authentication) {
            (outcome, Authentication::Required { .. }) => outcome,
            (Ok(known), Authentication::Off) => Ok(Caller { name: known.name, ..self.operator() }),
            (Err(_), Authentication::Off) => {
                Ok(Caller { name: "anonymous".to_owned(), ..self.operator() })
            }
        }
    }

    /// The process that runs the server, which acts as `admin`.
    pub fn operator(&self) -> Caller {
        Caller::new(self.admin.clone())
    }

    /// A code that signs `admin` in once. It replaces any earlier one.
    pub async fn issue_admin_sign_in_code(&self) -> Result<String> {
        let code = random_secret();
        let expiry = Timestamp::now().after(SIGN_IN_LINK_LIFETIME);
        self.store
            .create_sign_in_link(self.admin.user_id, SecretHash::of(&code), expiry)
            .await
            .or_problem()?;
        Ok(code)
    }

    /// Trades a sign-in code or a token for the secret of a new session.
    pub async fn sign_in(&self, secret: &str) -> Result<String> {
        let session = random_secret();
        let (hash, expiry) = (SecretHash::of(&session), Timestamp::now().after(SESSION_LIFETIME));
        if !self
            .store
            .redeem_sign_in_link(SecretHash::of(secret), hash, expiry)
            .await
            .or_problem()?
        {
            let caller = self.identify(Some(Credential::Bearer(secret))).await?;
            self.store.create_session(&caller.principal, hash, expiry).await.or_problem()?;
        }
        Ok(session)
    }

    pub async fn sign_out(&self, session: &str) -> Result<()> {
        self.store.end_session(SecretHash::of(session)).await.or_problem()
    }

    async fn identify(&self, credential: Option<Credential<'_>>) -> Result<Caller> {
        let principal = match credential {
            None => {
                return Err(unauthenticated(
                    "authentication is required; send a token as 'Authorization: Bearer …'",
                ));
            }
            Some(Credential::Bearer(secret)) => {
                let hash = SecretHash::of(secret);
                if matches!(self.authentication, Authentication::Required { admin_token } if admin_token == Some(hash))
                {
                    return Ok(self.operator());
                }
                let found = self.store.principal_of_token(hash).await.or_problem()?;
                found.ok_or_else(|| unauthenticated("the token is missing or not valid"))?
            }
            Some(Credential::Session(secret)) => {
                let found =
                    self.store.principal_of_session(SecretHash::of(secret)).await.or_problem()?;
                found.ok_or_else(|| unauthenticated("the session has ended; sign in again"))?
            }
        };
        match principal.token.as_ref().map(|token| &token.details) {
            Some(token) if token.revoked_at.is_some() => {
                Err(unauthenticated(format!("the token {} has been revoked", token.name)))
            }
            Some(token) if token.is_expired(Timestamp::now()) => {
                Err(unauthenticated(format!("the token {} has expired", token.name)))
            }
            _ => Ok(Caller::new(principal)),
        }
    }
}
