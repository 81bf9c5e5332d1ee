use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Key, Problem, Revision, TableDiff};

use super::Query;
use crate::components::{Field, QueryForm, heading, loaded, nothing, text};
use crate::diff::{TableComparison, definition_changes};
use crate::{api, links};

const MOST: usize = 200;

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (key, by) = (query.key()?, query.text("by"));
    let comparison = TableComparison {
        from: query.revision("from")?,
        to: query.revision("to")?,
        key: key.clone(),
    };
    let summary = api::fetch(comparison.path(&[]));
    Ok(view! {
        <Title text=format!("Changes to {key}") />
        <div class="page-heading"><h1>{key.to_string()}</h1></div>
        {loaded(summary, move |diff: TableDiff| overview(&diff, &comparison, &by))}
    }
    .into_any())
}

fn overview(diff: &TableDiff, comparison: &TableComparison, by: &str) -> AnyView {
    let TableComparison { from, to, key } = comparison;
    let side = |revision: &Revision, key: &Option<Key>| match key {
        Some(key) => {
            view! { <a href=links::entry(revision, key, diff.kind)>{links::readable(revision)}</a> }
                .into_any()
        }
        None => format!("{}, where it does not exist", links::readable(revision)).into_any(),
    };
    let definition = match &diff.definition[..] {
        [] => nothing("The definition is the same."),
        all => definition_changes(all),
    };
    let data = diff.partitions.as_ref().map(|partitions| {
        let (kept, columns) = (
            vec![("from", from.to_string()), ("to", to.to_string()), ("key", key.to_string())],
            text(by),
        );
        view! {
            {heading("Files")}
            {TableComparison::files(partitions, MOST)}
            <div class="section-heading">
                <h2>"Rows"</h2>
                <QueryForm page=links::TABLE_DIFF action="Pair rows" kept>
                    <Field label="Key columns" name="by" value=columns placeholder="id, day" />
                </QueryForm>
            </div>
            {comparison.rows(diff, by, MOST)}
        }
    });
    view! {
        <p class="lead">"From "{side(from, &diff.from_key)}" to "{side(to, &diff.to_key)}"."</p>
        {heading("Definition")}
        {definition}
        {data}
    }
    .into_any()
}
