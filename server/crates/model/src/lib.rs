//! The words that every other crate speaks. No I/O; also compiles to wasm.
//!
//! Every name is checked when it is parsed, deserialization included, so
//! holding a value proves that it is valid.

#[macro_use]
mod text;

mod access;
mod account;
mod audit;
mod change;
mod commit;
mod commit_id;
mod content;
mod grant;
mod graph;
mod import;
mod key;
mod merge_rules;
mod name;
mod pattern;
mod problem;
mod reference;
mod report;
mod request;
mod revision;
mod sql;
mod table;
mod table_diff;
mod table_files;
mod table_name;
mod time;
mod token;
mod view;
pub mod wording;

pub use access::{
    Action, CreateRules, Decision, Matrix, MatrixColumn, MatrixRow, Permissions, Protect,
    Protection, Rule, RuleEffect, RulePage, Standing,
};
pub use account::{
    Account, AccountKind, CreateAccount, CreateGroup, Group, Me, SetPassword, SignIn, SignInLink,
    SignInMethods, Subject, UpdateAccount, UpdateGroup,
};
pub use audit::{AuditEvent, AuditKind, AuditPage, AuditQuery};
pub use change::{Change, ChangeCounts, ChangeKind, Conflict, ConflictKind};
pub use commit::{Commit, CommitMeta, Origin};
pub use commit_id::{CommitId, CommitPrefix};
pub use content::{
    Content, ContentId, ContentKind, Entry, Payload, Properties, SnapshotId, TablePointer,
    ViewPointer,
};
pub use grant::{Grant, Role};
pub use graph::{Graph, GraphCursor};
pub use import::{
    ForeignCommit, ForeignRef, ImportRefs, KeyWrite, MAX_IMPORT_BYTES, Register, Registered,
    Registration,
};
pub use key::Key;
pub use merge_rules::{KeyRule, MergeMode, MergeRules, Side};
pub use name::{AccountName, GroupName, RefName, RepoName, TokenName};
pub use pattern::{Pattern, RefPattern};
pub use problem::{Problem, ProblemCode};
pub use reference::{Distance, RefAction, RefKind, Reference, ReflogEntry, Repository};
pub use report::{
    BranchState, BranchStatePage, CommitDetail, Comparison, Diff, EntryPage, ListedRef, LogPage,
    MAX_PAGE, RefPage, Settings, WriteReport,
};
pub use request::{
    CherryPick, CreateRef, CreateRepository, CreateToken, Merge, Reset, Revert, Rollback,
    RotateToken, SetWarehouse, UpdateSettings,
};
pub use revision::{Revision, Start, Step};
pub use sql::{MAX_RESULT_ROWS, ResultColumn, Sql, SqlResult, cell_text};
pub use table::{Column, Evolution, LayoutVersion, SchemaVersion, SnapshotSummary, TableSummary};
pub use table_diff::{
    Aspect, DefinitionChange, Depth, FileCounts, PartitionChange, RowChange, RowDiff, TableDiff,
};
pub use table_files::{
    ColumnStatistics, FileContent, FileReport, FileSummary, ManifestSummary, SmallFiles,
};
pub use text::Invalid;
pub use time::Timestamp;
pub use token::{CreatedToken, Identity, Token};
pub use view::{ViewSummary, ViewVersionSummary};
