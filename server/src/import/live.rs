//! A running Nessie's history, through version 2 of its API.

use anyhow::{Context, Result};
use morag_model::{CommitId, ForeignCommit, ForeignRef, KeyWrite};
use serde::Deserialize;

use super::history::ForeignHistory;
use super::progress;
use super::source::Source;
use crate::http::nessie::wire::{WireMeta, WireOperation, WireRef};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct RefPage {
    references: Vec<WireRef>,
    token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogPage {
    log_entries: Vec<LogEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogEntry {
    commit_meta: WireMeta,
    parent_commit_hash: CommitId,
    operations: Option<Vec<WireOperation>>,
}

pub async fn read(url: &str, token: Option<String>) -> Result<ForeignHistory> {
    let root = ["/api/v2", "/api/v1", "/api"]
        .iter()
        .fold(url.trim_end_matches('/'), |url, end| url.trim_end_matches(end));
    let nessie = Source::new(&format!("{root}/api/v2"), token)?;
    let default_branch = nessie
        .get::<Config>("/config", &[])
        .await?
        .default_branch
        .map(|name| name.parse())
        .transpose()?;
    let mut history = ForeignHistory {
        refs: read_refs(&nessie).await?,
        default_branch,
        ..ForeignHistory::default()
    };

    // Commits never change, so these heads give one consistent history while Nessie goes on.
    let mut pending: Vec<_> = history.refs.iter().map(|known| known.head).collect();
    let bar = progress("Reading commits", None);
    while let Some(hash) = pending.pop() {
        if hash.is_empty() || history.commits.contains_key(&hash) {
            continue;
        }
        let page: LogPage =
            nessie.get(&format!("/trees/@{hash}/history"), &[("fetch", Some("ALL"))]).await?;
        for entry in page.log_entries {
            let commit = foreign_commit(entry)?;
            if history.commits.contains_key(&commit.hash) {
                break;
            }
            pending.extend(commit.merged.into_iter().chain([commit.parent]));
            history.commits.insert(commit.hash, commit);
            bar.inc(1);
        }
    }
    bar.finish_and_clear();
    Ok(history)
}

async fn read_refs(nessie: &Source) -> Result<Vec<ForeignRef>> {
    let (mut refs, mut token) = (Vec::new(), None);
    loop {
        let page: RefPage = nessie.get("/trees", &[("page-token", token.as_deref())]).await?;
        for WireRef { kind, name, hash } in page.references {
            let ((kind, name), hash) = kind
                .named()
                .zip(name)
                .zip(hash)
                .context("Nessie listed a reference with no name or hash")?;
            refs.push(ForeignRef { name: name.parse()?, kind, head: hash.parse()? });
        }
        token = page.token;
        if token.is_none() {
            return Ok(refs);
        }
    }
}

fn foreign_commit(
    LogEntry { commit_meta: meta, parent_commit_hash, operations }: LogEntry,
) -> Result<ForeignCommit> {
    let hash: CommitId =
        meta.hash.as_deref().context("Nessie listed a commit with no hash")?.parse()?;
    let mut writes = Vec::new();
    for operation in operations.into_iter().flatten() {
        match operation {
            WireOperation::Put { key, content } => {
                let content = content
                    .stored()
                    .with_context(|| format!("{} has no content ID in commit {hash}", key.0))?;
                writes.push(KeyWrite { key: key.0, content: Some(content) });
            }
            WireOperation::Delete { key } => writes.push(KeyWrite { key: key.0, content: None }),
            WireOperation::Unchanged { .. } => {}
        }
    }
    // Where a commit drops a key and creates it again, the creation must come last.
    writes.sort_by_key(|write| write.content.is_some());
    Ok(ForeignCommit {
        hash,
        parent: parent_commit_hash,
        merged: meta.parent_commit_hashes.iter().flatten().nth(1).copied(),
        time: meta.commit_time.unwrap_or_default(),
        meta: meta.into_meta(),
        writes,
    })
}
