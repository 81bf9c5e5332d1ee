//! The one path by which commits are made.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use morag_model::{
    Action, Change, CommitId, CommitMeta, MergeRules, Problem, ProblemCode, RefKind, Revision,
    WriteReport,
};
use morag_store::{Edit, Settlement, StoreError, Write};

use crate::counters::CounterCheck;
use crate::errors::{OrProblem, problem};
use crate::locations::Prepared;
use crate::policy::{Gate, Scope, WritePermit};
use crate::resolve::Resolved;
use crate::table_merge::{Merger, merged_tables};
use crate::{OpenRepo, Result};

const RETRIES: usize = 20;
const SHORTEST_LEASE: Duration = Duration::from_secs(10);
const LONGEST_LEASE: Duration = Duration::from_secs(100);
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
    lease_holder: Option<String>,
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
            lease_holder: None,
        }
    }

    /// With no `clearance`, it may make any change that the gate allows.
    fn write(
        &self,
        (edit, meta): &(Edit, CommitMeta),
        clearance: Option<&Arc<Clearance>>,
    ) -> Write {
        let (gate, own) = (self.gate.clone(), clearance.cloned());
        Write {
            edit: edit.clone(),
            meta: meta.clone(),
            expected_head: None,
            may_be_protected: gate.permit().is_for_protected(),
            reason: self.reason.clone(),
            rules: self.rules.clone(),
            lease_holder: self.lease_holder.clone(),
            settlements: clearance.iter().flat_map(|own| own.settlements.clone()).collect(),
            replacements: clearance
                .iter()
                .flat_map(|own| own.counters.replacements.clone())
                .collect(),
            guard: Arc::new(move |change| {
                gate.allows(change)
                    && own.as_ref().is_none_or(|own| own.counters.has_cleared(change))
            }),
        }
    }
}

/// What a rehearsal has prepared for one step.
struct Clearance {
    settlements: Vec<Settlement>,
    counters: CounterCheck,
}

struct Rehearsal {
    report: WriteReport,
    steps: Vec<Arc<Clearance>>,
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
            return Ok(self.rehearse(&proposal, None).await?.report);
        }
        // A client that commits a pointer answers for its counters itself.
        if proposal.steps.iter().all(|(edit, _)| matches!(edit, Edit::Commit(_))) {
            let outcome = self.attempt(&proposal, None).await?;
            return outcome.ok_or_else(|| {
                ProblemCode::Internal.because("the commit was sent back unchecked")
            });
        }
        let outcome = self.land(&mut proposal).await;
        if let Some(holder) = &proposal.lease_holder
            && let Err(error) = self.repo.end_lease(proposal.gate.permit().name(), holder).await
        {
            tracing::debug!(%error, "could not end a lease, which will expire");
        }
        outcome
    }

    /// Prepares files on the current head, then commits. Having lost a race once, it takes a lease.
    async fn land(&self, proposal: &mut Proposal) -> Result<WriteReport> {
        let (branch, mut tables) = (proposal.gate.permit().name().clone(), BTreeSet::new());
        for _ in 0..=RETRIES {
            let (mut prepared, start) = (Prepared::default(), Instant::now());
            let mut needed = Duration::ZERO;
            let outcome = match self.rehearse(proposal, Some(&mut prepared)).await {
                Ok(rehearsal) if rehearsal.report.conflicts.is_empty() => {
                    needed = start.elapsed();
                    let changed =
                        rehearsal.report.changes.iter().filter_map(|change| change.before.as_ref());
                    let contested = rehearsal
                        .steps
                        .iter()
                        .flat_map(|step| &step.settlements)
                        .map(|settled| &settled.content);
                    tables.extend(changed.chain(contested).map(|content| content.id.clone()));
                    self.attempt(proposal, Some(rehearsal)).await
                }
                Ok(rehearsal) => Err(Problem::conflicts(rehearsal.report.conflicts)),
                Err(problem) => Err(problem),
            };
            match self.discard_if_unused(&prepared, outcome).await? {
                Some(report) => return Ok(report),
                None => self.discard(&prepared).await,
            }
            let holder =
                proposal.lease_holder.get_or_insert_with(|| uuid::Uuid::new_v4().to_string());
            let lasting = (needed * 4).clamp(SHORTEST_LEASE, LONGEST_LEASE);
            self.repo.take_lease(&branch, holder, &tables, lasting).await.or_problem()?;
        }
        Err(ProblemCode::Unavailable
            .because(format!("the tables on {branch} keep changing; try again")))
    }

    /// `None` if the queue met what the rehearsal has not, because the branch has moved.
    async fn attempt(
        &self,
        proposal: &Proposal,
        rehearsal: Option<Rehearsal>,
    ) -> Result<Option<WriteReport>> {
        let gate = &proposal.gate;
        let clearance = |index: usize| rehearsal.as_ref().map(|rehearsal| &rehearsal.steps[index]);
        let writes = proposal
            .steps
            .iter()
            .enumerate()
            .map(|(index, step)| proposal.write(step, clearance(index)));
        let mut writes: Vec<_> = writes.collect();
        if let Some(first) = writes.first_mut() {
            first.expected_head = proposal.expected_head;
        }
        match self.repo.write_all(gate.permit().name(), writes).await {
            Ok(written) => {
                let mut report = empty_report(
                    proposal,
                    written.first().map_or(CommitId::EMPTY, |first| first.previous_head),
                );
                for step in written {
                    report.commit = step.commit.or(report.commit);
                    report.changes.extend(step.changes);
                }
                report.merged_tables =
                    rehearsal.map(|rehearsal| rehearsal.report.merged_tables).unwrap_or_default();
                Ok(Some(report))
            }
            Err(StoreError::Refused(change)) => gate.admit(&[*change]).map(|()| None),
            Err(StoreError::Conflicts(_)) if rehearsal.is_some() => Ok(None),
            Err(StoreError::Conflicts(conflicts)) => {
                Err(Problem::conflicts(gate.reveal(conflicts)?))
            }
            Err(other) => Err(problem(other)),
        }
    }

    /// Makes every check of a real write on the current head, and commits nothing.
    /// With `prepared`, it also stores the files that the write needs.
    async fn rehearse(
        &self,
        proposal: &Proposal,
        prepared: Option<&mut Prepared>,
    ) -> Result<Rehearsal> {
        let gate = &proposal.gate;
        let (branch, mut head) = (gate.permit().name(), self.head_for(gate.permit()).await?.commit);
        if let Some(expected) = proposal.expected_head.filter(|&expected| expected != head) {
            return Err(problem(StoreError::RefMoved {
                name: branch.clone(),
                expected,
                actual: head,
            }));
        }
        let (mut history, mut report) = (self.repo.history(), empty_report(proposal, head));
        let (mut merger, mut steps) = (Merger::new(self, prepared), Vec::new());
        for step in &proposal.steps {
            let (plan, settlements) =
                merger.plan(&mut history, head, &step.0, &proposal.rules, gate.scopes()).await?;
            if !plan.borrowed.iter().all(|entry| gate.scopes()[1].shows(&entry.key, false)) {
                return Err(gate.permit().refuse(None));
            }
            gate.admit(&plan.changes)?;
            report.merged_tables.extend(merged_tables(&plan.changes, &settlements));
            report.changes.extend(plan.changes.iter().cloned());
            report.conflicts = gate.reveal(plan.conflicts)?;
            if !report.conflicts.is_empty() {
                break;
            }
            let mut counters = CounterCheck::default();
            if merger.prepared.is_some() {
                let may_replay = matches!(step.0, Edit::Merge(_) | Edit::CherryPick(_));
                counters = self.check_counters(&plan.changes, &mut merger, may_replay).await?;
            }
            steps.push(Arc::new(Clearance { settlements, counters }));
            if steps.len() < proposal.steps.len() {
                let write =
                    Write { guard: Arc::new(|_| true), ..proposal.write(step, steps.last()) };
                let staged = history.stage_write(branch, head, &write).await.or_problem()?;
                head = staged.commit.map_or(head, |commit| commit.id);
            }
        }
        Ok(Rehearsal { report, steps })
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

fn empty_report(proposal: &Proposal, previous_head: CommitId) -> WriteReport {
    let source = proposal.steps.last().and_then(|(edit, _)| edit.source());
    WriteReport {
        source,
        ..WriteReport::empty(proposal.gate.permit().name().clone(), previous_head)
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
