//! Many chains, to a file.
//!
//! Each chain has a random stream of its own, and its ends are admitted in the order of the chains. So the files do
//! not depend on the number of threads, or on where a run was cut off.

use std::path::Path;

use latchwork_aiger::Circuit;
use latchwork_solve::{Error as Failure, Solution};
use latchwork_spec::{Format, Record, Spec};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::files::Appender;
use crate::{Error, Fingerprint, Pool, Style, Teacher, chain};

/// The size from which a circuit counts as large.
pub const LARGE: usize = 4;
/// The most chains that each thread runs between two writes.
const BLOCK: usize = 128;
/// The chains in a row that may add nothing.
const PATIENCE: u64 = 20_000;

/// What to generate.
#[derive(Clone, Debug)]
pub struct Generation {
    /// The labelled records that the file is to have.
    pub count: usize,
    /// The seed of all random choices.
    pub seed: u64,
    /// How specifications are put together.
    pub style: Style,
    /// The share of records, at least, whose circuits are [`LARGE`]. The rest are split evenly between the verdicts.
    /// With `None`, records are kept as they come, which wastes no label.
    pub large_share: Option<f64>,
    /// Records with larger circuits are dropped.
    pub max_size: usize,
    /// Specifications to keep out.
    pub excluded: Vec<Fingerprint>,
}

impl Default for Generation {
    fn default() -> Self {
        Self {
            count: 1000,
            seed: 0,
            style: Style::Paper,
            large_share: Some(1.0 / 3.0),
            max_size: 25,
            excluded: Vec::new(),
        }
    }
}

/// What the files hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Records with a controller.
    pub realizable: usize,
    /// Records with a counter-strategy.
    pub unrealizable: usize,
    /// Those of both whose circuit is [`LARGE`].
    pub large: usize,
    /// Open problems.
    pub open: usize,
    /// Records with a small counter-strategy, and with a small controller.
    small: [usize; 2],
}

impl Tally {
    /// All labelled records.
    pub fn labelled(&self) -> usize {
        self.realizable + self.unrealizable
    }

    fn add(&mut self, realizable: bool, size: usize) {
        *(if realizable { &mut self.realizable } else { &mut self.unrealizable }) += 1;
        *(if size >= LARGE { &mut self.large } else { &mut self.small[usize::from(realizable)] }) += 1;
    }
}

impl Generation {
    /// Fills the file `labelled` up to `count` records, going on from what it holds. Specifications that the teacher
    /// cannot finish go to the file `open`.
    pub fn run(
        &self,
        pool: &Pool,
        teacher: &dyn Teacher,
        labelled: &Path,
        open: &Path,
        mut report: impl FnMut(&Tally),
    ) -> Result<Tally, Error> {
        let mut seen: FxHashSet<Fingerprint> = self.excluded.iter().copied().collect();
        let (mut tally, mut next) = (Tally::default(), 0);
        let mut recall = |record: Record, is_labelled: bool| {
            let (seed, chain) = record.name.as_deref()?.split_once('-')?;
            let chain: u64 = chain.parse().ok().filter(|_| seed.parse() == Ok(self.seed))?;
            seen.insert(Fingerprint::of(&record.to_spec().ok()?));
            if is_labelled {
                tally.add(record.realizable?, Circuit::parse(record.circuit?.as_bytes()).ok()?.size());
                next = chain;
            } else {
                tally.open += 1;
            }
            Some(())
        };
        let mut labelled = Appender::open(labelled, self.seed, |record| recall(record, true).is_some())?;
        let mut open = Appender::open(open, self.seed, |record| recall(record, false).is_some())?;

        let mut last_gain = next;
        while tally.labelled() < self.count {
            report(&tally);
            if next - last_gain > PATIENCE {
                return Err(Error::Barren { chains: next - last_gain, records: tally.labelled() });
            }
            let block = (BLOCK * rayon::current_num_threads()).min(2 * (self.count - tally.labelled()) + 2) as u64;
            let run = |chain: u64| Ok((chain, self.chain(pool, teacher, chain, &seen)?));
            let chains: Vec<_> = (next..next + block).into_par_iter().map(run).collect::<Result<_, Error>>()?;
            next += block;
            for (chain, ends) in chains {
                for (spec, fingerprint, solution) in ends {
                    if tally.labelled() == self.count
                        || !self.wants(&tally, solution.as_ref())
                        || !seen.insert(fingerprint)
                    {
                        continue;
                    }
                    let mut record = spec.clone().with_name(format!("{}-{chain}", self.seed)).to_record();
                    record.format = Some(Format);
                    if let Some(solution) = solution {
                        tally.add(solution.is_realizable(), solution.circuit.size());
                        record.realizable = Some(solution.is_realizable());
                        record.circuit = Some(solution.labelled(&spec).circuit.with_comment("").to_string());
                        labelled.append(&record)?;
                        last_gain = chain;
                    } else {
                        tally.open += 1;
                        open.append(&record)?;
                    }
                }
            }
        }
        report(&tally);
        Ok(tally)
    }

    fn wants(&self, tally: &Tally, solution: Option<&Solution>) -> bool {
        let Some(solution) = solution else { return true };
        let (size, realizable) = (solution.circuit.size(), usize::from(solution.is_realizable()));
        let has_room = |share: f64| {
            let small = self.count.saturating_sub((share * self.count as f64).round() as usize);
            tally.small[realizable] < (small + realizable) / 2
        };
        size <= self.max_size && (size >= LARGE || self.large_share.is_none_or(has_room))
    }

    /// The new ends of a chain, each with its solution if the teacher has one.
    fn chain(
        &self,
        pool: &Pool,
        teacher: &dyn Teacher,
        chain: u64,
        seen: &FxHashSet<Fingerprint>,
    ) -> Result<Vec<(Spec, Fingerprint, Option<Solution>)>, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(chain);
        let ends = chain::grow(pool, self.style, teacher, &mut random)?;
        let mut new = Vec::new();
        for (spec, is_decided) in [(ends.open, false), (ends.realizable, true), (ends.unrealizable, true)] {
            let Some(spec) = spec else { continue };
            let fingerprint = Fingerprint::of(&spec);
            if !seen.contains(&fingerprint) {
                let solution = match is_decided.then(|| teacher.solve(&spec)) {
                    None | Some(Err(Failure::Limit(_))) => None,
                    Some(outcome) => Some(outcome?),
                };
                new.push((spec, fingerprint, solution));
            }
        }
        Ok(new)
    }
}
