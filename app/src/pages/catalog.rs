use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Entry, EntryPage, Key, Problem, Revision};

use super::Query;
use crate::components::{Breadcrumbs, Empty, KeyLink, QueryForm, RefPicker, loaded, next_page};
use crate::links::{borrowed, or_empty};
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, search) = (query.revision("ref")?, query.text("search"));
    let namespace = query.get::<Key>("namespace")?.filter(|_| search.is_empty());
    let (route, place) = if search.is_empty() {
        ("/entries", ("namespace", or_empty(namespace.as_ref())))
    } else {
        ("/search/entries", ("text", search.clone()))
    };
    let entries = api::fetch(api::path(
        route,
        &borrowed(&[query.kept(&["ref", "after"]), vec![place]].concat()),
    ));

    let (here, kept, elsewhere) = (
        query.kept(&["ref", "namespace", "search"]),
        query.kept(&["ref"]),
        query.kept(&["namespace", "search"]),
    );
    let link = Callback::new(move |chosen: Option<Revision>| {
        links::to(
            links::CATALOG,
            &borrowed(&[&[("ref", or_empty(chosen.as_ref()))], &elsewhere[..]].concat()),
        )
    });
    let (is_search, is_top) = (!search.is_empty(), namespace.is_none());
    let heading = view! {
        <Title text=namespace.as_ref().map_or("Catalog".to_owned(), Key::to_string) />
        <div class="page-heading">
            <Breadcrumbs revision=revision.clone() to=namespace />
            <div class="controls">
                <RefPicker label="At" current=Some(revision.clone()) link />
                <div class="compact">
                    <QueryForm page=links::CATALOG action="Search" kept>
                        <input type="search" name="search" aria-label="Find in the catalog" placeholder="Find in the catalog" value=search />
                    </QueryForm>
                </div>
            </div>
        </div>
    };
    let listing = loaded(entries, move |page: EntryPage| {
        match &page.entries[..] {
        [] if is_search => view! { <Empty title="Nothing matches"><p>"No table, view or namespace has that in its name at this ref."</p></Empty> }.into_any(),
        [] if is_top => {
            let name = revision.ref_name().cloned().unwrap_or_else(links::default_branch);
            view! { <Empty title="Nothing here"><p>"There are no tables at this ref."</p></Empty>{super::connect::guide(name)} }.into_any()
        }
        [] => view! { <Empty title="Nothing here"><p>"This namespace is empty at this ref."</p></Empty> }.into_any(),
        entries => {
            let next = page.next.as_ref().map(|last| links::to(links::CATALOG, &borrowed(&[&here[..], &[("after", last.to_string())]].concat())));
            let rows: Vec<_> = entries.iter().map(|entry| row(&revision, entry, is_search)).collect();
            view! { <ul class="panel rows" aria-label="Contents">{rows}</ul>{next_page(next)} }.into_any()
        }
    }
    });
    Ok((heading, listing).into_any())
}

fn row(revision: &Revision, Entry { key, content }: &Entry, in_full: bool) -> AnyView {
    let label = if in_full { key.to_string() } else { key.name().to_owned() };
    view! {
        <li>
            <KeyLink revision=revision.clone() target=key.clone() kind=content.kind() label />
            <span class="muted end">{content.kind().as_str()}</span>
        </li>
    }
    .into_any()
}
