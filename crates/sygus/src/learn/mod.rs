//! Guidance for the tree search, and how it is learned.

mod boost;
mod episode;
mod features;
mod guidance;
mod plot;
mod train;

pub use episode::Effort;
pub(crate) use guidance::Adviser;
pub use guidance::Guidance;
pub use train::{Iteration, Training};
