//! Letting clients at a table's files on S3, with no more rights than they have on the ref.
//!
//! Branches share a table's folder. So nothing here deletes, vended keys write only in a
//! folder that is new, and a signature writes only a file that is new.

mod signing;
mod vending;
mod writer;

use morag_model::{ContentId, Key, Problem, ProblemCode, Revision};
use morag_store::Sharing;
use morag_tables::location::{is_on_s3, normal};
use morag_tables::{MetadataFile, S3, Writable};

pub use vending::Vended;
pub use writer::{PrivateWriter, Writer};

use crate::namespaces::new_id;
use crate::{OpenRepo, Result, Table};

/// What a client says of an earlier load. It is not trusted.
#[derive(Default)]
pub struct Ticket {
    pub writer: Option<Writer>,
    /// The location of a table that no commit has created yet.
    pub staged_at: Option<String>,
}

impl OpenRepo {
    /// The store, if the table lies on S3.
    pub fn s3_of(&self, table: &impl Writable) -> Option<&S3> {
        self.warehouse.s3().filter(|_| is_on_s3(table.home()))
    }

    fn require_s3(&self) -> Result<&S3> {
        self.warehouse
            .s3()
            .ok_or_else(|| ProblemCode::Invalid.because("this server keeps no tables on S3"))
    }

    /// Refuses a tag and a hash too.
    async fn require_writer(&self, revision: &Revision, key: &Key) -> Result<()> {
        let permit = self.permit_entries(revision, [key]).map_err(as_forbidden)?;
        self.head_for(&permit).await.map(drop).map_err(as_forbidden)
    }

    /// The private folder of a staged table, at a location that is still free.
    async fn staged_folder(
        &self,
        revision: &Revision,
        key: &Key,
        ticket: &Ticket,
        absent: Problem,
    ) -> Result<String> {
        let (Some(writer), Some(location), ProblemCode::NoSuchTable) =
            (&ticket.writer, &ticket.staged_at, absent.code)
        else {
            return Err(absent);
        };
        self.require_writer(revision, key).await?;
        let location = normal(&self.area().admit(location)?).unwrap_or_default();
        self.require_free(key, &new_id()?, &location).await?;
        Ok(self.private_folder(&location, writer))
    }

    /// Binds the locations that the table's metadata names, and returns those that are its own.
    pub(crate) async fn own_claims(&self, key: &Key, table: &Table) -> Result<Vec<String>> {
        let Some(id) = &table.id else { return Ok(Vec::new()) };
        self.claims_of(key, id, &table.file).await
    }

    pub(crate) async fn claims_of(
        &self,
        key: &Key,
        id: &ContentId,
        file: &MetadataFile,
    ) -> Result<Vec<String>> {
        let mut own = Vec::new();
        for location in [file.home()].into_iter().chain(file.data_folder()) {
            own.extend(unless_refused(
                self.require_bound(key, id, normal(location), Sharing::None).await,
            )?);
        }
        Ok(own)
    }
}

fn as_forbidden(problem: Problem) -> Problem {
    match problem.code {
        ProblemCode::Invalid => ProblemCode::Forbidden.because(problem.message),
        _ => problem,
    }
}

/// `None` for a refusal; a failure stays one.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(problem) if matches!(problem.code, ProblemCode::Forbidden | ProblemCode::Invalid) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}
