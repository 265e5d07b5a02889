//! The training loop.
//!
//! Invariant: a step depends only on plan, data, weights and its own number. So a run that resumes from a checkpoint,
//! on any number of threads, ends with the weights of one that was never stopped, unless a check runs out of time.
//! Ranks split each batch, add their gradients and all make the same update; their number changes only the rounding.

use std::path::{Path, PathBuf};
use std::time::Instant;

use latchwork_data::Fingerprint;
use latchwork_models::{Arithmetic, Checkpoint, Model, Optimiser};
use latchwork_verify::Verifier;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::curriculum::Curriculum;
use crate::folder::{CHECKPOINT, Folder, LOG, read_checkpoint};
use crate::lesson::{Lesson, Tutor};
use crate::{Census, Cluster, Error, Judge, Plan, Proposer, Samples, Selection, Times, evaluate, read_model};

/// The model that a new run begins with.
#[derive(Debug, Default)]
pub enum Start {
    /// The one that the plan describes.
    #[default]
    Planned,
    /// The one in this folder, with its optimiser if there is a checkpoint.
    Folder(PathBuf),
    /// This one.
    Model(Box<Model>),
}

/// The parts of a run.
pub struct Setup<'a> {
    /// The settings.
    pub plan: Plan,
    /// Records with labels.
    pub labelled: Samples,
    /// Open problems. Their labels, if any, are not used.
    pub open: Samples,
    /// Specifications that are never trained on, as records or as variations.
    pub excluded: Vec<Fingerprint>,
    /// The first model.
    pub start: Start,
    /// Where the model computes.
    pub arithmetic: Arithmetic,
    /// The checker.
    pub verifier: &'a dyn Verifier,
    /// Replaces the plan's search.
    pub proposer: Option<&'a dyn Proposer>,
    /// Replaces the plan's rule.
    pub selection: Option<&'a dyn Selection>,
    /// The ranks that share each step. They all read the run's folder, and only the root writes to it.
    pub cluster: Cluster,
}

impl<'a> Setup<'a> {
    /// All as the plan says, with no open problems and on the CPU.
    pub fn new(plan: Plan, labelled: &Samples, verifier: &'a dyn Verifier) -> Self {
        let (open, excluded, start, arithmetic, proposer, selection, cluster) = Default::default();
        Self {
            plan,
            labelled: labelled.clone(),
            open,
            excluded,
            start,
            arithmetic,
            verifier,
            proposer,
            selection,
            cluster,
        }
    }
}

/// What one update saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The mean negative log-probability of a target.
    pub loss: f32,
    /// The share of samples whose target was the model's own.
    pub reinforced: f32,
}

/// A line of the log, written with each checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The steps made.
    pub step: u32,
    /// The mean over the steps since the last entry.
    #[serde(flatten)]
    pub mean: Step,
    /// pass@1 on the held-out records, as a share, if there are any.
    pub validation: Option<f32>,
    /// The share of those for which the model writes the label itself.
    pub syntactic: Option<f32>,
}

#[derive(Debug, Serialize, Deserialize)]
struct State {
    plan: Plan,
    /// Checksums of the labelled records and the open problems in use, and the number of excluded specifications.
    data: (u32, u32, usize),
    log: Vec<Entry>,
}

/// A model in training.
pub struct Run<'a> {
    checkpoint: Checkpoint<State>,
    folder: Folder,
    curriculum: Curriculum,
    judge: Judge<'a>,
    proposer: Option<&'a dyn Proposer>,
    selection: Option<&'a dyn Selection>,
    cluster: Cluster,
    /// The steps since the last checkpoint.
    recent: Vec<Step>,
    times: Times,
}

impl<'a> Run<'a> {
    /// Resumes the run in `folder` or, if there is none, begins one.
    pub fn open(setup: Setup<'a>, folder: &Path) -> Result<Self, Error> {
        let Setup { plan, labelled, open, excluded, start, arithmetic, verifier, proposer, selection, cluster } = setup;
        plan.validate()?;
        let records = plan.records.unwrap_or(labelled.len());
        if records > labelled.len() {
            return Err(Error::Plan(format!("it needs {records} records, and there are {}", labelled.len())));
        } else if plan.open > 0. && plan.beam == 0 && proposer.is_none() {
            return Err(Error::Plan("open problems need a beam of 1 or more".into()));
        }
        let (labelled, open) = (labelled.select(0..records), if plan.open > 0. { open } else { Samples::default() });
        let (judge, folder) = (Judge::new(verifier, plan.check_seconds), Folder::claim(folder, cluster)?);
        let state = State { plan, data: (labelled.checksum(), open.checksum(), excluded.len()), log: Vec::new() };
        // The root may still be saving the run that this one starts from.
        cluster.on_root(|| Ok::<_, Error>(()))?;
        let mut checkpoint = first_checkpoint(state, &folder.path, start)?;
        checkpoint.model = checkpoint.model.with(arithmetic)?;
        let curriculum =
            Curriculum::new(&checkpoint.state.plan, &checkpoint.model, [&labelled, &open], &excluded, cluster)?;
        let (recent, times) = Default::default();
        let run = Self { checkpoint, folder, curriculum, judge, proposer, selection, cluster, recent, times };
        run.agree()?;
        run.save(!run.folder.path.join(CHECKPOINT).exists()).map(|()| run)
    }

    /// Ranks that see other files than the root would train another model. No rank gets here before all have read them.
    fn agree(&self) -> Result<(), Error> {
        if self.cluster.size() > 1 {
            let own = crc32fast::hash(&self.checkpoint.to_bytes()?);
            if self.cluster.on_root(|| Ok::<_, Error>(own))? != own {
                return Err(Error::Plan("the ranks do not all see the same plan, data and folders".into()));
            }
        }
        Ok(())
    }

    /// The model as it stands.
    pub fn model(&self) -> &Model {
        &self.checkpoint.model
    }

    /// The settings.
    pub fn plan(&self) -> &Plan {
        &self.checkpoint.state.plan
    }

    /// The steps made.
    pub fn done(&self) -> u32 {
        self.log().last().map_or(0, |entry| entry.step) + self.recent.len() as u32
    }

    /// One entry for each checkpoint so far.
    pub fn log(&self) -> &[Entry] {
        &self.checkpoint.state.log
    }

    /// The records that are trained on, and those that are left out.
    pub fn census(&self) -> Census {
        self.curriculum.census
    }

    /// The time of the steps since the run was opened.
    pub fn times(&self) -> Times {
        self.times
    }

    /// Makes one step, and a checkpoint if one is due. Returns `None` once the plan is fulfilled.
    pub fn step(&mut self) -> Result<Option<Step>, Error> {
        let (done, plan) = (self.done(), &self.plan().clone());
        if done >= plan.steps {
            return Ok(None);
        }
        let first = u64::from(done) * u64::from(plan.batch);
        let share = self.cluster.share(plan.batch.into());
        let mut draws: Vec<_> = share.map(|place| self.curriculum.draw(plan, first + place as u64)).collect();
        let (model, searcher) = (self.model(), plan.searcher());
        let (proposer, selection) = (self.proposer.unwrap_or(&searcher), self.selection.unwrap_or(&plan.select));
        let tutor = Tutor { plan, curriculum: &self.curriculum, model, judge: self.judge, proposer, selection };
        // Gradients are added in order, a few at a time, because each is as large as the model.
        let mut lesson = Lesson::default();
        for wave in draws.chunks_mut(2 * rayon::current_num_threads() * model.appetite()) {
            let parts: Vec<_> = wave.par_chunks_mut(model.appetite()).map(|draws| tutor.teach(draws)).collect();
            parts.into_iter().try_for_each(|part| part.map(|part| lesson.add(part)))?;
        }

        let (start, Checkpoint { model, optimiser, .. }) = (Instant::now(), &mut self.checkpoint);
        lesson.pool(model, self.cluster)?;
        let mut step = Step { loss: 0., reinforced: lesson.reinforced as f32 / f32::from(plan.batch) };
        if let Some(gradient) = lesson.gradient {
            step.loss = gradient.loss();
            optimiser.step(model, gradient, plan.rate_after(done, optimiser.steps()))?;
        }
        lesson.times.update += start.elapsed();
        self.times.add(lesson.times);
        self.recent.push(step);
        if self.done().is_multiple_of(plan.checkpoint) || self.done() == plan.steps {
            self.validate()?;
            self.save(true)?;
        }
        Ok(Some(step))
    }

    fn validate(&mut self) -> Result<(), Error> {
        let held_out = evaluate(self.model(), &self.curriculum.held_out, &self.judge, &[1], self.cluster, || ())?.all();
        let share = |count: usize| (held_out.specs > 0).then(|| count as f32 / held_out.specs as f32);
        let mean = |part: fn(&Step) -> f32| self.recent.iter().map(part).sum::<f32>() / self.recent.len() as f32;
        let entry = Entry {
            step: self.done(),
            mean: Step { loss: mean(|step| step.loss), reinforced: mean(|step| step.reinforced) },
            validation: share(held_out.passed[0]),
            syntactic: share(held_out.syntactic[0]),
        };
        self.checkpoint.state.log.push(entry);
        self.recent.clear();
        Ok(())
    }

    /// The checkpoint goes first, as the other files follow from it. Weights that no model file could hold are refused
    /// before they replace it.
    fn save(&self, with_checkpoint: bool) -> Result<(), Error> {
        if !self.cluster.is_root() {
            return Ok(());
        }
        let model = self.model().to_bytes()?;
        if with_checkpoint {
            self.folder.replace(CHECKPOINT, &self.checkpoint.to_bytes()?)?;
        }
        self.folder.replace(Model::FILE, &model)?;
        let log: String = self.log().iter().map(|entry| format!("{}\n", serde_json::json!(entry))).collect();
        self.folder.replace(LOG, log.as_bytes())
    }
}

fn first_checkpoint(state: State, folder: &Path, start: Start) -> Result<Checkpoint<State>, Error> {
    let other_run = |differs| Err(Error::OtherRun { folder: folder.into(), differs });
    match read_checkpoint::<State>(folder)? {
        Some(earlier) if earlier.state.plan != state.plan => return other_run("plan"),
        Some(earlier) if earlier.state.data != state.data => return other_run("data set"),
        Some(earlier) => return Ok(earlier),
        None if folder.join(Model::FILE).exists() => return other_run("model"),
        None => {}
    }
    let model = match start {
        Start::Planned => state.plan.model()?,
        Start::Model(model) => *model,
        Start::Folder(origin) => match read_checkpoint::<State>(&origin)? {
            Some(Checkpoint { model, mut optimiser, .. }) => {
                optimiser.rule = state.plan.optimiser;
                return Ok(Checkpoint { model, optimiser, state });
            }
            None => read_model(&origin)?,
        },
    };
    Ok(Checkpoint { optimiser: Optimiser::new(&model, state.plan.optimiser), model, state })
}
