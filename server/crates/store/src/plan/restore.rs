//! What a rollback changes.

use std::collections::BTreeSet;

use morag_model::{Change, CommitId, Key};

use crate::{History, Result, StoreError};

impl History {
    /// With `only`, just those keys and what they hold, under whatever names their tables have had.
    pub(super) async fn restoration(
        &self,
        head: CommitId,
        to: CommitId,
        only: &[Key],
    ) -> Result<Vec<Change>> {
        // A commit that was only merged in is no state that this branch ever had.
        if !self.is_first_parent_ancestor(to, head).await? {
            return Err(StoreError::NeverTheHead(to));
        }
        let mut changes = self.diff(head, to).await?;
        changes.retain(|change| !change.is_cosmetic());
        if only.is_empty() {
            return Ok(changes);
        }

        let is_named =
            |key: &Key| only.iter().any(|named| key.elements().starts_with(named.elements()));
        let mut keys: BTreeSet<_> =
            changes.iter().map(|change| &change.key).filter(|key| is_named(key)).cloned().collect();
        // Half a rename would lose a table, or give it two names.
        loop {
            let ids = |change: &'_ Change| {
                change
                    .before
                    .iter()
                    .chain(&change.after)
                    .map(|content| content.id.clone())
                    .collect::<Vec<_>>()
            };
            let chosen: BTreeSet<_> =
                changes.iter().filter(|change| keys.contains(&change.key)).flat_map(ids).collect();
            let count = keys.len();
            keys.extend(
                changes
                    .iter()
                    .filter(|change| ids(change).iter().any(|id| chosen.contains(id)))
                    .map(|change| change.key.clone()),
            );
            if keys.len() == count {
                break;
            }
        }
        let restored =
            changes.iter().filter(|change| change.after.is_some() && keys.contains(&change.key));
        let namespaces: BTreeSet<_> = restored.flat_map(|change| change.key.ancestors()).collect();
        changes.retain(|change| {
            keys.contains(&change.key)
                || change.before.is_none() && namespaces.contains(&change.key)
        });
        Ok(changes)
    }
}
