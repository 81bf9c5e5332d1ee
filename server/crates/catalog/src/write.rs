//! The one path by which a commit is made.

use std::sync::Arc;

use morag_model::{
    Change, CommitId, CommitMeta, Conflict, Problem, ProblemCode, RefKind, Revision, WriteReport,
};
use morag_store::{Edit, StoreError, Write, Written};
use morag_tables::MetadataFile;

use crate::counters::CounterCheck;
use crate::errors::{OrProblem, problem};
use crate::policy::{Scope, WritePermit};
use crate::resolve::Resolved;
use crate::{OpenRepo, Result};

const RETRIES: usize = 20;
const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// An edit that the caller has a permit for.
pub(crate) struct Proposal {
    pub permit: WritePermit,
    pub edit: Edit,
    /// What the caller may read where the new values come from. Without this
    /// check, a merge could copy a hidden table to a branch where it shows.
    pub source_scope: Scope,
    pub message: String,
    pub expected_head: Option<CommitId>,
}

impl OpenRepo {
    pub(crate) async fn carry_out(&self, proposal: Proposal) -> Result<WriteReport> {
        let Proposal { permit, edit, source_scope, message, expected_head } = proposal;
        check_message(&message)?;
        let meta = CommitMeta {
            message,
            committer: self.caller.name().to_owned(),
            properties: self
                .caller
                .client
                .iter()
                .map(|client| ("client".to_owned(), vec![client.clone()]))
                .collect(),
            ..CommitMeta::default()
        };
        let gate = Arc::new(Gate { permit, source_scope });
        let branch = gate.permit.name();

        // The first attempt has checked no counters, and most writes need none checked.
        let mut check = Arc::new(CounterCheck::default());
        for _ in 0..=RETRIES {
            let guard = Arc::new({
                let (gate, check, edit) = (gate.clone(), check.clone(), edit.clone());
                move |change: &Change| gate.allows(change) && check.has_cleared(&edit, change)
            });
            let replacements = check.replacements.clone();
            let write = Write {
                edit: edit.clone(),
                meta: meta.clone(),
                expected_head,
                replacements,
                guard,
            };
            let outcome = match self.repo.write(branch, write).await {
                Ok(Written { previous_head, commit, changes }) => Ok(WriteReport {
                    branch: branch.clone(),
                    previous_head,
                    commit,
                    changes,
                    conflicts: Vec::new(),
                }),
                Err(StoreError::Refused(change)) if gate.allows(&change) => {
                    self.warehouse.discard_all(&check.written).await;
                    let (head, mut fresh) =
                        (self.head_for(&gate.permit).await?.commit, CounterCheck::default());
                    let plan = self.repo.history().plan(head, &edit).await.or_problem()?;
                    gate.admit(&plan.changes)?;
                    self.check_counters(&edit, plan.changes, &mut fresh).await?;
                    check = Arc::new(fresh);
                    continue;
                }
                Err(StoreError::Refused(change)) => Err(gate.refuse(&change)),
                Err(StoreError::Conflicts(conflicts)) => {
                    gate.reveal(conflicts).and_then(|named| Err(Problem::conflicts(named)))
                }
                Err(other) => Err(problem(other)),
            };
            return self.discard_if_unused(&check.written, outcome).await;
        }
        self.warehouse.discard_all(&check.written).await;
        Err(ProblemCode::Unavailable
            .because(format!("the tables on {branch} keep changing; try again")))
    }

    /// Removes new metadata files if the commit that was to use them certainly failed.
    pub(crate) async fn discard_if_unused<T>(
        &self,
        written: &[Arc<MetadataFile>],
        outcome: Result<T>,
    ) -> Result<T> {
        if outcome.as_ref().is_err_and(|problem| problem.code != ProblemCode::OutcomeUnknown) {
            self.warehouse.discard_all(written).await;
        }
        outcome
    }

    /// Makes every check of `carry_out`, and writes nothing.
    pub(crate) async fn preview(&self, proposal: Proposal) -> Result<WriteReport> {
        let Proposal { permit, edit, source_scope, message, expected_head } = proposal;
        check_message(&message)?;
        let head = self.head_for(&permit).await?.commit;
        let branch = permit.name().clone();
        if let Some(expected) = expected_head.filter(|&expected| expected != head) {
            return Err(problem(StoreError::RefMoved { name: branch, expected, actual: head }));
        }
        let plan = self.repo.history().plan(head, &edit).await.or_problem()?;
        let gate = Gate { permit, source_scope };
        gate.admit(&plan.changes)?;
        let conflicts = gate.reveal(plan.conflicts)?;
        Ok(WriteReport {
            branch,
            previous_head: head,
            commit: None,
            changes: plan.changes,
            conflicts,
        })
    }

    /// Commits changes whose `before` values were read at `head_for`.
    pub(crate) async fn commit_changes(
        &self,
        permit: &WritePermit,
        changes: Vec<Change>,
        message: String,
    ) -> Result<()> {
        let (permit, edit) = (permit.clone(), Edit::Commit(changes));
        let proposal = Proposal {
            permit,
            edit,
            source_scope: Scope::everything(),
            message,
            expected_head: None,
        };
        self.carry_out(proposal).await.map(drop)
    }

    /// A permit for a revision, which must be the head of a branch.
    pub(crate) fn permit_commit(&self, revision: &Revision) -> Result<WritePermit> {
        let read_only =
            || ProblemCode::Invalid.because(format!("{revision} is read-only; write to a branch"));
        self.policy.permit_write(revision.as_head().ok_or_else(read_only)?, RefKind::Branch)
    }

    pub(crate) async fn head_for(&self, permit: &WritePermit) -> Result<Resolved> {
        let found = self.repo.reference(permit.name()).await.or_problem()?;
        if found.kind != RefKind::Branch {
            return Err(problem(StoreError::WrongRefKind {
                name: found.name,
                actual: found.kind,
                wanted: RefKind::Branch,
            }));
        }
        Ok(Resolved { commit: found.head, scope: permit.readable().clone() })
    }
}

/// Repeats a read-then-commit while other writers change its keys in between.
/// The fresh read then either succeeds or names the real obstacle.
pub(crate) async fn retry_lost_races<T, F: Future<Output = Result<T>>>(
    attempt: impl Fn() -> F,
) -> Result<T> {
    for _ in 0..RETRIES {
        match attempt().await {
            Err(problem) if !problem.conflicts.is_empty() => {}
            outcome => return outcome,
        }
    }
    attempt().await
}

fn check_message(message: &str) -> Result<()> {
    if message.trim().is_empty() || message.len() > MAX_MESSAGE_BYTES {
        return Err(ProblemCode::Invalid
            .because("a commit message must not be blank or longer than 64 KiB"));
    }
    Ok(())
}

/// Decides on each changed key, and on which of them a refusal may name.
struct Gate {
    permit: WritePermit,
    source_scope: Scope,
}

impl Gate {
    fn allows(&self, change: &Change) -> bool {
        self.permit.allows(change) && self.source_scope.shows_change(change)
    }

    fn admit(&self, changes: &[Change]) -> Result<()> {
        changes
            .iter()
            .find(|change| !self.allows(change))
            .map_or(Ok(()), |change| Err(self.refuse(change)))
    }

    fn refuse(&self, change: &Change) -> Problem {
        let is_visible =
            self.permit.readable().shows_change(change) && self.source_scope.shows_change(change);
        self.permit.refuse(is_visible.then_some(&change.key))
    }

    fn reveal(&self, conflicts: Vec<Conflict>) -> Result<Vec<Conflict>> {
        let is_visible = |conflict| {
            self.permit.readable().shows_conflict(conflict)
                && self.source_scope.shows_conflict(conflict)
        };
        if conflicts.iter().all(is_visible) { Ok(conflicts) } else { Err(self.permit.refuse(None)) }
    }
}
