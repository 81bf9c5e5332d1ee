//! The URL of every view. Names travel in the query, where slashes are harmless.

use morag_model::{Key, RefName, Revision};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const HISTORY: &str = "/";
pub const CATALOG: &str = "/catalog";
pub const TABLE: &str = "/table";
pub const BRANCHES: &str = "/branches";
pub const COMPARE: &str = "/compare";
pub const COMMIT: &str = "/commit";
pub const TOKENS: &str = "/tokens";
pub const SIGN_IN_PATH: &str = "/sign-in";
pub const SPENT_LINK_PATH: &str = "/sign-in?link=spent";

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

/// An optional parameter, for `with_query`.
pub fn or_empty(value: Option<&impl ToString>) -> String {
    value.map(ToString::to_string).unwrap_or_default()
}

/// The server knows it, and writes it into the document for the browser.
pub fn default_branch() -> RefName {
    #[cfg(target_arch = "wasm32")]
    let name = leptos::prelude::document()
        .body()
        .and_then(|body| body.get_attribute("data-default-branch")?.parse().ok());
    #[cfg(not(target_arch = "wasm32"))]
    let name = leptos::prelude::use_context::<std::sync::Arc<dyn crate::Host>>()
        .map(|host| host.default_branch());
    name.unwrap_or_else(RefName::main)
}

pub fn history(revision: Option<&Revision>) -> String {
    with_query(HISTORY, &[("ref", &or_empty(revision))])
}

pub fn catalog(revision: &Revision, namespace: Option<&Key>) -> String {
    with_query(CATALOG, &[("ref", revision), ("namespace", &or_empty(namespace))])
}

pub fn table(revision: &Revision, key: &Key) -> String {
    with_query(TABLE, &[("ref", revision), ("key", key)])
}

pub fn commit(revision: &Revision) -> String {
    with_query(COMMIT, &[("ref", revision)])
}

pub fn compare(source: &Revision, target: &Revision) -> String {
    with_query(COMPARE, &[("source", source), ("target", target)])
}

pub fn sign_in_then(wanted: &str) -> String {
    with_query(SIGN_IN_PATH, &[("next", &if wanted == HISTORY { "" } else { wanted })])
}
