//! Smaller T5s with some of a pretrained one's weights, which learn from many more samples in the same time.

use std::collections::HashMap;

use tokenizers::Tokenizer;
use tokenizers::models::wordlevel::WordLevel;

use super::fold::EMBEDDING;
use super::{T5, encode};
use crate::kernels::rows::add_scaled;
use crate::weights::WeightArray;
use crate::{Architecture, Config, Error, Model};

/// `count` evenly spaced numbers below `end`.
fn spaced(count: usize, end: usize) -> Vec<usize> {
    (0..count).map(|index| index * end / count).collect()
}

impl Model {
    /// A T5 of a smaller shape. It keeps the first layers, and evenly spaced heads, units and coordinates of each (Xu et
    /// al., "Initializing models with larger ones").
    pub fn cut(self, shape: Architecture) -> Result<Self, Error> {
        let (whole, config) = (self.config().architecture, Config { architecture: shape, ..self.config().clone() });
        config.validate()?;
        let sizes = |of: Architecture| {
            [of.width / of.heads, of.heads, of.feed_forward, of.local_layers, of.global_layers, of.decoder_layers]
        };
        let fits = shape.global_layers > 0 && sizes(shape).iter().zip(sizes(whole)).all(|(&part, all)| part <= all);
        let Some(t5) = self.t5().filter(|_| fits) else {
            return Err(Error::Config("only a T5 can be cut, to at least one layer and to no more than it has"));
        };
        let (stream, units) = (spaced(shape.width, whole.width), spaced(shape.feed_forward, whole.feed_forward));
        let (heads, head_size) = (spaced(shape.heads, whole.heads), whole.width / whole.heads);
        let within = spaced(shape.width / shape.heads, head_size);
        let inner: Vec<usize> =
            heads.iter().flat_map(|head| within.iter().map(move |at| head * head_size + at)).collect();

        let parameters = self.current_parameters()?;
        let named = |(array, values): (WeightArray, _)| (array.name, (array.matrices[0].1, values));
        let all: HashMap<String, (usize, &Vec<f32>)> = self.arrays().into_iter().zip(&*parameters).map(named).collect();
        let kept = |WeightArray { name, matrices }: &WeightArray| {
            let [every_row, every_column] = [matrices[0].0, matrices[0].1].map(|count| spaced(count, count));
            let (rows, columns) = match name.rsplit('.').nth(1) {
                Some("q" | "k" | "v") => (&stream, &inner),
                Some("o") => (&inner, &stream),
                Some("wi") => (&stream, &units),
                Some("wo") => (&units, &stream),
                Some("relative_attention_bias") => (&heads, &every_column),
                _ => (&every_row, &stream),
            };
            let (stride, values) = all[name];
            rows.iter().flat_map(|row| columns.iter().map(move |column| values[row * stride + column])).collect()
        };
        let kept = t5.arrays(&config).iter().map(kept).collect();
        Ok(Self::assemble(config, Some(t5.clone()), kept))
    }

    /// A T5 whose only tokens are `phrases`, and after them the decoder's start. The first phrases stand for the labels.
    ///
    /// A phrase's vector is made of those of its pieces (Gee et al., "Fast vocabulary transfer for language model
    /// compression").
    pub fn with_vocabulary(self, phrases: &[String]) -> Result<Self, Error> {
        let config = Config { features: phrases.len() + 1, ..self.config().clone() };
        config.validate()?;
        let Some(t5) = self.t5().filter(|_| phrases.len() >= config.labels) else {
            return Err(Error::Config("only a T5 can get a new vocabulary, which needs a phrase for each label"));
        };
        let (width, mut parameters) = (config.architecture.width, self.current_parameters()?.into_owned());
        debug_assert_eq!(self.arrays()[0].name, EMBEDDING);
        let pieces = phrases.iter().map(|phrase| encode(&t5.tokenizer, &format!(" {phrase}"), false));
        let mut embedding = vec![0.; config.features * width];
        for (row, pieces) in embedding.chunks_exact_mut(width).zip(pieces.chain([Ok(vec![t5.start.into()])])) {
            let pieces = pieces?;
            // The pieces are nearly orthogonal, so this keeps the length of the vector.
            let share = (pieces.len() as f32).sqrt().recip();
            pieces.iter().for_each(|&piece| add_scaled(row, share, &parameters[0][piece as usize * width..]));
        }
        parameters[0] = embedding;
        let vocabulary = WordLevel::builder().vocab(phrases.iter().cloned().zip(0..).collect()).build();
        let tokenizer = Tokenizer::new(vocabulary.map_err(|cause| Error::Tokenizer(format!("fails: {cause}")))?);
        let (words, start) = ((0..config.labels).map(|label| label as u16).collect(), phrases.len() as u16);
        let t5 = T5 { tokenizer, words, start, buckets: t5.buckets, reach: t5.reach };
        Ok(Self::assemble(config, Some(t5), parameters))
    }
}
