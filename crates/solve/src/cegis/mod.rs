//! Counterexample-guided search among the circuits of a template.
//!
//! SAT proposes a circuit that is right on the runs seen so far, and the checker accepts it or supplies another run.

mod cnf;
mod condition;
mod sketch;
mod table;

use latchwork_aiger::{Circuit, Lit};
use latchwork_budget::Limit;
use latchwork_ltl::{Lasso, Signal};
use latchwork_spec::Player;
use latchwork_verify::{Prepared, Verdict, Violation};
use rustc_hash::FxHashMap;

use self::cnf::Cnf;
use self::condition::{Condition, MAX_SIZE};
pub use self::sketch::Sketch;
pub use self::table::Table;
use crate::{Effort, Error};

/// What the value of one subformula at one step may take, with its clauses.
const BYTES_PER_VALUE: usize = 1000;

/// One player's task, and the runs on which its circuits have failed.
pub struct Problem<'a> {
    pub prepared: &'a dyn Prepared,
    pub player: Player,
    /// For each signal that the player reads, whether the specification uses it.
    pub used_inputs: Vec<bool>,
    pub used_outputs: Vec<bool>,
    pub moore: bool,
    pub runs: Vec<Lasso>,
    /// Without it, circuits can be checked but no run can be encoded.
    condition: Option<Condition>,
}

impl<'a> Problem<'a> {
    pub fn new(prepared: &'a dyn Prepared, player: Player) -> Self {
        let spec = prepared.spec();
        let condition = Condition::new(spec, player);
        let count = spec.signals().len();
        let used = condition.as_ref().map_or_else(|| vec![true; count], |condition| condition.used_signals(count));
        let (used_inputs, used_outputs) = (used[spec.reads(player)].to_vec(), used[spec.drives(player)].to_vec());
        Self {
            prepared,
            player,
            used_inputs,
            used_outputs,
            moore: spec.moves_first(player),
            runs: Vec::new(),
            condition,
        }
    }

    /// Whether `circuit` wins. If a run beats it, that run is kept.
    pub fn check(&mut self, circuit: &Circuit, effort: &Effort) -> Result<bool, Error> {
        // The verdict is worth more than the work that it overdraws.
        let _ = effort.spend(self.check_work(circuit));
        match self.prepared.check(circuit, self.player, effort.budget())? {
            Verdict::Holds => return Ok(true),
            Verdict::Violated(Violation::Trace(counterexample)) => self.runs.push(counterexample.lasso),
            Verdict::Violated(Violation::NotMoore { .. }) => {}
            Verdict::Unknown(limit) => return Err(limit.into()),
        }
        Ok(false)
    }

    /// The work that a check is charged.
    pub fn check_work(&self, circuit: &Circuit) -> u64 {
        (4 + self.condition.as_ref().map_or(MAX_SIZE, Condition::len) / 16) as u64 * (1 + circuit.size() / 4) as u64
    }

    /// The values that the player reads at `time` of `run`, unused signals low.
    pub fn letter(&self, run: &Lasso, time: usize) -> impl Iterator<Item = bool> {
        let signals = self.prepared.spec().reads(self.player).zip(&self.used_inputs);
        signals.map(move |(signal, &used)| used && run.get(time, Signal(signal as u32)))
    }
}

/// A family of circuits, encoded for SAT.
pub trait Template {
    fn latches(&self) -> usize;

    /// Whether [`Template::step`] is to be given constant states only, so that all runs share its results.
    fn is_tabulated(&self) -> bool;

    /// The outputs, then the next state, for the given inputs followed by the state.
    fn step(&mut self, cnf: &mut Cnf, sources: &[Lit]) -> Vec<Lit>;

    /// The circuit that the solver's model describes.
    fn decode(&self, cnf: &Cnf) -> Circuit;
}

/// A search in one template. It can be interrupted and taken up again.
pub struct Cegis {
    cnf: Cnf,
    template: Box<dyn Template>,
    steps: FxHashMap<Vec<Lit>, Vec<Lit>>,
    /// The problem's runs before this one are encoded or left out.
    next_run: usize,
    /// The circuits that have been refuted.
    pub rounds: usize,
}

impl Cegis {
    /// Starts with the last `recalled` runs of `problem`.
    pub fn new<T: Template + 'static>(
        problem: &Problem<'_>,
        recalled: usize,
        make: impl FnOnce(&mut Cnf) -> T,
    ) -> Self {
        let mut cnf = Cnf::new();
        let template = Box::new(make(&mut cnf));
        let next_run = problem.runs.len().saturating_sub(recalled);
        Self { cnf, template, steps: FxHashMap::default(), next_run, rounds: 0 }
    }

    /// A winning circuit, or `None` if the template holds none.
    pub fn run(&mut self, problem: &mut Problem<'_>, effort: &Effort) -> Result<Option<Circuit>, Error> {
        loop {
            while let Some(run) = problem.runs.get(self.next_run) {
                self.require(problem, run, effort)?;
                self.next_run += 1;
            }
            if !self.cnf.solve(effort)? {
                return Ok(None);
            }
            let circuit = self.template.decode(&self.cnf);
            if problem.check(&circuit, effort)? {
                return Ok(Some(circuit));
            }
            self.rounds += 1;
        }
    }

    /// Requires the circuit to be right on `run`.
    fn require(&mut self, problem: &Problem<'_>, run: &Lasso, effort: &Effort) -> Result<(), Limit> {
        let fits = |condition: &&Condition| run.steps() * condition.len() <= effort.budget().memory() / BYTES_PER_VALUE;
        let condition = problem.condition.as_ref().filter(fits).ok_or(Limit::Memory)?;
        let mut state = vec![Lit::FALSE; self.template.latches()];
        let (mut outputs, mut at_loop_start) = (Vec::with_capacity(run.steps()), Vec::new());
        for time in 0..run.steps() {
            self.cnf.charge(effort)?;
            if time == run.loop_start() {
                at_loop_start.clone_from(&state);
            }
            let mut sources: Vec<Lit> = problem.letter(run, time).map(Lit::constant).collect();
            sources.extend(state);
            let mut values = self.step(sources, problem.used_inputs.len());
            state = values.split_off(problem.used_outputs.len());
            outputs.push(values);
        }
        let open = state.into_iter().zip(at_loop_start).fold(Lit::FALSE, |open, (end, start)| {
            let (rose, fell) = (self.cnf.both(end, !start), self.cnf.both(!end, start));
            let changed = self.cnf.either(rose, fell);
            self.cnf.either(open, changed)
        });
        let wins = condition.encode(&mut self.cnf, run, &outputs, open);
        self.cnf.require(wins);
        Ok(())
    }

    fn step(&mut self, sources: Vec<Lit>, inputs: usize) -> Vec<Lit> {
        if let Some(values) = self.steps.get(&sources) {
            return values.clone();
        }
        let unknown = (inputs..sources.len()).find(|&latch| !sources[latch].is_constant());
        let values = match unknown.filter(|_| self.template.is_tabulated()) {
            None => self.template.step(&mut self.cnf, &sources),
            Some(latch) => {
                let [low, high] = [Lit::FALSE, Lit::TRUE].map(|value| {
                    let mut sources = sources.clone();
                    sources[latch] = value;
                    self.step(sources, inputs)
                });
                low.into_iter().zip(high).map(|(low, high)| self.cnf.mux(sources[latch], high, low)).collect()
            }
        };
        self.steps.insert(sources, values.clone());
        values
    }
}
