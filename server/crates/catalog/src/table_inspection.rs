//! Looking into one table or view: its files, its metadata, and how other branches have it.

use morag_model::{
    BranchState, BranchStatePage, CommitId, Content, ContentKind, Entry, FileReport, Key, RefKind,
    RefName, Revision,
};
use morag_store::History;
use morag_tables::{FileQuestion, Writable};

use crate::entries::no_such;
use crate::errors::OrProblem;
use crate::{OpenRepo, Resolved, Result};

impl OpenRepo {
    pub async fn file_report(
        &self,
        revision: &Revision,
        key: &Key,
        question: FileQuestion,
    ) -> Result<FileReport> {
        let at = self.resolve(revision).await?;
        let content = self.entry_at(&at, ContentKind::Table, key).await?;
        let table = self.read_metadata(key, &content).await?;
        table.file_report(&self.table_files(key, &content.id, &table).await?, question).await
    }

    /// Of a table or a view, as an engine receives it.
    pub async fn metadata_json(&self, revision: &Revision, key: &Key) -> Result<String> {
        let content = self.table_or_view(&self.resolve(revision).await?, key).await?;
        Ok(match content.kind() {
            ContentKind::View => self.read_view(key, &content).await?.json().to_string(),
            _ => self.read_metadata(key, &content).await?.json().to_string(),
        })
    }

    /// The branches, by name, on which the table is not as at `revision`.
    pub async fn differing_branches(
        &self,
        revision: &Revision,
        key: &Key,
        after: Option<&RefName>,
        limit: usize,
    ) -> Result<BranchStatePage> {
        let at = self.resolve(revision).await?;
        let own = Entry { key: key.clone(), content: self.table_or_view(&at, key).await? };
        let (history, mut branches) = (self.repo.history(), Vec::new());
        for (found, scope) in self.readable_refs().await? {
            if found.kind != RefKind::Branch || Some(&found.name) <= after {
                continue;
            }
            let shown = |entry: Option<Entry>| entry.filter(|entry| scope.shows(&entry.key, false));
            let entry = shown(counterpart(&history, found.head, &own).await?);
            if is_same(entry.as_ref(), Some(&own)) || entry.is_none() && !scope.shows(key, false) {
                continue;
            }
            if branches.len() == limit {
                let next = branches.last().map(|last: &BranchState| last.name.clone());
                return Ok(BranchStatePage { entry: own, branches, next });
            }
            let bases = history.divergence(&[found.head], &[at.commit]).await.or_problem()?.bases;
            let base = bases.first().copied().unwrap_or(CommitId::EMPTY);
            let at_base = shown(counterpart(&history, base, &own).await?);
            let is_behind = is_same(entry.as_ref(), at_base.as_ref());
            branches.push(BranchState { name: found.name, entry, is_behind });
        }
        Ok(BranchStatePage { entry: own, branches, next: None })
    }

    async fn table_or_view(&self, at: &Resolved, key: &Key) -> Result<Content> {
        let found = self.content_at(at, key, false).await?;
        found
            .filter(|content| content.metadata_location().is_some())
            .ok_or_else(|| no_such(ContentKind::Table, key))
    }
}

/// The same table under any name, or else what has taken its name.
async fn counterpart(history: &History, commit: CommitId, of: &Entry) -> Result<Option<Entry>> {
    let contents = history.contents(commit).await.or_problem()?;
    let named = contents.get(&of.key).await.or_problem()?.filter(|found| !found.is_namespace());
    let named = named.map(|content| Entry { key: of.key.clone(), content });
    if named.as_ref().is_some_and(|entry| entry.content.id == of.content.id) {
        return Ok(named);
    }
    Ok(contents.find(&of.content.id).await.or_problem()?.or(named))
}

fn is_same(a: Option<&Entry>, b: Option<&Entry>) -> bool {
    a.map(|entry| &entry.key) == b.map(|entry| &entry.key)
        && Content::same(a.map(|entry| &entry.content), b.map(|entry| &entry.content))
}
