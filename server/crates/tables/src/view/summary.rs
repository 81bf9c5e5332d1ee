//! A view's metadata, reduced to what people look at.

use morag_model::{Problem, Timestamp, ViewSummary, ViewVersionSummary};

use super::{ViewFile, ViewVersion};
use crate::schema::Schema;

impl ViewFile {
    pub fn summary(&self) -> Result<ViewSummary, Problem> {
        let view = &self.metadata;
        let schema_id = view.version(view.current_version_id)?.schema_id;
        let schema = view.schemas.iter().find(|schema| schema.schema_id == schema_id);
        let mut versions: Vec<_> = view.versions.iter().map(summarize).collect();
        versions.sort_by_key(|version| std::cmp::Reverse(version.id));
        Ok(ViewSummary {
            uuid: view.view_uuid.clone(),
            location: view.location.clone(),
            metadata_location: self.pointer.metadata_location.clone(),
            columns: schema.map(Schema::columns).transpose()?.unwrap_or_default(),
            properties: view.properties.clone(),
            current_version_id: view.current_version_id,
            versions,
        })
    }
}

fn summarize(version: &ViewVersion) -> ViewVersionSummary {
    let names = version.default_catalog.iter().chain(&version.default_namespace);
    let forms = version.representations.iter();
    ViewVersionSummary {
        id: version.version_id,
        time: Timestamp::from_millis(version.timestamp_ms),
        engine: crate::engine_in(&version.summary),
        default_namespace: names.cloned().collect::<Vec<_>>().join("."),
        sql: forms.filter_map(|form| form.dialect.clone().zip(form.sql.clone())).collect(),
    }
}
