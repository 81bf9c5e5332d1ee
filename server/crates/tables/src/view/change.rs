//! Creating a view, and applying an Iceberg REST commit to one.

use std::collections::HashSet;

use morag_model::{Problem, Properties};
use serde::Deserialize;
use uuid::Uuid;

use super::{VersionLogEntry, ViewFile, ViewMetadata, ViewVersion};
use crate::schema::Schema;
use crate::{
    LAST_ADDED, OtherFields, TableArea, invalid, next_id, now_ms, requirement_failed, resolve_id,
};

/// The part of Iceberg's `CreateViewRequest` that describes the view.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct ViewDefinition {
    location: Option<String>,
    schema: Schema,
    view_version: ViewVersion,
    properties: Option<Properties>,
}

/// Iceberg's `CommitViewRequest`, less the view's name.
#[derive(Clone, Debug, Deserialize)]
pub struct ViewChange {
    requirements: Option<Vec<Requirement>>,
    updates: Vec<Update>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Requirement {
    AssertViewUuid { uuid: String },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "kebab-case")]
enum Update {
    AssignUuid { uuid: String },
    UpgradeFormatVersion { format_version: u8 },
    AddSchema { schema: Schema },
    SetLocation { location: String },
    SetProperties { updates: Properties },
    RemoveProperties { removals: Vec<String> },
    AddViewVersion { view_version: ViewVersion },
    SetCurrentViewVersion { view_version_id: i32 },
}

impl ViewDefinition {
    pub fn into_file(
        self,
        default_location: String,
        area: &TableArea,
    ) -> Result<ViewFile, Problem> {
        let blank = ViewMetadata {
            view_uuid: Uuid::new_v4().to_string(),
            format_version: 1,
            location: default_location,
            current_version_id: LAST_ADDED,
            properties: self.properties.unwrap_or_default(),
            ..ViewMetadata::default()
        };
        let updates = [
            Update::AddSchema { schema: self.schema },
            Update::AddViewVersion {
                view_version: ViewVersion { schema_id: LAST_ADDED, ..self.view_version },
            },
            Update::SetCurrentViewVersion { view_version_id: LAST_ADDED },
        ];
        let moved = self.location.map(|location| Update::SetLocation { location });
        ViewFile::following(None, updated(blank, updates.into_iter().chain(moved), area)?)
    }
}

impl ViewChange {
    /// The file that follows `base`, or `None` if the change only has requirements.
    pub fn apply(&self, base: &ViewFile, area: &TableArea) -> Result<Option<ViewFile>, Problem> {
        let old = &base.metadata;
        for Requirement::AssertViewUuid { uuid } in self.requirements.iter().flatten() {
            if !old.view_uuid.eq_ignore_ascii_case(uuid) {
                return Err(requirement_failed(format!(
                    "view UUID does not match: it is {}, not {uuid}",
                    old.view_uuid
                )));
            }
        }
        if self.updates.is_empty() {
            return Ok(None);
        }
        let new = updated(old.clone(), self.updates.iter().cloned(), area)?;
        let kept: HashSet<_> = new.version(new.current_version_id)?.dialects().collect();
        let allowance = new.properties.get("replace.drop-dialect.allowed");
        if let Some(lost) =
            old.version(old.current_version_id)?.dialects().find(|dialect| !kept.contains(dialect))
            && !allowance.is_some_and(|value| value.eq_ignore_ascii_case("true"))
        {
            return Err(invalid(format!(
                "the view would lose its {lost} SQL; to allow that, set replace.drop-dialect.allowed=true"
            )));
        }
        ViewFile::following(Some(base), new).map(Some)
    }
}

fn updated(
    mut view: ViewMetadata,
    updates: impl Iterator<Item = Update>,
    area: &TableArea,
) -> Result<ViewMetadata, Problem> {
    let (was_current, known_versions) = (view.current_version_id, view.versions.len());
    let (mut added_schema, mut added_version) = (None, None);
    for update in updates {
        match update {
            Update::AssignUuid { uuid } if view.view_uuid.eq_ignore_ascii_case(&uuid) => {}
            Update::AssignUuid { .. } => return Err(invalid("the UUID of a view cannot change")),
            Update::UpgradeFormatVersion { format_version: 1 } => {}
            Update::UpgradeFormatVersion { .. } => {
                return Err(invalid("a view's format-version must be 1"));
            }
            Update::AddSchema { schema } => {
                // A view may show columns of any type that a table can have.
                schema.check(u8::MAX)?;
                added_schema = Some(schema.add_to(&mut view.schemas)?);
            }
            Update::SetLocation { location } if location == view.location => {}
            Update::SetLocation { location } => view.location = area.admit(&location)?,
            Update::SetProperties { updates } => view.properties.extend(updates),
            Update::RemoveProperties { removals } => {
                removals.iter().for_each(|name| drop(view.properties.remove(name)))
            }
            Update::AddViewVersion { view_version: mut version } => {
                let exists = |id| view.schemas.iter().any(|schema| schema.schema_id == id);
                version.schema_id = resolve_id("schema", version.schema_id, added_schema, exists)?;
                added_version = Some(add_version(&mut view.versions, version)?);
            }
            Update::SetCurrentViewVersion { view_version_id: id } => {
                view.current_version_id =
                    resolve_id("view version", id, added_version, |id| view.version(id).is_ok())?;
            }
        }
    }
    let (added, version_id) = (&view.versions[known_versions..], view.current_version_id);
    if version_id != was_current {
        let own_time = added
            .iter()
            .find(|version| version.version_id == version_id)
            .map(|version| version.timestamp_ms);
        let timestamp_ms = own_time.unwrap_or_else(now_ms);
        view.version_log.push(VersionLogEntry {
            timestamp_ms,
            version_id,
            other: OtherFields::new(),
        });
    }
    let added = added.len();
    expire_versions(&mut view, added).map(|()| view)
}

/// Adds it unless the list has its like, and returns the ID that it has there.
fn add_version(versions: &mut Vec<ViewVersion>, version: ViewVersion) -> Result<i32, Problem> {
    let lacks_text = |form: &super::Representation| {
        form.kind == "sql" && (form.sql.is_none() || form.dialect.is_none())
    };
    if version.representations.is_empty() || version.representations.iter().any(lacks_text) {
        return Err(invalid("a view version needs a representation, with its sql and its dialect"));
    }
    let mut seen = HashSet::new();
    if let Some(dialect) = version.dialects().find(|dialect| !seen.insert(dialect.clone())) {
        return Err(invalid(format!(
            "Invalid view version: Cannot add multiple queries for dialect {dialect}"
        )));
    }
    let is_same = |known: &&ViewVersion| {
        **known
            == ViewVersion {
                version_id: known.version_id,
                timestamp_ms: known.timestamp_ms,
                ..version.clone()
            }
    };
    if let Some(known) = versions.iter().find(is_same) {
        return Ok(known.version_id);
    }
    let version_id = next_id(versions.iter().map(|known| known.version_id), 1)?;
    versions.push(ViewVersion { version_id, ..version });
    Ok(version_id)
}

/// Keeps the current version, the `added` newest, and more of the newest up to the view's limit.
fn expire_versions(view: &mut ViewMetadata, added: usize) -> Result<(), Problem> {
    const SETTING: &str = "version.history.num-entries";
    let limit = view.properties.get(SETTING).map_or(Some(10), |limit| limit.parse::<usize>().ok());
    let limit = limit
        .filter(|&limit| limit > 0)
        .ok_or_else(|| invalid(format!("{SETTING} must be a number above zero")))?;
    let mut ids: Vec<_> = view.versions.iter().map(|version| version.version_id).collect();
    ids.sort_unstable();
    ids.truncate(ids.len() - added);
    ids.retain(|&id| id != view.current_version_id);
    ids.truncate(view.versions.len().saturating_sub(limit));
    view.versions.retain(|version| !ids.contains(&version.version_id));
    if let Some(last) = view.version_log.iter().rposition(|entry| ids.contains(&entry.version_id)) {
        view.version_log.drain(..=last);
    }
    Ok(())
}
