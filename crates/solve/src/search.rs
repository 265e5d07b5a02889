//! The search for a smallest circuit.
//!
//! Each player climbs through the sizes, and through the ways of splitting a size into latches and gates. The two
//! take turns until one of them has any winning circuit.

use latchwork_aiger::Circuit;
use latchwork_budget::Limit;
use latchwork_spec::Player;
use latchwork_verify::Prepared;

use crate::cegis::{Cegis, Problem, Sketch, Table};
use crate::{Effort, Engine, Error, Solution};

/// The work of a player's first turn. Later turns grow with the work done.
const FIRST_TURN: u64 = 500;
/// Tables are tried for this many latches at most, and given up after this many refuted circuits.
const TABLE_LATCHES: usize = 3;
const TABLE_ROUNDS: usize = 150;
/// The earlier counterexamples that a new template starts with.
const RECALLED: usize = 8;

/// A search that can be interrupted, told of circuits found elsewhere, and taken up again.
pub struct Search<'a> {
    prepared: &'a dyn Prepared,
    climbs: Vec<Climb<'a>>,
    best: Option<Solution>,
}

impl<'a> Search<'a> {
    /// A search for a controller and for a counter-strategy.
    pub fn new(prepared: &'a dyn Prepared) -> Self {
        let climbs = [Player::System, Player::Environment].map(Climb::new);
        Self { prepared, climbs: climbs.into(), best: None }
    }

    pub(crate) fn prepared(&self) -> &'a dyn Prepared {
        self.prepared
    }

    /// Takes note of a solution, which wins over an earlier one only if it is smaller.
    pub fn offer(&mut self, solution: Solution) {
        self.climbs.retain(|climb| climb.player == solution.player);
        if self.best.as_ref().is_none_or(|best| solution.circuit.size() < best.circuit.size()) {
            self.best = Some(solution);
        }
    }

    /// The smallest solution so far.
    pub fn best(&self) -> Option<&Solution> {
        self.best.as_ref()
    }

    /// Goes on until a solution is proved smallest.
    pub fn run(&mut self, effort: &Effort) -> Result<Solution, Error> {
        loop {
            if let Some(best) = &mut self.best {
                best.smallest |= self.climbs.iter().all(|climb| climb.size >= best.circuit.size());
                if best.smallest {
                    return Ok(best.clone());
                }
            }
            self.turn(effort)?;
        }
    }

    /// Goes on until there is any solution.
    pub fn decide(&mut self, effort: &Effort) -> Result<Solution, Error> {
        loop {
            if let Some(best) = &self.best {
                return Ok(best.clone());
            }
            self.turn(effort)?;
        }
    }

    /// Lets the player that has had less work try its present template.
    fn turn(&mut self, effort: &Effort) -> Result<(), Error> {
        let before = effort.spent();
        effort.spend(1)?;
        let Some(climb) = self.climbs.iter_mut().min_by_key(|climb| climb.work) else { return Err(Limit::Work.into()) };
        let outcome = climb.advance(self.prepared, &effort.slice(FIRST_TURN + climb.work / 2));
        climb.work += effort.spent() - before;
        let player = climb.player;
        match outcome {
            Ok(Some(circuit)) => self.offer(Solution::proved(player, circuit, Engine::Search)),
            Ok(None) | Err(Error::Limit(Limit::Work)) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// One player's way through the sizes.
struct Climb<'a> {
    player: Player,
    /// Made for the first turn, which many searches never get.
    problem: Option<Problem<'a>>,
    /// No smaller circuit wins.
    size: usize,
    /// No circuit of that size with fewer latches wins.
    latches: usize,
    /// No circuit of any size with fewer latches wins.
    needed_latches: usize,
    /// Whether a table may yet raise `needed_latches`.
    tables_help: bool,
    table: Option<Cegis>,
    sketch: Option<Cegis>,
    work: u64,
}

impl<'a> Climb<'a> {
    fn new(player: Player) -> Self {
        Self {
            player,
            problem: None,
            size: 0,
            latches: 0,
            needed_latches: 0,
            tables_help: true,
            table: None,
            sketch: None,
            work: 0,
        }
    }

    /// Works on the next template. A circuit from a table wins, but need not be the smallest.
    fn advance(&mut self, prepared: &'a dyn Prepared, effort: &Effort) -> Result<Option<Circuit>, Error> {
        let problem = self.problem.get_or_insert_with(|| Problem::new(prepared, self.player));
        let (latches, gates) = (self.latches, self.size - self.latches);
        if self.tables_help && latches == self.needed_latches && latches <= TABLE_LATCHES && gates > 0 {
            let table =
                self.table.get_or_insert_with(|| Cegis::new(problem, RECALLED, |_| Table::new(problem, latches)));
            let outcome = table.run(problem, effort);
            if outcome.is_ok() || table.rounds > TABLE_ROUNDS {
                self.table = None;
                self.tables_help = matches!(outcome, Ok(None));
                self.needed_latches += usize::from(self.tables_help);
            }
            return Ok(outcome?.map(|circuit| circuit.cleaned()));
        }
        if latches >= self.needed_latches {
            Sketch::afford_complete(problem, latches, gates, effort)?;
            let start = || Cegis::new(problem, RECALLED, |cnf| Sketch::complete(cnf, problem, latches, gates));
            if let Some(circuit) = self.sketch.get_or_insert_with(start).run(problem, effort)? {
                return Ok(Some(circuit));
            }
            self.sketch = None;
        }
        (self.size, self.latches) = if gates == 0 { (self.size + 1, 0) } else { (self.size, latches + 1) };
        Ok(None)
    }
}
