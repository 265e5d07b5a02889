//! Repair of near misses.
//!
//! A wrong circuit's counterexample names a property, and so the outputs at fault. Some wires that lead to those are left
//! open, a spare gate and perhaps a spare latch are put at hand, and SAT fills the wires in so that the circuit is right
//! on the counterexamples of all candidates, and then on those that the checker adds.

use latchwork_aiger::{Circuit, Lit};
use latchwork_spec::Player;
use latchwork_verify::{Prepared, Verdict, Violation};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cegis::{Cegis, Problem, Sketch};
use crate::edit::{starting_low, wires};
use crate::{Effort, Engine, Error, Solution};

/// The work for one window.
const WINDOW_WORK: u64 = 4_000;
/// The most wires that are opened beside the outputs at fault.
const EXTRA_WIRES: usize = 5;
/// The counterexamples that a window starts with.
const RECALLED: usize = 3;

/// The first of `candidates` that wins, or else a winning circuit that differs little from one of them.
///
/// Fails with [`Error::Limit`] once `effort` is spent. Earlier candidates get more of it.
pub fn repair(
    prepared: &dyn Prepared,
    candidates: &[(Player, Circuit)],
    effort: &Effort,
    seed: u64,
) -> Result<Solution, Error> {
    let mut problems = [Player::Environment, Player::System].map(|player| Problem::new(prepared, player));
    let mut misses = Vec::new();
    for (player, circuit) in candidates {
        let problem = &mut problems[usize::from(*player == Player::System)];
        let property = match prepared.check(circuit, *player, effort.budget())? {
            Verdict::Holds => return Ok(Solution::proved(*player, circuit.clone(), Engine::Model)),
            Verdict::Violated(Violation::Trace(counterexample)) => {
                problem.runs.insert(0, counterexample.lasso);
                counterexample.property
            }
            Verdict::Violated(Violation::NotMoore { .. }) => None,
            Verdict::Unknown(limit) => return Err(limit.into()),
        };
        let named = property.map(|property| property.formula.signals());
        let driven = prepared.spec().drives(*player).zip(&problem.used_outputs).enumerate();
        let is_named = |signal| named.as_ref().is_none_or(|named| named.iter().any(|named| named.index() == signal));
        let blamed = driven.filter(|&(_, (signal, &used))| used && is_named(signal)).map(|(output, _)| output);
        misses.push((*player, starting_low(circuit), Vec::from_iter(blamed)));
    }
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let ranks = Vec::from_iter(0..misses.len());
    while let Ok(&rank) = ranks.choose_weighted(&mut random, |&rank| 1. / (1 + rank) as f32) {
        effort.spend(50)?;
        let (player, circuit, blamed) = &misses[rank];
        let problem = &mut problems[usize::from(*player == Player::System)];
        let spare_latches = usize::from(random.random_bool(0.4));
        let options = window(problem, circuit, blamed, spare_latches, &mut random);
        let (latches, gates) = (circuit.latches().len() + spare_latches, circuit.gates().len() + 1);
        let mut cegis = Cegis::new(problem, RECALLED, |cnf| Sketch::new(cnf, problem, latches, gates, options));
        match cegis.run(problem, &effort.slice(WINDOW_WORK)) {
            Ok(Some(circuit)) => return Ok(Solution::proved(*player, circuit.cleaned(), Engine::Model)),
            Ok(None) | Err(Error::Limit(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Err(Error::NoProposal("it has no candidate".into()))
}

/// The options for each wire of `circuit`, with one more gate after its own and `spare_latches` more latches.
fn window(
    problem: &Problem,
    circuit: &Circuit,
    blamed: &[usize],
    spare_latches: usize,
    random: &mut ChaCha8Rng,
) -> Vec<Vec<Lit>> {
    let (lits, first_gate, first_root) = (wires(circuit), circuit.gate_lit(0).var(), 2 * circuit.gates().len());
    let first_next = first_root + circuit.outputs().len();
    let cone = circuit.cone(blamed.iter().map(|&output| circuit.outputs()[output]));
    let is_upstream = |&wire: &usize| match wire.checked_sub(first_next) {
        Some(latch) => cone[circuit.latch_lit(latch).var()],
        None => wire
            .checked_sub(first_root)
            .map_or_else(|| cone[first_gate + wire / 2], |output| problem.used_outputs[output]),
    };
    let mut open: Vec<usize> = (0..lits.len()).filter(is_upstream).collect();
    open.shuffle(random);
    open.truncate(random.random_range(1..=EXTRA_WIRES));
    open.extend(blamed.iter().map(|output| first_root + output));

    let below = |gate: usize| Sketch::literals(problem, first_gate + spare_latches + gate);
    let of_wire = |wire: usize| match open.contains(&wire) {
        true => below(if wire < first_root { wire / 2 } else { circuit.gates().len() + 1 }),
        false => vec![Lit(lits[wire].0 + if lits[wire].var() < first_gate { 0 } else { 2 * spare_latches as u32 })],
    };
    let spare_gate = std::iter::repeat_n(below(circuit.gates().len()), 2);
    let spare_nexts = std::iter::repeat_n(below(circuit.gates().len() + 1), spare_latches);
    (0..first_root)
        .map(of_wire)
        .chain(spare_gate)
        .chain((first_root..lits.len()).map(of_wire))
        .chain(spare_nexts)
        .collect()
}
