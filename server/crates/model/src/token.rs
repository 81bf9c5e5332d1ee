//! Tokens, and who a caller turns out to be.

use crate::{AccountName, Grant, Timestamp, TokenName};

api_types! {
    pub struct Token {
        pub name: TokenName,
        pub owner: AccountName,
        pub grants: Vec<Grant>,
        pub created_at: Timestamp,
        pub expires_at: Option<Timestamp>,
        pub revoked_at: Option<Timestamp>,
        /// To within a minute.
        pub last_used_at: Option<Timestamp>,
        /// When the secret from before its last rotation stops working.
        pub old_secret_expires_at: Option<Timestamp>,
    }

    pub struct CreatedToken {
        pub token: Token,
        /// Shown this once. Morag keeps only its hash.
        pub secret: String,
    }

    /// The caller, and what it may do in one repository.
    pub struct Identity {
        pub name: String,
        /// A token's own, or those that rules give an account.
        pub grants: Vec<Grant>,
        pub is_repo_admin: bool,
    }
}

impl Token {
    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }
}
