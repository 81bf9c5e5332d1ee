//! Tokens, which a repository's administrators hand out.

use std::time::Duration;

use morag_model::{CreateToken, CreatedToken, ProblemCode, Timestamp, Token, TokenName};
use morag_store::{NewToken, SecretHash};

use crate::authentication::random_secret;
use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

/// Lets people and secret scanners recognise a leaked token.
const SECRET_PREFIX: &str = "morag_";
const MAX_GRANTS: usize = 100;

impl OpenRepo {
    pub async fn create_token(&self, request: CreateToken) -> Result<CreatedToken> {
        self.policy.require_admin()?;
        if !(1..=MAX_GRANTS).contains(&request.grants.len()) {
            return Err(ProblemCode::Invalid.because("a token needs 1 to 100 grants"));
        }
        if request.expires_in_seconds == Some(0) {
            return Err(ProblemCode::Invalid.because("a token must live for at least a second"));
        }
        let wanted = request
            .expires_in_seconds
            .map(|seconds| Timestamp::now().after(Duration::from_secs(seconds)));
        // A token cannot outlive the token that made it.
        let own = self.caller.expires_at();
        let secret = format!("{SECRET_PREFIX}{}", random_secret());
        let token = NewToken {
            name: request.name,
            owner: self.caller.principal.user_id,
            secret: SecretHash::of(&secret),
            grants: request.grants,
            expires_at: wanted.into_iter().chain(own).min(),
        };
        Ok(CreatedToken { token: self.repo.create_token(token).await.or_problem()?, secret })
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.policy.require_admin()?;
        self.repo.tokens().await.or_problem()
    }

    pub async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        self.policy.require_admin()?;
        self.repo.revoke_token(name).await.or_problem()
    }
}
