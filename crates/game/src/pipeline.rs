//! The three stages in order: translate, solve, extract.

use latchwork_aiger::{Builder, Circuit, Lit};
use latchwork_bdd::Var;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{ALIVE, Player, Spec};

use crate::Wanted;
use crate::allowance::Allowance;
use crate::extract::{Ports, Variants, first_circuit};
use crate::solve::graph::Game;
use crate::solve::phase::{Handicap, Phases};
use crate::solve::strengthen::{MAX_COUNTERS, nesting, strengthen};
use crate::translate::term::Term;
use crate::translate::{StepMemory, Translation, order, prompt, unrolled};

/// The events that get phases of their own.
const PHASE_EVENTS: usize = 4;
/// A game of this many phases is also played with a latch for each event, since remembering the phase takes many gates.
const MANY_PHASES: usize = 4;
/// The work that a translation may take if there is another to fall back on.
const TRIAL_WORK: u64 = 1_200;
/// A formula is translated again in the other way, for a smaller circuit, if the first way took less work than this.
const CHEAP_WORK: u64 = 50_000;

/// Looking for a simpler winning condition may take this many times the work so far.
const STRENGTHENING_FACTOR: u64 = 20;
/// The work for finding a smaller circuit than the first. It is only tried if all work so far is less than half of this.
const VARIANTS_WORK: u64 = 400_000;
/// If the first circuit exceeds both of these, its variants are mostly larger still.
const VARIANTS_SIZE: usize = 200;
const VARIANTS_LATCHES: usize = 10;

/// A specification's formula, with what all its translations have in common.
#[derive(Clone)]
pub(crate) struct Translator {
    formula: Formula,
    order: Vec<Signal>,
    step_memories: Vec<StepMemory>,
}

impl Translator {
    pub fn new(spec: &Spec, budget: &Budget) -> Result<Self, Limit> {
        let formula = unrolled(&spec.formula())?;
        // On finite traces every property reads `alive`, which says nothing about the signals that belong together.
        let order = match spec.signals().get(ALIVE) {
            Some(alive) => {
                let others = |signal| if signal == alive { Formula::constant(true) } else { Formula::atom(signal) };
                [vec![alive], order(&formula.substitute(others), budget)?].concat()
            }
            None => order(&formula, budget)?,
        };
        Ok(Self { order, step_memories: StepMemory::ranked(&formula), formula })
    }

    /// The same with the signals in the order in which the formula has them.
    pub fn in_written_order(self) -> Self {
        Self { order: self.formula.signals(), ..self }
    }

    /// The game on the [best](Self::best) translation. Translating and solving may each take `work`.
    pub fn solved(&self, spec: &Spec, work: u64, budget: &Budget) -> Result<SolvedGame, Limit> {
        SolvedGame::new(spec, self.best(work, budget)?, work)
    }

    /// The translator of a formula in which `player` has deadlines, if that is another formula.
    fn prompt_for(&self, player: Player) -> Option<Self> {
        let signed = |formula: Formula| if player == Player::System { formula } else { !formula };
        let own = signed(self.formula.clone());
        let formula = signed(Some(prompt(&own)).filter(|stronger| *stronger != own.normalised())?);
        Some(Self { order: self.order.clone(), step_memories: StepMemory::ranked(&formula), formula })
    }

    fn translated(
        &self,
        step_memory: StepMemory,
        events: usize,
        work: u64,
        budget: &Budget,
    ) -> Result<(Translation, Term), Limit> {
        let mut translation = Translation::new(&self.order, step_memory, budget);
        let manager = translation.arena.manager.clone();
        let condition =
            manager.with_budget(&budget.with_work(work), || translation.condition(&self.formula, events))?;
        Ok((translation, condition))
    }

    /// The translation with the fewest latches, and its winning condition.
    pub fn best(&self, work: u64, budget: &Budget) -> Result<(Translation, Term), Limit> {
        let plain = self.translated(StepMemory::Signals, PHASE_EVENTS, work, budget)?;
        let other = (self.step_memories[0] == StepMemory::Obligations)
            .then(|| self.translated(StepMemory::Obligations, PHASE_EVENTS, TRIAL_WORK, budget).ok());
        Ok(other.flatten().filter(|other| other.0.arena.latches.len() < plain.0.arena.latches.len()).unwrap_or(plain))
    }
}

/// The smallest of the circuits that are built for the winner of a game, which `translator` has given.
pub(crate) fn smallest_circuit(
    spec: &Spec,
    mut translator: Translator,
    mut solved: SolvedGame,
    wanted: Wanted,
    budget: &Budget,
) -> Result<Circuit, Limit> {
    let winner = solved.winner();
    if nesting(&solved.phases) > MAX_COUNTERS
        && let Some(harder) = translator.prompt_for(winner)
        && let Ok(other) = harder.solved(spec, STRENGTHENING_FACTOR * budget.spent(), budget)
        && other.winner() == winner
    {
        tracing::debug!("won the game with deadlines");
        (translator, solved) = (harder, other);
    }
    let has_many_phases = solved.phases.phases.len() >= MANY_PHASES && budget.spent() < CHEAP_WORK / 4;
    let (step_memory, mut best) = (solved.translation.step_memory, solved.circuit(spec, wanted, budget)?);
    let other = translator.step_memories.iter().find(|&&other| other != step_memory && budget.spent() < CHEAP_WORK);
    let others =
        other.map(|&other| (other, PHASE_EVENTS)).into_iter().chain(has_many_phases.then_some((step_memory, 0)));
    for (step_memory, events) in others.filter(|_| wanted == Wanted::Smallest) {
        let budget = budget.portion(0.15);
        let circuit = || {
            let translated = translator.translated(step_memory, events, TRIAL_WORK, &budget)?;
            SolvedGame::new(spec, translated, CHEAP_WORK / 4)?.circuit(spec, wanted, &budget)
        };
        let circuit = (best.size() > 1).then(circuit).and_then(Result::ok);
        best = circuit.filter(|circuit| circuit.size() < best.size()).unwrap_or(best);
    }
    Ok(best)
}

pub(crate) struct SolvedGame {
    translation: Translation,
    game: Game,
    phases: Phases,
}

/// The signals that `player` drives, with their variables. Those that the specification lacks are the system's.
fn driven(spec: &Spec, translation: &Translation, player: Player) -> (Vec<Signal>, Vec<Var>) {
    let is_own = |signal: Signal| (signal.index() < spec.inputs().len()) == (player == Player::Environment);
    translation.arena.signals.iter().copied().filter(|&(signal, _)| is_own(signal)).unzip()
}

impl SolvedGame {
    /// Solves the game on a translation and its winning condition, with at most `work`.
    pub fn new(spec: &Spec, (mut translation, condition): (Translation, Term), work: u64) -> Result<Self, Limit> {
        let first = if spec.moves_first(Player::System) { Player::System } else { Player::Environment };
        let signals = [first, first.opponent()].map(|player| driven(spec, &translation, player).1);
        let game = Game::new(&translation.arena.manager, translation.arena.latches.clone(), first, signals);
        let budget = game.manager.budget().with_work(work);
        let phases =
            game.manager.with_budget(&budget, || Phases::solve(&game, &mut translation.terms, condition, None))?;
        Ok(Self { translation, game, phases })
    }

    pub fn winner(&self) -> Player {
        self.phases.winner()
    }

    /// A circuit for the winner, with all the signals that it reads and drives in `spec`.
    pub fn circuit(&mut self, spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<Circuit, Limit> {
        let winner = self.winner();
        let [(reads, read_variables), (drives, driven_variables)] =
            [winner.opponent(), winner].map(|player| driven(spec, &self.translation, player));
        let ports = Ports { reads: read_variables, drives: driven_variables, moore: spec.moves_first(winner) };
        let allowance = Allowance::new(&self.game.manager, STRENGTHENING_FACTOR * budget.spent(), budget, 0.5);
        strengthen(&self.game, &mut self.translation.terms, &mut self.phases, &allowance)?;
        let mut best = first_circuit(&self.game, &ports, &self.phases, wanted, budget)?;
        let is_small = best.size() <= VARIANTS_SIZE || best.latches().len() <= VARIANTS_LATCHES;
        if wanted == Wanted::Smallest && best.size() > 0 && is_small && budget.spent() < VARIANTS_WORK / 2 {
            let (manager, budget) = (self.game.manager.clone(), budget.portion(0.3).with_work(VARIANTS_WORK));
            let variant = manager.with_budget(&budget, || self.smallest_variant(&ports, &budget));
            best = variant.ok().filter(|variant| variant.size() <= best.size()).unwrap_or(best);
        }

        let mut builder = Builder::new(spec.reads(winner).len());
        let inputs =
            Vec::from_iter(reads.iter().map(|signal| builder.input(signal.index() - spec.reads(winner).start)));
        let mut outputs = vec![Lit::FALSE; spec.drives(winner).len()];
        for (signal, lit) in drives.iter().zip(builder.embed(&best, &inputs)) {
            if let Some(output) = outputs.get_mut(signal.index() - spec.drives(winner).start) {
                *output = lit;
            }
        }
        Ok(builder.finish(&outputs).cleaned())
    }

    fn smallest_variant(&mut self, ports: &Ports, budget: &Budget) -> Result<Circuit, Limit> {
        let (winner, mut variants) = (self.winner(), Variants::new(&self.game, ports, &self.phases, budget)?);
        if self.phases.phases.len() > 1 {
            // A strategy that wins within the first phase needs no memory for the phase.
            variants.consider_solution(|| {
                let handicap = Handicap { player: winner, first_phase_only: true, conceded: Vec::new() };
                let phases = Phases::solve(&self.game, &mut self.translation.terms, self.phases.start, Some(handicap))?;
                Ok((phases.winner() == winner).then_some(phases))
            });
        }
        Ok(variants.finish())
    }
}
