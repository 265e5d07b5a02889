//! Linear temporal logic: parsing, printing, rewriting, truth on a lasso, and tree positions for models.
//!
//! ```
//! use latchwork_ltl::{Formula, Lasso, Signal, Signals};
//!
//! let signals = Signals::new(["request", "grant"])?;
//! let response = Formula::parse("G (request -> F grant)", &signals)?;
//! assert_eq!(response.normalised().display(&signals).to_string(), "(G ((! request) | (F grant)))");
//!
//! // One request, then silence for ever.
//! let mut trace = Lasso::new(signals.len(), 2, 1);
//! trace.set(0, Signal(0), true);
//! assert!(!trace.satisfies(&response));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounded;
mod error;
mod finite;
mod formula;
mod lasso;
mod lex;
mod parse;
mod past;
mod position;
mod print;
mod readable;
mod rewrite;
mod signals;
mod split;
#[cfg(any(test, feature = "proptest"))]
pub mod strategy;
#[cfg(test)]
mod tests;
mod wave;

pub use bounded::UnrollError;
pub use error::{ParseError, ParseErrorKind};
pub use formula::{Formula, MAX_BOUND, MAX_DEPTH, MAX_SIZE, Op, Signal, Window};
pub use lasso::Lasso;
pub use past::{SeparationError, Since};
pub use position::TreePosition;
pub use print::Dialect;
pub use signals::{DuplicateSignal, Signals};
pub use wave::{Runs, Wave, Waves};
