//! Arithmetic on slices, with vector instructions chosen at run time.

pub mod attention;
mod host;
pub mod matmul;
pub mod padding;
pub mod rows;

/// Runs `work` compiled for the widest vectors at hand. Only what is inlined into it gains.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
