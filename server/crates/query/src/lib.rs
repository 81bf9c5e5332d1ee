//! Reading rows: SQL and row diffs, the first with DataFusion.
//!
//! Each job runs in a process of its own, which has no credentials and gets every byte from
//! the server. A query can then exhaust its memory or be killed, and the catalog goes on.

mod process;
mod statement;
mod supervisor;
mod wire;
mod worker;

pub use statement::{Parsed, Statement};
pub use supervisor::{Engine, Limits, OpenTable};
pub use worker::work;

/// The hidden subcommand with which the server starts its own binary. It must call [`work`].
pub const WORKER_COMMAND: &str = "query-worker";

fn invalid(cause: impl ToString) -> morag_model::Problem {
    morag_model::ProblemCode::Invalid.because(cause.to_string())
}
