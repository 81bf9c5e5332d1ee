use std::collections::BTreeSet;

use leptos::prelude::*;
use morag_model::{Aspect, DefinitionChange, Problem, ViewSummary, ViewVersionSummary};

use super::{Query, Subject, overview};
use crate::api;
use crate::components::{Time, code_block, copyable_fact, fact, facts, heading, loaded};
use crate::diff::definition_changes;

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/view", &[])), |view: ViewSummary| {
        let current = view.versions.iter().find(|version| version.id == view.current_version_id);
        let forms = current.into_iter().flat_map(|version| &version.sql).map(|(dialect, sql)| {
            view! { <h2>{format!("SQL for {dialect}")}</h2>{code_block(format!("SQL for {dialect}"), sql.clone(), "Copy")} }
        });
        let namespace = current
            .map(|version| version.default_namespace.clone())
            .filter(|name| !name.is_empty());
        let details = facts(vec![
            fact("Version", view.current_version_id.to_string().into_any()),
            fact("Default namespace", namespace.unwrap_or_else(|| "none".to_owned()).into_any()),
            copyable_fact("View UUID", &view.uuid),
            copyable_fact("Metadata file", &view.metadata_location),
        ]);
        vec![
            overview::comment(&view.properties),
            forms.collect_view().into_any(),
            heading("Schema"),
            overview::schema(&view.columns),
            heading("Details"),
            details,
            heading("Properties"),
            overview::properties(&view.properties),
        ]
        .into_any()
    }))
}

pub(super) fn versions_tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/view", &[])), |view: ViewSummary| {
        let panel = |(index, version): (usize, &ViewVersionSummary)| {
            view! {
                <details class="panel" open=index < 3>
                    <summary>
                        {format!("Version {}", version.id)}
                        {(version.id == view.current_version_id).then(|| view! { <span class="badge current">"current"</span> })}
                        <span class="hint"><Time at=version.time />{version.engine.as_ref().map(|engine| format!(", by {engine}"))}</span>
                    </summary>
                    <div class="padded">{definition_changes(&against(version, view.versions.get(index + 1)))}</div>
                </details>
            }
        };
        view! { <div class="stack">{view.versions.iter().enumerate().map(panel).collect_view()}</div> }.into_any()
    }))
}

fn against(
    version: &ViewVersionSummary,
    before: Option<&ViewVersionSummary>,
) -> Vec<DefinitionChange> {
    let before = before.unwrap_or(version);
    let change = |dialect: &String| DefinitionChange {
        aspect: Aspect::Sql,
        name: dialect.clone(),
        before: before.sql.get(dialect).cloned(),
        after: version.sql.get(dialect).cloned(),
    };
    BTreeSet::from_iter(version.sql.keys().chain(before.sql.keys()))
        .into_iter()
        .map(change)
        .collect()
}
