//! The store's errors, as callers hear them.

use morag_model::{Problem, ProblemCode};
use morag_store::StoreError;

pub(crate) trait OrProblem<T> {
    fn or_problem(self) -> crate::Result<T>;
}

impl<T> OrProblem<T> for Result<T, StoreError> {
    fn or_problem(self) -> crate::Result<T> {
        self.map_err(problem)
    }
}

pub(crate) fn problem(error: StoreError) -> Problem {
    let code = match error {
        StoreError::Conflicts(conflicts) => return Problem::conflicts(conflicts),
        StoreError::Database(cause) => {
            // The driver's words describe the installation, so they stay in the log.
            tracing::error!(%cause, "the database failed");
            return ProblemCode::Unavailable.because("the catalog's database failed and nothing was written; the server's log has the cause");
        }
        StoreError::NoSuchRepository(_) => ProblemCode::NoSuchRepository,
        StoreError::NoSuchRef(_) => ProblemCode::NoSuchRef,
        StoreError::NoSuchCommit(_) => ProblemCode::NoSuchCommit,
        StoreError::NoSuchToken(_) => ProblemCode::NoSuchToken,
        StoreError::NoSuchAccount(_) => ProblemCode::NoSuchAccount,
        StoreError::NoSuchGroup(_) => ProblemCode::NoSuchGroup,
        StoreError::NoSuchRule(_) => ProblemCode::NoSuchRule,
        StoreError::RepositoryExists(_)
        | StoreError::AccountExists(_)
        | StoreError::GroupExists(_)
        | StoreError::RefExists(_)
        | StoreError::TokenExists(_)
        | StoreError::WouldLoseCommits(_) => ProblemCode::AlreadyExists,
        StoreError::WrongRefKind { .. }
        | StoreError::DefaultBranch(_)
        | StoreError::NotInHistory(_)
        | StoreError::NeverTheHead(_)
        | StoreError::RepeatedKey(_)
        | StoreError::LastAdministrator
        | StoreError::NotEmpty
        | StoreError::BadBackup(_)
        | StoreError::BadDatabaseUrl(_) => ProblemCode::Invalid,
        StoreError::RefMoved { .. } => ProblemCode::RefMoved,
        StoreError::Refused(_) | StoreError::Protected(_) => ProblemCode::Forbidden,
        StoreError::QueueFull(_) | StoreError::Leased(_) => ProblemCode::Unavailable,
        StoreError::OutcomeUnknown(_) => ProblemCode::OutcomeUnknown,
        StoreError::NewerRelease(_) | StoreError::Damaged(_) => ProblemCode::Internal,
    };
    code.because(error.to_string())
}
