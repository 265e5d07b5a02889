//! A harder condition that the winner still meets, for a simpler strategy.
//!
//! Each fairness condition with a premise nests the strategy one level deeper, so a dozen of them make it vast. Mostly the
//! winner can meet one side of each whatever the other does. It then wins even if the other side's colour always counts against it.

use latchwork_bdd::Bdd;
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::FxHashMap;

use super::graph::Game;
use super::phase::{Handicap, Phases};
use super::zielonka::Regions;
use crate::allowance::Allowance;
use crate::translate::term::Terms;

/// A strategy with at most this many nested turn counters is left as it is.
pub(crate) const MAX_COUNTERS: usize = 2;

/// Replaces `solved` by a solution with fewer colours, if its strategy would be deeply nested.
pub(crate) fn strengthen(
    game: &Game,
    terms: &mut Terms,
    solved: &mut Phases,
    allowance: &Allowance,
) -> Result<(), Limit> {
    let player = solved.winner();
    if nesting(solved) <= MAX_COUNTERS {
        return Ok(());
    }
    let (colours, mut conceded) = (solved.colours.clone(), Vec::<Bdd>::new());
    // Groups are halved, because a game with many colours conceded is quick to solve, even in vain.
    let mut groups = vec![&colours[..]];
    while let Some(group) = groups.pop().filter(|_| nesting(solved) > 1) {
        let handicap = Handicap { player, first_phase_only: false, conceded: [&conceded, group].concat() };
        let Some(other) = allowance.attempt(1, || Phases::solve(game, terms, solved.start, Some(handicap)))? else {
            break;
        };
        if other.winner() == player {
            *solved = other;
            conceded.extend_from_slice(group);
        } else if group.len() > 1 {
            groups.extend(group.chunks(group.len().div_ceil(2)));
        }
    }
    tracing::debug!(colours = colours.len(), conceded = conceded.len(), "strengthened the condition");
    Ok(())
}

/// How deeply the turn counters of the winner would nest.
pub(crate) fn nesting(solved: &Phases) -> usize {
    let (winner, mut known) = (solved.winner(), FxHashMap::default());
    solved.phases.values().map(|phase| counters(&phase.regions, winner, &mut known)).max().unwrap_or(0)
}

/// How deeply the turn counters of `player` would nest in `regions`.
fn counters(regions: &Regions, player: Player, known: &mut FxHashMap<*const Regions, usize>) -> usize {
    if let Some(&count) = known.get(&std::ptr::from_ref(regions)) {
        return count;
    }
    let cores =
        regions.dominions.iter().filter(|dominion| dominion.player == player).flat_map(|dominion| &dominion.core);
    let mut count = cores.map(|core| counters(core, player, known)).max().unwrap_or(0);
    for objective in regions.objectives.iter().filter(|_| regions.owner == player) {
        count = count.max(counters(&objective.otherwise, player, known) + usize::from(regions.objectives.len() > 1));
    }
    known.insert(regions, count);
    count
}
