//! The obvious model of history: a whole map for each commit, and sets of ancestors.

use std::collections::{BTreeMap, BTreeSet};

use morag_model::{Change, CommitId, Content, Key};

pub type State = BTreeMap<Key, Content>;

/// A merge base, in which `None` marks a key that several bases dispute.
type BaseState = BTreeMap<Key, Option<Content>>;

struct NaiveCommit {
    parent: CommitId,
    ancestors: BTreeSet<CommitId>,
    state: State,
}

pub struct NaiveHistory(BTreeMap<CommitId, NaiveCommit>);

pub fn diff(from: &State, to: &State) -> Vec<Change> {
    let keys: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let changes = keys.into_iter().map(|key| Change {
        key: key.clone(),
        before: from.get(key).cloned(),
        after: to.get(key).cloned(),
    });
    changes.filter(|change| change.before != change.after).collect()
}

pub fn as_base(state: &State) -> BaseState {
    state.iter().map(|(key, content)| (key.clone(), Some(content.clone()))).collect()
}

fn merge_keys(base: &BaseState, ours: &BaseState, theirs: &BaseState) -> BaseState {
    let merge = |key: &Key| {
        let (base, ours, theirs) = (base.get(key), ours.get(key), theirs.get(key));
        let merged = match base {
            _ if ours == theirs => ours,
            Some(None) => Some(&None),
            _ if ours == Some(&None) || theirs == base => ours,
            _ if ours == base => theirs,
            _ => Some(&None),
        };
        Some((key.clone(), merged?.clone()))
    };
    ours.keys().chain(theirs.keys()).filter_map(merge).collect()
}

fn keys_of<'a>(state: &'a State, table: &Content) -> Vec<&'a Key> {
    state.iter().filter(|(_, content)| content.id == table.id).map(|(key, _)| key).collect()
}

/// Each table under its ID, whatever its name.
pub fn by_id(state: &State) -> BaseState {
    state.values().map(|table| (table.id.as_str().parse().unwrap(), Some(table.clone()))).collect()
}

/// The merged state, or the keys in conflict. The base is given by key and by ID.
pub fn three_way(
    [base, base_by_id]: &[BaseState; 2],
    ours: &State,
    theirs: &State,
) -> Result<State, Vec<Key>> {
    let troubled = match merge_names(base, ours, theirs) {
        Ok(merged) => return refuse_second_names(merged, ours),
        Err(keys) => keys,
    };
    // A table that both sides still have merges apart from its name.
    let tables = merge_keys(base_by_id, &by_id(ours), &by_id(theirs));
    let merged = |table: &Content| {
        let id: Key = table.id.as_str().parse().unwrap();
        let is_at = |key| {
            [ours.get(key), theirs.get(key), base.get(key).and_then(Option::as_ref)]
                .into_iter()
                .flatten()
                .any(|found| found.id == table.id)
        };
        let is_followed = troubled.iter().any(is_at)
            && base_by_id.contains_key(&id)
            && [ours, theirs].iter().all(|side| !keys_of(side, table).is_empty());
        tables.get(&id).cloned().flatten().filter(|_| is_followed).unwrap_or_else(|| table.clone())
    };
    let [ours, theirs] = [ours, theirs]
        .map(|side| side.iter().map(|(key, table)| (key.clone(), merged(table))).collect());
    let base = base.iter().map(|(key, table)| (key.clone(), table.as_ref().map(merged))).collect();
    refuse_second_names(merge_names(&base, &ours, &theirs)?, &ours)
}

fn refuse_second_names(merged: State, ours: &State) -> Result<State, Vec<Key>> {
    let is_second = |(key, table): &(&Key, &Content)| {
        keys_of(&merged, table).len() > 1 && !keys_of(ours, table).contains(key)
    };
    let conflicts: Vec<_> = merged.iter().filter(is_second).map(|(key, _)| key.clone()).collect();
    if conflicts.is_empty() { Ok(merged) } else { Err(conflicts) }
}

fn merge_names(base: &BaseState, ours: &State, theirs: &State) -> Result<State, Vec<Key>> {
    let merged = merge_keys(base, &as_base(ours), &as_base(theirs));
    let disputed = merged.iter().filter(|(_, value)| value.is_none());
    let mut conflicts: BTreeSet<_> = disputed.map(|(key, _)| key.clone()).collect();
    for (key, table) in base.iter().filter_map(|(key, table)| Some((key, table.as_ref()?))) {
        let (here, there) = (keys_of(ours, table), keys_of(theirs, table));
        if !here.contains(&key) && !there.contains(&key) && here != there {
            conflicts.insert(key.clone());
        }
    }
    let merged: State = merged.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    if conflicts.is_empty() { Ok(merged) } else { Err(conflicts.into_iter().collect()) }
}

impl NaiveHistory {
    pub fn new() -> Self {
        let empty = NaiveCommit {
            parent: CommitId::EMPTY,
            ancestors: BTreeSet::new(),
            state: State::new(),
        };
        Self([(CommitId::EMPTY, empty)].into())
    }

    pub fn add(&mut self, id: CommitId, parent: CommitId, merged: Option<CommitId>, state: State) {
        let mut ancestors = self.ancestors(&[parent, merged.unwrap_or(parent)]);
        ancestors.insert(id);
        self.0.insert(id, NaiveCommit { parent, ancestors, state });
    }

    pub fn state(&self, id: CommitId) -> &State {
        &self.0[&id].state
    }

    pub fn parent(&self, id: CommitId) -> CommitId {
        self.0[&id].parent
    }

    /// From `id` down to the empty hash, both included.
    pub fn first_parents(&self, id: CommitId) -> Vec<CommitId> {
        std::iter::successors(Some(id), |&id| (!id.is_empty()).then(|| self.parent(id))).collect()
    }

    pub fn ancestors(&self, ids: &[CommitId]) -> BTreeSet<CommitId> {
        ids.iter().flat_map(|id| self.0[id].ancestors.clone()).collect()
    }

    pub fn merge_bases(&self, left: &[CommitId], right: &[CommitId]) -> BTreeSet<CommitId> {
        let common = &self.ancestors(left) & &self.ancestors(right);
        let reached = |id: &CommitId| {
            common.iter().any(|other| other != id && self.0[other].ancestors.contains(id))
        };
        common.iter().filter(|id| !reached(id)).copied().collect()
    }

    /// The merge of all the merge bases. As in Git, they are folded newest
    /// first: highest generation, then highest hash.
    pub fn base_state(
        &self,
        left: &[CommitId],
        right: &[CommitId],
        view: fn(&State) -> BaseState,
    ) -> BaseState {
        let mut bases = Vec::from_iter(self.merge_bases(left, right));
        bases.sort_by_cached_key(|&id| std::cmp::Reverse((self.generation(id), id)));
        let mut merged = view(self.state(bases.first().copied().unwrap_or(CommitId::EMPTY)));
        for (index, &next) in bases.iter().enumerate().skip(1) {
            merged = merge_keys(
                &self.base_state(&bases[..index], &[next], view),
                &merged,
                &view(self.state(next)),
            );
        }
        merged
    }

    /// The length of the longest chain of ancestors.
    fn generation(&self, id: CommitId) -> usize {
        let mut ancestors = Vec::from_iter(&self.0[&id].ancestors);
        ancestors.sort_by_key(|id| self.0[id].ancestors.len());
        let mut known = BTreeMap::new();
        for id in ancestors {
            let below = self.0[id].ancestors.iter().filter_map(|other| known.get(other)).max();
            known.insert(id, below.unwrap_or(&0) + 1);
        }
        known[&id]
    }
}
