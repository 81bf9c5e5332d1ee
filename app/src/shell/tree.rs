//! The namespaces beside the catalog's pages. It outlives them, and so stays as it was unfolded.

use leptos::prelude::*;
use morag_model::{Entry, EntryPage, Key, Revision};

use crate::components::{Icon, Symbol};
use crate::navigation::navigator;
use crate::task::Task;
use crate::{api, links};

#[derive(Clone, Copy)]
struct Place {
    revision: StoredValue<Revision>,
    /// What the page is about.
    current: Memo<Option<Key>>,
}

#[component]
pub fn CatalogTree() -> impl IntoView {
    let (visit, default_branch) = (navigator().visit, links::default_branch());
    let revision = Memo::new(move |_| -> Option<Revision> {
        let visit = visit.read();
        [links::CATALOG, links::TABLE, links::VIEW].contains(&visit.path.as_str()).then_some(())?;
        Some(visit.query.get("ref").ok()?.unwrap_or_else(|| default_branch.clone().into()))
    });
    let current = Memo::new(move |_| {
        ["key", "namespace"].iter().find_map(|name| visit.read().query.get(name).ok()?)
    });
    move || {
        let place = Place { revision: StoredValue::new(revision.get()?), current };
        Some(
            view! { <nav class="tree" aria-label="Namespaces">{untrack(|| level(place, None))}</nav> },
        )
    }
}

fn level(place: Place, namespace: Option<Key>) -> AnyView {
    // Each page has a number of its own, so that one which is replaced gets new elements.
    let (pages, task, visit) =
        (RwSignal::new(Vec::<(u64, EntryPage)>::new()), Task::new(), navigator().visit);
    let load = Callback::new(move |after: Option<Key>| {
        let position = [
            ("ref", place.revision.read_value().to_string()),
            ("namespace", links::or_empty(namespace.as_ref())),
            ("after", links::or_empty(after.as_ref())),
        ];
        task.run(
            Ok(api::get(api::path("/entries", &links::borrowed(&position)))),
            move |page: EntryPage| {
                let mut pages = pages.write();
                let number = pages.last().map_or(0, |(last, _)| last + 1);
                let keys = |page: &EntryPage| {
                    Vec::from_iter(
                        page.entries.iter().map(|entry| (entry.key.clone(), entry.content.kind())),
                    )
                };
                if after.is_some() {
                    pages.push((number, page));
                } else if pages
                    .first()
                    .is_none_or(|(_, first)| keys(first) != keys(&page) || first.next != page.next)
                {
                    *pages = vec![(number, page)];
                }
            },
        );
    });
    // Tables come and go, so each visit looks again.
    let looked_at = StoredValue::new(None);
    Effect::new(move || {
        let number = Some(visit.read().number);
        if !task.is_busy() && looked_at.get_value() != number {
            looked_at.set_value(number);
            untrack(|| load.run(None));
        }
    });
    let page = move |(_, page): (u64, EntryPage)| {
        page.entries.into_iter().map(|entry| node(place, entry)).collect_view()
    };
    let (next, has_failed) =
        (move || pages.read().last()?.1.next.clone(), move || task.problem.read().is_some());
    view! {
        <ul>
            <For each=move || pages.get() key=|(number, _)| *number children=page />
            <li class="hint" hidden=move || pages.read().first().is_none_or(|(_, first)| !first.entries.is_empty())>"Empty"</li>
            <li hidden=move || next().is_none() && !has_failed()>
                <button class="quiet small" on:click=move |_| load.run(next())>{move || if has_failed() { "Not listed. Try again" } else { "Show more" }}</button>
            </li>
        </ul>
    }
    .into_any()
}

fn node(place: Place, Entry { key, content }: Entry) -> AnyView {
    let (href, name) =
        (links::entry(&place.revision.read_value(), &key, content.kind()), key.name().to_owned());
    let (key, is_open) = (StoredValue::new(key), RwSignal::new(false));
    let current =
        move || (place.current.read().as_ref() == Some(&key.read_value())).then_some("page");
    let link = view! { <a href=href title=name.clone() aria-current=current><Icon symbol=Symbol::of_content(content.kind()) /><span>{name.clone()}</span></a> };
    if !content.is_namespace() {
        return view! { <li><div class="leaf">{link}</div></li> }.into_any();
    }
    Effect::new(move || {
        if place
            .current
            .read()
            .as_ref()
            .is_some_and(|current| current.elements().starts_with(key.read_value().elements()))
        {
            is_open.set(true);
        }
    });
    let is_shown = Memo::new(move |_| is_open.get());
    view! {
        <li>
            <div>
                <button class="quiet" aria-label=format!("Contents of {name}") aria-expanded=move || is_shown.get().to_string()
                    on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)><Icon symbol=Symbol::Arrow /></button>
                {link}
            </div>
            {move || is_shown.get().then(|| untrack(|| level(place, Some(key.get_value()))))}
        </li>
    }
    .into_any()
}
