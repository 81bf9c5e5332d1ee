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
    /// What `steps` and `withdrawn` leave of `net`.
    pub rest: Step<'a>,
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
        let only_rewrites =
            !undone.is_empty() && undone.iter().all(|snapshot| snapshot.operation() == "replace");
        let appends =
            Step::all(files, base, undone.into_iter().filter(is_append).collect(), lineage).await?;
        let mut withdrawn = Delta::default();
        for id in appends.iter().flat_map(|step| step.delta.added.keys()) {
            withdrawn.added.extend(net.removed.get(id).map(|file| (id.clone(), file.clone())));
        }
        let rest = net.adjusted(&[&withdrawn], &deltas(&steps)).unwrap_or_else(|| net.clone());
        Ok(Self {
            rest: Step::summing(
                rest,
                now.clone(),
                only_rewrites && (is_source || marks.done.is_empty()),
            ),
            withdrawn: withdrawn.added.into_values().collect(),
            now,
            marks,
            net,
            steps,
        })
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().chain([&self.rest])
    }

    /// Every file that it has added, even if it has removed it again.
    pub fn written(&self) -> impl Iterator<Item = &File> {
        self.all_steps().flat_map(|step| step.delta.added.values())
    }

    pub fn removals(&self) -> impl Iterator<Item = &File> {
        self.all_steps().flat_map(|step| step.delta.removals())
    }

    /// Whether `steps` tell it all.
    pub fn is_in_steps(&self) -> bool {
        self.rest.delta.is_empty() && self.withdrawn.is_empty() && self.marks.undone.is_empty()
    }

    /// All of it as one step.
    pub fn squashed(&self) -> Step<'a> {
        let only_rewrites = self.withdrawn.is_empty()
            && self.all_steps().all(|step| step.operation == "replace" || step.delta.is_empty());
        Step::summing(self.net.clone(), self.now.clone(), only_rewrites)
    }
}
