//! One file for each page. A page is a function of its URL's query.

mod branches;
mod catalog;
mod commit;
mod compare;
mod history;
mod new_token;
mod sign_in;
mod table;
mod tokens;
mod undo;

use std::fmt::Display;
use std::str::FromStr;

use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route};
use leptos_router::hooks::use_location;
use leptos_router::params::ParamsMap;
use leptos_router::path;
use morag_model::{Problem, ProblemCode, Revision};

use crate::components::{Empty, PageHeading, ProblemNote};
use crate::{api, links};

type Page = fn(&Query) -> Result<AnyView, Problem>;

const PAGES: [(&str, Page); 8] = [
    (links::HISTORY, history::page),
    (links::CATALOG, catalog::page),
    (links::TABLE, table::page),
    (links::BRANCHES, branches::page),
    (links::COMPARE, compare::page),
    (links::COMMIT, commit::page),
    (links::TOKENS, tokens::page),
    (links::SIGN_IN_PATH, sign_in::page),
];

pub fn is_page(path: &str) -> bool {
    PAGES.iter().any(|(known, _)| *known == path)
}

struct Query(ParamsMap);

impl Query {
    fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Problem> {
        let text = self.0.get_str(name).filter(|text| !text.is_empty());
        text.map(str::parse).transpose().map_err(|error| {
            ProblemCode::Invalid.because(format!("{name} in the address: {error}"))
        })
    }

    /// The default branch if absent.
    fn revision(&self, name: &str) -> Result<Revision, Problem> {
        Ok(self.get(name)?.unwrap_or_else(|| links::default_branch().into()))
    }
}

/// One route serves every page, so that a page never sees the next one's query.
#[component]
pub fn Pages() -> impl IntoView {
    let location = use_location();
    let address = Memo::new(move |_| (location.pathname.get(), location.query.get()));
    let current = move || {
        move || {
            let (path, query) = address.get();
            let Some((_, page)) = PAGES.iter().find(|(known, _)| *known == path) else {
                return not_found();
            };
            untrack(|| page(&Query(query))).unwrap_or_else(|problem| {
                api::set_page_status(400);
                view! { <PageHeading title="Bad address" /><ProblemNote problem /> }.into_any()
            })
        }
    };
    view! { <FlatRoutes fallback=not_found><Route path=path!("/*any") view=current /></FlatRoutes> }
}

fn not_found() -> AnyView {
    api::set_page_status(404);
    view! {
        <PageHeading title="Not found" />
        <Empty title="There is no page at this address"><a href=links::HISTORY>"Go to the history"</a></Empty>
    }
    .into_any()
}
