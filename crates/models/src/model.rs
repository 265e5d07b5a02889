//! The network: a hierarchical transformer (Schmitt et al., "Neural circuit synthesis from specification patterns").
//!
//! Local encoder layers see one property each, global ones the whole source, and the decoder attends to the
//! result. Invariant: nothing depends on the order of properties, or on the other samples of a batch. Each block
//! normalises its input instead of its output, which trains at high rates after a short warm-up. [`T5`] runs on the
//! same network.

use std::borrow::Cow;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::value::RawValue;

use crate::batch::{Sources, Targets};
use crate::blocks::attention::Attention;
use crate::blocks::embedding::Embedding;
use crate::blocks::feed_forward::FeedForward;
use crate::blocks::head::{Head, Loss};
#[cfg(feature = "cuda")]
use crate::cuda;
use crate::gradient::Arrays;
use crate::pass::{Composed, Fused, Pass};
use crate::weights::WeightArray;
use crate::{Config, Error, Example, Gradient, T5};

/// Where and how a model computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arithmetic {
    /// Fused blocks, on the calling thread.
    #[default]
    Fused,
    /// Gradients in candle's own operations on the CPU: the slow reference.
    Composed,
    /// Fused blocks on the first GPU. Needs the feature `cuda`.
    Cuda,
}

impl Arithmetic {
    /// Lets all matrix products on a GPU in this process round their operands to TF32, which tensor cores multiply.
    pub fn allow_tf32() {
        #[cfg(feature = "cuda")]
        cuda::allow_tf32();
    }
}

/// An [`Arithmetic`] with its own copy of the weights, if it has one.
#[derive(Debug)]
pub(crate) enum Place {
    Fused,
    Composed,
    /// Training changes only this copy.
    #[cfg(feature = "cuda")]
    Gpu(cuda::Weights),
}

/// A network with its weights.
#[derive(Debug)]
pub struct Model {
    config: Config,
    /// What is trained and stored, in the order of [`Model::arrays`].
    pub(crate) parameters: Vec<Vec<f32>>,
    /// For a T5: its tokenizer, and the network's weights as they are computed from T5's own parameters.
    pub(crate) t5: Option<(T5, Vec<Vec<f32>>)>,
    pub(crate) place: Place,
}

impl Model {
    /// An untrained model, the same for the same seed.
    pub fn new(config: Config, seed: u64) -> Result<Self, Error> {
        config.validate()?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let parameters = WeightArray::all(&config).iter().map(|array| array.initial(&mut random)).collect();
        Ok(Self::assemble(config, None, parameters))
    }

    pub(crate) fn assemble(config: Config, t5: Option<T5>, parameters: Vec<Vec<f32>>) -> Self {
        let zeros = || WeightArray::all(&config).iter().map(|array| vec![0.; array.len()]).collect();
        let t5 = t5.map(|t5| (t5, zeros()));
        let mut model = Self { config, parameters, t5, place: Place::Fused };
        model.fold();
        model
    }

    /// The same model with another arithmetic.
    pub fn with(mut self, arithmetic: Arithmetic) -> Result<Self, Error> {
        self.download()?;
        self.place = match arithmetic {
            Arithmetic::Fused => Place::Fused,
            Arithmetic::Composed => Place::Composed,
            #[cfg(feature = "cuda")]
            Arithmetic::Cuda => Place::Gpu(cuda::Weights::upload(&self)?),
            #[cfg(not(feature = "cuda"))]
            Arithmetic::Cuda => return Err(Error::Gpu("this build lacks the feature `cuda`".into())),
        };
        Ok(self)
    }

    /// The same network with further features, whose vectors are zero, and with another [`Config::layout`].
    pub fn with_more_features(mut self, features: usize, layout: Box<RawValue>) -> Result<Self, Error> {
        self.download()?;
        if self.t5.is_some() || features < self.config.features {
            return Err(Error::Config("only a transformer can get more features, and it cannot lose any"));
        }
        let (config, mut parameters) = (Config { features, layout, ..self.config }, self.parameters);
        config.validate()?;
        parameters[0].resize(features * config.architecture.width, 0.);
        Ok(Self::assemble(config, None, parameters))
    }

    /// The parameters as they stand.
    pub(crate) fn current_parameters(&self) -> Result<Cow<'_, [Vec<f32>]>, Error> {
        match &self.place {
            Place::Fused | Place::Composed => Ok(self.parameters.as_slice().into()),
            #[cfg(feature = "cuda")]
            Place::Gpu(weights) => Ok(cuda::download(&weights.parameters)?.into()),
        }
    }

    fn download(&mut self) -> Result<(), Error> {
        if let Cow::Owned(parameters) = self.current_parameters()? {
            self.parameters = parameters;
            self.fold();
        }
        Ok(())
    }

    /// Brings the network's weights on the host up to date, after the parameters there have changed.
    pub(crate) fn fold(&mut self) {
        if let Some((t5, weights)) = &mut self.t5 {
            t5.fold(&self.config, &self.parameters, weights);
        }
    }

    /// The model's sizes.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its tokenizer and positions, if it is a T5.
    pub fn t5(&self) -> Option<&T5> {
        self.t5.as_ref().map(|(t5, _)| t5)
    }

    /// How many samples it handles best in one call: about what fills a core's cache, or a large batch on a GPU.
    pub fn chunk_size(&self) -> usize {
        match self.place {
            Place::Fused | Place::Composed if self.t5.is_some() => 16,
            Place::Fused | Place::Composed => 32,
            #[cfg(feature = "cuda")]
            Place::Gpu(_) => 128,
        }
    }

    /// The number of weights.
    pub fn parameter_count(&self) -> usize {
        self.parameters.iter().map(Vec::len).sum()
    }

    pub(crate) fn arrays(&self) -> Vec<WeightArray> {
        self.t5().map_or_else(|| WeightArray::all(&self.config), |t5| t5.arrays(&self.config))
    }

    /// The network's weights, in the order of [`WeightArray::all`].
    pub(crate) fn weights(&self) -> &[Vec<f32>] {
        self.t5.as_ref().map_or(&self.parameters, |(_, weights)| weights)
    }

    /// The loss of a batch and its gradient.
    pub fn gradient(&self, examples: &[Example]) -> Result<Gradient, Error> {
        let sources = Sources::pack(examples.iter().map(|example| &example.source), &self.config)?;
        let targets = Targets::pack(examples, &sources, &self.config)?;
        let steps: Vec<&[u16]> = targets.steps.iter().map(|placed| &*placed.step.features).collect();
        let width = self.config.architecture.width;
        let on_host = |(loss, gradients)| {
            let values = all_reached(gradients, &self.config)?;
            let unfolded = self.t5().map(|t5| t5.unfold(&self.config, &self.parameters, &values));
            Ok::<_, Error>((loss, Arrays::Host(unfolded.unwrap_or(values))))
        };
        let (loss, arrays) = match &self.place {
            Place::Fused => {
                on_host(self.loss(&sources, &targets, &steps, Fused::new(self.weights(), width, true)?)?.backward()?)?
            }
            Place::Composed => {
                on_host(self.loss(&sources, &targets, &steps, Composed::new(self.weights())?)?.backward()?)?
            }
            #[cfg(feature = "cuda")]
            Place::Gpu(weights) => {
                let pass = Fused::new(weights.network(), width, true)?;
                let (loss, gradients) = self.loss(&sources, &targets, &steps, pass)?.backward()?;
                (loss, Arrays::Gpu(weights.unfold(all_reached(gradients, &self.config)?)?))
            }
        };
        Ok(Gradient { arrays, loss, examples: examples.len() })
    }

    /// Applies every block of the network to `pass`, whose result is then the summed loss.
    fn loss<'a, P: Pass<'a>>(
        &'a self,
        sources: &'a Sources,
        targets: &'a Targets,
        steps: &'a [&[u16]],
        mut pass: P,
    ) -> Result<P, Error> {
        let architecture = self.config.architecture;
        self.encode(sources, &mut pass)?;
        pass.keep_as_memory();
        pass.apply(Embedding { tokens: steps, width: architecture.width }, 0)?;
        for array in self.decoder_arrays() {
            pass.apply(Attention { pattern: &targets.past, cross: false }, array)?;
            pass.apply(Attention { pattern: &targets.cross, cross: true }, array + 1)?;
            pass.apply(FeedForward(architecture), array + 2)?;
        }
        let loss = Loss { head: Head(&self.config), steps: &targets.steps, labels: &targets.labels };
        pass.apply(loss, self.head_array())?;
        Ok(pass)
    }

    /// Applies the encoder's blocks to `pass`.
    pub(crate) fn encode<'a>(&self, sources: &'a Sources, pass: &mut impl Pass<'a>) -> Result<(), Error> {
        let architecture = self.config.architecture;
        pass.apply(Embedding { tokens: &sources.tokens, width: architecture.width }, 0)?;
        for layer in 0..architecture.local_layers + architecture.global_layers {
            let pattern = if layer < architecture.local_layers { &sources.local } else { &sources.global };
            pass.apply(Attention { pattern, cross: false }, 1 + 2 * layer)?;
            pass.apply(FeedForward(architecture), 2 + 2 * layer)?;
        }
        Ok(())
    }

    /// For each decoder layer, the index of the first of its three weight arrays.
    pub(crate) fn decoder_arrays(&self) -> impl Iterator<Item = usize> {
        let architecture = self.config.architecture;
        let first = 1 + 2 * (architecture.local_layers + architecture.global_layers);
        (first..).step_by(3).take(architecture.decoder_layers)
    }

    pub(crate) fn head_array(&self) -> usize {
        self.weights().len() - 1
    }
}

fn all_reached<T>(gradients: Vec<Option<T>>, config: &Config) -> Result<Vec<T>, Error> {
    let reached = |(values, array): (Option<T>, WeightArray)| values.ok_or(Error::MissingGradient(array.name));
    gradients.into_iter().zip(WeightArray::all(config)).map(reached).collect()
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::{Arithmetic, Model};
    use crate::{Architecture, Config, Error, Example, Gradient, Relations, Source, Step};

    /// With the feature `cuda`, the tests need a GPU.
    pub const ARITHMETICS: &[Arithmetic] = &[
        Arithmetic::Fused,
        Arithmetic::Composed,
        #[cfg(feature = "cuda")]
        Arithmetic::Cuda,
    ];

    pub fn config() -> Config {
        let architecture = Architecture { width: 48, heads: 3, decoder_layers: 2, ..Architecture::TINY };
        let relations = Relations { source: 5, cross: 4, past: 3 };
        Config { architecture, features: 20, labels: 8, relations, relational: true, layout: Default::default() }
    }

    /// Random examples of uneven lengths, some longer than a SIMD vector.
    pub fn examples(count: usize) -> Vec<Example> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut below = |end: usize| random.random_range(0..end);
        let mut example = || {
            let mut source = Source::default();
            for _ in 0..=below(4) {
                (0..=below(20)).for_each(|_| source.tokens.push(vec![below(20) as u16, below(20) as u16]));
                source.ends.push(source.tokens.len());
            }
            let (tokens, mut target) = (source.tokens.len(), Vec::new());
            source.relations = (0..tokens * tokens).map(|_| below(5) as u8).collect();
            for place in 0..=below(20) {
                let step = Step {
                    features: vec![below(20) as u16, below(20) as u16],
                    relations: (0..=tokens + place).map(|key| below(if key < tokens { 4 } else { 3 }) as u8).collect(),
                    named: (0..8).filter(|&label| label == 0 || below(3) > 0).collect(),
                    offers: (0..below(9)).map(|_| (below(tokens + place + 1) as u16, below(8) as u16)).collect(),
                };
                let label = step.options().nth(below(step.options().count())).unwrap();
                target.push((step, label));
            }
            Example { source, target }
        };
        (0..count).map(|_| example()).collect()
    }

    /// Compares matrix by matrix, so that a large one cannot hide an error in a small one.
    fn assert_close(model: &Model, actual: &Gradient, expected: &Gradient) {
        assert!((actual.loss - expected.loss).abs() < 1e-4 * expected.loss);
        let [actual, expected] = [actual, expected].map(|gradient| gradient.arrays.values().unwrap());
        for ((actual, expected), array) in actual.iter().zip(&*expected).zip(model.arrays()) {
            let mut pairs = actual.iter().zip(expected);
            for (index, (rows, columns, _)) in array.matrices.iter().enumerate() {
                let squares = pairs.by_ref().take(rows * columns).map(|(a, b)| ((a - b).powi(2), b * b));
                let (error, norm) = squares.fold((0., 0.), |sum, term| (sum.0 + term.0, sum.1 + term.1));
                assert!(error <= 1e-7 * norm, "{}, matrix {index}: {error} against {norm}", array.name);
            }
        }
    }

    #[test]
    fn fused_gradients_match_the_composed_ones() {
        let mut plain = examples(5);
        for (step, label) in plain.iter_mut().flat_map(|example| &mut example.target) {
            (step.offers, *label) = (Vec::new(), step.named[*label % step.named.len()].into());
        }
        for (relational, examples) in [(true, examples(5)), (false, plain)] {
            let model = || Model::new(Config { relational, ..config() }, 2).unwrap();
            let fused = model().gradient(&examples).unwrap();
            for &arithmetic in &ARITHMETICS[1..] {
                assert_close(&model(), &fused, &model().with(arithmetic).unwrap().gradient(&examples).unwrap());
            }
        }
    }

    /// On a GPU, each of the threads has another stream than the one that uploads the weights.
    #[test]
    fn other_threads_see_the_weights_of_the_last_update() {
        for &arithmetic in ARITHMETICS {
            let (mut model, examples) = (Model::new(config(), 7).unwrap().with(arithmetic).unwrap(), examples(2));
            let mut optimiser = crate::Optimiser::new(&model, Default::default());
            let gradient = model.gradient(&examples).unwrap();
            optimiser.step(&mut model, gradient, 0.01).unwrap();
            let gradients = std::thread::scope(|scope| {
                [(); 3]
                    .map(|()| scope.spawn(|| model.gradient(&examples).unwrap()))
                    .map(|thread| thread.join().unwrap())
            });
            let on_cpu = model.with(Arithmetic::Fused).unwrap();
            gradients.iter().for_each(|actual| assert_close(&on_cpu, actual, &on_cpu.gradient(&examples).unwrap()));
        }
    }

    #[test]
    fn packed_examples_do_not_see_each_other() {
        let (model, examples) = (Model::new(config(), 3).unwrap(), examples(4));
        let mut sum = Gradient::default();
        examples.chunks(1).for_each(|one| sum.add(model.gradient(one).unwrap()).unwrap());
        assert_close(&model, &sum, &model.gradient(&examples).unwrap());
    }

    #[test]
    fn the_order_of_properties_is_irrelevant() {
        let model = Model::new(config(), 4).unwrap();
        let gradient = |properties: [&[u16]; 3]| {
            let tokens = properties.concat();
            let source = Source {
                tokens: tokens.iter().map(|&feature| vec![feature]).collect(),
                ends: (1..=3).map(|count| properties[..count].concat().len()).collect(),
                relations: tokens.iter().flat_map(|a| tokens.iter().map(move |b| ((a + 2 * b) % 5) as u8)).collect(),
            };
            let step = |place: usize| {
                let relations = tokens.iter().map(|token| (token % 4) as u8).chain(0..=place as u8).collect();
                let offers = (0..).zip(tokens.iter().copied()).collect();
                (Step { features: vec![9 + place as u16], relations, named: vec![0, 1], offers }, 4 + place)
            };
            model.gradient(&[Example { source, target: (0..3).map(step).collect() }]).unwrap()
        };
        assert_close(&model, &gradient([&[1, 2], &[3, 4, 5], &[6]]), &gradient([&[6], &[1, 2], &[3, 4, 5]]));
    }

    #[test]
    fn a_block_without_gradient_is_an_error() {
        for &arithmetic in ARITHMETICS {
            let mut model = Model::new(config(), 5).unwrap();
            // A spare block before the head belongs to no layer.
            model.parameters.insert(model.head_array(), vec![0.]);
            let gradient = model.with(arithmetic).unwrap().gradient(&examples(1));
            assert!(matches!(gradient, Err(Error::MissingGradient(_))));
        }
    }

    #[test]
    fn tokens_that_do_not_fit_are_errors() {
        let model = Model::new(config(), 6).unwrap();
        let spoilers: [fn(&mut Example); 10] = [
            |example| example.source.tokens.push(vec![1]),
            |example| example.source.tokens[0].push(20),
            |example| example.source.ends.insert(0, 0),
            |example| example.source.relations[0] = 5,
            |example| example.target.clear(),
            |example| example.target[0].1 = 8,
            |example| example.target[0].0.features.push(20),
            |example| example.target[0].0.relations.push(0),
            |example| example.target[0].0.named.push(8),
            |example| example.target[0].0.offers.push((999, 0)),
        ];
        for spoil in spoilers {
            let mut examples = examples(1);
            spoil(&mut examples[0]);
            assert!(matches!(model.gradient(&examples), Err(Error::Input(_))));
        }
        assert!(matches!(model.gradient(&[]), Err(Error::Input(_))));
    }

    #[test]
    fn the_paper_preset_has_the_papers_size() {
        let config = Config { architecture: Architecture::PAPER, relational: false, ..config() };
        assert_eq!(Model::new(config, 0).unwrap().parameter_count() / 100_000, 146);
    }
}
