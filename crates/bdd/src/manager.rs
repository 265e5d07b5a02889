//! The owner of variables and nodes.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::rc::Rc;

use latchwork_budget::{Budget, Limit};

use crate::function::{Bdd, Substitution, Variables};
use crate::store::{Edge, FALSE, FIRST_TAG, Stop, Store, TRUE, index};

/// A variable. It keeps its identity when its level changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub(crate) u32);

impl Var {
    /// How many variables its manager made before it.
    pub fn index(self) -> usize {
        self.0 as usize - 1
    }
}

/// Makes variables and diagrams. Clones are the same manager.
///
/// An operation that fails with a [`Limit`] leaves the manager and all diagrams intact.
#[derive(Clone)]
pub struct Manager(pub(crate) Rc<RefCell<Store>>);

impl Manager {
    /// A manager without variables that reorders on its own and whose operations obey `budget`.
    pub fn new(budget: &Budget) -> Self {
        Self(Rc::new(RefCell::new(Store::new(budget))))
    }

    /// A new variable below all others.
    pub fn add_variable(&self) -> Var {
        self.add_variable_at(self.variable_count())
    }

    /// A new variable at `level`, or at the bottom if there are fewer levels. Those from there on move down.
    ///
    /// It goes above variables that move together, rather than between them.
    pub fn add_variable_at(&self, level: usize) -> Var {
        let mut store = self.0.borrow_mut();
        let group = |level: usize| store.variable_at.get(level).map(|&variable| store.group_of[variable as usize]);
        let level = level.min(store.variable_at.len());
        let level = (1..=level).rfind(|&level| group(level - 1) != group(level)).unwrap_or(0);
        Var(store.add_variable(level))
    }

    /// A new variable right below `other`. Reordering moves the two together.
    pub fn add_variable_beside(&self, other: Var) -> Var {
        let level = self.level(other) + 1;
        let mut store = self.0.borrow_mut();
        let variable = store.add_variable(level);
        store.group_of[variable as usize] = store.group_of[other.0 as usize];
        Var(variable)
    }

    /// How many variables there are.
    pub fn variable_count(&self) -> usize {
        self.store().variable_at.len()
    }

    /// The variable's present place in the order, from 0 at the top.
    pub fn level(&self, variable: Var) -> usize {
        self.store().level_of[variable.0 as usize] as usize
    }

    /// The function that is always `value`.
    pub fn constant(&self, value: bool) -> Bdd {
        self.handle(if value { TRUE } else { FALSE })
    }

    /// The function that holds when `variable` has `value`.
    pub fn literal(&self, variable: Var, value: bool) -> Bdd {
        let edge = self.0.borrow_mut().node(variable.0, FALSE, TRUE);
        self.handle(edge ^ Edge::from(!value))
    }

    /// The conjunction of literals.
    pub fn cube(&self, literals: impl IntoIterator<Item = (Var, bool)>) -> Bdd {
        let mut literals: Vec<_> = literals.into_iter().collect();
        literals.sort_by_cached_key(|&(variable, value)| (self.level(variable), value));
        literals.dedup();
        if literals.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return self.constant(false);
        }
        let edge = literals.iter().rev().fold(TRUE, |rest, &(variable, value)| {
            let (low, high) = if value { (FALSE, rest) } else { (rest, FALSE) };
            self.0.borrow_mut().node(variable.0, low, high)
        });
        self.handle(edge)
    }

    /// A set of variables to quantify.
    pub fn variables(&self, variables: impl IntoIterator<Item = Var>) -> Variables {
        Variables(self.cube(variables.into_iter().map(|variable| (variable, true))))
    }

    /// Replaces all the given variables at once. Reusing it reuses earlier results.
    pub fn substitution(&self, images: impl IntoIterator<Item = (Var, Bdd)>) -> Substitution {
        let images: Vec<_> = images.into_iter().collect();
        let mut by_variable = vec![None; self.variable_count() + 1];
        for (variable, image) in &images {
            by_variable[variable.0 as usize] = Some(self.edge(image));
        }
        let mut store = self.0.borrow_mut();
        store.substitutions += 1;
        Substitution { tag: FIRST_TAG | store.substitutions, by_variable, images }
    }

    /// The conjunction of any number of functions.
    pub fn all(&self, functions: impl IntoIterator<Item: Borrow<Bdd>>) -> Result<Bdd, Limit> {
        // Neighbours first: a running product would be rebuilt once for each function.
        let mut layer: Vec<Bdd> = functions.into_iter().map(|function| function.borrow().clone()).collect();
        while layer.len() > 1 {
            layer = layer.chunks(2).map(|pair| pair[0].and(&pair[pair.len() - 1])).collect::<Result<_, _>>()?;
        }
        Ok(layer.pop().unwrap_or_else(|| self.constant(true)))
    }

    /// The disjunction of any number of functions.
    pub fn any(&self, functions: impl IntoIterator<Item: Borrow<Bdd>>) -> Result<Bdd, Limit> {
        Ok(!self.all(functions.into_iter().map(|function| !function.borrow()))?)
    }

    /// Turns automatic reordering on or off.
    pub fn set_reordering(&self, on: bool) {
        self.0.borrow_mut().reordering = on;
    }

    /// Sifts now.
    pub fn reorder(&self) -> Result<(), Limit> {
        let mut store = self.0.borrow_mut();
        store.collect();
        store.reorder()
    }

    /// The recursive steps taken so far: a measure of time that is the same on every machine.
    pub fn work(&self) -> u64 {
        self.store().work
    }

    /// The bytes that it holds, roughly.
    pub fn memory(&self) -> usize {
        self.store().memory()
    }

    /// Runs `task`, in which operations fail with [`Limit::Work`] after `steps` more steps.
    pub fn with_work<T>(&self, steps: u64, task: impl FnOnce() -> T) -> T {
        let outer = self.store().work_limit;
        {
            let mut store = self.0.borrow_mut();
            store.work_limit = outer.min(store.work.saturating_add(steps));
            store.poll_soon();
        }
        let outcome = task();
        self.0.borrow_mut().work_limit = outer;
        outcome
    }

    /// Runs `task`, in which operations obey `budget` instead of the manager's own, but never a later deadline.
    pub fn with_budget<T>(&self, budget: &Budget, task: impl FnOnce() -> T) -> T {
        let time = self.store().budget.remaining();
        let inner = time.map_or_else(|| budget.clone(), |time| budget.clone().with_time(time));
        let outer = std::mem::replace(&mut self.0.borrow_mut().budget, inner);
        let outcome = task();
        self.0.borrow_mut().budget = outer;
        outcome
    }

    pub(crate) fn store(&self) -> std::cell::Ref<'_, Store> {
        RefCell::borrow(&self.0)
    }

    pub(crate) fn handle(&self, edge: Edge) -> Bdd {
        self.0.borrow_mut().handles[index(edge)] += 1;
        Bdd { manager: self.clone(), edge }
    }

    pub(crate) fn edge(&self, function: &Bdd) -> Edge {
        assert!(Rc::ptr_eq(&self.0, &function.manager.0), "the diagram belongs to another manager");
        function.edge
    }

    pub(crate) fn run(&self, operation: impl Fn(&mut Store) -> Result<Edge, Stop>) -> Result<Bdd, Limit> {
        let edge = self.0.borrow_mut().run(operation)?;
        Ok(self.handle(edge))
    }
}
