use std::collections::HashMap;

use leptos::prelude::*;
use morag_model::wording::{grouped, size};
use morag_model::{Problem, SnapshotSummary, TableSummary};

use super::chart::chart;
use super::{Query, Subject};
use crate::api;
use crate::components::{Cell, listing, loaded, nothing};

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/table", &[])), move |table: TableSummary| {
        let lineage = lineage(&table);
        let series = |pick: fn(&SnapshotSummary) -> Option<u64>| {
            Vec::from_iter(lineage.iter().filter_map(|one| Some((one.time, pick(one)?))))
        };
        let charts = [
            chart("Rows in data files", &series(|snapshot| snapshot.total_rows), grouped),
            chart("Size", &series(|snapshot| snapshot.total_bytes), size),
        ];
        view! { <div class="charts">{charts}</div>{list(&subject, &table, usize::MAX)} }.into_any()
    }))
}

/// The current snapshot and its ancestors, oldest first. Others were staged, or are on a table-level branch.
fn lineage(table: &TableSummary) -> Vec<&SnapshotSummary> {
    let mut by_id: HashMap<_, _> =
        table.snapshots.iter().map(|snapshot| (snapshot.id.0, snapshot)).collect();
    let (mut found, mut next) = (Vec::new(), table.current_snapshot_id);
    while let Some(snapshot) = next.and_then(|id| by_id.remove(&id.0)) {
        found.push(snapshot);
        next = snapshot.parent_id;
    }
    found.reverse();
    found
}

pub(super) fn list(subject: &Subject, table: &TableSummary, most: usize) -> AnyView {
    if table.snapshots.is_empty() {
        return nothing("Nothing has been written yet.");
    }
    let row = |snapshot: &SnapshotSummary| {
        let id = Cell { badges: snapshot.refs.clone(), ..Cell::new("mono", snapshot.id) };
        let files = subject.link("files", &[("snapshot", snapshot.id.to_string())]);
        vec![
            id.linked(files).current_if(Some(snapshot.id) == table.current_snapshot_id),
            Cell::time(snapshot.time),
            Cell::new("", &snapshot.operation),
            Cell::number(snapshot.added_rows, grouped),
            Cell::number(snapshot.deleted_rows, grouped),
            Cell::number(snapshot.total_rows, grouped),
            Cell::number(snapshot.total_files, grouped),
            Cell::new("muted", snapshot.engine.as_deref().unwrap_or("–")),
        ]
    };
    let headings = [
        "Snapshot",
        "Written",
        "Operation",
        "#Added",
        "#Deleted",
        "#Total rows",
        "#Files",
        "Engine",
    ];
    listing("Snapshots", &headings, table.snapshots.iter().take(most).map(row).collect())
}
