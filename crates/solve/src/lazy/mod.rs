//! Counterexample-guided refinement of the guarantees.
//!
//! The game is played on [approximations](approximate) of the guarantees. Whenever the checker refutes the winner's circuit,
//! the guarantees that the counterexample shows to be misrepresented move on to their next approximation, and at last to
//! themselves. A second pass starts without any guarantee, which finds the few that conflict and skips those that are met anyway.

mod approximate;

use latchwork_budget::with_stack;
use latchwork_game::Wanted;
use latchwork_ltl::{Formula, Op, Signal};
use latchwork_spec::{Parts, Place, Player, Property, Spec};
use latchwork_verify::Violation;
use rustc_hash::FxHashSet;

use self::approximate::approximations;
use crate::{Engine, Error, Goal, Outcome, Part, Schedule};

/// A circuit of this size or less is not worth a second game.
const SMALL_SIZE: usize = 40;
/// Beside other engines, leaving guarantees out is only worth it while each game takes less work than this.
const SPARSE_WORK: u64 = 40_000;
const MAX_SIZE: usize = 200_000;
const STACK_BYTES: usize = 16 << 20;

/// The game engine on simpler guarantees, which it refines until the checker accepts the circuit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lazy;

/// A conjunct of a guarantee or of an unconditional property.
#[derive(Clone)]
struct Guarantee {
    place: Place,
    is_unconditional: bool,
    /// The approximations that are left, the present one last.
    untried: Vec<Formula>,
}

fn guarantees(spec: &Spec) -> Vec<Guarantee> {
    let lists = [(spec.unconditional(), true), (spec.guarantees(), false)];
    let properties =
        lists.into_iter().flat_map(|(list, is_unconditional)| list.iter().map(move |each| (each, is_unconditional)));
    let conjuncts = properties.flat_map(|(Property { formula, place }, is_unconditional)| {
        formula.shallow_conjuncts().into_iter().map(move |conjunct| {
            let untried = approximations(&conjunct).into_iter().rev().collect();
            Guarantee { place: *place, is_unconditional, untried }
        })
    });
    with_stack(STACK_BYTES, || conjuncts.collect())
}

fn approximated(spec: &Spec, guarantees: &[Guarantee]) -> Result<Spec, Error> {
    let listed = |is_unconditional: bool| {
        let own = guarantees.iter().filter(|each| each.is_unconditional == is_unconditional);
        let properties =
            own.filter_map(|each| Some(Property { formula: each.untried.last()?.clone(), place: each.place }));
        properties.filter(|property| property.formula.op() != Op::Constant(true)).collect()
    };
    let parts = Parts { unconditional: listed(true), guarantees: listed(false), ..spec.parts().clone() };
    spec.with_parts(parts).map_err(|error| Error::NoAnswer(format!("the guarantees cannot be approximated: {error}")))
}

fn is_needed(part: &Part<'_>) -> bool {
    part.findings.best().is_none_or(|best| best.size() > SMALL_SIZE)
}

/// Goes on until a circuit wins, or until the guarantees are exact and the game engine is left to solve them.
///
/// Each game may take `work`.
fn refine(part: &Part<'_>, mut guarantees: Vec<Guarantee>, work: u64) -> Result<(), Error> {
    let budget = part.budget();
    while is_needed(part) && (guarantees.iter().any(|each| each.untried.len() > 1) || !part.has_rivals()) {
        let (player, circuit) =
            latchwork_game::solve(&approximated(part.spec(), &guarantees)?, Wanted::First, &budget.with_work(work))?;
        tracing::debug!(?player, size = circuit.size(), work = budget.spent(), "solved an approximation");
        let Outcome::Loses(Some(Violation::Trace(run))) = part.submit(player, &circuit)? else { break };
        let (mut misleading, wanted) = (FxHashSet::default(), player == Player::System);
        for Guarantee { untried, .. } in &guarantees {
            if let [exact, .., present] = &untried[..] {
                budget.spend(1 + (exact.size() * run.lasso.steps()) as u64 / 256)?;
                if run.lasso.satisfies(present) == wanted && run.lasso.satisfies(exact) != wanted {
                    misleading.insert((exact.clone(), present.clone()));
                }
            }
        }
        if misleading.is_empty() {
            break;
        }
        // What has misled for one client will for the others, unless the guarantee was simply left out.
        let shapes = FxHashSet::from_iter(
            misleading.iter().map(|(_, formula)| formula).filter(|formula| formula.signal_count() > 0).map(shape),
        );
        for Guarantee { untried, .. } in guarantees.iter_mut().filter(|each| each.untried.len() > 1) {
            let exact = untried[0].clone();
            untried
                .pop_if(|present| misleading.contains(&(exact, present.clone())) || shapes.contains(&shape(present)));
        }
    }
    Ok(())
}

/// `formula` with all signals made one.
fn shape(formula: &Formula) -> Formula {
    formula.substitute(|_| Formula::atom(Signal(0)))
}

impl Engine for Lazy {
    fn name(&self) -> &str {
        "lazy"
    }

    fn run(&self, part: &Part<'_>) -> Result<(), Error> {
        if is_needed(part) {
            part.budget().spend(part.spec().size() as u64 / 2)?;
            let all = guarantees(part.spec());
            refine(part, all.clone(), u64::MAX)?;
            if !part.findings.is_answered() {
                let absent = |each: Guarantee| Guarantee {
                    untried: [each.untried, vec![Formula::constant(true)]].concat(),
                    ..each
                };
                let work = if part.has_rivals() { SPARSE_WORK } else { u64::MAX };
                refine(part, all.into_iter().map(absent).collect(), work)?;
            }
        }
        part.conclude("no approximation of the guarantees helps")
    }

    fn schedule(&self, spec: &Spec, goal: Goal) -> Option<Schedule> {
        let after_answer = if goal == Goal::SmallCircuit { 150_000 } else { 0 };
        (spec.size() <= MAX_SIZE).then_some(Schedule { share: 0.15, delay: 30_000, turn: 10_000, after_answer })
    }
}
