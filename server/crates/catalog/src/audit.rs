//! Reading the audit log, and recording denials in it.

use std::cell::RefCell;
use std::time::Duration;

use morag_model::{AuditKind, AuditPage, AuditQuery, RepoName, Role};
use morag_store::NewEvent;

use crate::errors::OrProblem;
use crate::{Caller, Catalog, Result};

/// A client that retries in a loop must not fill the log.
const REPEATS_ARE_ONE_DENIAL: Duration = Duration::from_secs(10);

/// Who has made a request, and in which repository.
#[derive(Default)]
pub struct Witness {
    actor: Option<String>,
    repo: Option<RepoName>,
}

tokio::task_local! {
    /// Some refusals are only questions that the catalog asks itself, so it is the
    /// protocol that knows which one a request has ended in, and the catalog who made it.
    static WITNESS: RefCell<Witness>;
}

pub async fn witnessed<T>(request: impl Future<Output = T>) -> (T, Witness) {
    WITNESS.scope(RefCell::default(), async { (request.await, WITNESS.with(RefCell::take)) }).await
}

pub(crate) fn witness(caller: &Caller, repo: Option<&RepoName>) {
    let seen = Witness { actor: Some(caller.name().to_owned()), repo: repo.cloned() };
    // Outside `witnessed`, no one is asking.
    let _ = WITNESS.try_with(|witness| witness.replace(seen));
}

/// A refused request can be of any length.
fn shortened(text: &str) -> String {
    const MAX_CHARS: usize = 8000;
    text.chars().take(MAX_CHARS).chain(text.chars().nth(MAX_CHARS).map(|_| '…')).collect()
}

impl Catalog {
    /// `request` is its method and path.
    pub async fn record_denial(
        &self,
        Witness { actor, repo }: Witness,
        request: &str,
        cause: &str,
    ) {
        if let Some(actor) = actor {
            self.deny(&actor, repo.as_ref(), "forbidden", request, cause).await;
        }
    }

    pub(crate) async fn deny(
        &self,
        actor: &str,
        repo: Option<&RepoName>,
        action: &str,
        target: &str,
        cause: &str,
    ) {
        if self.recent.is_first((actor, repo, target, cause), REPEATS_ARE_ONE_DENIAL) {
            let [actor, action, target, detail] = [actor, action, target, cause].map(shortened);
            self.record(NewEvent {
                kind: AuditKind::Denial,
                actor,
                repo: repo.cloned(),
                action,
                target,
                detail,
            })
            .await;
        }
    }

    /// For a refusal, which stands whether or not it can be recorded.
    pub(crate) async fn record(&self, event: NewEvent) {
        if let Err(error) = self.store.audit(event).await {
            tracing::error!(%error, "could not write to the audit log");
        }
    }

    pub async fn audit_log(
        &self,
        caller: &Caller,
        mut query: AuditQuery,
        limit: usize,
    ) -> Result<AuditPage> {
        match &query.repo {
            Some(name) if !caller.is_administrator() => {
                let repo = self.open(caller.clone(), name).await?;
                repo.require_admin()?;
                // The log names refs and tables.
                repo.policy.require_everywhere(Role::Reader)?;
                // An earlier repository may have had the same name.
                query.since = query.since.max(Some(repo.info().created_at));
            }
            _ => caller.require_administrator()?,
        }
        let mut events =
            self.store.audit_events(&query, limit.saturating_add(1)).await.or_problem()?;
        let has_more = events.len() > limit;
        events.truncate(limit);
        Ok(AuditPage { next: events.last().filter(|_| has_more).map(|last| last.id), events })
    }
}
