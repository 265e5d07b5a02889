//! `rows + relu(norm(rows) up) down`

use candle_core::{Result, Tensor};

use super::{Block, Operands, Sums, composed_matrix, composed_norm};
use crate::Architecture;
use crate::kernels::matmul::{Matrix, add_product, product};
use crate::kernels::rows::Normalised;
use crate::kernels::vectorised;

pub struct FeedForward(pub Architecture);

impl FeedForward {
    fn matrices<'a>(&self, weights: &'a [f32]) -> (Matrix<'a>, Matrix<'a>) {
        let (up, down) = weights.split_at(weights.len() / 2);
        (Matrix::new(up, self.0.feed_forward), Matrix::new(down, self.0.width))
    }
}

impl Block for FeedForward {
    type Saved = (Normalised, Vec<f32>);

    fn forward(&self, rows: &mut Vec<f32>, _: &[f32], weights: &[f32]) -> Self::Saved {
        let (Architecture { width, feed_forward, .. }, (up, down)) = (self.0, self.matrices(weights));
        let normalised = Normalised::new(rows, width);
        let mut hidden = product(Matrix::new(&normalised.values, width), up);
        vectorised(
            #[inline(always)]
            || {
                for unit in &mut hidden {
                    *unit = if *unit < 0. { 0. } else { *unit };
                }
            },
        );
        add_product(rows, width, Matrix::new(&hidden, feed_forward), down);
        (normalised, hidden)
    }

    fn backward(&self, weights: &[f32], saved: Self::Saved, mut gradient: Vec<f32>, sums: Sums) -> Vec<f32> {
        let (Architecture { width, feed_forward, .. }, (up, down)) = (self.0, self.matrices(weights));
        let ((normalised, hidden), d_result) = (saved, Matrix::new(&gradient, width));
        let (d_up, d_down) = sums.weights.split_at_mut(weights.len() / 2);
        add_product(d_down, width, Matrix::new(&hidden, feed_forward).t(), d_result);
        let mut d_hidden = product(d_result, down.t());
        vectorised(
            #[inline(always)]
            || {
                for (gradient, &unit) in d_hidden.iter_mut().zip(&hidden) {
                    *gradient = if unit > 0. { *gradient } else { 0. };
                }
            },
        );
        let d_hidden = Matrix::new(&d_hidden, feed_forward);
        add_product(d_up, feed_forward, Matrix::new(&normalised.values, width).t(), d_hidden);
        normalised.backward(&product(d_hidden, up.t()), &mut gradient);
        gradient
    }

    fn composed(&self, Operands { rows, weights, .. }: Operands) -> Result<Tensor> {
        let Architecture { width, feed_forward, .. } = self.0;
        let up = composed_matrix(weights, 0, width, feed_forward)?;
        let down = composed_matrix(weights, width * feed_forward, feed_forward, width)?;
        rows + composed_norm(rows)?.matmul(&up)?.relu()?.matmul(&down)?
    }
}
