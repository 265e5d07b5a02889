//! The fused blocks and the optimiser on an NVIDIA GPU: cuBLAS for matrix products, and kernels of our own for the rest.
//!
//! Each `.cu` file has the kernels of the Rust file of its name. They are compiled when a model is first moved to the GPU,
//! with its head size as a constant, so building needs no CUDA toolkit.
//!
//! Invariant: each thread queues its work on a stream of its own, and waits for it before a result leaves the crate. Sums
//! have a fixed order or are made of integers, so that a run repeats exactly.

mod attention;
mod device;
mod fold;
mod head;
mod optimiser;
mod rows;

pub use self::attention::Indices;
pub use self::device::{Gpu, GpuArray, allow_tf32, download};
pub use self::fold::Weights;
pub use self::optimiser::{add_all, squared_norm, update};
