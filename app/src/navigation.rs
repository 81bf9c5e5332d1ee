//! The address, and moving between pages without loading a new document.
//!
//! `leptos_router` 0.8 decodes a query's values twice, and loses track of the browser's history after Forward.

use std::fmt::Display;
use std::str::FromStr;

use leptos::ev::{self, MouseEvent};
use leptos::prelude::*;
use morag_model::{Key, Problem, ProblemCode, Revision};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlAnchorElement, HtmlElement};

use crate::browser::on_window;
use crate::{is_page, links};

/// One stay on a page. Going to the same address again is another.
#[derive(Clone)]
pub struct Visit {
    pub number: u64,
    pub path: String,
    pub query: Query,
}

#[derive(Clone)]
pub struct Query(Vec<(String, String)>);

#[derive(Clone, Copy)]
pub struct Navigator {
    pub visit: RwSignal<Visit>,
}

impl Visit {
    fn of(number: u64, address: &str) -> Self {
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        Self {
            number,
            path: path.to_owned(),
            query: Query(form_urlencoded::parse(query.as_bytes()).into_owned().collect()),
        }
    }
}

impl Query {
    fn raw(&self, name: &str) -> &str {
        self.0.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Problem> {
        let text = Some(self.raw(name)).filter(|text| !text.is_empty());
        text.map(str::parse).transpose().map_err(|error| {
            ProblemCode::Invalid.because(format!("{name} in the address: {error}"))
        })
    }

    /// Empty if absent.
    pub fn text(&self, name: &str) -> String {
        self.raw(name).trim().to_owned()
    }

    /// These parameters as they are, to pass on.
    pub fn kept(&self, names: &[&'static str]) -> Vec<(&'static str, String)> {
        names.iter().map(|&name| (name, self.raw(name).to_owned())).collect()
    }

    pub fn key(&self) -> Result<Key, Problem> {
        self.get("key")?.ok_or_else(|| ProblemCode::Invalid.because("the address names no table"))
    }

    /// The default branch if absent.
    pub fn revision(&self, name: &str) -> Result<Revision, Problem> {
        Ok(self.get(name)?.unwrap_or_else(|| links::default_branch().into()))
    }
}

pub fn navigator() -> Navigator {
    expect_context()
}

impl Navigator {
    pub fn start() -> Self {
        let rendered = links::rendered_address();
        let navigator = Self { visit: RwSignal::new(Visit::of(0, &rendered)) };
        // Back may have been pressed before the page was hydrated.
        Effect::new(move || {
            if address() != rendered {
                navigator.arrive(0.0);
            }
        });
        on_window(ev::popstate, move |event| {
            navigator.arrive(event.state().as_f64().unwrap_or(0.0))
        });
        on_window(ev::click, move |event| {
            if let Some(href) = own_link(&event) {
                event.prevent_default();
                navigator.go(&href);
            }
        });
        navigator
    }

    pub fn go(self, href: &str) {
        self.leave_for(href, 0.0);
    }

    /// For a new state of the same page, which stays scrolled as it is.
    pub fn go_in_place(self, href: &str) {
        self.leave_for(href, window().scroll_y().unwrap_or(0.0));
    }

    fn leave_for(self, href: &str, scrolled: f64) -> Option<()> {
        let history = window().history().ok()?;
        if href == address() {
            replace_address(href);
        } else {
            // Back comes to this place again.
            history.replace_state(&window().scroll_y().ok()?.into(), "").ok()?;
            history.push_state_with_url(&JsValue::NULL, "", Some(href)).ok()?;
        }
        self.arrive(scrolled);
        Some(())
    }

    fn arrive(self, scrolled: f64) {
        self.visit.update(|visit| *visit = Visit::of(visit.number + 1, &address()));
        // The page has no content yet to scroll through.
        let room = if scrolled > 0.0 {
            format!("calc({}px + 100vh)", scrolled as u64)
        } else {
            String::new()
        };
        drop(
            document()
                .body()
                .map(|body| HtmlElement::style(&body).set_property("min-height", &room)),
        );
        window().scroll_to_with_x_and_y(0.0, scrolled);
    }
}

/// The path and the query. Only for the browser.
pub fn address() -> String {
    let location = window().location();
    location.pathname().unwrap_or_default() + &location.search().unwrap_or_default()
}

/// For a state that the page already shows. Back gets no new step.
pub fn replace_address(url: &str) -> Option<()> {
    // Servers and proxies refuse a longer one, and it would be asked for on a reload.
    const MAX_BYTES: usize = 6000;
    let history = window().history().ok().filter(|_| url.len() <= MAX_BYTES)?;
    history.replace_state_with_url(&JsValue::NULL, "", Some(url)).ok()
}

/// Where a plain click on a link to another page leads. `rel="external"` asks for a new document.
fn own_link(event: &MouseEvent) -> Option<String> {
    let is_plain = event.button() == 0
        && !(event.default_prevented()
            || event.ctrl_key()
            || event.meta_key()
            || event.shift_key()
            || event.alt_key());
    let target: Element = event.target().filter(|_| is_plain)?.dyn_into().ok()?;
    let link: HtmlAnchorElement =
        target.closest("a[href^='/']:not([rel=external])").ok()??.dyn_into().ok()?;
    is_page(&link.pathname()).then(|| link.pathname() + &link.search())
}
