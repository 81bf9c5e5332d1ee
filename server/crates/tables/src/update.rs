//! Applying an Iceberg REST commit to a table's metadata.

use iceberg::spec::{FormatVersion, MAIN_BRANCH, Snapshot, TableMetadata};
use iceberg::{TableRequirement, TableUpdate};
use morag_model::{Key, Problem, ProblemCode, Timestamp};
use serde::Deserialize;

use crate::create::blank_table;
use crate::validate::blaming_the_input;
use crate::{MetadataFile, NewMetadata, TableArea, invalid};

/// Iceberg's `CommitTableRequest`, less the table's name.
#[derive(Clone, Debug, Deserialize)]
pub struct TableChange {
    requirements: Vec<TableRequirement>,
    pub(crate) updates: Vec<TableUpdate>,
}

impl TableChange {
    /// Whether this finishes a staged create.
    pub fn creates_table(&self) -> bool {
        self.requirements.contains(&TableRequirement::NotExist)
    }

    /// The metadata that follows `base`, or `None` if the change only has requirements.
    pub fn apply(
        &self,
        base: Option<&MetadataFile>,
        key: &Key,
        area: &TableArea,
    ) -> Result<Option<NewMetadata>, Problem> {
        blaming_the_input(|| self.build(base, key, area))
    }

    fn build(
        &self,
        base: Option<&MetadataFile>,
        key: &Key,
        area: &TableArea,
    ) -> Result<Option<NewMetadata>, Problem> {
        for requirement in &self.requirements {
            let outcome = requirement.check(base.map(|file| &file.metadata));
            outcome.map_err(|error| {
                ProblemCode::Conflict.because(format!("{key}: {}", error.message()))
            })?;
        }
        let start = match base {
            Some(_) if self.updates.is_empty() => return Ok(None),
            Some(file) => file.metadata.clone(),
            None => blank_table(&self.updates, key, area)?,
        };

        let mut builder = start.clone().into_builder(base.map(|file| file.location().to_owned()));
        for mut update in self.updates.iter().cloned() {
            match &mut update {
                TableUpdate::SetLocation { location } if location != start.location() => {
                    *location = area.admit(location)?
                }
                TableUpdate::AssignUuid { uuid } if base.is_some() && *uuid != start.uuid() => {
                    return Err(
                        ProblemCode::Invalid.because("the UUID of an existing table cannot change")
                    );
                }
                TableUpdate::AddSnapshot { snapshot } => check_snapshot(snapshot, &start, key)?,
                _ => {}
            }
            builder = update.apply(builder).map_err(invalid)?;
        }
        let next = NewMetadata::build(builder, base)?;
        self.refuse_lost_refs(&next)?;
        Ok(Some(next))
    }

    /// The `iceberg` crate writes no refs into format 1 metadata.
    fn refuse_lost_refs(&self, next: &NewMetadata) -> Result<(), Problem> {
        let sets_other_ref = |update: &TableUpdate| matches!(update, TableUpdate::SetSnapshotRef { ref_name, .. } | TableUpdate::RemoveSnapshotRef { ref_name } if ref_name != MAIN_BRANCH);
        if next.metadata.format_version() == FormatVersion::V1
            && self.updates.iter().any(sets_other_ref)
        {
            return Err(ProblemCode::Invalid
                .because("table-level branches and tags need format-version 2 or later"));
        }
        Ok(())
    }
}

fn check_snapshot(snapshot: &Snapshot, table: &TableMetadata, key: &Key) -> Result<(), Problem> {
    // Iceberg lets times run backwards by a minute, so a later one would block every commit until then.
    const TOLERANCE_MS: i64 = 60_000;
    let (millis, now) = (snapshot.timestamp_ms(), Timestamp::now().micros() / 1000);
    if !(0..now + TOLERANCE_MS).contains(&millis) {
        let cause = format!(
            "the snapshot's time ({millis}) is not plausible at {now}; check the client's clock"
        );
        return Err(ProblemCode::Invalid.because(cause));
    }
    if millis < table.last_updated_ms().saturating_sub(TOLERANCE_MS) {
        let cause = format!(
            "{key} was changed over a minute after the snapshot's time; retry, or check the client's clock"
        );
        return Err(ProblemCode::Conflict.because(cause));
    }
    // A commit to another table-level branch passes the requirements but uses
    // up these numbers. As a conflict, it makes the client retry with new ones.
    let stale_sequence = table.format_version() > FormatVersion::V1
        && table.last_sequence_number() > 0
        && snapshot.sequence_number() <= table.last_sequence_number();
    let stale_rows = snapshot.first_row_id().is_some_and(|first| first < table.next_row_id());
    if stale_sequence || stale_rows {
        let cause =
            format!("{key}: another commit has used the snapshot's sequence number or row IDs");
        return Err(ProblemCode::Conflict.because(cause));
    }
    Ok(())
}
