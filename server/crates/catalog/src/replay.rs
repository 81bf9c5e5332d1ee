//! Merges and cherry-picks with rules for particular keys, as in Nessie's API.

use std::collections::BTreeSet;
use std::sync::Arc;

use morag_model::{
    Action, Commit, CommitId, CommitMeta, Key, MergeMode, MergeRules, ProblemCode, RefName,
    WriteReport,
};
use morag_store::Edit;

use crate::errors::OrProblem;
use crate::namespaces::check_size;
use crate::policy::WritePermit;
use crate::write::Proposal;
use crate::{OpenRepo, Resolved, Result};

pub struct Replay {
    pub into: RefName,
    /// Any of the branch's first parents. Conflicts are judged on its head.
    pub expected: CommitId,
    pub rules: MergeRules,
    pub dry_run: bool,
}

impl Replay {
    pub const MAX_PICKS: usize = 1000;
}

pub struct Replayed {
    /// With its conflicts, if any stopped it.
    pub report: WriteReport,
    pub merge_base: Option<CommitId>,
    /// Every key that the source has changed.
    pub keys: BTreeSet<Key>,
}

impl OpenRepo {
    pub async fn merge_with_rules(
        &self,
        source: &Resolved,
        meta: CommitMeta,
        replay: Replay,
    ) -> Result<Replayed> {
        let (permit, head) = self.permit_replay(Action::Merge, &replay).await?;
        self.require_visible_work(&permit, source, head).await?;
        let bases =
            self.repo.history().divergence(&[source.commit], &[head]).await.or_problem()?.bases;
        let base = bases.first().copied().unwrap_or(CommitId::EMPTY);
        let changes =
            self.visible_changes(base, source.commit, &[&source.scope, permit.readable()]).await?;
        let keys: BTreeSet<_> = changes.into_iter().map(|change| change.key).collect();
        if let Some(unused) = replay.rules.keys.keys().find(|key| !keys.contains(key)) {
            return Err(ProblemCode::Invalid.because(format!(
                "there is a merge behavior for {unused}, which the source has not changed"
            )));
        }
        let proposal =
            Proposal::new(permit, source.scope.clone(), vec![(Edit::Merge(source.commit), meta)]);
        Ok(Replayed {
            report: self.replay(proposal, replay, head).await?,
            merge_base: Some(base),
            keys,
        })
    }

    /// Makes one commit for each of `sources`, which must follow one another.
    /// `amend` may change each copy's message and authors.
    pub async fn transplant(
        &self,
        sources: &[Resolved],
        amend: impl Fn(&mut CommitMeta),
        replay: Replay,
    ) -> Result<Replayed> {
        let (permit, head) = self.permit_replay(Action::CherryPick, &replay).await?;
        let Some(last) = sources.last().filter(|_| sources.len() <= Replay::MAX_PICKS) else {
            return Err(ProblemCode::Invalid.because("give 1 to 1,000 commits to transplant"));
        };
        let (mut steps, mut keys, mut previous) = (Vec::new(), BTreeSet::new(), None);
        for source in sources {
            let commit = self.picked(source).await?;
            if previous.replace(commit.id).is_some_and(|previous| previous != commit.parent) {
                return Err(ProblemCode::Invalid
                    .because("the commits to transplant are not contiguous, oldest first"));
            }
            let changes = self
                .visible_changes(commit.parent, commit.id, &[&source.scope, permit.readable()])
                .await?;
            keys.extend(changes.into_iter().map(|change| change.key));
            let mut meta = copied_meta(&commit);
            amend(&mut meta);
            steps.push((Edit::CherryPick(commit.id), meta));
        }
        // Whoever may read a commit may read its first parents, so the last one's scope holds for all.
        let proposal = Proposal::new(permit, last.scope.clone(), steps);
        Ok(Replayed { report: self.replay(proposal, replay, head).await?, merge_base: None, keys })
    }

    /// The commit, as the caller may see it.
    pub(crate) async fn picked(&self, source: &Resolved) -> Result<Commit> {
        self.log_at(source, 1)
            .await?
            .pop()
            .ok_or_else(|| ProblemCode::NoSuchCommit.because("the empty hash is not a commit"))
    }

    async fn permit_replay(
        &self,
        action: Action,
        replay: &Replay,
    ) -> Result<(WritePermit, CommitId)> {
        let permit = self.policy.permit(action, &replay.into)?;
        for (key, rule) in &replay.rules.keys {
            let Some(resolved) = &rule.resolved else { continue };
            // It is content that no source commit has.
            self.policy.permit(Action::Commit, &replay.into)?;
            check_size(&resolved.payload)?;
            // Any other ID could be a hidden table's, and would open that table's location.
            let keeps_the_id = rule.expected_target.as_ref().is_some_and(|expected| {
                expected.id == resolved.id && expected.kind() == resolved.kind()
            });
            if rule.mode != MergeMode::Normal || !keeps_the_id {
                let cause = format!(
                    "resolved content for {key} needs the NORMAL behavior and expected content with the same ID and type"
                );
                return Err(ProblemCode::Invalid.because(cause));
            }
        }
        self.earlier_head(&permit, replay.expected).await?;
        let head = self.head_for(&permit).await?.commit;
        Ok((permit, head))
    }

    async fn replay(
        &self,
        mut proposal: Proposal,
        replay: Replay,
        head: CommitId,
    ) -> Result<WriteReport> {
        (proposal.rules, proposal.dry_run) = (Arc::new(replay.rules), replay.dry_run);
        match self.submit(proposal).await {
            Err(problem) if !problem.conflicts.is_empty() => Ok(WriteReport {
                conflicts: problem.conflicts,
                ..WriteReport::empty(replay.into, head)
            }),
            outcome => outcome,
        }
    }
}

/// A copy keeps its original's author and time of writing.
pub(crate) fn copied_meta(commit: &Commit) -> CommitMeta {
    CommitMeta {
        authors: commit.authors().to_vec(),
        author_time: Some(commit.author_time()),
        ..commit.meta.clone()
    }
}
