//! Iceberg tables. A commit writes a durable metadata file, then commits its pointer.

use std::collections::BTreeSet;
use std::sync::Arc;

use morag_model::wording::counted;
use morag_model::{Change, Content, ContentId, Key, Payload, Problem, ProblemCode, Revision};
use morag_tables::{MetadataFile, NewMetadata, TableChange, TableDefinition, describe};

use crate::locations::{Claim, Prepared};
use crate::namespaces::{already_exists, new_id};
use crate::policy::WritePermit;
use crate::resolve::Resolved;
use crate::write::retry_lost_races;
use crate::{OpenRepo, Result};

const MAX_TABLES_PER_COMMIT: usize = 10_000;

impl OpenRepo {
    pub async fn table(&self, revision: &Revision, key: &Key) -> Result<Arc<MetadataFile>> {
        let content = self.table_at(&self.resolve(revision).await?, key).await?;
        self.read_metadata(key, &content).await
    }

    /// Succeeds if the table exists, without reading its metadata.
    pub async fn require_table(&self, revision: &Revision, key: &Key) -> Result<()> {
        self.table_at(&self.resolve(revision).await?, key).await.map(drop)
    }

    /// The metadata that the table would have. Nothing is stored until a commit creates it.
    pub async fn stage_table(
        &self,
        branch: &Revision,
        key: &Key,
        definition: TableDefinition,
    ) -> Result<NewMetadata> {
        let permit = self.permit_tables(branch, [key])?;
        self.require_vacant(&self.head_for(&permit).await?, key).await?;
        definition.into_metadata(key, &self.area())
    }

    pub async fn create_table(
        &self,
        branch: &Revision,
        key: &Key,
        definition: TableDefinition,
    ) -> Result<Arc<MetadataFile>> {
        let permit = self.permit_tables(branch, [key])?;
        retry_lost_races(|| async {
            let mut prepared = Prepared::default();
            let create = async {
                let (metadata, id) =
                    (self.stage_table(branch, key, definition.clone()).await?, new_id()?);
                let file =
                    self.write_metadata(key, &id, Claim::NewTable, metadata, &mut prepared).await?;
                let change =
                    Change { key: key.clone(), before: None, after: Some(pointing_at(&file, id)) };
                self.commit_changes(&permit, vec![change], format!("Create table {key}"))
                    .await
                    .map(|()| file)
            };
            let outcome = create.await;
            self.discard_if_unused(&prepared, outcome).await
        })
        .await
    }

    /// Applies all the changes in one commit, or none. Returns each table's new metadata.
    pub async fn commit_tables(
        &self,
        branch: &Revision,
        changes: &[(Key, TableChange)],
    ) -> Result<Vec<Arc<MetadataFile>>> {
        let permit = self.permit_tables(branch, changes.iter().map(|(key, _)| key))?;
        if changes.len() > MAX_TABLES_PER_COMMIT {
            return Err(
                ProblemCode::Invalid.because("a transaction may change at most 10,000 tables")
            );
        }
        let mut seen = BTreeSet::new();
        if let Some((key, _)) = changes.iter().find(|(key, _)| !seen.insert(key)) {
            return Err(
                ProblemCode::Invalid.because(format!("{key} appears twice in one transaction"))
            );
        }
        retry_lost_races(|| async {
            let mut prepared = Prepared::default();
            let outcome = self.try_commit_tables(&permit, changes, &mut prepared).await;
            self.discard_if_unused(&prepared, outcome).await
        })
        .await
    }

    /// Drops the name. The files stay, because history and other branches use them.
    pub async fn drop_table(&self, branch: &Revision, key: &Key) -> Result<()> {
        let permit = self.permit_tables(branch, [key])?;
        retry_lost_races(|| async {
            let before = self.table_at(&self.head_for(&permit).await?, key).await?;
            let change = Change { key: key.clone(), before: Some(before), after: None };
            self.commit_changes(&permit, vec![change], format!("Drop table {key}")).await
        })
        .await
    }

    pub async fn rename_table(&self, branch: &Revision, from: &Key, to: &Key) -> Result<()> {
        let permit = self.permit_tables(branch, [from, to])?;
        retry_lost_races(|| async {
            let head = self.head_for(&permit).await?;
            let table = self.table_at(&head, from).await?;
            self.require_vacant(&head, to).await?;
            let changes = vec![
                Change { key: from.clone(), before: Some(table.clone()), after: None },
                Change { key: to.clone(), before: None, after: Some(table) },
            ];
            self.commit_changes(&permit, changes, format!("Rename table {from} to {to}")).await
        })
        .await
    }

    async fn try_commit_tables(
        &self,
        permit: &WritePermit,
        requested: &[(Key, TableChange)],
        prepared: &mut Prepared,
    ) -> Result<Vec<Arc<MetadataFile>>> {
        let head = self.head_for(permit).await?;
        let (mut files, mut changes, mut messages) = (Vec::new(), Vec::new(), Vec::new());
        for (key, change) in requested {
            let before = match self.content_at(&head, key, false).await? {
                Some(found) if found.table().is_some() => Some(found),
                _ if change.creates_table() => {
                    self.require_vacant(&head, key).await.map(|()| None)?
                }
                _ => return Err(no_such_table(key)),
            };
            let base = match &before {
                Some(content) => Some(self.read_metadata(key, content).await?),
                None => None,
            };
            let (file, after) = match change.apply(base.as_deref(), key, &self.area())? {
                Some(metadata) => {
                    let claim = match &base {
                        None => Claim::NewTable,
                        Some(base) if base.table_location() != metadata.table_location() => {
                            Claim::Moved
                        }
                        Some(_) => Claim::Inherited,
                    };
                    let id = before.as_ref().map_or_else(new_id, |table| Ok(table.id.clone()))?;
                    let file = self.write_metadata(key, &id, claim, metadata, prepared).await?;
                    messages.push(describe(key, change, base.as_deref(), &file));
                    (file.clone(), Some(pointing_at(&file, id)))
                }
                // It stays in the commit, unchanged, so that its requirements still hold then.
                None => (base.ok_or_else(|| no_such_table(key))?, before.clone()),
            };
            changes.push(Change { key: key.clone(), before, after });
            files.push(file);
        }
        if let Some(message) = joined(&messages) {
            self.commit_changes(permit, changes, message).await?;
        }
        Ok(files)
    }

    fn permit_tables<'a>(
        &self,
        branch: &Revision,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Result<WritePermit> {
        let permit = self.permit_commit(branch)?;
        keys.into_iter().try_for_each(|key| permit.require(key, false))?;
        Ok(permit)
    }

    async fn table_at(&self, at: &Resolved, key: &Key) -> Result<Content> {
        let found = self.content_at(at, key, false).await?;
        found.filter(|content| content.table().is_some()).ok_or_else(|| no_such_table(key))
    }

    /// The key is free, and its namespace exists.
    async fn require_vacant(&self, head: &Resolved, key: &Key) -> Result<()> {
        if let Some(namespace) = key.parent() {
            self.namespace_at(head, &namespace).await?;
        }
        self.content_at(head, key, false)
            .await?
            .map_or(Ok(()), |found| Err(already_exists(key, &found)))
    }
}

fn no_such_table(key: &Key) -> Problem {
    ProblemCode::NoSuchTable.because(format!("table {key} does not exist"))
}

fn pointing_at(file: &MetadataFile, id: ContentId) -> Content {
    Content { id, payload: Payload::Table(file.pointer()) }
}

/// One message for what happened to several tables, or `None` if nothing did.
fn joined(messages: &[String]) -> Option<String> {
    const LISTED: usize = 20;
    match messages {
        [] => None,
        [only] => Some(only.clone()),
        _ => {
            let listed = messages[..messages.len().min(LISTED)].join("\n");
            let more = if messages.len() > LISTED { "\n…" } else { "" };
            Some(format!("Change {}\n\n{listed}{more}", counted(messages.len() as u64, "table")))
        }
    }
}
