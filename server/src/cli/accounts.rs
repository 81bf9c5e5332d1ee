//! `morag user`, `morag service` and `morag login`.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use morag_model::{
    Account, AccountKind, AccountName, CreateAccount, SetPassword, SignIn, SignInLink,
    UpdateAccount,
};
use reqwest::{Method, header};
use serde_json::json;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Subcommand)]
pub enum UserCommand {
    /// Create a user, and print a link with which they sign in and choose a password
    Create {
        name: AccountName,
        /// Let them administer the installation
        #[arg(long)]
        admin: bool,
        /// Read their password from the terminal or standard input, and print no link
        #[arg(long)]
        password: bool,
    },
    /// Set a password, read from the terminal or standard input; it ends the user's sessions
    Password {
        name: AccountName,
        /// Read the current one first, as you must to change your own
        #[arg(long)]
        current: bool,
    },
    /// Take away a user's password and sessions, and print a sign-in link
    Reset { name: AccountName },
    /// Let a user administer the installation
    Promote { name: AccountName },
    /// Undo that
    Demote { name: AccountName },
    #[command(flatten)]
    Shared(AccountCommand),
}

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Create one; then give it rules, and tokens with `morag token create --owner`
    Create { name: AccountName },
    #[command(flatten)]
    Shared(AccountCommand),
}

#[derive(Subcommand)]
pub enum AccountCommand {
    /// List them
    List,
    /// Stop an account and its tokens from working
    Disable { name: AccountName },
    /// Undo that
    Enable { name: AccountName },
    /// Delete an account, with its tokens and rules
    Delete { name: AccountName },
}

#[derive(Args)]
pub struct LoginArgs {
    user: AccountName,
}

impl UserCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name, admin: is_admin, password } => {
                let password = password.then(|| read_secret("Password")).transpose()?;
                let request = CreateAccount { name, kind: AccountKind::User, is_admin, password };
                let account: Account =
                    client.fetch(client.request(Method::POST, "/accounts").json(&request)).await?;
                if account.has_password {
                    return out
                        .show(&account, |account| vec![format!("Created user {}", account.name)]);
                }
                print_link(&account.name, client, out).await
            }
            Self::Password { name, current } => {
                let current_password =
                    current.then(|| read_secret("Current password")).transpose()?;
                let request =
                    SetPassword { current_password, password: read_secret("New password")? };
                client
                    .send(
                        client
                            .request(Method::PUT, &format!("/accounts/{name}/password"))
                            .json(&request),
                    )
                    .await?;
                out.show(&json!({ "changed": name }), |_| {
                    vec![format!("Changed the password of {name}")]
                })
            }
            Self::Reset { name } => print_link(&name, client, out).await,
            Self::Promote { name } => {
                update(
                    &name,
                    UpdateAccount { is_admin: Some(true), is_disabled: None },
                    client,
                    out,
                )
                .await
            }
            Self::Demote { name } => {
                update(
                    &name,
                    UpdateAccount { is_admin: Some(false), is_disabled: None },
                    client,
                    out,
                )
                .await
            }
            Self::Shared(command) => command.run(AccountKind::User, client, out).await,
        }
    }
}

impl ServiceCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name } => {
                let request = CreateAccount {
                    name,
                    kind: AccountKind::Service,
                    is_admin: false,
                    password: None,
                };
                let account: Account =
                    client.fetch(client.request(Method::POST, "/accounts").json(&request)).await?;
                out.show(&account, |account| {
                    vec![format!("Created service account {}", account.name)]
                })
            }
            Self::Shared(command) => command.run(AccountKind::Service, client, out).await,
        }
    }
}

impl AccountCommand {
    async fn run(self, kind: AccountKind, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let mut accounts: Vec<Account> =
                    client.fetch(client.request(Method::GET, "/accounts")).await?;
                accounts.retain(|account| account.kind == kind);
                out.show(&accounts, |accounts| columns(accounts.iter().map(row)))
            }
            Self::Disable { name } => {
                update(
                    &name,
                    UpdateAccount { is_admin: None, is_disabled: Some(true) },
                    client,
                    out,
                )
                .await
            }
            Self::Enable { name } => {
                update(
                    &name,
                    UpdateAccount { is_admin: None, is_disabled: Some(false) },
                    client,
                    out,
                )
                .await
            }
            Self::Delete { name } => {
                client.send(client.request(Method::DELETE, &format!("/accounts/{name}"))).await?;
                out.show(&json!({ "deleted": name }), |_| vec![format!("Deleted {name}")])
            }
        }
    }
}

impl LoginArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let request =
            SignIn { user: Some(self.user.to_string()), secret: read_secret("Password")? };
        let response = client.send(client.request(Method::POST, "/session").json(&request)).await?;
        let cookie = response
            .headers()
            .get(header::SET_COOKIE)
            .and_then(|line| cookie::Cookie::parse(line.to_str().ok()?).ok());
        let secret = cookie.context("the server has started no session")?.value().to_owned();
        out.show(&json!({ "secret": secret }), |_| vec![secret.clone()])
    }
}

async fn update(
    name: &AccountName,
    request: UpdateAccount,
    client: &Client,
    out: Output,
) -> Result<()> {
    let account: Account = client
        .fetch(client.request(Method::PATCH, &format!("/accounts/{name}")).json(&request))
        .await?;
    out.show(&account, |account| columns([row(account)]))
}

async fn print_link(name: &AccountName, client: &Client, out: Output) -> Result<()> {
    let link: SignInLink = client
        .fetch(client.request(Method::POST, &format!("/accounts/{name}/sign-in-link")))
        .await?;
    out.show(&link, |link| vec![format!("{}{}", client.url(), link.path)])
}

/// Never an argument, which others could see in the process list.
fn read_secret(what: &str) -> Result<String> {
    let read = if io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{what}: "))
    } else {
        io::stdin().lines().next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
    };
    read.with_context(|| format!("cannot read the {}", what.to_lowercase()))
}

fn row(account: &Account) -> [String; 3] {
    let marks = [
        (account.is_admin, "administrator"),
        (account.is_external, "single sign-on"),
        (account.is_disabled, "disabled"),
    ];
    let marks: Vec<_> =
        marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect();
    let groups: Vec<_> = account
        .groups
        .iter()
        .chain(&account.claimed_groups)
        .map(|group| format!("group:{group}"))
        .collect();
    [account.name.to_string(), marks.join(", "), groups.join(", ")]
}
