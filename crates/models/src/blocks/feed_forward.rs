//! `rows + relu(norm(rows) up) down`

use candle_core::Tensor;

use super::{Block, Operands, Sums, composed_matrix, composed_norm};
use crate::array::{Array, Normalised, View};
use crate::{Architecture, Error};

pub struct FeedForward(pub Architecture);

impl FeedForward {
    fn matrices<'a, A: Array>(&self, weights: &'a A) -> [View<'a, A>; 2] {
        let Architecture { width, feed_forward, .. } = self.0;
        [weights.matrix(0, width, feed_forward), weights.matrix(width * feed_forward, feed_forward, width)]
    }
}

impl Block for FeedForward {
    type Saved<A: Array> = (Normalised<A>, A);

    fn forward<A: Array>(&self, rows: &mut A, _: &A, weights: &A) -> Result<Self::Saved<A>, Error> {
        let (normalised, [up, down]) = (rows.normalised(self.0.width)?, self.matrices(weights));
        let mut hidden = A::product(normalised.view(), up)?;
        hidden.rectify()?;
        rows.add_product(0, hidden.rows(self.0.feed_forward), down)?;
        Ok((normalised, hidden))
    }

    fn backward<A: Array>(
        &self,
        weights: &A,
        saved: Self::Saved<A>,
        mut gradient: A,
        sums: Sums<A>,
    ) -> Result<A, Error> {
        let (Architecture { width, feed_forward, .. }, [up, down]) = (self.0, self.matrices(weights));
        let ((normalised, hidden), d_result) = (saved, gradient.rows(width));
        sums.weights.add_product(down.start, hidden.rows(feed_forward).t(), d_result)?;
        let mut d_hidden = A::product(d_result, down.t())?;
        d_hidden.rectify_gradient(&hidden)?;
        let d_hidden = d_hidden.rows(feed_forward);
        sums.weights.add_product(up.start, normalised.view().t(), d_hidden)?;
        gradient.add_unnormalised(&normalised, &A::product(d_hidden, up.t())?)?;
        Ok(gradient)
    }

    fn composed(&self, Operands { rows, weights, .. }: Operands) -> candle_core::Result<Tensor> {
        let Architecture { width, feed_forward, .. } = self.0;
        let up = composed_matrix(weights, 0, width, feed_forward)?;
        let down = composed_matrix(weights, width * feed_forward, feed_forward, width)?;
        rows + composed_norm(rows)?.matmul(&up)?.relu()?.matmul(&down)?
    }
}
