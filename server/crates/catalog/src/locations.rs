//! Morag reads and writes a table's files only in locations that are bound to it.
//!
//! Nessie's API stores any pointer. Without this, a writer could point a table
//! of their own at a file that is hidden from them, and load it.

use std::collections::HashSet;
use std::sync::Arc;

use morag_model::{
    Change, Content, ContentId, ContentKind, Key, Payload, Problem, ProblemCode, Role,
};
use morag_store::Sharing;
use morag_tables::location::{home_of, normal};
use morag_tables::{MetadataFile, TableArea, TableFiles, ViewFile, Writable};

use crate::entries::no_such;
use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

/// What a write has stored ahead of its commit.
#[derive(Default)]
pub(crate) struct Prepared {
    files: Vec<String>,
    /// Bindings of tables that only the commit would create.
    new_tables: Vec<(String, ContentId)>,
}

impl Prepared {
    pub fn note_files(&mut self, files: &[String]) {
        self.files.extend_from_slice(files);
    }

    pub fn note_new_table(&mut self, location: String, id: &ContentId) {
        self.new_tables.push((location, id.clone()));
    }
}

pub(crate) fn overlap(key: &Key, location: &str) -> Problem {
    let cause = "overlaps another table's, which only an administrator's commit may do";
    ProblemCode::Forbidden.because(format!("the location of {key} ({location}) {cause}"))
}

pub(crate) fn outside_area(key: &Key, location: &str) -> Problem {
    let cause = "is outside the repository's storage; see --allow-location";
    ProblemCode::Forbidden.because(format!("the location of {key} ({location}) {cause}"))
}

impl OpenRepo {
    pub(crate) fn area(&self) -> TableArea {
        self.warehouse.area(&self.info().name, self.repo.warehouses())
    }

    pub(crate) async fn read_metadata(
        &self,
        key: &Key,
        table: &Content,
    ) -> Result<Arc<MetadataFile>> {
        let pointer = table.table().ok_or_else(|| no_such(ContentKind::Table, key))?;
        self.require_own_file(key, table).await?;
        self.warehouse.read(pointer).await.map_err(|problem| about(key, problem))
    }

    pub(crate) async fn read_view(&self, key: &Key, view: &Content) -> Result<Arc<ViewFile>> {
        let Payload::View(pointer) = &view.payload else {
            return Err(no_such(ContentKind::View, key));
        };
        self.require_own_file(key, view).await?;
        self.warehouse.read_view(pointer).await.map_err(|problem| about(key, problem))
    }

    /// Opens the table's manifests and data files, as far as they lie in its own locations.
    pub(crate) async fn table_files(
        &self,
        key: &Key,
        id: &ContentId,
        file: &MetadataFile,
    ) -> Result<TableFiles> {
        self.claims_of(key, id, file).await?;
        let locations = self.repo.whole_locations_of(id).await.or_problem()?;
        Ok(TableFiles::new(self.warehouse.clone(), locations))
    }

    async fn require_own_file(&self, key: &Key, content: &Content) -> Result<()> {
        let file = content.metadata_location().unwrap_or_default();
        let home = home_of(file);
        if let Some(home) = &home
            && !self.repo.is_bound(home, &content.id).await.or_problem()?
            && self.area().allows(home)
            && !self.has_file(content).await?
        {
            return Err(ProblemCode::Invalid.because(format!("{key}: there is no file {file}")));
        }
        // An administrator who merely looks at a table must not thereby share another's location with it.
        self.require_bound(key, &content.id, home, Sharing::None).await.map(drop)
    }

    pub(crate) async fn write_metadata<F: Writable>(
        &self,
        key: &Key,
        id: &ContentId,
        base: Option<&F>,
        file: F,
        prepared: &mut Prepared,
    ) -> Result<Arc<F>> {
        self.write_sharing(key, id, base, file, self.sharing(), prepared).await
    }

    /// For a file made of others' choices, which must not gain the caller's right to share a location.
    pub(crate) async fn write_inherited(
        &self,
        key: &Key,
        id: &ContentId,
        base: &MetadataFile,
        file: MetadataFile,
        prepared: &mut Prepared,
    ) -> Result<Arc<MetadataFile>> {
        self.write_sharing(key, id, Some(base), file, Sharing::None, prepared).await
    }

    async fn write_sharing<F: Writable>(
        &self,
        key: &Key,
        id: &ContentId,
        base: Option<&F>,
        file: F,
        sharing: Sharing,
        prepared: &mut Prepared,
    ) -> Result<Arc<F>> {
        let area = self.area();
        // The second differs from the first if the owner has set `write.metadata.path`.
        let needed = |file: &F| [normal(file.home()), home_of(file.location())];
        // Data may also lie where Morag has no say.
        let data =
            |file: &F| file.data_folder().and_then(normal).filter(|folder| area.allows(folder));
        let new_data = data(&file).filter(|folder| base.and_then(data).as_ref() != Some(folder));
        let mut locations: Vec<_> = needed(&file).into_iter().chain(new_data.map(Some)).collect();
        locations.dedup();
        for location in locations {
            // What stands in the previous file may be someone else's choice.
            let is_inherited = base.is_some_and(|base| needed(base).contains(&location));
            let sharing = if is_inherited { Sharing::None } else { sharing };
            let bound = self.require_bound(key, id, location, sharing).await?;
            if base.is_none() {
                prepared.note_new_table(bound, id);
            }
        }
        let (is_new_home, file) =
            (base.is_none_or(|base| base.home() != file.home()), Arc::new(file));
        self.warehouse.write(file.clone()).await?;
        prepared.files.push(file.location().to_owned());
        if let Some(table) = file.clone().as_table().filter(|_| is_new_home) {
            self.warehouse.create_write_folders(&table).await?;
        }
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
        for file in &prepared.files {
            self.warehouse.discard(file).await;
        }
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
        let home =
            |content: &Content| Some((home_of(content.metadata_location()?)?, content.id.clone()));
        // A rename must not lend an administrator's right to a pointer that someone else wrote.
        let mut seen: HashSet<_> =
            changes.iter().filter_map(|change| home(change.before.as_ref()?)).collect();
        let mut wanted = Vec::new();
        for content in changes.iter().filter_map(|change| change.after.as_ref()) {
            if let Some(binding) =
                home(content).filter(|(location, _)| anywhere || area.allows(location))
                && !seen.contains(&binding)
                && self.has_file(content).await.unwrap_or(false)
            {
                seen.insert(binding.clone());
                wanted.push(binding);
            }
        }
        if !wanted.is_empty()
            && let Err(error) = self.repo.bind_locations(&wanted, self.sharing()).await
        {
            tracing::warn!(%error, "could not bind new tables' locations; their first read will");
        }
    }

    /// A pointer to nothing binds nothing, or a writer could fence off any folder.
    async fn has_file(&self, content: &Content) -> Result<bool> {
        match content.metadata_location() {
            Some(file) => self.warehouse.exists(file).await,
            None => Ok(false),
        }
    }

    pub(crate) fn sharing(&self) -> Sharing {
        match (self.policy.holds_everywhere(Role::Admin), self.caller.is_administrator()) {
            (false, _) => Sharing::None,
            (true, false) => Sharing::WithinRepository,
            (true, true) => Sharing::Anywhere,
        }
    }

    /// Binds the location if it is free, or as far as `sharing` allows.
    pub(crate) async fn require_bound(
        &self,
        key: &Key,
        id: &ContentId,
        location: Option<String>,
        sharing: Sharing,
    ) -> Result<String> {
        let Some(location) = location else {
            return Err(ProblemCode::Invalid.because(format!(
                "Morag cannot open {key}: it is not at a plain path in a known kind of storage"
            )));
        };
        if self.repo.is_bound(&location, id).await.or_problem()? {
            return Ok(location);
        } else if !self.area().allows(&location) {
            return Err(outside_area(key, &location));
        }
        match self
            .repo
            .bind_locations(&[(location.clone(), id.clone())], sharing)
            .await
            .or_problem()?[..]
        {
            [true] => Ok(location),
            _ => Err(overlap(key, &location)),
        }
    }
}

fn about(key: &Key, problem: Problem) -> Problem {
    problem.code.because(format!("{key}: {problem}"))
}
