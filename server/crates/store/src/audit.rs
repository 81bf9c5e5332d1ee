//! The audit log. The database itself refuses to change or delete its rows.

use morag_model::{AuditEvent, AuditKind, AuditQuery, RepoName, Timestamp};

use crate::db::{Row, Transaction, sql};
use crate::{Result, Store, StoreError};

pub struct NewEvent {
    pub kind: AuditKind,
    pub actor: String,
    pub repo: Option<RepoName>,
    pub action: String,
    pub target: String,
    pub detail: String,
}

impl Transaction {
    pub(crate) async fn audit(&mut self, events: Vec<NewEvent>) -> Result<()> {
        let rows = events.into_iter().map(|event| {
            [
                Timestamp::now().into(),
                event.kind.as_str().into(),
                storable(&event.actor).as_str().into(),
                event.repo.as_ref().map_or("", RepoName::as_str).into(),
                event.action.as_str().into(),
                storable(&event.target).as_str().into(),
                storable(&event.detail).as_str().into(),
            ]
        });
        let head =
            "INSERT INTO audit_log (happened_at, kind, actor, repository, action, target, detail)";
        self.insert(head, rows.collect(), "").await
    }
}

impl Store {
    pub async fn audit(&self, event: NewEvent) -> Result<()> {
        let mut transaction = self.db().begin().await?;
        transaction.audit(vec![event]).await?;
        transaction.commit().await
    }

    /// Up to `limit` events, newest first.
    pub async fn audit_events(&self, query: &AuditQuery, limit: usize) -> Result<Vec<AuditEvent>> {
        let mut select =
            sql("SELECT * FROM audit_log WHERE id < ").value(query.before.unwrap_or(i64::MAX));
        for (condition, text) in [
            (" AND repository = ", query.repo.as_ref().map(RepoName::as_str)),
            (" AND kind = ", query.kind.map(AuditKind::as_str)),
            (" AND actor = ", query.actor.as_deref()),
        ] {
            if let Some(text) = text {
                select = select.push(condition).value(storable(text).as_str());
            }
        }
        if query.kind.is_some_and(|kind| kind != AuditKind::Ref) {
            // This lets the database use the index that leaves out commits.
            select = select.push(" AND kind <> 'ref'");
        }
        for (condition, time) in
            [(" AND happened_at >= ", query.since), (" AND happened_at <= ", query.until)]
        {
            if let Some(time) = time {
                select = select.push(condition).value(time);
            }
        }
        if let Some(text) = &query.text {
            let pattern = format!(
                "%{}%",
                storable(text).replace('!', "!!").replace('%', "!%").replace('_', "!_")
            );
            select = select
                .push(" AND lower(action || ' ' || target || ' ' || detail) LIKE lower(")
                .value(pattern.as_str())
                .push(") ESCAPE '!'");
        }
        let select =
            select.push(" ORDER BY id DESC LIMIT ").value(i64::try_from(limit).unwrap_or(i64::MAX));
        self.db().fetch(select).await?.iter().map(event_from).collect()
    }
}

/// PostgreSQL cannot store a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

fn event_from(row: &Row) -> Result<AuditEvent> {
    let repo = Some(row.get::<String>("repository")?).filter(|name| !name.is_empty());
    Ok(AuditEvent {
        id: row.get("id")?,
        time: row.time("happened_at")?,
        kind: row.parse("kind")?,
        actor: row.get("actor")?,
        repo: repo.map(|name| name.parse()).transpose().map_err(StoreError::damaged)?,
        action: row.get("action")?,
        target: row.get("target")?,
        detail: row.get("detail")?,
    })
}
