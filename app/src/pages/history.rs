use leptos::prelude::*;
use morag_model::{CommitPrefix, Graph, GraphCursor, Key, Problem, Revision, Timestamp};

use super::{Query, connect};
use crate::components::{Empty, Field, PageHeading, QueryForm, RefPicker, loaded, text};
use crate::graph::{CommitGraph, GraphSource};
use crate::links::{borrowed, or_empty};
use crate::{api, links};

const FILTERS: [&str; 5] = ["text", "author", "key", "since", "until"];

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, shown) = (query.get::<Revision>("ref")?, query.revision("ref")?);
    let (jump, filters) = (query.text("jump"), query.kept(&FILTERS));
    let time = |name, edge: fn(&str) -> Result<Timestamp, Problem>| {
        query.get::<String>(name)?.map(|text| edge(&text)).transpose()
    };
    let (mut as_of, mut from) = (None, None);
    let (since, until) = (time("since", links::start_of)?, time("until", links::end_of)?);
    match jump.parse::<CommitPrefix>() {
        Ok(first) => from = Some(GraphCursor { first, merged_lines: Vec::new() }),
        // A date has a dash, and a hash has none.
        Err(invalid) if !jump.is_empty() && !jump.contains('-') => return Err(invalid.into()),
        Err(_) => as_of = time("jump", links::end_of)?,
    }
    let is_filtered = query.get::<Key>("key")?.is_some()
        || !(query.text("text") + &query.text("author")).is_empty();
    let is_whole = jump.is_empty() && filters.iter().all(|(_, value)| value.is_empty());
    let times = vec![
        ("since", or_empty(since.as_ref())),
        ("until", or_empty(until.as_ref())),
        ("as_of", or_empty(as_of.as_ref())),
    ];
    let source = GraphSource {
        query: [query.kept(&["ref", "text", "author", "key"]), times].concat(),
        trunk: shown.at(morag_model::CommitId::EMPTY).ref_name().cloned(),
        is_live: shown.as_head().is_some() && jump.is_empty() && until.is_none() && !is_filtered,
        from,
        is_filtered,
    };

    let name = shown.ref_name().cloned().unwrap_or_else(links::default_branch);
    let first = api::fetch(source.first_path());
    let commits = loaded(first, move |page: Graph| {
        if !(is_whole && page.commits.is_empty()) {
            return view! { <CommitGraph source=source.clone() first=page /> }.into_any();
        }
        await_first_commit(source.first_path(), Callback::new(move |()| first.refetch()));
        view! {
            <Empty title="No commits yet">
                <p>"Connect an engine and write a table. To keep "{links::default_branch().to_string()}" clean, "<a href=links::to(links::BRANCHES, &[])>"create a branch"</a>" first."</p>
            </Empty>
            {connect::guide(name.clone())}
        }
        .into_any()
    });
    let newest = (!is_whole).then(|| {
        let label =
            if jump.is_empty() { "Clear the filters" } else { "Back to the newest commits" };
        view! { <p class="hint"><a href=links::history(revision.as_ref())>{label}</a></p> }
    });
    let (of_jump, for_picker) = ([query.kept(&["ref"]), filters.clone()].concat(), filters.clone());
    let link = Callback::new(move |chosen: Option<Revision>| {
        links::to(
            links::HISTORY,
            &borrowed(&[&[("ref", or_empty(chosen.as_ref()))], &for_picker[..]].concat()),
        )
    });
    Ok(view! {
        <PageHeading title="History">
            <RefPicker label="Show" current=revision none="All branches" link />
            <div class="compact">
                <QueryForm page=links::HISTORY action="Jump" kept=of_jump>
                    <input name="jump" aria-label="Hash or date" placeholder="Hash or date" spellcheck="false" value=jump />
                </QueryForm>
            </div>
        </PageHeading>
        {filter_form(query, filters.iter().any(|(_, value)| !value.is_empty()))}
        {newest}
        {commits}
    }
    .into_any())
}

fn filter_form(query: &Query, is_in_use: bool) -> AnyView {
    let ([words, author, key, since, until], kept) =
        (FILTERS.map(|name| query.text(name)), query.kept(&["ref"]));
    view! {
        <details class="filters" open=is_in_use>
            <summary>"Filters"</summary>
            <QueryForm page=links::HISTORY action="Filter" kept>
                <Field label="Message" name="text" value=text(words) />
                <Field label="Author" name="author" value=text(author) />
                <Field label="Table or namespace" name="key" value=text(key) placeholder="sales.orders" />
                <label>"From (UTC)"<input type="date" name="since" value=since /></label>
                <label>"To (UTC)"<input type="date" name="until" value=until /></label>
            </QueryForm>
        </details>
    }
    .into_any()
}

/// Leaves the guide alone while it holds a secret, which is shown only once.
fn await_first_commit(path: String, on_commit: Callback<()>) {
    let task = crate::task::Task::new();
    crate::browser::every(std::time::Duration::from_secs(3), move || {
        let shows_secret = document().query_selector(".secret").is_ok_and(|found| found.is_some());
        if !task.problem.read_untracked().as_ref().is_some_and(api::is_final) && !shows_secret {
            task.run(Ok(api::get(path.clone())), move |page: Graph| {
                if !page.commits.is_empty() {
                    on_commit.run(());
                }
            });
        }
    });
}
