//! From a revision to a commit that the caller may read.
//!
//! A hash is no way round a grant: contents are readable only through a
//! readable ref's first-parent history or its reflog.

use morag_model::{
    CommitId, CommitPrefix, Problem, ProblemCode, RefName, Reference, Revision, Role, Start, Step,
};

use crate::errors::OrProblem;
use crate::policy::Scope;
use crate::{OpenRepo, Result};

pub(crate) struct Resolved {
    pub commit: CommitId,
    /// The keys that the caller may read there.
    pub scope: Scope,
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
        let history = self.repo.history();
        let missing = || no_such_commit(revision);
        let mut at = match &revision.start {
            Start::Ref(name) => self.resolve_head(name).await?,
            Start::Pinned(name, prefix) => {
                let head = self.resolve_head(name).await?;
                let commit = self.expand(prefix).await?.ok_or_else(missing)?;
                let is_reached =
                    history.is_first_parent_ancestor(commit, head.commit).await.or_problem()?
                        || self.repo.refs_once_at(commit).await.or_problem()?.contains(name);
                is_reached.then_some(Resolved { commit, ..head }).ok_or_else(missing)?
            }
            Start::Commit(prefix) => {
                let commit = self.expand(prefix).await?.ok_or_else(missing)?;
                self.resolve_commit(commit).await?.ok_or_else(missing)?
            }
        };
        for step in &revision.steps {
            match *step {
                Step::Back(count) => {
                    at.commit =
                        history.back(at.commit, count).await.or_problem()?.ok_or_else(missing)?
                }
                Step::AsOf(time) => {
                    at.commit = history.as_of(at.commit, time).await.or_problem()?
                }
                Step::MergedParent => {
                    let merged =
                        history.commit(at.commit).await.or_problem()?.merged.ok_or_else(missing)?;
                    at = self.resolve_commit(merged).await?.ok_or_else(missing)?;
                }
            }
        }
        Ok(at)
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

    async fn resolve_head(&self, name: &RefName) -> Result<Resolved> {
        let scope = self.policy.scope(Role::Reader, name)?;
        Ok(Resolved { commit: self.repo.reference(name).await.or_problem()?.head, scope })
    }

    async fn resolve_commit(&self, commit: CommitId) -> Result<Option<Resolved>> {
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
