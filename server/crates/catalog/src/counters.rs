//! Keeps a table's ID counters from going down when an older state comes back.
//!
//! Otherwise a new column could get the field ID of an undone one, and show the
//! values that a slow writer has written under it.

use std::collections::BTreeMap;

use morag_model::{Change, Content, Key, MergeRules, Payload, TablePointer};
use morag_store::{Edit, Replacement};

use crate::locations::Prepared;
use crate::{OpenRepo, Result};

/// The changes that have been looked at, and what must replace some of them.
#[derive(Default)]
pub(crate) struct CounterCheck {
    /// As they will be committed.
    cleared: BTreeMap<Key, Change>,
    pub replacements: Vec<Replacement>,
}

/// Where an edit's new values come from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Client,
    OtherBranch,
    Past,
}

impl From<&Edit> for Source {
    fn from(edit: &Edit) -> Self {
        match edit {
            Edit::Commit(_) => Self::Client,
            Edit::Merge(_) | Edit::CherryPick(_) => Self::OtherBranch,
            Edit::Revert(_) | Edit::Rollback(_) => Self::Past,
        }
    }
}

/// The table before and after, if its counters might go down. A merge brings in a
/// descendant of the target's state, unless that was restored or is overridden.
fn at_risk<'a>(
    source: Source,
    rules: &MergeRules,
    change: &'a Change,
) -> Option<(&'a Content, &'a Content)> {
    let (old, new) =
        change.before.as_ref().zip(change.after.as_ref()).filter(|(old, new)| old.id == new.id)?;
    let (current, _) = old.table().zip(new.table())?;
    let is_at_risk = match source {
        Source::Client => false,
        Source::OtherBranch => current.restored_from.is_some() || rules.overrides(&change.key),
        Source::Past => true,
    };
    is_at_risk.then_some((old, new))
}

impl CounterCheck {
    pub fn has_cleared(&self, source: Source, rules: &MergeRules, change: &Change) -> bool {
        at_risk(source, rules, change).is_none() || self.cleared.get(&change.key) == Some(change)
    }
}

impl OpenRepo {
    /// Writes a copy with raised counters of each table that needs one. This is
    /// file I/O, so it happens before the write joins the queue.
    pub(crate) async fn check_counters(
        &self,
        source: Source,
        rules: &MergeRules,
        planned: Vec<Change>,
        prepared: &mut Prepared,
    ) -> Result<CounterCheck> {
        let mut check = CounterCheck::default();
        for mut change in planned {
            let Some((old, new)) = at_risk(source, rules, &change) else { continue };
            // Undoing a commit must work even if it has left the table unreadable.
            let files = (
                self.read_metadata(&change.key, old).await,
                self.read_metadata(&change.key, new).await,
            );
            if let (Ok(current), Ok(restored)) = files
                && let Some(raised) = restored.with_counters_of(&current)?
                && let Some(pointer) = new.table()
            {
                let file =
                    self.write_metadata(&change.key, (&new.id, false), raised, prepared).await?;
                let (metadata_location, restored_from) =
                    (file.location().to_owned(), Some(pointer.state().to_owned()));
                let payload = Payload::Table(TablePointer {
                    metadata_location,
                    restored_from,
                    ..pointer.clone()
                });
                let content = Content { id: new.id.clone(), payload };
                check
                    .replacements
                    .push(Replacement { planned: change.clone(), content: content.clone() });
                change.after = Some(content);
            }
            check.cleared.insert(change.key.clone(), change);
        }
        Ok(check)
    }
}
