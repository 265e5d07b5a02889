//! The summed cross-entropy of `norm(rows) output`, among the labels that each step allows.

use candle_core::{Result, Tensor};

use super::{Block, HIDDEN, Operands, Sums, composed_log_softmax, composed_norm};
use crate::Target;
use crate::kernels::matmul::{Matrix, add_product, product};
use crate::kernels::rows::{Normalised, masked_softmax};

pub struct Loss {
    pub target: Target,
    pub width: usize,
    pub labels: usize,
}

impl Block for Loss {
    /// The rows, and the gradient of the scores.
    type Saved = (Normalised, Vec<f32>);

    fn forward(&self, result: &mut Vec<f32>, _: &[f32], weights: &[f32]) -> Self::Saved {
        let rows = Normalised::new(result, self.width);
        let mut scores = product(Matrix::new(&rows.values, self.width), Matrix::new(weights, self.labels));
        let (mut loss, mut probabilities) = (0., Vec::new());
        let steps = self.target.allowed.chunks_exact(self.labels).zip(&self.target.labels);
        for (scores, (allowed, &label)) in scores.chunks_exact_mut(self.labels).zip(steps) {
            loss += masked_softmax(scores, allowed, &mut probabilities) - scores[label];
            scores.copy_from_slice(&probabilities[..self.labels]);
            scores[label] -= 1.;
        }
        *result = vec![loss];
        (rows, scores)
    }

    fn backward(&self, weights: &[f32], saved: Self::Saved, gradient: Vec<f32>, sums: Sums) -> Vec<f32> {
        let (rows, mut d_scores) = saved;
        d_scores.iter_mut().for_each(|score| *score *= gradient[0]);
        let (d_scores, mut d_rows) = (Matrix::new(&d_scores, self.labels), vec![0.; rows.values.len()]);
        add_product(sums.weights, self.labels, Matrix::new(&rows.values, self.width).t(), d_scores);
        rows.backward(&product(d_scores, Matrix::new(weights, self.labels).t()), &mut d_rows);
        d_rows
    }

    fn composed(&self, Operands { rows, weights, .. }: Operands) -> Result<Tensor> {
        let scores = composed_norm(rows)?.matmul(&weights.reshape((self.width, self.labels))?)?;
        let mask = self.target.allowed.iter().map(|&allowed| if allowed { 0. } else { HIDDEN }).collect();
        let mask = Tensor::from_vec(mask, scores.shape(), rows.device())?;
        let labels = Tensor::from_iter(self.target.labels.iter().map(|&label| label as u32), rows.device())?;
        composed_log_softmax(&(scores + mask)?)?.gather(&labels.unsqueeze(1)?, 1)?.sum_keepdim(0)?.neg()
    }
}
