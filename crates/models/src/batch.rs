//! Tokens, and batches of them packed row after row without padding.

use std::ops::Range;

use crate::{Config, Error};

/// Says which tokens belong together: equal marks attract, and 0 attracts nothing.
pub(crate) type Mark = u32;

/// A list of tokens. Each is a bag of features, whose vectors are summed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    features: Vec<u16>,
    ends: Vec<usize>,
    pub(crate) signals: Vec<Mark>,
}

impl Tokens {
    /// Appends a token, with the signal that it is about, if any.
    pub fn push(&mut self, features: impl IntoIterator<Item = u16>, signal: Option<u16>) {
        self.features.extend(features);
        self.ends.push(self.features.len());
        self.signals.push(signal.map_or(0, |signal| Mark::from(signal) + 1));
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn bags(&self) -> impl Iterator<Item = &[u16]> {
        spans(&self.ends).map(|span| &self.features[span])
    }

    pub(crate) fn validate(&self, config: &Config) -> Result<(), Error> {
        if self.features.iter().any(|&feature| usize::from(feature) >= config.features) {
            return Err(Error::Input("a feature is out of range"));
        }
        Ok(())
    }

    fn append(&mut self, other: &Self) -> Range<usize> {
        let (start, offset) = (self.len(), self.features.len());
        self.features.extend(&other.features);
        self.ends.extend(other.ends.iter().map(|end| end + offset));
        self.signals.extend(&other.signals);
        start..self.len()
    }
}

fn spans(ends: &[usize]) -> impl Iterator<Item = Range<usize>> {
    std::iter::once(&0).chain(ends).zip(ends).map(|(&start, &end)| start..end)
}

/// What the encoder reads: properties, in an order that does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    tokens: Tokens,
    ends: Vec<usize>,
}

impl Source {
    /// Appends a token to the open property; see [`Tokens::push`].
    pub fn push(&mut self, features: impl IntoIterator<Item = u16>, signal: Option<u16>) {
        self.tokens.push(features, signal);
    }

    /// Closes the open property.
    pub fn end_property(&mut self) {
        self.ends.push(self.tokens.len());
    }
}

/// What the decoder should write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub(crate) tokens: Tokens,
    pub(crate) allowed: Vec<bool>,
    pub(crate) labels: Vec<usize>,
}

impl Target {
    /// Appends a step: the token that the decoder reads, the labels that it may choose, and the right one.
    pub fn push(
        &mut self,
        features: impl IntoIterator<Item = u16>,
        signal: Option<u16>,
        allowed: &[bool],
        label: usize,
    ) {
        self.tokens.push(features, signal);
        self.allowed.extend(allowed);
        self.labels.push(label);
    }

    /// Packs the targets, and gives the rows of each.
    pub(crate) fn pack(examples: &[Example], config: &Config) -> Result<(Self, Vec<Range<usize>>), Error> {
        let (mut packed, mut rows) = (Self::default(), Vec::new());
        for Example { target, .. } in examples {
            let mut steps = target.allowed.chunks(config.labels).zip(&target.labels);
            if target.labels.is_empty()
                || target.allowed.len() != target.labels.len() * config.labels
                || !steps.all(|(allowed, &label)| allowed.get(label) == Some(&true))
            {
                return Err(Error::Input("a target is empty or has a label that is not allowed"));
            }
            rows.push(packed.tokens.append(&target.tokens));
            packed.allowed.extend(&target.allowed);
            packed.labels.extend(&target.labels);
        }
        packed.tokens.validate(config)?;
        Ok((packed, rows))
    }
}

/// One training sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    /// What the model reads.
    pub source: Source,
    /// What it should write.
    pub target: Target,
}

/// Sources, packed.
#[derive(Default)]
pub(crate) struct Sources {
    pub tokens: Tokens,
    /// The rows of each property.
    pub properties: Vec<Range<usize>>,
    /// The rows of each source.
    pub rows: Vec<Range<usize>>,
}

impl Sources {
    pub fn pack<'a>(sources: impl IntoIterator<Item = &'a Source>, config: &Config) -> Result<Self, Error> {
        let mut packed = Self::default();
        for source in sources {
            if source.ends.last() != Some(&source.tokens.len()) || spans(&source.ends).any(|span| span.is_empty()) {
                return Err(Error::Input("a source has no property, or an empty or unfinished one"));
            }
            let rows = packed.tokens.append(&source.tokens);
            packed.properties.extend(spans(&source.ends).map(|span| span.start + rows.start..span.end + rows.start));
            packed.rows.push(rows);
        }
        if packed.rows.is_empty() {
            return Err(Error::Input("the batch is empty"));
        }
        packed.tokens.validate(config)?;
        Ok(packed)
    }

    pub fn property_marks(&self) -> Vec<Mark> {
        self.properties.iter().zip(1..).flat_map(|(rows, mark)| rows.clone().map(move |_| mark)).collect()
    }
}
