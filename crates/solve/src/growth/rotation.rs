//! Growth by a stronger specification: a rule that the small case can keep is added for the large one.
//!
//! The rule is that a bus passes its high bit only to the next cell. It leaves the game few choices, so that the
//! strategy needs no memory for whose turn it is, and comes out as a ring of latches.

use latchwork_game::Wanted;
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{List, Player, Property, Spec};

use super::GAME_WORK;
use super::member::Member;
use crate::{Error, Part};

/// The annealer is the faster way to cells of up to this many latches and gates.
const ANNEALED_CELL: usize = 4;
/// The work for the large game.
const TARGET_WORK: u64 = 400_000;

/// The specification of `member` with the rule for `bus`, if each cell has a bit of that.
fn rotating(member: &Member, bus: &str) -> Option<Spec> {
    let bit = |cell: usize| {
        let signal = member.roles.iter().position(|(own, place)| own == bus && *place == Some(cell % member.cells))?;
        Some(Formula::atom(Signal(signal as u32)))
    };
    let rules = (0..member.cells).map(|cell| Some(bit(cell)?.implies((bit(cell)? | bit(cell + 1)?).next()).globally()));
    let mut parts = member.spec.parts().clone();
    parts.guarantees.extend(Property::listed(List::Guarantees, rules.collect::<Option<Vec<_>>>()?));
    member.spec.with_parts(parts).ok()
}

/// Submits a controller for `target` in which a bus rotates, if `small` has one.
pub(super) fn submit(part: &Part<'_>, small: &Member, target: &Member) -> Result<(), Error> {
    let budget = part.budget();
    let controller = |member: &Member, bus: &str, wanted: Wanted, work: u64| {
        let (winner, circuit) = latchwork_game::solve(&rotating(member, bus)?, wanted, &budget.with_work(work)).ok()?;
        (winner == Player::System).then_some(circuit)
    };
    let [_, buses] = target.buses(Player::System);
    for bus in buses {
        let is_promising = |size: usize| {
            size > ANNEALED_CELL * small.cells
                && part.findings.accepts(Player::System, size / small.cells * target.cells)
        };
        if controller(small, bus, Wanted::First, GAME_WORK).is_some_and(|circuit| is_promising(circuit.size()))
            && let Some(circuit) = controller(target, bus, Wanted::Smallest, TARGET_WORK)
            && part.findings.accepts(Player::System, circuit.size())
        {
            tracing::debug!(bus, size = circuit.size(), "solved the game with a rotating bus");
            part.hint_latch_order(Player::System, &circuit);
            part.submit_without_reason(Player::System, &circuit)?;
        }
    }
    Ok(budget.check()?)
}
