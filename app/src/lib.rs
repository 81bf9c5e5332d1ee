//! Morag's web UI, rendered on the server and hydrated in the browser.
//!
//! Pages fetch and components render props. All data comes through
//! `/morag/v1`, so the UI can do nothing that the API cannot.
#![recursion_limit = "256"]

mod api;
mod browser;
mod components;
mod diff;
mod graph;
mod links;
mod navigation;
mod pages;
mod shell;
mod task;

pub use api::{Answer, CSRF_HEADER, Host, PendingAnswer};
pub use links::{SIGN_IN_PATH, SINGLE_SIGN_ON_PATH, home, sign_in_then};
pub use pages::{SignInFailure, is_page, own_page_or_home};
#[cfg(feature = "ssr")]
pub use shell::shell;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    leptos::mount::hydrate_body(shell::App);
}
