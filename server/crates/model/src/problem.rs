//! The one error that leaves the catalog. Each protocol maps its code once.

use crate::{Conflict, Invalid};

word_enum! {
    ProblemCode, "problem code", {
        Invalid => "invalid",
        Unauthenticated => "unauthenticated",
        Forbidden => "forbidden",
        NoSuchRepository => "no_such_repository",
        NoSuchRef => "no_such_ref",
        NoSuchCommit => "no_such_commit",
        NoSuchNamespace => "no_such_namespace",
        NoSuchTable => "no_such_table",
        NoSuchView => "no_such_view",
        NoSuchToken => "no_such_token",
        NoSuchAccount => "no_such_account",
        NoSuchGroup => "no_such_group",
        NoSuchRule => "no_such_rule",
        NoSuchRoute => "no_such_route",
        AlreadyExists => "already_exists",
        NamespaceNotEmpty => "namespace_not_empty",
        /// Nothing was written, because of `conflicts` or a failed requirement.
        Conflict => "conflict",
        /// Nothing was written, because the ref is not where the caller expected.
        RefMoved => "ref_moved",
        TooManyRequests => "too_many_requests",
        /// Nothing was written; try again.
        Unavailable => "unavailable",
        /// The write may have landed; look before retrying.
        OutcomeUnknown => "outcome_unknown",
        Internal => "internal",
    }
}

api_types! {
    #[derive(thiserror::Error)]
    #[error("{message}")]
    pub struct Problem {
        pub code: ProblemCode,
        pub message: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub conflicts: Vec<Conflict>,
    }
}

impl ProblemCode {
    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { code: self, message: message.into(), conflicts: Vec::new() }
    }
}

impl Problem {
    pub fn conflicts(conflicts: Vec<Conflict>) -> Self {
        const NAMED: usize = 10;
        let mut causes: Vec<_> = conflicts.iter().take(NAMED).map(Conflict::to_string).collect();
        if conflicts.len() > NAMED {
            causes.push(format!("and {} more", conflicts.len() - NAMED));
        }
        let message = format!("conflict, so nothing was written: {}", causes.join("; "));
        Self { code: ProblemCode::Conflict, message, conflicts }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        ProblemCode::Invalid.because(invalid.to_string())
    }
}
