//! Decides on each key that a write changes, and on which of them a refusal may name.

use morag_model::{Change, Conflict, ConflictKind};

use super::{Scope, WritePermit};
use crate::Result;

pub(crate) struct Gate {
    permit: WritePermit,
    /// Without this, a merge could copy a hidden table to a branch where it shows.
    source_scope: Scope,
}

impl Gate {
    pub fn new(permit: WritePermit, source_scope: Scope) -> Self {
        Self { permit, source_scope }
    }

    pub fn permit(&self) -> &WritePermit {
        &self.permit
    }

    pub fn allows(&self, change: &Change) -> bool {
        self.permit.allows(change) && self.source_scope.shows_change(change)
    }

    pub fn admit(&self, changes: &[Change]) -> Result<()> {
        let Some(refused) = changes.iter().find(|change| !self.allows(change)) else {
            return Ok(());
        };
        let is_visible = self.scopes().iter().all(|scope| scope.shows_change(refused));
        Err(self.permit.refuse(is_visible.then_some(&refused.key)))
    }

    pub fn reveal(&self, mut conflicts: Vec<Conflict>) -> Result<Vec<Conflict>> {
        let is_visible =
            |conflict: &Conflict| self.scopes().iter().all(|scope| scope.shows_conflict(conflict));
        for conflict in &mut conflicts {
            // A hidden table must look like no table.
            if conflict.kind == ConflictKind::NotANamespace && !is_visible(conflict) {
                conflict.kind = ConflictKind::NamespaceAbsent;
            }
        }
        if conflicts.iter().all(is_visible) { Ok(conflicts) } else { Err(self.permit.refuse(None)) }
    }

    /// The target's and the source's.
    pub fn scopes(&self) -> [&Scope; 2] {
        [self.permit.readable(), &self.source_scope]
    }
}
