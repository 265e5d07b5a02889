//! From a strategy to a circuit that keeps to it.
//!
//! The freedom is spent on reading few registers. A register that nothing reads gets no latch, but it still takes
//! part in the reasoning: the states that are reachable with it are all that any function has to be right on.

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effort::Effort;
use crate::gates::Gates;
use crate::interval::Interval;
use crate::strategy::{Ports, Strategy};

/// A circuit, and its functions of the latches and of the signals that it reads.
pub(crate) struct Machine {
    pub circuit: Circuit,
    pub outputs: Vec<Bdd>,
    pub latches: Vec<(Var, Bdd)>,
    /// Where the outputs matter, and where the next values do. Both may read further registers.
    pub care: [Bdd; 2],
}

/// A relation that has values for its unknowns everywhere. They are fixed one at a time.
struct Choice {
    relation: Bdd,
    unknowns: Vec<Var>,
}

impl Choice {
    fn new(relation: &Bdd, care: &Bdd, unknowns: Vec<Var>) -> Result<Self, Limit> {
        Ok(Self { relation: relation.or(&!care)?, unknowns })
    }

    /// Keeps the solutions that read as few of `variables` as possible, giving up the first ones first.
    fn forget_most(&mut self, variables: &[Var]) -> Result<(), Limit> {
        let manager = self.relation.manager().clone();
        let blind = self.relation.forall(&manager.variables(variables.iter().copied()))?;
        if blind == self.relation || blind.exists(&manager.variables(self.unknowns.iter().copied()))?.is_true() {
            self.relation = blind;
        } else if variables.len() > 1 {
            let (first, second) = variables.split_at(variables.len() / 2);
            self.forget_most(first)?;
            self.forget_most(second)?;
        }
        Ok(())
    }

    fn interval(&self, unknown: Var) -> Result<Interval, Limit> {
        let manager = self.relation.manager();
        let unknowns = manager.variables(self.unknowns.iter().copied());
        let excluded = |value| Ok(!self.relation.and_exists(&manager.literal(unknown, value), &unknowns)?);
        Ok(Interval { on: excluded(false)?, off: excluded(true)? })
    }

    fn fix(&mut self, unknown: Var, function: &Bdd) -> Result<(), Limit> {
        self.relation =
            function.ite(&self.relation.cofactor(unknown, true)?, &self.relation.cofactor(unknown, false)?)?;
        Ok(())
    }
}

pub(crate) struct Realiser<'a> {
    pub ports: &'a Ports,
    pub effort: &'a Effort,
    /// Whether the oldest monitors are given up first, or the newest.
    pub oldest_first: bool,
}

impl Realiser<'_> {
    pub fn realise(&self, mut strategy: Strategy) -> Result<Machine, Limit> {
        if let Some(states) = self.effort.attempt(6, || strategy.reachable(self.ports))? {
            strategy.states = states;
        }
        if let Some(confined) = self.effort.attempt(3, || strategy.confined(self.rehearse(&strategy)?, self.ports))? {
            strategy = confined;
        }
        self.build(&strategy)
    }

    /// All that a function can read, what is least worth reading first.
    fn expendable(&self, strategy: &Strategy) -> Vec<Var> {
        let mut variables: Vec<Var> = strategy.registers().rev().map(|register| register.now).collect();
        if self.oldest_first {
            variables[..strategy.monitors.len()].reverse();
        }
        variables.extend(&self.ports.reads);
        variables
    }

    /// The states that one simple way of following the strategy reaches.
    fn rehearse(&self, strategy: &Strategy) -> Result<Bdd, Limit> {
        let (manager, expendable) = (strategy.manager(), self.expendable(strategy));
        let settle = |relation: &Bdd, care: &Bdd, unknowns: Vec<Var>| {
            let mut choice = Choice::new(relation, care, unknowns.clone())?;
            choice.forget_most(&expendable)?;
            let mut equations = Vec::new();
            for unknown in unknowns {
                let mut interval = choice.interval(unknown)?;
                interval.forget_most(&expendable)?;
                let function = interval.pick()?;
                choice.fix(unknown, &function)?;
                equations.push(manager.literal(unknown, true).iff(&function)?);
            }
            manager.all(equations)
        };
        let allowed = settle(&strategy.allowed, &strategy.states, self.ports.drives.clone())?;
        let care = manager.all([&strategy.states, &allowed, &strategy.open])?;
        let update = settle(&strategy.update, &care, strategy.memory.iter().map(|register| register.next).collect())?;
        Strategy { allowed, update, ..strategy.clone() }.reachable(self.ports)
    }

    fn build(&self, strategy: &Strategy) -> Result<Machine, Limit> {
        let manager = strategy.manager();
        let mut network = Network {
            gates: Gates::new(manager),
            read: Vec::new(),
            expendable: self.expendable(strategy),
            effort: self.effort,
        };

        let mut choice = Choice::new(&strategy.allowed, &strategy.states, self.ports.drives.clone())?;
        self.effort.attempt(4, || choice.forget_most(&network.expendable))?;
        let mut outputs = Vec::new();
        for &output in &self.ports.drives {
            let lit = network.add(choice.interval(output)?)?;
            choice.fix(output, &network.gates.function(lit))?;
            outputs.push(lit);
        }

        let functions: Vec<Bdd> = outputs.iter().map(|&lit| network.gates.function(lit)).collect();
        let driven = manager.substitution(self.ports.drives.iter().copied().zip(functions.iter().cloned()));
        let care = strategy.states.and(&strategy.open.compose(&driven)?)?;
        let unknowns = strategy.memory.iter().map(|register| register.next).collect();
        let mut choice = Choice::new(&strategy.update.compose(&driven)?, &care, unknowns)?;
        let monitors: FxHashMap<Var, &Bdd> =
            strategy.monitors.iter().map(|(register, next)| (register.now, next)).collect();
        let (mut latches, mut visited) = (Vec::new(), 0);
        while let Some(&variable) = network.read.get(visited) {
            visited += 1;
            if let Some(next) = monitors.get(&variable) {
                latches.push((variable, network.add(Interval::of(&next.compose(&driven)?, &care)?)?));
            } else if let Some(register) = strategy.memory.iter().find(|register| register.now == variable) {
                let lit = network.add(choice.interval(register.next)?)?;
                choice.fix(register.next, &network.gates.function(lit))?;
                latches.push((variable, lit));
            }
        }

        let mut builder = Builder::new(self.ports.reads.len());
        let mut leaves: FxHashMap<Var, Lit> =
            self.ports.reads.iter().enumerate().map(|(at, &read)| (read, builder.input(at))).collect();
        leaves.extend(latches.iter().map(|&(variable, _)| (variable, builder.latch(Reset::Zero))));
        let images = network.gates.export(&mut builder, &leaves);
        latches.iter().for_each(|(variable, next)| builder.set_next(leaves[variable], next.mapped(&images)));
        let circuit = builder.finish(&outputs.iter().map(|lit| lit.mapped(&images)).collect::<Vec<_>>()).cleaned();
        let latches = latches.into_iter().map(|(variable, next)| (variable, network.gates.function(next))).collect();
        Ok(Machine { circuit, outputs: functions, latches, care: [strategy.states.clone(), care] })
    }
}

/// The gates so far, and the variables that they read.
struct Network<'a> {
    gates: Gates,
    read: Vec<Var>,
    expendable: Vec<Var>,
    effort: &'a Effort,
}

impl Network<'_> {
    fn add(&mut self, mut wanted: Interval) -> Result<Lit, Limit> {
        let mark = self.gates.mark();
        let lit = match self.effort.attempt(8, || self.gates.reuse(&wanted))?.flatten() {
            Some(lit) => lit,
            None => {
                let (read, support): (FxHashSet<Var>, FxHashSet<Var>) =
                    (self.read.iter().copied().collect(), wanted.support().into_iter().collect());
                let mut expendable: Vec<Var> =
                    self.expendable.iter().copied().filter(|variable| support.contains(variable)).collect();
                expendable.sort_by_key(|variable| read.contains(variable));
                self.effort.attempt(4, || wanted.forget_most(&expendable))?;
                self.smaller_of_two(&wanted)?
            }
        };
        self.read.extend(self.gates.leaves_since(mark));
        Ok(lit)
    }

    fn smaller_of_two(&mut self, wanted: &Interval) -> Result<Lit, Limit> {
        let (mark, function) = (self.gates.mark(), wanted.pick()?);
        self.gates.by_diagram(&function)?;
        let by_diagram = self.gates.mark();
        self.gates.truncate(mark);
        match self.effort.attempt(4, || self.gates.by_decomposition(wanted))? {
            Some(lit) if self.gates.mark() <= by_diagram => Ok(lit),
            _ => {
                self.gates.truncate(mark);
                self.gates.by_diagram(&function)
            }
        }
    }
}
