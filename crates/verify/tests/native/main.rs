//! The native checker through its public interface.

mod binding;
mod random;
mod reference;
mod scale;
