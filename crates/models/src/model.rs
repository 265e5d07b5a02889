//! The hierarchical transformer (Schmitt et al., "Neural circuit synthesis from specification patterns").
//!
//! Local encoder layers see one property each, global ones the whole specification, and the decoder attends to the
//! result. Invariant: nothing depends on the order of properties, or on the other samples of a batch. Each block
//! normalises its input instead of its output, which trains at high rates after a short warm-up.

use std::rc::Rc;

use candle_core::{Device, Var};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::batch::Sources;
use crate::blocks::attention::Attention;
use crate::blocks::embedding::Embedding;
use crate::blocks::feed_forward::FeedForward;
use crate::blocks::loss::Loss;
use crate::kernels::attention::Pattern;
use crate::kernels::rows::add_scaled;
use crate::kernels::vectorised;
use crate::pass::{Composed, Fused, Pass};
use crate::{Architecture, Config, Error, Example, Target};

/// How a gradient is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arithmetic {
    /// Fused blocks.
    #[default]
    Fused,
    /// candle's own operations: the slow reference.
    Composed,
}

/// The weights of one block.
pub(crate) struct Part {
    pub name: String,
    /// Rows and columns of each matrix.
    pub matrices: Vec<(usize, usize)>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Embedding,
    Hidden,
    Output,
}

impl Part {
    /// The embedding, two blocks for each encoder layer, three for each decoder layer, and the output.
    pub fn all(config: &Config) -> Vec<Self> {
        let Architecture { width, feed_forward, local_layers, global_layers, decoder_layers, .. } = config.architecture;
        let attention = [(width, width), (width, 2 * width), (width, width)];
        let dense = [(width, feed_forward), (feed_forward, width)];
        let blocks = [("attention", &attention[..]), ("cross_attention", &attention), ("feed_forward", &dense)];
        let mut parts =
            vec![Self { name: "embedding".into(), matrices: vec![(config.features, width)], role: Role::Embedding }];
        for (stack, layers) in [("local", local_layers), ("global", global_layers), ("decoder", decoder_layers)] {
            for layer in 0..layers {
                for (block, matrices) in
                    blocks.iter().filter(|block| block.0 != "cross_attention" || stack == "decoder")
                {
                    let name = format!("{stack}.{layer}.{block}");
                    parts.push(Self { name, matrices: matrices.to_vec(), role: Role::Hidden });
                }
            }
        }
        parts.push(Self { name: "output".into(), matrices: vec![(width, config.labels)], role: Role::Output });
        parts
    }

    pub fn len(&self) -> usize {
        self.matrices.iter().map(|(rows, columns)| rows * columns).sum()
    }

    fn initial(&self, random: &mut ChaCha8Rng) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.len());
        for (index, &(rows, columns)) in self.matrices.iter().enumerate() {
            // A block's last matrix starts small, so that the network starts near the identity.
            let deviation = match self.role {
                Role::Embedding => 0.2,
                _ if index + 1 == self.matrices.len() => 0.25 / (rows as f32).sqrt(),
                _ => 1. / (rows as f32).sqrt(),
            };
            values.extend((0..rows * columns).map(|_| random.random_range(-1f32..1.) * deviation * 3f32.sqrt()));
        }
        values
    }
}

/// A network with its weights.
#[derive(Debug)]
pub struct Model {
    config: Config,
    /// In the order of [`Part::all`].
    pub(crate) weights: Vec<Var>,
}

impl Model {
    /// An untrained model, the same for the same seed.
    pub fn new(config: Config, seed: u64) -> Result<Self, Error> {
        config.validate()?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self::with_weights(config, Part::all(&config).iter().map(|part| part.initial(&mut random)).collect())
    }

    pub(crate) fn with_weights(config: Config, weights: Vec<Vec<f32>>) -> Result<Self, Error> {
        let variable = |values: Vec<f32>| {
            let length = values.len();
            Var::from_vec(values, length, &Device::Cpu)
        };
        Ok(Self { config, weights: weights.into_iter().map(variable).collect::<Result<_, _>>()? })
    }

    /// The model's sizes.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The number of weights.
    pub fn parameter_count(&self) -> usize {
        self.weights.iter().map(|weights| weights.elem_count()).sum()
    }

    /// The loss of a batch and its gradient, computed on the calling thread.
    pub fn gradient(&self, examples: &[Example], arithmetic: Arithmetic) -> Result<Gradient, Error> {
        let (loss, gradients) = match arithmetic {
            Arithmetic::Fused => self.loss(examples, Fused::new(&self.weights, true))?.backward()?,
            Arithmetic::Composed => self.loss(examples, Composed::new(&self.weights)?)?.backward()?,
        };
        let reached = |(values, part): (Option<_>, Part)| values.ok_or(Error::MissingGradient(part.name));
        let values = gradients.into_iter().zip(Part::all(&self.config)).map(reached).collect::<Result<_, _>>()?;
        Ok(Gradient { values, loss, examples: examples.len() })
    }

    /// Leads `pass` through the whole network, to the summed loss.
    fn loss<P: Pass>(&self, examples: &[Example], mut pass: P) -> Result<P, Error> {
        let Config { architecture, labels, .. } = self.config;
        let sources = Sources::pack(examples.iter().map(|example| &example.source), &self.config)?;
        let (target, steps) = Target::pack(examples, &self.config)?;
        self.encode(&sources, &mut pass)?;
        pass.remember();

        let past = Rc::new(Pattern { causal: true, ..Pattern::within(architecture, &steps) });
        let source = Pattern::between(architecture, &steps, &sources.rows);
        let source = Rc::new(source.focused(&target.tokens.signals, &sources.tokens.signals));
        pass.apply(Embedding { tokens: target.tokens.clone(), width: architecture.width }, 0)?;
        for part in (self.decoder_start()..).step_by(3).take(architecture.decoder_layers) {
            pass.apply(Attention { pattern: past.clone(), cross: false }, part)?;
            pass.apply(Attention { pattern: source.clone(), cross: true }, part + 1)?;
            pass.apply(FeedForward(architecture), part + 2)?;
        }
        pass.apply(Loss { target, width: architecture.width, labels }, self.weights.len() - 1)?;
        Ok(pass)
    }

    /// Leads `pass` through the encoder.
    pub(crate) fn encode(&self, sources: &Sources, pass: &mut impl Pass) -> Result<(), Error> {
        let (architecture, signals) = (self.config.architecture, &sources.tokens.signals);
        let properties = sources.property_marks();
        let local = Rc::new(Pattern::within(architecture, &sources.properties));
        let global = Pattern::within(architecture, &sources.rows);
        let global = Rc::new(global.focused(signals, signals).focused(&properties, &properties));
        pass.apply(Embedding { tokens: sources.tokens.clone(), width: architecture.width }, 0)?;
        for (layer, part) in (1..self.decoder_start()).step_by(2).enumerate() {
            let pattern = if layer < architecture.local_layers { &local } else { &global }.clone();
            pass.apply(Attention { pattern, cross: false }, part)?;
            pass.apply(FeedForward(architecture), part + 1)?;
        }
        Ok(())
    }

    fn decoder_start(&self) -> usize {
        1 + 2 * (self.config.architecture.local_layers + self.config.architecture.global_layers)
    }

    /// Self-attention, cross-attention and feed-forward weights.
    pub(crate) fn decoder_layers(&self) -> &[[Var; 3]] {
        self.weights[self.decoder_start()..self.weights.len() - 1].as_chunks().0
    }

    pub(crate) fn output(&self) -> &Var {
        &self.weights[self.weights.len() - 1]
    }
}

/// The loss of some examples and its gradient, both summed over the examples.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    pub(crate) values: Vec<Vec<f32>>,
    loss: f32,
    pub(crate) examples: usize,
}

impl Gradient {
    /// The mean negative log-probability of a whole target.
    pub fn loss(&self) -> f32 {
        self.loss / self.examples.max(1) as f32
    }

    /// Adds the gradient of further examples for the same model.
    pub fn add(&mut self, other: Self) {
        self.loss += other.loss;
        self.examples += other.examples;
        if self.values.is_empty() {
            self.values = other.values;
            return;
        }
        for (sum, term) in self.values.iter_mut().zip(&other.values) {
            vectorised(
                #[inline(always)]
                || add_scaled(sum, 1., term),
            );
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::{Arithmetic, Gradient, Model, Part};
    use crate::{Architecture, Config, Error, Example, Source, Target};

    pub fn config() -> Config {
        let architecture = Architecture { width: 48, heads: 3, decoder_layers: 2, ..Architecture::TINY };
        Config { architecture, features: 20, labels: 7, layout: Default::default() }
    }

    /// Of uneven lengths, some longer than one vector.
    pub fn examples(count: usize) -> Vec<Example> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut below = |end: u16| random.random_range(0..end);
        let mut example = || {
            let (mut source, mut target) = (Source::default(), Target::default());
            for _ in 0..=below(4) {
                (0..=below(20)).for_each(|_| source.push([below(20), below(20)], below(4).checked_sub(1)));
                source.end_property();
            }
            for _ in 0..=below(20) {
                let label = below(7);
                let allowed: Vec<bool> = (0..7).map(|other| other == label || below(3) > 0).collect();
                target.push([below(20), below(20)], below(4).checked_sub(1), &allowed, label.into());
            }
            Example { source, target }
        };
        (0..count).map(|_| example()).collect()
    }

    fn assert_close(actual: &Gradient, expected: &Gradient, tolerance: f32) {
        assert!((actual.loss - expected.loss).abs() < tolerance * expected.loss);
        for ((actual, expected), part) in actual.values.iter().zip(&expected.values).zip(Part::all(&config())) {
            let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
            let norm: f32 = expected.iter().map(|value| value * value).sum();
            assert!(error.sqrt() < tolerance * norm.sqrt(), "{}: {error} against {norm}", part.name);
        }
    }

    #[test]
    fn fused_gradients_match_the_composed_ones() {
        let (model, examples) = (Model::new(config(), 2).unwrap(), examples(5));
        let expected = model.gradient(&examples, Arithmetic::Composed).unwrap();
        assert_close(&model.gradient(&examples, Arithmetic::Fused).unwrap(), &expected, 1e-4);
    }

    #[test]
    fn packed_examples_do_not_see_each_other() {
        let (model, examples) = (Model::new(config(), 3).unwrap(), examples(4));
        let mut sum = Gradient::default();
        examples.chunks(1).for_each(|one| sum.add(model.gradient(one, Arithmetic::Fused).unwrap()));
        assert_close(&sum, &model.gradient(&examples, Arithmetic::Fused).unwrap(), 1e-4);
    }

    #[test]
    fn the_order_of_properties_is_irrelevant() {
        let model = Model::new(config(), 4).unwrap();
        let gradient = |properties: [&[u16]; 3]| {
            let mut source = Source::default();
            for property in properties {
                property.iter().for_each(|&feature| source.push([feature], Some(feature % 2)));
                source.end_property();
            }
            model.gradient(&[Example { source, ..examples(1).remove(0) }], Arithmetic::Fused).unwrap()
        };
        assert_close(&gradient([&[1, 2], &[3, 4, 5], &[6]]), &gradient([&[6], &[1, 2], &[3, 4, 5]]), 1e-4);
    }

    #[test]
    fn a_block_without_gradient_is_an_error() {
        let mut model = Model::new(config(), 5).unwrap();
        // A spare block before the output is no part of any layer.
        let spare = candle_core::Var::zeros(1, candle_core::DType::F32, &candle_core::Device::Cpu).unwrap();
        model.weights.insert(model.weights.len() - 1, spare);
        for arithmetic in [Arithmetic::Fused, Arithmetic::Composed] {
            assert!(matches!(model.gradient(&examples(1), arithmetic), Err(Error::MissingGradient(_))));
        }
    }

    #[test]
    fn tokens_that_do_not_fit_are_errors() {
        let model = Model::new(config(), 6).unwrap();
        let spoilers: [fn(&mut Example); 5] = [
            |example| example.source.push([1], None),
            |example| example.source.end_property(),
            |example| example.target.push([20], None, &[true; 7], 0),
            |example| example.target.push([1], None, &[false; 7], 0),
            |example| example.target.push([1], None, &[true; 6], 0),
        ];
        for spoil in spoilers {
            let mut examples = examples(1);
            spoil(&mut examples[0]);
            assert!(matches!(model.gradient(&examples, Arithmetic::Fused), Err(Error::Input(_))));
        }
        assert!(matches!(model.gradient(&[], Arithmetic::Fused), Err(Error::Input(_))));
    }

    #[test]
    fn the_paper_preset_has_the_papers_size() {
        let config = Config { architecture: Architecture::PAPER, ..config() };
        assert_eq!(Part::all(&config).iter().map(Part::len).sum::<usize>() / 100_000, 146);
    }
}
