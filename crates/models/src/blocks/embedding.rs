//! A token's vector is the sum of the vectors of its features.

use candle_core::{Result, Tensor};

use super::{Block, Operands, Sums};
use crate::Tokens;
use crate::kernels::rows::add_scaled;
use crate::kernels::vectorised;

pub struct Embedding {
    pub tokens: Tokens,
    pub width: usize,
}

pub fn embed(tokens: &Tokens, table: &[f32], width: usize) -> Vec<f32> {
    let mut rows = vec![0.; tokens.len() * width];
    vectorised(
        #[inline(always)]
        || {
            for (row, bag) in rows.chunks_exact_mut(width).zip(tokens.bags()) {
                for &feature in bag {
                    add_scaled(row, 1., &table[usize::from(feature) * width..]);
                }
            }
        },
    );
    rows
}

impl Block for Embedding {
    type Saved = ();

    fn forward(&self, rows: &mut Vec<f32>, _: &[f32], weights: &[f32]) {
        *rows = embed(&self.tokens, weights, self.width);
    }

    fn backward(&self, _: &[f32], (): (), gradient: Vec<f32>, sums: Sums) -> Vec<f32> {
        vectorised(
            #[inline(always)]
            || {
                for (row, bag) in gradient.chunks_exact(self.width).zip(self.tokens.bags()) {
                    for &feature in bag {
                        add_scaled(&mut sums.weights[usize::from(feature) * self.width..], 1., row);
                    }
                }
            },
        );
        Vec::new()
    }

    fn composed(&self, Operands { weights, .. }: Operands) -> Result<Tensor> {
        let features = weights.elem_count() / self.width;
        let mut counts = vec![0f32; self.tokens.len() * features];
        for (row, bag) in counts.chunks_exact_mut(features).zip(self.tokens.bags()) {
            bag.iter().for_each(|&feature| row[usize::from(feature)] += 1.);
        }
        Tensor::from_vec(counts, (self.tokens.len(), features), weights.device())?
            .matmul(&weights.reshape((features, self.width))?)
    }
}
