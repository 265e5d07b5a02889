//! The states that a circuit reaches under the components that several goals share.

use latchwork_bdd::{Bdd, Substitution, Var};
use latchwork_budget::Limit;

use super::compact::{clustered, simplified};
use super::logic::{Conditions, Logic};
use super::relation::{Relation, scheduled};

/// The nodes up to which invariants are joined.
const JOINT_NODES: usize = 20_000;

pub struct Context {
    pub components: Vec<usize>,
    /// What they ask of a run. Its invariants are exact on the reachable states.
    pub conditions: Conditions,
    /// The netlist's variables for the latches that `reachable` covers.
    pub latches: Vec<usize>,
    /// The cut points whose definitions are among the invariants.
    pub cut_points: Vec<usize>,
    pub reachable: Bdd,
    /// The next value of each of those latches, exact on the reachable states.
    pub next: Vec<(Var, Bdd)>,
    /// What is left to do, until [`Context::explore`] has succeeded. The fields above are only complete then.
    search: Option<Search>,
}

struct Search {
    frontier: Bdd,
    forward: Relation,
    unprime: Substitution,
    definitions: Vec<Bdd>,
}

impl Context {
    /// The context of `latches` under `components`, whose monitors have the outputs `atoms`. They read no other
    /// signals than the `signal_gates`.
    pub fn new(
        logic: &mut Logic<'_>,
        components: &[usize],
        atoms: &[usize],
        latches: &[usize],
        signal_gates: &[usize],
        cluster_nodes: usize,
    ) -> Result<Self, Limit> {
        let manager = logic.manager.clone();
        // A monitor's latch is best placed by the condition that reads it, among the circuit's variables.
        let (own, monitors) = latches.split_at(latches.partition_point(|&latch| !logic.is_monitors(latch)));
        let mut next = own.iter().map(|&latch| logic.latch(latch)).collect::<Result<Vec<_>, _>>()?;
        let mut conditions = logic.conditions(atoms)?;
        next.extend(monitors.iter().map(|&latch| logic.latch(latch)).collect::<Result<Vec<_>, _>>()?);
        let (cut_points, definitions) = logic.definitions(signal_gates);
        conditions.invariants = clustered(&conditions.invariants, cluster_nodes)?;
        let definitions = clustered(&definitions, cluster_nodes)?;
        let bits: Vec<(Var, Var)> = next.iter().map(|&(now, _)| (now, logic.primed(now))).collect();
        let mut updates = Vec::new();
        for (&(_, primed), (_, function)) in bits.iter().zip(&next) {
            updates.push((primed, manager.literal(primed, true).iff(function)?));
        }
        updates.sort_by_cached_key(|&(primed, _)| manager.level(primed));
        let updates = Vec::from_iter(updates.into_iter().map(|(_, update)| update));
        let present = Vec::from_iter(logic.transient().chain(bits.iter().map(|bit| bit.0)));
        let mut parts = conditions.invariants.clone();
        parts.extend(definitions.iter().rev().cloned());
        parts.extend(clustered(&scheduled(updates, &present), cluster_nodes)?);
        let forward = Relation::new(&manager, parts, present);
        let unprime = manager.substitution(bits.iter().map(|&(now, primed)| (primed, manager.literal(now, true))));

        let reachable = manager.cube(next.iter().map(|(var, _)| (*var, false)));
        let search = Some(Search { frontier: reachable.clone(), forward, unprime, definitions });
        let (components, latches) = (components.to_vec(), latches.to_vec());
        Ok(Self { components, conditions, latches, cut_points, reachable, next, search })
    }

    /// Whether it has all `latches`. One that has others too is of use only once it is explored, since that may take far longer.
    pub fn serves(&self, latches: &[usize]) -> bool {
        latches.iter().all(|latch| self.latches.binary_search(latch).is_ok())
            && (self.search.is_none() || latches.len() == self.latches.len())
    }

    /// Finds the reachable states. If that is interrupted, the next call goes on from the last image.
    pub fn explore(&mut self) -> Result<(), Limit> {
        let Self { search: Some(Search { frontier, forward, unprime, definitions }), reachable, .. } = self else {
            return Ok(());
        };
        while !frontier.is_false() {
            let fresh = forward.apply(frontier)?.compose(unprime)?.without(reachable)?;
            let next = if fresh.is_false() { fresh.clone() } else { fresh.restrict(&!&*reachable)? };
            (*reachable, *frontier) = (reachable.or(&fresh)?, next);
        }
        for (_, function) in &mut self.next {
            *function = simplified(function, reachable)?;
        }
        // Within the reachable states, the invariants together are often smaller than any one of them outside. The
        // definitions are not.
        let mut parts = self.conditions.invariants.iter().peekable();
        let mut joint = if parts.peek().is_some() { reachable.clone() } else { reachable.manager().constant(true) };
        while let Some(part) = parts.next_if(|_| joint.node_count() <= JOINT_NODES) {
            joint = joint.and(part)?;
        }
        let parts = [&joint].into_iter().chain(parts).chain(&*definitions);
        self.conditions.invariants = parts.map(|part| simplified(part, reachable)).collect::<Result<_, _>>()?;
        self.search = None;
        Ok(())
    }
}
