//! The checkers through their public interface.

mod binding;
mod names;
#[cfg(unix)]
mod nuxmv;
mod random;
mod reference;
mod report;
mod scale;
