//! The blocks of the network, each in two forms.
//!
//! The fused form works on [arrays](Array) on the processor or a GPU, and has its own backward pass. The composed form uses
//! candle's operations, and is the reference that tests compare the fused one with. Invariant: a block's weights are one
//! flat array, its matrices one after another.

pub mod attention;
pub mod embedding;
pub mod feed_forward;
pub mod head;

use candle_core::{D, Tensor};

use crate::Error;
use crate::array::Array;
use crate::kernels::rows::EPSILON;

/// The operands of a composed block. It ignores those that it has no use for.
pub struct Operands<'a> {
    /// The rows that the block transforms.
    pub rows: &'a Tensor,
    /// The encoder's rows.
    pub memory: &'a Tensor,
    pub weights: &'a Tensor,
}

/// The gradients that a backward pass adds to.
pub struct Sums<'a, A> {
    pub weights: &'a mut A,
    pub memory: &'a mut A,
}

/// A differentiable function of rows, memory and weights.
pub trait Block {
    /// What the forward pass keeps for the backward pass.
    type Saved<A: Array>: 'static;

    /// Replaces the rows by the result.
    fn forward<A: Array>(&self, rows: &mut A, memory: &A, weights: &A) -> Result<Self::Saved<A>, Error>;

    /// The gradient of the rows, from that of the result.
    fn backward<A: Array>(&self, weights: &A, saved: Self::Saved<A>, gradient: A, sums: Sums<A>) -> Result<A, Error>;

    fn composed(&self, operands: Operands) -> candle_core::Result<Tensor>;
}

pub fn composed_norm(rows: &Tensor) -> candle_core::Result<Tensor> {
    rows.broadcast_div(&(rows.sqr()?.mean_keepdim(D::Minus1)? + f64::from(EPSILON))?.sqrt()?)
}

/// The matrix that begins at `start` in a block's weights.
pub fn composed_matrix(weights: &Tensor, start: usize, rows: usize, columns: usize) -> candle_core::Result<Tensor> {
    weights.narrow(0, start, rows * columns)?.reshape((rows, columns))
}

/// The score of a masked position. Negative infinity would turn the composed gradients into NaN.
const MASKED: f32 = -1e9;
