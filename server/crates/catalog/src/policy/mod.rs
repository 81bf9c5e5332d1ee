//! Authorization. Only this module can make a permit, and every change to a ref takes one.

mod cache;
mod explain;
mod gate;
mod index;
mod rights;
mod scope;

use std::sync::Arc;

use morag_model::{
    Action, Change, Grant, Key, Problem, ProblemCode, RefKind, RefName, Role, Subject,
};
use morag_store::StoreError;

pub(crate) use cache::RightsCache;
pub(crate) use explain::Explanation;
pub(crate) use gate::Gate;
pub(crate) use rights::Holder;
pub(crate) use scope::Scope;

use crate::Result;
use crate::errors::problem;
use rights::{Rights, RuleBook, given_by_rules};

/// One caller's rights in one repository. What they do not allow is denied.
#[derive(Clone)]
pub(crate) struct Policy {
    holder: String,
    rights: Arc<Rights>,
}

/// Proof that the caller may move a ref, for some of its keys or all.
#[derive(Clone)]
pub(crate) struct WritePermit {
    name: RefName,
    holder: String,
    role: Role,
    /// Whether it was judged by the rules for a protected branch.
    is_for_protected: bool,
    writable: Scope,
    readable: Scope,
}

impl Policy {
    /// `None` if no rule gives the holder anything.
    pub fn new(holder: String, rights: Arc<Rights>) -> Option<Self> {
        rights.has_any.then_some(Self { holder, rights })
    }

    /// What the same rules give someone else.
    pub fn for_another(&self, name: String, holder: Holder) -> Self {
        Self { holder: name, rights: Arc::new(Rights::new(self.rights.book.clone(), holder)) }
    }

    /// `None` unless the holder is a token.
    pub fn of_owner(&self) -> Option<Self> {
        let mut holder = self.rights.holder.clone();
        holder.token_grants.take()?;
        holder.subjects.retain(|subject| !matches!(subject, Subject::Token(_)));
        Some(self.for_another(self.holder.clone(), holder))
    }

    pub fn book(&self) -> &RuleBook {
        &self.rights.book
    }

    /// A token's own, or those that rules give an account.
    pub fn grants(&self) -> Vec<Grant> {
        let holder = &self.rights.holder;
        holder.token_grants.clone().unwrap_or_else(|| self.given_to(holder))
    }

    pub fn given_to(&self, holder: &Holder) -> Vec<Grant> {
        given_by_rules(self.book(), holder)
    }

    /// The keys that the caller may read on the ref, or `None` if the ref is hidden.
    pub fn readable(&self, name: &RefName) -> Option<Scope> {
        self.rights.scope(Role::Reader, name)
    }

    /// Decided by the name alone, so a refusal does not tell whether the ref exists.
    pub fn scope(&self, role: Role, name: &RefName) -> Result<Scope> {
        self.rights.scope(role, name).ok_or_else(|| lacks(&self.holder, role, name))
    }

    /// Whether no ref and no key is outside the caller's `role`.
    pub fn holds_everywhere(&self, role: Role) -> bool {
        self.rights.holds_everywhere(role)
    }

    pub fn require_everywhere(&self, role: Role) -> Result<()> {
        self.holds_everywhere(role)
            .then_some(())
            .ok_or_else(|| lacks(&self.holder, role, "every key of all refs"))
    }

    /// Fails only if no grant gives the role on any ref.
    pub fn require_somewhere(&self, role: Role) -> Result<()> {
        (self.rights.highest >= Some(role))
            .then_some(())
            .ok_or_else(|| lacks(&self.holder, role, "any ref"))
    }

    /// Someone who may not see the branch does not learn that it is protected.
    fn sees_protection(&self, action: Action, name: &RefName) -> bool {
        action != Action::ManageTags && self.book().protects(name) && self.readable(name).is_some()
    }

    /// For an action on a branch.
    pub fn permit(&self, action: Action, name: &RefName) -> Result<WritePermit> {
        let is_protected = self.sees_protection(action, name);
        let role = action
            .needs(is_protected)
            .ok_or_else(|| problem(StoreError::Protected(name.clone())))?;
        let note = if is_protected { ", which is protected" } else { "" };
        Ok(WritePermit {
            name: name.clone(),
            holder: self.holder.clone(),
            role,
            is_for_protected: is_protected,
            writable: self
                .rights
                .scope(role, name)
                .ok_or_else(|| lacks(&self.holder, role, format!("{name}{note}")))?,
            readable: self.scope(Role::Reader, name)?,
        })
    }

    /// For `on_a_branch`, or its like on a tag.
    pub fn permit_on(
        &self,
        kind: RefKind,
        on_a_branch: Action,
        name: &RefName,
    ) -> Result<WritePermit> {
        self.permit(if kind == RefKind::Tag { Action::ManageTags } else { on_a_branch }, name)
    }

    pub fn is_repo_admin(&self) -> bool {
        self.rights.is_repo_admin
    }

    pub fn require_admin(&self) -> Result<()> {
        self.is_repo_admin()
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

    pub fn is_for_protected(&self) -> bool {
        self.is_for_protected
    }

    pub fn readable(&self) -> &Scope {
        &self.readable
    }

    pub fn covers_everything(&self) -> bool {
        self.writable.is_everything()
    }

    pub fn allows(&self, change: &Change) -> bool {
        change
            .before
            .iter()
            .chain(&change.after)
            .all(|content| self.writable.covers(&change.key, content.is_namespace()))
    }

    /// Checks a key that the caller has named, before anything is looked up.
    pub fn require(&self, key: &Key, is_namespace: bool) -> Result<()> {
        self.writable.covers(key, is_namespace).then_some(()).ok_or_else(|| self.refuse(Some(key)))
    }

    /// Pass no key if the caller may not learn its name.
    pub fn refuse(&self, key: Option<&Key>) -> Problem {
        match key {
            Some(key) => lacks(&self.holder, self.role, format!("{key} on {}", self.name)),
            None => lacks(&self.holder, Role::Reader, "every key that this involves"),
        }
    }
}

fn lacks(holder: &str, role: Role, on: impl std::fmt::Display) -> Problem {
    ProblemCode::Forbidden.because(format!("{holder} lacks the {role} role for {on}"))
}
