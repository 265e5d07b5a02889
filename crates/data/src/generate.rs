//! Many chains, to a file.
//!
//! Each chain has a random stream of its own, and its ends are admitted in the order of the chains. So the files do
//! not depend on the number of threads or ranks, or on where a run was cut off.

use std::path::Path;

use latchwork_aiger::Circuit;
use latchwork_cluster::Cluster;
use latchwork_solve::Error as Failure;
use latchwork_spec::{Format, Player, Record, Spec};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::appender::Appender;
use crate::grammar::Grammar;
use crate::labelled::Labelled;
use crate::quota::{Deficits, Traits};
use crate::style::{ChainSettings, GRAMMAR_LENGTH, PatternSource};
use crate::{Error, Fingerprint, Pool, Quota, Style, Teacher, chain, forcing, monitors, refuting};

/// The size from which a circuit counts as large.
pub const LARGE: usize = 4;
/// The most chains that each thread runs between two writes.
const BLOCK: usize = 128;
/// The chains in a row that may add nothing.
const MAX_FRUITLESS_CHAINS: u64 = 20_000;
/// The share of the grammar's refuting chains that are as wide as those of [`Style::Varied`], and have clients.
const VARIED_SHARE: f64 = 0.12;

/// What to generate.
#[derive(Clone, Debug)]
pub struct Generation {
    /// The labelled records that the file is to have.
    pub count: usize,
    /// The seed of all random choices.
    pub seed: u64,
    /// How specifications are put together.
    pub style: Style,
    /// Whether a chain takes only guarantees that refute its controller so far, and has each step written. That gives
    /// larger circuits. It has no effect with [`Style::CircuitFirst`] or [`Style::Monitors`].
    pub is_refuting: bool,
    /// The share of records, at least, whose circuits are [`LARGE`]. The rest are split evenly between the verdicts.
    /// With `None`, records are kept as they come, which wastes no label.
    pub large_share: Option<f64>,
    /// Least shares for further kinds of record.
    pub quotas: Vec<Quota>,
    /// Records with larger circuits are dropped.
    pub max_size: usize,
    /// Specifications to keep out.
    pub excluded: Vec<Fingerprint>,
    /// The ranks that share the chains. Only the root reads and writes the files.
    pub cluster: Cluster,
}

impl Default for Generation {
    fn default() -> Self {
        Self {
            count: 1000,
            seed: 0,
            style: Style::Paper,
            is_refuting: false,
            quotas: Vec::new(),
            large_share: Some(1.0 / 3.0),
            max_size: 25,
            excluded: Vec::new(),
            cluster: Cluster::ALONE,
        }
    }
}

/// What the files hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    fn add(&mut self, label: Option<Traits>) {
        let Some(Traits { is_realizable: realizable, size, .. }) = label else { return self.open += 1 };
        *(if realizable { &mut self.realizable } else { &mut self.unrealizable }) += 1;
        *(if size >= LARGE { &mut self.large } else { &mut self.small[usize::from(realizable)] }) += 1;
    }
}

/// Where a generation stands.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    tally: Tally,
    deficits: Deficits,
    /// The first chain to run.
    next: u64,
    seen: FxHashSet<Fingerprint>,
}

/// The last realizable specification of a chain, the unrealizable one after it, or one that the teacher cannot finish.
#[derive(Serialize, Deserialize)]
struct End {
    record: Record,
    fingerprint: Fingerprint,
    /// `None` if there is no label.
    label: Option<Traits>,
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
        let (mut files, deficits) = (None, Deficits::new(&self.quotas, self.count, self.max_size));
        if deficits.total() > self.count {
            return Err(Error::Quotas { needed: deficits.total(), count: self.count });
        }
        let (Progress { mut tally, mut deficits, mut next, mut seen }, threads) = self.cluster.on_root(|| {
            let mut progress = Progress { deficits, ..Progress::default() };
            let mut count_existing = |path| {
                Appender::open(path, self.seed, |record| {
                    self.count_existing(record, path == labelled, &mut progress).is_some()
                })
            };
            files = Some((count_existing(labelled)?, count_existing(open)?));
            Ok::<_, Error>((progress, rayon::current_num_threads() * self.cluster.size()))
        })?;
        seen.extend(&self.excluded);

        let mut last_gain = next;
        while tally.labelled() < self.count {
            report(&tally);
            if next - last_gain > MAX_FRUITLESS_CHAINS {
                return Err(Error::Exhausted { chains: next - last_gain, records: tally.labelled() });
            }
            let block = (BLOCK * threads).min((self.count - tally.labelled()).saturating_add(1).saturating_mul(2));
            let chains = self.cluster.map(block, |index| self.chain(pool, teacher, next + index as u64, &seen))?;
            for (chain, ends) in (next..).zip(chains) {
                for End { record, fingerprint, label } in ends {
                    let room = self.count - tally.labelled();
                    let is_wanted = label.is_none_or(|label| self.wants(&tally, label) && deficits.admit(label, room));
                    if room == 0 || !is_wanted || !seen.insert(fingerprint) {
                        continue;
                    }
                    label.into_iter().for_each(|label| deficits.add(label));
                    tally.add(label);
                    last_gain = label.map_or(last_gain, |_| chain);
                    if let Some((labelled, open)) = &mut files {
                        if label.is_some() { labelled } else { open }.append(&record)?;
                    }
                }
            }
            next += block as u64;
        }
        report(&tally);
        Ok(tally)
    }

    /// Counts a record of an earlier run. `None` if this generation cannot have written it.
    fn count_existing(&self, record: Record, is_labelled: bool, progress: &mut Progress) -> Option<()> {
        let (seed, chain) = record.name.as_deref()?.split_once('-')?;
        let chain: u32 = chain.parse().ok().filter(|_| seed.parse() == Ok(self.seed))?;
        let spec = record.to_spec().ok()?;
        progress.seen.insert(Fingerprint::of(&spec));
        let mut label = None;
        if is_labelled {
            let circuit = Circuit::parse(record.circuit?.as_bytes()).ok()?;
            progress.deficits.add(*label.insert(Traits::of(
                &spec,
                Player::from_realizable(record.realizable?),
                &circuit,
            )));
            progress.next = chain.into();
        }
        progress.tally.add(label);
        Some(())
    }

    fn wants(&self, tally: &Tally, Traits { is_realizable: realizable, size, .. }: Traits) -> bool {
        let has_room = |share: f64| {
            let small = self.count.saturating_sub((share * self.count as f64).round() as usize);
            tally.small[usize::from(realizable)] < (small + usize::from(realizable)) / 2
        };
        size <= self.max_size && (size >= LARGE || self.large_share.is_none_or(has_room))
    }

    /// The new ends of a chain, labelled as far as the teacher can.
    fn chain(
        &self,
        pool: &Pool,
        teacher: &dyn Teacher,
        chain: u64,
        seen: &FxHashSet<Fingerprint>,
    ) -> Result<Vec<End>, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(chain);
        let ends = |all: Vec<Labelled>| {
            all.into_iter().map(|each| self.end(chain, &each.spec, Some((each.player, each.circuit)))).collect()
        };
        let grown = match self.style {
            Style::Paper | Style::Varied if self.is_refuting => {
                let settings = ChainSettings::draw(self.style, &mut random);
                return refuting::chain(&PatternSource::Pool(pool), &settings, teacher, &mut random).map(ends);
            }
            Style::Grammar(kinds) if self.is_refuting => {
                let style = if random.random_bool(VARIED_SHARE) { Style::Varied } else { self.style };
                let (settings, grammar) = (ChainSettings::draw(style, &mut random), Grammar::new(kinds, &mut random));
                return refuting::chain(&PatternSource::Grammar(&grammar), &settings.unmutated(), teacher, &mut random)
                    .map(ends);
            }
            Style::Paper | Style::Varied => chain::grow(pool, self.style, teacher, &mut random)?,
            Style::Grammar(kinds) => {
                let pool = Grammar::new(kinds, &mut random).pool(GRAMMAR_LENGTH, GRAMMAR_LENGTH, &mut random);
                chain::grow(&pool, self.style, teacher, &mut random)?
            }
            Style::Monitors(kinds) => {
                return monitors::chain(&Grammar::new(kinds, &mut random), teacher, &mut random).map(ends);
            }
            Style::CircuitFirst(kinds) => {
                return forcing::chain(&Grammar::new(kinds, &mut random), teacher, &mut random).map(ends);
            }
        };
        let mut new = Vec::new();
        for (spec, is_decided) in [(grown.open, false), (grown.realizable, true), (grown.unrealizable, true)] {
            let Some(spec) = spec.filter(|spec| !seen.contains(&Fingerprint::of(spec))) else { continue };
            let solution = match is_decided.then(|| teacher.solve(&spec)) {
                None | Some(Err(Failure::Limit(_))) => None,
                Some(outcome) => Some(outcome?),
            };
            new.push(self.end(chain, &spec, solution.map(|solution| (solution.player, solution.circuit.clone()))));
        }
        Ok(new)
    }

    fn end(&self, chain: u64, spec: &Spec, label: Option<(Player, Circuit)>) -> End {
        End {
            fingerprint: Fingerprint::of(spec),
            label: label.as_ref().map(|(player, circuit)| Traits::of(spec, *player, circuit)),
            record: labelled_record(format!("{}-{chain}", self.seed), spec, label),
        }
    }
}

/// The record of `spec` in a data set. The circuit has the signals of its player, in order.
pub fn labelled_record(name: String, spec: &Spec, label: Option<(Player, Circuit)>) -> Record {
    let names = spec.signals().names();
    let named = |(player, circuit): (Player, Circuit)| {
        circuit.with_names(&names[spec.reads(player)], &names[spec.drives(player)]).with_comment("").to_string()
    };
    Record {
        name: Some(name),
        format: Some(Format),
        realizable: label.as_ref().map(|(player, _)| *player == Player::System),
        circuit: label.map(named),
        ..spec.to_record()
    }
}
