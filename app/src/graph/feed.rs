//! The pages of the graph that have been fetched so far, laid out as one list.

use std::hash::{DefaultHasher, Hash, Hasher};

use morag_model::{Commit, Graph, GraphCursor, RefName, Reference, Timestamp};

use super::lanes::{Layout, Row};

pub struct Feed {
    pub items: Vec<Item>,
    /// The most that any row has.
    pub lanes: usize,
    pub next: Option<GraphCursor>,
    pub next_time: Option<Timestamp>,
    /// `None` for a filtered list, whose commits do not join up.
    layout: Option<Layout>,
}

#[derive(Clone)]
pub struct Item {
    pub commit: Commit,
    pub row: Option<Row>,
    pub refs: Vec<Reference>,
    pub more_refs: u64,
}

impl Feed {
    /// `trunk` is the ref whose first parents keep to the left-most lane.
    pub fn new(first: Graph, trunk: Option<RefName>, is_filtered: bool) -> Self {
        let layout = (!is_filtered).then(|| Layout::new(first.trunk, trunk));
        let mut feed = Self { items: Vec::new(), lanes: 0, next: None, next_time: None, layout };
        feed.add(first);
        feed
    }

    pub fn add(&mut self, page: Graph) {
        for commit in page.commits {
            let refs: Vec<_> =
                page.refs.iter().filter(|found| found.head == commit.id).cloned().collect();
            let row = self.layout.as_mut().map(|layout| layout.place(&commit, &refs));
            self.lanes = self.lanes.max(row.as_ref().map_or(0, Row::width));
            let more_refs = page.more_refs.get(&commit.id).copied().unwrap_or(0);
            self.items.push(Item { commit, row, refs, more_refs });
        }
        (self.next, self.next_time) = (page.next, page.next_time);
    }

    /// Equal for two rows that look the same, so that new commits leave the others' elements alone.
    pub fn look_of(&self, index: usize) -> u64 {
        let (item, mut hasher) = (&self.items[index], DefaultHasher::new());
        (item.commit.id, &item.row, item.more_refs, self.lanes).hash(&mut hasher);
        item.refs.iter().for_each(|found| (&found.name, found.is_protected).hash(&mut hasher));
        hasher.finish()
    }
}
