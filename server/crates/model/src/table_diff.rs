//! How a table or a view differs between two commits.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{CommitId, ContentKind, Key, ResultColumn};

word_enum! {
    /// Each includes those before it.
    Depth, "depth", {
        Metadata => "metadata",
        /// From manifests alone.
        Summary => "summary",
        Rows => "rows",
    }
}

word_enum! {
    Aspect, "aspect", {
        Name => "name",
        Column => "column",
        ColumnName => "column_name",
        ColumnOrder => "column_order",
        Identifier => "identifier",
        Partitioning => "partitioning",
        SortOrder => "sort_order",
        FormatVersion => "format_version",
        Location => "location",
        Property => "property",
        TableRef => "table_ref",
        Sql => "sql",
    }
}

api_types! {
    pub struct TableDiff {
        pub key: Key,
        pub kind: ContentKind,
        pub from: CommitId,
        pub to: CommitId,
        /// Its name on each side; absent where it does not exist.
        pub from_key: Option<Key>,
        pub to_key: Option<Key>,
        pub definition: Vec<DefinitionChange>,
        /// Absent for a view, and at a lesser depth.
        pub partitions: Option<Vec<PartitionChange>>,
        pub rows: Option<RowDiff>,
    }

    pub struct DefinitionChange {
        pub aspect: Aspect,
        /// Of the column, property, ref or SQL dialect; otherwise empty.
        pub name: String,
        pub before: Option<String>,
        pub after: Option<String>,
    }

    pub struct PartitionChange {
        /// Empty for files that are not partitioned.
        pub partition: String,
        pub added: FileCounts,
        pub removed: FileCounts,
    }

    #[derive(Copy, Default)]
    pub struct FileCounts {
        pub data_files: u64,
        /// In those data files, before any deletes.
        pub rows: u64,
        pub delete_files: u64,
        /// In those delete files.
        pub deletes: u64,
        pub bytes: u64,
    }

    #[derive(Default)]
    pub struct RowDiff {
        pub columns: Vec<ResultColumn>,
        /// Columns that were dropped, or whose two types do not compare.
        pub left_out: Vec<String>,
        /// The columns by which a removed and an added row make a changed one.
        pub key: Vec<String>,
        pub added: u64,
        pub removed: u64,
        pub changed: u64,
        /// Some of them, in the order of their values.
        pub sample: Vec<RowChange>,
        pub has_more: bool,
        pub files_read: u64,
    }

    pub struct RowChange {
        pub before: Option<Vec<Value>>,
        pub after: Option<Vec<Value>>,
        /// How many equal rows it stands for.
        pub count: u64,
    }
}

impl DefinitionChange {
    /// Such as `column amount`.
    pub fn subject(&self) -> String {
        format!("{} {}", self.aspect.as_str().replace('_', " "), self.name).trim_end().to_owned()
    }
}

impl RowDiff {
    pub fn is_empty(&self) -> bool {
        self.added + self.removed + self.changed == 0
    }

    /// Such as `3 rows added, 1 changed`.
    pub fn in_words(&self) -> String {
        let counts = [(self.added, "added"), (self.removed, "removed"), (self.changed, "changed")];
        let words = counts.iter().filter(|(count, _)| *count > 0).enumerate().map(
            |(index, (count, verb))| match index {
                0 => format!("{} {verb}", crate::wording::counted(*count, "row")),
                _ => format!("{} {verb}", crate::wording::grouped(*count)),
            },
        );
        if self.is_empty() {
            "No row differs".to_owned()
        } else {
            words.collect::<Vec<_>>().join(", ")
        }
    }
}

impl TableDiff {
    /// Whether a query could tell the two sides apart. Only a diff of rows can say no.
    pub fn data_differs(&self) -> bool {
        // A column that is dropped and added again looks the same.
        let columns = |side: fn(&DefinitionChange) -> &Option<String>| -> BTreeSet<_> {
            let changed = self.definition.iter().filter(|change| change.aspect == Aspect::Column);
            changed
                .filter_map(|change| Some((&change.name, side(change).as_ref()?.split(' ').next())))
                .collect()
        };
        let matters = |change: &DefinitionChange| {
            matches!(change.aspect, Aspect::Name | Aspect::ColumnName | Aspect::Sql)
        };
        let has_same_rows =
            self.rows.as_ref().is_some_and(|rows| rows.is_empty() && rows.left_out.is_empty());
        self.from_key != self.to_key
            || columns(|change| &change.before) != columns(|change| &change.after)
            || self.definition.iter().any(matters)
            || self.kind == ContentKind::Table && !has_same_rows
    }
}
