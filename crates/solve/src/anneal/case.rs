//! One specification that a pattern has to meet, with the runs on which it is tried before the checker is asked.

use std::ops::Range;

use latchwork_aiger::{Builder, Circuit, Lit, Simulator};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Lasso, Op};
use latchwork_spec::{Player, Spec};
use rand::Rng;

use super::netlist::{PatternNetlist, Pinout};
use super::objective::Penalty;
use super::pattern::Pattern;
use super::runs::RunSet;
use crate::cegis::Condition;
use crate::rules::{Demanded, Policy, Timing};

/// Larger conditions take too long to evaluate.
const MAX_NODES: usize = 3_000;
/// Longer counterexamples are not kept.
const MAX_STEPS: usize = 300;
const MAX_BATCHES: usize = 6;
/// The runs of a batch that counterexamples replace before another batch is begun.
const REPLACED_RUNS: usize = 40;

pub struct SmallCase {
    pub layout: Pinout,
    pub netlist: PatternNetlist,
    objective: Penalty,
    batches: Vec<RunSet>,
    reads: Range<usize>,
    drives: Range<usize>,
    /// Corrects stimuli so that they keep the assumptions, since a run that breaks them shows nothing. It reads the
    /// stimuli and then the player's outputs.
    opponent: Option<Circuit>,
    assumed: Formula,
    /// Whether the corrections depend on the player's outputs.
    reacts: bool,
    words: Vec<u64>,
    /// The word operations since they were last taken.
    pub operations: usize,
}

/// The assumptions of `spec`, and the conditions of those guarantees that are implications.
fn assumed(spec: &Spec) -> Vec<Formula> {
    let mut assumed = Vec::from_iter(spec.premises().map(|property| property.formula.clone()));
    let mut stack = Vec::from_iter(spec.guarantees().iter().map(|property| &property.formula));
    while let Some(formula) = stack.pop() {
        match (formula.op(), formula.operands()) {
            (Op::Implies, [condition, rest]) => {
                assumed.extend((!condition.is_propositional()).then(|| condition.clone()));
                stack.push(rest);
            }
            (Op::And, operands) => stack.extend(operands),
            _ => {}
        }
    }
    assumed
}

fn opponent(spec: &Spec, assumed: &Formula, budget: &Budget) -> Result<Circuit, Limit> {
    let (mut builder, inputs) = (Builder::new(spec.signals().len()), spec.inputs().len());
    let signals = Vec::from_iter((0..spec.signals().len()).map(|signal| builder.input(signal)));
    let demanded = Demanded::new(spec, Player::Environment, [assumed], Timing::Safety, budget)?;
    let corrected = demanded.embed(&mut builder, &signals[inputs..], &|input| Policy::Prefer(signals[input]));
    Ok(builder.finish(&corrected).cleaned())
}

impl SmallCase {
    pub fn new(
        spec: &Spec,
        player: Player,
        layout: Pinout,
        random: &mut impl Rng,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        budget.spend(50 + spec.size().min(1 << 20) as u64 / 2)?;
        let condition = Condition::new(spec, player).filter(|each| each.len() <= MAX_NODES).ok_or(Limit::Memory)?;
        let assumed = Formula::all(if player == Player::System { assumed(spec) } else { Vec::new() });
        let opponent = (assumed != Formula::constant(true)).then(|| opponent(spec, &assumed, budget)).transpose()?;
        let (reads, drives, signals) = (spec.reads(player), spec.drives(player), spec.signals().len());
        let reacts = opponent.as_ref().is_some_and(|circuit| {
            circuit.cone(circuit.outputs().iter().copied())[1..][drives.clone()].contains(&true)
        });
        let objective =
            Penalty::new(&condition, signals, if reacts { 0..signals } else { drives.clone() }).ok_or(Limit::Memory)?;
        let (netlist, batches, words) = Default::default();
        let mut case = Self {
            layout,
            netlist,
            assumed,
            objective,
            batches,
            reads,
            drives,
            opponent,
            reacts,
            words,
            operations: 0,
        };
        // A token that visits each cell in turn then closes the loop.
        let cells = case.layout.cells;
        case.add_batch(5 + cells, 10_usize.next_multiple_of(cells), random);
        Ok(case)
    }

    fn add_batch(&mut self, stem: usize, cycle: usize, random: &mut impl Rng) {
        self.batches.push(RunSet::random(stem, cycle, self.reads.clone(), self.objective.columns(), random));
        self.refresh(self.batches.len() - 1);
    }

    /// Computes what does not depend on the circuit.
    fn refresh(&mut self, batch: usize) {
        let (runs, width) = (&mut self.batches[batch], self.reads.len());
        let mut opponent = self.opponent.as_ref().filter(|_| !self.reacts).map(Simulator::new);
        let mut signals = vec![0; width + self.drives.len()];
        for step in 0..runs.steps {
            let stimuli = &mut runs.stimuli[step * width..][..width];
            if let Some(opponent) = &mut opponent {
                signals[..width].copy_from_slice(stimuli);
                let corrected = stimuli.iter_mut().zip(opponent.step(&signals));
                corrected.for_each(|(word, new)| *word ^= (*word ^ new) & runs.corrected);
            }
            for (signal, &word) in self.reads.clone().zip(&*stimuli) {
                set(&mut runs.columns, runs.steps, signal, step, word);
            }
        }
        self.objective.evaluate(runs, false, 0);
        self.operations += 2 * runs.columns.len();
    }

    /// Keeps a run on which a circuit has failed.
    pub fn add_counterexample(&mut self, run: &Lasso, random: &mut impl Rng) {
        let has_room = |runs: &RunSet| runs.fits(run) && runs.replaced < REPLACED_RUNS;
        if !self.batches.iter().any(has_room) && self.batches.len() < MAX_BATCHES && run.steps() <= MAX_STEPS {
            let steps = self.batches[0].steps.max(run.steps() * 3 / 2 + 2);
            let cycle = (steps / 2).next_multiple_of(self.layout.cells);
            self.add_batch(steps.div_ceil(2), cycle, random);
        }
        let fitting = self.batches.iter().enumerate().filter(|(_, runs)| runs.fits(run));
        if let Some((batch, _)) = fitting.min_by_key(|(_, runs)| runs.replaced / REPLACED_RUNS) {
            self.batches[batch].insert(run, run.satisfies(&self.assumed));
            self.refresh(batch);
        }
    }

    /// The runs of `batch` on which the netlist fails.
    fn failures(&mut self, batch: usize) -> u64 {
        let (runs, width, first_output) = (&mut self.batches[batch], self.reads.len(), self.drives.start);
        let (steps, columns) = (runs.steps, &mut runs.columns);
        self.netlist.reset(&mut self.words);
        let mark = |netlist: &PatternNetlist, words: &mut [u64], step: usize| {
            runs.loops.iter().filter(|&&(start, _)| start == step).for_each(|&(_, lanes)| netlist.mark(words, lanes));
        };
        if let Some(opponent) = self.opponent.as_ref().filter(|_| self.reacts) {
            let (mut words, signals) = (vec![0; opponent.var_count()], opponent.input_count());
            let mut nexts = vec![0; opponent.latches().len()];
            for step in 0..steps {
                mark(&self.netlist, &mut self.words, step);
                words[1..=width].copy_from_slice(&runs.stimuli[step * width..][..width]);
                opponent.evaluate(&mut words);
                let input = |(signal, corrected): (usize, &Lit)| {
                    corrected.word(&words) & runs.corrected | words[1 + signal] & !runs.corrected
                };
                let inputs = opponent.outputs().iter().enumerate().map(input);
                inputs.clone().enumerate().for_each(|(signal, word)| set(columns, steps, signal, step, word));
                self.netlist
                    .step(&mut self.words, inputs, |output, word| set(columns, steps, width + output, step, word));
                (width..signals).for_each(|signal| words[1 + signal] = columns[2 * signal * steps + step]);
                opponent.evaluate(&mut words);
                nexts.iter_mut().zip(opponent.latches()).for_each(|(word, latch)| *word = latch.next.word(&words));
                words[1 + signals..][..nexts.len()].copy_from_slice(&nexts);
            }
            self.operations += 6 * steps * opponent.var_count();
        } else {
            for step in 0..steps {
                mark(&self.netlist, &mut self.words, step);
                let inputs = runs.stimuli[step * width..][..width].iter().copied();
                self.netlist.step(&mut self.words, inputs, |output, word| {
                    set(columns, steps, first_output + output, step, word)
                });
            }
        }
        self.operations += columns.len() + 2 * steps * self.words.len();
        self.objective.evaluate(runs, true, self.netlist.unlike_mark(&self.words)) & runs.trusted
    }

    /// How far the netlist is from winning all runs, which is 0 if it does. `None` if that is more than `limit`.
    pub fn distance(&mut self, limit: f32) -> Option<f32> {
        let mut total = 0.0;
        for batch in 0..self.batches.len() {
            let failed = self.failures(batch);
            if failed != 0 {
                for distance in self.objective.distances(&self.batches[batch], failed) {
                    total += distance / self.layout.cells as f32;
                    (total <= limit).then_some(())?;
                }
            }
        }
        Some(total)
    }

    /// Leaves out the runs on which `pattern`, which is proved, seems to fail.
    pub fn trust(&mut self, pattern: &Pattern) {
        if self.netlist.build(pattern, &self.layout).is_some() {
            for batch in 0..self.batches.len() {
                let failed = self.failures(batch);
                self.batches[batch].trusted &= !failed;
            }
        }
    }
}

fn set(columns: &mut [u64], steps: usize, signal: usize, step: usize, word: u64) {
    columns[2 * signal * steps + step] = word;
    columns[(2 * signal + 1) * steps + step] = !word;
}
