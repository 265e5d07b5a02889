//! T5 (Raffel et al., "Exploring the limits of transfer learning with a unified text-to-text transformer").
//!
//! T5 runs on the same network as the hierarchical transformer. Its relative positions are relations, and its gains, shared
//! biases and tied output are folded into the network's weights. Each label is one token of the tokenizer.

mod cut;
pub(crate) mod fold;
mod pretrained;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use tokenizers::Tokenizer;

pub use self::pretrained::Pretrained;
use crate::{Config, Error, Relations, Source, Step};

/// What a T5 needs to turn text into tokens, and labels into steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct T5 {
    tokenizer: Tokenizer,
    /// The token of each label.
    pub(crate) words: Vec<u16>,
    /// The token that the decoder reads first.
    start: u16,
    /// The number of buckets into which relative positions fall.
    buckets: u8,
    /// All distances from this one on fall into the last bucket.
    reach: usize,
}

impl T5 {
    /// The most tokens of a source, as in the paper.
    pub const MAX_TOKENS: usize = 256;

    pub(crate) fn validate(&self, config: &Config) -> Result<(), Error> {
        let known = |token: u32| (token as usize) < config.features;
        let fits = self.words.len() == config.labels
            && self.words.iter().chain([&self.start]).all(|&token| known(token.into()))
            && self.tokenizer.get_vocab(true).into_values().all(known)
            && config.relations == Relations { source: self.buckets, cross: 1, past: self.buckets }
            && (config.architecture.local_layers, config.relational) == (0, false)
            && (4..self.reach).contains(&self.buckets.into());
        fits.then_some(()).ok_or(Error::Config("the tokenizer or the positions do not fit the network"))
    }

    /// The text of some labels.
    pub fn spell(&self, labels: &[usize]) -> Result<String, Error> {
        let token = |&label: &usize| self.words.get(label).map(|&token| token.into());
        let tokens = labels.iter().map(token).collect::<Option<Vec<u32>>>().ok_or(Error::Input("no such label"))?;
        Ok(decode(&self.tokenizer, &tokens)?.trim().into())
    }

    /// Fails unless the tokenizer gives back every character of `text`.
    pub fn check(&self, text: &str) -> Result<(), Error> {
        match decode(&self.tokenizer, &encode(&self.tokenizer, text, true)?)? {
            again if again.trim() == text.trim() => Ok(()),
            again => Err(Error::Tokenizer(format!("turns `{text}` into `{again}`"))),
        }
    }

    /// `text` for the encoder, or `None` if it has more than [`Self::MAX_TOKENS`] tokens.
    pub fn read(&self, text: &str) -> Result<Option<Source>, Error> {
        let tokens = encode(&self.tokenizer, text, true)?;
        Ok(self.source(tokens.into_iter().map(|token| vec![token as u16]).collect()))
    }

    /// The tokens of each position for the encoder, or `None` if there are more than [`Self::MAX_TOKENS`] positions.
    pub fn source(&self, tokens: Vec<Vec<u16>>) -> Option<Source> {
        let (count, half) = (Some(tokens.len()).filter(|&count| count <= Self::MAX_TOKENS)?, self.buckets / 2);
        let near: Vec<u8> = (0..count).map(|distance| self.bucket(distance, half)).collect();
        let relation = &|query: usize, key: usize| near[query.abs_diff(key)] + if key > query { half } else { 0 };
        let relations = (0..count).flat_map(|query| (0..count).map(move |key| relation(query, key))).collect();
        Some(Source { tokens, ends: vec![count], relations })
    }

    /// The step that follows `written` labels, the last of which is `last`, and chooses among `named`.
    pub fn step(&self, source: &Source, written: usize, last: Option<usize>, named: Vec<u16>) -> Step {
        let mut relations = vec![0; source.tokens.len()];
        relations.extend((0..=written).rev().map(|distance| self.bucket(distance, self.buckets)));
        let token = last.and_then(|label| self.words.get(label)).unwrap_or(&self.start);
        Step { features: vec![*token], relations, named, offers: Vec::new() }
    }

    /// Half of the buckets hold one distance each, and the others grow geometrically.
    fn bucket(&self, distance: usize, buckets: u8) -> u8 {
        let exact = buckets / 2;
        if distance < exact.into() {
            return distance as u8;
        }
        let growth = (distance as f32 / f32::from(exact)).ln() / (self.reach as f64 / f64::from(exact)).ln() as f32;
        exact.saturating_add((growth * f32::from(buckets - exact)) as u8).min(buckets - 1)
    }
}

fn encode(tokenizer: &Tokenizer, text: &str, with_marks: bool) -> Result<Vec<u32>, Error> {
    let encoding =
        tokenizer.encode_fast(text, with_marks).map_err(|cause| Error::Tokenizer(format!("fails: {cause}")))?;
    Ok(encoding.get_ids().into())
}

/// Special and unknown tokens are left out.
fn decode(tokenizer: &Tokenizer, tokens: &[u32]) -> Result<String, Error> {
    tokenizer.decode(tokens, true).map_err(|cause| Error::Tokenizer(format!("fails: {cause}")))
}
