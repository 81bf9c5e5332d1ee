//! What surrounds every page.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::Router;
use leptos_router::hooks::use_location;
use morag_model::{Me, Repository};

use crate::components::Logo;
use crate::pages::Pages;
use crate::task::{Task, Toast};
use crate::{api, links};

/// The whole document. `assets` is the path under which the embedded files are served.
#[cfg(feature = "ssr")]
pub fn shell(assets: &'static str) -> impl IntoView {
    let start = format!(
        "import init, {{ hydrate }} from '{assets}/morag.js'; \
         await init({{ module_or_path: '{assets}/morag_bg.wasm' }}); hydrate();"
    );
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href=format!("{assets}/logo.svg") />
                <link rel="stylesheet" href=format!("{assets}/morag.css") />
                <script type="module" nonce=leptos::nonce::use_nonce() inner_html=start></script>
                <leptos_meta::MetaTags />
            </head>
            <body data-repo=links::repo().to_string() data-default-branch=links::default_branch().to_string()>
                <App />
            </body>
        </html>
    }
}

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    let toast = Toast::default();
    provide_context(toast);
    // Browser tests wait for this before they click.
    Effect::new(|| drop(document().body().map(|body| body.set_attribute("data-hydrated", ""))));

    view! {
        <Title formatter=|page: String| format!("{page} · Morag") />
        <Router>
            <Header />
            <main>
                <Pages />
            </main>
            <div class="toasts" role="status">
                {move || toast.0.get().map(|text| view! { <p class="toast">{text}</p> })}
            </div>
        </Router>
    }
}

#[component]
fn Header() -> impl IntoView {
    let path = use_location().pathname;
    // Signing in and out load a new document, so this need not be reactive.
    if path.get_untracked() == links::SIGN_IN_PATH {
        return ().into_any();
    }
    let tab = move |label: &'static str, paths: &'static [&'static str]| {
        let current = move || paths.contains(&path.get().as_str()).then_some("page");
        view! { <a href=links::to(paths[0], &[]) aria-current=current>{label}</a> }
    };
    view! {
        <header class="top">
            <a class="brand" href=links::history(None)><Logo />"Morag"</a>
            <RepoSelect />
            <nav aria-label="Main">
                {tab("History", &[links::HISTORY, links::COMMIT])}
                {tab("Catalog", &[links::CATALOG, links::TABLE])}
                {tab("Branches", &[links::BRANCHES, links::BRANCH])}
                {tab("Compare", &[links::COMPARE, links::TABLE_DIFF])}
                {tab("SQL", &[links::SQL])}
                {tab("Tokens", &[links::TOKENS])}
                {tab("Access", &[links::RULES, links::EXPLAIN, links::AUDIT, links::PEOPLE, links::REPOSITORIES])}
            </nav>
            <Account />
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
    let select = Suspend::new(async move {
        let mut names: Vec<_> =
            repos.await.unwrap_or_default().into_iter().map(|repo| repo.name).collect();
        if !names.is_empty() && !names.contains(&current) {
            names.insert(0, current.clone());
        }
        let is_needed = names.iter().any(|name| *name != Default::default());
        let options = names
            .into_iter()
            .map(|name| view! { <option selected=name == current>{name.to_string()}</option> })
            .collect_view();
        is_needed.then(|| view! { <select aria-label="Repository" on:change=go>{options}</select> })
    });
    view! { <Suspense>{select}</Suspense> }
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
        <div class="account">
            <a class="muted" href=links::to(links::ACCOUNT, &[]) title="Your account">
                <Suspense>{Suspend::new(async move { me.await.ok().map(|me| me.name) })}</Suspense>
            </a>
            <button class="quiet" disabled=move || task.is_busy() on:click=sign_out>"Sign out"</button>
        </div>
    }
}
