//! Authorization. Only this module can make a permit, and every change to a ref takes one.

mod gate;
mod scope;

use morag_model::{Change, Grant, Key, Pattern, Problem, ProblemCode, RefKind, RefName, Role};
use morag_store::Repo;

pub(crate) use gate::Gate;
pub(crate) use scope::Scope;

use crate::{Caller, Result};

/// One caller's grants in one repository. What they do not allow is denied.
pub(crate) struct Policy {
    holder: String,
    grants: Vec<Grant>,
    /// The keys granted on the default branch. Other refs start as copies of it,
    /// so what is hidden there is hidden on them all.
    ceiling: Vec<Pattern>,
}

/// Proof that the caller may move a ref, for some of its keys or all.
#[derive(Clone)]
pub(crate) struct WritePermit {
    name: RefName,
    holder: String,
    writable: Scope,
    readable: Scope,
}

impl Policy {
    /// `None` if the caller has no grant there.
    pub fn of(caller: &Caller, repo: &Repo) -> Option<Self> {
        // A token never exceeds its owner, and only administrators hold anything.
        if !caller.principal.is_admin {
            return None;
        }
        let grants = match &caller.principal.token {
            None => vec![Grant {
                role: Role::Admin,
                refs: Pattern::everything(),
                keys: Pattern::everything(),
            }],
            Some(token) if token.repo == repo.id() => token.details.grants.clone(),
            Some(_) => return None,
        };
        let on_default_branch =
            grants.iter().filter(|grant| grant.refs.matches(repo.info().default_branch.as_str()));
        let ceiling = on_default_branch.map(|grant| grant.keys.clone()).collect();
        Some(Self { holder: caller.name().to_owned(), grants, ceiling })
    }

    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    /// The keys that the caller may read on the ref, or `None` if the ref is hidden.
    pub fn readable(&self, name: &RefName) -> Option<Scope> {
        self.scope(Role::Reader, name).ok()
    }

    /// Decided by the name alone, so a refusal does not tell whether the ref exists.
    pub fn scope(&self, role: Role, name: &RefName) -> Result<Scope> {
        let held = self
            .grants
            .iter()
            .filter(|grant| grant.role >= role && grant.refs.matches(name.as_str()));
        Scope::of(held.map(|grant| grant.keys.clone()).collect(), &self.ceiling)
            .ok_or_else(|| lacks(&self.holder, role, name))
    }

    /// Whether no ref and no key is outside the caller's `role`.
    pub fn holds_everywhere(&self, role: Role) -> bool {
        self.grants.iter().any(|grant| grant.is_unlimited(role))
    }

    pub fn permit_write(&self, name: &RefName, kind: RefKind) -> Result<WritePermit> {
        let role = match kind {
            RefKind::Branch => Role::Writer,
            RefKind::Tag => Role::Maintainer,
        };
        self.permit(role, name)
    }

    /// A reset takes commits out of the ref's history, which no other write does.
    pub fn permit_reset(&self, name: &RefName) -> Result<WritePermit> {
        self.permit(Role::Maintainer, name)
    }

    fn permit(&self, role: Role, name: &RefName) -> Result<WritePermit> {
        Ok(WritePermit {
            name: name.clone(),
            holder: self.holder.clone(),
            writable: self.scope(role, name)?,
            readable: self.scope(Role::Reader, name)?,
        })
    }

    pub fn require_admin(&self) -> Result<()> {
        self.holds_everywhere(Role::Admin)
            .then_some(())
            .ok_or_else(|| lacks(&self.holder, Role::Admin, "all refs"))
    }

    pub fn refuse_read(&self, key: &Key) -> Problem {
        lacks(&self.holder, Role::Reader, format!("{key} at this ref"))
    }
}

impl WritePermit {
    pub fn name(&self) -> &RefName {
        &self.name
    }

    pub fn readable(&self) -> &Scope {
        &self.readable
    }

    pub fn covers_everything(&self) -> bool {
        self.writable.is_everything()
    }

    pub fn allows(&self, change: &Change) -> bool {
        self.writable.covers(&change.key, change.is_namespace())
    }

    /// Checks a key that the caller has named, before anything is looked up.
    pub fn require(&self, key: &Key, is_namespace: bool) -> Result<()> {
        self.writable.covers(key, is_namespace).then_some(()).ok_or_else(|| self.refuse(Some(key)))
    }

    /// Pass no key if the caller may not learn its name.
    pub fn refuse(&self, key: Option<&Key>) -> Problem {
        match key {
            Some(key) => lacks(&self.holder, Role::Writer, format!("{key} on {}", self.name)),
            None => lacks(&self.holder, Role::Reader, "every key that this involves"),
        }
    }
}

fn lacks(holder: &str, role: Role, on: impl std::fmt::Display) -> Problem {
    ProblemCode::Forbidden.because(format!("{holder} lacks the {role} role for {on}"))
}
