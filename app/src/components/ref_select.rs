use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use morag_model::{MAX_PAGE, RefKind, RefPage, Revision};

use crate::api::{self, Fetched};
use crate::links;

/// Chooses a ref, and goes to the page that `link` makes of it.
#[component]
pub fn RefSelect(
    label: &'static str,
    current: Option<Revision>,
    /// What to call the choice of no ref, if that is one.
    #[prop(optional)]
    none: Option<&'static str>,
    link: impl Fn(Option<Revision>) -> String + 'static,
) -> impl IntoView {
    let refs: Fetched<RefPage> = api::fetch(api::path("/refs", &[("limit", &MAX_PAGE)]));
    let navigate = use_navigate();
    let go = move |event| {
        navigate(&link(event_target_value(&event).parse().ok()), NavigateOptions::default())
    };
    let chosen = links::or_empty(current.as_ref());

    let options = Suspend::new(async move {
        let refs = refs.await.map(|page| page.refs).unwrap_or_default();
        let option = |value: String, text: String| {
            let selected = value == chosen;
            view! { <option value=value selected=selected>{text}</option> }
        };
        let group = |label: &'static str, kind: RefKind| {
            let names = refs
                .iter()
                .filter(|listed| listed.reference.kind == kind)
                .map(|listed| listed.reference.name.to_string());
            let options: Vec<_> = names.map(|name| option(name.clone(), name)).collect();
            (!options.is_empty()).then(|| view! { <optgroup label=label>{options}</optgroup> })
        };
        let is_listed =
            chosen.is_empty() || refs.iter().any(|listed| listed.reference.name.as_str() == chosen);
        view! {
            {none.map(|text| option(String::new(), text.to_owned()))}
            {current.filter(|_| !is_listed).map(|revision| option(chosen.clone(), revision.abbreviated()))}
            {group("Branches", RefKind::Branch)}
            {group("Tags", RefKind::Tag)}
        }
    });
    view! {
        <label class="inline">
            <span>{label}</span>
            <select aria-label=label on:change=go><Suspense>{options}</Suspense></select>
        </label>
    }
}
