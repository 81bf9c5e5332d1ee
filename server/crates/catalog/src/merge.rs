//! Merge, cherry-pick, revert and rollback, and the comparison that precedes a merge.

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{
    Action, CherryPick, CommitId, CommitMeta, Comparison, Key, Merge, MergeRules, ProblemCode,
    Revert, Revision, Rollback, Side, WriteReport,
};
use morag_store::Edit;

use crate::errors::OrProblem;
use crate::policy::WritePermit;
use crate::replay::copied_meta;
use crate::resolve::no_such_commit;
use crate::table_merge::{Merger, merged_tables};
use crate::write::{Proposal, message};
use crate::{OpenRepo, Resolved, Result};

impl OpenRepo {
    /// Needs only the right to read, and leaves out what the caller may not read.
    pub async fn compare(&self, source: &Revision, target: &Revision) -> Result<Comparison> {
        const MAX_COMMITS: u64 = 100;
        let target_branch = match target.as_head() {
            Some(name) => self.branch(name).await?.map(|found| found.name),
            None => None,
        };
        let (source, target) = (self.resolve(source).await?, self.resolve(target).await?);
        let mut history = self.repo.history();
        let divergence =
            history.divergence(&[source.commit], &[target.commit]).await.or_problem()?;
        let (edit, rules) = (Edit::Merge(source.commit), MergeRules::default());
        let (mut plan, settlements) = Merger::new(self, None)
            .plan(&mut history, target.commit, &edit, &rules, [&target.scope, &source.scope])
            .await?;
        let scopes = [&source.scope, &target.scope];
        plan.changes.retain(|change| scopes.iter().all(|scope| scope.shows_change(change)));
        for hidden in plan.borrowed.iter().filter(|entry| !source.scope.shows(&entry.key, false)) {
            plan.changes.retain(|change| change.after.as_ref() != Some(&hidden.content));
        }
        plan.conflicts.retain(|conflict| scopes.iter().all(|scope| scope.shows_conflict(conflict)));

        let most = divergence.distance.ahead.min(MAX_COMMITS) as usize;
        let mut commits = Vec::new();
        for commit in history.log(source.commit, most).await.or_problem()? {
            if history.is_ancestor(commit.id, target.commit).await.or_problem()? {
                break;
            }
            commits.push(commit);
        }
        let undoings = self.undoings(source.commit, target.commit, &divergence.bases).await;
        Ok(Comparison {
            undone_by: self.redact(undoings.or_problem()?, &scopes[1..]).await?,
            source: source.commit,
            target: target.commit,
            merge_refusal: target_branch
                .iter()
                .find_map(|name| Some(self.policy.permit(Action::Merge, name).err()?.message)),
            target_branch,
            distance: divergence.distance,
            merge_bases: divergence.bases,
            commits: self.redact(commits, &scopes[..1]).await?,
            merged_tables: merged_tables(&plan.changes, &settlements),
            changes: plan.changes,
            conflicts: plan.conflicts,
        })
    }

    pub async fn merge(&self, request: Merge) -> Result<WriteReport> {
        let Merge { source: revision, into, resolutions, message: text, expected_head, dry_run } =
            request;
        let permit = self.policy.permit(Action::Merge, &into)?;
        let source = self.resolve(&revision).await?;
        self.require_visible_work(&permit, &source, self.head_for(&permit).await?.commit).await?;
        let name = revision.ref_name().map_or_else(|| source.commit.short(), ToString::to_string);
        let step = (Edit::Merge(source.commit), message(format!("Merge {name} into {into}")));
        self.edit(
            permit,
            source,
            step,
            Options { text, reason: None, resolutions, expected_head, dry_run },
        )
        .await
    }

    pub async fn cherry_pick(&self, request: CherryPick) -> Result<WriteReport> {
        let CherryPick { commit, on, resolutions, message: text, expected_head, dry_run } = request;
        let permit = self.policy.permit(Action::CherryPick, &on)?;
        let source = self.resolve(&commit).await?;
        let step = (Edit::CherryPick(source.commit), copied_meta(&self.picked(&source).await?));
        self.edit(
            permit,
            source,
            step,
            Options { text, reason: None, resolutions, expected_head, dry_run },
        )
        .await
    }

    pub async fn revert(&self, request: Revert) -> Result<WriteReport> {
        let Revert { commit, on, resolutions, message: text, reason, expected_head, dry_run } =
            request;
        let permit = self.policy.permit(Action::Revert, &on)?;
        let source = self.resolve(&commit).await?;
        let undone = self
            .log_at(&source, 1)
            .await?
            .pop()
            .ok_or_else(|| no_such_commit(format!("at {commit} to revert")))?;
        let subject: String = undone.subject().chars().take(200).collect();
        let step = (Edit::Revert(source.commit), message(format!("Revert \"{subject}\"")));
        self.edit(
            permit,
            source,
            step,
            Options { text, reason, resolutions, expected_head, dry_run },
        )
        .await
    }

    pub async fn rollback(&self, request: Rollback) -> Result<WriteReport> {
        let Rollback { branch, to, keys, message: text, reason, expected_head, dry_run } = request;
        let permit = self.policy.permit(Action::Rollback, &branch)?;
        let source = self.resolve(&to).await?;
        let head = self.head_for(&permit).await?;
        let (now, then) =
            (self.contents(&head, &keys).await?, self.contents(&source, &keys).await?);
        if let Some((key, _)) = keys
            .iter()
            .zip(now.iter().zip(&then))
            .find(|(_, (now, then))| now.is_none() && then.is_none())
        {
            return Err(ProblemCode::NoSuchTable
                .because(format!("{key} is neither on {branch} nor at {to}")));
        }
        let what = match &keys[..] {
            [] => String::new(),
            [only] => format!("{only} on "),
            all => format!("{} tables on ", all.len()),
        };
        let meta = message(format!("Roll back {what}{branch} to {}", source.commit.short()));
        let (step, resolutions) = ((Edit::Rollback(source.commit, keys), meta), BTreeMap::new());
        self.edit(
            permit,
            source,
            step,
            Options { text, reason, resolutions, expected_head, dry_run },
        )
        .await
    }

    async fn edit(
        &self,
        permit: WritePermit,
        source: Resolved,
        (edit, mut meta): (Edit, CommitMeta),
        options: Options,
    ) -> Result<WriteReport> {
        match options.text {
            Some(text) if text.trim().is_empty() => {
                return Err(ProblemCode::Invalid.because("a commit message must not be blank"));
            }
            Some(text) => meta.message = text,
            None => {}
        }
        let reason = options
            .reason
            .map(|reason| reason.trim().to_owned())
            .filter(|reason| !reason.is_empty());
        let is_undo = matches!(edit, Edit::Revert(_) | Edit::Rollback(..));
        if is_undo && permit.is_for_protected() && reason.is_none() && !options.dry_run {
            return Err(ProblemCode::Invalid.because(format!(
                "{} is protected, so this needs a reason for the audit log",
                permit.name()
            )));
        }
        meta.properties
            .extend(reason.iter().map(|reason| ("reason".to_owned(), vec![reason.clone()])));
        let mut proposal = Proposal::new(permit, source.scope, vec![(edit, meta)]);
        proposal.reason = reason;
        proposal.rules =
            Arc::new(MergeRules { resolutions: options.resolutions, ..MergeRules::default() });
        (proposal.expected_head, proposal.dry_run) = (options.expected_head, options.dry_run);
        self.submit(proposal).await
    }
}

struct Options {
    /// Replaces the message that Morag would write.
    text: Option<String>,
    reason: Option<String>,
    resolutions: BTreeMap<Key, Side>,
    expected_head: Option<CommitId>,
    dry_run: bool,
}
