//! The SQL console. A link fills it in and runs nothing, because a statement can move a branch.

use leptos::ev::{KeyboardEvent, SubmitEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::wording::counted;
use morag_model::{Problem, Revision, Sql, SqlResult};
use serde::de::IgnoredAny;

use super::Query;
use crate::components::{PageHeading, ProblemNote, RefPicker, loaded, result_grid, text};
use crate::task::Task;
use crate::{api, links};

#[derive(Clone)]
enum Run {
    NotYet,
    Running,
    Cancelled,
    Ended(String, Result<SqlResult, Problem>),
}

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, statement) = (
        StoredValue::new(query.revision("ref")?),
        text(query.get::<String>("query")?.unwrap_or_default()),
    );
    let (run, request, hydration) =
        (RwSignal::new(Run::NotYet), api::Cancellable::new(), Task::new());
    let is_running = move || matches!(*run.read(), Run::Running);
    let start = move || {
        if is_running() {
            return;
        }
        let query = statement.get_untracked();
        let body = Sql {
            query: query.clone(),
            revision: Some(revision.get_value()),
            namespace: None,
            limit: None,
        };
        let answer = request.send(api::path("/sql", &[]), serde_json::to_string(&body).ok());
        // So that a reload keeps the statement.
        crate::navigation::replace_address(&links::sql(&revision.get_value(), &query));
        run.set(Run::Running);
        spawn_local(async move {
            drop(
                run.try_set(
                    answer
                        .await
                        .map_or(Run::Cancelled, |outcome| Run::Ended(query, api::decode(outcome))),
                ),
            )
        });
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        start();
    };
    let shortcut = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            start();
        }
    };
    let outcome = move || match run.get() {
        Run::NotYet => ().into_any(),
        Run::Running => view! { <p class="loading">"Running…"</p> }.into_any(),
        Run::Cancelled => view! { <p class="lead">"Cancelled."</p> }.into_any(),
        Run::Ended(_, Err(problem)) => view! { <ProblemNote problem /> }.into_any(),
        Run::Ended(query, Ok(result)) => rows(&result, &revision.get_value(), &query),
    };
    // It says so at once if the visitor has no place in this repository.
    let access = loaded(api::fetch(api::path("", &[])), |_: IgnoredAny| ().into_any());
    let link = Callback::new(move |chosen: Option<Revision>| {
        chosen.map(|at| links::sql(&at, &statement.get_untracked())).unwrap_or_default()
    });
    Ok(view! {
        <PageHeading title="SQL"><RefPicker label="At" current=Some(revision.get_value()) link /></PageHeading>
        {access}
        <form class="console" aria-label="SQL" on:submit=submit>
            <textarea aria-label="Statement" rows="7" spellcheck="false" required placeholder="SHOW TABLES" bind:value=statement on:keydown=shortcut></textarea>
            <div class="controls">
                <button class="primary" disabled=move || hydration.is_busy() || is_running() title="Ctrl+Enter">"Run"</button>
                <button type="button" disabled=move || !is_running() on:click=move |_| request.cancel()>"Cancel"</button>
                <p class="hint">"Queries only read. Join across refs with "<code>"sales.\"orders@dev\""</code>"."</p>
            </div>
        </form>
        {outcome}
    }
    .into_any())
}

fn rows(result: &SqlResult, revision: &Revision, query: &str) -> AnyView {
    let count = counted(result.rows.len() as u64, "row");
    view! {
        <div class="section-heading">
            <h2>{if result.has_more { format!("The first {count}") } else { count }}</h2>
            <div class="controls">
                <a href=links::sql(revision, query) rel="external">"Link to this query"</a>
                <a class="button" href=api::path("/sql/export", &[("ref", revision), ("query", &query)]) target="_blank" rel="external">"Download CSV"</a>
            </div>
        </div>
        {result_grid(result, result.columns.len())}
    }
    .into_any()
}
