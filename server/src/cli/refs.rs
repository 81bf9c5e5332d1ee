//! `morag branch` and `morag tag`.

use anyhow::Result;
use clap::Subcommand;
use morag_model::{CreateRef, ListedRef, RefKind, RefName, RefPage, Reference, Revision};

use super::output::{Output, columns};
use crate::client::Client;
use crate::http::morag::refs::{DeleteRefParams, ListRefsParams};

#[derive(Subcommand)]
pub enum RefCommand {
    /// Create one
    Create {
        name: RefName,
        /// Where it starts [default: the default branch]
        #[arg(long, value_name = "REF")]
        from: Option<Revision>,
    },
    /// List those that you may read
    List,
    /// Delete one; its commits stay, and `morag reflog` shows where it was
    Delete { name: RefName },
}

impl RefCommand {
    pub async fn run(self, kind: RefKind, client: &Client, out: Output) -> Result<()> {
        match self {
            Self::Create { name, from } => {
                let created: Reference =
                    client.post("/refs", &CreateRef { name, kind, from }).await?;
                out.show(&created, |new| {
                    vec![format!("Created {kind} {} at {}", new.name, new.head.short())]
                })
            }
            Self::List => {
                out.show(&list(kind, client).await?, |refs| columns(refs.iter().map(row)))
            }
            Self::Delete { name } => {
                let params = DeleteRefParams { kind: Some(kind), expected_head: None };
                let deleted: Reference =
                    client.delete(&format!("/refs/{name}"), &params).await?.json().await?;
                out.show(&deleted, |old| {
                    vec![format!("Deleted {kind} {name} (was {})", old.head.short())]
                })
            }
        }
    }
}

async fn list(kind: RefKind, client: &Client) -> Result<Vec<ListedRef>> {
    let mut params =
        ListRefsParams { kind: Some(kind), distance: Some(true), ..ListRefsParams::default() };
    let mut refs = Vec::new();
    loop {
        let page: RefPage = client.get("/refs", &params).await?;
        refs.extend(page.refs);
        params.after = page.next;
        if params.after.is_none() {
            return Ok(refs);
        }
    }
}

fn row(ListedRef { reference, distance, .. }: &ListedRef) -> [String; 4] {
    let distance = distance.filter(|distance| distance.ahead + distance.behind > 0);
    [
        format!("{}{}", reference.name, if reference.is_protected { " (protected)" } else { "" }),
        reference.head.short(),
        reference.updated_at.readable(),
        distance
            .map(|distance| format!("{} ahead, {} behind", distance.ahead, distance.behind))
            .unwrap_or_default(),
    ]
}
