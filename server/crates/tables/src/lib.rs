//! What is inside a table or a view: Iceberg metadata, and the storage that holds it.
//!
//! The metadata types here keep every field that they do not interpret. Those of the
//! `iceberg` crate drop such fields, and refuse some of format 3's column types.

mod area;
mod column_history;
mod foreign;
pub mod location;
mod manifest;
mod schema;
mod storage;
mod table;
mod view;
mod warehouse;

pub use area::TableArea;
pub use foreign::pointer_to;
pub use manifest::TableFiles;
pub use storage::s3::{
    Effect, ObjectRequest, Reach, S3, S3Settings, SignRequest, SignedRequest, TemporaryKeys,
};
pub use table::diff::{Compared, ComparedColumn, RowComparison, partition_changes};
pub use table::merge::{MergedTable, merge};
pub use table::report::FileQuestion;
pub use table::scan::{DeleteForm, Filter, Limit, Scan, ScanDelete, ScanFile};
pub use table::{MetadataFile, Presentation, TableChange, TableDefinition, describe};
pub use view::{ViewChange, ViewDefinition, ViewFile};
pub use warehouse::{Warehouse, Writable};

use morag_model::{Problem, ProblemCode, Properties, Timestamp};

/// The fields of a JSON object that Morag passes on without reading them.
type OtherFields = serde_json::Map<String, serde_json::Value>;

/// In an update, the ID of what an earlier update of the same commit has added.
const LAST_ADDED: i32 = -1;

fn invalid(cause: impl ToString) -> Problem {
    ProblemCode::Invalid.because(cause.to_string())
}

/// In the words of Iceberg's own servers, which clients' tests and runbooks look for.
fn requirement_failed(cause: impl std::fmt::Display) -> Problem {
    ProblemCode::Conflict.because(format!("Requirement failed: {cause}"))
}

/// The engine that the summary of a snapshot or a view version names.
fn engine_in(summary: &Properties) -> Option<String> {
    let said = |name| summary.get(name).map(String::as_str);
    // Older Trinos give only their query's ID.
    let name = said("engine-name").or(said("trino_query_id").and(Some("trino")))?;
    let words: Vec<_> = [name].into_iter().chain(said("engine-version")).collect();
    Some(words.join(" ").chars().take(200).collect())
}

fn now_ms() -> i64 {
    Timestamp::now().micros() / 1000
}

/// One more than the highest of `ids`, and at least `first`.
fn next_id(ids: impl Iterator<Item = i32>, first: i32) -> Result<i32, Problem> {
    let next = ids.max().map_or(Some(first), |highest| highest.checked_add(1));
    next.map(|next| next.max(first)).ok_or_else(|| invalid("there are no IDs left"))
}

/// The ID that an update means, if `exists` knows it.
fn resolve_id(
    what: &str,
    id: i32,
    last_added: Option<i32>,
    exists: impl FnOnce(i32) -> bool,
) -> Result<i32, Problem> {
    let id = match (id, last_added) {
        (LAST_ADDED, None) => return Err(invalid(format!("the commit has added no {what}"))),
        (LAST_ADDED, Some(added)) => added,
        _ => id,
    };
    exists(id).then_some(id).ok_or_else(|| invalid(format!("there is no {what} {id}")))
}
