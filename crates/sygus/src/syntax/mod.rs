//! Reading and writing SyGuS-IF and SMT-LIB.

mod commands;
pub(crate) mod print;
mod sexp;
mod terms;

pub(crate) use commands::{read_assertions, read_bodies, read_problem};
pub(crate) use sexp::{Sexp, parse};
pub(crate) use terms::Reader;
