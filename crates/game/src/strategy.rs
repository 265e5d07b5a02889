//! A winning strategy with the freedom that it leaves, as relations.

use latchwork_bdd::{Bdd, Manager, Var};
use latchwork_budget::Limit;
use rustc_hash::FxHashSet;

/// Parts of a transition relation are conjoined up to this many nodes.
const CLUSTER_NODES: usize = 300;

/// A bit of state, with a variable for its next value.
#[derive(Clone, Copy)]
pub(crate) struct Register {
    pub now: Var,
    pub next: Var,
}

impl Register {
    pub fn at_top(manager: &Manager) -> Self {
        Self::over(manager, manager.add_variable_at(0))
    }

    pub fn over(manager: &Manager, now: Var) -> Self {
        Self { now, next: manager.add_variable_at(manager.level(now) + 1) }
    }
}

/// The signals as the winner sees them.
pub(crate) struct Ports {
    pub reads: Vec<Var>,
    pub drives: Vec<Var>,
    pub moore: bool,
}

/// Any way of keeping to the relations wins. All registers start low.
#[derive(Clone)]
pub(crate) struct Strategy {
    /// Registers whose next values are fixed.
    pub monitors: Vec<(Register, Bdd)>,
    /// Registers whose next values `update` constrains.
    pub memory: Vec<Register>,
    /// Holds the start, and every successor by an open edge that keeps to the relations.
    pub states: Bdd,
    /// The winner's moves.
    pub allowed: Bdd,
    pub update: Bdd,
    /// The edges after which the play is not yet won.
    pub open: Bdd,
}

impl Strategy {
    pub fn manager(&self) -> &Manager {
        self.states.manager()
    }

    /// Without the monitors that nothing reads.
    pub fn trimmed(mut self) -> Self {
        let mut read: FxHashSet<Var> =
            [&self.states, &self.allowed, &self.update, &self.open].into_iter().flat_map(Bdd::support).collect();
        let mut waiting: Vec<_> = self.monitors.iter().rev().collect();
        loop {
            let before = waiting.len();
            waiting.retain(|(register, next)| {
                let needed = read.contains(&register.now);
                if needed {
                    read.extend(next.support());
                }
                !needed
            });
            if waiting.len() == before {
                break;
            }
        }
        self.monitors.retain(|(register, _)| read.contains(&register.now));
        self
    }

    pub fn registers(&self) -> impl DoubleEndedIterator<Item = Register> {
        self.memory.iter().copied().chain(self.monitors.iter().map(|&(register, _)| register))
    }

    /// The states that open edges reach.
    pub fn reachable(&self, ports: &Ports) -> Result<Bdd, Limit> {
        let manager = self.manager();
        let mut monitors = self.monitors.clone();
        monitors.sort_by_key(|(register, _)| manager.level(register.now));
        let mut clusters = vec![self.allowed.and(&self.open)?];
        let steps = monitors.iter().map(|(register, next)| manager.literal(register.next, true).iff(next));
        for part in [Ok(self.update.clone())].into_iter().chain(steps) {
            let (part, last) = (part?, clusters.len() - 1);
            if clusters[last].node_count() + part.node_count() < CLUSTER_NODES {
                clusters[last] = clusters[last].and(&part)?;
            } else {
                clusters.push(part);
            }
        }
        // Each variable is quantified with the last cluster that reads it.
        let signals = ports.reads.iter().chain(&ports.drives).copied();
        let mut unread: FxHashSet<Var> = self.registers().map(|register| register.now).chain(signals).collect();
        let mut schedule = Vec::new();
        for (index, cluster) in clusters.iter().enumerate().rev() {
            let read = if index == 0 { unread.iter().copied().collect() } else { cluster.support() };
            schedule.push((cluster, manager.variables(read.into_iter().filter(|variable| unread.remove(variable)))));
        }
        let shift =
            manager.substitution(self.registers().map(|register| (register.next, manager.literal(register.now, true))));
        let mut reached = manager.cube(self.registers().map(|register| (register.now, false)));
        let mut frontier = reached.clone();
        while !frontier.is_false() {
            let image =
                schedule.iter().rev().try_fold(frontier, |set, (cluster, done)| set.and_exists(cluster, done))?;
            frontier = image.compose(&shift)?.without(&reached)?;
            reached = reached.or(&frontier)?;
        }
        Ok(reached)
    }

    /// The strategy that never leaves `states`, which some way of following this one reaches.
    pub fn confined(&self, states: Bdd, ports: &Ports) -> Result<Self, Limit> {
        let manager = self.manager();
        let memory = self.memory.iter().map(|register| (register.now, manager.literal(register.next, true)));
        let step = manager
            .substitution(self.monitors.iter().map(|(register, next)| (register.now, next.clone())).chain(memory));
        let update = self.update.and(&states.compose(&step)?)?.or(&!&self.open)?;
        let mut possible = update.exists(&manager.variables(self.memory.iter().map(|register| register.next)))?;
        if ports.moore {
            possible = possible.forall(&manager.variables(ports.reads.iter().copied()))?;
        }
        Ok(Self { allowed: self.allowed.and(&possible)?, update, states, ..self.clone() })
    }
}
