//! The functions of a composition as BDDs, built on demand.
//!
//! Variables are made as a depth-first walk meets them, each right below the one that the walk has last seen (Fujii,
//! Ootomo and Hori, 1993). That interleaves the variables of functions that read the same signals.

use std::collections::VecDeque;

use latchwork_aiger::Lit;
use latchwork_bdd::{Bdd, Manager, Var};
use latchwork_budget::{Budget, Limit};
use rustc_hash::FxHashMap;

use crate::trusted::composition::{Composition, Origin};
use crate::trusted::monitor::Role;

/// From this length on, a chain of gates is conjoined pairwise. Link by link, each would rebuild the whole diagram.
const LONG_CHAIN: usize = 64;

pub struct Logic<'a> {
    pub manager: Manager,
    composition: &'a Composition,
    /// By the netlist's variables, each with the last BDD variable that the walk saw in it.
    functions: Vec<Option<(Bdd, Option<Var>)>>,
    /// For the inputs and latches, by the netlist's variables.
    vars: Vec<Option<Var>>,
    /// For each gate that is a cut point, the variable that stands for it, and that the two are equal.
    definitions: FxHashMap<usize, (Var, Bdd)>,
    /// The nodes from which the gate of a signal becomes a cut point.
    cut_nodes: usize,
    /// For latches, the variable of their value in the next step.
    primed: FxHashMap<Var, Var>,
    last_seen: Option<Var>,
    /// The variable that one product after another uses to remember its event.
    pub spare: Var,
}

/// The outputs of monitors, by their roles.
#[derive(Clone, Default)]
pub struct Conditions {
    pub invariants: Vec<Bdd>,
    pub event: Option<Bdd>,
    pub flags: Vec<Bdd>,
    pub fairness: Vec<Bdd>,
    /// Streett pairs: the first condition holds from some step on, or the second again and again.
    pub pairs: Vec<(Bdd, Bdd)>,
}

impl<'a> Logic<'a> {
    pub fn new(composition: &'a Composition, order: &[Origin], cut_nodes: usize, budget: &Budget) -> Self {
        let (manager, netlist) = (Manager::new(budget), &composition.netlist);
        let spare = manager.add_variable();
        let (mut functions, vars) = (vec![None; netlist.var_count()], vec![None; netlist.first_gate()]);
        functions[0] = Some((manager.constant(false), None));
        let (definitions, primed) = Default::default();
        let mut logic =
            Self { manager, composition, functions, vars, definitions, cut_nodes, primed, last_seen: None, spare };
        if !order.is_empty() {
            logic.place(order);
        }
        logic
    }

    /// Makes the variables of `order`. An input that it lacks goes below the latch whose next value reads it most directly.
    fn place(&mut self, order: &[Origin]) {
        let Composition { netlist, origins, .. } = self.composition;
        let by_origin: FxHashMap<&Origin, usize> = origins.iter().zip(1..).collect();
        let mut queue = VecDeque::new();
        for &var in order.iter().filter_map(|origin| by_origin.get(origin)) {
            let own = *self.vars[var].get_or_insert_with(|| self.manager.add_variable());
            queue.extend(netlist.operands(var).iter().map(|next| (next.var(), own)));
        }
        let mut is_seen = vec![false; netlist.var_count()];
        while let Some((var, latch)) = queue.pop_front() {
            if std::mem::replace(&mut is_seen[var], true) {
                continue;
            } else if var >= netlist.first_gate() {
                queue.extend(netlist.operands(var).iter().map(|operand| (operand.var(), latch)));
            } else if (1..netlist.first_latch()).contains(&var) {
                self.vars[var].get_or_insert_with(|| self.manager.add_variable_after(latch));
            }
        }
    }

    /// The inputs that have a variable so far, by their index.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, Var)> {
        self.vars[1..=self.composition.netlist.inputs]
            .iter()
            .enumerate()
            .filter_map(|(index, var)| Some((index, (*var)?)))
    }

    /// The variables that are chosen anew in each step: inputs and cut points.
    pub fn transient(&self) -> impl Iterator<Item = Var> {
        self.inputs().map(|(_, var)| var).chain(self.definitions.values().map(|(var, _)| *var))
    }

    /// The cut points among some `gates`, each with its definition. The last gate comes first, which is the order in which
    /// a step backwards has to substitute them.
    pub fn definitions(&self, gates: &[usize]) -> (Vec<usize>, Vec<Bdd>) {
        gates.iter().rev().filter_map(|gate| Some((*gate, self.definitions.get(gate)?.1.clone()))).unzip()
    }

    /// The place in the order of an input or latch of the netlist, if it has one yet.
    pub fn level(&self, var: usize) -> Option<usize> {
        self.vars[var].map(|var| self.manager.level(var))
    }

    /// The BDD variable of an input or latch of the netlist.
    fn variable(&mut self, var: usize) -> Var {
        if let Some(known) = self.vars[var] {
            return known;
        }
        let netlist = &self.composition.netlist;
        let new = match netlist.operands(var) {
            // A step backwards renames a delay to its input, which is cheap only while the two are neighbours.
            [source] if (1..netlist.first_latch()).contains(&source.var()) => {
                let input = self.variable(source.var());
                self.manager.add_variable_beside(input)
            }
            [source] if let Some(&Some(latch)) = self.vars.get(source.var()) => self.manager.add_variable_after(latch),
            _ => self.after_last_seen(),
        };
        *self.vars[var].insert(new)
    }

    /// The function of a gate whose `operands` have theirs. A signal with a large one becomes a cut point, so that its
    /// function is in the transition relation once, and not in every latch and condition that reads it.
    fn gate(&mut self, var: usize, operands: Vec<Lit>) -> Result<Bdd, Limit> {
        let function = self.manager.all(operands.into_iter().filter_map(|operand| self.known(operand)))?;
        if !self.is_signal(var) || function.node_count() < self.cut_nodes {
            return Ok(function);
        }
        let own = self.after_last_seen();
        let literal = self.manager.literal(own, true);
        self.definitions.insert(var, (own, literal.iff(&function)?));
        Ok(literal)
    }

    fn after_last_seen(&self) -> Var {
        self.last_seen.map_or_else(|| self.manager.add_variable(), |last| self.manager.add_variable_after(last))
    }

    fn is_signal(&self, var: usize) -> bool {
        self.composition.signal_gates.binary_search(&var).is_ok()
    }

    /// Whether a latch of the netlist belongs to a monitor.
    pub fn is_monitors(&self, latch: usize) -> bool {
        !matches!(self.composition.origins[latch - 1], Origin::Latch(_))
    }

    /// The variable for the next value of the latch that has the variable `now`.
    pub fn primed(&mut self, now: Var) -> Var {
        *self.primed.entry(now).or_insert_with(|| self.manager.add_variable_beside(now))
    }

    /// The variable and the next value of a latch of the netlist.
    pub fn latch(&mut self, var: usize) -> Result<(Var, Bdd), Limit> {
        self.last_seen = self.vars[var].or(self.last_seen);
        let next = self.function(self.composition.netlist.operands(var)[0])?;
        Ok((self.variable(var), next))
    }

    pub fn conditions(&mut self, atoms: &[usize]) -> Result<Conditions, Limit> {
        let mut conditions = Conditions::default();
        for &atom in atoms {
            let function = self.function(self.composition.netlist.atoms[atom])?;
            match self.composition.roles[atom] {
                Role::Invariant => conditions.invariants.push(function),
                Role::Event => conditions.event = Some(function),
                Role::Flag => conditions.flags.push(function),
                Role::Fairness => conditions.fairness.push(function),
                Role::Persistence => {
                    conditions.pairs.push((function, self.function(self.composition.netlist.atoms[atom + 1])?))
                }
                Role::Recurrence => {}
            }
        }
        Ok(conditions)
    }

    fn function(&mut self, lit: Lit) -> Result<Bdd, Limit> {
        let mut stack = vec![lit.var()];
        while let Some(&var) = stack.last() {
            if let Some((_, last)) = &self.functions[var] {
                self.last_seen = last.or(self.last_seen);
                stack.pop();
            } else if let Some(gate) = var.checked_sub(self.composition.netlist.first_gate()) {
                let operands = self.operands(gate);
                let (known, missing): (Vec<Lit>, Vec<Lit>) =
                    operands.iter().partition(|lit| self.functions[lit.var()].is_some());
                if missing.is_empty() {
                    let function = self.gate(var, known)?;
                    self.functions[var] = Some((function, self.last_seen));
                } else {
                    // Operands that have variables are walked first, so that new variables get their places by them.
                    let (placed, new): (Vec<Lit>, Vec<Lit>) = missing.iter().partition(|lit| self.is_placed(lit.var()));
                    stack.extend(known.iter().chain(&placed).chain(&new).rev().map(|lit| lit.var()));
                }
            } else {
                let own = self.variable(var);
                self.functions[var] = Some((self.manager.literal(own, true), Some(own)));
            }
        }
        Ok(self.known(lit).unwrap_or_else(|| unreachable!("the walk ends when its root has a function")))
    }

    /// Whether a variable is a gate, or has its place in the order.
    fn is_placed(&self, var: usize) -> bool {
        self.vars.get(var).is_none_or(Option::is_some)
    }

    /// The two operands of a gate, or all those of a long chain that ends in it.
    fn operands(&self, gate: usize) -> Vec<Lit> {
        let netlist = &self.composition.netlist;
        let inner = |lit: Lit| {
            let gate = lit.var().checked_sub(netlist.first_gate())?;
            (!lit.is_negated() && self.functions[lit.var()].is_none() && !self.is_signal(lit.var())).then_some(gate)
        };
        // A gate has its newer operand first.
        let (mut last, mut operands) = (gate, Vec::new());
        loop {
            let [newer, older] = netlist.gates[last];
            let Some((link, other)) = inner(older).zip(Some(newer)).or(inner(newer).zip(Some(older))) else { break };
            last = link;
            operands.push(other);
        }
        if operands.len() < LONG_CHAIN {
            (last, operands) = (gate, Vec::new());
        }
        operands.into_iter().chain(netlist.gates[last]).rev().collect()
    }

    fn known(&self, lit: Lit) -> Option<Bdd> {
        self.functions[lit.var()]
            .as_ref()
            .map(|(function, _)| if lit.is_negated() { !function } else { function.clone() })
    }
}
