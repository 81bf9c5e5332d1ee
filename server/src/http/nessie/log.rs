//! The commit log, along first parents.

use morag_model::Change;
use serde_json::{Value, json};

use super::filter::{Filter, Record, commit_value, operation_value};
use super::request::Paging;
use super::target::Named;
use super::{Nessie, Result, wire};

const MAX_PAGE: usize = 250;

impl Nessie {
    /// Stops after `oldest`. A page token is the hash of that page's first commit.
    pub async fn log(
        &self,
        newest: Named<'_>,
        oldest: Option<&str>,
        paging: Paging<'_>,
    ) -> Result<Value> {
        let (mut filter, with_operations) =
            (Filter::new(self.call.get("filter")).await?, self.call.fetches_all()?);
        let start = self
            .target(Named::new(newest.name, paging.token.or(newest.hash)), "Youngest hash")
            .await?;
        let oldest = match oldest {
            Some(hash) => Some(
                self.commit_on(start.reference.as_ref(), Some(hash), "Oldest hash", false)
                    .await?
                    .id(),
            ),
            None => None,
        };

        let (mut entries, mut at) = (Vec::new(), start.at);
        while let Some(commit) = self.repo.log_at(&at, 1).await?.pop() {
            let parent = self.repo.parent_of(&at).await?;
            let changes = if with_operations {
                self.repo.changes_between(&parent, &at).await?
            } else {
                Vec::new()
            };
            let variables = || {
                let operations: Vec<_> = changes
                    .iter()
                    .map(|change| operation_value(&change.key, change.after.as_ref()))
                    .collect();
                Record::from([
                    ("commit", commit_value(Some(&commit))),
                    ("operations", operations.into()),
                ])
            };
            if filter.accepts(variables)? {
                if entries.len() == paging.limit.min(MAX_PAGE) {
                    return Ok(wire::page("logEntries", entries, Some(commit.id.to_string())));
                }
                entries.push(json!({
                    "commitMeta": wire::commit_meta(&commit, self.version),
                    "parentCommitHash": commit.parent,
                    "operations": with_operations.then(|| changes.iter().map(operation).collect::<Vec<_>>()),
                }));
            }
            if oldest == Some(commit.id) {
                break;
            }
            at = parent;
            // A filter may pass over a long history that is all in the cache.
            tokio::task::coop::consume_budget().await;
        }
        Ok(wire::page("logEntries", entries, None))
    }
}

fn operation(Change { key, after, .. }: &Change) -> Value {
    match after {
        Some(content) => {
            json!({"type": "PUT", "key": wire::key(key), "content": wire::content(key, content)})
        }
        None => json!({"type": "DELETE", "key": wire::key(key)}),
    }
}
