//! The search for a small circuit among the ways of realising a solved game.

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};

use crate::Wanted;
use crate::effort::Effort;
use crate::encoding::Encoding;
use crate::extract::Extractor;
use crate::game::Game;
use crate::machine::Machine;
use crate::merge::Table;
use crate::phase::Phases;
use crate::reach::Register;
use crate::realise::{Realiser, Style};
use crate::strategy::Ports;

/// The BDD steps for making the first circuit small: a few seconds.
const FIRST_STEPS: u64 = 30_000_000;
/// The steps for all further circuits.
const FURTHER_STEPS: u64 = 1_000_000;
/// Codes are exchanged between states in machines with at most this many.
const MAX_RECODED: usize = 8;

pub(crate) struct Search<'a> {
    game: &'a Game,
    ports: &'a Ports,
    effort: Effort,
    /// The steps that the first circuit took.
    cost: u64,
    best: Machine,
}

impl<'a> Search<'a> {
    /// Makes the first circuit and its variants. Once there is a circuit, no limit is an error any more.
    pub fn new(
        game: &'a Game,
        ports: &'a Ports,
        solved: &Phases,
        wanted: Wanted,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        let (manager, before) = (&game.manager, game.manager.work());
        let best = realised(game, ports, solved, Style::default(), &Effort::new(manager, FIRST_STEPS, budget, 0.8))?;
        let further = if wanted == Wanted::Smallest { FURTHER_STEPS } else { 0 };
        let (effort, cost) = (Effort::new(manager, further, budget, 0.2), manager.work() - before);
        let mut search = Self { game, ports, effort, cost, best };
        if !search.best.origin.memory.is_empty() {
            search.consider_style(solved, Style { encoding: Encoding::OneHot, ..Style::default() });
        }
        if search.best.origin.monitors.len() > 1 {
            search.consider_style(solved, Style { oldest_first: true, ..Style::default() });
        }
        Ok(search)
    }

    fn attempt<T>(&self, share: u32, task: impl FnOnce() -> Result<Option<T>, Limit>) -> Option<T> {
        (self.best.circuit.size() > 0).then(|| self.effort.attempt(share, task).ok()??)?
    }

    /// Keeps what `build` makes if it is the smallest so far. Returns its size.
    fn consider(&mut self, build: impl FnOnce(&Effort) -> Result<Machine, Limit>) -> Option<usize> {
        let machine = self.attempt(2, || build(&self.effort).map(Some))?;
        let size = machine.circuit.size();
        if size < self.best.circuit.size() {
            self.best = machine;
        }
        Some(size)
    }

    fn consider_style(&mut self, solved: &Phases, style: Style) {
        let (game, ports) = (self.game, self.ports);
        if self.effort.affords(3 * self.cost) {
            self.consider(|effort| realised(game, ports, solved, style, effort));
        }
    }

    /// Tries another solution of the game, if `solve` finds one.
    pub fn consider_solution(&mut self, solve: impl FnOnce() -> Result<Option<Phases>, Limit>) {
        if self.effort.affords(3 * self.cost)
            && let Some(solved) = self.attempt(4, solve)
        {
            self.consider_style(&solved, Style::default());
        }
    }

    /// The best circuit, after it has been given other latches.
    pub fn finish(mut self) -> Circuit {
        let (ports, sequential) = (self.ports, !self.best.latches.is_empty());
        let Some(behaviour) = self.attempt(4, || sequential.then(|| self.best.behaviour(ports)).transpose()) else {
            return self.best.circuit;
        };
        if let Some(retimed) = self.attempt(4, || self.best.retimed(&behaviour, ports)) {
            self.consider(|effort| Realiser { ports, effort, style: Style::default() }.build(retimed));
        }
        if let Some(table) = self.attempt(4, || Table::new(&behaviour)?.map(|table| table.merged(ports)).transpose()) {
            tracing::debug!(states = table.len(), "merged states");
            self.recode(&table, Encoding::Binary);
            if (3..self.best.circuit.size()).contains(&table.len()) {
                self.recode(&table, Encoding::OneHot);
            }
        }
        self.best.circuit
    }

    /// Numbers the states in order, then exchanges codes where that helps.
    fn recode(&mut self, table: &Table, encoding: Encoding) {
        let (ports, states, width) = (self.ports, table.len(), encoding.width(table.len()));
        let memory: Vec<Register> = (0..width).map(|_| Register::at_top(&self.game.manager)).collect();
        let (style, promising) = (Style { encoding, ..Style::default() }, self.best.circuit.size() * 3 / 2 + 2);
        let mut size_with = |codes: &[Vec<bool>]| {
            self.consider(|effort| Realiser { ports, effort, style }.build(table.encoded(&memory, codes)?))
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

fn realised(game: &Game, ports: &Ports, solved: &Phases, style: Style, effort: &Effort) -> Result<Machine, Limit> {
    let strategy = Extractor::new(game, solved.winner(), style.encoding, effort).strategy(solved)?;
    tracing::debug!(memory = strategy.memory.len(), work = game.manager.work(), "extracted a strategy");
    Realiser { ports, effort, style }.realise(strategy)
}
