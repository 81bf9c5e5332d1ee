use leptos::prelude::*;
use morag_model::wording::counted;
use morag_model::{Evolution, LayoutVersion, Problem, SchemaVersion};

use super::{Query, Subject};
use crate::api;
use crate::components::{Cell, Time, heading, listing, loaded};
use crate::diff::definition_changes;

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(
        api::fetch(subject.path("/table/evolution", &[])),
        |Evolution { schemas, specs, sort_orders }| {
            view! {
            {heading("Schemas")}
            <div class="stack">{schemas.into_iter().enumerate().map(schema).collect_view()}</div>
            {heading("Partition specs")}
            {layouts("Partition specs", "not partitioned", &specs)}
            {heading("Sort orders")}
            {layouts("Sort orders", "unsorted", &sort_orders)}
        }
        .into_any()
        },
    ))
}

fn schema((index, version): (usize, SchemaVersion)) -> AnyView {
    let SchemaVersion { id, is_current, column_count, first_written, changes } = version;
    let content = match changes.as_deref() {
        None => view! { <p class="muted">"This is the oldest schema that the table has kept."</p> }
            .into_any(),
        Some([]) => {
            view! { <p class="muted">"It has the same columns as the one before."</p> }.into_any()
        }
        Some(all) => definition_changes(all),
    };
    view! {
        <details class="panel" open=index < 3>
            <summary>
                {format!("Schema {id}")}
                {is_current.then(|| view! { <span class="badge current">"current"</span> })}
                <span class="hint">{counted(column_count, "field")}{first_written.map(|at| view! { ", first written "<Time at /> })}</span>
            </summary>
            <div class="padded">{content}</div>
        </details>
    }
    .into_any()
}

fn layouts(label: &'static str, none: &str, all: &[LayoutVersion]) -> AnyView {
    let row = |version: &LayoutVersion| {
        let fields = match &version.fields[..] {
            [] => Cell::new("fills muted", none),
            fields => Cell::new("fills mono", fields.join(", ")),
        };
        vec![Cell::new("", version.id).current_if(version.is_current), fields]
    };
    listing(label, &["ID", "Fields"], all.iter().map(row).collect())
}
