//! `morag audit`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use morag_model::{AuditEvent, AuditKind, AuditPage, AuditQuery, MAX_PAGE, Timestamp};
use reqwest::Method;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Args)]
pub struct AuditArgs {
    /// The whole installation's events, sign-ins too, and not only the repository's
    #[arg(long)]
    all: bool,
    /// ref, admin, sign-in or denial
    #[arg(long)]
    kind: Option<AuditKind>,
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
    /// Part of the action, the target or the detail
    #[arg(long)]
    text: Option<String>,
    /// Such as 2026-03-01T00:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
    /// How many [default: 100, or all for --csv]
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl AuditArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { all, kind, actor, text, since, until, limit, csv } = self;
        let repo = (!all && kind != Some(AuditKind::SignIn)).then(|| client.repo().clone());
        let mut query = AuditQuery { repo, kind, actor, text, since, until, before: None, limit };
        if csv {
            let mut response =
                client.send(client.request(Method::GET, "/audit/export").query(&query)).await?;
            while let Some(chunk) = response.chunk().await? {
                io::stdout().write_all(&chunk)?;
            }
            return Ok(io::stdout().flush()?);
        }
        let (wanted, mut events) = (limit.unwrap_or(100), Vec::new());
        while events.len() < wanted && (events.is_empty() || query.before.is_some()) {
            query.limit = Some(MAX_PAGE.min(wanted - events.len()));
            let page: AuditPage =
                client.fetch(client.request(Method::GET, "/audit").query(&query)).await?;
            if page.events.is_empty() {
                break;
            }
            events.extend(page.events);
            query.before = page.next;
        }
        out.show(&events, |events| columns(events.iter().map(row)))
    }
}

fn row(event: &AuditEvent) -> [String; 6] {
    let repo = event.repo.as_ref().map(ToString::to_string).unwrap_or_default();
    // A line break in someone's text must not pass for another event.
    [
        event.time.readable(),
        repo,
        event.actor.clone(),
        event.action.clone(),
        event.target.clone(),
        event.detail.clone(),
    ]
    .map(|cell| cell.replace('\n', " "))
}
