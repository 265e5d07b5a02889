//! Circuits through their public interface.

mod export;
mod files;
mod logic;
mod random;
