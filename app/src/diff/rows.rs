//! The rows that differ.

use leptos::prelude::*;
use morag_model::wording::{counted, grouped};
use morag_model::{RowChange, RowDiff};

use crate::components::{MAX_COLUMNS, alignment, cell, column_heading, grid};

pub fn changed_rows(diff: &RowDiff) -> AnyView {
    let shown = shown_columns(diff);
    let row = |change: &RowChange| {
        let (class, word) = match (&change.before, &change.after) {
            (None, _) => ("added", "added"),
            (_, None) => ("removed", "removed"),
            _ => ("modified", "changed"),
        };
        let cells = shown.iter().map(|&index| {
            let content = match [&change.before, &change.after].map(|row| row.as_ref().and_then(|row| row.get(index))) {
                [Some(old), Some(new)] if old != new => view! { <del class="gone">{cell(old)}</del>" "<ins class="new">{cell(new)}</ins> }.into_any(),
                [old, new] => new.or(old).map(cell).into_any(),
            };
            view! { <td class=alignment(&diff.columns[index])>{content}</td> }
        });
        let times = (change.count > 1).then(|| format!(" ×{}", grouped(change.count)));
        view! { <tr><td><span class=format!("badge {class}")>{word}{times}</span></td>{cells.collect_view()}</tr> }.into_any()
    };
    let notes = [
        Some(format!("{} read.", counted(diff.files_read, "file"))),
        (!diff.key.is_empty()).then(|| format!("Paired by {}.", diff.key.join(", "))),
        (!diff.left_out.is_empty()).then(|| format!("Not compared: {}.", diff.left_out.join(", "))),
        diff.has_more.then(|| format!("{} are shown.", diff.sample.len())),
    ];
    let rows = (!diff.sample.is_empty()).then(|| {
        let first =
            view! { <th class="narrow"><span class="unseen">"Change"</span></th> }.into_any();
        let headings = [first]
            .into_iter()
            .chain(shown.iter().map(|&index| column_heading(&diff.columns[index])));
        grid("Rows", diff.columns.len(), headings.collect(), diff.sample.iter().map(row).collect())
    });
    view! { <p class="lead"><strong>{diff.in_words()}". "</strong>{notes.into_iter().flatten().collect::<Vec<_>>().join(" ")}</p>{rows} }.into_any()
}

/// Where not all fit: the key, then those in which a cell has changed, then the first.
fn shown_columns(diff: &RowDiff) -> Vec<usize> {
    let pairs = || {
        diff.sample.iter().filter_map(|change| change.before.as_ref().zip(change.after.as_ref()))
    };
    let mut all = Vec::from_iter(0..diff.columns.len());
    all.sort_by_cached_key(|&index| {
        (
            !diff.key.contains(&diff.columns[index].name),
            pairs().all(|(old, new)| old.get(index) == new.get(index)),
        )
    });
    all.truncate(MAX_COLUMNS);
    all.sort_unstable();
    all
}
