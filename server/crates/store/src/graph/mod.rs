//! Questions about the commit graph.

mod ancestry;
mod divergence;
mod log;
#[cfg(test)]
mod tests;
mod walk;

pub use divergence::Divergence;
pub use walk::{Position, Walk};
