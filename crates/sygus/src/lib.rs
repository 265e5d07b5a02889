//! Syntax-guided synthesis: read or build a [`Problem`], then [`solve`] it or [`check`] a solution.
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
mod z3;

use std::thread::{Builder, Scope, ScopedJoinHandle};

pub use latchwork_budget::{Budget, Limit};

pub use crate::check::{Counterexample, Verdict, check};
pub use crate::error::{Error, Undecided};
pub use crate::generate::Generation;
pub use crate::grammar::Grammar;
pub use crate::learn::{Guidance, Iteration, Training};
pub use crate::op::{Op, Sort};
pub use crate::problem::{Function, Problem, Solution};
pub use crate::solve::{Engine, Options, Outcome, solve};
pub use crate::strategy::Strategy;
pub use crate::term::{Term, Value};
pub use crate::z3::find_z3;

/// Enough for recursion over the deepest term that is accepted. Only the part that is used takes memory.
const STACK: usize = 64 << 20;

fn spawn<'a, T: Send + 'a>(scope: &'a Scope<'a, '_>, work: impl FnOnce() -> T + Send + 'a) -> ScopedJoinHandle<'a, T> {
    Builder::new().stack_size(STACK).spawn_scoped(scope, work).expect("the system can start a thread")
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does `work` on a large stack.
fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| join(spawn(scope, work)))
}
