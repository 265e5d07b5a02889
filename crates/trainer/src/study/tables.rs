//! The paper's tables and figures, from a study's results.

use std::collections::BTreeMap;

use latchwork_plot::Curve;

use super::{EXPERT, HALF_OPEN, HARD_NEGATIVES, QUARTER_OPEN, REINFORCEMENT, Results, RunResult, SMALLEST, SUPERVISED};
use crate::{Interval, LogEntry, Report, SpecResult};

/// The size that an outcome is compared with.
type Reference = fn(&SpecResult) -> Option<usize>;

pub struct ResultTable {
    pub title: &'static str,
    /// The first row is the header.
    pub rows: Vec<Vec<String>>,
}

/// The mean of one figure for each seed, with their range if there are several.
fn over_seeds(values: impl Iterator<Item = Option<f64>>, digits: usize) -> String {
    let mut values: Vec<f64> = values.flatten().collect();
    values.sort_by(f64::total_cmp);
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    match values[..] {
        [] => String::new(),
        [_] => format!("{mean:.digits$}"),
        [low, .., high] => format!("{mean:.digits$} [{low:.digits$}, {high:.digits$}]"),
    }
}

/// By how many per cent the first sizes of the pairs are smaller than the second, in sum.
fn saving(pairs: impl Iterator<Item = Option<(usize, usize)>>) -> Option<f64> {
    let (ours, theirs) = pairs.flatten().fold((0., 0.), |sums, pair| (sums.0 + pair.0 as f64, sums.1 + pair.1 as f64));
    (theirs > 0.).then(|| 100. * (1. - ours / theirs))
}

fn size(outcome: &SpecResult, width: usize) -> Option<usize> {
    outcome.found.get(width)?.size
}

impl Results {
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a RunResult> {
        self.findings.iter().filter(move |finding| finding.experiment.name == name)
    }

    /// The results of the named run on an evaluation set, one for each seed.
    fn reports<'a>(&'a self, name: &'a str, set: usize) -> impl Iterator<Item = &'a Report> {
        self.named(name).filter_map(move |finding| Some(&finding.reports.get(set)?.1))
    }

    /// A table with some rows for each evaluation set. `rows` is given the set's index, and returns for each row its name
    /// and a cell for each width.
    fn table(
        &self,
        title: &'static str,
        measure: &str,
        rows: impl Fn(usize) -> Vec<(String, Vec<String>)>,
    ) -> ResultTable {
        let widths = self.scale.widths.iter().map(|width| format!("{measure}@{width}"));
        let mut table =
            ResultTable { title, rows: vec![["Set".into(), "Method".into()].into_iter().chain(widths).collect()] };
        let sets = self.named(SUPERVISED).next().map_or(&[][..], |finding| &finding.reports);
        for (set, (name, report)) in sets.iter().enumerate() {
            let specs = report.outcomes.len();
            let margin = Interval::share(specs / 2, specs).map_or(0., |half| (half.high - half.low) / 2.);
            for (method, cells) in rows(set).into_iter().filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()))
            {
                table.rows.push([format!("{name} ({specs}, ±{margin:.1})"), method].into_iter().chain(cells).collect());
            }
        }
        table
    }

    fn cells<I: Iterator<Item = Option<f64>>>(&self, digits: usize, values: impl Fn(usize) -> I) -> Vec<String> {
        (0..self.scale.widths.len()).map(|width| over_seeds(values(width), digits)).collect()
    }

    fn rates(&self, title: &'static str, names: &[&str]) -> ResultTable {
        self.table(title, "pass", |set| {
            let rates = |name, width| {
                self.reports(name, set).map(move |report| Some((*report.all().rate.get::<usize>(width)?)?.value))
            };
            names.iter().map(|&name| (name.to_owned(), self.cells(1, |width| rates(name, width)))).collect()
        })
    }

    fn sizes(&self, title: &'static str) -> ResultTable {
        self.table(title, "saved", |set| {
            let mut rows = Vec::new();
            let references: [(&str, Reference); 2] = [
                ("the set's circuits", |outcome| outcome.label_size),
                ("the best known", |outcome| outcome.best_known),
            ];
            for ((other, reference), name) in
                references.into_iter().flat_map(|each| [(each, SUPERVISED), (each, SMALLEST)])
            {
                let saved = |report: &Report, width| {
                    saving(report.outcomes.iter().map(|each| size(each, width).zip(reference(each))))
                };
                let cells = self.cells(1, |width| self.reports(name, set).map(move |report| saved(report, width)));
                rows.push((format!("{name} over {other}"), cells));
            }
            let saved = |(ours, theirs): (&Report, &Report), width| {
                saving(ours.outcomes.iter().zip(&theirs.outcomes).map(|(a, b)| size(a, width).zip(size(b, width))))
            };
            let pairs = || self.reports(SMALLEST, set).zip(self.reports(SUPERVISED, set));
            rows.push((
                format!("{SMALLEST} over {SUPERVISED}"),
                self.cells(1, |width| pairs().map(move |pair| saved(pair, width))),
            ));
            rows
        })
    }

    pub fn tables(&self) -> [ResultTable; 5] {
        [
            self.rates("Table 1: semantic reinforcement", &[SUPERVISED, REINFORCEMENT]),
            self.rates("Table 2: expert iteration with a beam of 4", &[REINFORCEMENT, EXPERT, SMALLEST]),
            self.sizes("Table 3: latches and gates saved, in per cent, where both have a circuit"),
            self.rates("Table 4: open problems", &[EXPERT, QUARTER_OPEN, HALF_OPEN]),
            self.rates("Ablation: hard negatives", &[SUPERVISED, HARD_NEGATIVES, REINFORCEMENT]),
        ]
    }

    /// A measure in per cent by step, as the mean over seeds. A branch begins where its stage ends.
    fn curve(&self, name: &str, is_member: impl Fn(&str) -> bool, measure: fn(&LogEntry) -> Option<f32>) -> Curve {
        let mut by_step = BTreeMap::<u32, Vec<f64>>::new();
        for RunResult { experiment, log, .. } in
            self.findings.iter().filter(|finding| is_member(&finding.experiment.name))
        {
            let origin = experiment
                .from
                .iter()
                .flat_map(|from| self.named(from))
                .find(|from| from.experiment.seed == experiment.seed);
            let start = origin.and_then(|origin| origin.log.last()).map(|entry| (0, entry));
            for (step, entry) in start.into_iter().chain(log.iter().map(|entry| (entry.step, entry))) {
                let values = by_step.entry(experiment.first_step.saturating_add(step)).or_default();
                values.extend(measure(entry).map(|share| 100. * f64::from(share)));
            }
        }
        let means = by_step.into_iter().filter(|(_, values)| !values.is_empty());
        (
            name.into(),
            means.map(|(step, values)| (step.into(), values.iter().sum::<f64>() / values.len() as f64)).collect(),
        )
    }

    pub fn figures(&self) -> [(&'static str, Vec<Curve>); 2] {
        let is_baseline = |name: &str| name == SUPERVISED || name.starts_with("stage");
        let mut reinforced = vec![self.curve(SUPERVISED, is_baseline, |entry| entry.validation)];
        let first_seed = self
            .findings
            .iter()
            .map(|finding| &finding.experiment)
            .filter(|each| Some(&each.seed) == self.scale.seeds.first());
        for branch in first_seed.filter(|each| each.name.starts_with(REINFORCEMENT)) {
            let title = format!("reinforcement from step {}", branch.first_step);
            reinforced.push(self.curve(&title, |name| name == branch.name, |entry| entry.validation));
        }
        let accuracies = |(run, rule)| {
            let is_member = |name: &str| name == run;
            let semantic = self.curve(&format!("semantic, {rule}"), is_member, |entry| entry.validation);
            [semantic, self.curve(&format!("syntactic, {rule}"), is_member, |entry| entry.syntactic)]
        };
        let shrunk = [(EXPERT, "first"), (SMALLEST, "smallest")].into_iter().flat_map(accuracies).collect();
        [
            ("Figure 3: held-out pass@1, with reinforcement from several steps on", reinforced),
            ("Figure 4: held-out accuracy in expert iteration, with the first circuit or the smallest", shrunk),
        ]
    }
}
