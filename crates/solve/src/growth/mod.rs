//! Growth: solves a specification for a few clients, with a circuit that is the same for each, and builds the large one.
//!
//! [`family`] finds the small cases. The annealer looks for one pattern that wins them all, and makes it as small as it
//! can. If the large circuit then fails, a larger case joins the small ones, and the pattern is repaired for that.
//! Before that, [`rotation`] tries for cells that are too large to be found in this way.

mod family;
mod member;
mod rotation;
mod symmetry;

use std::sync::Arc;

use latchwork_budget::{Limit, with_stack};
use latchwork_game::Wanted;
use latchwork_spec::{Player, Spec};
use latchwork_verify::Native;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::family::Family;
use self::member::{Member, Role};
use crate::anneal::{Annealer, Copies, Pattern, PatternNetlist, SmallCase, Tap, Weights, Wire};
use crate::part::findings::Request;
use crate::part::subproblem::Subproblem;
use crate::{Engine, Error, Goal, Outcome, Part, Schedule};

/// The cases that a pattern has to win from the start, by their cells. With two cells, a ring has no direction.
const FIRST_CASES: [usize; 2] = [3, 4];
const MAX_CASE: usize = 9;
/// The walks take these in turn. None of them is the best for every specification.
const WEIGHTS: [Weights; 3] = [
    Weights { temperature: 0.9, distance: 30.0, failure: 3.0 },
    Weights { temperature: 1.1, distance: 100.0, failure: 10.0 },
    Weights { temperature: 1.0, distance: 50.0, failure: 10.0 },
];
/// The work of the first walk. Later ones grow with the work done.
const FIRST_WALK: u64 = 25_000;
/// The work for the game, and for one check, on a small case.
const GAME_WORK: u64 = 30_000;
const CHECK_WORK: u64 = 50_000;
/// Once there is an answer, the work for a smaller one: so much for each latch and gate, and so much at most.
const WORK_PER_NODE: u64 = 4_000;
const MAX_WORK_AFTER_ANSWER: u64 = 600_000;
/// The factor on its share while the large circuit is proved. One that wins the small cases is mostly right.
const PROVING_SHARE: u64 = 10;
/// It gives up after this much work.
const MAX_WORK: u64 = 60_000_000;
/// The stack for one node in one cell.
const BYTES_PER_NODE: usize = 512;

/// Builds the circuit for many clients from a pattern that it finds for a few. The specification needs a TLSF parameter
/// that sets the widths of its buses, or at least four clients that it treats alike.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth;

fn no_answer(cause: &str) -> Error {
    Error::NoAnswer(format!("growth has no answer: {cause}"))
}

impl Engine for Growth {
    fn name(&self) -> &str {
        "growth"
    }

    fn run(&self, part: &Part<'_>) -> Result<(), Error> {
        let (request, budget) = (&part.findings.request, part.budget());
        let family = Family::of(part.spec(), &request.whole, request.avoids_vacuity, budget);
        budget.check()?;
        let family = family.ok_or_else(|| no_answer("it finds no parameter or symmetry"))?;
        if part.findings.best().is_some_and(|best| !best.is_vacuous() && best.size() <= family.target.cells) {
            return Ok(());
        }
        let small = family.member(FIRST_CASES[0], budget).ok_or_else(|| no_answer("it finds no small case"))?;
        let player = match latchwork_game::solve(&small.spec, Wanted::First, &budget.with_work(GAME_WORK)) {
            Ok((winner, circuit)) => {
                // A counter-strategy often needs only a few of the clients.
                if winner == Player::Environment && part.findings.accepts(winner, circuit.size()) {
                    part.submit_without_reason(winner, &family.target.widened(&circuit, winner, &small))?;
                }
                part.findings.winner().unwrap_or(winner)
            }
            Err(_) if part.has_rivals() => return Err(no_answer("even the small case is hard")),
            Err(_) => Player::System,
        };
        if player == Player::System {
            rotation::submit(part, &small, &family.target)?;
        }
        Grower::new(part, &family, player, &small)?.run()?;
        part.conclude("growth finds no pattern")
    }

    fn schedule(&self, spec: &Spec, goal: Goal) -> Option<Schedule> {
        let after_answer = if goal == Goal::SmallCircuit { MAX_WORK_AFTER_ANSWER } else { 0 };
        let schedule = Schedule { share: 0.3, delay: 10_000, turn: 10_000, after_answer };
        (spec.signals().len() >= FIRST_CASES[0]).then_some(schedule)
    }
}

struct Grower<'a> {
    part: &'a Part<'a>,
    family: &'a Family,
    player: Player,
    buses: [Vec<&'a str>; 2],
    annealer: Annealer,
    /// One for each of the annealer's cases.
    subproblems: Vec<Arc<Subproblem>>,
}

impl<'a> Grower<'a> {
    fn new(part: &'a Part<'a>, family: &'a Family, player: Player, first: &Member) -> Result<Self, Error> {
        let annealer = Annealer { cases: Vec::new(), random: ChaCha8Rng::seed_from_u64(part.seed()), best: None };
        let mut grower =
            Self { part, family, player, buses: family.target.buses(player), annealer, subproblems: Vec::new() };
        grower.add_member(first)?;
        for &cells in FIRST_CASES[1..].iter().filter(|&&cells| cells <= family.target.cells) {
            grower.add_case(cells)?;
        }
        Ok(grower)
    }

    fn add_case(&mut self, cells: usize) -> Result<(), Error> {
        let (budget, is_small) = (self.part.budget(), cells <= MAX_CASE.min(self.family.target.cells));
        let member = is_small.then(|| self.family.member(cells, budget)).flatten();
        budget.check()?;
        self.add_member(&member.ok_or_else(|| no_answer("it has no further small case"))?)
    }

    fn add_member(&mut self, member: &Member) -> Result<(), Error> {
        let (layout, budget) = (member.layout(self.player, &self.buses), self.part.budget());
        self.annealer.cases.push(SmallCase::new(&member.spec, self.player, layout, &mut self.annealer.random, budget)?);
        let request = Request { progress: None, ..self.part.findings.request.clone() };
        // Small cases only guide the search, and an external checker would be far too slow for them.
        self.subproblems.push(Subproblem::new(&Native::default(), &member.spec, request)?);
        self.annealer.best = None;
        Ok(())
    }

    /// A pattern whose cells are the circuit for a single client.
    fn folded(&self) -> Option<Pattern> {
        let (budget, player) = (self.part.budget(), self.player);
        let single = self.family.member(1, budget)?;
        let solved = latchwork_game::solve(&single.spec, Wanted::Smallest, &budget.with_work(GAME_WORK));
        let (_, circuit) = solved.ok().filter(|&(winner, _)| winner == player)?;
        let (mut pattern, [read, driven], [reads, drives]) = (self.constant(), &self.buses, single.ports(player));
        let input =
            |(bus, _): &Role| read.binary_search(&bus.as_str()).map_or(Wire::FALSE, |bus| Tap::own(1 + bus).into());
        let inputs = Vec::from_iter(reads.iter().map(input));
        for ((bus, _), wire) in drives.iter().zip(pattern.embed(&circuit, &inputs, Copies::Each)) {
            pattern.outputs[driven.binary_search(&bus.as_str()).ok()?] = wire;
        }
        Some(pattern)
    }

    fn constant(&self) -> Pattern {
        Pattern::constant(self.buses[0].len(), self.buses[1].len())
    }

    fn run(&mut self) -> Result<(), Error> {
        let (part, player) = (self.part, self.player);
        // The proof of the whole, and the shrinker, need time too.
        let (budget, while_answered) = (part.budget(), part.budget().portion(0.3));
        let mut starts = vec![self.constant()];
        starts.extend(self.folded());
        let (mut submitted, mut unrepaired, mut last_gain) = (f32::INFINITY, None, u64::MAX);
        for round in 0_usize.. {
            budget.check()?;
            let best = part.findings.best().filter(|best| !best.is_vacuous());
            let is_over = best.is_some_and(|best| {
                while_answered.check().is_err() || budget.spent() > WORK_PER_NODE * best.size() as u64
            });
            let is_lost = part.findings.winner() == Some(player.opponent());
            let has_stalled = part.findings.is_answered() && budget.spent() / 2 > last_gain.saturating_add(FIRST_WALK);
            if is_over || has_stalled || is_lost || budget.spent() > MAX_WORK || self.buses[1].is_empty() {
                break;
            }
            let known = self.annealer.best.as_ref().map(|(pattern, _)| pattern.clone());
            let start = unrepaired.take().or(known.filter(|_| round % 2 == 1));
            let mut pattern = start.unwrap_or_else(|| starts[round / 2 % starts.len()].clone());
            let (work, weights) = (FIRST_WALK + budget.spent() / 4, WEIGHTS[round % WEIGHTS.len()]);
            self.annealer.walk(&mut pattern, weights, &budget.with_work(work), |case, circuit| {
                self.subproblems[case].part("growth", &budget.with_work(CHECK_WORK)).submit(player, circuit)
            })?;
            let Some((pattern, size)) = self.annealer.best.clone().filter(|&(_, size)| size < submitted) else {
                continue;
            };
            (submitted, last_gain) = (size, budget.spent());
            if !self.submit(&pattern)? {
                let largest = self.annealer.cases.last().map_or(0, |case| case.layout.cells);
                self.add_case(largest + 1)?;
                (submitted, unrepaired) = (f32::INFINITY, Some(pattern));
            }
        }
        Ok(())
    }

    /// Builds the large circuit. Returns whether there is nothing against it.
    fn submit(&self, pattern: &Pattern) -> Result<bool, Error> {
        let (layout, mut netlist) = (self.family.target.layout(self.player, &self.buses), PatternNetlist::default());
        let nodes = pattern.nodes.len() * layout.cells;
        self.part.budget().spend(nodes as u64 / 8)?;
        let Some(()) = with_stack(nodes * BYTES_PER_NODE, || netlist.build(pattern, &layout)) else { return Ok(false) };
        let circuit = netlist.circuit();
        tracing::debug!(
            cells = layout.cells,
            size = circuit.size(),
            work = self.part.budget().spent(),
            "grew a circuit"
        );
        if !self.part.findings.accepts(self.player, circuit.size()) {
            return Ok(true);
        }
        self.part.budget().scale_share(PROVING_SHARE);
        let outcome = self.part.submit_without_reason(self.player, &circuit);
        self.part.budget().scale_share(1);
        match outcome {
            Err(Error::Limit(Limit::Memory)) => Ok(true),
            outcome => Ok(matches!(outcome?, Outcome::Wins)),
        }
    }
}
