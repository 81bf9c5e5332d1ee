//! `morag merge`, `morag cherry-pick`, `morag revert` and `morag rollback`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use clap::Args;
use morag_model::wording::counted;
use morag_model::{
    CherryPick, CommitId, Key, Merge, Problem, RefName, Revert, Revision, Rollback, Side,
    WriteReport,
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
    choices: Choices,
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
    choices: Choices,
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
    /// Restore only this table, view or namespace; may be repeated
    #[arg(long, value_name = "KEY")]
    table: Vec<Key>,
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

#[derive(Args)]
struct Choices {
    /// End with the source's state of this key, and drop the target's changes to it; may be repeated
    #[arg(long, value_name = "KEY")]
    take_source: Vec<Key>,
    /// Leave this key as the target has it; may be repeated
    #[arg(long, value_name = "KEY")]
    keep_target: Vec<Key>,
}

impl Choices {
    fn resolutions(self) -> Result<BTreeMap<Key, Side>> {
        if let Some(key) = self.take_source.iter().find(|key| self.keep_target.contains(key)) {
            bail!("{key} is given to both --take-source and --keep-target");
        }
        let taken = self.take_source.into_iter().map(|key| (key, Side::Source));
        Ok(taken.chain(self.keep_target.into_iter().map(|key| (key, Side::Target))).collect())
    }
}

impl MergeArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { source, into, choices, options: Options { message, expected_head, dry_run } } =
            self;
        submit(
            client,
            out,
            "/merge",
            &Merge {
                source,
                into,
                resolutions: choices.resolutions()?,
                message,
                expected_head,
                dry_run,
            },
            dry_run,
        )
        .await
    }
}

impl CommitOnBranch {
    pub async fn cherry_pick(self, client: &Client, out: Output) -> Result<()> {
        let Self { commit, on, choices, options: Options { message, expected_head, dry_run } } =
            self;
        submit(
            client,
            out,
            "/cherry-pick",
            &CherryPick {
                commit,
                on,
                resolutions: choices.resolutions()?,
                message,
                expected_head,
                dry_run,
            },
            dry_run,
        )
        .await
    }
}

impl RevertArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let CommitOnBranch {
            commit,
            on,
            choices,
            options: Options { message, expected_head, dry_run },
        } = self.target;
        submit(
            client,
            out,
            "/revert",
            &Revert {
                commit,
                on,
                resolutions: choices.resolutions()?,
                message,
                reason: self.reason,
                expected_head,
                dry_run,
            },
            dry_run,
        )
        .await
    }
}

impl RollbackArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self {
            branch,
            to,
            table: keys,
            reason,
            options: Options { message, expected_head, dry_run },
        } = self;
        submit(
            client,
            out,
            "/rollback",
            &Rollback { branch, to, keys, message, reason, expected_head, dry_run },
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
    let shown = out.show(
        &report,
        |WriteReport { branch, commit, changes, conflicts, merged_tables, source, .. }| {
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
            let outcomes = change_lines(changes).into_iter().zip(changes).map(|(line, change)| {
                if merged_tables.contains(&change.key) {
                    format!("{line}  (changed on both sides, and merged)")
                } else {
                    line
                }
            });
            let pin = source
                .filter(|_| dry_run && path == "/merge")
                .map(|source| format!("To merge exactly this, name the source as {source}"));
            [headline].into_iter().chain(outcomes).chain(pin).collect()
        },
    );
    if report.conflicts.is_empty() {
        shown
    } else {
        Err(Problem::conflicts(report.conflicts).into())
    }
}
