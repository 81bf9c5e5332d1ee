//! Branches and tags. A ref moves only while its row is locked, in the
//! transaction that also writes its reflog.

use morag_model::{CommitId, RefAction, RefKind, RefName, Reference, Timestamp};

use crate::db::{Row, Statement, Transaction, sql};
use crate::lease::Lease;
use crate::reflog::Movement;
use crate::{Repo, Result, StoreError};

impl Repo {
    pub async fn reference(&self, name: &RefName) -> Result<Reference> {
        only_ref(&self.store().db().fetch(self.select_ref(name)).await?, name)
    }

    /// Up to `limit` refs that follow `after`, by name.
    pub async fn refs(&self, after: Option<&RefName>, limit: usize) -> Result<Vec<Reference>> {
        let select =
            sql("SELECT * FROM refs WHERE repository_id = $1 AND name > $2 ORDER BY name LIMIT $3")
                .bind(self.id())
                .bind(after.map_or("", RefName::as_str))
                .bind(i64::try_from(limit).unwrap_or(i64::MAX));
        self.store().db().fetch(select).await?.iter().map(reference_from).collect()
    }

    pub async fn create_ref(
        &self,
        name: &RefName,
        kind: RefKind,
        head: CommitId,
        actor: &str,
    ) -> Result<Reference> {
        self.history().commit_node(head).await?;
        let mut transaction = self.store().db().begin().await?;
        let created =
            self.insert_ref(&mut transaction, name, kind, Movement::creation(head, actor)).await?;
        transaction.commit().await?;
        Ok(created)
    }

    /// Points the ref at any commit, if it is still at `expected`.
    pub async fn reset_ref(
        &self,
        name: &RefName,
        kind: RefKind,
        expected: CommitId,
        head: CommitId,
        actor: &str,
    ) -> Result<Reference> {
        self.history().commit_node(head).await?;
        let mut transaction = self.store().db().begin().await?;
        let current = self.lock_ref(&mut transaction, name, kind).await?;
        require_unprotected(&current)?;
        require_head(name, current.head, Some(expected))?;
        let movement = Movement::now(RefAction::Reset, Some(expected), Some(head), actor);
        let moved = Reference { head, updated_at: movement.time, ..current };
        self.move_ref(&mut transaction, name, kind, vec![movement]).await?;
        transaction.commit().await?;
        Ok(moved)
    }

    /// Returns the ref as it was. Its commits stay, and the reflog names its head.
    pub async fn delete_ref(
        &self,
        name: &RefName,
        kind: RefKind,
        expected: Option<CommitId>,
        actor: &str,
    ) -> Result<Reference> {
        let mut transaction = self.store().db().begin().await?;
        let current = self.lock_ref(&mut transaction, name, kind).await?;
        if *name == self.info().default_branch {
            return Err(StoreError::DefaultBranch(name.clone()));
        }
        require_unprotected(&current)?;
        require_head(name, current.head, expected)?;
        let delete = sql("DELETE FROM refs WHERE repository_id = $1 AND name = $2");
        transaction.run(delete.bind(self.id()).bind(name.as_str())).await?;
        let movement = Movement::now(RefAction::Delete, Some(current.head), None, actor);
        self.log_movements(&mut transaction, name, kind, vec![movement]).await?;
        transaction.commit().await?;
        Ok(current)
    }

    pub(crate) async fn insert_ref(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
        kind: RefKind,
        movement: Movement,
    ) -> Result<Reference> {
        let is_protected = self.protects(transaction, name).await? && kind == RefKind::Branch;
        let insert =
            sql("INSERT INTO refs (repository_id, name, kind, head, updated_at, is_protected) \
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING *")
            .bind(self.id())
            .bind(name.as_str())
            .bind(kind.as_str())
            .bind(movement.new_head)
            .bind(movement.time)
            .bind(is_protected);
        let rows = transaction.run(insert).await?;
        let created =
            reference_from(rows.first().ok_or_else(|| StoreError::RefExists(name.clone()))?)?;
        self.log_movements(transaction, name, kind, vec![movement]).await?;
        Ok(created)
    }

    pub(crate) async fn lock_ref(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
        wanted: RefKind,
    ) -> Result<Reference> {
        of_kind(only_ref(&transaction.lock(self.select_ref(name)).await?, name)?, wanted)
    }

    pub(crate) async fn lock_branch(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
    ) -> Result<(Reference, Lease)> {
        let rows = transaction.lock(self.select_ref(name)).await?;
        Ok((of_kind(only_ref(&rows, name)?, RefKind::Branch)?, Lease::of(&rows[0])?))
    }

    /// Swaps the head from where the first movement starts to where the last ends.
    pub(crate) async fn move_ref(
        &self,
        transaction: &mut Transaction,
        name: &RefName,
        kind: RefKind,
        movements: Vec<Movement>,
    ) -> Result<()> {
        let update = sql("UPDATE refs SET head = $1, updated_at = $2 \
            WHERE repository_id = $3 AND name = $4 AND head = $5 RETURNING name")
        .bind(movements.last().and_then(|last| last.new_head))
        .bind(movements.last().map_or_else(Timestamp::now, |last| last.time))
        .bind(self.id())
        .bind(name.as_str())
        .bind(movements.first().and_then(|first| first.old_head));
        if transaction.run(update).await?.is_empty() {
            return Err(StoreError::damaged(format!("{name} moved while it was locked")));
        }
        self.log_movements(transaction, name, kind, movements).await
    }

    fn select_ref(&self, name: &RefName) -> Statement {
        sql("SELECT * FROM refs WHERE repository_id = $1 AND name = $2")
            .bind(self.id())
            .bind(name.as_str())
    }
}

pub(crate) fn require_unprotected(current: &Reference) -> Result<()> {
    if current.is_protected { Err(StoreError::Protected(current.name.clone())) } else { Ok(()) }
}

pub(crate) fn require_head(
    name: &RefName,
    actual: CommitId,
    expected: Option<CommitId>,
) -> Result<()> {
    match expected {
        Some(expected) if expected != actual => {
            Err(StoreError::RefMoved { name: name.clone(), expected, actual })
        }
        _ => Ok(()),
    }
}

fn of_kind(current: Reference, wanted: RefKind) -> Result<Reference> {
    if current.kind != wanted {
        return Err(StoreError::WrongRefKind { name: current.name, actual: current.kind, wanted });
    }
    Ok(current)
}

fn only_ref(rows: &[Row], name: &RefName) -> Result<Reference> {
    reference_from(rows.first().ok_or_else(|| StoreError::NoSuchRef(name.clone()))?)
}

fn reference_from(row: &Row) -> Result<Reference> {
    Ok(Reference {
        name: row.parse("name")?,
        kind: row.parse("kind")?,
        head: CommitId(row.hash("head")?),
        is_protected: row.get("is_protected")?,
        updated_at: row.time("updated_at")?,
    })
}
