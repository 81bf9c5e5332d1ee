//! People, service accounts and groups. They belong to the installation, not to a repository.

use std::fmt;
use std::str::FromStr;

use crate::{AccountName, GroupName, Invalid, Timestamp, TokenName};

word_enum! {
    AccountKind, "kind of account", {
        User => "user",
        /// It cannot sign in, and acts only through tokens.
        Service => "service",
    }
}

/// Whom a rule is about: `ann`, `group:analysts`, `token:nightly` or `everyone`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    /// Every account, and so every token.
    Everyone,
    Group(GroupName),
    Account(AccountName),
    Token(TokenName),
}

api_types! {
    pub struct Account {
        pub name: AccountName,
        pub kind: AccountKind,
        /// Administers the installation, and every repository in it.
        pub is_admin: bool,
        pub is_disabled: bool,
        pub has_password: bool,
        /// Whether it signs in through the identity provider.
        pub is_external: bool,
        /// Those that an administrator has put it in.
        pub groups: Vec<GroupName>,
        /// Those that the identity provider last named for it.
        pub claimed_groups: Vec<GroupName>,
        pub created_at: Timestamp,
    }

    pub struct Group {
        pub name: GroupName,
        pub members: Vec<AccountName>,
        /// Members by the identity provider's word.
        pub claimed_members: Vec<AccountName>,
    }

    #[serde(deny_unknown_fields)]
    pub struct CreateAccount {
        pub name: AccountName,
        pub kind: AccountKind,
        #[serde(default)]
        pub is_admin: bool,
        pub password: Option<String>,
    }

    /// What is absent stays as it is.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct UpdateAccount {
        pub is_admin: Option<bool>,
        pub is_disabled: Option<bool>,
    }

    #[serde(deny_unknown_fields)]
    pub struct SetPassword {
        /// Needed to change one's own, if there is one.
        pub current_password: Option<String>,
        pub password: String,
    }

    pub struct SignInLink {
        /// Follows the server's address. It works once, and is shown only here.
        pub path: String,
        pub expires_at: Timestamp,
    }

    #[serde(deny_unknown_fields)]
    pub struct CreateGroup {
        pub name: GroupName,
    }

    #[serde(deny_unknown_fields)]
    pub struct UpdateGroup {
        #[serde(default)]
        pub add: Vec<AccountName>,
        #[serde(default)]
        pub remove: Vec<AccountName>,
    }

    #[serde(deny_unknown_fields)]
    pub struct SignIn {
        /// Absent if the secret is a token, or the code of a sign-in link.
        pub user: Option<String>,
        pub secret: String,
    }

    pub struct SignInMethods {
        pub single_sign_on: bool,
    }

    /// Who is calling.
    pub struct Me {
        /// As commits record it.
        pub name: String,
        /// Absent for a token, which cannot act as its owner.
        pub account: Option<Account>,
    }
}

impl FromStr for Subject {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Ok(match text.split_once(':') {
            None if text == "everyone" => Self::Everyone,
            None => Self::Account(text.parse()?),
            Some(("group", name)) => Self::Group(name.parse()?),
            Some(("token", name)) => Self::Token(name.parse()?),
            Some(_) => {
                return Err(Invalid::new(
                    "subject",
                    text,
                    "write NAME, group:NAME, token:NAME or everyone",
                ));
            }
        })
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => f.write_str("everyone"),
            Self::Group(name) => write!(f, "group:{name}"),
            Self::Account(name) => write!(f, "{name}"),
            Self::Token(name) => write!(f, "token:{name}"),
        }
    }
}

written_as_text!(Subject);
