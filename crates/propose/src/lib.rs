//! Circuits from a model: how it reads a specification, the grammar in which it writes, and beam search.
//!
//! Every candidate is well-formed, and Moore where its player moves first. None is checked against the specification.
//!
//! ```
//! use latchwork_budget::Budget;
//! use latchwork_propose::{Architecture, Layout, Model, config, propose};
//! use latchwork_spec::Spec;
//!
//! // A trained model comes from `Model::from_bytes`.
//! let model = Model::new(config(Architecture::TINY, Layout::default()), 1)?;
//! let spec = Spec::from_formula("G (request -> F grant)", ["request"], ["grant"])?;
//! for (player, circuit) in propose(&model, &spec, 4, &Budget::unlimited())? {
//!     assert_eq!(circuit.outputs().len(), spec.drives(player).len());
//!     assert!(circuit.is_moore() || !spec.moves_first(player));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod beam;
mod error;
mod grammar;
mod query;
mod reading;
mod spelling;
mod vocabulary;

pub use beam::{Proposal, beam_search, propose};
pub use error::{DoesNotFit, Error};
pub use grammar::Draft;
pub use latchwork_models::{Architecture, Error as ModelError, Layout, Model, Reading};
pub use query::Query;
pub use vocabulary::config;
