//! Cached decoding, one step for many prefixes of many sources at a time.
//!
//! Invariant: the keys and values of a token are computed once and never move. A prefix lists the rows of its
//! steps in that cache, so beams share their common past, and all prefixes of a source share the keys of its cross-attention.

use std::ops::Range;

use crate::array::Array;
use crate::batch::{Placed, Sources};
use crate::blocks::attention::Attention;
use crate::blocks::embedding::Embedding;
use crate::blocks::feed_forward::FeedForward;
use crate::blocks::head::{Head, Projected};
use crate::kernels::attention::Pattern;
use crate::kernels::rows::softmax;
use crate::kernels::vectorised;
use crate::model::Place;
use crate::pass::{Fused, Pass};
use crate::{Architecture, Error, Model, Source, Step};

/// The multiply-adds that one core does in a unit of work, which is about a microsecond.
const PRODUCTS_PER_UNIT: usize = 60_000;
/// Reading a weight matrix from memory costs about as much as multiplying this many rows by it.
const READING_ROWS: usize = 4;

/// The work for passing `rows` rows through matrices with `weights` weights and attention of `attended` multiply-adds.
fn work(rows: usize, weights: usize, attended: usize) -> u64 {
    // Attention multiplies narrow matrices and takes exponentials, so it runs at about a quarter of the speed.
    ((rows + READING_ROWS) * weights + 4 * attended).div_ceil(PRODUCTS_PER_UNIT) as u64
}

/// The steps that a [`Decoder`] has read for one of its sources. It can be extended any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    source: usize,
    last: Option<usize>,
}

impl Prefix {
    /// The empty prefix of the source with this index.
    pub fn empty(source: usize) -> Self {
        Self { source, last: None }
    }
}

enum State<'a> {
    Host(Fused<'a, 'static, Vec<f32>>),
    #[cfg(feature = "cuda")]
    Gpu(Fused<'a, 'static, crate::cuda::GpuArray>),
}

/// Runs `$work` on the pass in `$state`, and gives the next state with the result. It is a macro because the passes of
/// the two devices have different types.
macro_rules! advance {
    ($state:expr, $pass:ident => $work:expr) => {
        match $state {
            State::Host(pass) => {
                let mut $pass = pass.resumed();
                let result = $work?;
                (State::Host($pass.resumed()), result)
            }
            #[cfg(feature = "cuda")]
            State::Gpu(pass) => {
                let mut $pass = pass.resumed();
                let result = $work?;
                (State::Gpu($pass.resumed()), result)
            }
        }
    };
}

/// A model that has read some sources and is writing their targets.
pub struct Decoder<'a> {
    model: &'a Model,
    /// `None` after a step has failed midway.
    state: Option<State<'a>>,
    /// The rows of each source.
    sources: Vec<Range<usize>>,
    pub(crate) projected: Projected<Vec<f32>>,
    /// The biases of pointers.
    biases: Vec<f32>,
    /// For each row, the one before it in its prefix.
    parents: Vec<Option<usize>>,
}

impl<'a> Decoder<'a> {
    /// Encodes the sources.
    pub fn new<'s>(model: &'a Model, sources: impl IntoIterator<Item = &'s Source>) -> Result<Self, Error> {
        let sources = Sources::pack(sources, model.config())?;
        let width = model.config().architecture.width;
        let state = match &model.place {
            Place::Fused | Place::Composed => State::Host(Fused::new(model.weights(), width, false)?),
            #[cfg(feature = "cuda")]
            Place::Gpu(weights) => State::Gpu(Fused::new(weights.network(), width, false)?),
        };
        let (state, [keys, biases]) = advance!(state, pass => encode(model, &sources, &mut pass));
        let projected = Projected { steps: Vec::new(), sources: keys };
        Ok(Self { model, state: Some(state), sources: sources.rows, projected, biases, parents: Vec::new() })
    }

    /// Extends each prefix by its step, and returns for each the labels that may follow, with their probabilities.
    ///
    /// It is fastest when the prefixes of each source are next to each other.
    pub fn step(&mut self, prefixes: &mut [Prefix], steps: &[Step]) -> Result<Vec<Vec<(usize, f32)>>, Error> {
        let config = self.model.config();
        let known = |prefix: &Prefix| prefix.source < self.sources.len() && prefix.last < Some(self.parents.len());
        if prefixes.is_empty() || steps.len() != prefixes.len() || !prefixes.iter().all(known) {
            return Err(Error::Input("a decoder needs prefixes of its own, with a step for each"));
        }
        let mut placed = Vec::with_capacity(steps.len());
        for (row, (prefix, step)) in (self.parents.len()..).zip(prefixes.iter().zip(steps)) {
            let mut path: Vec<usize> = std::iter::successors(prefix.last, |&row| self.parents[row]).collect();
            let source = self.sources[prefix.source].clone();
            step.validate(config, source.len(), path.len())?;
            path.reverse();
            path.push(row);
            placed.push(Placed { step, source, path });
        }
        let state = self.state.take().ok_or(Error::Input("an earlier step of this decoder has failed"))?;
        let (features, patterns) = (Vec::from_iter(steps.iter().map(|step| &*step.features)), self.patterns(&placed));
        let (state, rows) = advance!(state, pass => decode(self.model, &features, &patterns, &mut pass));
        self.state = Some(state);
        self.projected.steps.extend(rows);
        for prefix in prefixes {
            self.parents.push(prefix.last);
            prefix.last = Some(self.parents.len() - 1);
        }
        Ok(self.probabilities(&placed))
    }

    /// The microseconds that [`Decoder::new`] takes on one core, estimated from sizes alone, so that it repeats exactly.
    pub fn encoding_work(model: &Model, source: &Source) -> u64 {
        let Architecture { width, feed_forward, local_layers, global_layers, decoder_layers, .. } =
            model.config().architecture;
        let (tokens, layer) = (source.tokens.len(), width * (4 * width + 2 * feed_forward));
        let weights = (local_layers + global_layers) * layer + decoder_layers * 2 * width * width;
        work(tokens, weights, global_layers * 2 * width * tokens * tokens)
    }

    /// The microseconds that [`Decoder::step`] takes for `steps`, estimated like [`Decoder::encoding_work`].
    pub fn step_work(&self, steps: &[Step]) -> u64 {
        let Architecture { width, feed_forward, decoder_layers, .. } = self.model.config().architecture;
        let weights = width * (decoder_layers * (6 * width + 2 * feed_forward) + Head(self.model.config()).columns());
        let keys: usize = steps.iter().map(|step| step.relations.len()).sum();
        work(steps.len(), weights, decoder_layers * 2 * width * keys)
    }

    /// About the bytes in use during a step with this many prefixes.
    pub fn bytes_after(&self, prefixes: usize) -> usize {
        let (architecture, head) = (self.model.config().architecture, Head(self.model.config()));
        let cached = 2 * architecture.width * architecture.decoder_layers + head.columns();
        let passing = 6 * architecture.width + architecture.feed_forward;
        size_of::<f32>() * ((self.parents.len() + prefixes) * cached + prefixes * passing)
    }

    /// The patterns of self-attention and of cross-attention for these steps.
    fn patterns(&self, placed: &[Placed]) -> [Pattern; 2] {
        let config = self.model.config();
        let [mut past, mut cross] =
            [config.relations.past, config.relations.cross].map(|kinds| Pattern::new(config, kinds));
        for (row, Placed { step, source, path }) in placed.iter().enumerate() {
            let keys = past.paths.len()..past.paths.len() + path.len();
            past.paths.extend(path);
            past.push(row, keys, std::iter::once(&step.relations[source.len()..]));
        }
        let mut first = 0;
        for run in placed.chunk_by(|a, b| a.source == b.source) {
            let relations = run.iter().map(|placed| &placed.step.relations[..placed.source.len()]);
            cross.push(first, run[0].source.clone(), relations);
            first += run.len();
        }
        [past, cross]
    }

    fn probabilities(&self, placed: &[Placed]) -> Vec<Vec<(usize, f32)>> {
        let head = Head(self.model.config());
        let rows = Projected { steps: &self.projected.steps[..], sources: &self.projected.sources[..] };
        let (mut scores, mut sums) = (Vec::new(), vec![0.; head.0.labels]);
        let of_step = |placed: &Placed| {
            vectorised(
                #[inline(always)]
                || {
                    head.score(placed, &rows, &self.biases, &mut scores);
                    softmax(&mut scores);
                },
            );
            placed.step.options().zip(&scores).for_each(|(label, probability)| sums[label] += probability);
            let labels = placed.step.options().map(|label| (label, std::mem::take(&mut sums[label])));
            labels.filter(|&(_, probability)| probability > 0.).collect()
        };
        placed.iter().map(of_step).collect()
    }
}

/// Runs the encoder, and returns the keys that steps may point at, and the biases of pointers.
fn encode<'a>(
    model: &Model,
    sources: &'a Sources,
    pass: &mut Fused<'_, 'a, impl Array>,
) -> Result<[Vec<f32>; 2], Error> {
    let head = Head(model.config());
    model.encode(sources, pass)?;
    let keys = (head.key_columns() > 0).then(|| pass.project(model.head_array(), head.starts()[0], head.key_columns()));
    pass.keep_as_memory();
    Ok([keys.transpose()?.unwrap_or_default(), pass.weights_from(model.head_array(), head.starts()[1])?])
}

/// Runs the decoder on one new row for each prefix, and returns the head's projection of those rows.
fn decode<'a>(
    model: &Model,
    tokens: &'a [&'a [u16]],
    [past, cross]: &[Pattern; 2],
    pass: &mut Fused<'_, 'a, impl Array>,
) -> Result<Vec<f32>, Error> {
    let architecture = model.config().architecture;
    pass.apply(Embedding { tokens, width: architecture.width }, 0)?;
    for array in model.decoder_arrays() {
        pass.attend_cached(Attention { pattern: past, cross: false }, array)?;
        pass.attend_cached(Attention { pattern: cross, cross: true }, array + 1)?;
        pass.apply(FeedForward(architecture), array + 2)?;
    }
    pass.project(model.head_array(), 0, Head(model.config()).columns())
}

#[cfg(test)]
mod tests {
    use super::{Decoder, Prefix};
    use crate::model::tests::{ARITHMETICS, config, examples};
    use crate::{Model, Step};

    /// Each prefix is also extended by a wrong step, as another beam would do, which must not disturb the right one.
    #[test]
    fn cached_steps_give_the_probabilities_of_the_loss() {
        for &arithmetic in ARITHMETICS {
            let (model, examples) = (Model::new(config(), 8).unwrap().with(arithmetic).unwrap(), examples(4));
            let mut decoder = Decoder::new(&model, examples.iter().map(|example| &example.source)).unwrap();
            let mut states: Vec<_> = (0..examples.len()).map(|source| (Prefix::empty(source), 0.)).collect();
            for place in 0..examples.iter().map(|example| example.target.len()).max().unwrap() {
                let live: Vec<_> = (0..examples.len()).filter(|&index| place < examples[index].target.len()).collect();
                let (mut prefixes, mut steps) = (Vec::new(), Vec::new());
                for &index in &live {
                    let step = examples[index].target[place].0.clone();
                    steps.extend([Step { features: vec![3], ..step.clone() }, step]);
                    prefixes.extend([states[index].0; 2]);
                }
                let probabilities = decoder.step(&mut prefixes, &steps).unwrap();
                for (row, &index) in (1..).step_by(2).zip(&live) {
                    let right = probabilities[row].iter().find(|option| option.0 == examples[index].target[place].1);
                    states[index] = (prefixes[row], states[index].1 - right.unwrap().1.ln());
                }
            }
            for (example, (_, loss)) in examples.chunks(1).zip(states) {
                assert!((model.gradient(example).unwrap().loss() - loss).abs() < 1e-3, "{arithmetic:?}");
            }
        }
    }
}
