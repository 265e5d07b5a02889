//! The symbolic search: fair cycles with BDDs, after Emerson and Lei (1986).
//!
//! The goals of a plan differ in their first component, the focus, and share the others, the context. The states
//! that the circuit can reach within a context are computed once. All later sets are only exact on those, which
//! leaves room to simplify them.

mod logic;
mod relation;
mod tableau;

use latchwork_bdd::{Bdd, Manager, Substitution, Var};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Lasso, Signal};
use rustc_hash::{FxHashMap, FxHashSet};

use self::logic::Logic;
use self::relation::{Relation, clustered};
use self::tableau::Tableau;
use super::netlist::{Cone, Netlist};
use super::plan::Plan;

/// A state variable, and the variable for its value in the next step.
type Bit = (Var, Var);

fn new_bit(manager: &Manager, level: usize) -> Bit {
    let now = manager.add_variable_at(level);
    (now, manager.add_variable_beside(now))
}

pub struct Symbolic {
    logic: Logic,
    budget: Budget,
    cone: Cone,
    /// Variables that one focus after another uses.
    spare: Vec<Bit>,
    context: Option<Context>,
    /// The last product that had a fair run.
    found: Option<(Product, Vec<Vec<Bdd>>)>,
}

struct Context {
    components: Vec<usize>,
    tableau: Tableau,
    /// The netlist's variables for the latches that `reachable` covers.
    latches: Vec<usize>,
    reachable: Bdd,
    /// The next value of each of those latches, exact on the reachable states.
    next: Vec<(Var, Bdd)>,
}

/// The product of a circuit and tableaux.
struct Product {
    reachable: Bdd,
    initial: Bdd,
    /// The next value of each state variable, from the state, the inputs and the tableaux' choices.
    next: Vec<(Var, Bdd)>,
    advance: Substitution,
    constraints: Relation,
    fairness: Vec<Bdd>,
}

impl Symbolic {
    pub fn new(netlist: &Netlist, budget: &Budget) -> Self {
        let (logic, budget) = (Logic::new(netlist, budget), budget.clone());
        Self { logic, budget, cone: Cone::default(), spare: Vec::new(), context: None, found: None }
    }

    /// Whether a run satisfies all `components` of `plan`.
    pub fn satisfiable(&mut self, netlist: &Netlist, plan: &Plan, components: &[usize]) -> Result<bool, Limit> {
        let (focus, shared) = components.split_at(components.len().min(1));
        self.cone.cut(netlist, components.iter().flat_map(|&component| plan.components[component].atoms.clone()));
        let latches = &self.cone.vars[self.cone.netlist.inputs..][..self.cone.netlist.latches.len()];

        let (manager, mut used) = (self.logic.manager.clone(), 0);
        let mut own = Tableau::new(&manager);
        for &component in focus {
            let atoms = self.logic.atoms(netlist, plan.components[component].atoms.clone())?;
            own.add(&plan.components[component].shape.formula, &atoms, &mut |_| {
                if used == self.spare.len() {
                    self.spare.push(new_bit(&manager, 0));
                }
                used += 1;
                self.spare[used - 1]
            })?;
        }

        let covers = |old: &Context| latches.iter().all(|latch| old.latches.binary_search(latch).is_ok());
        let context = match self.context.take().filter(|old| old.components == shared) {
            Some(old) if covers(&old) => old,
            Some(old) => Context::explore(&mut self.logic, netlist, shared, old.tableau, latches)?,
            None => {
                let mut tableau = Tableau::new(&manager);
                for component in shared.iter().rev().map(|&component| &plan.components[component]) {
                    let atoms = self.logic.atoms(netlist, component.atoms.clone())?;
                    tableau.add(&component.shape.formula, &atoms, &mut |level| new_bit(&manager, level))?;
                }
                tableau.constraints = clustered(&tableau.constraints)?;
                Context::explore(&mut self.logic, netlist, shared, tableau, latches)?
            }
        };
        let product = Product::new(&self.logic, self.context.insert(context), own)?;
        self.found = product.fair_rings()?.map(|rings| (product, rings));
        Ok(self.found.is_some())
    }

    /// The inputs of a run that the last search proved to exist.
    pub fn stimulus(&self, netlist: &Netlist, stimulus: &mut Lasso) -> Result<(), Limit> {
        let Some((product, rings)) = &self.found else { return Ok(()) };
        let high = |choices: Bdd| -> FxHashSet<Var> {
            choices.pick_cube().into_iter().flatten().filter_map(|(var, high)| high.then_some(var)).collect()
        };
        // Always heading for the next fairness condition makes each step a function of the state and that
        // condition, so the two repeat at last, and all conditions lie between.
        let first = high(product.initial.clone());
        let mut state: Vec<bool> = product.next.iter().map(|(var, _)| first.contains(var)).collect();
        let (mut condition, mut visited, mut steps) = (0, FxHashMap::default(), Vec::new());
        while !visited.contains_key(&(state.clone(), condition)) {
            self.budget.check()?;
            if steps.len() * (64 + 8 * netlist.first_gate()) > self.budget.memory() {
                return Err(Limit::Memory);
            }
            let here = self.logic.manager.cube(product.next.iter().map(|(var, _)| *var).zip(state.iter().copied()));
            let allowed = product.constraints.parts().try_fold(here, |allowed, part| allowed.and(part))?;
            let mut nearest = rings[condition].iter().map(|ring| allowed.and(ring)).enumerate();
            let Some((distance, choices)) = nearest.find(|(_, choices)| !choices.as_ref().is_ok_and(Bdd::is_false))
            else {
                unreachable!("a fair state lies in a ring of each fairness condition")
            };
            let chosen = high(choices?);
            let next = product.next.iter().map(|(_, next)| next.evaluate(|var| chosen.contains(&var))).collect();
            visited.insert((std::mem::replace(&mut state, next), condition), steps.len());
            steps.push(chosen);
            condition = (condition + usize::from(distance == 0)) % rings.len();
        }
        stimulus.reset(netlist.inputs, steps.len(), visited[&(state, condition)]);
        for (input, var) in self.logic.inputs() {
            for (time, chosen) in steps.iter().enumerate() {
                stimulus.set(time, Signal(input as u32), chosen.contains(&var));
            }
        }
        Ok(())
    }
}

impl Context {
    fn explore(
        logic: &mut Logic,
        netlist: &Netlist,
        components: &[usize],
        tableau: Tableau,
        latches: &[usize],
    ) -> Result<Self, Limit> {
        let manager = logic.manager.clone();
        let (mut next, mut bits, mut updates) = (Vec::new(), tableau.bits.clone(), Vec::new());
        for &latch in latches {
            let function = logic.function(netlist, netlist.latches[latch - netlist.first_latch()])?;
            let bit = logic.latch(netlist, latch);
            updates.push((bit.1, manager.literal(bit.1, true).iff(&function)?));
            next.push((bit.0, function));
            bits.push(bit);
        }
        updates.sort_by_cached_key(|&(primed, _)| manager.level(primed));
        let mut parts = tableau.constraints.clone();
        parts.extend(clustered(&updates.into_iter().map(|(_, update)| update).collect::<Vec<_>>())?);
        let present = logic.inputs().map(|(_, var)| var).chain(bits.iter().map(|bit| bit.0));
        let forward = Relation::new(&manager, parts, present);
        let unprime = manager.substitution(bits.iter().map(|&(now, primed)| (primed, manager.literal(now, true))));

        let mut reachable = tableau.initial.and(&manager.cube(next.iter().map(|(var, _)| (*var, false))))?;
        let mut frontier = reachable.clone();
        while !frontier.is_false() {
            let fresh = forward.apply(&frontier)?.compose(&unprime)?.without(&reachable)?;
            frontier = if fresh.is_false() { fresh.clone() } else { fresh.restrict(&!&reachable)? };
            reachable = reachable.or(&fresh)?;
        }
        for (_, function) in &mut next {
            *function = simplified(function, &reachable)?;
        }
        Ok(Self { components: components.to_vec(), tableau, latches: latches.to_vec(), reachable, next })
    }
}

/// A function that agrees with `function` on `care` and is no larger.
fn simplified(function: &Bdd, care: &Bdd) -> Result<Bdd, Limit> {
    let restricted = function.restrict(care)?;
    Ok(if restricted == *function || restricted.node_count() <= function.node_count() {
        restricted
    } else {
        function.clone()
    })
}

impl Product {
    fn new(logic: &Logic, context: &Context, focus: Tableau) -> Result<Self, Limit> {
        let (manager, shared) = (&logic.manager, &context.tableau);
        let bits = || shared.bits.iter().chain(&focus.bits);
        let mut next = context.next.clone();
        let initial =
            manager.cube(next.iter().map(|(var, _)| (*var, false))).and(&shared.initial)?.and(&focus.initial)?;
        next.extend(bits().map(|&(now, primed)| (now, manager.literal(primed, true))));

        let own = focus.constraints.iter().map(|part| simplified(part, &context.reachable));
        let mut parts = clustered(&own.collect::<Result<Vec<_>, _>>()?)?;
        parts.extend(shared.constraints.iter().cloned());
        let chosen = logic.inputs().map(|(_, var)| var).chain(bits().map(|bit| bit.1));
        let constraints = Relation::new(manager, parts, chosen);
        let mut fairness: Vec<Bdd> = focus.fairness.iter().chain(&shared.fairness).cloned().collect();
        if fairness.is_empty() {
            fairness.push(manager.constant(true));
        }
        let (advance, reachable) = (manager.substitution(next.iter().cloned()), context.reachable.clone());
        Ok(Self { reachable, initial, next, advance, constraints, fairness })
    }

    /// If a fair run starts in the initial state: for each fairness condition, the steps that meet it and stay
    /// among the fair states, then the steps that lead to those in at most one, two, ... more.
    fn fair_rings(&self) -> Result<Option<Vec<Vec<Bdd>>>, Limit> {
        let mut fair = self.initial.manager().constant(true);
        let mut rings = vec![Vec::new(); self.fairness.len()];
        let (mut condition, mut unchanged) = (0, 0);
        while unchanged < rings.len() {
            let rings = &mut rings[condition];
            *rings = vec![fair.compose(&self.advance)?.and(&self.fairness[condition])?];
            let mut leading = self.initial.manager().constant(false);
            loop {
                let before = self.constraints.apply(&rings[rings.len() - 1])?.and(&fair)?;
                if !before.without(&leading)?.intersects(&self.reachable)? {
                    break;
                }
                leading = simplified(&leading.or(&before)?, &self.reachable)?;
                if !fair.without(&leading)?.intersects(&self.reachable)? {
                    break;
                }
                rings.push(leading.compose(&self.advance)?);
            }
            if !self.initial.intersects(&leading)? {
                return Ok(None);
            }
            if fair.without(&leading)?.intersects(&self.reachable)? {
                (fair, unchanged) = (leading, 0);
            } else {
                unchanged += 1;
            }
            condition = (condition + 1) % self.fairness.len();
        }
        Ok(Some(rings))
    }
}
