//! The URL of every view. Names travel in the query, where slashes are harmless.

use std::str::FromStr;
use std::sync::Arc;

use leptos::prelude::{document, use_context};
use morag_model::{Key, RefName, RepoName, Revision};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Host;

pub const HISTORY: &str = "/";
pub const CATALOG: &str = "/catalog";
pub const TABLE: &str = "/table";
pub const BRANCHES: &str = "/branches";
pub const COMPARE: &str = "/compare";
pub const TABLE_DIFF: &str = "/table-diff";
pub const SQL: &str = "/sql";
pub const COMMIT: &str = "/commit";
pub const TOKENS: &str = "/tokens";
pub const BRANCH: &str = "/branch";
pub const RULES: &str = "/rules";
pub const EXPLAIN: &str = "/explain";
pub const AUDIT: &str = "/audit";
pub const PEOPLE: &str = "/people";
pub const REPOSITORIES: &str = "/repositories";
pub const ACCOUNT: &str = "/account";
pub const SIGN_IN_PATH: &str = "/sign-in";
pub const SINGLE_SIGN_ON_PATH: &str = "/sign-in/oidc";

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'@').remove(b'~');

/// Leaves out parameters that are empty.
pub fn with_query(path: &str, query: &[(&str, &dyn ToString)]) -> String {
    let values = query
        .iter()
        .map(|(name, value)| (name, value.to_string()))
        .filter(|(_, value)| !value.is_empty());
    let pairs: Vec<_> = values
        .map(|(name, value)| format!("{name}={}", utf8_percent_encode(&value, ESCAPED)))
        .collect();
    if pairs.is_empty() { path.to_owned() } else { format!("{path}?{}", pairs.join("&")) }
}

/// A page of the repository that is being shown.
pub fn to(page: &str, query: &[(&str, &dyn ToString)]) -> String {
    with_query(
        page,
        &[&[("repo", &or_empty(other_repo().as_ref()) as &dyn ToString)], query].concat(),
    )
}

/// Where someone starts who may see this repository, or none. Going there must load a new document.
pub fn home(repo: Option<&RepoName>) -> String {
    match repo {
        Some(repo) => with_query(
            HISTORY,
            &[("repo", &or_empty(Some(repo).filter(|&repo| *repo != RepoName::default())))],
        ),
        None => ACCOUNT.to_owned(),
    }
}

pub fn segment(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// An optional parameter, for `with_query`.
pub fn or_empty(value: Option<&impl ToString>) -> String {
    value.map(ToString::to_string).unwrap_or_default()
}

/// The server knows it, and writes it into the document for the browser.
pub fn repo() -> RepoName {
    from_server("data-repo", |host| host.repo()).unwrap_or_default()
}

/// `None` for the default repository, which URLs need not name.
pub fn other_repo() -> Option<RepoName> {
    Some(repo()).filter(|repo| *repo != RepoName::default())
}

pub fn default_branch() -> RefName {
    from_server("data-default-branch", |host| host.default_branch()).unwrap_or_else(RefName::main)
}

fn from_server<T: FromStr>(attribute: &str, ask: fn(&dyn Host) -> T) -> Option<T> {
    if cfg!(target_arch = "wasm32") {
        document().body()?.get_attribute(attribute)?.parse().ok()
    } else {
        use_context::<Arc<dyn Host>>().map(|host| ask(&*host))
    }
}

pub fn branch(name: &RefName) -> String {
    to(BRANCH, &[("name", name)])
}

pub fn history(revision: Option<&Revision>) -> String {
    to(HISTORY, &[("ref", &or_empty(revision))])
}

pub fn catalog(revision: &Revision, namespace: Option<&Key>) -> String {
    to(CATALOG, &[("ref", revision), ("namespace", &or_empty(namespace))])
}

pub fn table(revision: &Revision, key: &Key) -> String {
    to(TABLE, &[("ref", revision), ("key", key)])
}

pub fn commit(revision: &Revision) -> String {
    to(COMMIT, &[("ref", revision)])
}

pub fn compare(source: &Revision, target: &Revision) -> String {
    to(COMPARE, &[("source", source), ("target", target)])
}

pub fn table_diff(from: &Revision, to: &Revision, key: &Key) -> String {
    self::to(TABLE_DIFF, &[("from", from), ("to", to), ("key", key)])
}

pub fn sql(revision: &Revision, query: &str) -> String {
    to(SQL, &[("ref", revision), ("query", &query)])
}

pub fn sign_in_then(wanted: &str) -> String {
    with_query(SIGN_IN_PATH, &[("next", &if wanted == HISTORY { "" } else { wanted })])
}
