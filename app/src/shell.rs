//! What surrounds every page.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::Router;
use leptos_router::hooks::use_location;
use morag_model::Identity;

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
            <body data-default-branch=links::default_branch().to_string()>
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
        view! { <a href=paths[0] aria-current=current>{label}</a> }
    };
    view! {
        <header class="top">
            <a class="brand" href=links::HISTORY><Logo />"Morag"</a>
            <nav aria-label="Main">
                {tab("History", &[links::HISTORY, links::COMMIT])}
                {tab("Catalog", &[links::CATALOG, links::TABLE])}
                {tab("Branches", &[links::BRANCHES])}
                {tab("Compare", &[links::COMPARE])}
                {tab("Tokens", &[links::TOKENS])}
            </nav>
            <Account />
        </header>
    }
    .into_any()
}

#[component]
fn Account() -> impl IntoView {
    let identity = api::fetch::<Identity>(api::path("/identity", &[]));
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
            <span class="muted">
                <Suspense>{Suspend::new(async move { identity.await.ok().map(|identity| identity.name) })}</Suspense>
            </span>
            <button class="quiet" disabled=move || task.is_busy() on:click=sign_out>"Sign out"</button>
        </div>
    }
}
