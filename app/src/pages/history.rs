use leptos::prelude::*;
use morag_model::wording::grouped;
use morag_model::{Graph, MAX_PAGE, Problem, Revision};

use super::Query;
use crate::components::{Empty, PageHeading, RefSelect, loaded};
use crate::graph::CommitGraph;
use crate::{api, links};

const FIRST_PAGE: usize = 100;

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, trunk) = (query.get::<Revision>("ref")?, query.revision("ref")?);
    let limit = query.get("limit")?.unwrap_or(FIRST_PAGE).clamp(1, MAX_PAGE);
    let name = links::or_empty(revision.as_ref());
    let graph = api::fetch(api::path("/graph", &[("ref", &name), ("limit", &limit)]));

    let commits = loaded(graph, move |graph: Graph| {
        if graph.commits.is_empty() {
            return first_steps();
        }
        let more = graph.has_more.then(|| {
            if limit == MAX_PAGE {
                let note = format!(
                    "These are the newest {} commits; `morag log` lists them all.",
                    grouped(limit as u64)
                );
                return view! { <p class="more muted">{note}</p> }.into_any();
            }
            let href =
                links::to(links::HISTORY, &[("ref", &name), ("limit", &(limit * 3).min(MAX_PAGE))]);
            view! { <p class="more"><a class="button" href=href>"Show more commits"</a></p> }
                .into_any()
        });
        view! { <CommitGraph graph trunk=trunk.clone() />{more} }.into_any()
    });
    Ok(view! {
        <PageHeading title="History">
            <RefSelect label="Show" current=revision none="All branches" link=|chosen| links::history(chosen.as_ref()) />
        </PageHeading>
        {commits}
    }
    .into_any())
}

fn first_steps() -> AnyView {
    view! {
        <Empty title="No commits yet">
            <ol>
                <li><a href=links::to(links::BRANCHES, &[])>"Create a branch"</a>" to work on."</li>
                <li><a href=links::to(links::TOKENS, &[])>"Create a token"</a>" that may write to it. It comes with a PyIceberg snippet."</li>
                <li>"Write tables, then "<a href=links::to(links::COMPARE, &[])>"compare and merge"</a>"."</li>
            </ol>
        </Empty>
    }
    .into_any()
}
