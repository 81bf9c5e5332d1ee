use leptos::prelude::*;
use morag_model::wording::{grouped, size};
use morag_model::{Column, Problem, Properties, SnapshotSummary, TableSummary};

use super::{Query, Subject, snapshots};
use crate::api;
use crate::components::{
    Cell, copyable_fact, fact, facts, figure, figures, heading, listing, loaded, nothing, warning,
};

const LATEST: usize = 5;

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/table", &[])), move |table: TableSummary| {
        let all = (table.snapshots.len() > LATEST)
            .then(|| view! { <a href=subject.link("snapshots", &[])>"All snapshots"</a> });
        view! {
            {danger(&table)}
            {comment(&table.properties)}
            {totals(&table)}
            {heading("Schema")}
            {schema(&table.columns)}
            <div class="section-heading"><h2>"Latest snapshots"</h2>{all}</div>
            {snapshots::list(&subject, &table, LATEST)}
            {heading("Details")}
            {details(&table)}
        }
        .into_any()
    }))
}

pub(super) fn properties_tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/table", &[])), |table: TableSummary| {
        (danger(&table), properties(&table.properties)).into_any()
    }))
}

pub(super) fn comment(properties: &Properties) -> AnyView {
    properties.get("comment").map(|text| view! { <p class="lead">{text.clone()}</p> }).into_any()
}

pub(super) fn properties(all: &Properties) -> AnyView {
    if all.is_empty() {
        return nothing("There are no properties.");
    }
    let rows = all.iter().map(|(name, value)| {
        vec![Cell::new("wide mono", name), Cell::new("wide wider mono", value)]
    });
    listing("Properties", &["Name", "Value"], rows.collect())
}

pub(super) fn schema(columns: &[Column]) -> AnyView {
    const INDENTS: [&str; 5] = [
        "key wide",
        "key wide depth-1",
        "key wide depth-2",
        "key wide depth-3",
        "key wide depth-4",
    ];
    let row = |column: &Column| {
        vec![
            Cell::new(INDENTS[column.depth.min(4) as usize], &column.name),
            Cell::new("mono", &column.data_type),
            Cell::new("muted", if column.required { "yes" } else { "no" }),
            Cell::new("wide", column.doc.as_deref().unwrap_or_default()),
            Cell::new("number", column.id),
        ]
    };
    listing(
        "Schema",
        &["Column", "Type", "Required", "Description", "#Field ID"],
        columns.iter().map(row).collect(),
    )
}

fn danger(table: &TableSummary) -> Option<AnyView> {
    (!table.unsafe_properties.is_empty()).then(|| {
        let title = format!("A Nessie client has turned on {}", table.unsafe_properties.join(" and "));
        let text = "Such clients may now delete files that other branches and older commits need. Set it back to false.";
        warning(title, text.to_owned(), ().into_any())
    })
}

fn totals(table: &TableSummary) -> AnyView {
    let total =
        |pick: fn(&SnapshotSummary) -> Option<u64>| table.current_snapshot().map_or(Some(0), pick);
    figures(vec![
        ("Rows in data files", figure(total(|snapshot| snapshot.total_rows), grouped)),
        ("Data files", figure(total(|snapshot| snapshot.total_files), grouped)),
        ("Size", figure(total(|snapshot| snapshot.total_bytes), size)),
        ("Snapshots", grouped(table.snapshots.len() as u64)),
    ])
}

fn details(table: &TableSummary) -> AnyView {
    let listed = |items: &[String]| {
        if items.is_empty() { "none".to_owned() } else { items.join(", ") }.into_any()
    };
    facts(vec![
        fact("Partitioning", listed(&table.partitioning)),
        fact("Sort order", listed(&table.sort_order)),
        fact("Format version", table.format_version.to_string().into_any()),
        copyable_fact("Table UUID", &table.uuid),
        copyable_fact("Location", &table.location),
        copyable_fact("Metadata file", &table.metadata_location),
    ])
}
