//! `morag import`: moving in from Nessie, or from any Iceberg catalog.

mod archive;
mod history;
mod list;
mod live;
mod rest;
mod source;

use std::path::Path;

use anyhow::{Context, Result};
use clap::Subcommand;
use indicatif::{ProgressBar, ProgressStyle};
use morag_model::wording::counted;
use morag_model::{ContentKind, RefName, Register, WriteReport};
use serde_json::json;

use crate::cli::{Output, change_lines};
use crate::client::Client;

#[derive(Subcommand)]
pub enum ImportCommand {
    /// Copy all refs and commits of a Nessie repository; its hashes keep resolving
    Nessie {
        /// An export (a ZIP file or a folder), or a running Nessie's URL, such as http://host:19120/api/v2
        source: String,
        /// A bearer token for that URL
        #[arg(long, env = "MORAG_SOURCE_TOKEN", hide_env_values = true, value_name = "TOKEN")]
        source_token: Option<String>,
        /// Read and check everything, and import nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Register all tables and views of another catalog in one commit, copying no data
    Catalog {
        /// An Iceberg REST catalog's URL, or a CSV file of names and metadata locations
        source: String,
        /// A bearer token for that URL
        #[arg(long, env = "MORAG_SOURCE_TOKEN", hide_env_values = true, value_name = "TOKEN")]
        source_token: Option<String>,
        /// The warehouse to ask that catalog for
        #[arg(long, value_name = "NAME")]
        source_warehouse: Option<String>,
        /// [default: the default branch]
        #[arg(long)]
        branch: Option<RefName>,
        /// Show what would be registered, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

fn is_url(source: &str) -> bool {
    source.starts_with("http://") || source.starts_with("https://")
}

/// Drawn on stderr, and only if that is a terminal.
fn progress(what: &'static str, total: Option<usize>) -> ProgressBar {
    let template = if total.is_some() {
        "{msg} {wide_bar} {human_pos}/{human_len}"
    } else {
        "{msg} {human_pos}"
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(total.unwrap_or_default() as u64).with_style(style).with_message(what)
}

impl ImportCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Nessie { source, source_token, dry_run } => {
                let history = if is_url(&source) {
                    live::read(&source, source_token).await?
                } else {
                    archive::read(Path::new(&source))
                        .with_context(|| format!("cannot import {source}"))?
                };
                let (commits, refs) = history.send(client, dry_run).await?;
                let verb = if dry_run { "Dry run: would import" } else { "Imported" };
                out.show(&json!({"commits": commits, "refs": refs, "dry_run": dry_run}), |_| {
                    vec![format!(
                        "{verb} {} and {}",
                        counted(commits as u64, "commit"),
                        counted(refs as u64, "ref")
                    )]
                })
            }
            Self::Catalog { source, source_token, source_warehouse, branch, dry_run } => {
                let entries = if is_url(&source) {
                    rest::read(&source, source_token, source_warehouse).await?
                } else {
                    list::read(Path::new(&source))
                        .with_context(|| format!("cannot import {source}"))?
                };
                let report: WriteReport = client
                    .post("/register", &Register { branch, entries, message: None, dry_run })
                    .await?;
                out.show(&report, |WriteReport { branch, changes, .. }| {
                    let count = |kind, noun| {
                        counted(
                            changes.iter().filter(|change| change.content_kind() == kind).count()
                                as u64,
                            noun,
                        )
                    };
                    let verb = if dry_run { "Dry run: would register" } else { "Registered" };
                    let headline = format!(
                        "{verb} {} and {} on {branch}",
                        count(ContentKind::Table, "table"),
                        count(ContentKind::View, "view")
                    );
                    [vec![headline], change_lines(changes)].concat()
                })
            }
        }
    }
}
