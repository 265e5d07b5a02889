//! Transition-based generalised Büchi automata from LTL formulas.
//!
//! The automata are made for single properties, which are small: a translation gives up at a limit instead of
//! growing without bound.
//!
//! ```
//! use latchwork_automata::Automaton;
//! use latchwork_ltl::{Formula, Signals};
//!
//! let signals = Signals::new(["request", "grant"])?;
//! let response = Automaton::translate(&Formula::parse("G (request -> F grant)", &signals)?, 100)?;
//! assert_eq!((response.states(), response.marks()), (2, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod automaton;
mod tableau;
#[cfg(test)]
mod tests;

pub use automaton::{Automaton, Cube, Edge};
