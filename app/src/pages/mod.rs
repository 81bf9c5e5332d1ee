//! One file for each page. A page is a function of its URL's query.

mod access;
mod account;
mod branch;
mod branches;
mod catalog;
mod commit;
mod compare;
mod history;
mod new_token;
mod secret;
mod sign_in;
mod sql;
mod table;
mod table_diff;
mod tokens;
mod undo;

use std::fmt::Display;
use std::str::FromStr;

use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route};
use leptos_router::hooks::use_location;
use leptos_router::params::ParamsMap;
use leptos_router::path;
use morag_model::{Problem, ProblemCode, RepoName, Revision};

pub use sign_in::SignInFailure;

use crate::components::{Empty, PageHeading, ProblemNote};
use crate::{api, links};

type Page = fn(&Query) -> Result<AnyView, Problem>;

const PAGES: [(&str, Page); 17] = [
    (links::HISTORY, history::page),
    (links::CATALOG, catalog::page),
    (links::TABLE, table::page),
    (links::BRANCHES, branches::page),
    (links::COMPARE, compare::page),
    (links::TABLE_DIFF, table_diff::page),
    (links::SQL, sql::page),
    (links::COMMIT, commit::page),
    (links::TOKENS, tokens::page),
    (links::BRANCH, branch::page),
    (links::RULES, access::rules::page),
    (links::EXPLAIN, access::explain::page),
    (links::AUDIT, access::audit::page),
    (links::PEOPLE, access::people::page),
    (links::REPOSITORIES, access::repositories::page),
    (links::ACCOUNT, account::page),
    (links::SIGN_IN_PATH, sign_in::page),
];

pub fn is_page(path: &str) -> bool {
    PAGES.iter().any(|(known, _)| *known == path)
}

/// So that a crafted link cannot lead elsewhere after a sign-in.
pub fn own_page_or_home(wanted: Option<String>) -> String {
    let is_own = |url: &String| {
        url.split('?').next().is_some_and(is_page)
            && url.bytes().all(|byte| byte.is_ascii_graphic())
    };
    wanted.filter(is_own).unwrap_or_else(|| links::HISTORY.to_owned())
}

pub struct Query(ParamsMap);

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
            let query = Query(query);
            // A misspelt name must not quietly show the default repository.
            untrack(|| query.get::<RepoName>("repo").and_then(|_| page(&query))).unwrap_or_else(
                |problem| {
                    api::set_page_status(400);
                    view! { <PageHeading title="Bad address" /><ProblemNote problem /> }.into_any()
                },
            )
        }
    };
    view! { <FlatRoutes fallback=not_found><Route path=path!("/*any") view=current /></FlatRoutes> }
}

fn not_found() -> AnyView {
    api::set_page_status(404);
    view! {
        <PageHeading title="Not found" />
        <Empty title="There is no page at this address"><a href=links::history(None)>"Go to the history"</a></Empty>
    }
    .into_any()
}
