//! Branching and merging never show anyone what a rule hides from the caller.

use morag_model::{CommitId, ProblemCode};

use crate::errors::OrProblem;
use crate::policy::{Gate, WritePermit};
use crate::{OpenRepo, Resolved, Result};

impl OpenRepo {
    /// For a ref that is to point at `source`.
    pub(crate) async fn require_no_wider(
        &self,
        permit: &WritePermit,
        source: &Resolved,
    ) -> Result<()> {
        let mut is_no_wider = source.scope.includes(permit.readable());
        // Otherwise a user could do it with a token that they have narrowed for the purpose.
        if let Some(owner) =
            self.as_owner().filter(|_| is_no_wider && !source.scope.is_everything())
            && let Some(there) = owner.policy.readable(permit.name())
        {
            let here = owner.resolve_commit(source.commit).await?;
            is_no_wider = here.is_some_and(|here| here.scope.includes(&there));
        }
        if !is_no_wider {
            return Err(ProblemCode::Forbidden.because(format!(
                "{} lacks the reader role on the source for keys that would be readable on {}",
                self.caller.name(),
                permit.name()
            )));
        }
        self.require_visible_work(permit, source, CommitId::EMPTY).await
    }

    /// Commits take their messages along, even if a merge leaves their changes out.
    /// Those that `target` or the default branch has are no news.
    pub(crate) async fn require_visible_work(
        &self,
        permit: &WritePermit,
        source: &Resolved,
        target: CommitId,
    ) -> Result<()> {
        if source.scope.is_everything() {
            return Ok(());
        }
        let (history, known) = (self.repo.history(), [self.default_head().await?, target]);
        let is_known = async |commit| {
            let divergence = history.divergence(&[commit], &known).await.or_problem();
            divergence.map(|found| found.distance.ahead == 0)
        };
        let mut next = source.commit;
        while !is_known(next).await? {
            let commit = history.commit(next).await.or_problem()?;
            let only_catches_up = match commit.merged {
                Some(merged) => is_known(merged).await?,
                None => false,
            };
            if !only_catches_up {
                let changes = history.diff(commit.parent, commit.id).await.or_problem()?;
                if !changes.iter().all(|change| source.scope.shows_change(change)) {
                    return Err(permit.refuse(None));
                }
            }
            next = commit.parent;
        }
        Ok(())
    }

    /// A grant for some keys must neither publish nor throw away unmerged work on the others.
    pub(crate) async fn require_own_work_only(
        &self,
        permit: &WritePermit,
        head: CommitId,
    ) -> Result<()> {
        let history = self.repo.history();
        let divergence = history.divergence(&[head], &[self.default_head().await?]).await;
        let base = divergence.or_problem()?.bases.first().copied().unwrap_or(CommitId::EMPTY);
        let unmerged = history.diff(base, head).await.or_problem()?;
        Gate::new(permit.clone(), permit.readable().clone()).admit(&unmerged)
    }

    async fn default_head(&self) -> Result<CommitId> {
        Ok(self.repo.reference(&self.info().default_branch).await.or_problem()?.head)
    }

    /// The repository as the owner of the calling token sees it.
    fn as_owner(&self) -> Option<Self> {
        self.policy.of_owner().map(|policy| Self { policy, ..self.clone() })
    }
}
