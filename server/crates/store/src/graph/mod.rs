//! Questions about the commit graph.

mod ancestry;
mod divergence;
mod log;
#[cfg(test)]
mod tests;

pub use divergence::Divergence;
