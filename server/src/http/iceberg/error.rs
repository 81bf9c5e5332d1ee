//! Problems, in the shape and with the exception names that Iceberg clients expect.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use morag_model::{Invalid, Problem, ProblemCode};
use serde_json::{Value, json};

use crate::http::problem_response;

pub struct IcebergError {
    problem: Problem,
    /// The name for `ProblemCode::Invalid`.
    invalid_as: &'static str,
}

impl IcebergError {
    /// For a fault after a commit has landed. Any other status would invite the client to delete its files.
    pub fn after_commit(self) -> Self {
        let cause = format!(
            "the request has been carried out, but its result cannot be shown: {}",
            self.problem
        );
        ProblemCode::OutcomeUnknown.because(cause).into()
    }

    /// Java's callers expect a bad view to be reported as its own catalogs do it.
    pub fn about_a_view(problem: Problem) -> Self {
        Self { problem, invalid_as: "IllegalArgumentException" }
    }
}

impl From<Problem> for IcebergError {
    fn from(problem: Problem) -> Self {
        Self { problem, invalid_as: "BadRequestException" }
    }
}

impl From<Invalid> for IcebergError {
    fn from(invalid: Invalid) -> Self {
        Problem::from(invalid).into()
    }
}

impl IntoResponse for IcebergError {
    fn into_response(self) -> Response {
        let exception = match self.problem.code {
            ProblemCode::Invalid => self.invalid_as,
            ProblemCode::Unauthenticated => "NotAuthorizedException",
            ProblemCode::Forbidden => "ForbiddenException",
            ProblemCode::NoSuchRepository => "NoSuchWarehouseException",
            ProblemCode::NoSuchRef
            | ProblemCode::NoSuchCommit
            | ProblemCode::NoSuchToken
            | ProblemCode::NoSuchAccount
            | ProblemCode::NoSuchGroup
            | ProblemCode::NoSuchRule
            | ProblemCode::NoSuchRoute => "NotFoundException",
            ProblemCode::NoSuchNamespace => "NoSuchNamespaceException",
            ProblemCode::NoSuchTable => "NoSuchTableException",
            ProblemCode::NoSuchView => "NoSuchViewException",
            ProblemCode::AlreadyExists => "AlreadyExistsException",
            ProblemCode::NamespaceNotEmpty => "NamespaceNotEmptyException",
            ProblemCode::Conflict | ProblemCode::RefMoved => "CommitFailedException",
            ProblemCode::TooManyRequests => "SlowDownException",
            ProblemCode::Unavailable => "ServiceUnavailableException",
            ProblemCode::OutcomeUnknown => "CommitStateUnknownException",
            ProblemCode::Internal => "ServiceFailureException",
        };
        problem_response(&self.problem, |status| {
            error_body(status, exception, &self.problem.message)
        })
    }
}

pub fn error_body(status: StatusCode, exception: &str, message: &str) -> Value {
    json!({"error": {"message": message, "type": exception, "code": status.as_u16()}})
}
