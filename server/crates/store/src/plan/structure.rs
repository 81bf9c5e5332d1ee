//! What must hold of every commit: each key lies in a namespace that exists,
//! and no table has two names.

use std::collections::BTreeSet;

use morag_model::{Change, Conflict, ConflictKind, Content};

use crate::{Contents, Result};

impl Contents<'_> {
    /// Checks these contents, which resulted from `changes`, around those changes.
    pub(super) async fn check_structure(&self, changes: &[Change]) -> Result<Vec<Conflict>> {
        let mut conflicts = BTreeSet::new();
        let mut needed = BTreeSet::new();
        let is_namespace =
            |content: &Option<Content>| content.as_ref().is_some_and(Content::is_namespace);

        for Change { key, before, after } in changes {
            if before.is_none() {
                needed.extend(key.ancestors());
            }
            if is_namespace(before) && !is_namespace(after) && self.has_keys_under(key).await? {
                conflicts.insert(Conflict::new(key.clone(), ConflictKind::NamespaceNotEmpty));
            }
            if let Some(new) = after.as_ref().filter(|content| !content.is_namespace())
                && before.as_ref().is_none_or(|old| old.id != new.id || old.is_namespace())
                && self.locate(&new.id).await?.len() > 1
            {
                conflicts.insert(Conflict::new(key.clone(), ConflictKind::DuplicateId));
            }
        }

        let needed = Vec::from_iter(needed);
        let found = self.get_many(&needed).await?;
        for (key, content) in needed.into_iter().zip(found) {
            let kind = match content {
                Some(content) if content.is_namespace() => continue,
                Some(_) => ConflictKind::NotANamespace,
                None => ConflictKind::NamespaceAbsent,
            };
            conflicts.insert(Conflict::new(key, kind));
        }
        Ok(conflicts.into_iter().collect())
    }
}
