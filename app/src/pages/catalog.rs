use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Entry, EntryPage, Key, Problem, Revision};

use super::Query;
use crate::components::{Breadcrumbs, Empty, KeyLink, RefSelect, loaded};
use crate::links::or_empty;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, namespace, after) =
        (query.revision("ref")?, query.get::<Key>("namespace")?, query.get::<Key>("after")?);
    let (name, folder) = (revision.to_string(), or_empty(namespace.as_ref()));
    let position: [(&str, &dyn ToString); 4] = [
        ("ref", &name),
        ("namespace", &folder),
        ("after", &or_empty(after.as_ref())),
        ("limit", &500),
    ];
    let entries = api::fetch(api::path("/entries", &position));

    let heading = view! {
        <Title text=namespace.as_ref().map_or("Catalog".to_owned(), Key::to_string) />
        <div class="page-heading">
            <Breadcrumbs revision=revision.clone() to=namespace.clone() />
            <RefSelect
                label="At"
                current=Some(revision.clone())
                link=move |chosen| chosen.map(|at| links::catalog(&at, namespace.as_ref())).unwrap_or_default()
            />
        </div>
    };
    let listing = loaded(entries, move |page: EntryPage| {
        if page.entries.is_empty() {
            return view! { <Empty title="Nothing here"><p>"There are no tables or namespaces here at this ref."</p></Empty> }.into_any();
        }
        let next = page.next.map(|last| {
            let href = links::to(
                links::CATALOG,
                &[("ref", &name), ("namespace", &folder), ("after", &last)],
            );
            view! { <p class="more"><a class="button" href=href>"Next page"</a></p> }
        });
        let rows: Vec<_> = page.entries.iter().map(|entry| row(&revision, entry)).collect();
        view! { <ul class="panel rows" aria-label="Contents">{rows}</ul>{next} }.into_any()
    });
    Ok((heading, listing).into_any())
}

fn row(revision: &Revision, Entry { key, content }: &Entry) -> AnyView {
    view! {
        <li>
            <KeyLink revision=revision.clone() target=key.clone() kind=content.kind() label=key.name().to_owned() />
            <span class="muted end">{content.kind().as_str()}</span>
        </li>
    }
    .into_any()
}
