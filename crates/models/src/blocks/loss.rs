//! The summed cross-entropy of `norm(rows) output`, among the labels that each step allows.

use candle_core::{Result, Tensor};

use super::{Block, Gradients, HIDDEN, Operands, composed_log_softmax, composed_norm};
use crate::Target;
use crate::kernels::matmul::{Matrix, product};
use crate::kernels::rows::{Normalised, masked_softmax};

pub struct Loss {
    pub target: Target,
    pub width: usize,
    pub labels: usize,
}

impl Block for Loss {
    /// The rows, and the gradient of the scores.
    type Saved = (Normalised, Vec<f32>);

    fn columns(&self) -> usize {
        1
    }

    fn forward(&self, operands: Operands<&[f32]>) -> (Vec<f32>, Self::Saved) {
        let rows = Normalised::new(operands.rows, self.width);
        let mut scores = product(Matrix::new(&rows.values, self.width), Matrix::new(operands.weights, self.labels));
        let (mut loss, mut probabilities) = (0., Vec::new());
        let steps = self.target.allowed.chunks_exact(self.labels).zip(&self.target.labels);
        for (scores, (allowed, &label)) in scores.chunks_exact_mut(self.labels).zip(steps) {
            loss += masked_softmax(scores, allowed, &mut probabilities) - scores[label];
            scores.copy_from_slice(&probabilities[..self.labels]);
            scores[label] -= 1.;
        }
        (vec![loss], (rows, scores))
    }

    fn backward(&self, weights: &[f32], saved: &Self::Saved, gradient: &[f32]) -> Gradients {
        let (rows, d_scores) = saved;
        let d_scores: Vec<f32> = d_scores.iter().map(|score| score * gradient[0]).collect();
        let d_scores = Matrix::new(&d_scores, self.labels);
        Operands {
            rows: Some(rows.backward(product(d_scores, Matrix::new(weights, self.labels).t()), None)),
            memory: None,
            weights: Some(product(Matrix::new(&rows.values, self.width).t(), d_scores)),
        }
    }

    fn composed(&self, Operands { rows, weights, .. }: Operands<&Tensor>) -> Result<Tensor> {
        let scores = composed_norm(rows)?.matmul(&weights.reshape((self.width, self.labels))?)?;
        let mask = self.target.allowed.iter().map(|&allowed| if allowed { 0. } else { HIDDEN }).collect();
        let mask = Tensor::from_vec(mask, scores.shape(), rows.device())?;
        let labels = Tensor::from_iter(self.target.labels.iter().map(|&label| label as u32), rows.device())?;
        composed_log_softmax(&(scores + mask)?)?.gather(&labels.unsqueeze(1)?, 1)?.sum_keepdim(0)?.neg()
    }
}
