//! The settings of a run.

use std::path::Path;

use latchwork_models::{Architecture, Model, Rule};
use latchwork_propose::{Layout, Reading};
use serde::{Deserialize, Serialize};

use crate::{Error, Method, Searcher, Select, hub};

/// A kind and size of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// [`Architecture::TINY`], for tests.
    Tiny,
    /// [`Architecture::SMALL`], which trains on one core.
    Small,
    /// [`Architecture::PAPER`], which reads every node of a property as the paper does.
    Paper,
    /// The T5 that [`Plan::pretrained`] names.
    T5,
}

/// How the learning rate changes after its warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It holds, and falls to 0 over the last [`Plan::decay`] of the steps.
    Linear,
    /// It falls with the square root of the number of steps, those of earlier runs included (Vaswani et al.).
    Transformer,
}

/// Everything that decides the outcome of a run, besides its data and the model that it starts from.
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
    /// How the rate changes.
    pub schedule: Schedule,
    /// The width of the search for each sample. 0 is supervised learning, 1 is semantic reinforcement, and more is
    /// expert iteration.
    pub beam: u8,
    /// The search.
    pub search: Method,
    /// In expert iteration, the work for repairing near misses where no candidate is proved, in about microseconds.
    pub repair: u64,
    /// Which circuit becomes the target.
    pub select: Select,
    /// The work for shrinking a target of the model's own, in about microseconds, unless it is as small as the label.
    pub shrink: u64,
    /// The probability that a sample is an open problem.
    pub open: f64,
    /// The probability that a sample also teaches a second round, if the model's first circuit for it is wrong. The model
    /// then reads that circuit and its counterexample.
    pub feedback: f64,
    /// If set, an open problem is cut down to a few of its guarantees. The number begins at 1, and rises with each
    /// checkpoint before which at least this share of the samples was solved.
    pub curriculum: Option<f32>,
    /// How often each epoch draws a record whose circuit is large.
    pub large_draws: u8,
    /// How often a sample tries to swap a guarantee for one of another record. A swap is kept if the label still wins,
    /// and none of its outputs could be replaced by a constant.
    pub variations: u8,
    /// The probability that a labelled sample has a random half of its signals negated, in its properties and its label.
    pub flips: f64,
    /// Whether a label's outputs are made constant, low rather than high, wherever it then still wins.
    pub tidy: bool,
    /// The size of a random sample of the labelled records that is used in place of all of them.
    pub records: Option<usize>,
    /// How many of the records in use are drawn at random and held out for validation.
    pub validation: usize,
    /// The seed of those two samples. It is apart from [`Plan::seed`], so that a run which starts from another run's
    /// model is not validated on records that the other run trained on.
    pub split_seed: u64,
    /// The steps between checkpoints. Each checkpoint validates.
    pub checkpoint: u32,
    /// The seconds that one check may take. An undecided circuit counts as wrong.
    pub check_seconds: f32,
    /// The kind and size of a new model.
    pub preset: Preset,
    /// For [`Preset::T5`]: a folder, or a name on the Hugging Face hub.
    pub pretrained: String,
    /// Replaces the preset's architecture. A pretrained T5 is [cut](Model::cut) to it.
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
            schedule: Schedule::Linear,
            beam: 0,
            search: Method::Beam,
            repair: 3000,
            select: Select::First,
            shrink: 0,
            open: 0.,
            feedback: 0.,
            curriculum: None,
            large_draws: 1,
            variations: 0,
            flips: 0.,
            tidy: true,
            records: None,
            validation: 500,
            split_seed: 0,
            checkpoint: 250,
            check_seconds: 10.,
            preset: Preset::Small,
            pretrained: "Salesforce/codet5-small".into(),
            architecture: None,
            layout: None,
            optimiser: Rule::default(),
        }
    }
}

impl Plan {
    /// Reads a TOML file.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let text = latchwork_files::text(file).map_err(|cause| Error::file(file, cause))?;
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
            (self.large_draws > 0, "large_draws must be at least 1"),
            (
                [self.open, self.feedback, self.flips].iter().all(|share| (0.0..=1.).contains(share)),
                "open, feedback and flips must be from 0 to 1",
            ),
            (self.curriculum.is_none_or(|share| (0.0..=1.).contains(&share)), "curriculum must be from 0 to 1"),
            (self.schedule == Schedule::Linear || self.warmup > 0, "the transformer schedule needs a warm-up"),
            (
                self.preset == Preset::T5 || self.layout.is_none_or(|layout| !layout.reading.is_for_t5()),
                "only T5 reads text",
            ),
            (positive([self.rate, self.check_seconds]), "rate and check_seconds must be above 0"),
            (positive([epsilon, clip]), "epsilon and clip must be above 0"),
            ([self.decay, weight_decay].iter().all(|share| (0.0..=1.).contains(share)), "decays must be from 0 to 1"),
            (betas.iter().all(|beta| (0.0..1.).contains(beta)), "betas must be at least 0 and below 1"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |&(_, rule)| Err(Error::Plan(rule.into())))
    }

    /// The model that a run begins with. A pretrained one is downloaded unless it is a folder or cached.
    pub fn model(&self) -> Result<Model, Error> {
        let (architecture, layout) = match self.preset {
            Preset::Tiny => (Architecture::TINY, Layout::default()),
            Preset::Small => (Architecture::SMALL, Layout::default()),
            Preset::Paper => (Architecture::PAPER, Layout::narrow(Reading::Nodes)),
            Preset::T5 => {
                let layout = self.layout.unwrap_or(Layout::narrow(Reading::Text));
                let whole = latchwork_propose::pretrained(&hub::fetch(&self.pretrained)?, layout)?;
                return Ok(self.architecture.into_iter().try_fold(whole, Model::cut)?);
            }
        };
        let config =
            latchwork_propose::config(self.architecture.unwrap_or(architecture), self.layout.unwrap_or(layout));
        Ok(Model::new(config, self.seed)?)
    }

    /// The search that the plan describes.
    pub fn searcher(&self) -> Searcher {
        Searcher { method: self.search, width: self.beam.into(), repair: if self.beam > 1 { self.repair } else { 0 } }
    }

    /// The learning rate once `done` steps of this run are made, and `ever` updates of this and earlier runs.
    pub fn rate_after(&self, done: u32, ever: u32) -> f32 {
        let rising = |steps: u32| (steps as f32 + 1.) / self.warmup as f32;
        let falling = self.steps.saturating_sub(done) as f32 / (self.decay * self.steps as f32);
        match self.schedule {
            Schedule::Linear => self.rate * rising(done).min(falling).min(1.),
            Schedule::Transformer => self.rate * rising(ever).min(rising(ever).sqrt().recip()),
        }
    }
}
