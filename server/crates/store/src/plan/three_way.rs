//! The three-way merge of whole catalogs, which merge, cherry-pick and revert share.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::BoxFuture;
use morag_model::{
    Change, CommitId, Conflict, ConflictKind, Content, ContentId, Entry, Key, MergeRules, Side,
};

use super::contest::{Contest, Settlement};
use super::merge_value::{Base, apply_rules, merge_value};
use crate::{Contents, History, Result};

/// How many criss-crosses deep to look before calling a key's base disputed.
pub(super) const MAX_BASE_RECURSION: u32 = 32;

#[derive(Default)]
pub(super) struct Outcome {
    pub changes: Vec<Change>,
    pub conflicts: Vec<Conflict>,
    pub contests: Vec<Contest>,
    pub borrowed: Vec<Entry>,
}

/// One key's values.
#[derive(Clone)]
struct Sides {
    base: Base,
    ours: Option<Content>,
    theirs: Option<Content>,
    /// What the target holds, even after `ours` has been given a merged table.
    actual: Option<Content>,
}

struct ThreeWay<'a> {
    history: &'a History,
    bases: &'a [CommitId],
    target: Contents<'a>,
    source: Contents<'a>,
    keys: BTreeMap<Key, Sides>,
    borrowed: Vec<Entry>,
}

impl Sides {
    fn table_ids(&self) -> impl Iterator<Item = &ContentId> {
        let base = if let Base::Known(base) = &self.base { base } else { &None };
        [&self.ours, &self.theirs, base]
            .into_iter()
            .flatten()
            .filter(|content| !content.is_namespace())
            .map(|content| &content.id)
    }
}

impl ThreeWay<'_> {
    async fn load(&mut self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let keys: Vec<_> = keys.into_iter().filter(|key| !self.keys.contains_key(key)).collect();
        let bases = self.history.base_values(self.bases, &keys, 0).await?;
        let sides =
            self.target.get_many(&keys).await?.into_iter().zip(self.source.get_many(&keys).await?);
        for ((key, base), (ours, theirs)) in keys.into_iter().zip(bases).zip(sides) {
            self.keys.insert(key, Sides { base, actual: ours.clone(), ours, theirs });
        }
        Ok(())
    }

    async fn merge(
        &self,
        sides: &Sides,
    ) -> Result<std::result::Result<Option<Content>, ConflictKind>> {
        let merged = merge_value(&sides.base, sides.ours.as_ref(), sides.theirs.as_ref());

        // Two sides that both took a table from this key agree only if it
        // went to the same place. Otherwise a drop or a rename would be lost.
        if let (Base::Known(Some(old)), Ok(_)) = (&sides.base, &merged) {
            let holds_it =
                |side: &Option<Content>| side.as_ref().is_some_and(|new| new.id == old.id);
            let both_took_it =
                !old.is_namespace() && !holds_it(&sides.ours) && !holds_it(&sides.theirs);
            if both_took_it
                && self.target.locate(&old.id).await? != self.source.locate(&old.id).await?
            {
                return Ok(Err(ConflictKind::MovedApart));
            }
        }
        Ok(merged)
    }

    /// Merges a table's state apart from its name. Once every side holds the
    /// merged state, what is left for the merge of keys is at most a rename.
    async fn follow_tables(
        &mut self,
        rules: &MergeRules,
        settlements: &[Settlement],
    ) -> Result<Vec<Contest>> {
        let mut troubled = BTreeMap::new();
        for (key, sides) in self.keys.iter().filter(|(key, _)| rules.is_silent_on(key)) {
            if self.merge(sides).await?.is_err() {
                sides
                    .table_ids()
                    .for_each(|id| _ = troubled.entry(id.clone()).or_insert(key.clone()));
            }
        }
        let (mut contests, mut merged) = (Vec::new(), BTreeMap::new());
        for (id, key) in troubled {
            let Some((target, source)) =
                self.target.find(&id).await?.zip(self.source.find(&id).await?)
            else {
                continue;
            };
            let Some(base) = self.history.ancestor(self.bases, &id, 0).await? else { continue };
            let (name, ours, theirs) = (target.key.clone(), &target.content, &source.content);
            let state = if !rules.is_silent_on(&target.key) || !rules.is_silent_on(&source.key) {
                continue;
            } else if base.is(theirs) || Content::same(Some(ours), Some(theirs)) {
                target.content
            } else if base.is(ours) {
                self.borrowed.push(source.clone());
                source.content
            } else if ours.table().and(theirs.table()).is_none() {
                continue;
            } else {
                let contest = Contest { key, base, target, source };
                let Some(settlement) =
                    settlements.iter().find(|settlement| settlement.contest == contest)
                else {
                    contests.push(contest);
                    continue;
                };
                settlement.content.clone()
            };
            self.load([name]).await?;
            merged.insert(id, state);
        }
        for Sides { base, ours, theirs, .. } in self.keys.values_mut() {
            let base = if let Base::Known(base) = base { base.as_mut() } else { None };
            for content in base.into_iter().chain(ours).chain(theirs) {
                if let Some(state) = merged.get(&content.id) {
                    *content = state.clone();
                }
            }
        }
        Ok(contests)
    }

    /// Extends each resolution to the other names of the key's tables, or half a rename would be left.
    async fn resolutions(&mut self, rules: &MergeRules) -> Result<BTreeMap<Key, Side>> {
        self.load(rules.resolutions.keys().cloned()).await?;
        let mut implied = BTreeMap::new();
        for (key, side) in &rules.resolutions {
            for id in self.keys[key].table_ids() {
                let names = [self.target.locate(id).await?, self.source.locate(id).await?];
                implied.extend(names.into_iter().flatten().map(|name| (name, *side)));
            }
        }
        self.load(implied.keys().cloned()).await?;
        let mut all = rules.resolutions.clone();
        for (key, side) in implied {
            // Another table there needs a resolution of its own.
            let sides = &self.keys[&key];
            if self.merge(sides).await?.is_ok()
                || sides.table_ids().collect::<BTreeSet<_>>().len() == 1
            {
                all.entry(key).or_insert(side);
            }
        }
        Ok(all)
    }
}

impl History {
    /// Applies to `target` what `source` has changed since `bases`.
    pub(super) async fn three_way(
        &self,
        bases: &[CommitId],
        target: CommitId,
        source: CommitId,
        rules: &MergeRules,
        settlements: &[Settlement],
    ) -> Result<Outcome> {
        let mut changed = BTreeSet::new();
        for &base in if bases.is_empty() { &[CommitId::EMPTY] } else { bases } {
            changed.extend(self.diff(base, source).await?.into_iter().map(|change| change.key));
        }
        let (target, source) = (self.contents(target).await?, self.contents(source).await?);
        let mut merge = ThreeWay {
            history: self,
            bases,
            target,
            source,
            keys: BTreeMap::new(),
            borrowed: Vec::new(),
        };
        merge.load(changed).await?;
        let resolutions = merge.resolutions(rules).await?;
        let rules = &MergeRules { resolutions, ..rules.clone() };
        let contests = merge.follow_tables(rules, settlements).await?;

        let mut outcome = Outcome {
            contests,
            borrowed: std::mem::take(&mut merge.borrowed),
            ..Outcome::default()
        };
        for (key, sides) in &merge.keys {
            let Sides { ours, theirs, actual, .. } = sides.clone();
            let is_replaced = ours
                .as_ref()
                .zip(theirs.as_ref())
                .is_some_and(|(a, b)| a.id != b.id && !a.is_namespace());
            let merged = match rules.resolutions.get(key) {
                Some(Side::Source) if !Content::same(theirs.as_ref(), actual.as_ref()) => {
                    Ok(theirs)
                }
                Some(_) => continue,
                None => apply_rules(rules, key, merge.merge(sides).await?, &actual, theirs),
            };
            match merged {
                Ok(after) if after == actual => {}
                Ok(after) => {
                    outcome.changes.push(Change { key: key.clone(), before: actual, after })
                }
                Err(kind) => {
                    let cause = (kind == ConflictKind::BothChanged && is_replaced).then(|| {
                        "one side replaced it, and the other changed or replaced it too".to_owned()
                    });
                    outcome.conflicts.push(Conflict { key: key.clone(), kind, cause });
                }
            }
        }
        Ok(outcome)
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
                conflicts.push(Conflict::new(key.clone(), ConflictKind::HalfRenamed));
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
