//! Who is calling: tokens, sessions and an identity provider's JWTs.

mod attempts;
mod external;
mod oidc;
pub(crate) mod passwords;
mod sign_in;

use std::sync::Arc;
use std::time::Duration;

use morag_model::{Problem, ProblemCode, Timestamp};
use morag_store::{Principal, SecretHash, StoredAccount};
use rand::distr::{Alphanumeric, SampleString};

pub(crate) use attempts::Attempts;
pub use oidc::{Oidc, OidcSettings, PendingSignIn};
pub use sign_in::SESSION_LIFETIME;
pub(crate) use sign_in::issue_link;

use crate::errors::OrProblem;
use crate::{Catalog, Result, audit};

/// The user that the first start creates.
pub const ADMIN: &str = "admin";

/// Lets people and secret scanners recognise a leaked secret.
pub(crate) const TOKEN_PREFIX: &str = "morag_";
const SESSION_PREFIX: &str = "morag_session_";

#[derive(Clone)]
pub enum Authentication {
    Required {
        /// A bearer token of `admin`.
        admin_token: Option<SecretHash>,
        oidc: Option<Arc<Oidc>>,
    },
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
    /// Authentication is off.
    pub(crate) is_unchecked: bool,
    expires_at: Option<Timestamp>,
    /// The program that is calling, by its own account.
    pub(crate) client: Option<String>,
}

impl Authentication {
    pub fn required(admin_token: Option<&str>, oidc: Option<Oidc>) -> Self {
        Self::Required { admin_token: admin_token.map(SecretHash::of), oidc: oidc.map(Arc::new) }
    }
}

impl Caller {
    pub(crate) fn new(principal: Principal) -> Self {
        let token = principal.token.as_ref().map(|token| &token.details);
        // The prefix keeps a token from passing for the user of the same name.
        let name = token.map_or_else(
            || principal.account.name.to_string(),
            |token| format!("token:{}", token.name),
        );
        let expires_at = token.and_then(|token| token.expires_at);
        Self { name, principal, is_unchecked: false, expires_at, client: None }
    }

    fn of(account: StoredAccount) -> Self {
        Self::new(Principal { account, token: None })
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

    /// When the caller's token or JWT stops working.
    pub fn expires_at(&self) -> Option<Timestamp> {
        self.expires_at
    }

    /// Tells apart a token or an account and a later one of the same name.
    pub(crate) fn fingerprint(&self) -> String {
        let token = self.principal.token.as_ref();
        let created_at =
            token.map_or(self.principal.account.created_at, |token| token.details.created_at);
        format!("{} {}", self.name, created_at.micros())
    }

    pub(crate) fn is_administrator(&self) -> bool {
        self.principal.account.is_admin && self.principal.token.is_none()
    }

    pub(crate) fn require_administrator(&self) -> Result<()> {
        let hint = if self.principal.token.is_some() {
            ", which no token has; sign in, or use `morag login`"
        } else {
            ""
        };
        let cause = || {
            format!("{} lacks the role of an administrator of the installation{hint}", self.name)
        };
        self.is_administrator().then_some(()).ok_or_else(|| ProblemCode::Forbidden.because(cause()))
    }

    /// Why it may do nothing at all, if so.
    pub(crate) fn bar(&self) -> Option<String> {
        let account = &self.principal.account;
        match self.principal.token.as_ref().map(|token| &token.details) {
            Some(token) if token.revoked_at.is_some() => {
                Some(format!("the token {} has been revoked", token.name))
            }
            Some(token) if token.is_expired(Timestamp::now()) => {
                Some(format!("the token {} has expired", token.name))
            }
            _ => account.is_disabled.then(|| format!("the account {} is disabled", account.name)),
        }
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
        let identified = self.identify(credential).await;
        let caller = match &self.authentication {
            Authentication::Required { .. } => self.admit(identified?).await?,
            Authentication::Off => {
                let known = identified.ok().filter(|known| known.bar().is_none());
                Caller {
                    name: known.map_or("anonymous".to_owned(), |known| known.name),
                    is_unchecked: true,
                    ..self.operator().await?
                }
            }
        };
        audit::witness(&caller, None);
        Ok(caller)
    }

    /// The process that runs the server, which acts as the oldest administrator.
    pub async fn operator(&self) -> Result<Caller> {
        let account = self.store.oldest_administrator().await.or_problem()?;
        account.map(Caller::of).ok_or_else(|| {
            ProblemCode::Internal.because("there is no administrator; run `morag recover`")
        })
    }

    pub fn oidc(&self) -> Option<&Oidc> {
        match &self.authentication {
            Authentication::Required { oidc, .. } => oidc.as_deref(),
            Authentication::Off => None,
        }
    }

    async fn admit(&self, caller: Caller) -> Result<Caller> {
        if let Some(cause) = caller.bar() {
            let mut repo = None;
            if let Some(token) = &caller.principal.token {
                let all = self.store.repositories().await.or_problem()?;
                repo = all.into_iter().find(|repo| repo.id() == token.repo);
            }
            let repo = repo.as_ref().map(|repo| &repo.info().name);
            self.deny(caller.name(), repo, "unauthenticated", "any request", &cause).await;
            return Err(unauthenticated(cause));
        }
        if let Some(token) = caller.principal.token.as_ref().map(|token| token.id)
            && self.recent.is_first(token, Duration::from_secs(60))
        {
            // A read must not wait for the database's write lock.
            let store = self.store.clone();
            tokio::spawn(async move {
                store
                    .record_token_use(token)
                    .await
                    .inspect_err(|error| tracing::debug!(%error, "could not note a token's use"))
            });
        }
        Ok(caller)
    }

    async fn identify(&self, credential: Option<Credential<'_>>) -> Result<Caller> {
        let secret = match credential {
            None => {
                return Err(unauthenticated(
                    "authentication is required; send a token as 'Authorization: Bearer …'",
                ));
            }
            Some(Credential::Session(secret)) => return self.identify_session(secret).await,
            Some(Credential::Bearer(secret)) => secret,
        };
        let hash = SecretHash::of(secret);
        if matches!(self.authentication, Authentication::Required { admin_token, .. } if admin_token == Some(hash))
        {
            let admin = self
                .store
                .account(&ADMIN.parse()?)
                .await
                .or_problem()?
                .filter(|account| !account.is_external);
            admin.map(Caller::of).ok_or_else(|| unauthenticated("the user admin has been deleted"))
        } else if secret.starts_with(SESSION_PREFIX) {
            self.identify_session(secret).await
        } else if let Some(oidc) = self.oidc().filter(|_| secret.matches('.').count() == 2) {
            self.identify_external(oidc.verify_bearer(secret).await?).await
        } else {
            let found = self.store.principal_of_token(hash).await.or_problem()?;
            found
                .map(Caller::new)
                .ok_or_else(|| unauthenticated("the token is missing or not valid"))
        }
    }

    async fn identify_session(&self, secret: &str) -> Result<Caller> {
        let found = self.store.principal_of_session(SecretHash::of(secret)).await.or_problem()?;
        found
            .map(Caller::new)
            .ok_or_else(|| unauthenticated("the session has ended; sign in again"))
    }
}
