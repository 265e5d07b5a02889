//! A chain in which each new guarantee refutes the controller so far.
//!
//! Most random guarantees leave the smallest controller as it is, and one check finds that out. Only the others go to
//! the teacher, so the circuits grow from one specification to the next.

use std::sync::Arc;

use latchwork_aiger::{Builder, Lit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Parts, Player, Semantics, Spec};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::grammar::weighted;
use crate::labelled::{Labelled, wins, within_limits};
use crate::pool::numbered_signals;
use crate::style::{ChainSettings, PatternSource};
use crate::{Error, Teacher};

/// How often a chain ends once its controller has each of these sizes. Large labels cost far more than small ones.
const FINAL_SIZES: [(u32, usize); 5] = [(30, 1), (30, 2), (25, 4), (12, 7), (3, 25)];
/// The guarantees that one chain draws.
const DRAWS: usize = 40;
const MAX_PROPERTIES: usize = 24;
/// The probabilities that a specification is written if its circuit has size 0: for a controller, and for a
/// counter-strategy. Nearly all unrealizable ones are of that kind.
const TRIVIAL: [f64; 2] = [0.12, 0.04];
/// The probability that assumptions are tried on an unrealizable specification, and the most that a chain has.
const ASSUMING: f64 = 0.15;
const MAX_ASSUMPTIONS: usize = 3;
/// The probability that the controller has to be Moore, so that it is a counter-strategy for a Mealy specification.
const DUAL: f64 = 0.08;

/// The labelled specifications of one chain.
pub fn chain(
    patterns: &PatternSource,
    settings: &ChainSettings,
    teacher: &dyn Teacher,
    random: &mut impl Rng,
) -> Result<Vec<Labelled>, Error> {
    let (is_dual, final_size) = (random.random_bool(DUAL), weighted(&FINAL_SIZES, random));
    let semantics = if is_dual { Semantics::Moore } else { settings.semantics };
    let spec = Spec::new(Arc::new(numbered_signals(settings.width)), settings.width, Parts::default())?;
    let circuit = Builder::new(settings.width).finish(&vec![Lit::FALSE; settings.width]);
    let mut known = Labelled { spec: spec.with_semantics(semantics), player: Player::System, circuit };
    let (mut all, mut accepted) = (Vec::new(), 0);
    for _ in 0..DRAWS {
        let guarantees = settings.instances(&patterns.guarantee(settings, random), &settings.preferred, random);
        let mut spec = extended(&known.spec, Vec::new(), guarantees)?;
        if spec.properties().count() > MAX_PROPERTIES {
            break;
        } else if wins(&spec, Player::System, &known.circuit)? {
            if accepted > 0 && random.random_bool(patterns.idle_share()) {
                known.spec = spec;
            }
            continue;
        }
        let mut last = None;
        let Some(mut winner) = within_limits(teacher.winner(&spec, &mut last))? else { continue };
        if winner == Player::Environment {
            let is_trivial = last.as_ref().is_some_and(|last| last.circuit.size() == 0);
            if (!is_trivial || random.random_bool(TRIVIAL[1])) && !is_dual {
                all.extend(within_limits(teacher.solve(&spec))?.map(|solution| Labelled::new(&spec, &solution)));
            }
            if spec.assumptions().len() < MAX_ASSUMPTIONS && random.random_bool(ASSUMING) {
                let used = spec.formula().signals();
                let Some(pattern) = patterns.assumption(random) else { continue };
                spec = extended(&spec, settings.instances(&pattern, &used, random), Vec::new())?;
                winner = within_limits(teacher.winner(&spec, &mut last))?.unwrap_or(winner);
            }
        }
        if winner == Player::Environment {
            continue;
        }
        let Some(solution) = within_limits(teacher.solve(&spec))? else { break };
        (known, accepted) = (Labelled::new(&spec, &solution), accepted + 1);
        if known.circuit.size() > 0 || random.random_bool(TRIVIAL[0]) {
            all.extend(if is_dual { dual(&known, random)? } else { Some(known.clone()) });
        }
        if known.circuit.size() >= final_size || accepted == settings.length {
            break;
        }
    }
    Ok(all)
}

fn extended(spec: &Spec, assumptions: Vec<Formula>, guarantees: Vec<Formula>) -> Result<Spec, Error> {
    let lists = spec.two_lists();
    let parts = Parts::new(lists.0.into_iter().chain(assumptions), lists.1.into_iter().chain(guarantees));
    Ok(spec.with_parts(Parts { semantics: spec.semantics(), ..parts })?)
}

/// The negation of a Moore specification with the players exchanged, for which the controller is a counter-strategy.
/// Large counter-strategies hardly ever arise otherwise.
fn dual(Labelled { spec, circuit, .. }: &Labelled, random: &mut impl Rng) -> Result<Option<Labelled>, Error> {
    let width = spec.inputs().len();
    let exchanged = |formula: Formula| {
        formula.substitute(|signal| Formula::atom(Signal(((signal.index() + width) % (2 * width)) as u32)))
    };
    let (assumptions, mut guarantees) = spec.two_lists();
    guarantees.shuffle(random);
    // `!(A -> G & g)` is `A & (G -> !g)`, and the last implication is that of a specification if there is no `A`.
    let kept = if assumptions.is_empty() { guarantees.len() - 1 } else { 0 };
    let broken = !Formula::all(guarantees.split_off(kept));
    let parts =
        Parts::new(guarantees.into_iter().map(exchanged), assumptions.into_iter().chain([broken]).map(exchanged));
    let (spec, player) = (spec.with_parts(parts)?, Player::Environment);
    Ok(wins(&spec, player, circuit)?.then(|| Labelled { spec, player, circuit: circuit.clone() }))
}
