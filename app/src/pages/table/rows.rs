//! A table's first rows, by way of SQL.

use leptos::prelude::*;
use morag_model::wording::counted;
use morag_model::{Problem, Sql, SqlResult, TableSummary};

use super::{Query, Subject};
use crate::api;
use crate::components::{MAX_COLUMNS, loaded, loaded_later, nothing, result_grid};

const ROWS: usize = 100;

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    Ok(loaded(api::fetch(subject.path("/table", &[])), move |table: TableSummary| {
        // SQL cannot read a variant, and one must not hide the other columns.
        let top: Vec<_> = table.columns.iter().filter(|column| column.depth == 0).collect();
        let (variants, plain): (Vec<_>, Vec<_>) =
            top.into_iter().partition(|column| column.data_type == "variant");
        let names: Vec<_> =
            plain.iter().take(MAX_COLUMNS).map(|column| quoted(&column.name)).collect();
        let query = format!("SELECT {} FROM {} LIMIT {ROWS}", names.join(", "), in_sql(&subject));
        let request = Sql {
            query,
            revision: Some(subject.revision.clone()),
            namespace: None,
            limit: Some(ROWS),
        };
        let left_out = if variants.is_empty() { "" } else { " Variant columns are left out." };
        let columns = plain.len();
        loaded_later(
            (api::path("/sql", &[]), serde_json::to_string(&request).ok()),
            "Reading rows…",
            move |result: SqlResult| {
                let count = match result.rows.len() {
                    0 => return nothing("The table has no rows."),
                    ROWS => format!("{ROWS} rows, in no order."),
                    all => format!(
                        "{}{}.",
                        counted(all as u64, "row"),
                        if result.has_more { ", in no order" } else { "" }
                    ),
                };
                view! { <p class="lead">{count}{left_out.to_owned()}</p>{result_grid(&result, columns)} }.into_any()
            },
        )
    }))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn in_sql(Subject { revision, key, .. }: &Subject) -> String {
    let mut parts = match key.elements() {
        parts if parts.len() <= 3 => parts.to_vec(),
        _ => vec![key.to_string()],
    };
    // A name like `a@b` would otherwise choose a ref.
    if let Some(last) = parts.last_mut().filter(|last| revision.chosen_in(last).is_some()) {
        *last = format!("{last}@{revision}");
    }
    parts.iter().map(|part| quoted(part)).collect::<Vec<_>>().join(".")
}
