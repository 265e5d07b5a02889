//! The built-in checker.
//!
//! An [`Objective`] lists the ways in which a player can lose, each a conjunction of small components. A check joins the
//! circuit and the components' propositions in one netlist, then looks for a run that satisfies one of the
//! conjunctions: state by state where few inputs matter, and with BDDs and SAT elsewhere.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::Lasso;
use latchwork_spec::{Player, Spec};

use super::method::Method;
use super::objective::Objective;
use super::portfolio::{Failure, Hints, OpenGoals};
use super::refinement::{Refinement, Workspace};
use super::shape::Shapes;
use super::thresholds::Thresholds;
use crate::trusted::binding::Binding;
use crate::trusted::stack::Stack;
use crate::{Counterexample, Error, Prepared, Verdict, Verifier, Violation};

/// Shared subformulas are walked once for each occurrence, so their number needs a bound.
const MAX_PROPERTY_SIZE: usize = 100_000_000;
/// The counterexamples kept for replay.
const REMEMBERED: usize = 8;

/// The built-in checker, sound and complete for LTL.
///
/// Specifications prepared by one `Native` or its clones share the automata of properties with the same shape.
#[derive(Clone, Debug, Default)]
pub struct Native {
    shapes: Arc<Shapes>,
    method: Method,
    thresholds: Thresholds,
}

impl Native {
    /// The same checker, held to one method.
    pub fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The same checker with other thresholds.
    pub fn with_thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds, ..self }
    }
}

impl Verifier for Native {
    fn prepare(&self, spec: &Spec) -> Result<Box<dyn Prepared>, Error> {
        if let Some(property) = spec.properties().find(|property| property.formula.size() > MAX_PROPERTY_SIZE) {
            return Err(Error::TooLarge(property.place));
        }
        Ok(Box::new(PreparedSpec {
            native: self.clone(),
            spec: spec.clone(),
            stack: Stack::of(spec),
            sides: Default::default(),
        }))
    }
}

struct PreparedSpec {
    native: Native,
    spec: Spec,
    stack: Stack,
    sides: [Side; 2],
}

/// What is known about one player. Most callers ask about one only, so it is worked out on demand.
#[derive(Default)]
struct Side {
    objective: OnceLock<Objective>,
    /// The goal that refuted the last circuit.
    last_reached: AtomicUsize,
    /// The inputs that refuted the last large circuits, newest first.
    stimuli: Mutex<VecDeque<Arc<Lasso>>>,
    hints: Mutex<Hints>,
}

thread_local! {
    static SCRATCH: RefCell<(Binding, Workspace)> = RefCell::default();
}

impl PreparedSpec {
    /// Runs `task` on the search for a run that beats `circuit`, unless there is a verdict without one.
    fn searching<T>(
        &self,
        circuit: &Circuit,
        player: Player,
        budget: &Budget,
        task: impl FnOnce(&mut Refinement<'_>, &Side) -> Result<T, Failure>,
    ) -> Result<Result<T, Verdict>, Error> {
        SCRATCH.with_borrow_mut(|(binding, workspace)| {
            binding.bind(&self.spec, circuit, player)?;
            if let Some(violation) = binding.moore_violation(&self.spec, circuit, player) {
                return Ok(Err(Verdict::Violated(violation)));
            }
            let outcome = self.stack.run(|| {
                let (side, objective) = (&self.sides[player as usize], self.objective(player, budget)?);
                let Native { method, thresholds, .. } = &self.native;
                workspace.netlist.load(circuit, binding, self.spec.reads(player), &objective.propositions);
                task(&mut Refinement::new(objective, workspace, *method, thresholds, budget), side)
            });
            match outcome {
                Ok(result) => Ok(Ok(result)),
                Err(Failure::Limit(limit)) => Ok(Err(Verdict::Unknown(limit))),
                Err(Failure::Thread(cause)) => Err(Error::Thread(cause)),
            }
        })
    }

    /// Threads that ask at the same time each make one, since waiting for another would not obey their own budget.
    fn objective(&self, player: Player, budget: &Budget) -> Result<&Objective, Limit> {
        let (known, Native { shapes, thresholds, .. }) = (&self.sides[player as usize].objective, &self.native);
        match known.get() {
            Some(objective) => Ok(objective),
            None => Objective::new(&self.spec, player, shapes, thresholds, budget).map(|new| known.get_or_init(|| new)),
        }
    }

    /// A goal that some run reaches, starting with the goal `first`. Uses and adds to `hints` if there are any.
    #[inline]
    fn refute(
        &self,
        search: &mut Refinement<'_>,
        first: usize,
        hints: Option<&Mutex<Hints>>,
        budget: &Budget,
    ) -> Result<Option<usize>, Failure> {
        let mut goals = Vec::new();
        let reached = search.refute(first, &mut goals)?;
        if reached.is_some() || goals.is_empty() {
            return Ok(reached);
        }
        let (Native { shapes, method, thresholds }, objective) = (&self.native, search.objective);
        let open =
            OpenGoals { objective, circuit: search.netlist(), goals: &goals, method: *method, thresholds, shapes };
        // The hints are taken out of their lock, so another thread that checks meanwhile starts without any.
        let mut own = hints.map(|shared| std::mem::take(&mut *locked(shared))).unwrap_or_default();
        let reached = open.decide(&mut own, budget);
        hints.into_iter().zip([own]).for_each(|(shared, own)| *locked(shared) = own);
        Ok(reached?.map(|(goal, stimulus)| {
            search.adopt(stimulus);
            goal
        }))
    }

    /// Like [`Self::refute`], with all that earlier checks have left.
    fn refute_again(
        &self,
        search: &mut Refinement<'_>,
        side: &Side,
        first: usize,
        budget: &Budget,
    ) -> Result<Option<usize>, Failure> {
        // A small circuit is checked in less time than a replay takes.
        let replays = !search.is_small() && matches!(self.native.method, Method::Automatic | Method::Cones);
        if replays {
            let stimuli = locked(&side.stimuli).clone();
            for old in &stimuli {
                if let Some(goal) = search.replay(old)? {
                    return Ok(Some(goal));
                }
            }
        }
        let reached = self.refute(search, first, Some(&side.hints), budget)?;
        if replays && reached.is_some() {
            let (stimulus, mut stimuli) = (Arc::new(search.stimulus().clone()), locked(&side.stimuli));
            stimuli.truncate(REMEMBERED - 1);
            stimuli.push_front(stimulus);
        }
        Ok(reached)
    }
}

/// The verdict of a search that has `reached` a goal, or none.
fn verdict(search: &mut Refinement<'_>, reached: Option<usize>) -> Result<Verdict, Failure> {
    let Some(goal) = reached else { return Ok(Verdict::Holds) };
    let (lasso, periodic) = search.trace()?;
    let (lasso, property) = (lasso.clone(), search.objective.goals[goal].blame.clone());
    Ok(Verdict::Violated(Violation::Trace(Counterexample { lasso, property, periodic })))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Prepared for PreparedSpec {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn check(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Verdict, Error> {
        let outcome = self.searching(circuit, player, budget, |search, _| {
            let reached = self.refute(search, 0, None, budget)?;
            verdict(search, reached)
        })?;
        Ok(outcome.unwrap_or_else(|verdict| verdict))
    }

    fn recheck(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Verdict, Error> {
        let outcome = self.searching(circuit, player, budget, |search, side| {
            let reached = self.refute_again(search, side, 0, budget)?;
            verdict(search, reached)
        })?;
        Ok(outcome.unwrap_or_else(|verdict| verdict))
    }

    fn hint_latch_order(&self, player: Player, latches: &[usize]) {
        locked(&self.sides[player as usize].hints).set_latch_order(latches);
    }

    fn holds(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Option<bool>, Error> {
        let outcome = self.searching(circuit, player, budget, |search, side| {
            let last = side.last_reached.load(Ordering::Relaxed);
            let reached = self.refute_again(search, side, last, budget)?;
            if let Some(goal) = reached.filter(|&goal| goal != last) {
                side.last_reached.store(goal, Ordering::Relaxed);
            }
            Ok(reached.is_some())
        })?;
        Ok(outcome.map_or_else(|verdict| verdict.decided(), |refuted| Some(!refuted)))
    }
}
