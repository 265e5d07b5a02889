//! One formula, from its game to the smallest of several circuits.

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Player, Spec};

use crate::arena::Arena;
use crate::effort::Effort;
use crate::extract::{Encoding, Extractor};
use crate::game::Game;
use crate::import::{Recall, import};
use crate::phase::{Phases, with_few_events};
use crate::realise::{Machine, Realiser};
use crate::strategy::{Ports, Register};
use crate::term::Terms;
use crate::{normal, order};

/// A circuit over some of a specification's signals.
pub(crate) struct Fragment {
    pub circuit: Circuit,
    pub reads: Vec<Signal>,
    pub drives: Vec<Signal>,
}

pub(crate) struct Solved {
    arena: Arena,
    game: Game,
    phases: Phases,
}

impl Solved {
    pub fn new(spec: &Spec, formula: &Formula, recall: Recall, budget: &Budget) -> Result<Self, Limit> {
        let mut arena = Arena::new(&order::order(formula), budget);
        let mut terms = Terms::new(&arena.manager, budget);
        let term = import(formula, recall, &mut arena, &mut terms)?;
        let condition = normal::condition(term, &mut terms, &mut arena)?;
        let condition = with_few_events(condition, &mut terms, &mut arena)?;
        tracing::debug!(
            signals = arena.signals.len(),
            latches = arena.latches.len(),
            work = arena.manager.work(),
            "built the game"
        );
        let game = Game::new(&arena, spec);
        let phases = Phases::solve(&game, &mut terms, condition)?;
        Ok(Self { arena, game, phases })
    }

    pub fn winner(&self) -> Player {
        self.phases.winner()
    }

    /// The winner's circuit. About `steps` more are spent on making it small.
    pub fn fragment(&self, spec: &Spec, steps: u64) -> Result<Fragment, Limit> {
        let (manager, winner) = (&self.game.manager, self.winner());
        let signals = |player| {
            self.arena
                .signals
                .iter()
                .copied()
                .filter(move |(signal, _)| spec.drives(player).contains(&signal.index()))
                .unzip()
        };
        let ((reads, read_variables), (drives, driven_variables)) = (signals(winner.opponent()), signals(winner));
        let ports = Ports { reads: read_variables, drives: driven_variables, moore: spec.moves_first(winner) };
        let monitors: Vec<_> =
            self.arena.latches.iter().map(|(latch, next)| (Register::over(manager, *latch), next.clone())).collect();
        let effort = Effort::new(manager, steps);
        let variant = |encoding, oldest_first| -> Result<Machine, Limit> {
            let strategy =
                Extractor::new(&self.game, winner, encoding, &effort).strategy(&self.phases, monitors.clone())?;
            tracing::debug!(
                memory = strategy.memory.len(),
                nodes = strategy.allowed.node_count(),
                work = manager.work(),
                "extracted a strategy"
            );
            let machine = Realiser { ports: &ports, effort: &effort, oldest_first }.realise(strategy)?;
            tracing::debug!(
                latches = machine.latches.len(),
                size = machine.circuit.size(),
                work = manager.work(),
                "built a circuit"
            );
            Ok(machine)
        };
        let mut best = variant(Encoding::Binary, false)?;
        for (encoding, oldest_first) in [(Encoding::OneHot, false), (Encoding::Binary, true)] {
            if best.circuit.size() > 1 && 2 * effort.left() > steps {
                let other = effort.attempt(1, || variant(encoding, oldest_first))?;
                best = other.filter(|other| other.circuit.size() < best.circuit.size()).unwrap_or(best);
            }
        }
        Ok(Fragment { circuit: best.circuit, reads, drives })
    }
}
