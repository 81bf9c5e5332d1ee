//! Point reads and range scans.

use super::{Bytes, Root, Slot};
use crate::history::Hash;
use crate::{History, Result};

/// The values of `keys`, in their order, with at most one query for each level.
pub(crate) async fn get_many(
    history: &History,
    root: Root,
    keys: &[Vec<u8>],
) -> Result<Vec<Option<Bytes>>> {
    let mut values = vec![None; keys.len()];
    let mut sought: Vec<usize> = (0..keys.len()).collect();
    sought.sort_unstable_by_key(|&index| &keys[index]);
    // Each node to visit, with the indexes of the keys that lead to it.
    let mut visits: Vec<(Hash, Vec<usize>)> = Vec::new();
    visits.extend(root.filter(|_| !keys.is_empty()).map(|root| (root, sought)));

    while !visits.is_empty() {
        let (hashes, groups): (Vec<_>, Vec<_>) = visits.drain(..).unzip();
        for (node, group) in history.nodes(&hashes).await?.iter().zip(groups) {
            for index in group {
                let key = keys[index].as_slice();
                let Some(slot) =
                    node.slots.get(node.slots.partition_point(|slot| *slot.key < *key))
                else {
                    continue;
                };
                if node.level == 0 {
                    values[index] = (*slot.key == *key).then(|| slot.value.clone());
                    continue;
                }
                let child = slot.child()?;
                match visits.last_mut() {
                    Some((last, group)) if *last == child => group.push(index),
                    _ => visits.push((child, vec![index])),
                }
            }
        }
    }
    Ok(values)
}

/// The first `limit` entries from `start` up to, but not including, `end`.
pub(crate) async fn scan(
    history: &History,
    root: Root,
    start: &[u8],
    end: &[u8],
    limit: usize,
) -> Result<Vec<Slot>> {
    let mut found = Vec::new();
    let mut stack = history.nodes(root.as_slice()).await?;
    while found.len() < limit
        && let Some(node) = stack.pop()
    {
        let slots = &node.slots[node.slots.partition_point(|slot| *slot.key < *start)..];
        let before_end = slots.partition_point(|slot| *slot.key < *end);
        let wanted = limit - found.len();
        if node.level == 0 {
            found.extend(slots[..before_end].iter().take(wanted).cloned());
        } else {
            // The child that ends at or after `end` may still start before it.
            let children = slots.iter().take(before_end + 1).take(wanted).map(Slot::child);
            let children = history.nodes(&children.collect::<Result<Vec<_>>>()?).await?;
            stack.extend(children.into_iter().rev());
        }
    }
    Ok(found)
}
