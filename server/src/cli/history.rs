//! `morag log`, `morag reflog` and `morag diff`.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;
use morag_model::{
    CommitId, Diff, Key, LogPage, MAX_PAGE, Problem, ProblemCode, RefName, ReflogEntry, Revision,
    TableSummary,
};

use super::output::{Output, change_lines, columns};
use crate::client::Client;
use crate::http::morag::history::{DiffParams, LogParams, TableParams};
use crate::http::morag::refs::ReflogParams;

#[derive(Args)]
pub struct LogArgs {
    /// [default: the default branch]
    #[arg(value_name = "REF")]
    revision: Option<Revision>,
    /// Stop after this many commits
    #[arg(short = 'n', long)]
    limit: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct ReflogArgs {
    name: RefName,
    /// Stop after this many movements
    #[arg(short = 'n', long)]
    limit: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct DiffArgs {
    from: Revision,
    to: Revision,
    /// Compare only this table
    #[arg(long, value_name = "KEY")]
    table: Option<Key>,
}

/// How many to ask for next, or `None` once `limit` is reached.
fn page_size(limit: Option<NonZeroUsize>, have: usize) -> Option<usize> {
    Some(limit.map_or(MAX_PAGE, |limit| limit.get().saturating_sub(have).min(MAX_PAGE)))
        .filter(|&size| size > 0)
}

impl LogArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let (mut commits, mut revision) = (Vec::new(), self.revision);
        while let limit @ Some(_) = page_size(self.limit, commits.len()) {
            let page: LogPage = client.get("/log", &LogParams { revision, limit }).await?;
            commits.extend(page.commits);
            revision = page.next;
            if revision.is_none() {
                break;
            }
        }
        out.show(&commits, |commits| {
            columns(commits.iter().map(|commit| {
                [
                    commit.id.short(),
                    commit.time.readable(),
                    commit.meta.committer.clone(),
                    commit.subject().to_owned(),
                ]
            }))
        })
    }
}

impl ReflogArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let mut entries: Vec<ReflogEntry> = Vec::new();
        while let Some(size) = page_size(self.limit, entries.len()) {
            let before = entries.last().map(|last| last.sequence);
            let params = ReflogParams { name: self.name.clone(), before, limit: Some(size) };
            let page: Vec<ReflogEntry> = client.get("/reflog", &params).await?;
            let is_last = page.len() < size;
            entries.extend(page);
            if is_last {
                break;
            }
        }
        let head = |id: Option<CommitId>| id.map_or_else(|| "-".repeat(10), CommitId::short);
        out.show(&entries, |entries| {
            columns(entries.iter().map(|entry| {
                let movement = format!("{} -> {}", head(entry.old_head), head(entry.new_head));
                [movement, entry.time.readable(), entry.actor.clone(), entry.action.to_string()]
            }))
        })
    }
}

impl DiffArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let mut diff: Diff =
            client.get("/diff", &DiffParams { from: self.from, to: self.to.clone() }).await?;
        if let Some(key) = self.table {
            diff.changes.retain(|change| change.key == key);
            // Otherwise a misspelt name would read as "no difference".
            if diff.changes.is_empty() {
                let params = TableParams { revision: Some(self.to.at(diff.to)), key: key.clone() };
                if let Err(error) = client.get::<TableSummary>("/table", &params).await {
                    match error.downcast_ref::<Problem>() {
                        Some(problem) if problem.code == ProblemCode::NoSuchTable => {
                            bail!("table {key} exists on neither side")
                        }
                        _ => return Err(error),
                    }
                }
            }
        }
        out.show(&diff, |diff| change_lines(&diff.changes))
    }
}
