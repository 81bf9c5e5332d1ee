//! The command line.

mod access;
mod accounts;
mod audit;
mod diff;
mod groups;
mod history;
mod output;
mod refs;
mod repos;
mod sql;
mod tokens;
mod writes;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use morag_model::{Problem, ProblemCode, RefKind, RepoName};

pub use output::{Output, change_lines, printable};

use crate::client::Client;
use crate::{backup, import, recover, serve};

/// Git for an Apache Iceberg lakehouse.
#[derive(Parser)]
#[command(name = "morag", version, after_help = REVISION_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

/// As an error, or as the outermost context of one, it chooses the exit code and prints nothing.
#[derive(Debug)]
pub struct Exit(pub u8);

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit code {}", self.0)
    }
}

const REVISION_HELP: &str = "A REF or COMMIT is a branch, a tag or a hash (8 digits or more), \
    and may be followed by ~N, ^2 or *TIME, as in main~3 or 'main*2026-03-01T00:00:00Z'.";

#[derive(Args)]
#[command(next_help_heading = "Client options")]
struct Connection {
    /// The server
    #[arg(long, global = true, env = "MORAG_URL", default_value = "http://127.0.0.1:19120")]
    url: String,
    /// A token's secret; the variable keeps it out of the process list
    #[arg(long, global = true, env = "MORAG_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The repository
    #[arg(long, global = true, env = "MORAG_REPO", default_value_t)]
    repo: RepoName,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the catalog and its web UI
    Serve(Box<serve::ServeArgs>),
    /// Copy the whole database, consistently, while servers go on; tables' files are not included
    Backup(backup::BackupArgs),
    /// Fill a new SQLite or PostgreSQL database from a backup of either
    Restore(backup::BackupArgs),
    /// Make a user an administrator and print a sign-in link, with no server and no token
    Recover(recover::RecoverArgs),
    #[command(name = morag_query::WORKER_COMMAND, hide = true)]
    QueryWorker,
    #[command(flatten)]
    Client(ClientCommand),
}

#[derive(Subcommand)]
enum ClientCommand {
    /// Create, list or delete branches
    #[command(subcommand)]
    Branch(refs::RefCommand),
    /// Create, list or delete tags
    #[command(subcommand)]
    Tag(refs::RefCommand),
    /// List commits along first parents, newest first
    Log(history::LogArgs),
    /// List where a branch or tag has pointed, even if it has been deleted
    Reflog(history::ReflogArgs),
    /// Show what differs between two refs: which tables, or their schemas, files and rows
    Diff(diff::DiffArgs),
    /// Query tables at any ref, or run one of Nessie's branch statements
    Sql(sql::SqlArgs),
    /// Publish a branch's changes on another, as one commit
    Merge(writes::MergeArgs),
    /// Copy one commit to a branch
    CherryPick(writes::CommitOnBranch),
    /// Undo one commit, or all that a merge brought in, as a new commit
    Revert(writes::RevertArgs),
    /// Restore a branch, or some of its tables, to an earlier commit, as a new commit
    Rollback(writes::RollbackArgs),
    /// Create, list, rotate or revoke tokens
    #[command(subcommand)]
    Token(tokens::TokenCommand),
    /// Allow or deny roles, and list who holds which
    #[command(subcommand)]
    Rule(access::RuleCommand),
    /// Say whether someone may do something, and why; it fails if they may not
    Explain(access::ExplainArgs),
    /// Let changes reach a branch only by a maintainer's merge
    Protect(access::ProtectArgs),
    /// Undo that
    Unprotect(access::UnprotectArgs),
    /// List ref movements, administrative changes, sign-ins and denials, newest first
    Audit(audit::AuditArgs),
    /// Sign in with a password, and print a secret for MORAG_TOKEN that works for a week
    Login(accounts::LoginArgs),
    /// Manage users
    #[command(subcommand)]
    User(accounts::UserCommand),
    /// Manage service accounts
    #[command(subcommand)]
    Service(accounts::ServiceCommand),
    /// Manage groups
    #[command(subcommand)]
    Group(groups::GroupCommand),
    /// Manage repositories
    #[command(subcommand)]
    Repo(repos::RepoCommand),
    /// Move in from Nessie or from another Iceberg catalog
    #[command(subcommand)]
    Import(import::ImportCommand),
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command {
            Command::Serve(args) => serve::run(*args).await,
            Command::Backup(args) => args.back_up(Output { json: self.connection.json }).await,
            Command::Restore(args) => args.restore(Output { json: self.connection.json }).await,
            Command::Recover(args) => {
                args.run(&self.connection.url, Output { json: self.connection.json }).await
            }
            Command::QueryWorker => Ok(morag_query::work().await?),
            Command::Client(command) => {
                let one_means_differs =
                    matches!(&command, ClientCommand::Diff(args) if args.exit_code);
                command.run(self.connection).await.map_err(|error| {
                    let is_failure = !error.is::<Exit>() && !crate::is_broken_pipe(&error);
                    if one_means_differs && is_failure { error.context(Exit(2)) } else { error }
                })
            }
        }
    }
}

impl ClientCommand {
    async fn run(self, Connection { url, token, repo, json }: Connection) -> Result<()> {
        let (client, out) = (&Client::new(&url, token.as_deref(), repo)?, Output { json });
        let outcome = match self {
            Self::Branch(command) => command.run(RefKind::Branch, client, out).await,
            Self::Tag(command) => command.run(RefKind::Tag, client, out).await,
            Self::Log(args) => args.run(client, out).await,
            Self::Reflog(args) => args.run(client, out).await,
            Self::Diff(args) => args.run(client, out).await,
            Self::Sql(args) => args.run(client, out).await,
            Self::Merge(args) => args.run(client, out).await,
            Self::CherryPick(args) => args.cherry_pick(client, out).await,
            Self::Revert(args) => args.run(client, out).await,
            Self::Import(command) => command.run(client, out).await,
            Self::Rollback(args) => args.run(client, out).await,
            Self::Token(command) => command.run(client, out).await,
            Self::Rule(command) => command.run(client, out).await,
            Self::Explain(args) => args.run(client, out).await,
            Self::Protect(args) => args.run(client, out).await,
            Self::Unprotect(args) => args.run(client, out).await,
            Self::Audit(args) => args.run(client, out).await,
            Self::User(command) => command.run(client, out).await,
            Self::Service(command) => command.run(client, out).await,
            Self::Group(command) => command.run(client, out).await,
            Self::Login(args) => return args.run(client, out).await,
            Self::Repo(command) => command.run(client, out).await,
        };
        match outcome.as_ref().err().and_then(anyhow::Error::downcast_ref::<Problem>) {
            Some(problem) if problem.code == ProblemCode::Unauthenticated && token.is_none() => {
                anyhow::bail!(
                    "authentication is required: set MORAG_TOKEN to a token from {url}/tokens"
                )
            }
            _ => outcome,
        }
    }
}
