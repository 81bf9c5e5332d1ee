//! `morag log` and `morag reflog`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use morag_model::{CommitId, LogPage, MAX_PAGE, RefName, ReflogEntry, Revision};

use super::output::{Output, columns};
use crate::client::Client;
use crate::http::morag::history::LogParams;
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
