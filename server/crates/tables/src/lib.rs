//! What is inside a table: Iceberg metadata, and the storage that holds it.

mod area;
mod create;
mod describe;
mod file;
mod foreign;
mod summary;
#[cfg(test)]
mod tests;
mod update;
mod validate;
mod warehouse;

pub use area::{TableArea, home_of, normal_location};
pub use create::TableDefinition;
pub use describe::describe;
pub use file::{MetadataFile, NewMetadata};
pub use foreign::pointer_to;
pub use update::TableChange;
pub use warehouse::Warehouse;

use morag_model::{Problem, ProblemCode};

/// The `iceberg` crate refused a client's metadata.
fn invalid(error: iceberg::Error) -> Problem {
    ProblemCode::Invalid.because(error.message())
}
