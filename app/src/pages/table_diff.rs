//! What differs inside one table or view.

use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::wording::{counted, grouped, size};
use morag_model::{
    Aspect, DefinitionChange, FileCounts, Key, PartitionChange, Problem, ProblemCode, Revision,
    RowChange, RowDiff, TableDiff,
};

use super::Query;
use crate::components::{Field, QueryForm, alignment, cell, column_headings, loaded, table, text};
use crate::{api, links};

const MAX_PARTITIONS: usize = 200;
const MAX_ROWS: usize = 200;

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (from, to) = (query.revision("from")?, query.revision("to")?);
    let key: Key = query
        .get("key")?
        .ok_or_else(|| ProblemCode::Invalid.because("the address names no table"))?;
    let by = query.get::<String>("by")?.unwrap_or_default();
    let summary =
        api::fetch(api::path("/table-diff", &[("from", &from), ("to", &to), ("key", &key)]));
    Ok(view! {
        <Title text=format!("Changes to {key}") />
        <div class="page-heading"><h1 class="key">{key.to_string()}</h1></div>
        {loaded(summary, move |diff: TableDiff| overview(diff, &from, &to, &by))}
    }
    .into_any())
}

fn overview(diff: TableDiff, from: &Revision, to: &Revision, by: &str) -> AnyView {
    let side = |revision: &Revision, key: &Option<Key>| match key {
        Some(key) if diff.partitions.is_some() => {
            view! { <a href=links::table(revision, key)>{revision.abbreviated()}</a> }.into_any()
        }
        Some(_) => revision.abbreviated().into_any(),
        None => format!("{}, where it does not exist", revision.abbreviated()).into_any(),
    };
    let definition = match &diff.definition[..] {
        [] => view! { <p class="panel padded muted">"The definition is the same."</p> }.into_any(),
        all => table("Definition", &["What", "Before", "After"], all.iter().map(definition_row)),
    };
    let data = diff.partitions.as_ref().map(|partitions| {
        let hidden = [("from", from.to_string()), ("to", to.to_string()), ("key", diff.key.to_string())];
        let rows = Rows { from: from.at(diff.from), to: to.at(diff.to), key: diff.key.clone(), by: by.to_owned() };
        let by = text(by);
        view! {
            <h2>"Files"</h2>
            {files(partitions)}
            <div class="section-heading">
                <h2>"Rows"</h2>
                <QueryForm page=links::TABLE_DIFF action="Pair rows">
                    {hidden.map(|(name, value)| view! { <input type="hidden" name=name value=value /> })}
                    <Field label="Key columns" name="by" value=by placeholder="id, day" />
                </QueryForm>
            </div>
            {rows.view()}
        }
    });
    view! {
        <p class="lead">"From "{side(from, &diff.from_key)}" to "{side(to, &diff.to_key)}"."</p>
        <h2>"Definition"</h2>
        {definition}
        {data}
    }
    .into_any()
}

fn definition_row(change: &DefinitionChange) -> AnyView {
    // A line that both sides have needs no mark.
    let side = |own: &Option<String>, other: &Option<String>, class: &'static str| {
        let is_new = |line: &str| {
            change.aspect != Aspect::Sql
                || other.iter().flat_map(|text| text.lines()).all(|known| known != line)
        };
        let lines = own
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| view! { <div class=is_new(line).then_some(class)>{line.to_owned()}</div> });
        view! { <td class="text">{lines.collect_view()}</td> }
    };
    view! { <tr><td>{change.subject()}</td>{side(&change.before, &change.after, "gone")}{side(&change.after, &change.before, "new")}</tr> }.into_any()
}

fn files(partitions: &[PartitionChange]) -> AnyView {
    if partitions.is_empty() {
        return view! { <p class="panel padded muted">"Both sides have the same files."</p> }
            .into_any();
    }
    let row = |change: &PartitionChange| {
        let figure = |measure: fn(&FileCounts) -> u64, format: fn(u64) -> String| {
            let part = |counts, class: &'static str, sign| {
                (measure(counts) > 0).then(|| view! { <span class=class>{format!("{sign}{}", format(measure(counts)))}</span> })
            };
            view! { <td class="figure">{part(&change.added, "more", '+')}" "{part(&change.removed, "less", '−')}</td> }
        };
        let name = if change.partition.is_empty() { "The whole table" } else { &change.partition };
        view! {
            <tr>
                <td class="key">{name.to_owned()}</td>
                {[figure(|of| of.rows, grouped), figure(|of| of.data_files, grouped), figure(|of| of.delete_files, grouped), figure(|of| of.bytes, size)]}
            </tr>
        }
        .into_any()
    };
    let hidden = partitions.len().saturating_sub(MAX_PARTITIONS) as u64;
    view! {
        {table("Files", &["Partition", "Rows in files", "Data files", "Delete files", "Size"], partitions.iter().take(MAX_PARTITIONS).map(row))}
        {(hidden > 0).then(|| view! { <p class="hint">{format!("And {}, which the command line lists.", counted(hidden, "more partition"))}</p> })}
    }
    .into_any()
}

struct Rows {
    from: Revision,
    to: Revision,
    key: Key,
    by: String,
}

impl Rows {
    /// They can take long, so the browser asks once the rest is shown, and stops when it leaves.
    fn view(self) -> AnyView {
        let Self { from, to, key, by } = self;
        let path = api::path(
            "/table-diff",
            &[
                ("from", &from),
                ("to", &to),
                ("key", &key),
                ("depth", &"rows"),
                ("by", &by),
                ("limit", &MAX_ROWS),
            ],
        );
        let (outcome, request) =
            (RwSignal::new(None::<Result<TableDiff, Problem>>), api::Cancellable::new());
        Effect::new(move || {
            let answer = request.send(path.clone(), None);
            leptos::task::spawn_local(async move { drop(outcome.try_set(answer.await)) });
        });
        (move || match outcome.get() {
            None => view! { <p class="loading">"Reading the files that differ…"</p> }.into_any(),
            Some(Ok(diff)) => changed_rows(&diff.rows.unwrap_or_default()),
            Some(Err(problem)) => view! { <crate::components::ProblemNote problem /> }.into_any(),
        })
        .into_any()
    }
}

fn changed_rows(diff: &RowDiff) -> AnyView {
    let row = |change: &RowChange| {
        let (class, word) = match (&change.before, &change.after) {
            (None, _) => ("added", "added"),
            (_, None) => ("removed", "removed"),
            _ => ("modified", "changed"),
        };
        let cells = diff.columns.iter().enumerate().map(|(index, column)| {
            let content = match [&change.before, &change.after].map(|row| row.as_ref().and_then(|row| row.get(index))) {
                [Some(old), Some(new)] if old != new => view! { <del class="gone">{cell(old)}</del>" "<ins class="new">{cell(new)}</ins> }.into_any(),
                [old, new] => new.or(old).map(cell).into_any(),
            };
            view! { <td class=alignment(column)>{content}</td> }
        });
        let times = (change.count > 1).then(|| format!(" ×{}", grouped(change.count)));
        view! { <tr class=class><td><span class=format!("badge {class}")>{word}{times}</span></td>{cells.collect_view()}</tr> }
    };
    let notes = [
        Some(format!("{} read.", counted(diff.files_read, "file"))),
        (!diff.key.is_empty()).then(|| format!("Paired by {}.", diff.key.join(", "))),
        (!diff.left_out.is_empty()).then(|| format!("Not compared: {}.", diff.left_out.join(", "))),
        diff.has_more.then(|| format!("{} are shown.", diff.sample.len())),
    ];
    let grid = (!diff.sample.is_empty()).then(|| {
        view! {
            <div class="panel scrolls">
                <table class="grid" aria-label="Rows">
                    <thead><tr><th><span class="unseen">"Change"</span></th>{column_headings(&diff.columns)}</tr></thead>
                    <tbody>{diff.sample.iter().map(row).collect_view()}</tbody>
                </table>
            </div>
        }
    });
    view! { <p class="lead"><strong>{diff.in_words()}". "</strong>{notes.into_iter().flatten().collect::<Vec<_>>().join(" ")}</p>{grid} }.into_any()
}
