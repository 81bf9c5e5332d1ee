//! Keeps a table's ID counters from going down when another state replaces it.
//!
//! Otherwise a new column could get the field ID of an undone one, and show the
//! values that a slow writer has written under it.

use std::collections::{BTreeMap, HashMap};

use morag_model::{Change, Content, Key, Payload, ProblemCode, TablePointer};
use morag_store::Replacement;
use morag_tables::Writable;

use crate::locations::Prepared;
use crate::table_merge::Merger;
use crate::{OpenRepo, Result};

/// The changes that have been looked at, and what must replace some of them.
#[derive(Default)]
pub(crate) struct CounterCheck {
    /// As they will be committed.
    cleared: BTreeMap<Key, Change>,
    pub replacements: Vec<Replacement>,
}

impl CounterCheck {
    pub fn has_cleared(&self, change: &Change) -> bool {
        self.cleared.get(&change.key) == Some(change)
    }
}

impl OpenRepo {
    /// Writes a copy with raised counters of each table that needs one, or with `may_replay` a
    /// replay of it. This is file I/O, so it happens before the write joins the queue.
    pub(crate) async fn check_counters(
        &self,
        planned: &[Change],
        merger: &mut Merger<'_>,
        may_replay: bool,
    ) -> Result<CounterCheck> {
        // By ID, because a table may come back under another name.
        let replaced: HashMap<_, _> = planned
            .iter()
            .filter_map(|change| change.before.as_ref())
            .map(|old| (&old.id, old))
            .collect();
        let mut check = CounterCheck::default();
        for change in planned {
            let mut cleared = change.clone();
            if let Some(new) = &change.after
                && let Some(old) = replaced.get(&new.id)
            {
                let mut replacement = None;
                if may_replay && old.table().and(new.table()).is_some() {
                    replacement = merger.keep_lineage(&change.key, old, new).await?;
                }
                if let Some(prepared) = merger.prepared.as_mut().filter(|_| replacement.is_none()) {
                    replacement =
                        self.with_raised_counters(&change.key, old, new, prepared).await?;
                }
                if let Some(content) = replacement {
                    cleared.after = Some(content.clone());
                    check.replacements.push(Replacement { planned: change.clone(), content });
                }
            }
            check.cleared.insert(change.key.clone(), cleared);
        }
        Ok(check)
    }

    /// `None` if `new` will do as it is.
    pub(crate) async fn with_raised_counters(
        &self,
        key: &Key,
        old: &Content,
        new: &Content,
        prepared: &mut Prepared,
    ) -> Result<Option<Content>> {
        let Some(pointer) = new.table().filter(|_| old != new) else { return Ok(None) };
        // A merge or an undo must work on pointers that Morag cannot open, too.
        let open = async |table| match self.read_metadata(key, table).await {
            Err(problem) if problem.code == ProblemCode::Unavailable => Err(problem),
            outcome => Ok(outcome.ok()),
        };
        let Some(current) = open(old).await? else { return Ok(None) };
        let Some(restored) = open(new).await? else { return Ok(None) };
        let Some(raised) = restored.with_counters_of(&current)? else { return Ok(None) };

        let file = self.write_inherited(key, &new.id, &restored, raised, prepared).await?;
        let (metadata_location, restored_from) =
            (file.location().to_owned(), Some(pointer.state().to_owned()));
        let payload =
            Payload::Table(TablePointer { metadata_location, restored_from, ..pointer.clone() });
        Ok(Some(Content { id: new.id.clone(), payload }))
    }
}
