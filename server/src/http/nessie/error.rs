//! Errors in Nessie's shape. Clients dispatch on `errorCode`, and some on the
//! start of a message, which is why a few messages here have Nessie's wording.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use morag_model::{CommitId, Invalid, Key, Problem, ProblemCode, RefName};
use serde_json::{Value, json};

use super::wire;
use crate::http::problem_response;

pub struct NessieError(Box<Refusal>);

struct Refusal {
    problem: Problem,
    code: &'static str,
    details: Option<Value>,
    /// Only where Nessie has a status that no `ProblemCode` maps to.
    status: Option<StatusCode>,
}

impl From<Problem> for NessieError {
    fn from(problem: Problem) -> Self {
        let code = match problem.code {
            ProblemCode::Invalid => "BAD_REQUEST",
            ProblemCode::Forbidden => "FORBIDDEN",
            ProblemCode::NoSuchRef | ProblemCode::NoSuchCommit => "REFERENCE_NOT_FOUND",
            ProblemCode::NoSuchTable | ProblemCode::NoSuchView => "CONTENT_NOT_FOUND",
            ProblemCode::NoSuchNamespace => "NAMESPACE_NOT_FOUND",
            ProblemCode::AlreadyExists => "REFERENCE_ALREADY_EXISTS",
            ProblemCode::NamespaceNotEmpty => "NAMESPACE_NOT_EMPTY",
            ProblemCode::Conflict | ProblemCode::RefMoved => "REFERENCE_CONFLICT",
            ProblemCode::TooManyRequests => "TOO_MANY_REQUESTS",
            ProblemCode::Unavailable => "SERVICE_UNAVAILABLE",
            ProblemCode::Unauthenticated
            | ProblemCode::NoSuchRepository
            | ProblemCode::NoSuchToken
            | ProblemCode::NoSuchAccount
            | ProblemCode::NoSuchGroup
            | ProblemCode::NoSuchRule
            | ProblemCode::NoSuchRoute
            | ProblemCode::OutcomeUnknown
            | ProblemCode::Internal => "UNKNOWN",
        };
        let conflicts: Vec<_> = problem.conflicts.iter().map(wire::conflict).collect();
        let details = (!conflicts.is_empty())
            .then(|| json!({"type": "REFERENCE_CONFLICTS", "conflicts": conflicts}));
        Self(Box::new(Refusal { problem, code, details, status: None }))
    }
}

impl From<Invalid> for NessieError {
    fn from(invalid: Invalid) -> Self {
        Problem::from(invalid).into()
    }
}

pub fn bad_request(cause: impl Into<String>) -> NessieError {
    ProblemCode::Invalid.because(cause).into()
}

impl NessieError {
    pub fn unsupported_media_type(cause: &str) -> Self {
        let mut error = bad_request(cause);
        (error.0.code, error.0.status) =
            ("UNSUPPORTED_MEDIA_TYPE", Some(StatusCode::UNSUPPORTED_MEDIA_TYPE));
        error
    }

    /// Names the key that a problem with a table or a namespace is about.
    pub fn about(problem: Problem, key: &Key) -> Self {
        let mut error = Self::from(problem);
        match error.0.problem.code {
            ProblemCode::AlreadyExists => error.0.code = "NAMESPACE_ALREADY_EXISTS",
            ProblemCode::NoSuchTable
            | ProblemCode::NoSuchView
            | ProblemCode::NoSuchNamespace
            | ProblemCode::NamespaceNotEmpty => {}
            _ => return error,
        }
        error.0.details = Some(json!({"type": "CONTENT_KEY", "contentKey": wire::key(key)}));
        error
    }

    /// For an assignment or a deletion that was to find the ref at `expected`.
    pub fn moving(problem: Problem, name: &RefName, expected: CommitId) -> Self {
        let mut error = Self::from(problem);
        if error.0.problem.code == ProblemCode::RefMoved {
            let message = format!(
                "Named-reference '{name}' is not at expected hash '{expected}': {}",
                error.0.problem
            );
            let conflict = json!({"conflictType": "UNEXPECTED_HASH", "message": message});
            error.0.details = Some(json!({"type": "REFERENCE_CONFLICTS", "conflicts": [conflict]}));
            error.0.problem.message = message;
        }
        error
    }

    pub fn respond(self, with_details: bool) -> Response {
        let Refusal { problem, code, details, status } = *self.0;
        let body = |status: StatusCode| {
            let mut body = json!({
                "status": status.as_u16(),
                "reason": status.canonical_reason(),
                "message": problem.message,
                "errorCode": code,
                "serverStackTrace": null,
            });
            if let Some(details) = details.filter(|_| with_details) {
                body["errorDetails"] = details;
            }
            body
        };
        match status {
            Some(status) => (status, Json(body(status))).into_response(),
            None => problem_response(&problem, body),
        }
    }
}
