//! Problems, in the shape and with the exception names that Iceberg clients expect.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use morag_model::{Invalid, Problem, ProblemCode};
use serde_json::{Value, json};

use crate::http::problem_response;

pub struct IcebergError(Problem);

impl From<Problem> for IcebergError {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl From<Invalid> for IcebergError {
    fn from(invalid: Invalid) -> Self {
        Self(invalid.into())
    }
}

impl IntoResponse for IcebergError {
    fn into_response(self) -> Response {
        let exception = match self.0.code {
            ProblemCode::Invalid => "BadRequestException",
            ProblemCode::Unauthenticated => "NotAuthorizedException",
            ProblemCode::Forbidden => "ForbiddenException",
            ProblemCode::NoSuchRepository => "NoSuchWarehouseException",
            ProblemCode::NoSuchRef
            | ProblemCode::NoSuchCommit
            | ProblemCode::NoSuchToken
            | ProblemCode::NoSuchRoute => "NotFoundException",
            ProblemCode::NoSuchNamespace => "NoSuchNamespaceException",
            ProblemCode::NoSuchTable => "NoSuchTableException",
            ProblemCode::AlreadyExists => "AlreadyExistsException",
            ProblemCode::NamespaceNotEmpty => "NamespaceNotEmptyException",
            ProblemCode::Conflict | ProblemCode::RefMoved => "CommitFailedException",
            ProblemCode::Unavailable => "ServiceUnavailableException",
            ProblemCode::OutcomeUnknown => "CommitStateUnknownException",
            ProblemCode::Internal => "ServiceFailureException",
        };
        problem_response(&self.0, |status| error_body(status, exception, &self.0.message))
    }
}

pub fn error_body(status: StatusCode, exception: &str, message: &str) -> Value {
    json!({"error": {"message": message, "type": exception, "code": status.as_u16()}})
}
