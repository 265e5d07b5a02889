//! Fair runs in the product of a circuit and monitors, after Emerson and Lei (1986).
//!
//! A fair run has a finite prefix and then a tail, in which all flags are high and Streett pairs bind. The fixed point
//! looks for tails only, and one backward search then tells whether a prefix leads to one. In a tail, a step that breaks
//! the first condition of a pair is allowed only where the second can still be met.

use latchwork_bdd::{Bdd, Substitution, Var};
use latchwork_budget::{Budget, Limit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compact::{clustered, simplified};
use super::context::Context;
use super::logic::Logic;
use super::relation::Relation;

/// The steps that are looked for, then the steps that lead to those in at most one, two, ... more.
type Rings = Vec<Bdd>;

/// Steps that a tail has to take again and again.
struct Condition {
    steps: Bdd,
    /// For a Streett pair, the steps that are left to a tail that cannot.
    excuse: Option<Bdd>,
    /// Around the steps that meet the condition and stay among the fair states.
    rings: Rings,
}

pub struct Product {
    /// All sets of states are exact only within this one.
    reachable: Bdd,
    initial: Bdd,
    /// The next value of each latch.
    next: Vec<(Var, Bdd)>,
    advance: Substitution,
    invariants: Relation,
    /// The steps in which the focus has its event or all its flags.
    milestone: Bdd,
    /// The steps that a tail may take.
    allowed: Bdd,
    conditions: Vec<Condition>,
    /// Around the steps into a tail.
    prefix: Rings,
}

impl Product {
    /// The product of `context` with the monitor that has the outputs `atoms` and, beyond the context, `latches`. It
    /// reads no other signals than the `signal_gates`.
    pub fn new(
        logic: &mut Logic<'_>,
        context: &Context,
        atoms: &[usize],
        latches: &[usize],
        signal_gates: &[usize],
        cluster_nodes: usize,
    ) -> Result<Self, Limit> {
        let (manager, focus, mut next) = (logic.manager.clone(), logic.conditions(atoms)?, context.next.clone());
        let (shared, reachable) = (&context.conditions, context.reachable.clone());
        for &latch in latches.iter().filter(|latch| context.latches.binary_search(latch).is_err()) {
            let (var, function) = logic.latch(latch)?;
            next.push((var, simplified(&function, &reachable)?));
        }
        let mut milestone = manager.all(&focus.flags)?;
        let mut allowed = milestone.and(&manager.all(&shared.flags)?)?;
        if let Some(event) = &focus.event {
            let has_happened = manager.literal(logic.spare, true);
            milestone = simplified(event, &reachable)?;
            next.push((logic.spare, has_happened.or(&milestone)?));
            allowed = allowed.and(&has_happened)?;
        }

        let new = signal_gates.iter().filter(|gate| !context.cut_points.contains(gate));
        let (_, definitions) = logic.definitions(&Vec::from_iter(new.copied()));
        let own = focus.invariants.iter().chain(&definitions).map(|part| simplified(part, &reachable));
        let mut parts = clustered(&own.collect::<Result<Vec<_>, _>>()?, cluster_nodes)?;
        parts.extend(shared.invariants.iter().cloned());
        let invariants = Relation::new(&manager, parts, logic.transient());

        let condition = |steps: &Bdd, excuse| Condition { steps: steps.clone(), excuse, rings: Vec::new() };
        let mut conditions =
            Vec::from_iter(focus.fairness.iter().chain(&shared.fairness).map(|it| condition(it, None)));
        if conditions.is_empty() {
            conditions.push(condition(&manager.constant(true), None));
        }
        for (persistent, recurrent) in focus.pairs.iter().chain(&shared.pairs) {
            if recurrent.is_false() {
                allowed = simplified(&allowed.and(persistent)?, &reachable)?;
            } else {
                conditions.push(condition(recurrent, Some(persistent.clone())));
            }
        }
        let (initial, advance) =
            (manager.cube(next.iter().map(|(var, _)| (*var, false))), manager.substitution(next.clone()));
        Ok(Self { reachable, initial, next, advance, invariants, milestone, allowed, conditions, prefix: Vec::new() })
    }

    /// Whether some reachable state is in `set` and not in `other`.
    fn exceeds(&self, set: &Bdd, other: &Bdd) -> Result<bool, Limit> {
        set.without(other)?.intersects(&self.reachable)
    }

    /// The states of `within` from which `allowed` steps within it lead to one of `steps`. It stops once it has all
    /// states of `enough`.
    fn leading(&self, steps: Bdd, within: &Bdd, allowed: &Bdd, enough: &Bdd) -> Result<(Bdd, Rings), Limit> {
        let (mut leading, mut rings) = (within.manager().constant(false), vec![steps]);
        loop {
            let before = self.invariants.apply(&rings[rings.len() - 1].and(allowed)?)?.and(within)?;
            if !self.exceeds(&before, &leading)? {
                return Ok((leading, rings));
            }
            let old = leading.clone();
            leading = simplified(&leading.or(&before)?, &self.reachable)?;
            if !self.exceeds(enough, &leading)? {
                return Ok((leading, rings));
            }
            let frontier = simplified(&leading, &self.reachable.without(&old)?)?;
            rings.push(frontier.compose(&self.advance)?);
        }
    }

    /// The rings around `steps`, if a path from the initial state takes one of them.
    fn approach(&self, steps: Bdd) -> Result<Option<Rings>, Limit> {
        let all = steps.manager().constant(true);
        let (leading, rings) = self.leading(steps, &all, &all, &self.initial)?;
        Ok(self.initial.intersects(&leading)?.then_some(rings))
    }

    /// Whether a fair run starts in the initial state.
    pub fn has_fair_run(&mut self) -> Result<bool, Limit> {
        if !self.milestone.is_true() && self.approach(self.milestone.clone())?.is_none() {
            return Ok(false);
        }
        let mut fair = self.initial.manager().constant(true);
        // For each condition, the states that could meet it when it was last looked at.
        let mut hopeful = vec![fair.clone(); self.conditions.len()];
        let (mut index, mut unchanged) = (0, 0);
        while unchanged < hopeful.len() {
            let steps = fair.compose(&self.advance)?.and(&self.conditions[index].steps)?;
            let (leading, rings) = self.leading(steps, &fair, &self.allowed, &fair)?;
            self.conditions[index].rings = rings;
            unchanged += 1;
            if self.exceeds(&fair.and(&hopeful[index])?, &leading)? {
                unchanged = 0;
                match &self.conditions[index].excuse {
                    Some(excuse) => {
                        self.allowed = simplified(&self.allowed.and(&excuse.or(&leading)?)?, &self.reachable)?;
                        hopeful[index] = leading;
                    }
                    None if leading.intersects(&self.reachable)? => fair = leading,
                    None => return Ok(false),
                }
            }
            index = (index + 1) % hopeful.len();
        }
        self.prefix = self.approach(fair.compose(&self.advance)?)?.unwrap_or_default();
        Ok(!self.prefix.is_empty())
    }

    /// After [`Self::has_fair_run`] has found one: the variables that are high at each of its steps, and the start of
    /// its loop.
    ///
    /// In the tail, always heading for the next condition that can be met makes each step a function of the state and
    /// that condition. So the two repeat at last, and all such conditions lie between.
    pub fn run(&self, budget: &Budget) -> Result<(Vec<FxHashSet<Var>>, usize), Limit> {
        let manager = self.initial.manager();
        // The condition that the run heads for, or `None` in the prefix.
        let (mut state, mut pursued) = (vec![false; self.next.len()], None);
        let (mut visited, mut steps) = (FxHashMap::default(), Vec::new());
        loop {
            if let Some(loop_start) = visited.insert((state.clone(), pursued), steps.len()) {
                return Ok((steps, loop_start));
            }
            budget.spend(1 + self.next.len() as u64 / 8)?;
            if steps.len() * (64 + 8 * manager.variable_count()) > budget.memory() / 2 {
                return Err(Limit::Memory);
            }
            let mut possible = manager.cube(self.next.iter().map(|(var, _)| *var).zip(state.iter().copied()));
            for part in self.invariants.parts().chain(pursued.and(Some(&self.allowed))) {
                possible = possible.and(part)?;
            }
            let count = self.conditions.len();
            let targets = pursued.into_iter().flat_map(|first| (first..count).chain(0..first)).map(Some);
            let mut rings = targets.chain(pursued.is_none().then_some(None)).flat_map(|target| {
                let rings = target.map_or(&self.prefix, |index| &self.conditions[index].rings);
                rings.iter().enumerate().map(move |(distance, ring)| (target, distance, ring))
            });
            let chosen: FxHashSet<Var> = loop {
                let Some((target, distance, ring)) = rings.next() else {
                    unreachable!("a fair state lies in a ring of each condition without an excuse")
                };
                if let Some(cube) = possible.and(ring)?.pick_cube() {
                    pursued = if distance > 0 { target } else { Some(target.map_or(0, |index| (index + 1) % count)) };
                    break cube.into_iter().filter_map(|(var, high)| high.then_some(var)).collect();
                }
            };
            state = self.next.iter().map(|(_, next)| next.evaluate(|var| chosen.contains(&var))).collect();
            steps.push(chosen);
        }
    }
}
