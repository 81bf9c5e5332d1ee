//! The server's end: it starts a worker, answers it, and ends it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::{StreamExt, stream};
use morag_model::{Problem, ProblemCode, ResultColumn, RowDiff, SqlResult};
use morag_tables::{MetadataFile, RowComparison, TableFiles, Warehouse};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::Semaphore;

use crate::invalid;
use crate::process::Worker;
use crate::wire::{Ask, Frame, Job, Opened, Task};

const WORKERS: usize = 4;
const ASKS_AT_ONCE: usize = 8;
const MAX_TABLES: usize = 100;

/// For each job.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The wait for a worker counts too.
    pub time: Duration,
    pub memory_bytes: u64,
}

pub struct Engine {
    warehouse: Arc<Warehouse>,
    limits: Limits,
    workers: Semaphore,
}

/// A table that the caller may read.
pub struct OpenTable {
    pub file: Arc<MetadataFile>,
    pub files: TableFiles,
}

/// All that a worker may read.
#[derive(Default)]
struct Granted {
    tables: Vec<Arc<OpenTable>>,
    paths: HashSet<String>,
}

fn internal(cause: impl std::fmt::Display) -> Problem {
    ProblemCode::Internal.because(format!("the query's process failed: {cause}"))
}

fn lock(granted: &Mutex<Granted>) -> MutexGuard<'_, Granted> {
    granted.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub fn new(warehouse: Arc<Warehouse>, limits: Limits) -> Self {
        Self { warehouse, limits, workers: Semaphore::new(WORKERS) }
    }

    /// `open` takes the parts of a table's name. To drop the future is to cancel the query.
    pub async fn query<F: Future<Output = Result<OpenTable, Problem>>>(
        &self,
        sql: String,
        limit: usize,
        open: impl Fn(Vec<String>) -> F,
    ) -> Result<SqlResult, Problem> {
        self.run(Task::Sql(sql), limit, Granted::default(), open).await
    }

    /// `key` names the columns that tell one row from another, if any do.
    pub async fn diff_rows(
        &self,
        mut comparison: RowComparison,
        key: Vec<String>,
        limit: usize,
    ) -> Result<RowDiff, Problem> {
        let files_read = comparison.scans.iter().map(|scan| scan.files.len() as u64).sum();
        let unreadable = comparison.columns.extract_if(.., |column| {
            files_read > 0
                && column.fields.iter().flatten().any(|field| !crate::worker::is_readable(field))
        });
        comparison.left_out.extend(unreadable.map(|column| column.name).collect::<Vec<_>>());
        let columns: Vec<_> = comparison
            .columns
            .iter()
            .map(|column| {
                let kind = column.fields[1].as_ref().map(|field| &field["type"]);
                let data_type = kind
                    .and_then(|kind| kind.as_str().or(kind["type"].as_str()))
                    .unwrap_or_default()
                    .to_owned();
                ResultColumn { name: column.name.clone(), data_type }
            })
            .collect();
        let index = |name: &String| {
            let found = columns.iter().position(|column| column.name == *name);
            found.ok_or_else(|| {
                invalid(format!("the key column {name:?} is not among those compared"))
            })
        };
        let indexes = key.iter().map(index).collect::<Result<_, _>>()?;
        let (left_out, mut diff) = (std::mem::take(&mut comparison.left_out), RowDiff::default());
        if files_read > 0 {
            let paths = comparison.scans.iter().flat_map(|scan| scan.paths()).cloned().collect();
            let (task, granted) =
                (Task::Diff(comparison.into(), indexes), Granted { tables: Vec::new(), paths });
            diff = self
                .run(task, limit, granted, |_| {
                    std::future::ready(Err(internal("it asked for a table")))
                })
                .await?;
        }
        Ok(RowDiff { columns, left_out, key, files_read, ..diff })
    }

    async fn run<T: DeserializeOwned, F: Future<Output = Result<OpenTable, Problem>>>(
        &self,
        task: Task,
        limit: usize,
        granted: Granted,
        open: impl Fn(Vec<String>) -> F,
    ) -> Result<T, Problem> {
        let Limits { time, memory_bytes } = self.limits;
        let job = async {
            let _turn = self.workers.acquire().await.map_err(internal)?;
            let spill =
                tempfile::Builder::new().prefix("morag-query-").tempdir().map_err(internal)?;
            let job = Job { task, limit, memory_bytes, spill_folder: spill.path().to_owned() };
            let Worker { input, output, errors, lifeline } =
                Worker::start(spill).map_err(internal)?;
            let (granted, mut errors, mut last_words) =
                (Mutex::new(granted), errors.take(1 << 16), Vec::new());
            let talk = async {
                let _until_the_end = lifeline;
                self.converse(input, output, job, &granted, &open).await
            };
            let (outcome, _) = tokio::join!(talk, errors.read_to_end(&mut last_words));
            outcome
                .unwrap_or_else(|| Err(self.cause_of_death(&String::from_utf8_lossy(&last_words))))
        };
        let too_long = |_| {
            invalid(format!(
                "the query took longer than the limit of {} s; see --query-timeout",
                time.as_secs()
            ))
        };
        serde_json::from_value(tokio::time::timeout(time, job).await.map_err(too_long)??)
            .map_err(internal)
    }

    /// `None` if the worker has ended without a result.
    async fn converse<F: Future<Output = Result<OpenTable, Problem>>>(
        &self,
        mut input: ChildStdin,
        output: ChildStdout,
        job: Job,
        granted: &Mutex<Granted>,
        open: &impl Fn(Vec<String>) -> F,
    ) -> Option<Result<serde_json::Value, Problem>> {
        Frame::json(0, &job).write(&mut input).await.ok()?;
        let asks = stream::unfold(BufReader::new(output), |mut output| async {
            let frame = Frame::read(&mut output).await.ok()?;
            Some(((frame.id, serde_json::from_slice::<Ask>(&frame.body).ok()?), output))
        });
        let answer = |(id, ask)| async move {
            let Ask::Done(outcome) = ask else {
                let refusal = |problem| Frame { is_problem: true, ..Frame::json(id, &problem) };
                return Ok(self.answer(id, ask, granted, open).await.unwrap_or_else(refusal));
            };
            Err(outcome)
        };
        let mut answers = Box::pin(asks.map(answer).buffer_unordered(ASKS_AT_ONCE));
        loop {
            match answers.next().await? {
                // A worker that has its result stops reading.
                Ok(frame) => drop(frame.write(&mut input).await),
                Err(outcome) => return Some(outcome),
            }
        }
    }

    async fn answer<F: Future<Output = Result<OpenTable, Problem>>>(
        &self,
        id: u32,
        ask: Ask,
        granted: &Mutex<Granted>,
        open: &impl Fn(Vec<String>) -> F,
    ) -> Result<Frame, Problem> {
        match ask {
            Ask::Table(_) if lock(granted).tables.len() >= MAX_TABLES => {
                Err(invalid("a query may read at most 100 tables"))
            }
            Ask::Table(name) => {
                let table = Arc::new(open(name).await?);
                let mut granted = lock(granted);
                granted.tables.push(table.clone());
                Ok(Frame::json(
                    id,
                    &Opened {
                        table: granted.tables.len() - 1,
                        fields: table.file.fields()?.to_vec(),
                    },
                ))
            }
            Ask::Scan { table, filters } => {
                let table = lock(granted)
                    .tables
                    .get(table)
                    .cloned()
                    .ok_or_else(|| internal("it named no table"))?;
                let scan = table.file.scan(&table.files, &filters).await?;
                lock(granted).paths.extend(scan.paths().cloned());
                Ok(Frame::json(id, &scan))
            }
            Ask::Bytes { path, range } if lock(granted).paths.contains(&path) => {
                if range.end.saturating_sub(range.start) > self.limits.memory_bytes / 4 {
                    return Err(invalid(format!(
                        "{path} has a column chunk too large for the query's memory; see --query-memory"
                    )));
                }
                Ok(Frame {
                    id,
                    is_problem: false,
                    body: self.warehouse.read_bytes(&path, Some(range)).await?,
                })
            }
            Ask::Bytes { .. } | Ask::Done(_) => Err(internal("it asked for a file of no table")),
        }
    }

    fn cause_of_death(&self, last_words: &str) -> Problem {
        if last_words.contains("overflowed its stack") {
            invalid("the query is nested too deeply")
        } else if last_words.contains("memory allocation") || last_words.contains("OutOfMemory") {
            crate::worker::out_of_memory(self.limits.memory_bytes)
        } else {
            tracing::warn!(last_words, "a query's process ended without a result");
            invalid("the query engine could not run this; the server's log has the cause")
        }
    }
}
