//! The goals that the explicit search leaves open, and the methods that share the work on them.
//!
//! No method is best on all circuits, so they are interleaved. Each goes through the goals in the same order, and is
//! interrupted when another settles the batch that it is on.

mod batches;
mod worker;

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use latchwork_budget::{Budget, Limit, Task, interleave};
use latchwork_ltl::Lasso;
use rustc_hash::FxHashMap;

use self::batches::Batches;
use self::worker::Worker;
use super::composition::{Composition, Origin};
use super::cut::is_locally_low;
use super::method::Method;
use super::netlist::Netlist;
use super::objective::Objective;
use super::sat::Certificate;
use super::shape::Shapes;
use super::thresholds::Thresholds;

/// A method's place in the portfolio.
#[derive(Clone, Copy)]
struct Member {
    method: Method,
    /// Whether it uses the components that a goal shares with others, such as the assumptions. Without them it can only
    /// rule goals out, but has fewer inputs and latches to search.
    assumes: bool,
    /// Its share of the work, relative to the others.
    share: f64,
    /// Its part of the memory, in percent.
    memory: usize,
}

/// The first is the one that starts alone.
const MEMBERS: [Member; 7] = [
    Member { method: Method::Symbolic, assumes: true, share: 1.0, memory: 35 },
    Member { method: Method::Symbolic, assumes: false, share: 0.3, memory: 13 },
    Member { method: Method::Induction, assumes: true, share: 0.1, memory: 7 },
    Member { method: Method::Ic3, assumes: true, share: 0.5, memory: 15 },
    Member { method: Method::Explicit, assumes: true, share: 0.15, memory: 13 },
    Member { method: Method::Explicit, assumes: false, share: 0.1, memory: 7 },
    Member { method: Method::Bounded, assumes: true, share: 0.1, memory: 7 },
];
/// A circuit that comes with an order of its latches was made from diagrams, so the first member gets this many times its share.
const ORDERED_FAVOUR: f64 = 8.;
/// So many threads are kept busy by one set of the members.
const THREADS_PER_TEAM: usize = 3;

/// What a check leaves for the next one against the same specification. None of it is trusted, so it only saves time.
#[derive(Default)]
pub struct Hints {
    /// For the first goal of each batch, the index of the member that settled it, and the work that this took.
    winners: FxHashMap<usize, (usize, u64)>,
    /// For the first goal of each batch, what IC3 proved it with.
    certificates: FxHashMap<usize, Certificate>,
    /// For each member, its order of the BDD variables.
    orders: [Vec<Origin>; MEMBERS.len()],
    has_latch_order: bool,
}

impl Hints {
    /// Has the members start from this order of the circuit's latches.
    pub fn set_latch_order(&mut self, latches: &[usize]) {
        self.has_latch_order = true;
        self.orders.fill(latches.iter().map(|&latch| Origin::Latch(latch as u32)).collect());
    }
}

/// A goal, and the inputs of a run of the circuit that reaches it.
pub type Reached = (usize, Lasso);

/// Why there is no answer.
pub enum Failure {
    Limit(Limit),
    Thread(io::Error),
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

/// The goals to decide for one circuit.
#[derive(Clone, Copy)]
pub struct OpenGoals<'a> {
    pub objective: &'a Objective,
    pub circuit: &'a Netlist,
    pub goals: &'a [usize],
    pub method: Method,
    pub thresholds: &'a Thresholds,
    pub shapes: &'a Shapes,
}

/// What the methods tell each other.
struct Progress<'a> {
    /// For each place in the list of goals, whether that goal may still be reachable.
    is_open: Vec<bool>,
    open: usize,
    reached: Option<Reached>,
    /// The first place of each batch that is being worked on, with the budget that ends the attempt.
    attempts: Vec<(usize, Budget)>,
    /// Why a method has last given a batch up.
    limit: Limit,
    hints: &'a mut Hints,
}

struct Portfolio<'a> {
    given: OpenGoals<'a>,
    composition: &'a Composition,
    batches: Batches,
    progress: Mutex<Progress<'a>>,
    /// Cancelled when the answer is known.
    budget: Budget,
}

impl OpenGoals<'_> {
    /// A goal that some run reaches.
    pub fn decide(self, hints: &mut Hints, budget: &Budget) -> Result<Option<Reached>, Failure> {
        let composition = &Composition::new(self.objective, self.circuit, self.goals, self.thresholds, budget)?;
        let event = |goal: usize| self.objective.required(goal).next().and_then(|own| composition.event(own));
        // Folding constants and merging latches have often left nothing to search for.
        let (netlist, mut goals) = (&composition.netlist, Vec::new());
        for &goal in self.goals {
            budget.spend(2)?;
            if !event(goal)
                .is_some_and(|event| is_locally_low(netlist, netlist.atoms[event], self.thresholds.cut_leaves))
            {
                goals.push(goal);
            }
        }
        if goals.is_empty() {
            return Ok(None);
        }
        // Safety goals come first and together: they form batches, and what IC3 learns from them helps with the others.
        goals.sort_unstable_by_key(|&goal| (event(goal).is_none(), goal));
        let (is_open, open) = (vec![true; goals.len()], goals.len());
        let progress = Progress { is_open, open, reached: None, attempts: Vec::new(), limit: Limit::Work, hints };
        let (given, batches) = (OpenGoals { goals: &goals, ..self }, Batches::new(self.objective, composition, &goals));
        let portfolio = Portfolio { given, composition, batches, progress: progress.into(), budget: budget.child() };
        if self.method == Method::Automatic {
            portfolio.run_all().map_err(Failure::Thread)?;
        } else {
            // `Cones` is no member, and goes on with the first.
            let member = MEMBERS.iter().position(|member| member.method == self.method).unwrap_or(0);
            Worker::new(&portfolio, member).run(0, &portfolio.budget);
        }
        let Progress { open, reached, limit, .. } = &mut *portfolio.progress();
        if *open == 0 || reached.is_some() {
            Ok(reached.take())
        } else {
            Err(budget.check().err().unwrap_or(*limit).into())
        }
    }
}

impl<'a> Portfolio<'a> {
    fn progress(&self) -> MutexGuard<'_, Progress<'a>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The places in `batch` of the goals that are open.
    fn open(&self, batch: &Range<usize>) -> Vec<usize> {
        let progress = self.progress();
        batch.clone().filter(|&place| progress.is_open[place]).collect()
    }

    /// Runs `attempt` on `budget`, which is cancelled as soon as `batch` is settled.
    fn until_settled<T>(&self, batch: &Range<usize>, budget: Budget, attempt: impl FnOnce(&Budget) -> T) -> T {
        self.progress().attempts.push((batch.start, budget.clone()));
        let outcome = attempt(&budget);
        budget.cancel();
        self.progress().attempts.retain(|(_, budget)| budget.check().is_ok());
        outcome
    }

    /// Records that the goals at `places` in `batch` are out of reach, unless `reached` names one that is not.
    fn settle(&self, batch: &Range<usize>, places: &[usize], reached: Option<Reached>) {
        let progress = &mut *self.progress();
        progress.reached = progress.reached.take().or(reached);
        for &place in places {
            progress.open -= usize::from(std::mem::take(&mut progress.is_open[place]));
        }
        if progress.open == 0 || progress.reached.is_some() {
            self.budget.cancel();
        } else if !progress.is_open[batch.clone()].iter().rev().any(|&is_open| is_open) {
            let ended = progress.attempts.extract_if(.., |(first, _)| *first == batch.start);
            ended.for_each(|(_, budget)| budget.cancel());
        }
    }

    /// Gives each batch to the member that settled it in the last check, or else briefly to the first member.
    fn run_solo(&self) {
        let mut workers = Vec::from_iter((0..MEMBERS.len()).map(|member| Worker::new(self, member)));
        let solo_work = self.given.thresholds.solo_work;
        let solo = self.budget.with_work(solo_work);
        for batch in &self.batches.list {
            let winner = self.progress().hints.winners.get(&self.given.goals[batch.start]).copied();
            _ = match winner {
                Some((member, work)) => workers[member].attempt(batch, &self.budget.with_work(3 * work + solo_work)),
                None => workers[0].attempt(batch, &solo),
            };
        }
    }

    fn run_all(&self) -> io::Result<()> {
        // Most checks end here, before any thread is started.
        self.run_solo();
        if self.budget.check().is_err() {
            return Ok(());
        }
        // With many threads, further teams of the members start at other batches.
        let (threads, batches) = (self.budget.threads(), self.batches.list.len());
        let teams = threads.get().div_ceil(THREADS_PER_TEAM).min(batches);
        let favour = if self.progress().hints.has_latch_order { ORDERED_FAVOUR } else { 1. };
        let tasks = (0..teams * MEMBERS.len()).map(|task| {
            let (team, member) = (task / MEMBERS.len(), task % MEMBERS.len());
            let budget = self.budget.clone().with_memory(self.budget.memory() / 100 * MEMBERS[member].memory / teams);
            let body = move |budget: &Budget| Worker::new(self, member).run(batches * team / teams, budget);
            let turn = (self.given.thresholds.solo_work as f64 * MEMBERS[member].share) as u64;
            Task::new(&budget, body)
                .with_share(MEMBERS[member].share * if member == 0 { favour } else { 1. })
                .with_turn(turn.max(1))
        });
        interleave(threads, tasks.collect())
    }
}
