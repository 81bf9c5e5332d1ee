//! Following a table by its content ID, where a merge key by key has failed.

use futures::future::BoxFuture;
use morag_model::{CommitId, Content, ContentId, Entry, Key};

use super::three_way::MAX_BASE_RECURSION;
use crate::{Contents, History, Result};

/// A table that both sides have changed. Only its files can tell whether that is a conflict.
#[derive(Clone, Debug, PartialEq)]
pub struct Contest {
    /// Where the conflict is reported, unless it is settled.
    pub key: Key,
    pub base: Ancestor,
    pub target: Entry,
    pub source: Entry,
}

/// A table at the merge base.
#[derive(Clone, Debug, PartialEq)]
pub enum Ancestor {
    One(Content),
    /// After criss-cross merges: the merge of the last two, from the first.
    Merged(Box<[Ancestor; 3]>),
}

/// The merged table, good for exactly this contest.
#[derive(Clone, Debug)]
pub struct Settlement {
    pub contest: Contest,
    pub content: Content,
}

impl Ancestor {
    pub(super) fn is(&self, content: &Content) -> bool {
        matches!(self, Self::One(own) if Content::same(Some(own), Some(content)))
    }

    fn equals(&self, other: &Self) -> bool {
        self == other || matches!(other, Self::One(content) if self.is(content))
    }
}

impl Contents<'_> {
    /// The table or view, under whatever name it has.
    pub async fn find(&self, id: &ContentId) -> Result<Option<Entry>> {
        let Some(key) = self.locate(id).await?.pop() else { return Ok(None) };
        Ok(self.get(&key).await?.map(|content| Entry { key, content }))
    }
}

impl History {
    /// `None` if the bases lack the table, or disagree on whether it exists.
    pub(super) fn ancestor<'a>(
        &'a self,
        bases: &'a [CommitId],
        id: &'a ContentId,
        recursion: u32,
    ) -> BoxFuture<'a, Result<Option<Ancestor>>> {
        Box::pin(async move {
            let mut merged: Option<Ancestor> = None;
            for (index, &base) in bases.iter().enumerate() {
                let next = self
                    .contents(base)
                    .await?
                    .find(id)
                    .await?
                    .map(|entry| Ancestor::One(entry.content));
                let agrees =
                    merged.as_ref().zip(next.as_ref()).map_or(merged == next, |(a, b)| a.equals(b));
                if index == 0 || agrees {
                    merged = next;
                    continue;
                } else if recursion == MAX_BASE_RECURSION {
                    return Ok(None);
                }
                let below = self.divergence(&bases[..index], &[base]).await?.bases;
                merged = match (self.ancestor(&below, id, recursion + 1).await?, merged, next) {
                    (None, Some(only), None) | (None, None, Some(only)) => Some(only),
                    (Some(base), Some(a), Some(b)) if base.equals(&a) => Some(b),
                    (Some(base), Some(a), Some(b)) if base.equals(&b) => Some(a),
                    (Some(base), Some(a), Some(b)) => {
                        Some(Ancestor::Merged(Box::new([base, a, b])))
                    }
                    _ => return Ok(None),
                };
            }
            Ok(merged)
        })
    }
}
