//! Keeps a table's ID counters from going down when an older state comes back.
//!
//! Otherwise a new column could get the field ID of an undone one, and show the
//! values that a slow writer has written under it.

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{Change, Content, Key, Payload, TablePointer};
use morag_store::{Edit, Replacement};
use morag_tables::MetadataFile;

use crate::{OpenRepo, Result};

/// The changes that have been looked at, and what must replace some of them.
#[derive(Default)]
pub(crate) struct CounterCheck {
    /// As they will be committed.
    cleared: BTreeMap<Key, Change>,
    pub replacements: Vec<Replacement>,
    pub written: Vec<Arc<MetadataFile>>,
}

/// The table before and after, if its counters might go down. A merge brings in
/// a descendant of the target's state, unless that state was itself restored.
fn at_risk<'a>(edit: &Edit, change: &'a Change) -> Option<(&'a TablePointer, &'a TablePointer)> {
    let (old, new) =
        change.before.as_ref().zip(change.after.as_ref()).filter(|(old, new)| old.id == new.id)?;
    let (old, new) = old.table().zip(new.table())?;
    let is_at_risk = match edit {
        Edit::Commit(_) => false,
        Edit::Merge(_) | Edit::CherryPick(_) => old.restored_from.is_some(),
        Edit::Revert(_) | Edit::Rollback(_) => true,
    };
    is_at_risk.then_some((old, new))
}

impl CounterCheck {
    pub fn has_cleared(&self, edit: &Edit, change: &Change) -> bool {
        at_risk(edit, change).is_none() || self.cleared.get(&change.key) == Some(change)
    }
}

impl OpenRepo {
    /// Writes a copy with raised counters of each table that needs one. This is
    /// file I/O, so it happens before the write joins the queue.
    pub(crate) async fn check_counters(
        &self,
        edit: &Edit,
        planned: Vec<Change>,
        check: &mut CounterCheck,
    ) -> Result<()> {
        for mut change in planned {
            let Some((old, new)) = at_risk(edit, &change) else { continue };
            // Undoing a commit must work even if it has left the table unreadable.
            let files = (
                self.warehouse.read(&old.metadata_location).await,
                self.warehouse.read(&new.metadata_location).await,
            );
            if let (Ok(current), Ok(restored)) = files
                && let Some(raised) = restored.with_counters_of(&current)?
                && let Some(id) = change.after.as_ref().map(|content| content.id.clone())
            {
                let file = self.warehouse.write(raised).await?;
                let (metadata_location, restored_from) =
                    (file.location().to_owned(), Some(new.state().to_owned()));
                let content = Content {
                    id,
                    payload: Payload::Table(TablePointer {
                        metadata_location,
                        restored_from,
                        ..new.clone()
                    }),
                };
                check.written.push(file);
                check
                    .replacements
                    .push(Replacement { planned: change.clone(), content: content.clone() });
                change.after = Some(content);
            }
            check.cleared.insert(change.key.clone(), change);
        }
        Ok(())
    }
}
