//! The catalog as of one commit.

use morag_model::{Change, CommitId, Content, ContentId, Entry, Key};

use crate::encoding::{KEY_SEPARATOR, decode_content, decode_key, encode_content, encode_key};
use crate::tree::{self, Edits, Root};
use crate::{History, Result};

/// Sorts after every key: UTF-8 never uses this byte.
const AFTER_ALL_KEYS: &[u8] = &[0xFF];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Roots {
    /// Maps each key to its content.
    pub keys: Root,
    /// Holds "content ID, separator, key" for all but namespaces, which finds a
    /// table after a rename. Only creates, drops and renames change it.
    pub ids: Root,
}

pub struct Contents<'a> {
    history: &'a History,
    roots: Roots,
}

impl History {
    pub async fn contents(&self, commit: CommitId) -> Result<Contents<'_>> {
        Ok(self.contents_of(self.commit_node(commit).await?.roots))
    }

    pub(crate) fn contents_of(&self, roots: Roots) -> Contents<'_> {
        Contents { history: self, roots }
    }

    /// What turns `from` into `to`, in key order.
    pub async fn diff(&self, from: CommitId, to: CommitId) -> Result<Vec<Change>> {
        let (from, to) = (self.commit_node(from).await?, self.commit_node(to).await?);
        let differences = tree::diff(self, from.roots.keys, to.roots.keys).await?;
        let changes = differences.into_iter().map(|(key, [before, after])| {
            Ok(Change {
                key: decode_key(&key)?,
                before: before.as_deref().map(decode_content).transpose()?,
                after: after.as_deref().map(decode_content).transpose()?,
            })
        });
        changes.collect()
    }

    /// Stages the trees that result from `changes`, whose `before` must be true of `roots`.
    pub(crate) async fn apply(&mut self, roots: Roots, changes: &[Change]) -> Result<Roots> {
        let (mut keys, mut ids) = (Edits::new(), Edits::new());
        for Change { key, before, after } in changes {
            let key = encode_key(key);
            let id_entry = |content: &Option<Content>| {
                let content = content.as_ref().filter(|content| !content.is_namespace())?;
                Some([content.id.as_str().as_bytes(), &[KEY_SEPARATOR], &key].concat())
            };
            let (old, new) = (id_entry(before), id_entry(after));
            if old != new {
                ids.extend(old.map(|entry| (entry, None)));
                ids.extend(new.map(|entry| (entry, Some(Vec::new()))));
            }
            keys.insert(key, after.as_ref().map(encode_content));
        }
        Ok(Roots {
            keys: tree::update(self, roots.keys, keys).await?,
            ids: tree::update(self, roots.ids, ids).await?,
        })
    }
}

impl Contents<'_> {
    pub async fn get(&self, key: &Key) -> Result<Option<Content>> {
        Ok(self.get_many(std::slice::from_ref(key)).await?.pop().flatten())
    }

    /// One result for each key, in their order.
    pub async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Content>>> {
        let keys: Vec<_> = keys.iter().map(encode_key).collect();
        let values = tree::get_many(self.history, self.roots.keys, &keys).await?;
        values.iter().map(|value| value.as_deref().map(decode_content).transpose()).collect()
    }

    /// Up to `limit` entries directly in `namespace`, or at the top, that follow
    /// `after`. It steps over what nested namespaces hold.
    pub async fn children(
        &self,
        namespace: Option<&Key>,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        const BATCH: usize = 256;
        let depth = namespace.map_or(0, |key| key.elements().len()) + 1;
        let (mut start, end) = match namespace {
            Some(key) => range_under(&encode_key(key)),
            None => (Vec::new(), AFTER_ALL_KEYS.to_vec()),
        };
        if let Some(after) = after {
            start = start.max(range_under(&encode_key(after)).1);
        }

        let (mut entries, mut batch) = (Vec::new(), 1);
        while entries.len() < limit {
            let wanted = batch.min(limit - entries.len());
            let slots = tree::scan(self.history, self.roots.keys, &start, &end, wanted).await?;
            let Some(last) = slots.last() else { break };
            let last_child: Vec<_> =
                last.key.split(|&byte| byte == KEY_SEPARATOR).take(depth).collect();
            start = range_under(&last_child.join(&KEY_SEPARATOR)).1;
            for slot in &slots {
                if slot.key.split(|&byte| byte == KEY_SEPARATOR).count() == depth {
                    let (key, content) = (decode_key(&slot.key)?, decode_content(&slot.value)?);
                    entries.push(Entry { key, content });
                }
            }
            // What follows a namespace is what it holds, which would be read for nothing.
            let met_tables = entries.last().is_some_and(|last| !last.content.is_namespace());
            batch = if met_tables { BATCH.min(batch * 8) } else { 1 };
        }
        Ok(entries)
    }

    /// Up to `limit` entries at any depth, from `from` on.
    pub async fn entries_from(&self, from: Option<&Key>, limit: usize) -> Result<Vec<Entry>> {
        let start = from.map(encode_key).unwrap_or_default();
        let slots =
            tree::scan(self.history, self.roots.keys, &start, AFTER_ALL_KEYS, limit).await?;
        slots
            .iter()
            .map(|slot| {
                Ok(Entry { key: decode_key(&slot.key)?, content: decode_content(&slot.value)? })
            })
            .collect()
    }

    pub async fn has_keys_under(&self, namespace: &Key) -> Result<bool> {
        let (start, end) = range_under(&encode_key(namespace));
        Ok(!tree::scan(self.history, self.roots.keys, &start, &end, 1).await?.is_empty())
    }

    /// The keys that hold this table or view: one, or none if it is absent.
    pub async fn locate(&self, id: &ContentId) -> Result<Vec<Key>> {
        let (start, end) = range_under(id.as_str().as_bytes());
        let slots = tree::scan(self.history, self.roots.ids, &start, &end, usize::MAX).await?;
        slots.iter().map(|slot| decode_key(&slot.key[start.len()..])).collect()
    }
}

/// The byte range of all that starts with `prefix` and a separator.
fn range_under(prefix: &[u8]) -> (Vec<u8>, Vec<u8>) {
    ([prefix, &[KEY_SEPARATOR]].concat(), [prefix, &[KEY_SEPARATOR + 1]].concat())
}
