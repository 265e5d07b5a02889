//! Linear temporal logic.

mod formula;

pub use formula::{Formula, MAX_DEPTH, Op, Signal};
