//! Morag reads and writes a table's files only in locations that are bound to it.
//!
//! Nessie's API stores any pointer. Without this, a writer could point a table
//! of their own at a file that is hidden from them, and load it.

use std::collections::HashSet;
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

/// How a table came by the location that its next metadata file goes to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    NewTable,
    Moved,
    /// It stands in the previous file, which someone else may have written.
    Inherited,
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
        let home = home_of(&pointer.metadata_location);
        if let Some(home) = &home
            && !self.repo.is_bound(home, &table.id).await.or_problem()?
            && self.area().allows(home)
            && !self.has_file(table).await
        {
            return Err(ProblemCode::Invalid
                .because(format!("{key}: there is no file {}", pointer.metadata_location)));
        }
        // An administrator who merely looks at a table must not thereby share another's location with it.
        self.require_bound(key, &table.id, home, false).await?;
        let file = self.warehouse.read(pointer).await;
        file.map_err(|problem| problem.code.because(format!("{key}: {problem}")))
    }

    pub(crate) async fn write_metadata(
        &self,
        key: &Key,
        id: &ContentId,
        claim: Claim,
        metadata: NewMetadata,
        prepared: &mut Prepared,
    ) -> Result<Arc<MetadataFile>> {
        let home = self
            .require_bound(
                key,
                id,
                normal_location(metadata.table_location()),
                claim != Claim::Inherited && self.may_share(),
            )
            .await?;
        prepared.new_tables.extend((claim == Claim::NewTable).then(|| (home, id.clone())));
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
        let home = |content: &Content| {
            Some((home_of(&content.table()?.metadata_location)?, content.id.clone()))
        };
        // A rename must not lend an administrator's right to a pointer that someone else wrote.
        let mut seen: HashSet<_> =
            changes.iter().filter_map(|change| home(change.before.as_ref()?)).collect();
        let mut wanted = Vec::new();
        for content in changes.iter().filter_map(|change| change.after.as_ref()) {
            if let Some(binding) =
                home(content).filter(|(location, _)| anywhere || area.allows(location))
                && !seen.contains(&binding)
                && self.has_file(content).await
            {
                seen.insert(binding.clone());
                wanted.push(binding);
            }
        }
        if !wanted.is_empty()
            && let Err(error) = self.repo.bind_locations(&wanted, self.may_share()).await
        {
            tracing::warn!(%error, "could not bind new tables' locations; their first read will");
        }
    }

    /// A pointer to nothing binds nothing, or a writer could fence off any folder.
    async fn has_file(&self, table: &Content) -> bool {
        match table.table() {
            Some(pointer) => self.warehouse.exists(&pointer.metadata_location).await,
            None => false,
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
