//! `rows + attend(norm(rows) query, norm(memory) pair) output`, where self-attention is its own memory.

use std::rc::Rc;

use candle_core::{Result, Tensor};

use super::{Block, HIDDEN, Operands, Sums, composed_log_softmax, composed_matrix, composed_norm};
use crate::kernels::attention::{Pattern, scale};
use crate::kernels::matmul::{Matrix, add_product, product};
use crate::kernels::rows::Normalised;

pub struct Attention {
    pub pattern: Rc<Pattern>,
    /// Whether keys and values come from the memory.
    pub cross: bool,
}

pub struct Projections<'a> {
    pub query: Matrix<'a>,
    /// To a key and its value, side by side.
    pub pair: Matrix<'a>,
    pub output: Matrix<'a>,
}

impl<'a> Projections<'a> {
    pub fn new(weights: &'a [f32], width: usize) -> Self {
        let (query, rest) = weights.split_at(width * width);
        let (pair, output) = rest.split_at(2 * width * width);
        Self {
            query: Matrix::new(query, width),
            pair: Matrix::new(pair, 2 * width),
            output: Matrix::new(output, width),
        }
    }
}

pub struct Saved {
    rows: Normalised,
    memory: Option<Normalised>,
    queries: Vec<f32>,
    pairs: Vec<f32>,
    probabilities: Vec<f32>,
    mixed: Vec<f32>,
}

impl Block for Attention {
    type Saved = Saved;

    fn forward(&self, result: &mut Vec<f32>, memory: &[f32], weights: &[f32]) -> Saved {
        let width = self.pattern.architecture.width;
        let Projections { query, pair, output } = Projections::new(weights, width);
        let rows = Normalised::new(result, width);
        let memory = self.cross.then(|| Normalised::new(memory, width));
        let queries = product(Matrix::new(&rows.values, width), query);
        let pairs = product(Matrix::new(&memory.as_ref().unwrap_or(&rows).values, width), pair);
        let (mixed, probabilities) = self.pattern.forward(&queries, &pairs);
        add_product(result, width, Matrix::new(&mixed, width), output);
        Saved { rows, memory, queries, pairs, probabilities, mixed }
    }

    fn backward(&self, weights: &[f32], saved: Saved, mut gradient: Vec<f32>, sums: Sums) -> Vec<f32> {
        let Saved { rows, memory, queries, pairs, probabilities, mixed } = saved;
        let width = self.pattern.architecture.width;
        let Projections { query, pair, output } = Projections::new(weights, width);
        let d_result = Matrix::new(&gradient, width);
        add_product(&mut sums.weights[3 * width * width..], width, Matrix::new(&mixed, width).t(), d_result);
        let d_mixed = product(d_result, output.t());
        let [d_queries, d_pairs] = self.pattern.backward(&queries, &pairs, &probabilities, &d_mixed);
        let (d_queries, d_pairs) = (Matrix::new(&d_queries, width), Matrix::new(&d_pairs, 2 * width));

        let attended = Matrix::new(&memory.as_ref().unwrap_or(&rows).values, width);
        add_product(sums.weights, width, Matrix::new(&rows.values, width).t(), d_queries);
        add_product(&mut sums.weights[width * width..], 2 * width, attended.t(), d_pairs);

        let mut d_rows = product(d_queries, query.t());
        match memory {
            Some(memory) => memory.backward(&product(d_pairs, pair.t()), sums.memory),
            None => add_product(&mut d_rows, width, d_pairs, pair.t()),
        }
        rows.backward(&d_rows, &mut gradient);
        gradient
    }

    fn composed(&self, Operands { rows, memory, weights }: Operands) -> Result<Tensor> {
        let (pattern, width) = (&*self.pattern, self.pattern.architecture.width);
        let heads = pattern.architecture.heads;
        let queries = composed_norm(rows)?.matmul(&composed_matrix(weights, 0, width, width)?)?;
        let pairs = composed_norm(if self.cross { memory } else { rows })?.matmul(&composed_matrix(
            weights,
            width * width,
            width,
            2 * width,
        )?)?;
        let by_head = |rows: Tensor| rows.reshape(((), heads, width / heads))?.transpose(0, 1)?.contiguous();
        let mut mixed = Vec::new();
        for (query_rows, key_rows) in &pattern.groups {
            let mut bias = Vec::new();
            for head in 0..heads {
                for query in query_rows.clone() {
                    bias.extend(key_rows.clone().map(|key| match pattern.marks_of(head) {
                        _ if pattern.causal && key - key_rows.start > query - query_rows.start => HIDDEN,
                        Some((queries, keys)) if keys[key] != 0 && queries[query] == keys[key] => {
                            pattern.architecture.focus
                        }
                        _ => 0.,
                    }));
                }
            }
            let bias = Tensor::from_vec(bias, (heads, query_rows.len(), key_rows.len()), rows.device())?;
            let queries = by_head(queries.narrow(0, query_rows.start, query_rows.len())?)?;
            let pairs = pairs.narrow(0, key_rows.start, key_rows.len())?;
            let (keys, values) = (by_head(pairs.narrow(1, 0, width)?)?, by_head(pairs.narrow(1, width, width)?)?);
            let scores = ((queries.matmul(&keys.t()?)? * f64::from(scale(&pattern.architecture)))? + bias)?;
            mixed.push(composed_log_softmax(&scores)?.exp()?.matmul(&values)?.transpose(0, 1)?.reshape(((), width))?);
        }
        rows + Tensor::cat(&mixed, 0)?.matmul(&composed_matrix(weights, 3 * width * width, width, width)?)?
    }
}
