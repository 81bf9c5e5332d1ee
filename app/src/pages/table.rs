use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::wording::{grouped, size};
use morag_model::{Column, Key, Problem, ProblemCode, SnapshotSummary, TableSummary};

use super::Query;
use crate::components::{Breadcrumbs, RefSelect, Time, loaded};
use crate::{api, links};

const MAX_SNAPSHOTS: usize = 200;

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let revision = query.revision("ref")?;
    let key: Key = query
        .get("key")?
        .ok_or_else(|| ProblemCode::Invalid.because("the address names no table"))?;
    let table = api::fetch(api::path("/table", &[("ref", &revision), ("key", &key)]));
    Ok(view! {
        <Title text=key.to_string() />
        <div class="page-heading">
            <Breadcrumbs revision=revision.clone() to=Some(key.clone()) />
            <div class="controls">
                <a class="button" href=links::sql(&revision, &format!("SELECT * FROM {} LIMIT 100", in_sql(&key)))>"Query"</a>
                <RefSelect
                    label="At"
                    current=Some(revision)
                    link=move |chosen| chosen.map(|at| links::table(&at, &key)).unwrap_or_default()
                />
            </div>
        </div>
        {loaded(table, |table: TableSummary| (overview(&table), schema(&table), snapshots(&table), details(&table)).into_any())}
    }
    .into_any())
}

fn in_sql(key: &Key) -> String {
    let quoted = |name: &String| format!("\"{}\"", name.replace('"', "\"\""));
    match key.elements() {
        parts if parts.len() <= 3 => parts.iter().map(quoted).collect::<Vec<_>>().join("."),
        _ => quoted(&key.to_string()),
    }
}

/// A dash where the engine recorded nothing.
fn shown(value: Option<u64>, format: fn(u64) -> String) -> String {
    value.map_or("–".to_owned(), format)
}

fn overview(table: &TableSummary) -> AnyView {
    let total =
        |pick: fn(&SnapshotSummary) -> Option<u64>| table.current_snapshot().map_or(Some(0), pick);
    let figures = [
        ("Rows in data files", shown(total(|snapshot| snapshot.total_rows), grouped)),
        ("Data files", shown(total(|snapshot| snapshot.total_files), grouped)),
        ("Size", shown(total(|snapshot| snapshot.total_bytes), size)),
        ("Snapshots", grouped(table.snapshots.len() as u64)),
    ];
    let figures = figures
        .map(|(name, value)| view! { <div class="panel"><dt>{name}</dt><dd>{value}</dd></div> });
    let comment =
        table.properties.get("comment").map(|text| view! { <p class="lead">{text.clone()}</p> });
    view! { {comment}<dl class="figures">{figures}</dl> }.into_any()
}

fn schema(table: &TableSummary) -> AnyView {
    let row = |column: &Column| {
        view! {
            <tr>
                <td class=format!("key depth-{}", column.depth.min(4))>{column.name.clone()}</td>
                <td><code>{column.data_type.clone()}</code></td>
                <td class="muted">{if column.required { "yes" } else { "no" }}</td>
                <td class="wide">{column.doc.clone()}</td>
                <td class="number muted">{column.id}</td>
            </tr>
        }
    };
    view! {
        <h2>"Schema"</h2>
        <div class="panel scrolls">
            <table aria-label="Schema">
                <thead>
                    <tr><th>"Column"</th><th>"Type"</th><th>"Required"</th><th>"Description"</th><th class="number">"Field ID"</th></tr>
                </thead>
                <tbody>{table.columns.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

fn snapshots(table: &TableSummary) -> AnyView {
    if table.snapshots.is_empty() {
        return view! { <h2>"Snapshots"</h2><p class="panel padded muted">"Nothing has been written yet."</p> }.into_any();
    }
    let row = |snapshot: &SnapshotSummary| {
        let is_current = Some(snapshot.id) == table.current_snapshot_id;
        let numbers =
            [snapshot.added_rows, snapshot.deleted_rows, snapshot.total_rows, snapshot.total_files];
        view! {
            <tr>
                <td>
                    <code>{snapshot.id.to_string()}</code>
                    {is_current.then(|| view! { <span class="badge current">"current"</span> })}
                </td>
                <td><Time at=snapshot.time /></td>
                <td>{snapshot.operation.clone()}</td>
                {numbers.map(|number| view! { <td class="number">{shown(number, grouped)}</td> })}
            </tr>
        }
    };
    let headings = ["Rows added", "Rows deleted", "Total rows", "Data files"]
        .map(|name| view! { <th class="number">{name}</th> });
    let cut = (table.snapshots.len() > MAX_SNAPSHOTS)
        .then(|| view! { <p class="more muted">{format!("These are the newest {MAX_SNAPSHOTS} snapshots.")}</p> });
    view! {
        <h2>"Snapshots"</h2>
        <div class="panel scrolls">
            <table aria-label="Snapshots">
                <thead><tr><th>"Snapshot"</th><th>"Written"</th><th>"Operation"</th>{headings}</tr></thead>
                <tbody>{table.snapshots.iter().take(MAX_SNAPSHOTS).map(row).collect_view()}</tbody>
            </table>
        </div>
        {cut}
    }
    .into_any()
}

fn details(table: &TableSummary) -> AnyView {
    let listed =
        |items: &[String]| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let details = [
        ("Partitioning", listed(&table.partitioning)),
        ("Sort order", listed(&table.sort_order)),
        ("Format version", table.format_version.to_string()),
        ("Table UUID", table.uuid.clone()),
        ("Location", table.location.clone()),
        ("Metadata file", table.metadata_location.clone()),
    ];
    let facts = |pairs: Vec<(String, String)>| {
        let pairs = pairs
            .into_iter()
            .map(|(name, value)| view! { <div><dt>{name}</dt><dd><code>{value}</code></dd></div> });
        view! { <dl class="panel facts">{pairs.collect_view()}</dl> }
    };
    view! {
        <h2>"Details"</h2>
        {facts(details.map(|(name, value)| (name.to_owned(), value)).into())}
        <h2>"Properties"</h2>
        {facts(table.properties.clone().into_iter().collect())}
    }
    .into_any()
}
