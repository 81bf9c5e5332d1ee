//! One file for each page. A page is a function of its URL's query.

mod access;
mod account;
mod branch;
mod branches;
mod catalog;
mod commit;
mod compare;
mod connect;
mod history;
mod new_token;
mod quick_token;
mod reflog;
mod secret;
mod sign_in;
mod sql;
mod table;
mod table_diff;
mod tokens;

use leptos::prelude::*;
use morag_model::{Problem, RepoName};

pub use sign_in::SignInFailure;

use crate::components::{Empty, PageHeading, ProblemNote};
use crate::navigation::{Query, Visit, navigator};
use crate::{api, links};

type Page = fn(&Query) -> Result<AnyView, Problem>;

const PAGES: [(&str, Page); 19] = [
    (links::HISTORY, history::page),
    (links::CATALOG, catalog::page),
    (links::TABLE, table::table_page),
    (links::VIEW, table::view_page),
    (links::CONNECT, connect::page),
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

/// Each visit gets new elements, so that no field keeps what was typed on the page before.
#[component]
pub fn Pages() -> impl IntoView {
    let visit = navigator().visit;
    view! { <For each=move || [visit.get()] key=|visit| visit.number children=|visit| untrack(|| page_for(&visit)) /> }
}

fn page_for(Visit { path, query, .. }: &Visit) -> AnyView {
    let Some((_, page)) = PAGES.iter().find(|(known, _)| known == path) else { return not_found() };
    // A misspelt name must not quietly show the default repository.
    query.get::<RepoName>("repo").and_then(|_| page(query)).unwrap_or_else(|problem| {
        api::set_page_status(400);
        view! { <PageHeading title="Bad address" /><ProblemNote problem /> }.into_any()
    })
}

fn not_found() -> AnyView {
    api::set_page_status(404);
    view! {
        <PageHeading title="Not found" />
        <Empty title="There is no page at this address"><a href=links::history(None)>"Go to the history"</a></Empty>
    }
    .into_any()
}
