//! Iceberg tables. A commit writes a durable metadata file, then commits its pointer.

use std::collections::BTreeSet;
use std::sync::Arc;

use morag_model::wording::counted;
use morag_model::{Change, Content, ContentId, ContentKind, Key, ProblemCode, Revision};
use morag_tables::location::normal;
use morag_tables::{MetadataFile, TableChange, TableDefinition, Writable, describe};

use crate::entries::no_such;
use crate::locations::Prepared;
use crate::namespaces::new_id;
use crate::policy::WritePermit;
use crate::write::{message, message_by, retry_lost_races};
use crate::{OpenRepo, Resolved, Result};

const MAX_TABLES_PER_COMMIT: usize = 10_000;
const TABLE: ContentKind = ContentKind::Table;

/// A table that the caller may read.
pub struct Table {
    /// `None` while it is only staged.
    pub(crate) id: Option<ContentId>,
    pub file: Arc<MetadataFile>,
}

/// One table's part in a commit.
struct Step {
    file: Arc<MetadataFile>,
    change: Change,
    /// `None` if the table stays as it is.
    message: Option<String>,
}

impl Table {
    pub fn is_staged(&self) -> bool {
        self.id.is_none()
    }
}

impl OpenRepo {
    pub async fn table(&self, revision: &Revision, key: &Key) -> Result<Table> {
        let content = self.entry_at(&self.resolve(revision).await?, TABLE, key).await?;
        Ok(Table { file: self.read_metadata(key, &content).await?, id: Some(content.id) })
    }

    /// The metadata that the table would have. Nothing is stored until a commit creates it.
    pub async fn stage_table(
        &self,
        branch: &Revision,
        key: &Key,
        definition: TableDefinition,
    ) -> Result<Table> {
        let (permit, id) = (self.permit_entries(branch, [key])?, new_id()?);
        let default_location =
            self.place_new(&self.head_for(&permit).await?, TABLE, key, &id).await?;
        let file = definition.into_file(default_location, &self.area())?;
        self.require_free(key, &id, &normal(file.home()).unwrap_or_default()).await?;
        self.warehouse.create_write_folders(&file).await?;
        Ok(Table { id: None, file: Arc::new(file) })
    }

    pub async fn create_table(
        &self,
        branch: &Revision,
        key: &Key,
        definition: TableDefinition,
    ) -> Result<Table> {
        let first_file = |location| {
            let file = definition.clone().into_file(location, &self.area())?;
            Ok((file, message(format!("Create table {key}"))))
        };
        let (id, file) = self.create_entry(branch, TABLE, key, first_file).await?;
        Ok(Table { id: Some(id), file })
    }

    /// Applies all the changes in one commit, or none. Returns each table's new metadata.
    pub async fn commit_tables(
        &self,
        branch: &Revision,
        changes: &[(Key, TableChange)],
    ) -> Result<Vec<Arc<MetadataFile>>> {
        let permit = self.permit_entries(branch, changes.iter().map(|(key, _)| key))?;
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
            let (head, mut prepared) = (self.head_for(&permit).await?, Prepared::default());
            let outcome = self.try_commit_tables(&permit, &head, changes, &mut prepared).await;
            match self.discard_if_unused(&prepared, outcome).await {
                // A refusal would make the client delete files that the table uses.
                Err(refusal)
                    if matches!(
                        refusal.code,
                        ProblemCode::Conflict | ProblemCode::AlreadyExists | ProblemCode::Invalid
                    ) =>
                {
                    self.as_already_committed(&self.head_for(&permit).await?, changes)
                        .await?
                        .ok_or(refusal)
                }
                outcome => outcome,
            }
        })
        .await
    }

    async fn try_commit_tables(
        &self,
        permit: &WritePermit,
        head: &Resolved,
        requested: &[(Key, TableChange)],
        prepared: &mut Prepared,
    ) -> Result<Vec<Arc<MetadataFile>>> {
        let (mut files, mut changes, mut messages) = (Vec::new(), Vec::new(), Vec::new());
        for (key, change) in requested {
            let step = match self.content_at(head, key, false).await? {
                Some(found) if found.kind() == TABLE => {
                    self.update_step(key, found, change, prepared).await?
                }
                _ if change.creates_table() => {
                    self.create_step(permit, head, key, change, prepared).await?
                }
                _ => return Err(no_such(TABLE, key)),
            };
            files.push(step.file);
            changes.push(step.change);
            messages.extend(step.message);
        }
        if let Some(text) = joined(&messages) {
            let engine = requested.iter().find_map(|(_, change)| change.engine());
            self.commit_changes(permit, changes, message_by(engine, text)).await?;
        }
        Ok(files)
    }

    async fn create_step(
        &self,
        permit: &WritePermit,
        head: &Resolved,
        key: &Key,
        change: &TableChange,
        prepared: &mut Prepared,
    ) -> Result<Step> {
        let id = new_id()?;
        let file = change.create(self.place_new(head, TABLE, key, &id).await?, &self.area())?;
        let file = self.write_first_file(permit, TABLE, key, &id, file, prepared).await?;
        let after = Some(Content { id, payload: file.payload() });
        let message = Some(describe(key, change, None, &file));
        Ok(Step { file, change: Change { key: key.clone(), before: None, after }, message })
    }

    async fn update_step(
        &self,
        key: &Key,
        before: Content,
        change: &TableChange,
        prepared: &mut Prepared,
    ) -> Result<Step> {
        let base = self.read_metadata(key, &before).await?;
        let to =
            |after| Change { key: key.clone(), before: Some(before.clone()), after: Some(after) };
        let Some(next) = change.apply(&base, &self.area())? else {
            // It stays in the commit, unchanged, so that its requirements still hold then.
            return Ok(Step { file: base, change: to(before.clone()), message: None });
        };
        let file = self.write_metadata(key, &before.id, Some(&*base), next, prepared).await?;
        let message = Some(describe(key, change, Some(&base), &file));
        Ok(Step {
            change: to(Content { id: before.id.clone(), payload: file.payload() }),
            file,
            message,
        })
    }

    /// The tables, if they show that this is a repeat of a commit that has landed.
    async fn as_already_committed(
        &self,
        head: &Resolved,
        requested: &[(Key, TableChange)],
    ) -> Result<Option<Vec<Arc<MetadataFile>>>> {
        let (mut files, mut marks) = (Vec::new(), Vec::new());
        for (key, change) in requested {
            let Some(table) =
                self.content_at(head, key, false).await?.filter(|found| found.kind() == TABLE)
            else {
                return Ok(None);
            };
            let file = self.read_metadata(key, &table).await?;
            marks.extend(change.has_landed_in(&file));
            files.push(file);
        }
        if !marks.contains(&true) || marks.contains(&false) {
            Ok(None)
        } else if requested
            .iter()
            .zip(&files)
            .all(|((_, change), file)| change.has_left_its_names_in(file))
        {
            Ok(Some(files))
        } else {
            Err(ProblemCode::OutcomeUnknown.because(
                "the commit's snapshots are in the table already, but not all else that it sets",
            ))
        }
    }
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
