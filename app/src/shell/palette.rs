//! One field that leads to any page, ref, commit or table.

use leptos::ev;
use leptos::prelude::*;
use morag_model::{Entry, EntryPage, Problem, Revision};
use wasm_bindgen::JsCast;

use super::theme;
use crate::browser::on_window;
use crate::components::{
    Dialog, Finder, Icon, Suggestion, Suggestions, Symbol, suggest_commit, suggest_refs,
};
use crate::navigation::navigator;
use crate::task::Task;
use crate::{api, links};

const SWITCH_THEME: &str = "Switch theme";
const PAGES: [(&str, &str); 13] = [
    ("History", links::HISTORY),
    ("Catalog", links::CATALOG),
    ("Branches and tags", links::BRANCHES),
    ("Compare and merge", links::COMPARE),
    ("SQL", links::SQL),
    ("Connect an engine", links::CONNECT),
    ("Tokens", links::TOKENS),
    ("Access rules", links::RULES),
    ("Explain access", links::EXPLAIN),
    ("Audit log", links::AUDIT),
    ("People", links::PEOPLE),
    ("Repositories", links::REPOSITORIES),
    ("Your account", links::ACCOUNT),
];

#[component]
pub fn Palette() -> impl IntoView {
    let (open, hydration, navigator) = (RwSignal::new(false), Task::new(), navigator());
    on_window(ev::keydown, move |event| {
        // Autofill sends one that has no key.
        if !event.is_instance_of::<web_sys::KeyboardEvent>() {
            return;
        }
        let is_typing = document()
            .query_selector(":is(input, textarea, select):focus, dialog[open]")
            .is_ok_and(|found| found.is_some());
        if event.key() == "k" && (event.ctrl_key() || event.meta_key())
            || event.key() == "/" && !is_typing
        {
            event.prevent_default();
            open.set(true);
        }
    });
    let suggest = Callback::new(move |text: String| -> Suggestions {
        let shown = navigator.visit.read_untracked().query.get("ref").unwrap_or_default();
        Box::pin(suggestions(text, shown.unwrap_or_else(|| links::default_branch().into())))
    });
    let on_choose = Callback::new(move |value: String| {
        open.set(false);
        match value.as_str() {
            SWITCH_THEME => _ = theme::switch(),
            href => navigator.go(href),
        }
    });
    view! {
        <button class="search" aria-label="Go to anything" title="Ctrl+K, or /" disabled=move || hydration.is_busy() on:click=move |_| open.set(true)>
            <Icon symbol=Symbol::Search /><span>"Go to"</span><kbd aria-hidden="true">"/"</kbd>
        </button>
        <Dialog open title="Go to anything".to_owned() is_popup=true>
            <Finder id="places" label="Find a page, table, branch, tag or hash" suggest on_choose />
        </Dialog>
    }
    .into_any()
}

/// Tables are looked for at `revision`.
async fn suggestions(text: String, revision: Revision) -> Result<Vec<Suggestion>, Problem> {
    const EACH: usize = 8;
    let pages = PAGES
        .iter()
        .map(|&(label, path)| (label, links::to(path, &[])))
        .chain([(SWITCH_THEME, SWITCH_THEME.to_owned())]);
    let pages = pages.filter(|(label, _)| label.to_lowercase().contains(&text.to_lowercase()));
    let mut all: Vec<_> = pages
        .map(|(label, value)| Suggestion {
            symbol: Symbol::Arrow,
            label: label.to_owned(),
            note: String::new(),
            value,
        })
        .collect();
    if text.is_empty() {
        return Ok(all);
    }
    let leading_to = |page: &'static str| {
        move |found: Suggestion| Suggestion {
            value: links::to(page, &[("ref", &found.value)]),
            ..found
        }
    };
    all.extend(suggest_refs(&text, None, EACH).await?.into_iter().map(leading_to(links::HISTORY)));
    let path =
        api::path("/search/entries", &[("ref", &revision), ("text", &text), ("limit", &EACH)]);
    // The page that is open may name a ref that does not exist.
    let entries = api::get::<EntryPage>(path).await.map(|page| page.entries).unwrap_or_default();
    all.extend(entries.into_iter().map(|Entry { key, content }| Suggestion {
        symbol: Symbol::of_content(content.kind()),
        label: key.to_string(),
        note: format!("{} on {}", content.kind(), revision.abbreviated()),
        value: links::entry(&revision, &key, content.kind()),
    }));
    all.extend(suggest_commit(&text).map(leading_to(links::COMMIT)));
    all.sort_by_key(|found| !found.label.eq_ignore_ascii_case(&text));
    Ok(all)
}
