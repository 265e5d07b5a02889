//! The training loop, and the folder in which it keeps its results.
//!
//! Invariant: a step depends only on plan, data, weights and its own number. So a run that resumes from a checkpoint,
//! on any number of threads, ends with the weights of one that was never stopped, unless a check runs out of time.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use latchwork_data::Fingerprint;
use latchwork_models::{Arithmetic, Checkpoint, Gradient, Model, Optimiser};
use latchwork_propose::Query;
use latchwork_verify::Verifier;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lesson::Tutor;
use crate::{Error, Judge, Plan, Sample, Samples, evaluate};

const CHECKPOINT: &str = "checkpoint.safetensors";
const LOG: &str = "log.jsonl";

/// The samples that one thread takes at a time. Their activations about fill its cache.
const CHUNK: usize = 32;

/// The most records that stay parsed, to lend their guarantees to variations.
const DONORS: usize = 4000;

/// What one update saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The mean negative log-probability of a target.
    pub loss: f32,
    /// The share of targets that were the model's own.
    pub reinforced: f32,
}

/// A line of the log, written with each checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The updates made.
    pub step: u32,
    /// The mean over the updates since the last entry.
    #[serde(flatten)]
    pub mean: Step,
    /// pass@1 on the held-out records, as a share, if there are any.
    pub validation: Option<f32>,
}

#[derive(Debug, Serialize, Deserialize)]
struct State {
    plan: Plan,
    /// A checksum of the records in use.
    data: u32,
    log: Vec<Entry>,
}

/// A model in training.
pub struct Run<'a> {
    checkpoint: Checkpoint<State>,
    folder: PathBuf,
    judge: Judge<'a>,
    training: Samples,
    donors: Vec<Sample>,
    held_out: Samples,
    excluded: HashSet<Fingerprint>,
    unfit: usize,
    /// The updates since the last checkpoint.
    recent: Vec<Step>,
    /// A pass over the data, and the order of its records.
    order: Option<(u64, Vec<usize>)>,
}

impl<'a> Run<'a> {
    /// Resumes the run in `folder` or, if there is none, begins one: with the model and optimiser in the folder
    /// `origin`, or else with a new model.
    pub fn open(
        plan: Plan,
        samples: &Samples,
        verifier: &'a dyn Verifier,
        folder: &Path,
        origin: Option<&Path>,
    ) -> Result<Self, Error> {
        plan.validate()?;
        let records = plan.records.unwrap_or(samples.len());
        if records > samples.len() {
            return Err(Error::file(
                samples.file(),
                format!("the plan needs {records} records, not {}", samples.len()),
            ));
        }
        let (judge, held_out) = (Judge::new(verifier, plan.check_seconds), plan.validation.min(records));
        let state = State { plan, data: samples.select(0..records).checksum(), log: Vec::new() };
        let checkpoint = first_checkpoint(state, folder, origin)?;

        let mut fitting = Vec::new();
        for index in held_out..records {
            let (spec, (player, circuit)) = samples.labelled(index)?;
            let labels =
                Query::new(checkpoint.model.config().layout, &spec).and_then(|query| query.labels(player, &circuit));
            fitting.extend(labels.is_ok().then_some(index));
        }
        if fitting.is_empty() {
            let cause = format!("of {records} records {held_out} are held out, and no other fits the model");
            return Err(Error::file(samples.file(), cause));
        }
        fs::create_dir_all(folder).map_err(|cause| Error::file(folder, cause))?;
        let run = Self {
            checkpoint,
            folder: folder.into(),
            judge,
            unfit: records - held_out - fitting.len(),
            donors: samples.select(fitting.iter().copied().step_by(fitting.len().div_ceil(DONORS))).all()?,
            training: samples.select(fitting),
            held_out: samples.select(0..held_out),
            excluded: samples.select(0..held_out).all()?.iter().map(|sample| Fingerprint::of(&sample.spec)).collect(),
            recent: Vec::new(),
            order: None,
        };
        run.save().map(|()| run)
    }

    /// Keeps variations from turning into one of `specs`, as they are kept from the held-out records.
    pub fn exclude(&mut self, specs: impl IntoIterator<Item = Fingerprint>) {
        self.excluded.extend(specs);
    }

    /// The model as it stands.
    pub fn model(&self) -> &Model {
        &self.checkpoint.model
    }

    /// The updates made.
    pub fn done(&self) -> u32 {
        self.log().last().map_or(0, |entry| entry.step) + self.recent.len() as u32
    }

    /// One entry for each checkpoint so far.
    pub fn log(&self) -> &[Entry] {
        &self.checkpoint.state.log
    }

    /// The records that are trained on.
    pub fn trained_on(&self) -> usize {
        self.training.len()
    }

    /// The records that are left out because their specification or circuit is beyond the model's limits.
    pub fn unfit(&self) -> usize {
        self.unfit
    }

    /// Makes one update, and a checkpoint if one is due. Returns `None` once the plan is fulfilled.
    pub fn step(&mut self) -> Result<Option<Step>, Error> {
        let (done, plan) = (self.done(), &self.checkpoint.state.plan.clone());
        if done >= plan.steps {
            return Ok(None);
        }
        let first = u64::from(done) * u64::from(plan.batch);
        let indices: Vec<usize> = (first..first + u64::from(plan.batch)).map(|draw| self.record(draw)).collect();
        let tutor = Tutor {
            plan,
            samples: &self.training,
            donors: &self.donors,
            excluded: &self.excluded,
            judge: self.judge,
            model: self.model(),
        };
        let learn = |(chunk, indices): (usize, &[usize])| {
            let mut random = stream(plan.seed, 2 * (first + (chunk * CHUNK) as u64));
            let (examples, reinforced) = tutor.examples(indices, &mut random)?;
            Ok((tutor.model.gradient(&examples, Arithmetic::Fused)?, reinforced))
        };
        let parts: Vec<_> = indices.par_chunks(CHUNK).enumerate().map(learn).collect::<Result<_, Error>>()?;
        let (mut gradient, mut reinforced) = (Gradient::default(), 0);
        for (part, own) in parts {
            gradient.add(part);
            reinforced += own;
        }
        self.checkpoint.optimiser.step(&mut self.checkpoint.model, &gradient, plan.rate_after(done))?;

        let step = Step { loss: gradient.loss(), reinforced: reinforced as f32 / f32::from(plan.batch) };
        self.recent.push(step);
        if self.done().is_multiple_of(plan.checkpoint) || self.done() == plan.steps {
            self.validate()?;
            self.save()?;
        }
        Ok(Some(step))
    }

    /// The record for a draw. Each pass over the data has an order of its own.
    fn record(&mut self, draw: u64) -> usize {
        let (count, seed) = (self.training.len(), self.checkpoint.state.plan.seed);
        let pass = draw / count as u64;
        self.order.take_if(|(known, _)| *known != pass);
        let (_, order) = self.order.get_or_insert_with(|| {
            let mut order: Vec<usize> = (0..count).collect();
            order.shuffle(&mut stream(seed, 2 * pass + 1));
            (pass, order)
        });
        order[(draw % count as u64) as usize]
    }

    fn validate(&mut self) -> Result<(), Error> {
        let passed = evaluate(self.model(), &self.held_out, &self.judge, &[1], || ())?.all().passed[0];
        let mean = |part: fn(&Step) -> f32| self.recent.iter().map(part).sum::<f32>() / self.recent.len() as f32;
        let entry = Entry {
            step: self.done(),
            mean: Step { loss: mean(|step| step.loss), reinforced: mean(|step| step.reinforced) },
            validation: (!self.held_out.is_empty()).then(|| passed as f32 / self.held_out.len() as f32),
        };
        self.checkpoint.state.log.push(entry);
        self.recent.clear();
        Ok(())
    }

    /// The checkpoint goes first, as the other files follow from it.
    fn save(&self) -> Result<(), Error> {
        let log: String = self.log().iter().map(|entry| format!("{}\n", serde_json::json!(entry))).collect();
        let files =
            [(CHECKPOINT, self.checkpoint.to_bytes()?), (Model::FILE, self.model().to_bytes()?), (LOG, log.into())];
        files.iter().try_for_each(|(name, bytes)| {
            let file = self.folder.join(name);
            replace(&file, bytes).map_err(|cause| Error::file(file, cause))
        })
    }
}

/// Even streams vary the samples, and odd ones order them.
fn stream(seed: u64, number: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(number);
    random
}

fn first_checkpoint(state: State, folder: &Path, origin: Option<&Path>) -> Result<Checkpoint<State>, Error> {
    let other_run = |differs| Err(Error::OtherRun { folder: folder.into(), differs });
    match read_checkpoint(folder)? {
        Some(earlier) if earlier.state.plan != state.plan => return other_run("plan"),
        Some(earlier) if earlier.state.data != state.data => return other_run("data set"),
        Some(earlier) => return Ok(earlier),
        None if folder.join(Model::FILE).exists() => return other_run("model"),
        None => {}
    }
    let rule = state.plan.optimiser;
    if let Some(Checkpoint { model, mut optimiser, .. }) = origin.map(read_checkpoint).transpose()?.flatten() {
        optimiser.rule = rule;
        return Ok(Checkpoint { model, optimiser, state });
    }
    let model = match origin {
        Some(origin) => read_model(origin)?,
        None => Model::new(state.plan.config(), state.plan.seed)?,
    };
    Ok(Checkpoint { optimiser: Optimiser::new(&model, rule), model, state })
}

fn read_checkpoint(folder: &Path) -> Result<Option<Checkpoint<State>>, Error> {
    let file = folder.join(CHECKPOINT);
    file.exists().then(|| decoded(&file, Checkpoint::from_bytes)).transpose()
}

/// Reads the model in a folder.
pub fn read_model(folder: &Path) -> Result<Model, Error> {
    decoded(&folder.join(Model::FILE), Model::from_bytes)
}

fn decoded<T>(file: &Path, decode: fn(&[u8]) -> Result<T, latchwork_models::Error>) -> Result<T, Error> {
    decode(&fs::read(file).map_err(|cause| Error::file(file, cause))?).map_err(|cause| Error::file(file, cause))
}

/// The file is whole at every moment: the old one, or the new one.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = file.with_extension("partial");
    let mut out = File::create(&partial)?;
    out.write_all(bytes)?;
    out.sync_all()?;
    fs::rename(partial, file)
}
