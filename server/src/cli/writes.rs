//! `morag merge`, `morag cherry-pick`, `morag revert` and `morag rollback`.

use anyhow::Result;
use clap::Args;
use morag_model::wording::counted;
use morag_model::{
    CherryPick, CommitId, Merge, Problem, RefName, Revert, Revision, Rollback, WriteReport,
};
use serde::Serialize;

use super::output::{Output, change_lines};
use crate::client::Client;

#[derive(Args)]
pub struct MergeArgs {
    source: Revision,
    /// The branch that receives the changes
    #[arg(long, value_name = "BRANCH")]
    into: RefName,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct CommitOnBranch {
    commit: Revision,
    /// The branch that gets the new commit
    #[arg(long, value_name = "BRANCH")]
    on: RefName,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct RevertArgs {
    #[command(flatten)]
    target: CommitOnBranch,
    /// Why, for the audit log; a protected branch needs it
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Args)]
pub struct RollbackArgs {
    branch: RefName,
    /// A commit in the branch's history
    #[arg(long, value_name = "COMMIT")]
    to: Revision,
    /// Why, for the audit log; a protected branch needs it
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
struct Options {
    /// The new commit's message
    #[arg(short, long)]
    message: Option<String>,
    /// Refuse unless the branch is at this whole hash
    #[arg(long, value_name = "HASH")]
    expected_head: Option<CommitId>,
    /// Show what would change and write nothing; a conflict still fails
    #[arg(long)]
    dry_run: bool,
}

impl MergeArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { source, into, options: Options { message, expected_head, dry_run } } = self;
        submit(
            client,
            out,
            "/merge",
            &Merge { source, into, message, expected_head, dry_run },
            dry_run,
        )
        .await
    }
}

impl CommitOnBranch {
    pub async fn cherry_pick(self, client: &Client, out: Output) -> Result<()> {
        let Self { commit, on, options: Options { message, expected_head, dry_run } } = self;
        submit(
            client,
            out,
            "/cherry-pick",
            &CherryPick { commit, on, message, expected_head, dry_run },
            dry_run,
        )
        .await
    }
}

impl RevertArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let CommitOnBranch { commit, on, options: Options { message, expected_head, dry_run } } =
            self.target;
        submit(
            client,
            out,
            "/revert",
            &Revert { commit, on, message, reason: self.reason, expected_head, dry_run },
            dry_run,
        )
        .await
    }
}

impl RollbackArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { branch, to, reason, options: Options { message, expected_head, dry_run } } =
            self;
        submit(
            client,
            out,
            "/rollback",
            &Rollback { branch, to, message, reason, expected_head, dry_run },
            dry_run,
        )
        .await
    }
}

async fn submit(
    client: &Client,
    out: Output,
    path: &str,
    request: &impl Serialize,
    dry_run: bool,
) -> Result<()> {
    let report: WriteReport = client.post(path, request).await?;
    let shown = out.show(&report, |WriteReport { branch, commit, changes, conflicts, .. }| {
        let headline = match commit {
            Some(commit) => format!("[{branch} {}] {}", commit.id.short(), commit.subject()),
            None if !conflicts.is_empty() => {
                format!("Dry run: {} on {branch}", counted(conflicts.len() as u64, "conflict"))
            }
            None if dry_run => format!(
                "Dry run: {} would change on {branch}",
                counted(changes.len() as u64, "key")
            ),
            None => format!("Nothing to do: {branch} is unchanged"),
        };
        [vec![headline], change_lines(changes)].concat()
    });
    if report.conflicts.is_empty() {
        shown
    } else {
        Err(Problem::conflicts(report.conflicts).into())
    }
}
