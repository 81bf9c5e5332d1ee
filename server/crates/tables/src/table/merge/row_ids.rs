//! In format 3, a rewritten file holds the IDs that its rows had on the source, and cannot be given others.

use morag_model::Problem;

use super::conflict;
use super::sequence::Scene;
use super::work::{Step, Work};
use crate::manifest::FileKind;
use crate::table::files::{ColumnTypes, DeleteIndex, File};

fn clash() -> Problem {
    conflict("the source rewrote rows whose row IDs the target has given to other rows")
}

/// Says whether the step may have copied rows out of a file.
fn copies_from<'a>(step: &'a Step, columns: &'a ColumnTypes) -> impl Fn(&File) -> bool + 'a {
    let copies = !step.replaces_partitions() && step.delta.added_data().next().is_some();
    let by_position =
        step.delta.added.values().filter(|file| file.entry.kind == FileKind::PositionDeletes);
    let deletes = DeleteIndex::new(by_position.cloned(), columns);
    move |file| {
        copies
            && file.is_data()
            && (step.delta.removed.contains_key(&file.id()) || !deletes.near(file).is_empty())
    }
}

/// The rows that it copies must have the same IDs on the target.
pub(super) fn check_step(step: &Step, scene: &Scene, columns: &ColumnTypes) -> Result<(), Problem> {
    let is_renumbered = |file: &&File| {
        file.entry.first_row_id.is_some()
            && scene
                .ours
                .get(&file.id())
                .is_some_and(|own| own.entry.first_row_id != file.entry.first_row_id)
    };
    let mut renumbered =
        step.delta.removed.values().chain(scene.theirs.values()).filter(is_renumbered);
    if renumbered.any(copies_from(step, columns)) { Err(clash()) } else { Ok(()) }
}

/// The sum of the source's steps does not show that one has copied rows that another added.
pub(super) fn check_sum(
    source: &Work,
    unused_from: Option<i64>,
    columns: &ColumnTypes,
) -> Result<(), Problem> {
    let mut clashing = Vec::new();
    for step in source.all_steps() {
        if clashing.iter().copied().any(copies_from(step, columns)) {
            return Err(clash());
        }
        let is_taken = |file: &&File| {
            file.entry.first_row_id.is_some() && file.entry.first_row_id < unused_from
        };
        clashing.extend(step.delta.added_data().filter(is_taken));
    }
    Ok(())
}
