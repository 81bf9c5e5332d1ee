//! The one path by which commits are made.

use std::sync::Arc;

use morag_model::{
    Action, Change, CommitId, CommitMeta, MergeRules, Problem, ProblemCode, RefKind, Revision,
    WriteReport,
};
use morag_store::{ChangeGuard, Edit, Replacement, StoreError, Write};

use crate::counters::CounterCheck;
use crate::errors::{OrProblem, problem};
use crate::locations::Prepared;
use crate::policy::{Gate, Scope, WritePermit};
use crate::resolve::Resolved;
use crate::{OpenRepo, Result};

const RETRIES: usize = 20;
const MAX_META_BYTES: usize = 64 << 10;

/// Edits that the caller has a permit for. Each makes a commit, and all land or none.
pub(crate) struct Proposal {
    gate: Arc<Gate>,
    steps: Vec<(Edit, CommitMeta)>,
    pub rules: Arc<MergeRules>,
    pub expected_head: Option<CommitId>,
    /// For the audit log.
    pub reason: Option<String>,
    pub dry_run: bool,
}

impl Proposal {
    /// `source_scope` is what the caller may read where the new values come from.
    pub fn new(permit: WritePermit, source_scope: Scope, steps: Vec<(Edit, CommitMeta)>) -> Self {
        let gate = Arc::new(Gate::new(permit, source_scope));
        Self {
            gate,
            steps,
            rules: Arc::default(),
            expected_head: None,
            reason: None,
            dry_run: false,
        }
    }

    fn write(
        &self,
        (edit, meta): &(Edit, CommitMeta),
        replacements: Vec<Replacement>,
        guard: ChangeGuard,
    ) -> Write {
        let rules = self.rules.clone();
        Write {
            edit: edit.clone(),
            meta: meta.clone(),
            expected_head: None,
            may_be_protected: self.gate.permit().is_for_protected(),
            reason: self.reason.clone(),
            rules,
            replacements,
            guard,
        }
    }
}

pub(crate) fn message(message: String) -> CommitMeta {
    CommitMeta { message, ..CommitMeta::default() }
}

/// Also records the engine, if the metadata that it sent names it.
pub(crate) fn message_by(engine: Option<String>, text: String) -> CommitMeta {
    let properties = engine.map(|engine| ("engine".to_owned(), vec![engine])).into_iter().collect();
    CommitMeta { properties, ..message(text) }
}

impl OpenRepo {
    /// In a dry run, conflicts are part of the report. Otherwise they are an error.
    pub(crate) async fn submit(&self, mut proposal: Proposal) -> Result<WriteReport> {
        for (_, meta) in &mut proposal.steps {
            self.sign(meta)?;
        }
        if proposal.dry_run {
            return Ok(self.rehearse(&proposal, None).await?.0);
        }
        // A client that commits a pointer answers for its counters itself.
        if proposal.steps.iter().all(|(edit, _)| matches!(edit, Edit::Commit(_))) {
            let outcome = self.attempt(&proposal, None).await?;
            return outcome.ok_or_else(|| {
                ProblemCode::Internal.because("the commit was sent back unchecked")
            });
        }
        for _ in 0..=RETRIES {
            let mut prepared = Prepared::default();
            let outcome = match self.rehearse(&proposal, Some(&mut prepared)).await {
                Ok((report, checks)) if report.conflicts.is_empty() => {
                    self.attempt(&proposal, Some(&checks)).await
                }
                Ok((report, _)) => Err(Problem::conflicts(report.conflicts)),
                Err(problem) => Err(problem),
            };
            match self.discard_if_unused(&prepared, outcome).await? {
                Some(report) => return Ok(report),
                None => self.discard(&prepared).await,
            }
        }
        let branch = proposal.gate.permit().name();
        Err(ProblemCode::Unavailable
            .because(format!("the tables on {branch} keep changing; try again")))
    }

    /// `None` if the queue met a change that `checks` have not cleared, because the branch has moved.
    async fn attempt(
        &self,
        proposal: &Proposal,
        checks: Option<&[Arc<CounterCheck>]>,
    ) -> Result<Option<WriteReport>> {
        let gate = &proposal.gate;
        let writes = proposal.steps.iter().enumerate().map(|(index, step)| {
            let (gate, check) = (gate.clone(), checks.map(|checks| checks[index].clone()));
            let replacements = check.iter().flat_map(|check| check.replacements.clone()).collect();
            let guard = move |change: &Change| {
                gate.allows(change) && check.as_ref().is_none_or(|check| check.has_cleared(change))
            };
            proposal.write(step, replacements, Arc::new(guard))
        });
        let mut writes: Vec<_> = writes.collect();
        if let Some(first) = writes.first_mut() {
            first.expected_head = proposal.expected_head;
        }
        match self.repo.write_all(gate.permit().name(), writes).await {
            Ok(written) => {
                let mut report = empty_report(
                    gate,
                    written.first().map_or(CommitId::EMPTY, |first| first.previous_head),
                );
                for step in written {
                    report.commit = step.commit.or(report.commit);
                    report.changes.extend(step.changes);
                }
                Ok(Some(report))
            }
            Err(StoreError::Refused(change)) => gate.admit(&[*change]).map(|()| None),
            Err(StoreError::Conflicts(conflicts)) => {
                Err(Problem::conflicts(gate.reveal(conflicts)?))
            }
            Err(other) => Err(problem(other)),
        }
    }

    /// Makes every check of a real write on the current head, and commits nothing.
    /// With `prepared`, it also checks counters, and returns a check for each step.
    async fn rehearse(
        &self,
        proposal: &Proposal,
        mut prepared: Option<&mut Prepared>,
    ) -> Result<(WriteReport, Vec<Arc<CounterCheck>>)> {
        let gate = &proposal.gate;
        let (branch, mut head) = (gate.permit().name(), self.head_for(gate.permit()).await?.commit);
        if let Some(expected) = proposal.expected_head.filter(|&expected| expected != head) {
            return Err(problem(StoreError::RefMoved {
                name: branch.clone(),
                expected,
                actual: head,
            }));
        }
        let (mut history, mut report) = (self.repo.history(), empty_report(gate, head));
        let mut checks = vec![Arc::<CounterCheck>::default(); proposal.steps.len()];
        for (index, step) in proposal.steps.iter().enumerate() {
            let plan = history.plan_with(head, &step.0, &proposal.rules, &[]).await.or_problem()?;
            gate.admit(&plan.changes)?;
            report.changes.extend(plan.changes.iter().cloned());
            report.conflicts = gate.reveal(plan.conflicts)?;
            if !report.conflicts.is_empty() {
                break;
            }
            if let Some(prepared) = &mut prepared {
                checks[index] = Arc::new(self.check_counters(&plan.changes, prepared).await?);
            }
            if index + 1 < proposal.steps.len() {
                let write =
                    proposal.write(step, checks[index].replacements.clone(), Arc::new(|_| true));
                head = history
                    .stage_write(branch, head, write)
                    .await
                    .or_problem()?
                    .commit
                    .map_or(head, |commit| commit.id);
            }
        }
        Ok((report, checks))
    }

    fn sign(&self, meta: &mut CommitMeta) -> Result<()> {
        meta.committer = self.caller.name().to_owned();
        meta.properties.extend(
            self.caller.client.iter().map(|client| ("client".to_owned(), vec![client.clone()])),
        );
        let properties =
            meta.properties.iter().flat_map(|(name, values)| values.iter().chain([name]));
        let texts =
            meta.authors.iter().chain(&meta.signed_off_by).chain(properties).chain([&meta.message]);
        if texts.map(|text| text.len() + 1).sum::<usize>() > MAX_META_BYTES {
            return Err(ProblemCode::Invalid
                .because("a commit's message, authors and properties may take at most 64 KiB"));
        }
        Ok(())
    }

    /// Commits changes whose `before` values were read at `head_for`.
    pub(crate) async fn commit_changes(
        &self,
        permit: &WritePermit,
        changes: Vec<Change>,
        meta: CommitMeta,
    ) -> Result<()> {
        let steps = vec![(Edit::Commit(changes), meta)];
        self.submit(Proposal::new(permit.clone(), Scope::everything(), steps)).await.map(drop)
    }

    /// A permit for a revision, which must be the head of a branch.
    pub(crate) fn permit_commit(&self, revision: &Revision) -> Result<WritePermit> {
        let read_only =
            || ProblemCode::Invalid.because(format!("{revision} is read-only; write to a branch"));
        self.policy.permit(Action::Commit, revision.as_head().ok_or_else(read_only)?)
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

fn empty_report(gate: &Gate, previous_head: CommitId) -> WriteReport {
    let branch = gate.permit().name().clone();
    WriteReport { branch, previous_head, commit: None, changes: Vec::new(), conflicts: Vec::new() }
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
