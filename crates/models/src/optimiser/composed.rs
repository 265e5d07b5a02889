//! The same update in candle's operations, so that weights, gradient and moments never leave a GPU.

use candle_core::{Result, Tensor, Var};

use super::{LEAST_SCALE, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS, Rule, Update, muon_scale};
use crate::weights::WeightArray;

pub fn squared_norm(tensors: &[Tensor]) -> Result<f32> {
    let squares = tensors.iter().map(|tensor| tensor.sqr()?.sum_all()).collect::<Result<Vec<_>>>()?;
    Tensor::stack(&squares, 0)?.sum_all()?.to_scalar()
}

fn times(tensor: &Tensor, factor: f32) -> Result<Tensor> {
    tensor.affine(factor.into(), 0.)
}

impl Update {
    /// Updates one array and its moments.
    pub(super) fn apply_composed(
        &self,
        array: &WeightArray,
        parameters: &Var,
        gradient: &Tensor,
        [means, squares]: [&mut Tensor; 2],
    ) -> Result<()> {
        let (Rule { betas: [first, second], epsilon, .. }, [first_debias, second_debias]) =
            (self.rule, self.debiases());
        let (gradient, weights) = (times(gradient, self.scale)?, parameters.as_detached_tensor());
        let with_gradient = |means: &Tensor| times(means, first)? + times(&gradient, 1. - first)?;
        *means = with_gradient(means)?;
        *squares = (times(squares, second)? + times(&gradient.sqr()?, 1. - second)?)?;
        let quotient = (times(means, first_debias)? / (times(squares, second_debias)?.sqrt()? + f64::from(epsilon))?)?;
        let momentum = self.rule.muon.then(|| with_gradient(means)).transpose()?;
        let (mut start, mut updated) = (0, Vec::new());
        for &(rows, columns, role) in array.matrices.iter().filter(|(rows, columns, _)| rows * columns > 0) {
            let own = |tensor: &Tensor| tensor.narrow(0, start, rows * columns);
            let mut direction = match momentum.as_ref().filter(|_| self.uses_muon(role)) {
                Some(momentum) => orthogonalised(&own(momentum)?.reshape((rows, columns))?)?.flatten_all()?,
                None => own(&quotient)?,
            };
            if self.rule.relative {
                direction = direction.broadcast_mul(&own(&weights)?.sqr()?.mean_all()?.sqrt()?.maximum(LEAST_SCALE)?)?;
            }
            let (rate, kept) = self.rate_and_kept(role);
            updated.push((times(&own(&weights)?, kept)? - times(&direction, rate)?)?);
            start += rows * columns;
        }
        parameters.set(&Tensor::cat(&updated, 0)?)
    }
}

fn orthogonalised(matrix: &Tensor) -> Result<Tensor> {
    let (rows, columns) = matrix.dims2()?;
    let mut x = matrix.broadcast_div(&(matrix.sqr()?.sum_all()?.sqrt()? + 1e-12)?)?;
    for _ in 0..NEWTON_SCHULZ_STEPS {
        let gram = if rows < columns { x.matmul(&x.t()?) } else { x.t()?.matmul(&x) }?;
        let factor = (times(&gram, NEWTON_SCHULZ[1])? + times(&gram.matmul(&gram)?, NEWTON_SCHULZ[2])?)?;
        x = (times(&x, NEWTON_SCHULZ[0])? + if rows < columns { factor.matmul(&x) } else { x.matmul(&factor) }?)?;
    }
    times(&x, muon_scale(rows, columns))
}
