//! Conjunctions that are never built whole.

use latchwork_bdd::{Bdd, Manager, Var, Variables};
use latchwork_budget::Limit;

/// The nodes up to which neighbouring parts are merged.
const CLUSTER_NODES: usize = 1000;

/// Fewer parts with the same conjunction.
pub fn clustered(parts: &[Bdd]) -> Result<Vec<Bdd>, Limit> {
    let mut clusters: Vec<Bdd> = Vec::new();
    for part in parts {
        if let Some(last) = clusters.last_mut().filter(|last| last.node_count() + part.node_count() <= CLUSTER_NODES) {
            let merged = last.and(part)?;
            if merged.node_count() <= CLUSTER_NODES {
                *last = merged;
                continue;
            }
        }
        clusters.push(part.clone());
    }
    Ok(clusters)
}

/// Parts, each with the variables to quantify because no later part reads them.
pub struct Relation(Vec<(Bdd, Variables)>);

impl Relation {
    pub fn new(manager: &Manager, mut parts: Vec<Bdd>, quantified: impl Iterator<Item = Var>) -> Self {
        if parts.is_empty() {
            parts.push(manager.constant(true));
        }
        let mut last_reader = vec![0; manager.variable_count()];
        for (index, part) in parts.iter().enumerate() {
            part.support().into_iter().for_each(|var| last_reader[var.index()] = index);
        }
        let mut schedule = vec![Vec::new(); parts.len()];
        quantified.for_each(|var| schedule[last_reader[var.index()]].push(var));
        Self(parts.into_iter().zip(schedule.into_iter().map(|vars| manager.variables(vars))).collect())
    }

    pub fn parts(&self) -> impl Iterator<Item = &Bdd> {
        self.0.iter().map(|(part, _)| part)
    }

    /// The conjunction of `set` and all parts, with the variables quantified.
    pub fn apply(&self, set: &Bdd) -> Result<Bdd, Limit> {
        self.0.iter().try_fold(set.clone(), |set, (part, variables)| set.and_exists(part, variables))
    }
}

/// A function that agrees with `function` on `care` and is no larger.
pub fn simplified(function: &Bdd, care: &Bdd) -> Result<Bdd, Limit> {
    let restricted = function.restrict(care)?;
    Ok(if restricted == *function || restricted.node_count() <= function.node_count() {
        restricted
    } else {
        function.clone()
    })
}
