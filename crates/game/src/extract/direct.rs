//! The quick way from a strategy to a circuit: a [cover](super::cover) for each output, and the monitors as they are.
//!
//! An output is a variable like any other for the functions after it. Nothing is substituted, so the diagrams stay small
//! and the gates are shared.

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::{Cover, Cube, Literal};
use super::interval::Interval;
use super::strategy::{Ports, Strategy};
use crate::allowance::Allowance;

/// What reading one more register costs, in literals.
const REGISTER_PRICE: usize = 4;
/// A cover is given up for multiplexers at this many literals for each node of the diagram.
const LITERALS_PER_NODE: usize = 6;
/// Beyond this size, the steps that can occur are too costly a way to simplify the memory's functions.
const MAX_CARE_NODES: usize = 1_500;
/// A cover of a partial function with more nodes than this is only small if the function has lost all variables that it can.
const LARGE_NODES: usize = 600;
/// A monitor's next value is offered to other monitors if it depends on at least this many variables.
const MIN_DIVISOR_SUPPORT: usize = 4;
/// The work for finding the states that any way of keeping to the strategy reaches.
const REACH_WORK: u64 = 15_000;

struct CoverBuilder<'a> {
    builder: Builder,
    lits: FxHashMap<Var, Lit>,
    /// A latch for every register, in the order of their variables. That order also suits the checker's diagrams.
    latches: FxHashMap<Var, Lit>,
    /// The registers that are read, in the order of their first use.
    registers: Vec<Var>,
    /// The gates for the monitors' next values.
    monitors: FxHashMap<Bdd, Lit>,
    strategy: &'a Strategy,
}

impl CoverBuilder<'_> {
    fn lit(&mut self, (variable, value): Literal) -> Lit {
        let lit = self.lits.entry(variable).or_insert_with(|| {
            self.registers.push(variable);
            self.latches[&variable]
        });
        lit.negated_if(!value)
    }

    /// Gates for one of the functions in `wanted`, and that function.
    fn add(&mut self, wanted: &Interval) -> Result<(Lit, Bdd), Limit> {
        let (manager, price) =
            (self.strategy.manager(), |variable| if self.lits.contains_key(&variable) { 0 } else { REGISTER_PRICE });
        let nodes = wanted.on.node_count().min(wanted.off.node_count());
        let limit = LITERALS_PER_NODE * nodes + REGISTER_PRICE * manager.variable_count().min(nodes);
        let Some(Cover { cubes, negated }) = Cover::of(wanted, &price, limit)? else {
            let picked = wanted.pick()?;
            let mux = |variable, low, high| {
                let condition = self.lit((variable, true));
                Ok::<_, Limit>(self.builder.mux(condition, high, low))
            };
            return Ok((picked.fold(Lit::TRUE, |lit| !lit, mux)?, picked));
        };
        let function = manager.any(cubes.iter().map(|cube| manager.cube(cube.iter().copied())))?;
        Ok((self.factored(cubes).negated_if(negated), if negated { !function } else { function }))
    }

    /// Gates for the next value of a monitor. They read the widest of the `others` that depends on fewer variables, all of
    /// them its own. Otherwise a chain of n monitors would take n² gates.
    fn monitor(&mut self, next: &Bdd, others: &[(&Bdd, FxHashSet<Var>)]) -> Result<Lit, Limit> {
        if let Some(&lit) = self.monitors.get(next) {
            return Ok(lit);
        }
        let (manager, own) = (next.manager(), FxHashSet::from_iter(next.support()));
        let mut wanted = Interval { on: next.clone(), off: !next };
        let divisors = others.iter().filter(|(_, support)| support.len() < own.len() && support.is_subset(&own));
        if let Some((divisor, _)) = divisors.max_by_key(|(_, support)| support.len()) {
            let variable = manager.add_variable_at(0);
            let mut divided = Interval::of(next, &manager.literal(variable, true).iff(divisor)?)?;
            divided.forget_most(&divisor.support())?;
            if divided.support().len() + 1 < own.len() {
                let lit = self.monitor(divisor, others)?;
                self.lits.insert(variable, lit);
                wanted = divided;
            }
        }
        let lit = self.add(&wanted)?.0;
        self.monitors.insert(next.clone(), lit);
        Ok(lit)
    }

    /// The disjunction of `cubes`, with the most frequent literals taken out as factors.
    fn factored(&mut self, mut cubes: Vec<Cube>) -> Lit {
        let mut sum = Lit::constant(cubes.iter().any(Vec::is_empty));
        while sum != Lit::TRUE {
            let mut counts = FxHashMap::<Literal, usize>::default();
            cubes.iter().flatten().for_each(|&literal| *counts.entry(literal).or_default() += 1);
            // Among equals the order is fixed, so that equal products of different functions are one gate.
            let most = counts
                .into_iter()
                .max_by_key(|&((variable, value), count)| (count, std::cmp::Reverse(variable.index()), value));
            let Some((factor, _)) = most else { break };
            let mut quotient = Vec::from_iter(cubes.extract_if(.., |cube| cube.contains(&factor)));
            quotient.iter_mut().for_each(|cube| cube.retain(|&literal| literal != factor));
            let (factor, quotient) = (self.lit(factor), self.factored(quotient));
            let product = self.builder.and(factor, quotient);
            sum = self.builder.or(sum, product);
        }
        sum
    }

    /// Those of the functions in `wanted` that read few monitors which nothing reads yet, and if it is large few variables at all.
    fn narrowed(&self, mut wanted: Interval) -> Result<Interval, Limit> {
        let monitors = self.strategy.monitors.iter().rev().map(|&(latch, _)| latch);
        wanted.forget_most(&Vec::from_iter(monitors.filter(|latch| !self.lits.contains_key(latch))))?;
        if wanted.on.node_count().min(wanted.off.node_count()) > LARGE_NODES {
            let mut support = wanted.support();
            support.sort_by_key(|variable| !self.latches.contains_key(variable));
            wanted.forget_most(&support)?;
        }
        Ok(wanted)
    }

    /// Gives each of `unknowns` a function, so that `relation` holds wherever `care` does. Returns their equations.
    fn solve(&mut self, relation: &Bdd, care: &Bdd, unknowns: &[Var]) -> Result<Bdd, Limit> {
        let (manager, mut projections) = (relation.manager(), vec![relation.clone()]);
        for &unknown in unknowns.iter().skip(1).rev() {
            projections.push(projections[projections.len() - 1].exists(&manager.variables([unknown]))?);
        }
        let mut care = care.clone();
        for (&unknown, projection) in unknowns.iter().zip(projections.into_iter().rev()) {
            let excluded = |value| care.without(&projection.cofactor(unknown, value)?);
            let wanted = self.narrowed(Interval { on: excluded(false)?, off: excluded(true)? })?;
            let (lit, function) = self.add(&wanted)?;
            self.lits.insert(unknown, lit);
            care = care.and(&manager.literal(unknown, true).iff(&function)?)?;
        }
        Ok(care)
    }
}

/// A circuit that keeps to `strategy`, and the strategy that allows nothing else.
fn built(strategy: &Strategy, ports: &Ports) -> Result<(Circuit, Strategy), Limit> {
    let (manager, mut builder) = (strategy.manager(), Builder::new(ports.reads.len()));
    let memory = strategy.memory.iter().map(|register| register.now);
    let mut registers = Vec::from_iter(strategy.monitors.iter().map(|&(latch, _)| latch).chain(memory));
    registers.sort_by_cached_key(|&register| manager.level(register));
    let latches = registers.into_iter().map(|register| (register, builder.latch(Reset::Zero))).collect();
    let lits = ports.reads.iter().enumerate().map(|(input, &variable)| (variable, builder.input(input))).collect();
    let mut netlist =
        CoverBuilder { builder, lits, latches, registers: Vec::new(), monitors: FxHashMap::default(), strategy };
    let allowed = netlist.solve(&strategy.allowed, &strategy.states, &ports.drives)?;
    let nexts = Vec::from_iter(strategy.memory.iter().map(|register| register.next));
    let mut care = allowed.and(&strategy.open)?;
    if care.node_count() > MAX_CARE_NODES
        && strategy.update.exists(&manager.variables(nexts.iter().copied()))?.is_true()
    {
        let (mut others, memory) =
            (strategy.states.support(), Vec::from_iter(strategy.memory.iter().map(|register| register.now)));
        others.retain(|variable| !memory.contains(variable));
        care = strategy.states.exists(&manager.variables(others))?;
    }
    let update = netlist.solve(&strategy.update, &care, &nexts)?;
    let monitors = FxHashMap::from_iter(strategy.monitors.iter().map(|(latch, next)| (*latch, next)));
    let supports = strategy.monitors.iter().map(|(_, next)| (next, FxHashSet::from_iter(next.support())));
    let supports = Vec::from_iter(supports.filter(|(_, support)| support.len() >= MIN_DIVISOR_SUPPORT));
    let mut done = 0;
    while let Some(&variable) = netlist.registers.get(done) {
        done += 1;
        let next = match strategy.memory.iter().find(|register| register.now == variable) {
            Some(register) => netlist.lits[&register.next],
            None => netlist.monitor(monitors[&variable], &supports)?,
        };
        netlist.builder.set_next(netlist.lits[&variable], next);
    }
    let circuit =
        netlist.builder.finish(&Vec::from_iter(ports.drives.iter().map(|output| netlist.lits[output]))).cleaned();
    tracing::debug!(latches = circuit.latches().len(), size = circuit.size(), "covered a strategy");
    Ok((circuit, Strategy { allowed, update, ..strategy.clone() }))
}

/// A circuit for `strategy`. If `allowance` and `is_cheap` permit, it is built again for just the states that it reaches.
pub(crate) fn circuit(
    mut strategy: Strategy,
    ports: &Ports,
    allowance: &Allowance,
    is_cheap: impl Fn() -> bool,
) -> Result<Circuit, Limit> {
    if let Some(states) = allowance.attempt_within(REACH_WORK, 4, || strategy.reachable())? {
        strategy.states = strategy.states.and(&states)?;
    }
    let restricted = strategy.allowed.restrict(&strategy.states)?;
    if strategy.allowed.node_count() > LARGE_NODES.max(restricted.node_count()) {
        strategy.allowed = restricted;
    }
    let (first, mut determinised) = built(&strategy, ports)?;
    if !is_cheap() {
        return Ok(first);
    }
    let rebuild = || {
        determinised.states = determinised.states.and(&determinised.reachable()?)?;
        (determinised.states != strategy.states).then(|| built(&determinised, ports)).transpose()
    };
    let second = allowance.attempt(1, rebuild).ok().flatten().flatten();
    Ok(second.map(|(second, _)| second).filter(|second| second.size() < first.size()).unwrap_or(first))
}
