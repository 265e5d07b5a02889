//! `rows + attend(norm(rows) query, norm(memory) pair) output`, where self-attention is its own memory.

use candle_core::{D, Tensor};

use super::{Block, MASKED, Operands, Sums, composed_matrix, composed_norm};
use crate::Error;
use crate::array::{Array, Normalised, View};
use crate::kernels::attention::Pattern;

pub struct Attention<'a> {
    pub pattern: &'a Pattern,
    /// Whether keys and values come from the memory.
    pub cross: bool,
}

/// The attention of some rows to given keys and values.
pub struct Mixing<A: Array> {
    queries: A,
    mixed: A,
    attended: A::Attended,
}

pub struct Saved<A: Array> {
    rows: Normalised<A>,
    memory: Option<Normalised<A>>,
    pairs: A,
    mixing: Mixing<A>,
}

impl Attention<'_> {
    /// The matrices of the query, of the key and the value side by side, and of the output.
    fn matrices<'w, A: Array>(&self, weights: &'w A) -> [View<'w, A>; 3] {
        let width = self.pattern.width;
        [(0, 1), (1, 2), (3, 1)].map(|(before, squares)| weights.matrix(before * width * width, width, squares * width))
    }

    /// The key and the value of each row.
    pub fn pairs<A: Array>(&self, rows: &Normalised<A>, weights: &A) -> Result<A, Error> {
        A::product(rows.view(), self.matrices(weights)[1])
    }

    /// The forward pass from given keys and values.
    pub fn attend<A: Array>(
        &self,
        result: &mut A,
        rows: &Normalised<A>,
        pairs: &A,
        weights: &A,
    ) -> Result<Mixing<A>, Error> {
        let [query, _, output] = self.matrices(weights);
        let queries = A::product(rows.view(), query)?;
        let (mixed, attended) = weights.attend(self.pattern, &queries, pairs)?;
        result.add_product(0, mixed.rows(self.pattern.width), output)?;
        Ok(Mixing { queries, mixed, attended })
    }
}

impl Block for Attention<'_> {
    type Saved<A: Array> = Saved<A>;

    fn forward<A: Array>(&self, result: &mut A, memory: &A, weights: &A) -> Result<Saved<A>, Error> {
        let rows = result.normalised(self.pattern.width)?;
        let memory = self.cross.then(|| memory.normalised(self.pattern.width)).transpose()?;
        let pairs = self.pairs(memory.as_ref().unwrap_or(&rows), weights)?;
        let mixing = self.attend(result, &rows, &pairs, weights)?;
        Ok(Saved { rows, memory, pairs, mixing })
    }

    fn backward<A: Array>(&self, weights: &A, saved: Saved<A>, mut gradient: A, sums: Sums<A>) -> Result<A, Error> {
        let Saved { rows, memory, pairs, mixing: Mixing { queries, mixed, attended } } = saved;
        let (width, [query, pair, output]) = (self.pattern.width, self.matrices(weights));
        sums.weights.add_product(output.start, mixed.rows(width).t(), gradient.rows(width))?;
        let d_mixed = A::product(gradient.rows(width), output.t())?;
        let [d_queries, d_pairs] =
            weights.attend_backward(self.pattern, [&queries, &pairs, &mixed, &d_mixed], attended, sums.weights)?;
        let (d_queries, d_pairs) = (d_queries.rows(width), d_pairs.rows(2 * width));
        sums.weights.add_product(query.start, rows.view().t(), d_queries)?;
        sums.weights.add_product(pair.start, memory.as_ref().unwrap_or(&rows).view().t(), d_pairs)?;

        let mut d_rows = A::product(d_queries, query.t())?;
        match memory {
            Some(memory) => sums.memory.add_unnormalised(&memory, &A::product(d_pairs, pair.t())?)?,
            None => d_rows.add_product(0, d_pairs, pair.t())?,
        }
        gradient.add_unnormalised(&rows, &d_rows)?;
        Ok(gradient)
    }

    fn composed(&self, Operands { rows, memory, weights }: Operands) -> candle_core::Result<Tensor> {
        let (&Pattern { width, heads, kinds, .. }, device) = (self.pattern, rows.device());
        let (padded, size, square) = (self.pattern.padded(device)?, width / heads, width * width);
        let ((groups, query_count), key_count) = (padded.queries.dims2()?, padded.keys.dim(1)?);
        let pair = composed_matrix(weights, square, width, 2 * width)?;
        let pairs = composed_norm(if self.cross { memory } else { rows })?.matmul(&pair)?;
        // The result has the shape (heads, groups, rows, size).
        let by_head = |rows: Tensor, indices: &Tensor| {
            let rows = rows.contiguous()?.index_select(&indices.flatten_all()?, 0)?;
            rows.reshape((groups, (), heads, size))?.permute((2, 0, 1, 3))?.contiguous()
        };
        let queries = composed_norm(rows)?.matmul(&composed_matrix(weights, 0, width, width)?)?;
        let queries = by_head((queries * f64::from(self.pattern.scale()))?, &padded.queries)?;
        let [keys, values] = [0, width].map(|start| by_head(pairs.narrow(1, start, width)?, &padded.keys));

        let biases = composed_matrix(weights, 4 * square, heads, kinds)?;
        let biases = Tensor::cat(&[biases, Tensor::full(MASKED, (heads, 1), device)?.contiguous()?], 1)?;
        // The backward pass of `gather` runs in parallel over the queries, while that of `index_select` is one loop.
        let shape = (heads, groups * query_count, key_count);
        let relations = padded.relations.broadcast_as(shape)?.contiguous()?;
        let biases = biases.unsqueeze(1)?.broadcast_as((heads, shape.1, kinds + 1))?.contiguous()?;
        let scores = (queries.matmul(&keys?.t()?)?.reshape(shape)? + biases.gather(&relations, 2)?)?;
        let probabilities = candle_nn::ops::softmax(&scores, D::Minus1)?;
        let mixed = probabilities.reshape((heads, groups, query_count, key_count))?.matmul(&values?)?;
        let mut mixed = mixed.reshape((heads, shape.1, size))?;
        if weights.elem_count() > 4 * square + heads * kinds {
            // candle differentiates a scatter only if all three tensors have one shape.
            let widened = |tensor: &Tensor| tensor.pad_with_zeros(2, 0, (kinds + 1).saturating_sub(key_count));
            let (relations, probabilities) = (widened(&relations)?, widened(&probabilities)?);
            let masses = probabilities.zeros_like()?.scatter_add(&relations, &probabilities, 2)?;
            let masses = masses.narrow(2, 0, kinds)?.contiguous()?;
            let values = composed_matrix(weights, 4 * square + heads * kinds, kinds, width)?;
            mixed = (mixed + masses.matmul(&values.reshape((kinds, heads, size))?.transpose(0, 1)?.contiguous()?)?)?;
        }
        let mixed = mixed.transpose(0, 1)?.reshape(((), width))?.index_select(&padded.places, 0)?;
        rows + mixed.matmul(&composed_matrix(weights, 3 * square, width, width)?)?
    }
}
