//! Working out what an edit would do to a head. A preview and the real write
//! run the same code; only the real write keeps the staged objects.

mod contest;
mod expectations;
mod merge_value;
mod restore;
mod structure;
mod three_way;

use morag_model::{
    Change, CommitId, Conflict, ConflictKind, Content, Entry, Key, MergeMode, MergeRules, Origin,
    RefAction,
};

pub use contest::{Ancestor, Contest, Settlement};

use crate::contents::Roots;
use crate::{Divergence, History, Result, StoreError};
use three_way::Outcome;

#[derive(Clone, Debug)]
pub enum Edit {
    /// Applies if every key still holds its `before`, whatever else has changed.
    /// A change from a value to the same value only asserts that value.
    Commit(Vec<Change>),
    Merge(CommitId),
    CherryPick(CommitId),
    /// Undoes what the commit did to its first parent.
    Revert(CommitId),
    /// Restores the keys, or with none every key, to what they were at the commit.
    Rollback(CommitId, Vec<Key>),
}

/// Other content for a key, if the plan's change to it is exactly `planned`.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub planned: Change,
    pub content: Content,
}

pub struct Plan {
    /// Against the head, in key order. Leaves out the keys in conflict.
    pub changes: Vec<Change>,
    /// If there are any, the plan cannot be carried out.
    pub conflicts: Vec<Conflict>,
    /// The conflicts that a `Settlement` could remove.
    pub contests: Vec<Contest>,
    /// The source's tables whose state `changes` may put under another name.
    pub borrowed: Vec<Entry>,
    pub(crate) head: CommitId,
    pub(crate) roots: Roots,
    pub(crate) merge: Option<PlannedMerge>,
    pub(crate) origin: Option<Origin>,
    pub(crate) action: RefAction,
}

pub(crate) struct PlannedMerge {
    pub source: CommitId,
    pub divergence: Divergence,
}

impl Edit {
    /// The commit that it takes its values from.
    pub fn source(&self) -> Option<CommitId> {
        match *self {
            Self::Commit(_) => None,
            Self::Merge(id) | Self::CherryPick(id) | Self::Revert(id) | Self::Rollback(id, _) => {
                Some(id)
            }
        }
    }
}

impl Plan {
    /// A merge that changes no key is still recorded if it brings in commits:
    /// it moves the merge base, which spares the next merge false conflicts.
    pub(crate) fn needs_commit(&self, rules: &MergeRules) -> bool {
        match &self.merge {
            Some(merge) if !rules.like_nessie => merge.divergence.distance.ahead > 0,
            _ => self.action == RefAction::Commit || !self.changes.is_empty(),
        }
    }
}

impl History {
    pub async fn plan(&mut self, head: CommitId, edit: &Edit) -> Result<Plan> {
        self.plan_with(head, edit, &MergeRules::default(), &[], &[]).await
    }

    pub async fn plan_with(
        &mut self,
        head: CommitId,
        edit: &Edit,
        rules: &MergeRules,
        settlements: &[Settlement],
        replacements: &[Replacement],
    ) -> Result<Plan> {
        let mut merge = None;
        let (action, origin, Outcome { mut changes, mut conflicts, contests, borrowed }) =
            match *edit {
                Edit::Commit(ref changes) => {
                    let (changes, conflicts) = self.check_expectations(head, changes).await?;
                    (RefAction::Commit, None, Outcome { changes, conflicts, ..Outcome::default() })
                }
                Edit::Merge(source) => {
                    let bases =
                        &merge.insert(self.planned_merge(source, head).await?).divergence.bases;
                    let mut outcome =
                        self.three_way(bases, head, source, rules, settlements).await?;
                    outcome.changes.retain(|change| rules.mode(&change.key) != MergeMode::Drop);
                    outcome
                        .conflicts
                        .retain(|conflict| rules.mode(&conflict.key) != MergeMode::Drop);
                    (RefAction::Merge, None, outcome)
                }
                Edit::CherryPick(commit) => {
                    let parent = self.commit_node(commit).await?.commit.parent;
                    let outcome =
                        self.three_way(&[parent], head, commit, rules, settlements).await?;
                    (RefAction::CherryPick, Some(Origin::CherryPick(commit)), outcome)
                }
                Edit::Revert(commit) => {
                    if !self.is_ancestor(commit, head).await? {
                        return Err(StoreError::NotInHistory(commit));
                    }
                    let parent = self.commit_node(commit).await?.commit.parent;
                    let outcome =
                        self.three_way(&[commit], head, parent, rules, settlements).await?;
                    (RefAction::Revert, Some(Origin::Revert(commit)), outcome)
                }
                Edit::Rollback(commit, ref only) => {
                    let changes = self.restoration(head, commit, only).await?;
                    let outcome = Outcome { changes, ..Outcome::default() };
                    (RefAction::Rollback, Some(Origin::Rollback(commit)), outcome)
                }
            };

        if let Edit::Merge(source) | Edit::CherryPick(source) = *edit
            && rules.drops_any()
            && conflicts.is_empty()
        {
            conflicts = self.half_renames(source, &changes).await?;
        }
        for Replacement { planned, content } in replacements {
            if let Ok(index) = changes.binary_search_by(|change| change.key.cmp(&planned.key))
                && changes[index] == *planned
            {
                changes[index].after = Some(content.clone());
                if changes[index].after == planned.before {
                    changes.remove(index);
                }
            }
        }

        let roots = self.commit_node(head).await?.roots;
        let mut plan =
            Plan { changes, conflicts, contests, borrowed, head, roots, merge, origin, action };
        if plan.conflicts.is_empty() {
            self.build_trees(&mut plan).await?;
        }
        Ok(plan)
    }

    pub(crate) async fn planned_merge(
        &self,
        source: CommitId,
        head: CommitId,
    ) -> Result<PlannedMerge> {
        Ok(PlannedMerge { source, divergence: self.divergence(&[source], &[head]).await? })
    }

    async fn build_trees(&mut self, plan: &mut Plan) -> Result<()> {
        let (old_roots, staged) = (plan.roots, self.staged_count());
        loop {
            plan.roots = self.apply(old_roots, &plan.changes).await?;
            plan.conflicts = self.contents_of(plan.roots).check_structure(&plan.changes).await?;

            // Undoing the commit that created a namespace leaves it for the tables added since.
            let planned = plan.changes.len();
            if plan.action == RefAction::Revert {
                plan.changes.retain(|change| {
                    let in_use = Conflict::new(change.key.clone(), ConflictKind::NamespaceNotEmpty);
                    change.after.is_some() || plan.conflicts.binary_search(&in_use).is_err()
                });
            }
            if plan.changes.len() == planned {
                return Ok(());
            }
            self.unstage_to(staged);
        }
    }
}
