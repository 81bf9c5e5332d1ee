//! The cells of a table's rows.

use leptos::prelude::*;
use morag_model::{ResultColumn, cell_text};
use serde_json::Value;

const MAX_CHARS: usize = 300;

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

pub fn column_headings(columns: &[ResultColumn]) -> AnyView {
    let heading = |column: &ResultColumn| view! { <th class=alignment(column)>{column.name.clone()}<small>{column.data_type.clone()}</small></th> };
    columns.iter().map(heading).collect_view().into_any()
}
