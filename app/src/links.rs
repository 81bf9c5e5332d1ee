//! The URL of every view. Names travel in the query, where slashes are harmless.

use std::str::FromStr;
use std::sync::Arc;

use leptos::prelude::{document, use_context};
use morag_model::{
    ContentKind, Key, Problem, ProblemCode, RefName, RepoName, Revision, Step, Timestamp,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Host;

pub const HISTORY: &str = "/";
pub const CATALOG: &str = "/catalog";
pub const TABLE: &str = "/table";
pub const VIEW: &str = "/view";
pub const CONNECT: &str = "/connect";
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

/// For a query that has been kept for later.
pub fn borrowed<'a>(query: &'a [(&'a str, String)]) -> Vec<(&'a str, &'a dyn ToString)> {
    query.iter().map(|(name, value)| (*name, value as &dyn ToString)).collect()
}

/// The first moment of a day, a minute or a second in UTC, as a browser's fields write them.
pub fn start_of(time: &str) -> Result<Timestamp, Problem> {
    completed(time, "0000-00-00T00:00:00.000000Z")
}

pub fn end_of(time: &str) -> Result<Timestamp, Problem> {
    completed(time, "0000-00-00T23:59:59.999999Z")
}

fn completed(time: &str, template: &str) -> Result<Timestamp, Problem> {
    let time = time.trim().trim_end_matches(" UTC").replace(' ', "T");
    let rest = template.get(time.len()..).filter(|_| matches!(time.len(), 10 | 16 | 19));
    format!("{time}{}", rest.unwrap_or_default()).parse().map_err(|_| {
        ProblemCode::Invalid.because(format!(
            "{time:?} is not a date like 2026-03-01, or a time like 2026-03-01 14:05"
        ))
    })
}

/// For people: a hash is cut short, and a time is spelt out.
pub fn readable(revision: &Revision) -> String {
    let mut rest = revision.clone();
    match rest.steps.pop() {
        Some(Step::AsOf(time)) => format!("{} as of {}", rest.abbreviated(), time.readable()),
        _ => revision.abbreviated(),
    }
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

/// The path and the query for which the server has made the document.
pub fn rendered_address() -> String {
    from_server("data-address", |host| host.address()).unwrap_or_default()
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

/// The page of a table, a view or a namespace. Anything else is shown in its namespace.
pub fn entry(revision: &Revision, key: &Key, kind: ContentKind) -> String {
    match kind {
        ContentKind::Namespace => catalog(revision, Some(key)),
        ContentKind::Table => to(TABLE, &[("ref", revision), ("key", key)]),
        ContentKind::View => to(VIEW, &[("ref", revision), ("key", key)]),
        ContentKind::Other => catalog(revision, key.parent().as_ref()),
    }
}

/// The commit's page, with the preview of its revert open.
pub fn revert(commit: &Revision) -> String {
    to(COMMIT, &[("ref", commit), ("preview", &"revert")])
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
