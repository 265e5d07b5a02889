//! What a property does: its truth on a fixed set of short runs, as further features of its leaves.
//!
//! Each *probe* changes one signal on all runs, for example by holding it low, and measures the share of runs that then
//! satisfy the property. Equivalent properties give about the same shares however they are written, so what the model
//! has learned of one holds for the others. A probe sees a single property, and neither a circuit nor the checker.

use std::sync::LazyLock;

use latchwork_ltl::{Formula, Signal, Wave, Waves};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::step;
use crate::reading::features::FeatureTable;

/// Probes that set a signal, with a character for each step. The last two repeat, and `.` leaves a step as it is.
const SETTINGS: [&str; 18] = [
    "00", "11", "011", "100", "01", "10", "0011", "1100", "0..", "1..", ".0..", ".1..", ".00", ".11", ".....00",
    ".....11", "00000..", "11111..",
];
/// The ways in which a signal can follow another: at once, a step later, and from its first rise on; plain and negated.
const FOLLOWINGS: usize = 6;
/// Properties with more signals get no probes that involve several signals, whose number grows too fast.
const MAX_JOINT: usize = 6;
/// The values of [`Probes::outcome`].
const OUTCOMES: usize = 6;
/// Input or output, in a guarantee or an assumption.
const ROLES: usize = 4;

/// The share of all runs that satisfy the property, by role.
const SHARE: FeatureTable = step::GATES.then(9, ROLES);
/// Setting and role, by outcome.
const SET: FeatureTable = SHARE.then(SETTINGS.len() * ROLES, OUTCOMES);
/// The way of following and role, by the best outcome when this signal follows one of the opponent's.
const FOLLOWS: FeatureTable = SET.then(FOLLOWINGS * ROLES, OUTCOMES);
/// The same when a signal of the opponent follows this leaf, with the outcome that is best for the opponent.
const FOLLOWED: FeatureTable = FOLLOWS.then(FOLLOWINGS * ROLES, OUTCOMES);
/// The signal's value and role, by the best outcome when all signals of its player are constant.
const CONSTANT: FeatureTable = FOLLOWED.then(2 * ROLES, OUTCOMES);
/// The value of this leaf alone and its role, by outcome.
pub const LEAF: FeatureTable = CONSTANT.then(2 * ROLES, OUTCOMES);

/// The runs, for the signals of a property in the order in which they occur.
static RUNS: LazyLock<[Wave; 32]> = LazyLock::new(|| {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    [(); _].map(|()| Wave::random(|| random.next_u64()))
});

/// For each setting, the steps that it leaves alone and those that it makes high.
static MASKS: LazyLock<[[Wave; 2]; SETTINGS.len()]> = LazyLock::new(|| {
    SETTINGS.map(str::as_bytes).map(|steps| {
        let repeated = steps.len() - 2;
        let at = |step: usize| steps[if step < repeated { step } else { repeated + (step - repeated) % 2 }];
        [b'.', b'1'].map(|wanted| Wave::uniform(|step| at(step) == wanted))
    })
});

/// Always low, and always high.
static LEVELS: [Wave; 2] = [Wave([0; Wave::STEPS]), Wave([!0; Wave::STEPS])];

struct Probes {
    /// The property, with its signals numbered from 0.
    waves: Waves,
    is_output: Vec<bool>,
    assumed: bool,
    /// The runs that satisfy it when nothing is changed.
    unchanged: u32,
}

/// Adds to `tokens`, which are the leaves of `formula`. `negated` has their signs.
pub fn add_features(
    formula: &Formula,
    assumed: bool,
    is_output: impl Fn(Signal) -> bool,
    negated: impl Iterator<Item = bool>,
    tokens: &mut [Vec<u16>],
) {
    let (signals, mut leaves) = (formula.signals(), Vec::new());
    let formula = formula.substitute(|signal| {
        leaves.push(signals.iter().position(|&other| other == signal).unwrap_or(0));
        Formula::atom(Signal(leaves[leaves.len() - 1] as u32))
    });
    let waves = Waves::new(&formula, &mut |signal| wave(signal.index()));
    let mut probes = Probes { waves, is_output: signals.into_iter().map(is_output).collect(), assumed, unchanged: 0 };
    probes.unchanged = probes.satisfying(|_| None);
    let (count, constants) = (probes.is_output.len(), probes.constants());
    let shared = Vec::from_iter((0..count).map(|signal| probes.of_signal(signal, constants[signal])));
    let mut followed = vec![[None; FOLLOWINGS]; count];
    let mut follows = followed.clone();
    for (follower, leader, way, runs) in probes.followings() {
        for best in [&mut follows[follower][way], &mut followed[leader][way]] {
            *best = probes.better(follower, *best, runs);
        }
    }
    for (leaf, ((token, &signal), negated)) in tokens.iter_mut().zip(&leaves).zip(negated).enumerate() {
        token.extend(&shared[signal]);
        for way in 0..FOLLOWINGS {
            // The decoder reads a signal with the sign of the leaf that it points at.
            let signed = if way < 4 { way ^ usize::from(negated) } else { way };
            token.extend(probes.feature(FOLLOWS, way, signal, follows[signal][way]));
            token.extend(probes.feature(FOLLOWED, signed, signal, followed[signal][way]));
        }
        for value in [false, true] {
            let mut leaves = 0..;
            let runs =
                probes.satisfying(|_| (leaves.next() == Some(leaf)).then_some(&LEVELS[usize::from(value != negated)]));
            token.extend(probes.feature(LEAF, value.into(), signal, Some(runs)));
        }
    }
}

fn wave(signal: usize) -> Wave {
    RUNS[signal % RUNS.len()]
}

impl Probes {
    /// The number of runs that satisfy the property, when `change` gives some leaves another wave.
    fn satisfying<'a>(&mut self, mut change: impl FnMut(usize) -> Option<&'a Wave>) -> u32 {
        self.waves.satisfying(|signal| change(signal.index())).count_ones()
    }

    fn role(&self, signal: usize) -> usize {
        2 * usize::from(self.assumed) + usize::from(self.is_output[signal])
    }

    /// No run, far fewer, fewer, more, far more, or all. `None` if about as many satisfy the property as before.
    fn outcome(&self, runs: u32) -> Option<usize> {
        let odds = |runs: u32| (runs as f32 + 1.) / ((u128::BITS - runs) as f32 + 1.);
        match (runs, odds(runs) / odds(self.unchanged)) {
            (0, _) => Some(0),
            (u128::BITS, _) => Some(5),
            (_, ..0.3) => Some(1),
            (_, ..0.7) => Some(2),
            (_, 3.3..) => Some(4),
            (_, 1.4..) => Some(3),
            _ => None,
        }
    }

    fn feature(&self, table: FeatureTable, probe: usize, signal: usize, runs: Option<u32>) -> Option<u16> {
        Some(table.at(probe * ROLES + self.role(signal), self.outcome(runs?)?))
    }

    /// The count of satisfying runs that the player of `signal` prefers.
    fn better(&self, signal: usize, known: Option<u32>, runs: u32) -> Option<u32> {
        let wants_it_true = self.is_output[signal] != self.assumed;
        Some(known.map_or(runs, |known| if wants_it_true { known.max(runs) } else { known.min(runs) }))
    }

    /// The features that all leaves of `signal` have.
    fn of_signal(&mut self, signal: usize, constants: [Option<u32>; 2]) -> Vec<u16> {
        let mut features = vec![SHARE.at(self.unchanged.div_ceil(16) as usize, self.role(signal))];
        for (setting, &[kept, high]) in MASKS.iter().enumerate() {
            let set = wave(signal) & kept | high;
            let runs = self.satisfying(|other| (other == signal).then_some(&set));
            features.extend(self.feature(SET, setting, signal, Some(runs)));
        }
        features.extend((0..2).filter_map(|value| self.feature(CONSTANT, value, signal, constants[value])));
        features
    }

    /// For each signal and value, the best count when all signals of the same player are constant.
    fn constants(&mut self) -> Vec<[Option<u32>; 2]> {
        let mut best = vec![[None; 2]; self.is_output.len()];
        for side in [false, true] {
            let own = Vec::from_iter((0..best.len()).filter(|&signal| self.is_output[signal] == side));
            for values in 0..if (2..=MAX_JOINT).contains(&own.len()) { 1 << own.len() } else { 0 } {
                let value = |signal| own.iter().position(|&other| other == signal).map(|place| values >> place & 1);
                let runs = self.satisfying(|signal| value(signal).map(|value| &LEVELS[value]));
                for (place, &signal) in own.iter().enumerate() {
                    let known = &mut best[signal][values >> place & 1];
                    *known = self.better(signal, *known, runs);
                }
            }
        }
        best
    }

    /// Each follower with a leader of the other player, a way of following and the count for it.
    fn followings(&mut self) -> Vec<(usize, usize, usize, u32)> {
        let mut all = Vec::new();
        let count = Some(self.is_output.len()).filter(|&count| count <= MAX_JOINT).unwrap_or(0);
        for leader in 0..count {
            let (now, mut ever) = (wave(leader), 0);
            let since = Wave(now.0.map(|runs| {
                ever |= runs;
                ever
            }));
            for follower in 0..count {
                if self.is_output[follower] == self.is_output[leader] {
                    continue;
                }
                // The environment usually moves first, so it follows a step later.
                let since = if self.is_output[follower] { since } else { since.delayed() };
                for (way, led) in [now, !now, now.delayed(), !now.delayed(), since, !since].into_iter().enumerate() {
                    all.push((follower, leader, way, self.satisfying(|signal| (signal == follower).then_some(&led))));
                }
            }
        }
        all
    }
}
