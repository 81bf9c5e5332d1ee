//! Giving a name to a metadata file that exists, and handing a table over to another catalog.

use std::sync::Arc;

use morag_model::{
    Change, Content, ContentId, ContentKind, Key, Payload, ProblemCode, Revision, Role,
};
use morag_tables::location::home_of;
use morag_tables::{MetadataFile, ViewFile};

use crate::errors::OrProblem;
use crate::locations::{Prepared, outside_area};
use crate::namespaces::{check_size, new_id};
use crate::policy::WritePermit;
use crate::write::{message, retry_lost_races};
use crate::{OpenRepo, Resolved, Result, Table};

/// How far back a dropped table is looked for.
const RECENT_COMMITS: usize = 1000;

impl OpenRepo {
    pub async fn register_table(
        &self,
        branch: &Revision,
        key: &Key,
        file: &str,
        overwrite: bool,
    ) -> Result<Table> {
        let table = self.register_file(branch, ContentKind::Table, key, file, overwrite).await?;
        Ok(Table { file: self.read_metadata(key, &table).await?, id: Some(table.id) })
    }

    pub async fn register_view(
        &self,
        branch: &Revision,
        key: &Key,
        file: &str,
    ) -> Result<Arc<ViewFile>> {
        self.read_view(key, &self.register_file(branch, ContentKind::View, key, file, false).await?)
            .await
    }

    /// Drops the name, and returns the very metadata that it last pointed at.
    pub async fn unregister_table(
        &self,
        branch: &Revision,
        key: &Key,
    ) -> Result<Arc<MetadataFile>> {
        let permit = self.permit_entries(branch, [key])?;
        retry_lost_races(|| async {
            let table =
                self.entry_at(&self.head_for(&permit).await?, ContentKind::Table, key).await?;
            let file = self.read_metadata(key, &table).await?;
            let change = Change { key: key.clone(), before: Some(table), after: None };
            self.commit_changes(&permit, vec![change], message(format!("Unregister table {key}")))
                .await
                .map(|()| file)
        })
        .await
    }

    async fn register_file(
        &self,
        branch: &Revision,
        kind: ContentKind,
        key: &Key,
        file: &str,
        overwrite: bool,
    ) -> Result<Content> {
        let permit = self.permit_entries(branch, [key])?;
        retry_lost_races(|| async {
            let mut prepared = Prepared::default();
            let outcome =
                self.try_register(&permit, kind, key, file, overwrite, &mut prepared).await;
            self.discard_if_unused(&prepared, outcome).await
        })
        .await
    }

    async fn try_register(
        &self,
        permit: &WritePermit,
        kind: ContentKind,
        key: &Key,
        file: &str,
        overwrite: bool,
        prepared: &mut Prepared,
    ) -> Result<Content> {
        let head = self.head_for(permit).await?;
        let before = self
            .content_at(&head, key, false)
            .await?
            .filter(|found| overwrite && found.kind() == kind);
        if before.is_none() {
            self.require_vacant(&head, kind, key).await?;
        }
        let home = home_of(file)
            .filter(|home| self.area().allows(home))
            .ok_or_else(|| outside_area(key, file))?;
        let known_id = match &before {
            Some(table) => Some(table.id.clone()),
            None => self.dropped_owner(&head, &home).await?,
        };
        let id = known_id.clone().map_or_else(new_id, Ok)?;
        // Before the file is opened, so that a refusal tells nothing about another table's files.
        if !self.repo.is_bound(&home, &id).await.or_problem()? {
            self.require_free(key, &id, &home).await?;
        }
        let mut after = Content { id, payload: self.warehouse.inspect(file).await? };
        if after.kind() != kind {
            return Err(ProblemCode::Invalid.because(format!(
                "{file} is the metadata of a {}, not of a {kind}",
                after.kind()
            )));
        }
        check_size(&after.payload)?;
        match &after.payload {
            Payload::View(view) => self.warehouse.read_view(view).await.map(drop)?,
            Payload::Table(table) => self.warehouse.read(table).await.map(drop)?,
            Payload::Namespace { .. } | Payload::Other { .. } => {}
        }
        let bound = self.require_bound(key, &after.id, Some(home), self.sharing()).await?;
        if known_id.is_none() {
            prepared.note_new_table(bound, &after.id);
        }
        if after.table().is_some() {
            let table =
                Table { file: self.read_metadata(key, &after).await?, id: Some(after.id.clone()) };
            for location in
                self.own_claims(key, &table).await?.into_iter().filter(|_| known_id.is_none())
            {
                prepared.note_new_table(location, &after.id);
            }
        }
        if let Some(old) = &before {
            after = self.with_raised_counters(key, old, &after, prepared).await?.unwrap_or(after);
        }
        let change = Change { key: key.clone(), before, after: Some(after.clone()) };
        self.commit_changes(permit, vec![change], message(format!("Register {kind} {key}")))
            .await
            .map(|()| after)
    }

    /// The table of `home`, if the branch no longer has it and the caller could read it.
    async fn dropped_owner(&self, head: &Resolved, home: &str) -> Result<Option<ContentId>> {
        let history = self.repo.history();
        let bindings = self.repo.bindings_around(home).await.or_problem()?.into_iter();
        for id in
            bindings.filter(|binding| binding.location == home).filter_map(|binding| binding.table)
        {
            let keys_at = async |commit| history.contents(commit).await?.locate(&id).await;
            if !keys_at(head.commit).await.or_problem()?.is_empty() {
                continue;
            } else if self.policy.holds_everywhere(Role::Reader) {
                return Ok(Some(id));
            }
            for commit in history.log(head.commit, RECENT_COMMITS).await.or_problem()? {
                match keys_at(commit.id).await.or_problem()?.first() {
                    Some(key) if head.scope.shows(key, false) => return Ok(Some(id)),
                    Some(_) => break,
                    None => {}
                }
            }
        }
        Ok(None)
    }
}
