//! `morag repo`.

use anyhow::Result;
use clap::Subcommand;
use clap::builder::BoolishValueParser;
use morag_model::{CreateRepository, RepoName, Repository, SetWarehouse, Settings, UpdateSettings};
use reqwest::Method;
use serde_json::json;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Subcommand)]
pub enum RepoCommand {
    /// Create a repository, with its own history, rules, tokens and storage
    Create {
        name: RepoName,
        /// Where its tables go [default: a folder in the server's warehouse]
        #[arg(long, value_name = "URI")]
        warehouse: Option<String>,
    },
    /// List those in which you have a role
    List,
    /// Choose where a repository's new tables go
    SetWarehouse {
        name: RepoName,
        #[arg(value_name = "URI")]
        warehouse: String,
    },
    /// Show the settings of the repository that --repo names, or change them
    Settings {
        /// Whether a table that both sides have changed is merged inside, or is a conflict
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        table_merge: Option<bool>,
    },
    /// Delete a repository's history, rules and tokens for good; its files stay
    Delete {
        name: RepoName,
        /// The name again
        #[arg(long, value_name = "NAME")]
        confirm: String,
    },
}

impl RepoCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name, warehouse } => {
                let request = client
                    .request(Method::POST, "/repos")
                    .json(&CreateRepository { name, warehouse });
                out.show(&client.fetch::<Repository>(request).await?, |repo| {
                    vec![format!("Created repository {}", repo.name)]
                })
            }
            Self::List => {
                let repos: Vec<Repository> =
                    client.fetch(client.request(Method::GET, "/repos")).await?;
                out.show(&repos, |repos| columns(repos.iter().map(row)))
            }
            Self::SetWarehouse { name, warehouse } => {
                let request = client
                    .request(Method::PUT, &format!("/repos/{name}/warehouse"))
                    .json(&SetWarehouse { warehouse });
                out.show(&client.fetch::<Repository>(request).await?, |repo| columns([row(repo)]))
            }
            Self::Settings { table_merge } => {
                let path = format!("/repos/{}/settings", client.repo());
                let request = match table_merge {
                    None => client.request(Method::GET, &path),
                    Some(_) => {
                        client.request(Method::PATCH, &path).json(&UpdateSettings { table_merge })
                    }
                };
                out.show(&client.fetch::<Settings>(request).await?, |settings| {
                    vec![format!(
                        "table-merge  {}",
                        if settings.table_merge { "on" } else { "off" }
                    )]
                })
            }
            Self::Delete { name, confirm } => {
                client
                    .send(
                        client
                            .request(Method::DELETE, &format!("/repos/{name}"))
                            .query(&[("confirm", confirm)]),
                    )
                    .await?;
                out.show(&json!({ "deleted": name }), |_| {
                    vec![format!("Deleted repository {name}")]
                })
            }
        }
    }
}

fn row(repo: &Repository) -> [String; 3] {
    [repo.name.to_string(), repo.created_at.readable(), repo.warehouse.clone().unwrap_or_default()]
}
