//! Which delete files bear on which data files.

use std::collections::HashMap;

use super::{ColumnTypes, File, Partition, bound};
use crate::manifest::{Datum, FileKind, Statistics};

/// The field ID of a position delete's `file_path`.
const FILE_PATH: i32 = i32::MAX - 101;

pub(in crate::table) struct Delete {
    pub file: File,
    pub equality_ids: Vec<i32>,
    statistics: Statistics,
}

pub(in crate::table) struct DeleteIndex<'a> {
    columns: &'a ColumnTypes,
    by_path: HashMap<String, Vec<Delete>>,
    by_partition: HashMap<Partition, Vec<Delete>>,
    global: Vec<Delete>,
}

impl Delete {
    /// If its own sequence number is `own`, it applies to data whose number is below this.
    pub fn reach_at(&self, own: i64) -> i64 {
        own.saturating_add((self.file.entry.kind == FileKind::PositionDeletes).into())
    }

    pub fn reach(&self) -> i64 {
        self.reach_at(self.file.entry.sequence)
    }
}

impl<'a> DeleteIndex<'a> {
    pub fn new(deletes: impl IntoIterator<Item = File>, columns: &'a ColumnTypes) -> Self {
        let mut index = Self {
            columns,
            by_path: HashMap::new(),
            by_partition: HashMap::new(),
            global: Vec::new(),
        };
        for file in deletes {
            let (entry, statistics) = (&file.entry, file.entry.statistics());
            let is_positional = entry.kind == FileKind::PositionDeletes;
            let only_path = statistics
                .lower
                .get(&FILE_PATH)
                .filter(|&lower| statistics.upper.get(&FILE_PATH) == Some(lower));
            let only_path = entry.referenced_file().or_else(|| Some(only_path?.text()?.to_owned()));
            let group = match only_path.filter(|_| is_positional) {
                Some(path) => index.by_path.entry(path).or_default(),
                None if !is_positional && file.partition.is_whole_table() => &mut index.global,
                None => index.by_partition.entry(file.partition.clone()).or_default(),
            };
            group.push(Delete { equality_ids: entry.equality_ids(), statistics, file });
        }
        index
    }

    /// Those that may name one of its rows, whatever the sequence numbers.
    pub fn near(&self, data: &File) -> Vec<&Delete> {
        let mut statistics = None;
        let may_match = |delete: &&Delete| {
            let theirs = &delete.statistics;
            if delete.file.entry.kind == FileKind::PositionDeletes {
                let path = Datum::Bytes(data.entry.path.as_bytes().to_vec().into());
                return theirs.lower.get(&FILE_PATH).is_none_or(|lower| *lower <= path)
                    && theirs.upper.get(&FILE_PATH).is_none_or(|upper| path <= *upper);
            }
            let ours = statistics.get_or_insert_with(|| data.entry.statistics());
            delete.equality_ids.iter().all(|id| self.may_share_a_value(*id, ours, theirs))
        };
        let unaimed =
            self.by_partition.get(&data.partition).into_iter().flatten().chain(&self.global);
        self.by_path
            .get(&*data.entry.path)
            .into_iter()
            .flatten()
            .chain(unaimed.filter(may_match))
            .collect()
    }

    /// Those that a reader applies. Both must be of one snapshot.
    pub fn applied_to(&self, data: &File) -> Vec<&Delete> {
        let mut found = self.near(data);
        found.retain(|delete| {
            let is_scoped = delete.file.entry.kind == FileKind::EqualityDeletes
                && !delete.file.partition.is_whole_table();
            data.entry.sequence < delete.reach()
                && (!is_scoped || delete.file.spec_id() == data.spec_id())
        });
        // A deletion vector holds all earlier position deletes.
        let is_vector = |delete: &Delete| delete.file.entry.offset.is_some();
        if found.iter().any(|delete| is_vector(delete)) {
            found.retain(|delete| {
                is_vector(delete) || delete.file.entry.kind == FileKind::EqualityDeletes
            });
        }
        found
    }

    fn may_share_a_value(&self, id: i32, a: &Statistics, b: &Statistics) -> bool {
        let range = |of: &Statistics| {
            let limit = |bounds: &HashMap<i32, Datum>| {
                bound(self.columns.data_type(id), bounds.get(&id)?.bytes()?)
            };
            limit(&of.lower).zip(limit(&of.upper))
        };
        let may_have_null = |of: &Statistics| of.nulls.get(&id) != Some(&Datum::Int(0));
        may_have_null(a) && may_have_null(b)
            || range(a).zip(range(b)).is_none_or(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
    }
}
