//! `morag group`.

use anyhow::Result;
use clap::Subcommand;
use morag_model::{AccountName, CreateGroup, Group, GroupName, UpdateGroup};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::json;

use super::output::{Output, columns};
use crate::client::Client;

#[derive(Subcommand)]
pub enum GroupCommand {
    /// Create a group; the identity provider's group of that name is in it too
    Create { name: GroupName },
    /// List groups, with their members
    List,
    /// Add users or service accounts
    Add {
        name: GroupName,
        #[arg(required = true)]
        members: Vec<AccountName>,
    },
    /// Remove members
    Remove {
        name: GroupName,
        #[arg(required = true)]
        members: Vec<AccountName>,
    },
    /// Delete a group, with its rules, deny rules too
    Delete { name: GroupName },
}

impl GroupCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let about = |method, name: &GroupName| {
            client.request(
                method,
                &format!("/groups/{}", utf8_percent_encode(name.as_str(), NON_ALPHANUMERIC)),
            )
        };
        let request = match self {
            Self::Create { name } => {
                client.request(Method::POST, "/groups").json(&CreateGroup { name })
            }
            Self::Add { name, members } => {
                about(Method::PATCH, &name).json(&UpdateGroup { add: members, remove: Vec::new() })
            }
            Self::Remove { name, members } => {
                about(Method::PATCH, &name).json(&UpdateGroup { add: Vec::new(), remove: members })
            }
            Self::List => {
                let groups: Vec<Group> =
                    client.fetch(client.request(Method::GET, "/groups")).await?;
                return out.show(&groups, |groups| columns(groups.iter().map(row)));
            }
            Self::Delete { name } => {
                client.send(about(Method::DELETE, &name)).await?;
                return out
                    .show(&json!({ "deleted": name }), |_| vec![format!("Deleted group {name}")]);
            }
        };
        out.show(&client.fetch::<Group>(request).await?, |group| columns([row(group)]))
    }
}

fn row(group: &Group) -> [String; 2] {
    let members: Vec<_> =
        group.members.iter().chain(&group.claimed_members).map(AccountName::as_str).collect();
    [
        group.name.to_string(),
        if members.is_empty() { "(no members)".to_owned() } else { members.join(", ") },
    ]
}
