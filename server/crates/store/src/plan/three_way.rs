//! The three-way merge of whole catalogs, which merge, cherry-pick and revert share.

use std::collections::BTreeSet;

use futures::future::BoxFuture;
use morag_model::{Change, CommitId, Conflict, ConflictKind, Content, Key, MergeRules};

use super::merge_value::{Base, apply_rules, merge_value};
use crate::{History, Result};

/// How many criss-crosses deep to look before calling a key's base disputed.
const MAX_BASE_RECURSION: u32 = 32;

impl History {
    /// Applies to `target` what `source` has changed since `bases`.
    pub(super) async fn three_way(
        &self,
        bases: &[CommitId],
        target: CommitId,
        source: CommitId,
        rules: &MergeRules,
    ) -> Result<(Vec<Change>, Vec<Conflict>)> {
        let mut keys = BTreeSet::new();
        for &base in if bases.is_empty() { &[CommitId::EMPTY] } else { bases } {
            keys.extend(self.diff(base, source).await?.into_iter().map(|change| change.key));
        }
        let keys = Vec::from_iter(keys);
        let (target, source) = (self.contents(target).await?, self.contents(source).await?);
        let base_values = self.base_values(bases, &keys, 0).await?;
        let sides = target.get_many(&keys).await?.into_iter().zip(source.get_many(&keys).await?);

        let (mut changes, mut conflicts) = (Vec::new(), Vec::new());
        for ((key, base), (ours, theirs)) in keys.into_iter().zip(base_values).zip(sides) {
            let mut merged = merge_value(&base, ours.as_ref(), theirs.as_ref());

            // Two sides that both took a table from this key agree only if it
            // went to the same place. Otherwise a drop or a rename would be lost.
            if let Base::Known(Some(old)) = &base {
                let holds_it =
                    |side: &Option<Content>| side.as_ref().is_some_and(|new| new.id == old.id);
                let both_took_it = !old.is_namespace() && !holds_it(&ours) && !holds_it(&theirs);
                if merged.is_ok()
                    && both_took_it
                    && target.locate(&old.id).await? != source.locate(&old.id).await?
                {
                    merged = Err(ConflictKind::MovedApart);
                }
            }

            match apply_rules(rules, &key, merged, &ours, theirs) {
                Ok(after) if after == ours => {}
                Ok(after) => changes.push(Change { key, before: ours, after }),
                Err(kind) => conflicts.push(Conflict { key, kind }),
            }
        }
        Ok((changes, conflicts))
    }

    /// The tables that `changes` would remove although `source` has only renamed
    /// them, because a rule has left out the new name.
    pub(super) async fn half_renames(
        &self,
        source: CommitId,
        changes: &[Change],
    ) -> Result<Vec<Conflict>> {
        let kept: BTreeSet<_> =
            changes.iter().filter_map(|change| Some(&change.after.as_ref()?.id)).collect();
        let (source, mut conflicts) = (self.contents(source).await?, Vec::new());
        for Change { key, before, .. } in changes {
            if let Some(old) = before.as_ref().filter(|old| !kept.contains(&old.id))
                && !source.locate(&old.id).await?.is_empty()
            {
                conflicts.push(Conflict { key: key.clone(), kind: ConflictKind::HalfRenamed });
            }
        }
        Ok(conflicts)
    }

    /// The keys' values at the merge base. After criss-cross merges there are
    /// several bases, and the base is then the merge of them all, as in Git.
    fn base_values<'a>(
        &'a self,
        bases: &'a [CommitId],
        keys: &'a [Key],
        recursion: u32,
    ) -> BoxFuture<'a, Result<Vec<Base>>> {
        Box::pin(async move {
            let first = bases.first().copied().unwrap_or(CommitId::EMPTY);
            let values = self.contents(first).await?.get_many(keys).await?;
            let mut values: Vec<_> = values.into_iter().map(Base::Known).collect();

            for (merged_so_far, &next) in bases.iter().enumerate().skip(1) {
                let theirs = self.contents(next).await?.get_many(keys).await?;
                let differs = |&index: &usize| matches!(&values[index], Base::Known(ours) if !Content::same(ours.as_ref(), theirs[index].as_ref()));
                let differing: Vec<_> = (0..keys.len()).filter(differs).collect();
                let deeper = if differing.is_empty() || recursion == MAX_BASE_RECURSION {
                    vec![Base::Disputed; differing.len()]
                } else {
                    let bases = self.divergence(&bases[..merged_so_far], &[next]).await?.bases;
                    let keys: Vec<_> = differing.iter().map(|&index| keys[index].clone()).collect();
                    self.base_values(&bases, &keys, recursion + 1).await?
                };
                for (index, base) in differing.into_iter().zip(deeper) {
                    if let Base::Known(ours) = &values[index] {
                        let merged = merge_value(&base, ours.as_ref(), theirs[index].as_ref());
                        values[index] = merged.map_or(Base::Disputed, Base::Known);
                    }
                }
            }
            Ok(values)
        })
    }
}
