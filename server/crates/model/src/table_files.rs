//! A snapshot's manifests and files, and what they record of each column.

use crate::SnapshotId;

word_enum! {
    FileContent, "file content", {
        Data => "data",
        PositionDeletes => "position_deletes",
        EqualityDeletes => "equality_deletes",
    }
}

api_types! {
    /// All but `manifests` is about the files that were asked for.
    pub struct FileReport {
        /// Absent if nothing has been written.
        pub snapshot_id: Option<SnapshotId>,
        pub manifests: Vec<ManifestSummary>,
        /// How many files were looked at.
        pub file_count: u64,
        /// Whether there are more, in manifests that were not read.
        pub is_partial: bool,
        pub files: Vec<FileSummary>,
        /// Pass as `offset` for the next page.
        pub next: Option<u64>,
        pub small_files: Option<SmallFiles>,
        pub statistics: Vec<ColumnStatistics>,
        /// The data files that `statistics` are of.
        pub files_in_statistics: u64,
        /// Whether some data files are left out of them.
        pub are_statistics_partial: bool,
    }

    pub struct ManifestSummary {
        pub path: String,
        pub holds_deletes: bool,
        pub spec_id: i32,
        pub added_in: SnapshotId,
        /// Live ones. Format 1 need not record these.
        pub files: Option<u64>,
        pub rows: Option<u64>,
        pub bytes: u64,
    }

    pub struct FileSummary {
        pub path: String,
        pub manifest: String,
        pub content: FileContent,
        /// Empty if the file is not partitioned.
        pub partition: String,
        pub rows: u64,
        pub bytes: u64,
    }

    /// Those that share a partition with enough others for a compaction to help.
    pub struct SmallFiles {
        pub files: u64,
        pub partitions: u64,
        pub under_bytes: u64,
    }

    /// Before any deletes. A figure is absent unless every file has recorded it.
    pub struct ColumnStatistics {
        pub name: String,
        pub data_type: String,
        /// Nulls included.
        pub values: Option<u64>,
        pub nulls: Option<u64>,
        pub bytes: Option<u64>,
        /// Writers may cut these short.
        pub lower: Option<String>,
        pub upper: Option<String>,
    }
}
