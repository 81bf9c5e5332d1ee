//! Tokens. Administrators manage all of a repository's, and users their own.

use std::time::Duration;

use morag_model::{
    AccountKind, AccountName, CreateToken, CreatedToken, Grant, ProblemCode, RefName, RotateToken,
    Subject, Timestamp, Token, TokenName,
};
use morag_store::{
    Administration, NewToken, Principal, SecretHash, StoreError, StoredAccount, StoredToken,
};

use super::listed;
use crate::authentication::{TOKEN_PREFIX, random_secret};
use crate::errors::{OrProblem, problem};
use crate::policy::Holder;
use crate::{OpenRepo, Result};

const MAX_GRANTS: usize = 100;
const MAX_OVERLAP_SECONDS: u64 = 30 * 86_400;

impl OpenRepo {
    pub async fn create_token(&self, request: CreateToken) -> Result<CreatedToken> {
        self.require_token_keeper()?;
        if !(1..=MAX_GRANTS).contains(&request.grants.len()) {
            return Err(ProblemCode::Invalid.because("a token needs 1 to 100 grants"));
        }
        let owner = self.token_owner(request.owner).await?;
        self.require_within_rights(&owner, &request.grants).await?;
        let (secret, expires_at) =
            (new_secret(), self.token_expiry(request.expires_in_seconds, None)?);
        let token = NewToken {
            name: request.name,
            owner: owner.id,
            secret: SecretHash::of(&secret),
            grants: request.grants,
            expires_at,
        };

        let mut change = self.store.administer(self.caller.name()).await.or_problem()?;
        let token = change.create_token(&self.repo, token).await.or_problem()?;
        let detail = format!(
            "{}; owned by {}; {}",
            listed(&token.grants),
            token.owner,
            expiry_in_words(token.expires_at)
        );
        self.conclude(change, "create-token", token.name.as_str(), &detail).await?;
        Ok(CreatedToken { token, secret })
    }

    /// Newest first. With `reaching`, only those that work and may read that ref.
    pub async fn tokens(&self, reaching: Option<&RefName>) -> Result<Vec<Token>> {
        // A token may see that it reaches a ref itself.
        let own = self.caller.principal.token.as_ref().filter(|_| !self.policy.is_repo_admin());
        if let Some((own, name)) = own.zip(reaching) {
            return Ok(self
                .policy
                .readable(name)
                .map(|_| own.details.clone())
                .into_iter()
                .collect());
        }
        self.require_token_keeper()?;
        let all = self
            .repo
            .tokens()
            .await
            .or_problem()?
            .into_iter()
            .filter_map(|principal| Some(principal.token?.details));
        let mut tokens: Vec<_> = all.filter(|token| self.manages(token)).collect();
        if let Some(name) = reaching {
            let reach = self.tokens_reaching(name).await?;
            tokens.retain(|token| {
                token.revoked_at.is_none() && reach.contains(&Subject::Token(token.name.clone()))
            });
        }
        Ok(tokens)
    }

    pub async fn rotate_token(
        &self,
        name: &TokenName,
        request: RotateToken,
    ) -> Result<CreatedToken> {
        let (mut change, StoredToken { id, details, .. }) = self.begin_token_change(name).await?;
        // The new secret would let an administrator act as another person.
        let owner = change.account(&details.owner).await.or_problem()?;
        if owner.kind == AccountKind::User && owner.id != self.caller.principal.account.id {
            return Err(ProblemCode::Forbidden.because(format!(
                "{} lacks the role of the token's owner, {}; revoke it instead",
                self.caller.name(),
                owner.name
            )));
        } else if request.overlap_seconds > MAX_OVERLAP_SECONDS {
            return Err(ProblemCode::Invalid.because("the overlap may be at most 30 days"));
        }
        let (secret, expires_at) =
            (new_secret(), self.token_expiry(request.expires_in_seconds, details.expires_at)?);
        if expires_at.is_some_and(|expiry| expiry <= Timestamp::now()) {
            return Err(ProblemCode::Invalid
                .because(format!("the token {name} has expired; give it a new expiry")));
        }
        // A new expiry is for the new secret alone.
        let overlap_end = Timestamp::now().after(Duration::from_secs(request.overlap_seconds));
        let old_until = details.expires_at.map_or(overlap_end, |expiry| expiry.min(overlap_end));
        change
            .rotate_token(id, SecretHash::of(&secret), old_until, expires_at)
            .await
            .or_problem()?;
        let detail = format!(
            "the old secret works until {}; {}",
            old_until.readable(),
            expiry_in_words(expires_at)
        );
        self.conclude(change, "rotate-token", name.as_str(), &detail).await?;
        Ok(CreatedToken {
            token: Token { expires_at, old_secret_expires_at: Some(old_until), ..details },
            secret,
        })
    }

    pub async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        let (mut change, token) = self.begin_token_change(name).await?;
        change.revoke_token(token.id).await.or_problem()?;
        self.conclude(change, "revoke-token", name.as_str(), "").await
    }

    async fn begin_token_change(&self, name: &TokenName) -> Result<(Administration, StoredToken)> {
        self.require_token_keeper()?;
        let mut change = self.store.administer(self.caller.name()).await.or_problem()?;
        let token = change.token(&self.repo, name).await.or_problem()?;
        self.manages(&token.details)
            .then_some((change, token))
            .ok_or_else(|| problem(StoreError::NoSuchToken(name.clone())))
    }

    /// A token that could make tokens could outlive its own revocation.
    fn require_token_keeper(&self) -> Result<()> {
        if self.caller.principal.token.is_some() { self.require_admin() } else { Ok(()) }
    }

    fn manages(&self, token: &Token) -> bool {
        self.policy.is_repo_admin() || token.owner == self.caller.principal.account.name
    }

    async fn token_owner(&self, name: Option<AccountName>) -> Result<StoredAccount> {
        let own = &self.caller.principal.account;
        let Some(name) = name.filter(|name| *name != own.name) else { return Ok(own.clone()) };
        self.require_admin()?;
        match self.store.account(&name).await.or_problem()? {
            Some(account) if account.kind == AccountKind::Service => Ok(account),
            Some(_) => Err(ProblemCode::Invalid
                .because(format!("{name} is a user, and users make their own tokens"))),
            None => Err(problem(StoreError::NoSuchAccount(name))),
        }
    }

    /// Each request is held to the owner's rights anyway. This only catches a grant that could never work.
    async fn require_within_rights(&self, owner: &StoredAccount, grants: &[Grant]) -> Result<()> {
        let memberships = self.store.memberships(Some(owner.id)).await.or_problem()?;
        let groups =
            memberships.into_iter().map(|(_, group)| group).chain(owner.claimed_groups.clone());
        let held = self
            .policy
            .given_to(&Holder::of(&Principal { account: owner.clone(), token: None }, groups));
        let is_held = |grant: &&Grant| {
            held.iter().any(|own| {
                own.role >= grant.role
                    && own.refs.may_overlap(&grant.refs)
                    && own.keys.may_overlap(&grant.keys)
            })
        };
        match grants.iter().find(|grant| !is_held(grant)) {
            Some(grant) => Err(ProblemCode::Forbidden.because(format!(
                "{} lacks the {} role for {grant}, and a token never exceeds its owner",
                owner.name, grant.role
            ))),
            None => Ok(()),
        }
    }

    /// A token cannot outlive the token that made it.
    fn token_expiry(
        &self,
        seconds: Option<u64>,
        otherwise: Option<Timestamp>,
    ) -> Result<Option<Timestamp>> {
        if seconds == Some(0) {
            return Err(ProblemCode::Invalid.because("a token must live for at least a second"));
        }
        let wanted = seconds
            .map(|seconds| Timestamp::now().after(Duration::from_secs(seconds)))
            .or(otherwise);
        Ok(wanted
            .into_iter()
            .chain(self.caller.principal.token.as_ref().and_then(|own| own.details.expires_at))
            .min())
    }
}

fn new_secret() -> String {
    format!("{TOKEN_PREFIX}{}", random_secret())
}

fn expiry_in_words(expiry: Option<Timestamp>) -> String {
    expiry.map_or("never expires".to_owned(), |time| format!("expires {}", time.readable()))
}
