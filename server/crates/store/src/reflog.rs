//! The record of every ref movement, which outlives the ref.

use morag_model::{AuditKind, CommitId, RefAction, RefKind, RefName, ReflogEntry, Timestamp};

use crate::db::{Row, Transaction, sql};
use crate::{NewEvent, Repo, Result};

pub(crate) struct Movement {
    pub action: RefAction,
    pub old_head: Option<CommitId>,
    pub new_head: Option<CommitId>,
    pub actor: String,
    pub time: Timestamp,
    pub reason: Option<String>,
}

impl Movement {
    pub fn creation(head: CommitId, actor: &str) -> Self {
        Self::now(RefAction::Create, None, Some(head), actor)
    }

    pub fn now(
        action: RefAction,
        old_head: Option<CommitId>,
        new_head: Option<CommitId>,
        actor: &str,
    ) -> Self {
        Self {
            action,
            old_head,
            new_head,
            actor: actor.to_owned(),
            time: Timestamp::now(),
            reason: None,
        }
    }

    fn detail(&self) -> String {
        let ends = [("from", self.old_head), ("to", self.new_head)].into_iter();
        let heads: Vec<_> =
            ends.filter_map(|(word, head)| Some(format!("{word} {}", head?.short()))).collect();
        let reason =
            self.reason.as_ref().map(|reason| format!("; reason: {reason}")).unwrap_or_default();
        format!("{}{reason}", heads.join(" "))
    }
}

impl Repo {
    /// Up to `limit` movements of the ref, newest first, below sequence number `before`.
    pub async fn reflog(
        &self,
        name: &RefName,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<ReflogEntry>> {
        let select =
            sql("SELECT * FROM reflog WHERE repository_id = $1 AND name = $2 AND id < $3 \
            ORDER BY id DESC LIMIT $4")
            .bind(self.id())
            .bind(name.as_str())
            .bind(before.unwrap_or(i64::MAX))
            .bind(i64::try_from(limit).unwrap_or(i64::MAX));
        self.store().db().fetch(select).await?.iter().map(entry_from).collect()
    }

    /// The refs, deleted ones included, whose head has ever been `commit`, the earliest first.
    pub async fn refs_once_at(&self, commit: CommitId) -> Result<Vec<RefName>> {
        let select =
            sql("SELECT name FROM reflog WHERE repository_id = $1 AND new_head = $2 ORDER BY id");
        let rows = self.store().db().fetch(select.bind(self.id()).bind(commit)).await?;
        rows.iter().map(|row| row.parse("name")).collect()
    }

    /// Up to `limit` movements since `time` by which a ref took over others' work: all but plain commits.
    pub async fn handovers_since(&self, time: Timestamp, limit: usize) -> Result<Vec<ReflogEntry>> {
        let select = sql("SELECT * FROM reflog WHERE repository_id = $1 AND moved_at >= $2 \
            AND action <> 'commit' LIMIT $3");
        let select =
            select.bind(self.id()).bind(time).bind(i64::try_from(limit).unwrap_or(i64::MAX));
        self.store().db().fetch(select).await?.iter().map(entry_from).collect()
    }

    /// Up to `limit` commits since `time` that are reverts or rollbacks, newest first.
    pub async fn undos_since(&self, time: Timestamp, limit: usize) -> Result<Vec<CommitId>> {
        let select =
            sql("SELECT new_head FROM reflog WHERE repository_id = $1 AND moved_at >= $2 \
            AND action IN ('revert', 'rollback') ORDER BY moved_at DESC LIMIT $3");
        let select =
            select.bind(self.id()).bind(time).bind(i64::try_from(limit).unwrap_or(i64::MAX));
        let rows = self.store().db().fetch(select).await?;
        rows.iter().map(|row| row.hash("new_head").map(CommitId)).collect()
    }

    /// Up to `limit` deletions of refs that have not come back, newest first, below sequence number `before`.
    pub async fn deletions(&self, before: Option<i64>, limit: usize) -> Result<Vec<ReflogEntry>> {
        let select = sql("SELECT * FROM reflog AS gone \
            WHERE repository_id = $1 AND action = 'delete' AND id < $2 AND NOT EXISTS ( \
                SELECT 1 FROM reflog WHERE repository_id = $1 AND name = gone.name AND id > gone.id) \
            ORDER BY id DESC LIMIT $3")
        .bind(self.id())
        .bind(before.unwrap_or(i64::MAX))
        .bind(i64::try_from(limit).unwrap_or(i64::MAX));
        self.store().db().fetch(select).await?.iter().map(entry_from).collect()
    }

    pub(crate) async fn log_movements(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
        kind: RefKind,
        movements: Vec<Movement>,
    ) -> Result<()> {
        let events = movements.iter().map(|movement| NewEvent {
            kind: AuditKind::Ref,
            actor: movement.actor.clone(),
            repo: Some(self.info().name.clone()),
            action: movement.action.as_str().replace('_', "-"),
            target: format!("{kind} {name}"),
            detail: movement.detail(),
        });
        transaction.audit(events.collect()).await?;
        let head = "INSERT INTO reflog (repository_id, name, kind, action, old_head, new_head, actor, moved_at)";
        let rows = movements.into_iter().map(|movement| {
            [
                self.id().into(),
                name.as_str().into(),
                kind.as_str().into(),
                movement.action.as_str().into(),
                movement.old_head.into(),
                movement.new_head.into(),
                movement.actor.as_str().into(),
                movement.time.into(),
            ]
        });
        transaction.insert(head, rows.collect(), "").await
    }
}

fn entry_from(row: &Row) -> Result<ReflogEntry> {
    Ok(ReflogEntry {
        sequence: row.get("id")?,
        name: row.parse("name")?,
        kind: row.parse("kind")?,
        action: row.parse("action")?,
        old_head: row.optional_commit("old_head")?,
        new_head: row.optional_commit("new_head")?,
        actor: row.get("actor")?,
        time: row.time("moved_at")?,
    })
}
