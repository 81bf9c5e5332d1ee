//! Finding refs, tables and namespaces by a part of their names, in any case.

use std::cmp::Reverse;

use morag_model::{Entry, EntryPage, Key, ProblemCode, RefKind, Reference, Revision, Timestamp};

use crate::{OpenRepo, Resolved, Result};

impl OpenRepo {
    /// The best first: the very name, then those that start or end with it.
    pub async fn search_refs(
        &self,
        text: &str,
        kind: Option<RefKind>,
        limit: usize,
    ) -> Result<Vec<Reference>> {
        let wanted = text.to_lowercase();
        let mut ranked = Vec::new();
        for (found, _) in self.readable_refs().await? {
            let name = found.name.as_str().to_lowercase();
            if name.contains(&wanted) && kind.is_none_or(|kind| kind == found.kind) {
                let fit = (
                    found.name.as_str() != text,
                    name != wanted,
                    !name.starts_with(&wanted),
                    !name.ends_with(&wanted),
                );
                ranked.push(((fit, self.prominence(&found)), found));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok(ranked.into_iter().take(limit).map(|(_, found)| found).collect())
    }

    pub(crate) fn prominence(&self, found: &Reference) -> (bool, Reverse<Timestamp>) {
        (found.name != self.info().default_branch, Reverse(found.updated_at))
    }

    /// At any depth, in key order. Each word must be somewhere in the key.
    pub async fn search_entries(
        &self,
        revision: &Revision,
        text: &str,
        after: Option<Key>,
        limit: usize,
    ) -> Result<EntryPage> {
        let (at, text) = (self.resolve(revision).await?, text.to_lowercase());
        if text.split_whitespace().count() > 16 {
            return Err(ProblemCode::Invalid.because("a search may have at most 16 words"));
        }
        let is_wanted = |entry: &Entry| {
            let name = entry.key.to_string().to_lowercase();
            Some(&entry.key) != after.as_ref()
                && text.split_whitespace().all(|word| name.contains(word))
        };
        let entries =
            self.find_entries(&at, after.clone(), limit.saturating_add(1), is_wanted).await?;
        Ok(EntryPage::cut(at.commit, entries, limit))
    }

    /// The first `limit` readable entries that are `wanted`, in key order from `from` on.
    pub(crate) async fn find_entries(
        &self,
        at: &Resolved,
        mut from: Option<Key>,
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Result<Vec<Entry>> {
        const BATCH: usize = 2000;
        let mut found = Vec::new();
        loop {
            let (batch, next) = self.scan(at, from.as_ref(), BATCH).await?;
            found.extend(batch.into_iter().filter(&wanted));
            from = next;
            if from.is_none() || found.len() >= limit {
                found.truncate(limit);
                return Ok(found);
            }
            tokio::task::yield_now().await;
        }
    }
}
