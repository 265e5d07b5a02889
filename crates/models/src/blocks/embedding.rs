//! A token's vector is the sum of the vectors of its features.

use candle_core::{Result, Tensor};

use super::{Block, Gradients, Operands};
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

    fn columns(&self) -> usize {
        self.width
    }

    fn forward(&self, operands: Operands<&[f32]>) -> (Vec<f32>, ()) {
        (embed(&self.tokens, operands.weights, self.width), ())
    }

    fn backward(&self, weights: &[f32], (): &(), gradient: &[f32]) -> Gradients {
        let mut table = vec![0.; weights.len()];
        vectorised(
            #[inline(always)]
            || {
                for (row, bag) in gradient.chunks_exact(self.width).zip(self.tokens.bags()) {
                    for &feature in bag {
                        add_scaled(&mut table[usize::from(feature) * self.width..], 1., row);
                    }
                }
            },
        );
        Operands { rows: None, memory: None, weights: Some(table) }
    }

    fn composed(&self, Operands { weights, .. }: Operands<&Tensor>) -> Result<Tensor> {
        let features = weights.elem_count() / self.width;
        let mut counts = vec![0f32; self.tokens.len() * features];
        for (row, bag) in counts.chunks_exact_mut(features).zip(self.tokens.bags()) {
            bag.iter().for_each(|&feature| row[usize::from(feature)] += 1.);
        }
        Tensor::from_vec(counts, (self.tokens.len(), features), weights.device())?
            .matmul(&weights.reshape((features, self.width))?)
    }
}
