//! Starting and ending sessions.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use morag_model::{AccountName, AuditKind, ProblemCode, SignIn, SignInLink, Timestamp};
use morag_store::{AccountId, Administration, NewEvent, SecretHash};

use super::attempts::Source;
use super::{
    ADMIN, Caller, Credential, PendingSignIn, SESSION_PREFIX, passwords, random_secret,
    unauthenticated,
};
use crate::errors::OrProblem;
use crate::{Catalog, Result};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// Morag hears of a change at the identity provider only at the next sign-in.
const EXTERNAL_SESSION_LIFETIME: Duration = Duration::from_secs(12 * 3600);
const LINK_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A link that signs the account in once. It replaces any earlier one.
pub(crate) async fn issue_link(
    change: &mut Administration,
    account: AccountId,
) -> Result<SignInLink> {
    let (code, expires_at) = (random_secret(), Timestamp::now().after(LINK_LIFETIME));
    change.create_sign_in_link(account, SecretHash::of(&code), expires_at).await.or_problem()?;
    Ok(SignInLink { path: format!("/sign-in?code={code}"), expires_at })
}

impl Catalog {
    /// A link for `admin`, for as long as that user has no password.
    pub async fn first_sign_in_link(&self) -> Result<Option<SignInLink>> {
        let admin = self.store.account(&ADMIN.parse()?).await.or_problem()?;
        let Some(admin) = admin.filter(|admin| {
            admin.password_hash.is_none() && !admin.is_disabled && !admin.is_external
        }) else {
            return Ok(None);
        };
        let mut change = self.store.administer(crate::SERVER).await.or_problem()?;
        let link = issue_link(&mut change, admin.id).await?;
        change
            .commit(None, "issue-sign-in-link", ADMIN, "at start")
            .await
            .or_problem()
            .map(|()| Some(link))
    }

    /// Trades a password, a sign-in code or a token for the secret of a new session.
    pub async fn sign_in(
        &self,
        SignIn { user, secret }: SignIn,
        address: Option<IpAddr>,
    ) -> Result<String> {
        let Some(user) = user else {
            return self
                .attempt("link or token", None, address, self.by_secret(secret.trim()))
                .await;
        };
        let name = user.trim().parse::<AccountName>().ok();
        self.attempt("password", name.clone(), address, self.by_password(name, secret)).await
    }

    /// Takes no token, or another site could sign a browser in to an account of its choosing at will.
    pub async fn sign_in_by_link(&self, code: &str, address: Option<IpAddr>) -> Result<String> {
        self.attempt("link", None, address, self.by_link(code)).await
    }

    /// `code` is what the identity provider has sent the browser back with.
    pub async fn finish_external_sign_in(
        &self,
        pending: PendingSignIn,
        code: &str,
        address: Option<IpAddr>,
    ) -> Result<String> {
        let identify = async {
            let oidc =
                self.oidc().ok_or_else(|| unauthenticated("single sign-on is not set up"))?;
            let caller = self.identify_external(oidc.finish(pending, code).await?).await?;
            Ok(Caller {
                expires_at: Some(Timestamp::now().after(EXTERNAL_SESSION_LIFETIME)),
                ..caller
            })
        };
        self.attempt("single sign-on", None, address, identify).await
    }

    pub async fn sign_out(&self, session: &str) -> Result<()> {
        self.store.end_session(SecretHash::of(session)).await.or_problem()
    }

    /// Checks a signed-in user's password, within the same limit as a sign-in.
    pub(crate) async fn confirm_password(&self, caller: &Caller, password: String) -> Result<bool> {
        let account = &caller.principal.account;
        let sources = Source::all(None, Some(account.name.clone()));
        self.attempts.begin(&sources, Instant::now())?;
        let is_right = passwords::verify(password, account.password_hash.clone()).await?;
        if is_right {
            self.attempts.succeed(&sources);
        } else {
            let cause = "the current password is wrong";
            self.deny(caller.name(), None, "unauthenticated", "a change of password", cause).await;
        }
        Ok(is_right)
    }

    async fn attempt(
        &self,
        way: &str,
        user: Option<AccountName>,
        address: Option<IpAddr>,
        identify: impl Future<Output = Result<Caller>>,
    ) -> Result<String> {
        let sources = Source::all(address, user.clone());
        self.attempts.begin(&sources, Instant::now())?;
        let from =
            address.map(|address| format!("from {}", address.to_canonical())).unwrap_or_default();
        let event = |actor: &str, action: &str, detail: String| {
            let [actor, action, target] = [actor, action, way].map(str::to_owned);
            NewEvent { kind: AuditKind::SignIn, actor, repo: None, action, target, detail }
        };
        let caller = match identify
            .await
            .and_then(|caller| caller.bar().map_or(Ok(caller), |cause| Err(unauthenticated(cause))))
        {
            Ok(caller) => caller,
            Err(problem) if problem.code == ProblemCode::Unauthenticated => {
                // What was typed for a name that does not exist may be a password.
                let mut actor = "(unknown)".to_owned();
                if let Some(name) = user
                    && self.store.account(&name).await.or_problem()?.is_some()
                {
                    actor = name.to_string();
                }
                self.record(event(&actor, "sign-in-failed", format!("{from}: {problem}"))).await;
                return Err(problem);
            }
            Err(other) => return Err(other),
        };
        self.attempts.succeed(&sources);

        let (secret, longest) = (
            format!("{SESSION_PREFIX}{}", random_secret()),
            Timestamp::now().after(SESSION_LIFETIME),
        );
        let (expiry, event) = (
            caller.expires_at.map_or(longest, |own| own.min(longest)),
            event(caller.name(), "sign-in", from),
        );
        let is_created = self
            .store
            .create_session(&caller.principal, SecretHash::of(&secret), expiry, event)
            .await
            .or_problem()?;
        is_created
            .then_some(secret)
            .ok_or_else(|| unauthenticated("the account has just been changed; sign in again"))
    }

    async fn by_password(&self, name: Option<AccountName>, password: String) -> Result<Caller> {
        let account = match name {
            Some(name) => self.store.account(&name).await.or_problem()?,
            None => None,
        };
        let is_right = passwords::verify(
            password,
            account.as_ref().and_then(|account| account.password_hash.clone()),
        )
        .await?;
        account
            .filter(|_| is_right)
            .map(Caller::of)
            .ok_or_else(|| unauthenticated("the name or the password is wrong"))
    }

    async fn by_secret(&self, secret: &str) -> Result<Caller> {
        if secret.starts_with(SESSION_PREFIX) {
            return Err(unauthenticated("a session cannot start another"));
        }
        match self.by_link(secret).await {
            Err(problem) if problem.code == ProblemCode::Unauthenticated => {}
            outcome => return outcome,
        }
        let caller = self.identify(Some(Credential::Bearer(secret))).await?;
        // Its session would have the account's groups, not those that the JWT claims.
        if caller.principal.account.is_external && caller.principal.token.is_none() {
            return Err(unauthenticated("a JWT cannot start a session; use single sign-on"));
        }
        Ok(caller)
    }

    async fn by_link(&self, code: &str) -> Result<Caller> {
        let account = self.store.redeem_sign_in_link(SecretHash::of(code)).await.or_problem()?;
        account.map(Caller::of).ok_or_else(|| unauthenticated("the link is spent or not valid"))
    }
}
