//! What one side has done to the files, less what both have done.

use std::sync::Arc;

use morag_model::Problem;

use super::conflict;
use super::lineage::{Chain, Lineage, Marks};
use crate::TableFiles;
use crate::table::files::{Delta, File, State};
use crate::table::{Snapshot, TableMetadata};

pub(super) struct Work<'a> {
    pub now: State<'a>,
    pub marks: Marks,
    pub net: Delta,
    /// Snapshot by snapshot, oldest first. They can show what `net` hides.
    pub steps: Vec<Step<'a>>,
    /// The compactions that it has undone, run backwards, and then what all else leaves of `net`.
    pub rest: Vec<Step<'a>>,
    /// The files of appends that it has undone.
    pub withdrawn: Vec<File>,
}

pub(super) struct Step<'a> {
    /// `None` if it stands for several, or undoes some.
    pub snapshot: Option<Arc<Snapshot>>,
    pub operation: String,
    pub delta: Delta,
    pub after: State<'a>,
}

fn tangled() -> Problem {
    conflict("the two sides share some changes that cannot be told from the rest")
}

impl<'a> Step<'a> {
    async fn of(
        files: &TableFiles,
        table: &'a TableMetadata,
        snapshot: Arc<Snapshot>,
        lineage: &Lineage,
    ) -> Result<Self, Problem> {
        let parent = snapshot
            .parent_snapshot_id
            .map(|id| lineage.known.get(&id).ok_or_else(tangled))
            .transpose()?;
        let before = State::at(files, table, parent.map(Arc::as_ref)).await?;
        let after = State::at(files, table, Some(&snapshot)).await?;
        let delta = Delta::between(files, &before, &after).await?;
        Ok(Self {
            operation: snapshot.operation().to_owned(),
            snapshot: Some(snapshot),
            delta,
            after,
        })
    }

    async fn all(
        files: &TableFiles,
        table: &'a TableMetadata,
        snapshots: Vec<Arc<Snapshot>>,
        lineage: &Lineage,
    ) -> Result<Vec<Self>, Problem> {
        let mut steps = Vec::new();
        for snapshot in snapshots {
            steps.push(Self::of(files, table, snapshot, lineage).await?);
        }
        Ok(steps)
    }

    pub fn summing(delta: Delta, after: State<'a>, only_rewrites: bool) -> Self {
        let operation = match (delta.removals().count(), delta.added_data().count()) {
            _ if only_rewrites => "replace",
            (0, _) => "append",
            (_, 0) if delta.removed.values().all(File::is_data) => "delete",
            _ => "overwrite",
        };
        Self { snapshot: None, operation: operation.to_owned(), delta, after }
    }

    pub fn marks(&self) -> Marks {
        self.snapshot.as_deref().map(Marks::of).unwrap_or_default()
    }

    /// Whether it is an `INSERT OVERWRITE` of the partitions that it adds to.
    pub fn replaces_partitions(&self) -> bool {
        self.snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.said("replace-partitions") == Some("true"))
    }
}

fn deltas<'a>(steps: &'a [Step]) -> Vec<&'a Delta> {
    steps.iter().map(|step| &step.delta).collect()
}

impl<'a> Work<'a> {
    /// Of the target and of the source.
    pub async fn of_both(
        files: &TableFiles,
        [base, target, source]: [&'a TableMetadata; 3],
        lineage: &Lineage,
    ) -> Result<[Self; 2], Problem> {
        let (ours, theirs) =
            (lineage.changes_of(&lineage.target), lineage.changes_of(&lineage.source));
        let common =
            Marks { done: &ours.done & &theirs.done, undone: &ours.undone & &theirs.undone };

        let (in_source, left) = lineage.source.carriers(common.done.clone());
        let (in_target, left) = lineage.target.carriers(left);
        let (in_base, unexplained) = lineage.base.carriers(common.undone.clone());
        if !left.is_empty() || !unexplained.is_empty() {
            return Err(tangled());
        }
        let mut done = Step::all(files, source, in_source, lineage).await?;
        done.extend(Step::all(files, target, in_target, lineage).await?);
        let undone = Step::all(files, base, in_base, lineage).await?;

        let start = State::current(files, base).await?;
        let mut sides = Vec::new();
        for (table, chain, marks) in
            [(target, &lineage.target, ours), (source, &lineage.source, theirs)]
        {
            let now = State::current(files, table).await?;
            let net = Delta::between(files, &start, &now).await?;
            let net = net.adjusted(&deltas(&undone), &deltas(&done)).ok_or_else(tangled)?;
            let marks =
                Marks { done: &marks.done - &common.done, undone: &marks.undone - &common.undone };
            let is_source = !sides.is_empty();
            sides.push(Self::new(files, base, lineage, chain, (now, net, marks), is_source).await?);
        }
        sides.try_into().map_err(|_| tangled())
    }

    async fn new(
        files: &TableFiles,
        base: &TableMetadata,
        lineage: &Lineage,
        chain: &Chain,
        (now, net, marks): (State<'a>, Delta, Marks),
        is_source: bool,
    ) -> Result<Self, Problem> {
        let is_append = |snapshot: &Arc<Snapshot>| snapshot.operation() == "append";
        let (mut own, _) = chain.carriers(marks.done.clone());
        // A busy target's appends are all in `net`.
        if !is_source && own.iter().all(is_append) {
            own.clear();
        }
        let steps = Step::all(files, now.table, own, lineage).await?;

        let (undone, _) = lineage.base.carriers(marks.undone.clone());
        let is_simple =
            |snapshot: &Arc<Snapshot>| matches!(snapshot.operation(), "append" | "replace");
        let undone =
            Step::all(files, base, undone.into_iter().filter(is_simple).collect(), lineage).await?;
        let (appends, compactions): (Vec<_>, Vec<_>) =
            undone.into_iter().partition(|step| step.operation == "append");
        let backwards = |Step { delta: Delta { added, removed }, .. }| {
            Step::summing(Delta { added: removed, removed: added }, now.clone(), true)
        };
        let mut rest: Vec<_> = compactions.into_iter().map(backwards).collect();

        let explained = [deltas(&steps), deltas(&rest)].concat();
        let mut left = net.adjusted(&[], &explained).unwrap_or_else(|| net.clone());
        let withdrawn = appends
            .iter()
            .flat_map(|step| step.delta.added.keys())
            .filter_map(|id| left.removed.remove(id))
            .collect();
        rest.push(Step::summing(left, now.clone(), false));
        Ok(Self { rest, withdrawn, now, marks, net, steps })
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().chain(&self.rest)
    }

    /// Every file that it has added, even if it has removed it again.
    pub fn written(&self) -> impl Iterator<Item = &File> {
        self.all_steps().flat_map(|step| step.delta.added.values())
    }

    pub fn removals(&self) -> impl Iterator<Item = &File> {
        self.all_steps().flat_map(|step| step.delta.removals())
    }

    /// The step, if any, that `steps` need before them to tell it all. `None` if no one step does.
    pub fn remainder(&self) -> Option<Option<(Step<'a>, Marks)>> {
        let delta = self.net.adjusted(&[], &deltas(&self.steps))?;
        let told = self.steps.iter().flat_map(|step| step.marks().done).collect();
        let marks = Marks { done: &self.marks.done - &told, undone: self.marks.undone.clone() };
        let is_needed = !(delta.is_empty() && marks.undone.is_empty());
        Some(is_needed.then(|| {
            (Step::summing(delta, self.now.clone(), self.only_rewrites(self.rest.iter())), marks)
        }))
    }

    fn only_rewrites<'b>(&self, mut steps: impl Iterator<Item = &'b Step<'b>>) -> bool {
        self.withdrawn.is_empty()
            && steps.all(|step| step.operation == "replace" || step.delta.is_empty())
    }

    /// All of it as one step.
    pub fn squashed(&self) -> Step<'a> {
        Step::summing(self.net.clone(), self.now.clone(), self.only_rewrites(self.all_steps()))
    }
}
