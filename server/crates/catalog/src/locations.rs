//! Morag reads and writes a table's files only in locations that are bound to it.
//!
//! Nessie's API stores any pointer. Without this, a writer could point a table
//! of their own at a file that is hidden from them, and load it.

use std::sync::Arc;

use morag_model::{Change, Content, ContentId, Key, ProblemCode, Role};
use morag_tables::{MetadataFile, NewMetadata, TableArea, home_of, normal_location};

use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

/// What a write has stored ahead of its commit.
#[derive(Default)]
pub(crate) struct Prepared {
    files: Vec<Arc<MetadataFile>>,
    /// Bindings of tables that only the commit would create.
    new_tables: Vec<(String, ContentId)>,
}

impl OpenRepo {
    pub(crate) fn area(&self) -> TableArea {
        self.warehouse.area(&self.info().name)
    }

    pub(crate) async fn read_metadata(
        &self,
        key: &Key,
        table: &Content,
    ) -> Result<Arc<MetadataFile>> {
        let pointer = table
            .table()
            .ok_or_else(|| ProblemCode::NoSuchTable.because(format!("{key} is not a table")))?;
        // An administrator who merely looks at a table must not thereby share another's location with it.
        self.require_bound(key, &table.id, home_of(&pointer.metadata_location), false).await?;
        self.warehouse.read(pointer).await
    }

    pub(crate) async fn write_metadata(
        &self,
        key: &Key,
        (id, is_new): (&ContentId, bool),
        metadata: NewMetadata,
        prepared: &mut Prepared,
    ) -> Result<Arc<MetadataFile>> {
        let home = self
            .require_bound(key, id, normal_location(metadata.table_location()), self.may_share())
            .await?;
        prepared.new_tables.extend(is_new.then(|| (home, id.clone())));
        let file = self.warehouse.write(metadata).await?;
        prepared.files.push(file.clone());
        Ok(file)
    }

    /// Undoes the preparations if the commit that was to use them certainly failed.
    pub(crate) async fn discard_if_unused<T>(
        &self,
        prepared: &Prepared,
        outcome: Result<T>,
    ) -> Result<T> {
        if outcome.as_ref().is_err_and(|problem| problem.code != ProblemCode::OutcomeUnknown) {
            self.discard(prepared).await;
        }
        outcome
    }

    pub(crate) async fn discard(&self, prepared: &Prepared) {
        self.warehouse.discard_all(&prepared.files).await;
        for (location, id) in &prepared.new_tables {
            if let Err(error) = self.repo.unbind_location(location, id).await {
                tracing::warn!(location, %error, "could not free the location of a table that was not created");
            }
        }
    }

    /// Claims the locations of pointers that a client has committed, before anyone
    /// else can. One that cannot be claimed stays stored, and unread.
    pub(crate) async fn claim_locations(&self, changes: &[Change], anywhere: bool) {
        let area = self.area();
        let home = |content: &Option<Content>| {
            let content = content.as_ref()?;
            Some((home_of(&content.table()?.metadata_location)?, content.id.clone()))
        };
        let moved = changes.iter().filter_map(|change| {
            home(&change.after).filter(|new| Some(new) != home(&change.before).as_ref())
        });
        let wanted: Vec<_> =
            moved.filter(|(location, _)| anywhere || area.allows(location)).collect();
        if !wanted.is_empty()
            && let Err(error) = self.repo.bind_locations(&wanted, self.may_share()).await
        {
            tracing::warn!(%error, "could not bind new tables' locations; their first read will");
        }
    }

    fn may_share(&self) -> bool {
        self.policy.holds_everywhere(Role::Admin)
    }

    async fn require_bound(
        &self,
        key: &Key,
        id: &ContentId,
        location: Option<String>,
        share: bool,
    ) -> Result<String> {
        let Some(location) = location else {
            return Err(ProblemCode::Invalid
                .because(format!("Morag cannot open {key}: it is not at a plain local path")));
        };
        if self.repo.is_bound(&location, id).await.or_problem()? {
            return Ok(location);
        }
        let cause = if !self.area().allows(&location) {
            "is outside the repository's storage; see --allow-location"
        } else if self
            .repo
            .bind_locations(&[(location.clone(), id.clone())], share)
            .await
            .or_problem()?
            == [true]
        {
            return Ok(location);
        } else {
            "overlaps another table's, which only an administrator's commit may do"
        };
        Err(ProblemCode::Forbidden.because(format!("the location of {key} ({location}) {cause}")))
    }
}
