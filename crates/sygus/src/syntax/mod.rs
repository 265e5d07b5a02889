//! Reading and writing SyGuS-IF and SMT-LIB.

pub(crate) mod answer;
mod commands;
mod grammars;
mod literals;
pub(crate) mod print;
mod sexp;
mod terms;

pub(crate) use commands::{read_assertions, read_problem, read_solution};
pub(crate) use sexp::{Sexp, parse};
pub(crate) use terms::Reader;
