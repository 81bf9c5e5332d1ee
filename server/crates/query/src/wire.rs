//! What the server and a worker say to each other. Both are the same binary.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use morag_model::Problem;
use morag_tables::{Filter, RowComparison};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The server's first message.
#[derive(Deserialize, Serialize)]
pub struct Job {
    pub task: Task,
    /// Of rows to return.
    pub limit: usize,
    pub memory_bytes: u64,
    pub spill_folder: PathBuf,
}

#[derive(Deserialize, Serialize)]
pub enum Task {
    Sql(String),
    /// With the indexes of the key's columns.
    Diff(Box<RowComparison>, Vec<usize>),
}

#[derive(Deserialize, Serialize)]
pub enum Ask {
    /// By the parts of its name. The answer is an `Opened`.
    Table(Vec<String>),
    /// The answer is a `Scan`.
    Scan { table: usize, filters: Vec<Filter> },
    /// Of a file that a scan has named.
    Bytes { path: String, range: Range<u64> },
    /// It gets no answer.
    Done(Result<Value, Problem>),
}

#[derive(Deserialize, Serialize)]
pub struct Opened {
    pub table: usize,
    pub fields: Vec<Value>,
}

pub struct Frame {
    /// An answer has its question's.
    pub id: u32,
    /// If so, the body is a `Problem`.
    pub is_problem: bool,
    pub body: bytes::Bytes,
}

impl Frame {
    pub fn json(id: u32, value: &impl Serialize) -> Self {
        Self { id, is_problem: false, body: serde_json::to_vec(value).unwrap_or_default().into() }
    }

    pub async fn read(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let (id, is_problem, length) =
            (from.read_u32().await?, from.read_u8().await? != 0, from.read_u32().await?);
        let mut body = vec![0; length as usize];
        from.read_exact(&mut body).await?;
        Ok(Self { id, is_problem, body: body.into() })
    }

    pub async fn write(&self, to: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let length = u32::try_from(self.body.len()).map_err(io::Error::other)?;
        to.write_all(
            &[&self.id.to_be_bytes()[..], &[self.is_problem.into()], &length.to_be_bytes()]
                .concat(),
        )
        .await?;
        to.write_all(&self.body).await?;
        to.flush().await
    }
}
