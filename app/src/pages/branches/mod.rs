//! Branches and tags: those that exist, those that have gone quiet, and those that are gone.

mod deleted;
mod list;

use leptos::prelude::*;
use morag_model::{
    Action, CreateRef, Permissions, Problem, ProblemCode, RefKind, RefPage, Reference, Revision,
    Timestamp,
};

use super::Query;
use crate::components::{
    Choice, Empty, Field, FormDialog, PageHeading, QueryForm, loaded, loaded_if_allowed, next_page,
    now, tabs, text, words,
};
use crate::links::borrowed;
use crate::task::{Task, Toast};
use crate::{api, links};

const STALE_DAYS: i64 = 30;
const TABS: [(&str, &str); 5] = [
    ("All", ""),
    ("Branches", "branch"),
    ("Tags", "tag"),
    ("Stale", "stale"),
    ("Deleted", "deleted"),
];

/// A branch that has not moved since then is stale.
fn stale_before() -> Timestamp {
    Timestamp::from_micros(now().micros() - STALE_DAYS * 86_400_000_000)
}

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (show, search, kept) = (query.text("show"), query.text("search"), query.kept(&["show"]));
    let (listing, on_change) = match show.as_str() {
        "deleted" => deleted::list(query)?,
        "" | "branch" | "tag" | "stale" => existing(query, &show),
        other => return Err(ProblemCode::Invalid.because(format!("there is no tab {other:?}"))),
    };
    let from = query.revision("from")?;
    let create = loaded_if_allowed(
        api::fetch(api::path("/permissions", &[])),
        move |permissions: Permissions| {
            new_ref(
                &from,
                permissions.refused_everywhere.get(&Action::CreateBranch).cloned(),
                on_change,
            )
        },
    );
    let tab = |(label, name): (&'static str, &str)| {
        (label, links::to(links::BRANCHES, &[("show", &name), ("search", &search)]), name == show)
    };
    let (kinds, is_searchable) = (tabs("Kinds of ref", TABS.map(tab).into()), show != "deleted");
    Ok(view! {
        <PageHeading title="Branches and tags">
            <div class="compact" hidden=!is_searchable>
                <QueryForm page=links::BRANCHES action="Search" kept>
                    <input type="search" name="search" aria-label="Find a branch or tag" placeholder="Find a branch or tag" value=search />
                </QueryForm>
            </div>
            {create}
        </PageHeading>
        {kinds}
        {listing}
    }
    .into_any())
}

fn existing(query: &Query, show: &str) -> (AnyView, Callback<()>) {
    let is_stale = show == "stale";
    let wanted = [
        ("kind", if is_stale { "branch" } else { show }.to_owned()),
        ("unmoved_since", links::or_empty(is_stale.then(stale_before).as_ref())),
        ("text", query.text("search")),
        ("after", query.text("after")),
        ("distance", true.to_string()),
        ("refusals", true.to_string()),
    ];
    let (refs, here) =
        (api::fetch(api::path("/refs", &borrowed(&wanted))), query.kept(&["show", "search"]));
    let (on_change, failures) = (Callback::new(move |()| refs.refetch()), RwSignal::new(None));
    let listing = loaded(refs, move |mut page: RefPage| {
        page.refs.retain(|listed| !is_stale || listed.reference.name != links::default_branch());
        if page.refs.is_empty() && page.next.is_none() {
            let why = if is_stale {
                format!("A branch is stale after {STALE_DAYS} days without a change.")
            } else {
                "No ref that you can see matches.".to_owned()
            };
            return view! { <Empty title="None here"><p>{why}</p></Empty> }.into_any();
        }
        let next = page.next.map(|last| {
            links::to(
                links::BRANCHES,
                &borrowed(&[&here[..], &[("after", last.to_string())]].concat()),
            )
        });
        (list::refs(page.refs, failures, on_change), next_page(next)).into_any()
    });
    let failed =
        move || failures.get().map(|problem| view! { <crate::components::ProblemNote problem /> });
    ((failed, listing).into_any(), on_change)
}

fn new_ref(from: &Revision, refusal: Option<String>, on_change: Callback<()>) -> AnyView {
    let (name, from, kind, toast) =
        (text(""), text(from), text(RefKind::Branch), expect_context::<Toast>());
    let request = move || {
        Ok(CreateRef {
            name: name.get().trim().parse()?,
            kind: kind.get().parse()?,
            from: Some(from.get().trim().parse()?),
        })
    };
    let on_submit = Callback::new(move |task: Task| {
        task.run(
            request().map(|request| api::post(api::path("/refs", &[]), &request)),
            move |created: Reference| {
                toast.show(format!("Created {} {}", created.kind, created.name));
                name.set(String::new());
                task.finish();
                on_change.run(());
            },
        );
    });
    view! {
        <FormDialog action="New" subject="branch or tag".to_owned() confirm="Create" class="primary" refusal on_submit>
            <Field label="Name" value=name placeholder="etl/today" required=true />
            <div class="fields">
                <Field label="From" value=from required=true />
                <Choice label="Kind" value=kind options=words(RefKind::ALL) />
            </div>
        </FormDialog>
    }
    .into_any()
}
