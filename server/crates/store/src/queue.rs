//! Group commit. Writers to one branch queue up, and all that are waiting are
//! written in one transaction.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use morag_model::{
    Change, Commit, CommitId, CommitMeta, MergeRules, RefAction, RefKind, RefName, Reference,
};
use tokio::sync::oneshot;

use crate::lease::{Lease, Patience};
use crate::reflog::Movement;
use crate::refs::require_head;
use crate::{Edit, History, Replacement, Repo, RepoId, Result, Settlement, StoreError};

const MAX_BATCH: usize = 256;
const MAX_WAITING: usize = 10_000;

/// Decides whether the writer may make a change. It runs in the queue, because
/// only there is it known which keys a merge changes.
pub type ChangeGuard = Arc<dyn Fn(&Change) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Write {
    pub edit: Edit,
    pub meta: CommitMeta,
    /// Refuse if the branch is anywhere else.
    pub expected_head: Option<CommitId>,
    /// Whether the writer was judged by the rules for a protected branch.
    pub may_be_protected: bool,
    /// For the audit log.
    pub reason: Option<String>,
    pub rules: Arc<MergeRules>,
    /// Who the writer is, if it holds the branch's lease.
    pub lease_holder: Option<String>,
    pub settlements: Vec<Settlement>,
    pub replacements: Vec<Replacement>,
    pub guard: ChangeGuard,
}

#[derive(Debug)]
pub struct Written {
    pub previous_head: CommitId,
    /// `None` if there was nothing to do.
    pub commit: Option<Commit>,
    pub changes: Vec<Change>,
    action: RefAction,
    reason: Option<String>,
}

type Job = (Arc<[Write]>, oneshot::Sender<Result<Vec<Written>>>);
type Waiting = HashMap<(RepoId, RefName), VecDeque<Job>>;

/// A branch has an entry exactly while a task is working off its queue.
#[derive(Default)]
pub(crate) struct Queues(Mutex<Waiting>);

impl Repo {
    /// Adds a commit to the branch, and returns once it is durable.
    pub async fn write(&self, branch: &RefName, write: Write) -> Result<Written> {
        self.write_all(branch, vec![write])
            .await?
            .pop()
            .ok_or_else(|| StoreError::OutcomeUnknown("the write had no result".into()))
    }

    /// Adds the commits one after another, or none of them.
    pub async fn write_all(&self, branch: &RefName, writes: Vec<Write>) -> Result<Vec<Written>> {
        let (patience, writes) = (Patience::new(), Arc::from(writes));
        loop {
            match self.enqueue(branch, Arc::clone(&writes)).await {
                Err(StoreError::Leased(_)) => patience.wait(branch).await?,
                outcome => return outcome,
            }
        }
    }

    async fn enqueue(&self, branch: &RefName, writes: Arc<[Write]>) -> Result<Vec<Written>> {
        let (reply, outcome) = oneshot::channel();
        match self.waiting().entry((self.id(), branch.clone())) {
            Entry::Occupied(queue) if queue.get().len() >= MAX_WAITING => {
                return Err(StoreError::QueueFull(branch.clone()));
            }
            Entry::Occupied(mut queue) => queue.get_mut().push_back((writes, reply)),
            Entry::Vacant(vacant) => {
                vacant.insert(VecDeque::from([(writes, reply)]));
                tokio::spawn(self.clone().work_off(branch.clone()));
            }
        }
        outcome
            .await
            .unwrap_or_else(|_| Err(StoreError::OutcomeUnknown("the writer stopped".into())))
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.store().0.queues.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_batch(&self, branch: &RefName) -> Option<Vec<Job>> {
        let mut waiting = self.waiting();
        let Entry::Occupied(mut queue) = waiting.entry((self.id(), branch.clone())) else {
            return None;
        };
        let count = queue.get().len().min(MAX_BATCH);
        if count == 0 {
            queue.remove();
            return None;
        }
        Some(queue.get_mut().drain(..count).collect())
    }

    async fn work_off(self, branch: RefName) {
        while let Some(batch) = self.next_batch(&branch) {
            // In a task of its own, so that a panic cannot strand the rest of the queue.
            let answering = tokio::spawn(self.clone().answer(branch.clone(), batch));
            if let Err(error) = answering.await {
                tracing::error!(%branch, %error, "a batch of writes was abandoned");
            }
        }
    }

    async fn answer(self, branch: RefName, batch: Vec<Job>) {
        let (writes, replies): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        // A refusal may rest on an earlier commit of the batch, so if the
        // transaction fails, every writer hears of that instead.
        let outcomes = match self.write_batch(&branch, writes).await {
            Ok(outcomes) => outcomes,
            Err(error) => replies.iter().map(|_| Err(error.clone())).collect(),
        };
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            // A writer that has gone away needs no answer.
            let _ = reply.send(outcome);
        }
    }

    async fn write_batch(
        &self,
        branch: &RefName,
        jobs: Vec<Arc<[Write]>>,
    ) -> Result<Vec<Result<Vec<Written>>>> {
        let mut transaction = self.store().db().begin().await?;
        // Other servers write too, so only the head read under this lock counts.
        let (Reference { mut head, is_protected, .. }, lease) =
            self.lock_branch(&mut transaction, branch).await?;
        let mut history = self.history();
        let (mut outcomes, mut movements) = (Vec::new(), Vec::new());

        for writes in jobs {
            if is_protected && !writes.iter().all(|write| write.may_be_protected) {
                outcomes.push(Err(StoreError::Protected(branch.clone())));
                continue;
            }
            let outcome = history.stage_all(branch, head, &writes, &lease).await;
            for Written { commit, action, reason, .. } in outcome.iter().flatten() {
                let Some(commit) = commit else { continue };
                movements.push(Movement {
                    action: *action,
                    old_head: Some(head),
                    new_head: Some(commit.id),
                    actor: commit.meta.committer.clone(),
                    time: commit.time,
                    reason: reason.clone(),
                });
                head = commit.id;
            }
            outcomes.push(outcome);
        }

        if !movements.is_empty() {
            self.move_ref(&mut transaction, branch, RefKind::Branch, movements).await?;
            history.publish(transaction).await?;
        }
        Ok(outcomes)
    }
}

impl History {
    async fn stage_all(
        &mut self,
        branch: &RefName,
        mut head: CommitId,
        writes: &[Write],
        lease: &Lease,
    ) -> Result<Vec<Written>> {
        let (staged, mut all) = (self.staged_count(), Vec::new());
        for write in writes {
            let written = self
                .stage_write(branch, head, write)
                .await
                .and_then(|written| {
                    match lease.holds_back(write.lease_holder.as_deref(), &written.changes) {
                        true => Err(StoreError::Leased(branch.clone())),
                        false => Ok(written),
                    }
                })
                .inspect_err(|_| self.unstage_to(staged))?;
            head = written.commit.as_ref().map_or(head, |commit| commit.id);
            all.push(written);
        }
        Ok(all)
    }

    /// Makes the commit in this value only, as the queue does before it stores it.
    pub async fn stage_write(
        &mut self,
        branch: &RefName,
        head: CommitId,
        write: &Write,
    ) -> Result<Written> {
        require_head(branch, head, write.expected_head)?;
        let plan = self
            .plan_with(head, &write.edit, &write.rules, &write.settlements, &write.replacements)
            .await?;
        if let Some(refused) = plan.changes.iter().find(|change| !(write.guard)(change)) {
            return Err(StoreError::Refused(Box::new(refused.clone())));
        }
        if !plan.conflicts.is_empty() {
            return Err(StoreError::Conflicts(plan.conflicts));
        }
        let commit = if plan.needs_commit(&write.rules) {
            Some(self.stage_commit(&plan, write.meta.clone()).await?)
        } else {
            None
        };
        Ok(Written {
            previous_head: head,
            commit,
            changes: plan.changes,
            action: plan.action,
            reason: write.reason.clone(),
        })
    }
}
