//! The blocks of the network, each in two forms.
//!
//! The fused form is one node of candle's graph with a hand-written backward pass, because candle allocates and adds
//! a whole tensor for every edge. The composed form uses candle's own operations, runs on any device, and is the
//! oracle of the fused one. Invariant: a block's weights are one flat tensor, its matrices one after another.

pub mod attention;
pub mod embedding;
pub mod feed_forward;
pub mod loss;

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use candle_core::{CpuStorage, CustomOp3, D, Layout, Result, Shape, Storage, Tensor, bail};

use crate::Arithmetic;
use crate::kernels::rows::EPSILON;

/// The operands of a block. It ignores those that it has no use for.
#[derive(Clone, Copy)]
pub struct Operands<T> {
    /// The rows that the block transforms.
    pub rows: T,
    /// The encoder's rows.
    pub memory: T,
    pub weights: T,
}

/// A differentiable function of rows and weights.
pub trait Block: Send + Sync + Sized + 'static {
    /// What the forward pass keeps for the backward pass.
    type Saved: Send + Sync;

    /// The length of a row of the result.
    fn columns(&self) -> usize;

    fn forward(&self, operands: Operands<&[f32]>) -> (Vec<f32>, Self::Saved);

    /// The gradients of the operands in use, from that of the result.
    fn backward(&self, weights: &[f32], saved: &Self::Saved, gradient: &[f32]) -> Gradients;

    fn composed(&self, operands: Operands<&Tensor>) -> Result<Tensor>;

    fn apply(self, operands: Operands<&Tensor>, arithmetic: Arithmetic) -> Result<Tensor> {
        if arithmetic == Arithmetic::Composed {
            return self.composed(operands);
        }
        let fused = Fused { block: self, saved: OnceLock::new() };
        operands.rows.apply_op3(operands.memory, operands.weights, fused)
    }
}

pub type Gradients = Operands<Option<Vec<f32>>>;

struct Fused<B: Block> {
    block: B,
    saved: OnceLock<B::Saved>,
}

impl<B: Block> CustomOp3 for Fused<B> {
    fn name(&self) -> &'static str {
        std::any::type_name::<B>()
    }

    fn cpu_fwd(
        &self,
        rows: &CpuStorage,
        rows_layout: &Layout,
        memory: &CpuStorage,
        memory_layout: &Layout,
        weights: &CpuStorage,
        weights_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let operands = Operands {
            rows: &rows.as_slice()?[span(rows_layout)?],
            memory: &memory.as_slice()?[span(memory_layout)?],
            weights: &weights.as_slice()?[span(weights_layout)?],
        };
        let (result, saved) = self.block.forward(operands);
        self.saved.get_or_init(|| saved);
        let shape = (result.len() / self.block.columns(), self.block.columns());
        Ok((CpuStorage::F32(result), shape.into()))
    }

    fn bwd(
        &self,
        rows: &Tensor,
        memory: &Tensor,
        weights: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let Some(saved) = self.saved.get() else { bail!("the backward pass came before the forward pass") };
        let gradient = gradient.contiguous()?;
        let result = self.block.backward(&floats(weights)?, saved, &floats(&gradient)?);
        let like = |values: Option<Vec<f32>>, tensor: &Tensor| {
            values.map(|values| Tensor::from_vec(values, tensor.shape(), tensor.device())).transpose()
        };
        Ok((like(result.rows, rows)?, like(result.memory, memory)?, like(result.weights, weights)?))
    }
}

fn span(layout: &Layout) -> Result<Range<usize>> {
    let Some((start, end)) = layout.contiguous_offsets() else { bail!("fused blocks need contiguous tensors") };
    Ok(start..end)
}

/// The values of a contiguous single-precision tensor on the CPU, without a copy.
pub fn floats(tensor: &Tensor) -> Result<impl Deref<Target = [f32]>> {
    struct Floats<G>(G, Range<usize>);

    impl<G: Deref<Target = Storage>> Deref for Floats<G> {
        type Target = [f32];

        fn deref(&self) -> &[f32] {
            match &*self.0 {
                Storage::Cpu(CpuStorage::F32(values)) => &values[self.1.clone()],
                _ => unreachable!("`floats` checked the storage, and the guard keeps it"),
            }
        }
    }

    let (storage, layout) = tensor.storage_and_layout();
    if !matches!(&*storage, Storage::Cpu(CpuStorage::F32(_))) {
        bail!("fused blocks need single-precision tensors on the CPU");
    }
    Ok(Floats(storage, span(layout)?))
}

fn composed_norm(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&(rows.sqr()?.mean_keepdim(D::Minus1)? + f64::from(EPSILON))?.sqrt()?)
}

fn composed_log_softmax(scores: &Tensor) -> Result<Tensor> {
    let shifted = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?.detach())?;
    shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(D::Minus1)?.log()?)
}

/// The matrix that begins at `start` in a block's weights.
fn composed_matrix(weights: &Tensor, start: usize, rows: usize, columns: usize) -> Result<Tensor> {
    weights.narrow(0, start, rows * columns)?.reshape((rows, columns))
}

/// Stands for negative infinity, which would turn the composed gradients into NaN.
const HIDDEN: f32 = -1e9;
