//! A commit's per-key check. Values are compared, not histories, so writers of
//! different keys never conflict.

use morag_model::{Change, CommitId, Conflict, ConflictKind, Content};

use crate::{History, Result, StoreError};

impl History {
    pub(super) async fn check_expectations(
        &self,
        head: CommitId,
        changes: &[Change],
    ) -> Result<(Vec<Change>, Vec<Conflict>)> {
        let mut changes = changes.to_vec();
        changes.sort_by(|a, b| a.key.cmp(&b.key));
        if let Some(pair) = changes.windows(2).find(|pair| pair[0].key == pair[1].key) {
            return Err(StoreError::RepeatedKey(pair[0].key.clone()));
        }

        let keys: Vec<_> = changes.iter().map(|change| change.key.clone()).collect();
        let current = self.contents(head).await?.get_many(&keys).await?;
        let (mut applicable, mut conflicts) = (Vec::new(), Vec::new());
        for (change, current) in changes.into_iter().zip(current) {
            match mismatch(change.before.as_ref(), current.as_ref()) {
                Some(kind) => conflicts.push(Conflict::new(change.key, kind)),
                None if change.before != change.after => applicable.push(change),
                None => {}
            }
        }
        Ok((applicable, conflicts))
    }
}

fn mismatch(expected: Option<&Content>, current: Option<&Content>) -> Option<ConflictKind> {
    match (expected, current) {
        (None, None) => None,
        (None, Some(_)) => Some(ConflictKind::KeyExists),
        (Some(_), None) => Some(ConflictKind::KeyMissing),
        (Some(a), Some(b)) if a.kind() != b.kind() => Some(ConflictKind::KindDiffers),
        (Some(a), Some(b)) if a.id != b.id => Some(ConflictKind::IdDiffers),
        (Some(a), Some(b)) => (a != b).then_some(ConflictKind::ValueDiffers),
    }
}
