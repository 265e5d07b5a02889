//! How a model reads specifications, and the largest specifications and circuits that it handles.

use latchwork_models::Model;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::ModelError;

/// How a specification is turned into tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// A token for each leaf of the negation normal form. Tokens are related to each other, and signals have no names.
    Leaves,
    /// The same tokens, which also carry the truth of their property on a fixed set of short runs.
    Runs,
    /// A token for each node of the syntax tree, with its path from the root, as in the paper.
    Nodes,
    /// Pieces of text, for T5.
    Text,
    /// The same words in about half as many positions, for T5.
    Packed,
}

impl Reading {
    /// Whether it is for T5, and not for the hierarchical transformer.
    pub fn is_for_t5(self) -> bool {
        matches!(self, Self::Text | Self::Packed)
    }
}

/// A model's [`Reading`] and its limits. It decides what the model's features and labels mean, and is stored with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// How a specification is turned into tokens.
    pub reading: Reading,
    /// The most inputs that the properties may mention.
    pub inputs: u8,
    /// The most outputs that the properties may mention.
    pub outputs: u8,
    /// The most assumptions and guarantees together, after conjunctions are split.
    pub properties: u8,
    /// The most syntax-tree nodes of one property.
    pub nodes: u8,
    /// The most latches of a circuit.
    pub latches: u8,
    /// The most AND gates of a circuit.
    pub gates: u8,
}

impl Layout {
    /// Five inputs and five outputs, and circuits about as large as the paper's.
    pub fn narrow(reading: Reading) -> Self {
        Self { reading, inputs: 5, outputs: 5, latches: 8, gates: 24, ..Self::default() }
    }

    /// The layout that is stored with `model`. Fails if the model was not made for writing circuits.
    pub fn of(model: &Model) -> Result<Self, ModelError> {
        serde_json::from_str(model.config().layout.get())
            .map_err(|_| ModelError::Config("the model has no layout for specifications and circuits"))
    }

    pub(crate) fn to_json(self) -> Box<RawValue> {
        to_raw_value(&self).expect("a layout consists of numbers and a name")
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self { reading: Reading::Leaves, inputs: 16, outputs: 16, properties: 64, nodes: 128, latches: 12, gates: 32 }
    }
}
