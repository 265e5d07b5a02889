//! Trained models, and their file.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use latchwork_mcts::Settings;
use serde::{Deserialize, Serialize};

use super::forest::Forest;
use crate::limits::MAX_GUIDANCE_BYTES;
use crate::{Error, files};

/// The exploration constant for which guidance of format 1 was made.
const FORMAT1_EXPLORATION: f32 = 10.0;
/// Without a policy a big step is little more than a guess, so the search soon returns to the root to guess again.
const UNTRAINED_BIG_STEPS: u32 = 4;

/// It is read when first needed, since most problems are solved sooner than that would take.
static SHIPPED: LazyLock<Stored> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../guidance.json")).expect("the shipped guidance is valid"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Models {
    pub policy: Forest,
    pub value: Forest,
}

/// The contents of a file of guidance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    /// Tells which features the models were trained on. Files without it have format 1.
    #[serde(default = "first_format")]
    pub format: u32,
    pub models: Option<Models>,
}

fn first_format() -> u32 {
    1
}

/// A policy and a value for the tree search.
#[derive(Clone, Debug)]
pub struct Guidance {
    /// `None` stands for the shipped guidance.
    own: Option<Stored>,
}

impl PartialEq for Guidance {
    fn eq(&self, other: &Self) -> bool {
        self.stored() == other.stored()
    }
}

impl From<Stored> for Guidance {
    fn from(stored: Stored) -> Self {
        Self { own: Some(stored) }
    }
}

impl Guidance {
    /// The format of the files that training writes. All earlier ones are read too.
    pub const FORMAT: u32 = 2;

    /// The policy 1, and a value that falls with the number of holes.
    pub fn untrained() -> Self {
        Stored { format: Self::FORMAT, models: None }.into()
    }

    /// The guidance that comes with this library.
    pub fn shipped() -> Arc<Self> {
        Arc::new(Self { own: None })
    }

    /// Reads a file that training has written.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let json: serde_json::Value = files::read_json(path, MAX_GUIDANCE_BYTES)?;
        if let Some(format) = json["format"].as_u64().filter(|format| !(1..=Self::FORMAT.into()).contains(format)) {
            let message = format!("this guidance has format {format}, and this version reads 1 to {}", Self::FORMAT);
            return Err(Error::file(path, message));
        }
        let stored = Stored::deserialize(json).map_err(|cause| Error::file(path, format!("not guidance: {cause}")))?;
        if stored.models.iter().all(|models| models.policy.is_well_formed() && models.value.is_well_formed()) {
            Ok(stored.into())
        } else {
            Err(Error::file(path, "a tree of the guidance is malformed"))
        }
    }

    pub(crate) fn stored(&self) -> &Stored {
        self.own.as_ref().unwrap_or_else(|| &SHIPPED)
    }

    /// A learned policy may pass over a child; the untrained one has no reason to.
    pub(crate) fn settings(&self) -> Settings {
        let plain = Settings::default();
        match self.stored() {
            Stored { models: None, .. } => Settings { big_steps: UNTRAINED_BIG_STEPS, ..plain },
            Stored { format: 1, .. } => Settings { first_play: 0.0, exploration: FORMAT1_EXPLORATION, ..plain },
            _ => Settings { first_play: 0.0, ..plain },
        }
    }
}
