//! Forms, and their fields.

use js_sys::Array;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::{Pattern, RefPage, RefPattern, Subject};
use wasm_bindgen::JsCast;
use web_sys::{FormData, HtmlElement};

use super::{RefLabel, TaskProblem};
use crate::navigation::navigator;
use crate::task::Task;
use crate::{api, links};

/// Fields in a row, and a button that calls `on_submit`, which runs its work on the task that it gets.
#[component]
pub fn Form(
    #[prop(into)] action: String,
    on_submit: impl Fn(Task) + 'static,
    #[prop(optional, into)] below: ViewFn,
    children: Children,
) -> impl IntoView {
    let task = Task::new();
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        on_submit(task);
    };
    let label = action.clone();
    view! {
        <form class="form" aria-label=label on:submit=submit>
            <div class="fields">{children()}<button class="primary" disabled=move || task.is_busy()>{action}</button></div>
            {below.run()}
            <TaskProblem task />
        </form>
    }
    .into_any()
}

/// A form whose named fields become the page's query, so that what it shows has a URL.
#[component]
pub fn QueryForm(
    page: &'static str,
    action: &'static str,
    /// The parameters that it has no field for.
    #[prop(optional)]
    mut kept: Vec<(&'static str, String)>,
    children: Children,
) -> impl IntoView {
    kept.insert(0, ("repo", links::or_empty(links::other_repo().as_ref())));
    let hidden = kept
        .into_iter()
        .map(|(name, value)| view! { <input type="hidden" name=name value=value /> });
    let navigator = navigator();
    let submit = move |event: SubmitEvent| {
        let Ok(data) = FormData::new_with_form(&event_target(&event)) else { return };
        event.prevent_default();
        let pairs = Array::from(&data).iter().map(|pair| Array::from(&pair)).collect::<Vec<_>>();
        let pairs: Vec<_> = pairs
            .iter()
            .filter_map(|pair| pair.get(0).as_string().zip(pair.get(1).as_string()))
            .collect();
        let query: Vec<_> =
            pairs.iter().map(|(name, value)| (name.as_str(), value as &dyn ToString)).collect();
        let focused = document().active_element().and_then(|field| field.get_attribute("name"));
        navigator.go_in_place(&links::with_query(page, &query));
        // The new page has new fields.
        request_animation_frame(move || {
            let field = focused.and_then(|name| {
                document().query_selector(&format!("main [name={name}]:not([type=hidden])")).ok()?
            });
            drop(field.map(|field| field.unchecked_into::<HtmlElement>().focus()));
        });
    };
    view! { <form class="fields" action=page aria-label=action on:submit=submit>{hidden.collect_view()}{children()}<button>{action}</button></form> }.into_any()
}

#[component]
pub fn Field(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] name: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] required: bool,
    /// For a password, what a password manager should fill in.
    #[prop(optional)]
    password: Option<&'static str>,
) -> impl IntoView {
    view! {
        <label class="grows">
            {label}
            <input type=password.map(|_| "password") autocomplete=password name=name placeholder=placeholder required=required
                spellcheck="false" value=value.get_untracked() bind:value=value />
        </label>
    }
    .into_any()
}

#[component]
pub fn Choice(
    label: &'static str,
    value: RwSignal<String>,
    /// Each value, and what to call it.
    options: Vec<(String, String)>,
    #[prop(optional)] name: Option<&'static str>,
) -> impl IntoView {
    let option = |(own, text): (String, String)| view! { <option selected=own == value.get_untracked() value=own>{text}</option> };
    view! {
        <label>
            {label}
            <select aria-label=label name=name on:change=move |event| value.set(event_target_value(&event))>
                {options.into_iter().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}

/// Options that are called what they are.
pub fn words(all: &[impl ToString]) -> Vec<(String, String)> {
    all.iter().map(|word| (word.to_string(), word.to_string())).collect()
}

pub fn text(initial: impl ToString) -> RwSignal<String> {
    RwSignal::new(initial.to_string())
}

/// Suggests accounts, groups and tokens to those who may list them.
#[component]
pub fn SubjectField(
    value: RwSignal<String>,
    placeholder: &'static str,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let known = RwSignal::new(Vec::<Subject>::new());
    let load = move |_| {
        spawn_local(async move {
            drop(known.try_set(api::get(api::path("/subjects", &[])).await.unwrap_or_default()))
        })
    };
    view! {
        <label class="grows">
            "Who"
            <input name="subject" list="subjects" autocomplete="off" spellcheck="false" placeholder=placeholder required=required
                value=value.get_untracked() bind:value=value on:focus=load />
        </label>
        <datalist id="subjects">{move || known.get().iter().map(|subject| view! { <option value=subject.to_string() /> }).collect_view()}</datalist>
    }
    .into_any()
}

/// The refs that a pattern matches, as it is typed.
#[component]
pub fn MatchingRefs(pattern: RwSignal<String>) -> impl IntoView {
    const SHOWN: usize = 12;
    let refs = RwSignal::new(None::<RefPage>);
    let load = move || {
        let typed = pattern.get_untracked();
        // Every match has each literal part of the pattern in its name.
        let longest = typed.trim().split('*').max_by_key(|part| part.len()).unwrap_or_default();
        let path = api::path("/refs", &[("text", &longest), ("limit", &2000)]);
        if !typed.trim().is_empty() {
            spawn_local(async move {
                let page = api::get(path).await.ok();
                if pattern.try_get_untracked() == Some(typed) {
                    refs.set(page);
                }
            });
        }
    };
    crate::browser::when_settled(
        std::time::Duration::from_millis(100),
        move || pattern.track(),
        load,
    );
    let preview = move || {
        let page = refs.get().filter(|_| !pattern.read().trim().is_empty())?;
        let pattern: Pattern = match pattern.get().trim().parse::<RefPattern>() {
            Ok(pattern) => pattern.into(),
            Err(invalid) => return Some(invalid.to_string().into_any()),
        };
        let found: Vec<_> = page
            .refs
            .into_iter()
            .map(|listed| listed.reference)
            .filter(|found| pattern.matches(found.name.as_str()))
            .collect();
        let among = if page.next.is_some() { " among the first 2,000" } else { "" };
        let lead = if found.is_empty() {
            format!("Matches no ref yet{among}.")
        } else {
            format!("Matches{among}:")
        };
        let more = (found.len() > SHOWN).then(|| format!("and {} more", found.len() - SHOWN));
        let labels = found
            .into_iter()
            .take(SHOWN)
            .map(|found| view! { <RefLabel name=found.name kind=found.kind /> });
        Some(view! { <span>{lead}</span>{labels.collect_view()}<span>{more}</span> }.into_any())
    };
    view! { <div class="preview hint" aria-live="polite">{preview}</div> }.into_any()
}
