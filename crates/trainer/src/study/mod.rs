//! The experiments of "Learning reactive synthesis from model checking feedback", at any scale.
//!
//! For each seed a model learns under supervision, in stages. Every other run branches off from the end of a stage.
//! Results are saved after each run, so a study that was stopped goes on where it was.

mod html;
mod tables;

use std::path::{Path, PathBuf};

use latchwork_data::Fingerprint;
use latchwork_verify::Verifier;
use serde::{Deserialize, Serialize};

pub use self::html::html_report;
use crate::folder::{Folder, decoded};
use crate::{
    Arithmetic, Cluster, Error, LogEntry, Plan, Report, Run, Samples, Select, Setup, Start, TimedVerifier, evaluate,
};

const RESULTS: &str = "study.json";

const SUPERVISED: &str = "supervised";
const REINFORCEMENT: &str = "semantic reinforcement";
const EXPERT: &str = "expert iteration";
const SMALLEST: &str = "expert iteration, smallest";
const QUARTER_OPEN: &str = "expert iteration, 25% open";
const HALF_OPEN: &str = "expert iteration, 50% open";
const HARD_NEGATIVES: &str = "hard negatives";

/// A run with feedback from the checker. The other fields replace those of [`Scale::feedback`].
struct Branch {
    name: &'static str,
    beam: u8,
    select: Select,
    open: f64,
}

const BRANCHES: [Branch; 6] = [
    Branch { name: REINFORCEMENT, beam: 1, select: Select::First, open: 0. },
    Branch { name: EXPERT, beam: 4, select: Select::First, open: 0. },
    Branch { name: SMALLEST, beam: 4, select: Select::Smallest, open: 0. },
    Branch { name: QUARTER_OPEN, beam: 4, select: Select::First, open: 0.25 },
    Branch { name: HALF_OPEN, beam: 4, select: Select::First, open: 0.5 },
    Branch { name: HARD_NEGATIVES, beam: 1, select: Select::Unsolved, open: 0. },
];

/// How large a study is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// The heading in the report.
    pub title: String,
    /// Every run is repeated with each.
    pub seeds: Vec<u32>,
    /// The steps of each supervised stage. Reinforcement branches off after each, and the rest after the last.
    pub stages: Vec<u32>,
    /// The further steps of the supervised baseline.
    pub baseline: u32,
    /// The names of the methods with feedback to run; all if absent.
    pub methods: Option<Vec<String>>,
    /// The values of k.
    pub widths: Vec<usize>,
    /// The most specifications of each evaluation set, evenly spaced; all if absent.
    pub specs: Option<usize>,
    /// The plan of the stages, whose seed and steps are replaced. With the linear schedule, only the first stage warms up.
    pub supervised: Plan,
    /// The plan of the branches and the baseline. Each replaces the settings that define it, such as `beam`.
    pub feedback: Plan,
}

impl Scale {
    /// Reads a TOML file.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let text = latchwork_files::text(file).map_err(|cause| Error::file(file, cause))?;
        let scale: Self = toml::from_str(&text).map_err(|cause| Error::file(file, cause))?;
        let counts = [scale.seeds.len(), scale.stages.len(), scale.widths.len()];
        if counts.iter().chain(&scale.widths).any(|&count| count == 0) {
            return Err(Error::file(file, "a study needs a seed, a stage, and widths of 1 or more"));
        }
        let names = BRANCHES.map(|branch| branch.name);
        if let Some(unknown) = scale.methods.iter().flatten().find(|method| !names.contains(&method.as_str())) {
            return Err(Error::file(file, format!("there is no method {unknown:?}, only {names:?}")));
        }
        Ok(scale)
    }

    /// The runs of a seed, each after the one that it starts from.
    fn experiments(&self, seed: u32) -> Vec<Experiment> {
        let (mut all, mut from, mut first_step) = (Vec::new(), None, 0);
        let seeded = |plan: Plan, stage: usize| Plan { seed: (u64::from(seed) << 8) + stage as u64, ..plan };
        for (stage, &steps) in self.stages.iter().enumerate() {
            let is_warm = stage > 0 && self.supervised.schedule == crate::Schedule::Linear;
            let plan =
                Plan { steps, warmup: if is_warm { 0 } else { self.supervised.warmup }, ..self.supervised.clone() };
            let (name, plan) = (format!("stage {}", stage + 1), seeded(plan, stage));
            all.push(Experiment { name: name.clone(), seed, from, first_step, is_evaluated: false, plan });
            (from, first_step) = (Some(name), first_step + steps);

            let is_last = stage + 1 == self.stages.len();
            let mut branch = |name: String, plan| {
                let plan = seeded(plan, stage + 1);
                all.push(Experiment { name, seed, from: from.clone(), first_step, is_evaluated: is_last, plan });
            };
            if is_last {
                branch(SUPERVISED.into(), Plan { steps: self.baseline, beam: 0, ..self.feedback.clone() });
            }
            let is_chosen =
                |branch: &Branch| self.methods.as_ref().is_none_or(|all| all.iter().any(|name| name == branch.name));
            for Branch { name, beam, select, open } in
                BRANCHES.into_iter().take(if is_last { BRANCHES.len() } else { 1 }).filter(is_chosen)
            {
                let name = if is_last { name.into() } else { format!("{name} after stage {}", stage + 1) };
                branch(name, Plan { beam, select, open, ..self.feedback.clone() });
            }
        }
        all
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Experiment {
    name: String,
    seed: u32,
    from: Option<String>,
    /// The total steps of the runs that it continues.
    first_step: u32,
    is_evaluated: bool,
    plan: Plan,
}

#[derive(Debug, Serialize, Deserialize)]
struct RunResult {
    experiment: Experiment,
    log: Vec<LogEntry>,
    /// The name of each evaluation set, with the results on it.
    reports: Vec<(String, Report)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Results {
    scale: Scale,
    /// Checksums of the labelled records, the open problems and each evaluation set.
    data: Vec<u32>,
    findings: Vec<RunResult>,
}

/// The inputs of a study.
pub struct Study<'a> {
    /// Its size.
    pub scale: Scale,
    /// Records with labels.
    pub labelled: Samples,
    /// Open problems.
    pub open: Samples,
    /// The evaluation sets by name. None of their specifications is trained on.
    pub tests: Vec<(String, Samples)>,
    /// Where the models compute.
    pub arithmetic: Arithmetic,
    /// The checker.
    pub verifier: &'a dyn Verifier,
    /// The ranks that share each run and evaluation.
    pub cluster: Cluster,
}

impl Study<'_> {
    /// Makes the runs that `folder` does not hold yet. `train` is given each with its name and seed, and steps it to its end.
    pub fn run(
        &self,
        folder: &Path,
        mut train: impl FnMut(&str, u32, &mut Run) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (folder, scale) = (Folder::claim(folder, &[RESULTS], self.cluster)?, self.scale.clone());
        let sets = [&self.labelled, &self.open].into_iter().chain(self.tests.iter().map(|(_, samples)| samples));
        let (data, file) = (Vec::from_iter(sets.map(Samples::checksum)), folder.path.join(RESULTS));
        let mut results = Results { scale, data, findings: Vec::new() };
        let read =
            || file.exists().then(|| decoded(&file, |bytes| serde_json::from_slice::<Results>(bytes))).transpose();
        if let Some(earlier) = self.cluster.on_root(read)? {
            if (&earlier.scale, &earlier.data) != (&results.scale, &results.data) {
                return Err(Error::OtherRun { folder: folder.path, differs: "scale or data set" });
            }
            results = earlier;
        }
        let mut excluded = Vec::new();
        for (_, samples) in &self.tests {
            excluded.extend(samples.map(self.cluster, |sample| Ok(Fingerprint::of(&sample.spec)))?);
        }
        let experiments = self.scale.seeds.iter().flat_map(|&seed| self.scale.experiments(seed));
        for experiment in experiments.skip(results.findings.len()) {
            let path = |name: &str| run_folder(&folder.path, name, experiment.seed);
            let setup = Setup {
                open: self.open.clone(),
                excluded: excluded.clone(),
                start: experiment.from.as_ref().map_or(Start::Planned, |from| Start::Folder(path(from))),
                arithmetic: self.arithmetic,
                cluster: self.cluster,
                ..Setup::new(experiment.plan.clone(), &self.labelled, self.verifier)
            };
            let mut run = Run::open(setup, &path(&experiment.name))?;
            train(&experiment.name, experiment.seed, &mut run)?;
            let (checks, mut reports) = (TimedVerifier::new(self.verifier, experiment.plan.check_seconds), Vec::new());
            for (name, samples) in self.tests.iter().filter(|_| experiment.is_evaluated) {
                let samples = samples.spread(self.scale.specs.unwrap_or(usize::MAX));
                reports.push((
                    name.clone(),
                    evaluate(run.model(), &samples, &checks, &self.scale.widths, self.cluster, || ())?,
                ));
            }
            results.findings.push(RunResult { experiment, log: run.log().into(), reports });
            folder.replace(RESULTS, serde_json::json!(results).to_string().as_bytes())?;
        }
        Ok(())
    }
}

fn run_folder(study: &Path, name: &str, seed: u32) -> PathBuf {
    study.join(format!("seed-{seed}")).join(name.replace([',', '%'], "").replace(' ', "-"))
}
