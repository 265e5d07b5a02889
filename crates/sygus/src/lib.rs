//! Syntax-guided synthesis: read or build a [`Problem`], then [`solve`] it or [`check`] a solution.
//! [`Generation`] makes problems, and [`Training`] learns [`Guidance`] for the tree search from them.
//!
//! ```
#![doc = include_str!("../examples/maximum.rs")]
//! ```

mod check;
mod clock;
mod error;
mod eval;
mod files;
mod generate;
mod grammar;
mod learn;
pub mod limits;
mod linear;
mod op;
mod oracle;
mod problem;
mod shrink;
mod simplify;
mod solve;
mod spec;
mod strategy;
mod syntax;
mod term;
mod threads;
mod z3;

pub use latchwork_budget::{Budget, Limit};
pub use latchwork_cluster::{Cluster, Job};

pub use crate::check::{Counterexample, Verdict, check};
pub use crate::error::{Error, Undecided};
pub use crate::generate::Generation;
pub use crate::grammar::Grammar;
pub use crate::learn::{Effort, Guidance, Iteration, Training};
pub use crate::op::{Op, Sort};
pub use crate::problem::{Function, Problem, Solution};
pub use crate::solve::{Engine, Options, Outcome, solve};
pub use crate::strategy::Strategy;
pub use crate::term::{Term, Value};
pub use crate::z3::find_z3;
