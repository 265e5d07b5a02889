//! One formula, from its translation to the winner's circuit.

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Player, Spec};

use crate::arena::Arena;
use crate::game::Game;
use crate::import::{Recall, import};
use crate::phase::{Phases, with_few_events};
use crate::search::Search;
use crate::strategy::Ports;
use crate::term::{Term, Terms};
use crate::{Wanted, normal, order};

/// The BDD steps that a translation may take if there is another to fall back on.
const TRIAL_STEPS: u64 = 30_000;
/// A formula is translated again in another way, for a smaller circuit, if all took fewer steps than this.
const CHEAP_STEPS: u64 = 1_200_000;

/// A circuit over some of a specification's signals.
pub(crate) struct Fragment {
    pub circuit: Circuit,
    pub reads: Vec<Signal>,
    pub drives: Vec<Signal>,
}

struct Translation {
    recall: Recall,
    arena: Arena,
    terms: Terms,
    condition: Term,
}

impl Translation {
    fn new(formula: &Formula, order: &[Signal], recall: Recall, steps: u64, budget: &Budget) -> Result<Self, Limit> {
        let mut arena = Arena::new(order, budget);
        let (manager, mut terms) = (arena.manager.clone(), Terms::new(&arena.manager, budget));
        let condition = manager.with_work(steps, || {
            let term = import(formula, recall, &mut arena, &mut terms)?;
            let condition = normal::condition(term, &mut terms, &mut arena)?;
            with_few_events(condition, &mut terms, &mut arena)
        })?;
        tracing::debug!(
            ?recall,
            signals = order.len(),
            latches = arena.latches.len(),
            work = manager.work(),
            "translated"
        );
        Ok(Self { recall, arena, terms, condition })
    }

    /// The translation with the fewest latches.
    fn best(formula: &Formula, order: &[Signal], recalls: &[Recall], budget: &Budget) -> Result<Self, Limit> {
        let plain = Self::new(formula, order, Recall::Signals, u64::MAX, budget)?;
        let other = (recalls[0] == Recall::Obligations)
            .then(|| Self::new(formula, order, recalls[0], TRIAL_STEPS, budget).ok());
        Ok(other.flatten().filter(|other| other.arena.latches.len() < plain.arena.latches.len()).unwrap_or(plain))
    }
}

pub(crate) struct Part {
    formula: Formula,
    order: Vec<Signal>,
    recalls: Vec<Recall>,
    solved: Solved,
}

impl Part {
    pub fn solve(spec: &Spec, formula: Formula, budget: &Budget) -> Result<Self, Limit> {
        let (order, recalls) = (order::order(&formula, budget)?, Recall::ranked(&formula));
        let solved = Solved::new(spec, Translation::best(&formula, &order, &recalls, budget)?, u64::MAX)?;
        Ok(Self { formula, order, recalls, solved })
    }

    pub fn winner(&self) -> Player {
        self.solved.phases.winner()
    }

    /// The bytes that it holds, roughly.
    pub fn memory(&self) -> usize {
        self.solved.game.manager.memory() + self.solved.translation.terms.bytes
    }

    /// The smallest circuit that was found for the winner.
    pub fn fragment(self, spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<Fragment, Limit> {
        let Self { formula, order, recalls, mut solved } = self;
        let mut best = solved.fragment(spec, wanted, budget)?;
        let other =
            recalls.into_iter().find(|&recall| wanted == Wanted::Smallest && recall != solved.translation.recall);
        if let Some(recall) = other.filter(|_| best.circuit.size() > 1 && solved.game.manager.work() < CHEAP_STEPS) {
            let budget = budget.portion(0.15);
            let translation = Translation::new(&formula, &order, recall, TRIAL_STEPS, &budget);
            let fragment = translation.and_then(|translation| {
                Solved::new(spec, translation, CHEAP_STEPS / 4)?.fragment(spec, wanted, &budget)
            });
            best = fragment.ok().filter(|fragment| fragment.circuit.size() < best.circuit.size()).unwrap_or(best);
        }
        Ok(best)
    }
}

struct Solved {
    translation: Translation,
    game: Game,
    phases: Phases,
}

impl Solved {
    fn new(spec: &Spec, mut translation: Translation, steps: u64) -> Result<Self, Limit> {
        let game = Game::new(&translation.arena, spec);
        let phases = game
            .manager
            .with_work(steps, || Phases::solve(&game, &mut translation.terms, translation.condition, None))?;
        Ok(Self { translation, game, phases })
    }

    fn fragment(&mut self, spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<Fragment, Limit> {
        let (Translation { arena, terms, condition, .. }, winner) = (&mut self.translation, self.phases.winner());
        let signals = |player| {
            arena.signals.iter().copied().filter(|(signal, _)| spec.drives(player).contains(&signal.index())).unzip()
        };
        let ((reads, read_variables), (drives, driven_variables)) = (signals(winner.opponent()), signals(winner));
        let ports = Ports { reads: read_variables, drives: driven_variables, moore: spec.moves_first(winner) };
        let mut search = Search::new(&self.game, &ports, &self.phases, wanted, budget)?;
        if self.phases.phases.len() > 1 {
            // A strategy that counts on no later phase needs no memory for it.
            search.consider_solution(|| {
                let wary = Phases::solve(&self.game, terms, *condition, Some(winner))?;
                Ok((wary.winner() == winner).then_some(wary))
            });
        }
        Ok(Fragment { circuit: search.finish(), reads, drives })
    }
}
