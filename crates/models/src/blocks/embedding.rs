//! A token's vector is the sum of the vectors of its features.

use candle_core::{DType, Tensor};

use super::{Block, Operands, Sums};
use crate::Error;
use crate::array::Array;

pub struct Embedding<'a> {
    pub tokens: &'a [&'a [u16]],
    pub width: usize,
}

impl Block for Embedding<'_> {
    type Saved<A: Array> = A::Embedded;

    fn forward<A: Array>(&self, rows: &mut A, _: &A, table: &A) -> Result<A::Embedded, Error> {
        let saved;
        (*rows, saved) = table.embed(self)?;
        Ok(saved)
    }

    fn backward<A: Array>(&self, _: &A, saved: A::Embedded, gradient: A, sums: Sums<A>) -> Result<A, Error> {
        sums.weights.add_embedded(self, saved, &gradient)?;
        gradient.zeros(0)
    }

    /// Multiplies a matrix of feature counts by the embeddings in use, because candle's `index_select` has a serial
    /// backward pass, which would be slow over all tokens.
    fn composed(&self, Operands { weights, .. }: Operands) -> candle_core::Result<Tensor> {
        let mut used: Vec<u32> = self.tokens.iter().copied().flatten().map(|&feature| feature.into()).collect();
        used.sort_unstable();
        used.dedup();
        if used.is_empty() {
            return Tensor::zeros((self.tokens.len(), self.width), DType::F32, weights.device());
        }
        let mut counts = vec![0f32; self.tokens.len() * used.len()];
        for (row, bag) in counts.chunks_exact_mut(used.len()).zip(self.tokens) {
            bag.iter().for_each(|&feature| row[used.partition_point(|&other| other < feature.into())] += 1.);
        }
        let counts = Tensor::from_vec(counts, (self.tokens.len(), used.len()), weights.device())?;
        counts.matmul(&weights.reshape(((), self.width))?.index_select(&Tensor::new(used, weights.device())?, 0)?)
    }
}
