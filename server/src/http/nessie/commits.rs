//! Commits, and the metadata that a client gives to any write.

use morag_catalog::Operation;
use morag_model::CommitMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::bad_request;
use super::target::Named;
use super::wire::{self, Version, WireContent, WireMeta, WireOperation};
use super::{Nessie, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitRequest {
    commit_meta: WireMeta,
    operations: Vec<WireOperation>,
}

impl Nessie {
    pub async fn commit(&self, named: Named<'_>) -> Result<Value> {
        let request: CommitRequest = self.call.json("operations")?;
        let meta = self.client_meta(request.commit_meta)?;
        let (branch, expected) = self.branch_to_write(named, "commit").await?;
        let mut created = std::collections::BTreeSet::new();
        let operations = request.operations.into_iter().map(|operation| match operation {
            WireOperation::Put { key, content: WireContent { id, payload } } => {
                created.extend(id.is_none().then(|| key.0.clone()));
                (key.0, Operation::Put { id, payload })
            }
            WireOperation::Delete { key } => (key.0, Operation::Delete),
            WireOperation::Unchanged { key } => (key.0, Operation::Unchanged),
        });

        let report =
            self.repo.commit_operations(&branch, expected, operations.collect(), meta).await?;
        let head = report.commit.map_or(report.previous_head, |commit| commit.id);
        let target = json!({"type": "BRANCH", "name": branch, "hash": head});
        let added = report.changes.iter().filter(|change| created.contains(&change.key));
        let added = added.filter_map(|change| {
            Some(json!({"key": wire::key(&change.key), "contentId": change.after.as_ref()?.id}))
        });
        Ok(match self.version {
            Version::V1 => target,
            Version::V2 => {
                json!({"targetBranch": target, "addedContents": added.collect::<Vec<_>>()})
            }
        })
    }

    /// What the body says, and then the `Nessie-Commit-*` headers.
    pub fn client_meta(&self, given: WireMeta) -> Result<CommitMeta> {
        let has_parents =
            given.parent_commit_hashes.as_ref().is_some_and(|parents| !parents.is_empty());
        if given.hash.is_some()
            || given.committer.is_some()
            || given.commit_time.is_some()
            || has_parents
        {
            return Err(bad_request(
                "the server sets a commit's hash, committer, commitTime and parents; leave them out",
            ));
        }
        let mut meta = given.into_meta();
        for (name, value) in self.call.headers() {
            let Some(field) = name.as_str().strip_prefix("nessie-commit-") else { continue };
            let value = String::from_utf8_lossy(value.as_bytes());
            let list =
                value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned);
            match (field, field.strip_prefix("property-")) {
                _ if value.is_empty() => {}
                ("message", _) => meta.message = value.to_string(),
                ("authors", _) => meta.authors.extend(list),
                ("signedoffby", _) => meta.signed_off_by.extend(list),
                (_, Some(property)) => {
                    meta.properties.entry(property.to_owned()).or_default().push(value.to_string())
                }
                _ => {}
            }
        }
        Ok(meta)
    }
}
