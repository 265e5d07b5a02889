//! Complete LTL synthesis by solving a symbolic game.
//!
//! ```
//! use latchwork_budget::Budget;
//! use latchwork_spec::{Player, Spec};
//!
//! let arbiter = "G !(g0 & g1) & G (r0 -> F g0) & G (r1 -> F g1)";
//! let spec = Spec::from_formula(arbiter, ["r0", "r1"], ["g0", "g1"])?;
//! let (winner, circuit) = latchwork_game::solve(&spec, &Budget::unlimited())?;
//!
//! // One latch that toggles grants each in turn.
//! assert_eq!((winner, circuit.size()), (Player::System, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules follow the pipeline:
//!
//! | Step | Modules |
//! |---|---|
//! | Remove signals, split into parts | `simplify` |
//! | Translate a part to latches and a winning condition | `order`, `import`, `term`, `normal`, `monitor`, `arena` |
//! | Solve the game | `phase`, `zielonka`, `game` |
//! | Turn the solution into a small circuit | `search`, `extract`, `realise`, `gates`, `machine`, `merge` |

mod arena;
mod effort;
mod encoding;
mod extract;
mod game;
mod gates;
mod graph;
mod import;
mod interval;
mod machine;
mod merge;
mod monitor;
mod normal;
mod order;
mod part;
mod phase;
mod reach;
mod realise;
mod search;
mod simplify;
mod strategy;
mod term;
mod zielonka;

use latchwork_aiger::{Builder, Circuit, Lit};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Op, Signal};
use latchwork_spec::{Player, Spec};

use crate::part::{Fragment, Part};
use crate::simplify::{Simplified, as_literal, parts, simplify};

/// Translation and solving recurse over formulas and conditions. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 64 << 20;

/// Who wins `spec`.
pub fn winner(spec: &Spec, budget: &Budget) -> Result<Player, Limit> {
    on_deep_stack(|| Ok(Outcome::new(spec, budget)?.winner))
}

/// Who wins `spec`, and a circuit with which it does.
///
/// The circuit has no names: its inputs are `spec.reads(player)` and its outputs `spec.drives(player)`. It is Moore
/// if the player moves first.
pub fn solve(spec: &Spec, budget: &Budget) -> Result<(Player, Circuit), Limit> {
    solve_for(spec, Wanted::Smallest, budget)
}

/// Which of the winner's circuits is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The first, as evidence for the verdict.
    First,
    /// The smallest of several.
    Smallest,
}

/// Like [`solve`], with a choice of circuit.
pub fn solve_for(spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<(Player, Circuit), Limit> {
    on_deep_stack(|| {
        let Outcome { winner, games, pinned } = Outcome::new(spec, budget)?;

        let fragments =
            games.into_iter().map(|game| game.fragment(spec, wanted, budget)).collect::<Result<Vec<_>, _>>()?;
        Ok((winner, assemble(spec, winner, &fragments, &pinned)))
    })
}

fn on_deep_stack<T: Send>(task: impl FnOnce() -> Result<T, Limit> + Send) -> Result<T, Limit> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, task);
        thread.map_err(|_| Limit::Memory)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Outcome {
    winner: Player,
    /// All parts if the system wins, and else one that it loses.
    games: Vec<Part>,
    pinned: Vec<(Signal, Formula)>,
}

impl Outcome {
    fn new(spec: &Spec, budget: &Budget) -> Result<Self, Limit> {
        let Simplified { formula, pinned } = simplify(spec, budget)?;
        let mut games = Vec::new();
        for part in parts(spec, &formula) {
            let game = Part::solve(spec, part, budget)?;
            if game.winner() == Player::Environment {
                return Ok(Self { winner: Player::Environment, games: vec![game], pinned });
            }
            games.push(game);
        }
        Ok(Self { winner: Player::System, games, pinned })
    }
}

/// One circuit from those of the parts. Signals that nothing drives stay low.
fn assemble(spec: &Spec, winner: Player, fragments: &[Fragment], pinned: &[(Signal, Formula)]) -> Circuit {
    let mut builder = Builder::new(spec.reads(winner).len());
    let mut values = vec![Lit::FALSE; spec.signals().len()];
    spec.reads(winner).enumerate().for_each(|(at, signal)| values[signal] = builder.input(at));
    for Fragment { circuit, reads, drives } in fragments {
        let inputs: Vec<Lit> = reads.iter().map(|signal| values[signal.index()]).collect();
        drives.iter().zip(builder.embed(circuit, &inputs)).for_each(|(signal, lit)| values[signal.index()] = lit);
    }
    for (signal, value) in pinned.iter().rev().filter(|(signal, _)| spec.drives(winner).contains(&signal.index())) {
        values[signal.index()] = match as_literal(value) {
            Some((source, sign)) => values[source.index()].negated_if(!sign),
            None => Lit::constant(value.op() == Op::Constant(true)),
        };
    }
    builder.finish(&values[spec.drives(winner)]).cleaned()
}
