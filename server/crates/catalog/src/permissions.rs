//! What the caller may not do, and why, so that a page can say it before a click.

use morag_model::{Action, Permissions, RefName};

use crate::OpenRepo;

impl OpenRepo {
    /// Decided by the name alone. A write can still be refused for the tables that it changes.
    pub fn permissions(&self, name: &RefName) -> Permissions {
        let on_ref = |&action: &Action| {
            let refusal = match action {
                Action::Administer => self.policy.require_admin().err(),
                _ => self.policy.permit(action, name).err(),
            };
            Some((action, refusal?.message))
        };
        let everywhere = |&action: &Action| {
            Some((action, self.policy.require_somewhere(action.needs(false)?).err()?.message))
        };
        Permissions {
            refused_here: Action::ALL.iter().filter_map(on_ref).collect(),
            refused_everywhere: Action::ALL.iter().filter_map(everywhere).collect(),
        }
    }
}
