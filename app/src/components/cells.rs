//! The rows of a table, as a grid.

use leptos::prelude::*;
use morag_model::wording::{counted, grouped};
use morag_model::{ResultColumn, SqlResult, cell_text};
use serde_json::Value;

const MAX_CHARS: usize = 300;
pub const MAX_COLUMNS: usize = 100;

pub fn cell(value: &Value) -> AnyView {
    match cell_text(value) {
        None => view! { <span class="null">"null"</span> }.into_any(),
        Some(text) => text
            .chars()
            .take(MAX_CHARS)
            .chain(text.chars().nth(MAX_CHARS).map(|_| '…'))
            .collect::<String>()
            .into_any(),
    }
}

pub fn alignment(column: &ResultColumn) -> Option<&'static str> {
    let kind = column.data_type.split('(').next().unwrap_or_default();
    ["int", "long", "float", "double", "decimal"].contains(&kind).then_some("number")
}

pub fn column_heading(column: &ResultColumn) -> AnyView {
    view! { <th class=alignment(column)>{column.name.clone()}<small>{column.data_type.clone()}</small></th> }.into_any()
}

/// `columns` is how many there are, shown or not.
pub fn grid(
    label: &'static str,
    columns: usize,
    headings: Vec<AnyView>,
    rows: Vec<AnyView>,
) -> AnyView {
    let cut = (columns > MAX_COLUMNS).then(|| {
        view! { <p class="hint">{format!("{} of {} are shown.", grouped(MAX_COLUMNS as u64), counted(columns as u64, "column"))}</p> }
    });
    view! {
        {cut}
        <div class="panel scrolls" tabindex="0">
            <table class="grid" aria-label=label><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>
        </div>
    }
    .into_any()
}

pub fn result_grid(result: &SqlResult, columns: usize) -> AnyView {
    let shown = || result.columns.iter().take(MAX_COLUMNS);
    let row = |row: &Vec<Value>| {
        let cells = row
            .iter()
            .zip(shown())
            .map(|(value, column)| view! { <td class=alignment(column)>{cell(value)}</td> });
        view! { <tr>{cells.collect_view()}</tr> }.into_any()
    };
    grid(
        "Result",
        columns,
        shown().map(column_heading).collect(),
        result.rows.iter().map(row).collect(),
    )
}
