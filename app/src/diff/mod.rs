//! Differences between two states: of the catalog, and inside a table.

mod changes;
mod definition;
mod rows;
mod table;

pub use changes::{ChangeList, Changes, MAX_SHOWN, rest, what_differs};
pub use definition::definition_changes;
pub use table::TableComparison;
