//! `morag repo`.

use anyhow::Result;
use clap::Subcommand;
use morag_model::{CreateRepository, RepoName, Repository};
use reqwest::Method;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Subcommand)]
pub enum RepoCommand {
    /// Create a repository, with its own history, tokens and folder in the warehouse
    Create { name: RepoName },
    /// List those in which you have a grant
    List,
}

impl RepoCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name } => {
                let request =
                    client.request(Method::POST, "/repos").json(&CreateRepository { name });
                let created: Repository = client.fetch(request).await?;
                out.show(&created, |repo| vec![format!("Created repository {}", repo.name)])
            }
            Self::List => {
                let repos: Vec<Repository> =
                    client.fetch(client.request(Method::GET, "/repos")).await?;
                out.show(&repos, |repos| {
                    columns(
                        repos
                            .iter()
                            .map(|repo| [repo.name.to_string(), repo.created_at.readable()]),
                    )
                })
            }
        }
    }
}
