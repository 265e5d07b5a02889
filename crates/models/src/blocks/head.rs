//! From the decoder's rows to the probabilities of labels, and to the summed cross-entropy.
//!
//! A step chooses among options: labels by name, and keys to point at (Vinyals et al., "Pointer networks"). A label is
//! as probable as all its options together. Pointing lets a model refer to a token or an earlier step without knowing its number.
//!
//! A row is projected to the scores of all names and, in a relational model, to a query for each of the two polarities
//! and a key. A row of the encoder is projected to a key.

use candle_core::Tensor;

use super::{Block, MASKED, Operands, Sums, composed_matrix, composed_norm};
use crate::array::{Array, CrossEntropy, Normalised, View};
use crate::batch::Placed;
use crate::kernels::padding::padded;
use crate::kernels::rows::{LANES, add_scaled, dot, softmax};
use crate::kernels::vectorised;
use crate::{Config, Error};

/// The length of a pointer's query, and of a key.
pub const POINTER: usize = 32;
/// The factor of the product of a pointer's query and a key.
pub const SCALE: f32 = 0.25;

#[derive(Clone, Copy)]
pub struct Head<'a>(pub &'a Config);

/// Where the key of an offer begins.
pub enum Key {
    Source(usize),
    Step(usize),
}

/// The projected rows of both stacks, or their gradients.
pub struct Projected<T> {
    pub steps: T,
    pub sources: T,
}

impl Head<'_> {
    /// The length of a projected row of the decoder.
    pub fn columns(self) -> usize {
        self.0.labels + 3 * self.key_columns()
    }

    /// The length of a projected row of the encoder.
    pub fn key_columns(self) -> usize {
        if self.0.relational { POINTER } else { 0 }
    }

    /// Where the encoder's projection begins in the weights, and where the biases do: two for each relation.
    pub fn starts(self) -> [usize; 2] {
        [self.columns(), self.columns() + self.key_columns()].map(|columns| self.0.architecture.width * columns)
    }

    /// For each offer, its key and the place of its biases.
    pub fn offers(self, Placed { step, source, path }: &Placed) -> impl Iterator<Item = (Key, usize)> {
        step.offers.iter().map(move |&(key, _)| {
            let (key, relation) = (usize::from(key), usize::from(step.relations[usize::from(key)]));
            match key.checked_sub(source.len()) {
                None => (Key::Source((source.start + key) * POINTER), 2 * relation),
                Some(place) => (
                    Key::Step((path[place] + 1) * self.columns() - POINTER),
                    2 * (usize::from(self.0.relations.cross) + relation),
                ),
            }
        })
    }

    /// Where the projected row of a step begins, and where its query for a polarity does.
    fn query(self, placed: &Placed, polarity: usize) -> [usize; 2] {
        let row = placed.path[placed.path.len() - 1] * self.columns();
        [row, row + self.0.labels + polarity * POINTER]
    }

    /// The scores of a step's options, padded for [`softmax`].
    #[inline(always)]
    pub fn score(self, placed: &Placed, rows: &Projected<&[f32]>, biases: &[f32], scores: &mut Vec<f32>) {
        let [row, queries] = self.query(placed, 0);
        scores.clear();
        scores.extend(placed.step.named.iter().map(|&label| rows.steps[row + usize::from(label)]));
        for (key, bias) in self.offers(placed) {
            let key = match key {
                Key::Source(start) => &rows.sources[start..][..POINTER],
                Key::Step(start) => &rows.steps[start..][..POINTER],
            };
            for polarity in 0..2 {
                let query = &rows.steps[queries + polarity * POINTER..][..POINTER];
                scores.push(SCALE * dot(query, key) + biases[bias + polarity]);
            }
        }
        scores.resize(scores.len().next_multiple_of(LANES), f32::NEG_INFINITY);
    }

    /// The backward pass of [`Self::score`].
    #[inline(always)]
    fn spread(
        self,
        placed: &Placed,
        rows: &Projected<Vec<f32>>,
        d_scores: &[f32],
        sums: &mut Projected<Vec<f32>>,
        d_biases: &mut [f32],
    ) {
        let ([row, queries], (named, pointed)) = (self.query(placed, 0), d_scores.split_at(placed.step.named.len()));
        for (&label, gradient) in placed.step.named.iter().zip(named) {
            sums.steps[row + usize::from(label)] += gradient;
        }
        for ((key, bias), gradients) in self.offers(placed).zip(pointed.chunks_exact(2)) {
            for (polarity, &gradient) in gradients.iter().enumerate() {
                let query = queries + polarity * POINTER;
                let (key, d_key) = match key {
                    Key::Source(start) => (&rows.sources[start..], &mut sums.sources[start..]),
                    Key::Step(start) => (&rows.steps[start..], &mut sums.steps[start..]),
                };
                add_scaled(&mut d_key[..POINTER], SCALE * gradient, &rows.steps[query..][..POINTER]);
                add_scaled(&mut sums.steps[query..][..POINTER], SCALE * gradient, &key[..POINTER]);
                d_biases[bias + polarity] += gradient;
            }
        }
    }
}

pub struct Loss<'a> {
    pub head: Head<'a>,
    pub steps: &'a [Placed<'a>],
    pub labels: &'a [usize],
}

pub struct Saved<A> {
    rows: Normalised<A>,
    memory: Option<Normalised<A>>,
    d_projected: Projected<A>,
    d_biases: A,
}

impl Loss<'_> {
    /// The matrices that project the decoder's rows and the encoder's. The second may have no columns.
    fn matrices<'w, A: Array>(&self, weights: &'w A) -> [View<'w, A>; 2] {
        let (head, width) = (self.head, self.head.0.architecture.width);
        [weights.matrix(0, width, head.columns()), weights.matrix(head.starts()[0], width, head.key_columns())]
    }

    /// [`Array::cross_entropy`] on the calling thread.
    pub fn on_host(&self, projected: &Projected<Vec<f32>>, biases: &[f32]) -> CrossEntropy<Vec<f32>> {
        let mut d_projected =
            Projected { steps: vec![0.; projected.steps.len()], sources: vec![0.; projected.sources.len()] };
        let (mut d_biases, mut loss) = (vec![0.; biases.len()], 0.);
        let (mut all, mut right) = (Vec::new(), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                let rows = Projected { steps: &projected.steps[..], sources: &projected.sources[..] };
                for (placed, &label) in self.steps.iter().zip(self.labels) {
                    self.head.score(placed, &rows, biases, &mut all);
                    right.clone_from(&all);
                    for (score, option) in right.iter_mut().zip(placed.step.options()) {
                        *score = if option == label { *score } else { f32::NEG_INFINITY };
                    }
                    loss += softmax(&mut all) - softmax(&mut right);
                    add_scaled(&mut all, -1., &right);
                    self.head.spread(placed, projected, &all, &mut d_projected, &mut d_biases);
                }
            },
        );
        CrossEntropy { losses: vec![loss], d_projected, d_biases }
    }
}

impl Block for Loss<'_> {
    type Saved<A: Array> = Saved<A>;

    fn forward<A: Array>(&self, result: &mut A, memory: &A, weights: &A) -> Result<Saved<A>, Error> {
        let (width, [for_steps, for_keys]) = (self.head.0.architecture.width, self.matrices(weights));
        let (rows, memory) =
            (result.normalised(width)?, self.head.0.relational.then(|| memory.normalised(width)).transpose()?);
        let sources = memory.as_ref().map_or_else(|| weights.zeros(0), |memory| A::product(memory.view(), for_keys))?;
        let projected = Projected { steps: A::product(rows.view(), for_steps)?, sources };
        let CrossEntropy { losses, d_projected, d_biases } = weights.cross_entropy(self, &projected)?;
        *result = losses;
        Ok(Saved { rows, memory, d_projected, d_biases })
    }

    /// The loss is the last block, so the gradient of its result is 1.
    fn backward<A: Array>(&self, weights: &A, saved: Saved<A>, _: A, sums: Sums<A>) -> Result<A, Error> {
        let ([for_steps, for_keys], mut d_rows) = (self.matrices(weights), weights.zeros(saved.rows.values.length())?);
        let mut through = |rows: &Normalised<A>, gradient: &A, matrix: View<A>, sum: &mut A| {
            let gradient = gradient.rows(matrix.shape()[1]);
            sums.weights.add_product(matrix.start, rows.view().t(), gradient)?;
            sum.add_unnormalised(rows, &A::product(gradient, matrix.t())?)
        };
        through(&saved.rows, &saved.d_projected.steps, for_steps, &mut d_rows)?;
        if let Some(memory) = &saved.memory {
            through(memory, &saved.d_projected.sources, for_keys, sums.memory)?;
        }
        sums.weights.add_at(self.head.starts()[1], &saved.d_biases)?;
        Ok(d_rows)
    }

    fn composed(&self, Operands { rows, memory, weights }: Operands) -> candle_core::Result<Tensor> {
        let (head, width, device) = (self.head, self.head.0.architecture.width, rows.device());
        let (labels, steps) = (head.0.labels, self.steps.len());
        let projected = composed_norm(rows)?.matmul(&composed_matrix(weights, 0, width, head.columns())?)?;
        // Each step gets one row of scores: one for each label, two for each offer, and a masked one for padding.
        let mut scores = vec![projected.narrow(1, 0, labels)?.contiguous()?];
        let most = self.steps.iter().map(|placed| placed.step.offers.len()).max().unwrap_or(0);
        if most > 0 {
            let [for_keys, biases] = head.starts();
            let sources = composed_norm(memory)?.matmul(&composed_matrix(weights, for_keys, width, POINTER)?)?;
            let keys = Tensor::cat(&[projected.narrow(1, labels + 2 * POINTER, POINTER)?.contiguous()?, sources], 0)?;
            let row = |key| match key {
                Key::Step(start) => start / head.columns(),
                Key::Source(start) => steps + start / POINTER,
            };
            let of_step = |placed| head.offers(placed).map(|(key, bias)| (row(key), bias / 2)).unzip();
            let (key_rows, relations): (Vec<Vec<_>>, Vec<Vec<_>>) = self.steps.iter().map(of_step).unzip();
            let select = |table: Tensor, lists| table.index_select(&padded(lists, 0, device)?.flatten_all()?, 0);
            let keys = select(keys, &key_rows)?.reshape((steps, most, POINTER))?;
            let biases = weights.narrow(0, biases, weights.elem_count() - biases)?.reshape(((), 2))?;
            let queries = projected.narrow(1, labels, 2 * POINTER)?.reshape((steps, 2, POINTER))?;
            let products = (keys.matmul(&queries.t()?)? * f64::from(SCALE))?.reshape((steps, ()))?;
            scores.push((products + select(biases, &relations)?.reshape((steps, ()))?)?);
        }
        scores.push(Tensor::full(MASKED, (steps, 1), device)?.contiguous()?);
        let scores = Tensor::cat(&scores, 1)?;
        let divisor = |only_right: bool| {
            let columns = |(placed, &label): (&Placed, &usize)| {
                let columns = placed.step.named.iter().map(|&label| label.into()).chain(labels..);
                let options = placed.step.options().zip(columns);
                options.filter(|&(option, _)| !only_right || option == label).map(|(_, column)| column).collect()
            };
            let columns: Vec<Vec<usize>> = self.steps.iter().zip(self.labels).map(columns).collect();
            scores.gather(&padded(&columns, labels + 2 * most, device)?, 1)?.log_sum_exp(1)
        };
        divisor(false)? - divisor(true)?
    }
}
