//! Cached decoding, one step for many prefixes of many sources at a time.
//!
//! Invariant: the keys and values of a token are computed once and never move. A prefix is a path of rows in those
//! tables, and all prefixes of a source share the keys of its cross-attention.

use std::ops::Range;

use crate::batch::Sources;
use crate::blocks::attention::Projections;
use crate::blocks::embedding::embed;
use crate::blocks::feed_forward::FeedForward;
use crate::blocks::{Block, floats};
use crate::kernels::attention::{Pattern, along_paths};
use crate::kernels::matmul::{Matrix, add_product, product};
use crate::kernels::rows::{Normalised, masked_softmax};
use crate::pass::Fused;
use crate::{Error, Model, Source, Tokens};

/// The tokens that a [`Decoder`] has read for one of its sources. It can be extended any number of times.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    source: usize,
    last: Option<usize>,
}

impl Prefix {
    /// No tokens yet, for the source at this place in the list.
    pub fn empty(source: usize) -> Self {
        Self { source, last: None }
    }
}

/// A model that has read some sources and is writing their targets.
pub struct Decoder<'a> {
    model: &'a Model,
    sources: Sources,
    /// For each layer, the keys and values of the sources' tokens.
    memory: Vec<Vec<f32>>,
    /// For each layer, the keys and values of the tokens read so far.
    past: Vec<Vec<f32>>,
    /// For each of those tokens, the one before it.
    parents: Vec<Option<usize>>,
}

impl<'a> Decoder<'a> {
    /// Runs the encoder.
    pub fn new<'s>(model: &'a Model, sources: impl IntoIterator<Item = &'s Source>) -> Result<Self, Error> {
        let (sources, width) = (Sources::pack(sources, model.config())?, model.config().architecture.width);
        let mut pass = Fused::new(&model.weights, false);
        model.encode(&sources, &mut pass)?;
        let encoded = Normalised::new(&pass.rows, width);
        let mut memory = Vec::new();
        for [_, cross, _] in model.decoder_layers() {
            memory.push(product(Matrix::new(&encoded.values, width), Projections::new(&floats(cross)?, width).pair));
        }
        Ok(Self { model, sources, past: vec![Vec::new(); memory.len()], memory, parents: Vec::new() })
    }

    /// Extends each prefix by its token, and returns a row of log-probabilities over the labels for each.
    ///
    /// `allowed` has one such row for each prefix too; other labels get negative infinity. Prefixes of one source
    /// are fastest side by side.
    pub fn step(&mut self, prefixes: &mut [Prefix], tokens: &Tokens, allowed: &[bool]) -> Result<Vec<f32>, Error> {
        let config = self.model.config();
        let (architecture, width) = (config.architecture, config.architecture.width);
        tokens.validate(config)?;
        let known = |prefix: &Prefix| prefix.source < self.sources.rows.len() && prefix.last < Some(self.parents.len());
        if prefixes.is_empty()
            || (tokens.len(), allowed.len()) != (prefixes.len(), prefixes.len() * config.labels)
            || !prefixes.iter().all(known)
        {
            return Err(Error::Input("each step needs prefixes of this decoder, with a token and a mask for each"));
        }
        let paths: Vec<_> = prefixes.iter_mut().map(|prefix| self.extend(prefix)).collect();
        let (queries, keys) = self.groups(prefixes);
        let pattern =
            Pattern::between(architecture, &queries, &keys).focused(&tokens.signals, &self.sources.tokens.signals);

        let mut rows = embed(tokens, &floats(&self.model.weights[0])?, width);
        for (layer, [attention, cross, dense]) in self.model.decoder_layers().iter().enumerate() {
            let (attention, cross) = (floats(attention)?, floats(cross)?);
            let Projections { query, pair, output } = Projections::new(&attention, width);
            let normalised = Normalised::new(&rows, width);
            let normalised = Matrix::new(&normalised.values, width);
            self.past[layer].extend(product(normalised, pair));
            let mixed = along_paths(&architecture, &product(normalised, query), &self.past[layer], &paths);
            add_product(&mut rows, width, Matrix::new(&mixed, width), output);

            let Projections { query, output, .. } = Projections::new(&cross, width);
            let (mixed, _) = pattern.forward(&project(&rows, width, query), &self.memory[layer]);
            add_product(&mut rows, width, Matrix::new(&mixed, width), output);

            FeedForward(architecture).forward(&mut rows, &[], &floats(dense)?);
        }

        let mut scores = project(&rows, width, Matrix::new(&floats(self.model.output())?, config.labels));
        let mut scratch = Vec::new();
        for (scores, allowed) in scores.chunks_exact_mut(config.labels).zip(allowed.chunks_exact(config.labels)) {
            let divisor = masked_softmax(scores, allowed, &mut scratch);
            for (score, &allowed) in scores.iter_mut().zip(allowed) {
                *score = if allowed { *score - divisor } else { f32::NEG_INFINITY };
            }
        }
        Ok(scores)
    }

    /// About the bytes in use during a step with this many prefixes.
    pub fn bytes_after(&self, prefixes: usize) -> usize {
        let architecture = self.model.config().architecture;
        let cached = (self.parents.len() + prefixes) * 2 * architecture.width * architecture.decoder_layers;
        size_of::<f32>() * (cached + prefixes * (6 * architecture.width + architecture.feed_forward))
    }

    /// Gives the prefix a new last row, and returns all of its rows.
    fn extend(&mut self, prefix: &mut Prefix) -> Vec<usize> {
        self.parents.push(prefix.last);
        prefix.last = Some(self.parents.len() - 1);
        std::iter::successors(prefix.last, |&row| self.parents[row]).collect()
    }

    /// Runs of prefixes of one source, and the rows of that source.
    fn groups(&self, prefixes: &[Prefix]) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
        let mut end = 0;
        let group = |run: &[Prefix]| {
            end += run.len();
            (end - run.len()..end, self.sources.rows[run[0].source].clone())
        };
        prefixes.chunk_by(|a, b| a.source == b.source).map(group).unzip()
    }
}

fn project(rows: &[f32], width: usize, matrix: Matrix) -> Vec<f32> {
    product(Matrix::new(&Normalised::new(rows, width).values, width), matrix)
}

#[cfg(test)]
mod tests {
    use super::{Decoder, Prefix};
    use crate::model::tests::{config, examples};
    use crate::{Arithmetic, Model, Tokens};

    /// Each step also reads a decoy after the same prefix, as a rival beam would.
    #[test]
    fn cached_steps_give_the_probabilities_of_the_loss() {
        let (model, examples) = (Model::new(config(), 8).unwrap(), examples(4));
        let mut decoder = Decoder::new(&model, examples.iter().map(|example| &example.source)).unwrap();
        let mut states: Vec<_> = (0..examples.len()).map(|source| (Prefix::empty(source), 0.)).collect();
        for step in 0..examples.iter().map(|example| example.target.labels.len()).max().unwrap() {
            let live: Vec<_> =
                (0..examples.len()).filter(|&index| step < examples[index].target.labels.len()).collect();
            let (mut prefixes, mut tokens, mut allowed) = (Vec::new(), Tokens::default(), Vec::new());
            for &index in &live {
                let target = &examples[index].target;
                let signal = (target.tokens.signals[step] as u16).checked_sub(1);
                tokens.push([3], Some(0));
                tokens.push(target.tokens.bags().nth(step).unwrap().iter().copied(), signal);
                prefixes.extend([states[index].0; 2]);
                allowed.extend(target.allowed[7 * step..][..7].repeat(2));
            }
            let scores = decoder.step(&mut prefixes, &tokens, &allowed).unwrap();
            for (row, &index) in (1..).step_by(2).zip(&live) {
                states[index] =
                    (prefixes[row], states[index].1 - scores[7 * row + examples[index].target.labels[step]]);
            }
        }
        for (example, (_, loss)) in examples.chunks(1).zip(states) {
            assert!((model.gradient(example, Arithmetic::Composed).unwrap().loss() - loss).abs() < 1e-3);
        }
    }
}
