//! Merge, revert and rollback, and the comparison that precedes a merge.

use morag_model::{Comparison, Merge, RefKind, Revert, Revision, Rollback, WriteReport};
use morag_store::Edit;

use crate::errors::OrProblem;
use crate::resolve::no_such_commit;
use crate::write::Proposal;
use crate::{OpenRepo, Result};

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
        let mut plan =
            history.plan(target.commit, &Edit::Merge(source.commit)).await.or_problem()?;
        let scopes = [&source.scope, &target.scope];
        plan.changes.retain(|change| scopes.iter().all(|scope| scope.shows_change(change)));
        plan.conflicts.retain(|conflict| scopes.iter().all(|scope| scope.shows_conflict(conflict)));

        let most = divergence.distance.ahead.min(MAX_COMMITS) as usize;
        let mut commits = Vec::new();
        for commit in history.log(source.commit, most).await.or_problem()? {
            if history.is_ancestor(commit.id, target.commit).await.or_problem()? {
                break;
            }
            commits.push(commit);
        }
        Ok(Comparison {
            source: source.commit,
            target: target.commit,
            target_branch,
            distance: divergence.distance,
            merge_bases: divergence.bases,
            commits: self.redact(commits, &scopes[..1]).await?,
            changes: plan.changes,
            conflicts: plan.conflicts,
        })
    }

    pub async fn merge(&self, request: Merge) -> Result<WriteReport> {
        let permit = self.policy.permit_write(&request.into, RefKind::Branch)?;
        let source = self.resolve(&request.source).await?;
        let name =
            request.source.ref_name().map_or_else(|| source.commit.short(), ToString::to_string);
        let proposal = Proposal {
            permit,
            edit: Edit::Merge(source.commit),
            source_scope: source.scope,
            message: request
                .message
                .unwrap_or_else(|| format!("Merge {name} into {}", request.into)),
            expected_head: request.expected_head,
        };
        self.submit(proposal, request.dry_run).await
    }

    pub async fn revert(&self, request: Revert) -> Result<WriteReport> {
        let permit = self.policy.permit_write(&request.on, RefKind::Branch)?;
        let undone = self.resolve(&request.commit).await?;
        if undone.commit.is_empty() {
            return Err(no_such_commit(format!("at {} to revert", request.commit)));
        }
        let commit = self.repo.history().commit(undone.commit).await.or_problem()?;
        let shown = self.redact(vec![commit], &[&undone.scope]).await?;
        let subject: String =
            shown.iter().flat_map(|commit| commit.subject().chars()).take(200).collect();
        let proposal = Proposal {
            permit,
            edit: Edit::Revert(undone.commit),
            source_scope: undone.scope,
            message: request.message.unwrap_or_else(|| format!("Revert \"{subject}\"")),
            expected_head: request.expected_head,
        };
        self.submit(proposal, request.dry_run).await
    }

    pub async fn rollback(&self, request: Rollback) -> Result<WriteReport> {
        let permit = self.policy.permit_write(&request.branch, RefKind::Branch)?;
        let to = self.resolve(&request.to).await?;
        let proposal = Proposal {
            permit,
            edit: Edit::Rollback(to.commit),
            source_scope: to.scope,
            message: request.message.unwrap_or_else(|| {
                format!("Roll back {} to {}", request.branch, to.commit.short())
            }),
            expected_head: request.expected_head,
        };
        self.submit(proposal, request.dry_run).await
    }

    async fn submit(&self, proposal: Proposal, dry_run: bool) -> Result<WriteReport> {
        if dry_run { self.preview(proposal).await } else { self.carry_out(proposal).await }
    }
}
