//! The process that runs one job.

mod cells;
mod columns;
mod deletes;
mod dialect;
mod diff;
mod ledger;
mod link;
mod numbers;
mod parquet_file;
mod scan;
mod sql;

use std::sync::Arc;

use datafusion::error::DataFusionError;
use datafusion::execution::FunctionRegistry;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use morag_model::Problem;
use rustix::process::{Resource, Rlimit, setpriority_process, setrlimit};
use serde_json::{Value, json};

pub(crate) use columns::is_readable;

use crate::invalid;
use crate::wire::{Job, Task};
use link::Link;

type Result<T> = datafusion::error::Result<T>;

const MAX_SPILL_BYTES: u64 = 20 << 30;

/// For names that leave out the catalog or the schema. No key can hold it.
const UNNAMED: &str = "\0";

/// Takes a job from standard input, and ends the process when that is closed.
pub async fn work() -> std::io::Result<()> {
    // Unwinding would wait for ever on the thread that reads standard input.
    std::panic::set_hook(Box::new(|fault| {
        eprintln!("{}", fault.payload_as_str().unwrap_or_default());
        std::process::exit(1);
    }));
    let (link, job) = Link::open().await?;
    let at_most = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    // Where the system refuses one of these, the memory pool and the server's clock still hold.
    let _ = setrlimit(Resource::Data, at_most(job.memory_bytes));
    let _ = setrlimit(Resource::Core, at_most(0));
    let _ = setpriority_process(None, 10);

    let memory_bytes = job.memory_bytes;
    let outcome = run(link.clone(), job).await.map_err(|error| match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => out_of_memory(memory_bytes),
        DataFusionError::External(cause) => {
            cause.downcast_ref::<Problem>().cloned().unwrap_or_else(|| invalid(cause))
        }
        DataFusionError::SQL(cause, _) => invalid(cause),
        other => invalid(other.strip_backtrace().trim_start_matches("Error during planning: ")),
    });
    link.finish(outcome).await?;
    std::future::pending().await
}

pub(crate) fn out_of_memory(limit: u64) -> Problem {
    invalid(format!(
        "the query needs more than the limit of {} MB of memory; see --query-memory",
        limit >> 20
    ))
}

fn failure(problem: Problem) -> DataFusionError {
    DataFusionError::External(Box::new(problem))
}

async fn run(link: Arc<Link>, job: Job) -> Result<Value> {
    // Sorts and groupings go to disk beyond this. The rest is for what DataFusion does not count.
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(datafusion::execution::memory_pool::FairSpillPool::new(
            (job.memory_bytes / 3) as usize,
        )))
        .with_temp_file_path(&job.spill_folder)
        .with_max_temp_directory_size(MAX_SPILL_BYTES);
    let config = SessionConfig::new()
        .with_default_catalog_and_schema(UNNAMED, UNNAMED)
        .with_target_partitions(
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4)),
        )
        .set_bool("datafusion.sql_parser.map_string_types_to_utf8view", false)
        .set_bool("datafusion.sql_parser.parse_float_as_decimal", true);
    let mut session = SessionContext::new_with_config_rt(config, runtime.build_arc()?);
    session.register_function_rewrite(Arc::new(numbers::Exact))?;
    Ok(match job.task {
        Task::Sql(text) => json!(sql::run(&session, link, &text, job.limit).await?),
        Task::Diff(comparison, key) => {
            let ledger =
                ledger::Ledger::new(job.memory_bytes / 8, MAX_SPILL_BYTES, job.spill_folder);
            json!(diff::run(&session, link, *comparison, key, ledger, job.limit).await?)
        }
    })
}
