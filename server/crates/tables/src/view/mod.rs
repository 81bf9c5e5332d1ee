//! View metadata, as the Iceberg view spec lays it out.

mod change;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use morag_model::{Aspect, DefinitionChange, Payload, Problem, Properties, ViewPointer};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

pub use change::{ViewChange, ViewDefinition};

use crate::location::next_metadata_file;
use crate::schema::Schema;
use crate::table::diff::{column_changes, map_changes};
use crate::{OtherFields, Writable, invalid};

/// A view's metadata file that is stored, or ready to be. It never changes.
pub struct ViewFile {
    metadata: ViewMetadata,
    json: Box<RawValue>,
    pointer: ViewPointer,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct ViewMetadata {
    view_uuid: String,
    format_version: u8,
    location: String,
    #[serde(default)]
    properties: Properties,
    schemas: Vec<Schema>,
    current_version_id: i32,
    versions: Vec<ViewVersion>,
    version_log: Vec<VersionLogEntry>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct ViewVersion {
    version_id: i32,
    timestamp_ms: i64,
    schema_id: i32,
    summary: Properties,
    #[serde(skip_serializing_if = "Option::is_none")]
    default_catalog: Option<String>,
    default_namespace: Vec<String>,
    representations: Vec<Representation>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Representation {
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialect: Option<String>,
    #[serde(flatten)]
    other: OtherFields,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct VersionLogEntry {
    timestamp_ms: i64,
    version_id: i32,
    #[serde(flatten)]
    other: OtherFields,
}

impl ViewMetadata {
    fn version(&self, id: i32) -> Result<&ViewVersion, Problem> {
        let found = self.versions.iter().find(|version| version.version_id == id);
        found.ok_or_else(|| invalid(format!("there is no view version {id}")))
    }
}

impl ViewVersion {
    fn dialects(&self) -> impl Iterator<Item = String> {
        self.representations.iter().filter_map(|form| Some(form.dialect.as_ref()?.to_lowercase()))
    }
}

impl ViewFile {
    /// The view as a Nessie client would see it, which takes the current version from the pointer.
    pub(crate) fn parse(pointer: &ViewPointer, text: &str) -> Result<Self, Problem> {
        let mut view: ViewMetadata = serde_json::from_str(text).map_err(invalid)?;
        if view.format_version != 1 {
            return Err(invalid(format!("format-version {} is not 1", view.format_version)));
        }
        view.current_version_id = pointer.version_id.try_into().map_err(invalid)?;
        Self::new(view, pointer.metadata_location.clone())
    }

    fn following(base: Option<&Self>, view: ViewMetadata) -> Result<Self, Problem> {
        let chosen = view.properties.get("write.metadata.path").cloned();
        let folder = chosen.unwrap_or_else(|| format!("{}/metadata", view.location));
        Self::new(view, next_metadata_file(&folder, base.map(Self::location)))
    }

    fn new(metadata: ViewMetadata, metadata_location: String) -> Result<Self, Problem> {
        /// The pointer is stored in the key tree; the file has the whole text anyway.
        const MAX_SQL_BYTES: usize = 64 << 10;
        let version = metadata.version(metadata.current_version_id)?;
        let is_short = |form: &&Representation| {
            form.sql.iter().chain(&form.dialect).map(String::len).sum::<usize>() <= MAX_SQL_BYTES
        };
        let first = version.representations.first().filter(is_short);
        let pointer = ViewPointer {
            metadata_location,
            version_id: version.version_id.into(),
            schema_id: version.schema_id,
            sql_text: first.and_then(|form| form.sql.clone()),
            dialect: first.and_then(|form| form.dialect.clone()),
        };
        Ok(Self { json: to_raw_value(&metadata).map_err(invalid)?, metadata, pointer })
    }

    pub fn current_version(&self) -> i32 {
        self.metadata.current_version_id
    }

    /// The engine that wrote the current version, such as `spark 3.5.1`.
    pub fn engine(&self) -> Option<String> {
        crate::engine_in(&self.metadata.version(self.current_version()).ok()?.summary)
    }
}

impl ViewFile {
    pub fn definition_changes(
        old: Option<&Self>,
        new: Option<&Self>,
    ) -> Result<Vec<DefinitionChange>, Problem> {
        let parts = |side: Option<&Self>| {
            let Some(view) = side.map(|file| &file.metadata) else { return Ok(Default::default()) };
            let version =
                view.versions.iter().find(|version| version.version_id == view.current_version_id);
            let schema = view.schemas.iter().find(|schema| {
                version.is_some_and(|version| version.schema_id == schema.schema_id)
            });
            let forms = version.into_iter().flat_map(|version| &version.representations);
            let mut sql: Properties =
                forms.filter_map(|form| form.dialect.clone().zip(form.sql.clone())).collect();
            // They say which tables its names mean.
            let names = version.map(|version| {
                version
                    .default_catalog
                    .iter()
                    .chain(&version.default_namespace)
                    .cloned()
                    .collect::<Vec<_>>()
            });
            sql.extend(
                names
                    .filter(|names| !names.is_empty())
                    .map(|names| ("default namespace".to_owned(), names.join("."))),
            );
            Ok::<_, Problem>((
                schema.map(Schema::columns).transpose()?.unwrap_or_default(),
                sql,
                view.properties.clone(),
            ))
        };
        let (old, new) = (parts(old)?, parts(new)?);
        // Engines number a view's columns afresh each time.
        let mut changes = column_changes(&old.0, &new.0, &BTreeSet::new());
        changes.extend(map_changes(Aspect::Sql, &old.1, &new.1));
        changes.extend(map_changes(Aspect::Property, &old.2, &new.2));
        Ok(changes)
    }
}

impl Writable for ViewFile {
    fn location(&self) -> &str {
        &self.pointer.metadata_location
    }

    fn home(&self) -> &str {
        &self.metadata.location
    }

    fn json(&self) -> &RawValue {
        &self.json
    }

    fn payload(&self) -> Payload {
        Payload::View(self.pointer.clone())
    }
}
