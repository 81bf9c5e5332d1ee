use leptos::prelude::*;
use morag_model::{Me, Repository};
use wasm_bindgen::JsCast;

use super::palette::Palette;
use super::theme;
use crate::components::{Icon, Logo, Symbol};
use crate::navigation::navigator;
use crate::task::{Task, Toast};
use crate::{api, links};

/// Each leads to the first of its pages.
const SECTIONS: [(&str, &[&str]); 8] = [
    ("History", &[links::HISTORY, links::COMMIT]),
    ("Catalog", &[links::CATALOG, links::TABLE, links::VIEW]),
    ("Branches", &[links::BRANCHES, links::BRANCH]),
    ("Compare", &[links::COMPARE, links::TABLE_DIFF]),
    ("SQL", &[links::SQL]),
    ("Connect", &[links::CONNECT]),
    ("Tokens", &[links::TOKENS]),
    ("Access", &[links::RULES, links::EXPLAIN, links::AUDIT, links::PEOPLE, links::REPOSITORIES]),
];

#[component]
pub fn Header() -> impl IntoView {
    let visit = navigator().visit;
    // Signing in and out load a new document, so this need not be reactive.
    if visit.read_untracked().path == links::SIGN_IN_PATH {
        return ().into_any();
    }
    let tab = move |(label, paths): (&'static str, &'static [&'static str])| {
        let current = move || paths.contains(&visit.read().path.as_str()).then_some("page");
        view! { <a href=links::to(paths[0], &[]) aria-current=current>{label}</a> }
    };
    let skip = |_| {
        drop(
            document()
                .get_element_by_id("content")
                .map(|main| main.unchecked_into::<web_sys::HtmlElement>().focus()),
        )
    };
    view! {
        <header class="top">
            <button class="skip" on:click=skip>"Skip to the content"</button>
            <a class="brand" href=links::history(None) aria-label="Morag"><Logo /><span>"Morag"</span></a>
            <RepoSelect />
            <nav aria-label="Main">{SECTIONS.into_iter().map(tab).collect_view()}</nav>
            <div class="account">
                <Palette />
                <button class="quiet square" aria-label="Switch theme" title="Switch theme" on:click=|_| _ = theme::switch()><Icon symbol=Symbol::Theme /></button>
                <Account />
            </div>
        </header>
    }
    .into_any()
}

/// Shown only where there is a choice, or where the repository is not the default one.
#[component]
fn RepoSelect() -> impl IntoView {
    let (repos, current) =
        (api::fetch::<Vec<Repository>>(api::global("/repos", &[])), links::repo());
    let go = |event| {
        drop(
            window()
                .location()
                .set_href(&links::home(event_target_value(&event).parse().ok().as_ref())),
        )
    };
    let select = move || {
        let mut names: Vec<_> = repos.get()?.ok()?.into_iter().map(|repo| repo.name).collect();
        if !names.is_empty() && !names.contains(&current) {
            names.insert(0, current.clone());
        }
        let is_needed = names.iter().any(|name| *name != Default::default());
        let options = names
            .iter()
            .map(|name| view! { <option selected=*name == current>{name.to_string()}</option> });
        is_needed.then(|| view! { <select aria-label="Repository" on:change=go>{options.collect_view()}</select> })
    };
    view! { <Transition>{move || select().into_any()}</Transition> }.into_any()
}

#[component]
fn Account() -> impl IntoView {
    let me = api::fetch::<Me>(api::global("/me", &[]));
    let (task, toast) = (Task::new(), expect_context::<Toast>());
    Effect::new(move || {
        if let Some(problem) = task.problem.get() {
            toast.show(format!("You are still signed in: {problem}"));
        }
    });
    let sign_out = move |_| {
        task.run(Ok(api::delete(api::SESSION.to_owned())), |()| {
            drop(window().location().set_href(links::SIGN_IN_PATH))
        });
    };
    view! {
        <a class="muted name" href=links::to(links::ACCOUNT, &[]) title="Your account">
            <Transition>{move || me.get().and_then(Result::ok).map(|me| me.name).into_any()}</Transition>
        </a>
        <button class="quiet" disabled=move || task.is_busy() on:click=sign_out>"Sign out"</button>
    }
    .into_any()
}
