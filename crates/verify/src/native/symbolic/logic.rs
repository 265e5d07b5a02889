//! The functions of a netlist as BDDs, built on demand.

use std::ops::Range;

use latchwork_aiger::Lit;
use latchwork_bdd::{Bdd, Manager, Var};
use latchwork_budget::{Budget, Limit};

use super::{Bit, new_bit};
use crate::native::netlist::Netlist;

pub struct Logic {
    pub manager: Manager,
    /// By the netlist's variables.
    functions: Vec<Option<Bdd>>,
    inputs: Vec<Option<Var>>,
    latches: Vec<Option<Bit>>,
}

impl Logic {
    pub fn new(netlist: &Netlist, budget: &Budget) -> Self {
        let manager = Manager::new(budget);
        let mut functions = vec![None; netlist.var_count()];
        functions[0] = Some(manager.constant(false));
        Self { manager, functions, inputs: vec![None; netlist.inputs], latches: vec![None; netlist.latches.len()] }
    }

    /// The inputs that have a variable so far, by their index.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, Var)> {
        self.inputs.iter().enumerate().filter_map(|(index, var)| Some((index, (*var)?)))
    }

    /// The variables of the latch that is variable `var` of the netlist.
    pub fn latch(&mut self, netlist: &Netlist, var: usize) -> Bit {
        let latch = var - netlist.first_latch();
        if let Some(bit) = self.latches[latch] {
            return bit;
        }
        // A step backwards renames a delay to its input, which is cheap only while the two are neighbours.
        let bit = match netlist.latches[latch].var() {
            source if (1..netlist.first_latch()).contains(&source) => {
                let input = self.input(source);
                let now = self.manager.add_variable_beside(input);
                (now, self.manager.add_variable_beside(now))
            }
            _ => new_bit(&self.manager, self.manager.variable_count()),
        };
        *self.latches[latch].insert(bit)
    }

    /// The variable of the input that is variable `var` of the netlist.
    fn input(&mut self, var: usize) -> Var {
        *self.inputs[var - 1].get_or_insert_with(|| self.manager.add_variable())
    }

    pub fn atoms(&mut self, netlist: &Netlist, atoms: Range<usize>) -> Result<Vec<Bdd>, Limit> {
        netlist.atoms[atoms].iter().map(|&atom| self.function(netlist, atom)).collect()
    }

    /// Variables are made as a depth-first walk meets them, which puts related ones close together.
    pub fn function(&mut self, netlist: &Netlist, lit: Lit) -> Result<Bdd, Limit> {
        let mut stack = vec![lit.var()];
        loop {
            if let Some(function) = self.known(lit) {
                return Ok(function);
            }
            let var = stack[stack.len() - 1];
            let function = if let Some(gate) = var.checked_sub(netlist.first_gate()) {
                let [a, b] = netlist.gates[gate];
                match (self.known(a), self.known(b)) {
                    (Some(a), Some(b)) => a.and(&b)?,
                    (first, _) => {
                        stack.push(if first.is_none() { a.var() } else { b.var() });
                        continue;
                    }
                }
            } else if var >= netlist.first_latch() {
                let (now, _) = self.latch(netlist, var);
                self.manager.literal(now, true)
            } else {
                let input = self.input(var);
                self.manager.literal(input, true)
            };
            self.functions[var] = Some(function);
            stack.pop();
        }
    }

    fn known(&self, lit: Lit) -> Option<Bdd> {
        self.functions[lit.var()].as_ref().map(|function| if lit.is_negated() { !function } else { function.clone() })
    }
}
