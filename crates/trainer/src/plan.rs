//! The settings of a run.

use std::path::Path;

use latchwork_models::{Architecture, Config, Layout, Reading, Rule};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A size of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// [`Architecture::TINY`], for tests.
    Tiny,
    /// [`Architecture::SMALL`], which trains on one core.
    Small,
    /// [`Architecture::PAPER`], which reads every node of a property as the paper does.
    Paper,
}

/// All that decides the outcome of a run, besides its data and the model that it starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// Decides the first weights, the order of the samples and their variations.
    pub seed: u64,
    /// The updates to make.
    pub steps: u32,
    /// The samples of an update.
    pub batch: u16,
    /// The highest learning rate.
    pub rate: f32,
    /// The steps over which the rate rises from 0.
    pub warmup: u32,
    /// The last share of the steps, over which the rate falls to 0.
    pub decay: f32,
    /// The model's own candidates for each sample. The first that is proved replaces the label. 0 is supervised
    /// learning, and 1 is semantic reinforcement.
    pub beam: u8,
    /// How often a sample tries to trade a guarantee for one of another sample. It does if its label still wins,
    /// and still needs its logic.
    pub variations: u8,
    /// Whether a label's outputs are made constant, low rather than high, wherever it then still wins.
    pub tidy: bool,
    /// The records to use, from the start of the data set; all if absent.
    pub records: Option<usize>,
    /// How many of those, from the start, are held out for validation.
    pub validation: usize,
    /// The steps between checkpoints. Each checkpoint validates.
    pub checkpoint: u32,
    /// The seconds that one check may take. An undecided circuit counts as wrong.
    pub check_seconds: f32,
    /// The size of a new model.
    pub preset: Preset,
    /// Replaces the preset's architecture.
    pub architecture: Option<Architecture>,
    /// Replaces the preset's layout.
    pub layout: Option<Layout>,
    /// How gradients become updates.
    pub optimiser: Rule,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            seed: 0,
            steps: 1000,
            batch: 128,
            rate: 0.004,
            warmup: 50,
            decay: 0.5,
            beam: 0,
            variations: 0,
            tidy: true,
            records: None,
            validation: 500,
            checkpoint: 250,
            check_seconds: 10.,
            preset: Preset::Small,
            architecture: None,
            layout: None,
            optimiser: Rule::default(),
        }
    }
}

impl Plan {
    /// Reads a TOML file.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(file).map_err(|cause| Error::file(file, cause))?;
        Self::parse(&text).map_err(|cause| Error::file(file, cause))
    }

    /// Reads TOML. Settings that are left out keep their defaults.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let plan: Self = toml::from_str(text).map_err(|error| Error::Plan(error.to_string().trim_end().into()))?;
        plan.validate().map(|()| plan)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Rule { betas, epsilon, weight_decay, clip, .. } = self.optimiser;
        let positive = |values: [f32; 2]| values.iter().all(|value| value.is_finite() && *value > 0.);
        let rules = [
            (self.steps > 0 && self.batch > 0 && self.checkpoint > 0, "steps, batch and checkpoint must be at least 1"),
            (positive([self.rate, self.check_seconds]), "rate and check_seconds must be above 0"),
            (positive([epsilon, clip]), "epsilon and clip must be above 0"),
            ([self.decay, weight_decay].iter().all(|share| (0.0..=1.).contains(share)), "decays must be from 0 to 1"),
            (betas.iter().all(|beta| (0.0..1.).contains(beta)), "betas must be at least 0 and below 1"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |&(_, rule)| Err(Error::Plan(rule.into())))
    }

    /// The configuration of a new model.
    pub fn config(&self) -> Config {
        let (architecture, reading) = match self.preset {
            Preset::Tiny => (Architecture::TINY, Reading::Leaves),
            Preset::Small => (Architecture::SMALL, Reading::Leaves),
            Preset::Paper => (Architecture::PAPER, Reading::Nodes),
        };
        let layout = self.layout.unwrap_or(Layout { reading, ..Layout::default() });
        latchwork_propose::config(self.architecture.unwrap_or(architecture), layout)
    }

    /// The learning rate once `done` steps are made.
    pub fn rate_after(&self, done: u32) -> f32 {
        let rising = (done as f32 + 1.) / self.warmup as f32;
        let falling = self.steps.saturating_sub(done) as f32 / (self.decay * self.steps as f32);
        self.rate * rising.min(falling).min(1.)
    }
}
