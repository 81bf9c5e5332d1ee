//! The audit log, which is only ever added to.

use crate::{RepoName, Timestamp};

word_enum! {
    AuditKind, "kind of event", {
        /// A branch or a tag has moved.
        Ref => "ref",
        Admin => "admin",
        SignIn => "sign-in",
        Denial => "denial",
    }
}

api_types! {
    pub struct AuditEvent {
        /// Increases with every event.
        pub id: i64,
        pub time: Timestamp,
        pub kind: AuditKind,
        pub actor: String,
        /// Absent for the installation's own events.
        pub repo: Option<RepoName>,
        /// Such as `merge` or `revoke-token`.
        pub action: String,
        /// What it was done to.
        pub target: String,
        pub detail: String,
    }

    /// Newest first.
    pub struct AuditPage {
        pub events: Vec<AuditEvent>,
        /// Pass as `before` for the next page.
        pub next: Option<i64>,
    }

    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct AuditQuery {
        /// Only the installation's administrators may leave it out.
        pub repo: Option<RepoName>,
        pub kind: Option<AuditKind>,
        pub actor: Option<String>,
        /// Part of the action, the target or the detail, in any case.
        pub text: Option<String>,
        pub since: Option<Timestamp>,
        pub until: Option<Timestamp>,
        pub before: Option<i64>,
        pub limit: Option<usize>,
    }
}
