//! From a revision to a commit that the caller may read.
//!
//! A hash is no way round a grant: contents are readable only through a
//! readable ref's first-parent history or its reflog.

use morag_model::{
    CommitId, CommitPrefix, Problem, ProblemCode, Reference, Revision, Role, Start, Step,
};

use crate::errors::OrProblem;
use crate::policy::Scope;
use crate::{OpenRepo, Result};

/// Proof that the caller may read a commit.
#[derive(Clone)]
pub struct Resolved {
    pub(crate) commit: CommitId,
    /// The keys that the caller may read there.
    pub(crate) scope: Scope,
}

impl Resolved {
    pub fn id(&self) -> CommitId {
        self.commit
    }
}

/// Says the same of a hidden commit as of one that does not exist.
pub(crate) fn no_such_commit(name: impl std::fmt::Display) -> Problem {
    ProblemCode::NoSuchCommit.because(format!("there is no commit {name}"))
}

impl OpenRepo {
    pub fn or_default_branch(&self, revision: Option<Revision>) -> Revision {
        revision.unwrap_or_else(|| self.info().default_branch.clone().into())
    }

    /// Names the same commit as `revision` does now, with no steps. A ref's head stays a head.
    pub async fn pin(&self, revision: &Revision) -> Result<Revision> {
        let commit = self.resolve(revision).await?.commit;
        Ok(match revision.as_head() {
            Some(_) => revision.clone(),
            None => revision.at(commit),
        })
    }

    pub(crate) async fn resolve(&self, revision: &Revision) -> Result<Resolved> {
        let start = match &revision.start {
            Start::Ref(name) => Some(self.head_of(&self.reference(name).await?)?),
            Start::Pinned(name, prefix) => {
                let through = self.reference(name).await?;
                match self.expand(prefix).await? {
                    Some(commit) => self.resolve_through(&through, commit).await?,
                    None => None,
                }
            }
            Start::Commit(prefix) => self.resolve_hash(None, prefix).await?,
        };
        let mut at = start.ok_or_else(|| no_such_commit(revision))?;
        for &step in &revision.steps {
            at = self.step(&at, step).await?.ok_or_else(|| no_such_commit(revision))?;
        }
        Ok(at)
    }

    /// The head that `reference` was read with.
    pub fn head_of(&self, reference: &Reference) -> Result<Resolved> {
        Ok(Resolved {
            commit: reference.head,
            scope: self.policy.scope(Role::Reader, &reference.name)?,
        })
    }

    /// The commit, through any readable ref. Naming a likely one saves a search.
    pub async fn resolve_hash(
        &self,
        likely: Option<&Reference>,
        prefix: &CommitPrefix,
    ) -> Result<Option<Resolved>> {
        let Some(commit) = self.expand(prefix).await? else { return Ok(None) };
        if let Some(reference) = likely.filter(|_| !self.policy.holds_everywhere(Role::Reader))
            && let Some(found) = self.resolve_through(reference, commit).await?
        {
            return Ok(Some(found));
        }
        self.resolve_commit(commit).await
    }

    /// `None` if the step leads nowhere, or to a commit that is hidden.
    pub async fn step(&self, from: &Resolved, step: Step) -> Result<Option<Resolved>> {
        let history = self.repo.history();
        let commit = match step {
            Step::Back(count) => history.back(from.commit, count).await.or_problem()?,
            Step::AsOf(time) => Some(history.as_of(from.commit, time).await.or_problem()?),
            Step::MergedParent => {
                let Some(merged) = history.commit(from.commit).await.or_problem()?.merged else {
                    return Ok(None);
                };
                return self.resolve_commit(merged).await;
            }
        };
        Ok(commit.map(|commit| Resolved { commit, scope: from.scope.clone() }))
    }

    async fn resolve_through(
        &self,
        reference: &Reference,
        commit: CommitId,
    ) -> Result<Option<Resolved>> {
        let head = self.head_of(reference)?;
        let is_reached =
            self.repo.history().is_first_parent_ancestor(commit, head.commit).await.or_problem()?
                || self.repo.refs_once_at(commit).await.or_problem()?.contains(&reference.name);
        Ok(is_reached.then_some(Resolved { commit, ..head }))
    }

    /// Every ref that the caller may see, with the keys that they may read on it.
    pub(crate) async fn readable_refs(&self) -> Result<Vec<(Reference, Scope)>> {
        let refs = self.repo.refs(None, usize::MAX).await.or_problem()?.into_iter();
        Ok(refs
            .filter_map(|found| self.policy.readable(&found.name).map(|scope| (found, scope)))
            .collect())
    }

    /// The one commit that starts with `prefix`, whoever may read it.
    pub(crate) async fn expand(&self, prefix: &CommitPrefix) -> Result<Option<CommitId>> {
        match self.repo.history().commits_with_prefix(prefix).await.or_problem()?[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(ProblemCode::Invalid
                .because(format!("several commits start with {prefix}; give more digits"))),
        }
    }

    pub(crate) async fn resolve_commit(&self, commit: CommitId) -> Result<Option<Resolved>> {
        if commit.is_empty() || self.policy.holds_everywhere(Role::Reader) {
            return Ok(Some(Resolved { commit, scope: Scope::everything() }));
        }
        let once_at = self.repo.refs_once_at(commit).await.or_problem()?;
        let mut scopes: Vec<_> =
            once_at.iter().filter_map(|name| self.policy.readable(name)).collect();
        if !scopes.iter().any(Scope::is_everything) {
            let history = self.repo.history();
            for (found, scope) in self.readable_refs().await? {
                if !scopes.contains(&scope)
                    && history.is_first_parent_ancestor(commit, found.head).await.or_problem()?
                {
                    scopes.push(scope);
                }
            }
        }
        Ok(scopes.into_iter().reduce(Scope::union).map(|scope| Resolved { commit, scope }))
    }
}
