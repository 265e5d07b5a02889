//! The last stage: from a solved game to a small circuit.
//!
//! [`moves`] reads a strategy off the winning regions, and [`direct`] builds gates that keep to it. If that was cheap,
//! [`Variants`] has the slower [`realise`] try other strategies, latches and state codes, and keeps the smallest circuit.

mod cover;
mod direct;
mod encoding;
mod gates;
pub(crate) mod interval;
mod machine;
mod merge;
mod moves;
mod realise;
mod strategy;

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};

use self::encoding::Encoding;
use self::machine::Machine;
use self::merge::StateTable;
use self::moves::Extractor;
use self::realise::{Realiser, Variant};
pub(crate) use self::strategy::Ports;
use crate::Wanted;
use crate::allowance::Allowance;
use crate::reach::Register;
use crate::solve::graph::Game;
use crate::solve::phase::Phases;

/// The work for the optional steps of [`first_circuit`].
const DIRECT_WORK: u64 = 300_000;
/// With more registers than this, a one-hot memory is slow to cover and to prove.
const MAX_ONE_HOT: usize = 14;
/// The work for making the first variant small.
const FIRST_WORK: u64 = 1_400_000;
/// The work for all further circuits.
const FURTHER_WORK: u64 = 40_000;
/// Codes are exchanged between states in machines with at most this many.
const MAX_RECODED: usize = 8;

/// The circuit that [`direct`] builds for the winner.
pub(crate) fn first_circuit(
    game: &Game,
    ports: &Ports,
    solved: &Phases,
    wanted: Wanted,
    budget: &Budget,
) -> Result<Circuit, Limit> {
    let (before, allowance) = (budget.spent(), Allowance::new(&game.manager, DIRECT_WORK, budget, 0.35));
    // A circuit that is slow to build is slower to prove, so before a deadline most of the time is kept for that.
    let early = budget.portion(0.12);
    let is_cheap = || wanted == Wanted::Smallest && budget.spent() - before < DIRECT_WORK / 4 && early.check().is_ok();
    let strategy = |encoding| Extractor::new(game, solved.winner(), encoding, &allowance).strategy(solved);
    let binary = || direct::circuit(strategy(Encoding::Binary)?, ports, &allowance, is_cheap);
    let one_hot = strategy(Encoding::OneHot)?;
    let memory = one_hot.memory.len();
    tracing::debug!(memory, "extracted a strategy");
    if memory > MAX_ONE_HOT {
        return binary();
    }
    let one_hot = direct::circuit(one_hot, ports, &allowance, is_cheap)?;
    let binary = (memory > 2 && is_cheap()).then(|| allowance.attempt(1, binary).ok()?).flatten();
    Ok(binary.filter(|circuit| circuit.size() < one_hot.size()).unwrap_or(one_hot))
}

/// The smallest of the circuits that have been built for one game.
pub(crate) struct Variants<'a> {
    game: &'a Game,
    ports: &'a Ports,
    allowance: Allowance,
    /// The work that the first circuit took.
    cost: u64,
    best: Machine,
}

impl<'a> Variants<'a> {
    /// Makes the first circuit and its variants. Once there is a circuit, no limit is an error any more.
    pub fn new(game: &'a Game, ports: &'a Ports, solved: &Phases, budget: &Budget) -> Result<Self, Limit> {
        let (manager, before) = (&game.manager, budget.spent());
        let best =
            realised(game, ports, solved, Variant::default(), &Allowance::new(manager, FIRST_WORK, budget, 0.8))?;
        let (allowance, cost) = (Allowance::new(manager, FURTHER_WORK, budget, 0.8), budget.spent() - before);
        let mut variants = Self { game, ports, allowance, cost, best };
        if !variants.best.origin.memory.is_empty() {
            variants.consider_variant(solved, Variant { encoding: Encoding::OneHot, ..Variant::default() });
        }
        if variants.best.origin.monitors.len() > 1 {
            variants.consider_variant(solved, Variant { oldest_first: true, ..Variant::default() });
        }
        Ok(variants)
    }

    fn attempt<T>(&self, share: u32, task: impl FnOnce() -> Result<Option<T>, Limit>) -> Option<T> {
        (self.best.circuit.size() > 0).then(|| self.allowance.attempt(share, task).ok()??)?
    }

    /// Keeps what `build` makes if it is the smallest so far. Returns its size.
    fn consider(&mut self, build: impl FnOnce(&Allowance) -> Result<Machine, Limit>) -> Option<usize> {
        let machine = self.attempt(2, || build(&self.allowance).map(Some))?;
        let size = machine.circuit.size();
        if size < self.best.circuit.size() {
            self.best = machine;
        }
        Some(size)
    }

    fn consider_variant(&mut self, solved: &Phases, variant: Variant) {
        let (game, ports) = (self.game, self.ports);
        if self.allowance.affords(3 * self.cost) {
            self.consider(|allowance| realised(game, ports, solved, variant, allowance));
        }
    }

    /// Tries another solution of the game, if `solve` finds one.
    pub fn consider_solution(&mut self, solve: impl FnOnce() -> Result<Option<Phases>, Limit>) {
        if self.allowance.affords(3 * self.cost)
            && let Some(solved) = self.attempt(4, solve)
        {
            self.consider_variant(&solved, Variant::default());
        }
    }

    /// The best circuit, after it has been given other latches.
    pub fn finish(mut self) -> Circuit {
        let (ports, sequential) = (self.ports, !self.best.latches.is_empty());
        let Some(behaviour) = self.attempt(4, || sequential.then(|| self.best.behaviour(ports)).transpose()) else {
            return self.best.circuit;
        };
        if let Some(retimed) = self.attempt(4, || self.best.retimed(&behaviour, ports)) {
            self.consider(|allowance| Realiser { ports, allowance, variant: Variant::default() }.build(retimed));
        }
        if let Some(table) =
            self.attempt(4, || StateTable::new(&behaviour)?.map(|table| table.merged(ports)).transpose())
        {
            tracing::debug!(states = table.len(), "merged states");
            self.recode(&table, Encoding::Binary);
            if (3..self.best.circuit.size()).contains(&table.len()) {
                self.recode(&table, Encoding::OneHot);
            }
        }
        self.best.circuit
    }

    /// Numbers the states in order, then exchanges codes where that helps.
    fn recode(&mut self, table: &StateTable, encoding: Encoding) {
        let (ports, states, width) = (self.ports, table.len(), encoding.width(table.len()));
        let memory: Vec<Register> = (0..width).map(|_| Register::at_top(&self.game.manager)).collect();
        let (variant, promising) = (Variant { encoding, ..Variant::default() }, self.best.circuit.size() * 3 / 2 + 2);
        let mut size_with = |codes: &[Vec<bool>]| {
            self.consider(|allowance| Realiser { ports, allowance, variant }.build(table.encoded(&memory, codes)?))
        };
        let exchanging = encoding == Encoding::Binary && states <= MAX_RECODED;
        let count = if exchanging { 1 << width } else { states };
        let mut codes: Vec<Vec<bool>> = (0..count).map(|state| encoding.code(state, states).collect()).collect();
        let Some(mut size) = size_with(&codes).filter(|&size| exchanging && size <= promising) else { return };
        for (a, b) in (1..states).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
            codes.swap(a, b);
            match size_with(&codes) {
                Some(other) if other <= size => size = other,
                Some(_) => codes.swap(a, b),
                None => break,
            }
        }
    }
}

fn realised(
    game: &Game,
    ports: &Ports,
    solved: &Phases,
    variant: Variant,
    allowance: &Allowance,
) -> Result<Machine, Limit> {
    let strategy = Extractor::new(game, solved.winner(), variant.encoding, allowance).strategy(solved)?;
    tracing::debug!(memory = strategy.memory.len(), "extracted a strategy");
    Realiser { ports, allowance, variant }.realise(strategy)
}
