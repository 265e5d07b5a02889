//! AdamW (Loshchilov and Hutter), and Muon (Jordan et al.) for the hidden matrices.
//!
//! Muon replaces a matrix's momentum by the nearest matrix whose singular values are all about 1. Its step is scaled
//! to the size of AdamW's, so that one rate serves both. Invariant: the state is the step count and two moments,
//! and a step that fails changes nothing.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::gradient::Arrays;
use crate::kernels::matmul::{Matrix, product};
use crate::kernels::rows::{add_scaled, dot};
use crate::kernels::vectorised;
#[cfg(feature = "cuda")]
use crate::model::Place;
use crate::weights::{Role, WeightArray};
use crate::{Error, Gradient, Model};

/// The learning rate of a bias is multiplied by this. A score depends on a single bias but on many weights of a matrix,
/// so at the same rate biases would learn far more slowly.
const BIAS_RATE: f32 = 8.;
/// A relative rate treats a smaller matrix as if it had this root mean square, so that zeros can change.
pub(crate) const LEAST_SCALE: f32 = 1e-3;
/// The coefficients of the odd polynomial that Muon applies to singular values, and how often it does.
pub(crate) const NEWTON_SCHULZ: [f32; 3] = [3.4445, -4.775, 2.0315];
pub(crate) const NEWTON_SCHULZ_STEPS: usize = 5;

/// How gradients become updates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Whether Muon updates the hidden matrices. AdamW updates all others.
    pub muon: bool,
    /// Whether each matrix's rate is multiplied by the root mean square of its weights, as in Adafactor. T5 was
    /// pretrained that way, and some of its matrices are 500 times as large as others.
    pub relative: bool,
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
        Self { muon: true, relative: false, betas: [0.9, 0.98], epsilon: 1e-9, weight_decay: 0.05, clip: 5. }
    }
}

/// An update rule, with the moments that it has accumulated.
#[derive(Clone, Debug)]
pub struct Optimiser {
    /// The rule, which may change between steps.
    pub rule: Rule,
    pub(crate) steps: u32,
    pub(crate) means: Arrays,
    pub(crate) squares: Arrays,
}

impl Optimiser {
    /// An optimiser that has taken no step.
    pub fn new(model: &Model, rule: Rule) -> Self {
        let zeros = || Arrays::Host(model.parameters.iter().map(|weights| vec![0.; weights.len()]).collect());
        Self { rule, steps: 0, means: zeros(), squares: zeros() }
    }

    /// The steps that it has taken.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Moves the model against the mean gradient of the examples.
    pub fn step(&mut self, model: &mut Model, mut gradient: Gradient, rate: f32) -> Result<(), Error> {
        let arrays = model.arrays();
        let fits = |values: &Arrays| values.lengths().into_iter().eq(arrays.iter().map(WeightArray::len));
        if !fits(&gradient.arrays) || !fits(&self.means) {
            return Err(Error::Input("the gradient or the optimiser belongs to another model"));
        }
        let square = |values: &Vec<f32>| {
            vectorised(
                #[inline(always)]
                || dot(values, values),
            )
        };
        let mean = (gradient.examples as f32).recip();
        let squared_norm: f32 = match &gradient.arrays {
            Arrays::Host(arrays) => arrays.iter().map(square).sum(),
            #[cfg(feature = "cuda")]
            Arrays::Gpu(arrays) => crate::cuda::squared_norm(arrays)?,
        };
        let norm = mean * squared_norm.sqrt();
        if !(norm.is_finite() && gradient.loss().is_finite() && rate.is_finite()) {
            return Err(Error::NotFinite);
        }
        self.steps = self.steps.saturating_add(1);
        let update = Update { rule: self.rule, steps: self.steps, rate, scale: mean * (self.rule.clip / norm).min(1.) };
        #[cfg(feature = "cuda")]
        if let Place::Gpu(weights) = &mut model.place {
            let gpu = weights.parameters[0].gpu;
            let (gradient, means, squares) = (gradient.arrays.on(gpu)?, self.means.on(gpu)?, self.squares.on(gpu)?);
            crate::cuda::update(&update, &arrays, [&mut weights.parameters, gradient, means, squares])?;
            return weights.fold();
        }
        let (gradient, means, squares) = (gradient.arrays.on_host()?, self.means.on_host()?, self.squares.on_host()?);
        let zipped = (&arrays, &mut model.parameters, gradient, means, squares);
        zipped.into_par_iter().for_each(|(array, weights, gradient, means, squares)| {
            let mut start = 0;
            for &(rows, columns, role) in &array.matrices {
                let slices = [&mut *weights, &mut *gradient, &mut *means, &mut *squares];
                update.apply(slices.map(|values| &mut values[start..][..rows * columns]), columns, role);
                start += rows * columns;
            }
        });
        model.fold();
        Ok(())
    }
}

/// The settings of one step.
pub(crate) struct Update {
    pub rule: Rule,
    steps: u32,
    rate: f32,
    /// What the gradient is multiplied by.
    pub scale: f32,
}

impl Update {
    pub fn uses_muon(&self, role: Role) -> bool {
        self.rule.muon && matches!(role, Role::Hidden | Role::Residual)
    }

    /// The factors that make up for the moments having begun at zero.
    pub fn debiases(&self) -> [f32; 2] {
        self.rule.betas.map(|beta| (1. - beta.powf(self.steps as f32)).recip())
    }

    /// The learning rate of a matrix, and the share of its weights that the decay leaves.
    pub fn rate_and_kept(&self, role: Role) -> (f32, f32) {
        match role {
            Role::Bias => (BIAS_RATE * self.rate, 1.),
            Role::Gain => (self.rate, 1.),
            _ => (self.rate, 1. - self.rate * self.rule.weight_decay),
        }
    }

    /// Updates one matrix and its moments. The direction is Nesterov's momentum for Muon, or else Adam's quotient.
    fn apply(&self, [weights, direction, means, squares]: [&mut [f32]; 4], columns: usize, role: Role) {
        let Rule { betas: [first, second], epsilon, .. } = self.rule;
        let (muon, scale, [first_debias, second_debias]) = (self.uses_muon(role), self.scale, self.debiases());
        // The moments of an unused feature would decay into subnormal numbers, which are slow.
        let flush = |value: f32| if value.abs() < 1e-30 { 0. } else { value };
        vectorised(
            #[inline(always)]
            || {
                for (direction, (mean, square)) in direction.iter_mut().zip(means.iter_mut().zip(squares)) {
                    let gradient = *direction * scale;
                    *mean = flush(first * *mean + (1. - first) * gradient);
                    *square = flush(second * *square + (1. - second) * gradient * gradient);
                    let quotient = *mean * first_debias / ((*square * second_debias).sqrt() + epsilon);
                    *direction = if muon { first * *mean + (1. - first) * gradient } else { quotient };
                }
            },
        );
        if muon {
            orthogonalise(direction, weights.len() / columns, columns);
        }
        let (mut rate, kept) = self.rate_and_kept(role);
        if self.rule.relative {
            rate *= (dot(weights, weights) / weights.len() as f32).sqrt().max(LEAST_SCALE);
        }
        weights.iter_mut().zip(direction).for_each(|(weight, direction)| *weight = kept * *weight - rate * *direction);
    }
}

/// The factor that gives an orthogonal matrix a root mean square of 0.2, which is about that of AdamW's steps.
pub(crate) fn muon_scale(rows: usize, columns: usize) -> f32 {
    0.2 * (rows.max(columns) as f32).sqrt()
}

/// Newton-Schulz steps towards singular values of 1, and then the [scaling](muon_scale).
fn orthogonalise(matrix: &mut [f32], rows: usize, columns: usize) {
    let scaled = |values: &[f32], factor: f32| values.iter().map(|value| value * factor).collect::<Vec<_>>();
    let mut current = scaled(matrix, (dot(matrix, matrix).sqrt() + 1e-12).recip());
    let side = rows.min(columns);
    for _ in 0..NEWTON_SCHULZ_STEPS {
        let x = Matrix::new(&current, columns);
        let gram = if rows < columns { product(x, x.t()) } else { product(x.t(), x) };
        let square = product(Matrix::new(&gram, side), Matrix::new(&gram, side));
        let mut factor = scaled(&square, NEWTON_SCHULZ[2]);
        add_scaled(&mut factor, NEWTON_SCHULZ[1], &gram);
        factor.iter_mut().step_by(side + 1).for_each(|diagonal| *diagonal += NEWTON_SCHULZ[0]);
        let factor = Matrix::new(&factor, side);
        current = if rows < columns { product(factor, x) } else { product(x, factor) };
    }
    matrix.copy_from_slice(&scaled(&current, muon_scale(rows, columns)));
}

#[cfg(test)]
mod tests {
    use super::{Optimiser, Rule, orthogonalise};
    use crate::model::tests::{ARITHMETICS, config, examples};
    use crate::{Arithmetic, Checkpoint, Error, Gradient, Model};

    /// Midway the run goes through a checkpoint, which has to hold what is on the device.
    #[test]
    fn every_arithmetic_makes_the_same_steps() {
        let losses = |arithmetic: Arithmetic, (muon, relative)| {
            let model = Model::new(config(), 1).unwrap().with(arithmetic).unwrap();
            let optimiser = Optimiser::new(&model, Rule { muon, relative, ..Rule::default() });
            let (mut run, examples) = (Checkpoint { model, optimiser, state: () }, examples(2));
            [false, false, true, false, false].map(|is_reloaded| {
                if is_reloaded {
                    run = Checkpoint::from_bytes(&run.to_bytes().unwrap()).unwrap();
                }
                let mut sum = Gradient::default();
                examples.chunks(1).for_each(|one| sum.add(run.model.gradient(one).unwrap()).unwrap());
                let loss = sum.loss();
                run.optimiser.step(&mut run.model, sum, 0.003).map(|()| loss).unwrap()
            })
        };
        for rule in [(false, false), (true, false), (true, true)] {
            let fused = losses(Arithmetic::Fused, rule);
            for actual in ARITHMETICS[1..].iter().map(|&arithmetic| losses(arithmetic, rule)) {
                assert!(actual.iter().zip(fused).all(|(a, b)| (a / b - 1.).abs() < 1e-3), "{actual:?} {fused:?}");
            }
        }
    }

    #[test]
    fn both_rules_fit_a_small_batch() {
        for muon in [false, true] {
            let (mut model, examples) = (Model::new(config(), 1).unwrap(), examples(3));
            let mut optimiser = Optimiser::new(&model, Rule { muon, ..Rule::default() });
            let mut losses = Vec::new();
            for _ in 0..40 {
                let gradient = model.gradient(&examples).unwrap();
                losses.push(gradient.loss());
                optimiser.step(&mut model, gradient, 0.01).unwrap();
            }
            assert!(losses[39] < losses[0] / 20., "{losses:?}");
        }
    }

    #[test]
    fn the_first_step_of_adamw_is_the_rate_against_the_sign() {
        let mut model = Model::new(config(), 1).unwrap();
        let before: Vec<f32> = model.parameters[2].clone();
        let gradient = model.gradient(&examples(2)).unwrap();
        let rule = Rule { muon: false, weight_decay: 0.5, epsilon: 1e-20, ..Rule::default() };
        Optimiser::new(&model, rule).step(&mut model, gradient.clone(), 0.1).unwrap();
        let after: Vec<f32> = model.parameters[2].clone();
        for ((before, after), gradient) in before.iter().zip(after).zip(&gradient.arrays.values().unwrap()[2]) {
            assert!((0.95 * before - 0.1 * gradient / (gradient.abs() + 1e-20) - after).abs() < 1e-4);
        }
    }

    #[test]
    fn a_relative_step_is_a_share_of_the_matrix() {
        let mut model = Model::new(config(), 1).unwrap();
        model.parameters[0].iter_mut().for_each(|weight| *weight = 20f32.copysign(*weight));
        let (before, gradient) = (model.parameters[0].clone(), model.gradient(&examples(2)).unwrap());
        let rule = Rule { muon: false, relative: true, weight_decay: 0., epsilon: 1e-20, ..Rule::default() };
        Optimiser::new(&model, rule).step(&mut model, gradient, 0.1).unwrap();
        let largest = before.iter().zip(&model.parameters[0]).map(|(a, b)| (a - b).abs()).fold(0., f32::max);
        assert!((largest - 2.).abs() < 1e-3, "{largest}");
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
        let mut gradient = model.gradient(&examples(1)).unwrap();
        gradient.arrays.on_host().unwrap()[3][0] = f32::NAN;
        let result = Optimiser::new(&model, Rule::default()).step(&mut model, gradient, 0.1);
        assert!(matches!(result, Err(Error::NotFinite)));
        assert_eq!(model.to_bytes().unwrap(), before);
    }
}
