//! What surrounds every page.

mod header;
mod palette;
mod theme;
mod tree;

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};

use crate::components::Clock;
use crate::navigation::Navigator;
use crate::pages::Pages;
use crate::task::{Message, Toast};

/// The whole document. `assets` is the path under which the embedded files are served.
#[cfg(feature = "ssr")]
pub fn shell(assets: &'static str) -> impl IntoView {
    use crate::links;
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
                <script nonce=leptos::nonce::use_nonce() inner_html=theme::RESTORE></script>
                <link rel="icon" href=format!("{assets}/logo.svg") />
                <link rel="stylesheet" href=format!("{assets}/morag.css") />
                <script type="module" nonce=leptos::nonce::use_nonce() inner_html=start></script>
                <leptos_meta::MetaTags />
            </head>
            <body data-address=links::rendered_address() data-now=crate::components::now().to_string() data-repo=links::repo().to_string() data-default-branch=links::default_branch().to_string()>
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
    provide_context(Navigator::start());
    provide_context(Clock::start());
    // Browser tests wait for this before they click.
    Effect::new(|| drop(document().body().map(|body| body.set_attribute("data-hydrated", ""))));

    let message = move |Message { text, undo }| {
        let undo = undo.map(|href| view! { <a href=href on:click=move |_| request_animation_frame(move || toast.0.set(None))>"Undo"</a> });
        view! { <p class="toast">{text}{undo}</p> }
    };
    view! {
        <Title formatter=|page: String| format!("{page} · Morag") />
        <header::Header />
        <div class="frame">
            <tree::CatalogTree />
            <main id="content" tabindex="-1"><Pages /></main>
        </div>
        <div class="toasts" role="status">{move || toast.0.get().map(message)}</div>
    }
}
