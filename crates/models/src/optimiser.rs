//! AdamW (Loshchilov and Hutter), and Muon (Jordan et al.) for the hidden matrices.
//!
//! Muon replaces a matrix's momentum by the nearest matrix whose singular values are all about 1. Its step is scaled
//! to the size of AdamW's, so that one rate serves both. Invariant: the state is the step count and two moments,
//! and a step that fails changes nothing.

use candle_core::Tensor;
use serde::{Deserialize, Serialize};

use crate::blocks::floats;
use crate::kernels::matmul::{Matrix, product};
use crate::kernels::rows::{add_scaled, dot};
use crate::kernels::vectorised;
use crate::model::{Part, Role};
use crate::{Error, Gradient, Model};

/// How gradients become updates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Whether Muon updates the hidden matrices. AdamW updates all others.
    pub muon: bool,
    /// The decay of the two moments.
    pub betas: [f32; 2],
    /// AdamW's guard against division by zero.
    pub epsilon: f32,
    /// The share of each weight that a step at rate 1 removes.
    pub weight_decay: f32,
    /// A gradient of a larger norm is scaled down to this one.
    pub clip: f32,
}

impl Default for Rule {
    fn default() -> Self {
        Self { muon: true, betas: [0.9, 0.98], epsilon: 1e-9, weight_decay: 0.05, clip: 5. }
    }
}

/// A rule with its state.
#[derive(Clone, Debug)]
pub struct Optimiser {
    /// The rule, which may change between steps.
    pub rule: Rule,
    pub(crate) steps: u32,
    pub(crate) means: Vec<Vec<f32>>,
    pub(crate) squares: Vec<Vec<f32>>,
}

impl Optimiser {
    /// An optimiser that has taken no step.
    pub fn new(model: &Model, rule: Rule) -> Self {
        let zeros: Vec<_> = model.weights.iter().map(|weights| vec![0.; weights.elem_count()]).collect();
        Self { rule, steps: 0, means: zeros.clone(), squares: zeros }
    }

    /// Moves the model against the mean gradient of the examples.
    pub fn step(&mut self, model: &mut Model, gradient: &Gradient, rate: f32) -> Result<(), Error> {
        let parts = Part::all(model.config());
        if [&gradient.values, &self.means]
            .iter()
            .any(|values| !values.iter().map(Vec::len).eq(parts.iter().map(Part::len)))
        {
            return Err(Error::Input("the gradient or the optimiser belongs to another model"));
        }
        let mean = (gradient.examples as f32).recip();
        let norm = mean * gradient.values.iter().map(|values| dot(values, values)).sum::<f32>().sqrt();
        if !(norm.is_finite() && gradient.loss().is_finite() && rate.is_finite()) {
            return Err(Error::NotFinite);
        }
        let scale = mean * (self.rule.clip / norm).min(1.);
        self.steps = self.steps.saturating_add(1);
        for (index, (part, weights)) in parts.iter().zip(&model.weights).enumerate() {
            let muon = self.rule.muon && part.role == Role::Hidden;
            let mut update = self.direction(index, &gradient.values[index], scale, muon);
            if muon {
                let mut rest = &mut update[..];
                for &(rows, columns) in &part.matrices {
                    let (matrix, after) = rest.split_at_mut(rows * columns);
                    orthogonalise(matrix, rows, columns);
                    rest = after;
                }
            }
            let kept = 1. - rate * self.rule.weight_decay;
            for (update, weight) in update.iter_mut().zip(floats(weights)?.iter()) {
                *update = kept * weight - rate * *update;
            }
            weights.set(&Tensor::from_vec(update, weights.shape(), weights.device())?)?;
        }
        Ok(())
    }

    /// Updates the moments of a block, and gives Nesterov's momentum for Muon or else Adam's quotient.
    fn direction(&mut self, block: usize, gradient: &[f32], scale: f32, muon: bool) -> Vec<f32> {
        let Rule { betas: [first, second], epsilon, .. } = self.rule;
        let [first_debias, second_debias] = [first, second].map(|beta| (1. - beta.powf(self.steps as f32)).recip());
        // The moments of an unused feature would decay into subnormal numbers, which are slow.
        let flush = |value: f32| if value.abs() < 1e-30 { 0. } else { value };
        let mut update = gradient.to_vec();
        let moments = self.means[block].iter_mut().zip(&mut self.squares[block]);
        vectorised(
            #[inline(always)]
            || {
                for (update, (mean, square)) in update.iter_mut().zip(moments) {
                    let gradient = *update * scale;
                    *mean = flush(first * *mean + (1. - first) * gradient);
                    *square = flush(second * *square + (1. - second) * gradient * gradient);
                    *update = if muon {
                        first * *mean + (1. - first) * gradient
                    } else {
                        *mean * first_debias / ((*square * second_debias).sqrt() + epsilon)
                    };
                }
            },
        );
        update
    }
}

/// Five Newton-Schulz steps towards singular values of 1, then a scaling to a root mean square of about 0.2.
fn orthogonalise(matrix: &mut [f32], rows: usize, columns: usize) {
    const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
    let scaled = |values: &[f32], factor: f32| values.iter().map(|value| value * factor).collect::<Vec<_>>();
    let mut current = scaled(matrix, (dot(matrix, matrix).sqrt() + 1e-12).recip());
    let side = rows.min(columns);
    for _ in 0..5 {
        let x = Matrix::new(&current, columns);
        let gram = if rows < columns { product(x, x.t()) } else { product(x.t(), x) };
        let square = product(Matrix::new(&gram, side), Matrix::new(&gram, side));
        let mut factor = scaled(&square, POLYNOMIAL[2]);
        add_scaled(&mut factor, POLYNOMIAL[1], &gram);
        factor.iter_mut().step_by(side + 1).for_each(|diagonal| *diagonal += POLYNOMIAL[0]);
        let factor = Matrix::new(&factor, side);
        current = if rows < columns { product(factor, x) } else { product(x, factor) };
    }
    matrix.copy_from_slice(&scaled(&current, 0.2 * (rows.max(columns) as f32).sqrt()));
}

#[cfg(test)]
mod tests {
    use super::{Optimiser, Rule, orthogonalise};
    use crate::model::tests::{config, examples};
    use crate::{Arithmetic, Error, Model};

    #[test]
    fn both_rules_fit_a_small_batch() {
        for muon in [false, true] {
            let (mut model, examples) = (Model::new(config(), 1).unwrap(), examples(3));
            let mut optimiser = Optimiser::new(&model, Rule { muon, ..Rule::default() });
            let mut losses = Vec::new();
            for _ in 0..40 {
                let gradient = model.gradient(&examples, Arithmetic::Fused).unwrap();
                optimiser.step(&mut model, &gradient, 0.01).unwrap();
                losses.push(gradient.loss());
            }
            assert!(losses[39] < losses[0] / 20., "{losses:?}");
        }
    }

    #[test]
    fn the_first_step_of_adamw_is_the_rate_against_the_sign() {
        let mut model = Model::new(config(), 1).unwrap();
        let before: Vec<f32> = model.weights[1].to_vec1().unwrap();
        let gradient = model.gradient(&examples(2), Arithmetic::Fused).unwrap();
        let rule = Rule { muon: false, weight_decay: 0.5, epsilon: 1e-20, ..Rule::default() };
        Optimiser::new(&model, rule).step(&mut model, &gradient, 0.1).unwrap();
        let after: Vec<f32> = model.weights[1].to_vec1().unwrap();
        for ((before, after), gradient) in before.iter().zip(after).zip(&gradient.values[1]) {
            assert!((0.95 * before - 0.1 * gradient.signum() - after).abs() < 1e-4);
        }
    }

    #[test]
    fn singular_values_come_near_each_other() {
        for (rows, columns, last) in [(2, 25, 26), (25, 2, 3)] {
            let mut matrix = [0.; 50];
            (matrix[0], matrix[last]) = (10., -0.5);
            orthogonalise(&mut matrix, rows, columns);
            assert!((0.65..1.25).contains(&matrix[0]) && (0.65..1.25).contains(&-matrix[last]), "{matrix:?}");
        }
    }

    #[test]
    fn a_gradient_that_is_not_finite_changes_nothing() {
        let mut model = Model::new(config(), 1).unwrap();
        let before = model.to_bytes().unwrap();
        let mut gradient = model.gradient(&examples(1), Arithmetic::Fused).unwrap();
        gradient.values[3][0] = f32::NAN;
        let result = Optimiser::new(&model, Rule::default()).step(&mut model, &gradient, 0.1);
        assert!(matches!(result, Err(Error::NotFinite)));
        assert_eq!(model.to_bytes().unwrap(), before);
    }
}
