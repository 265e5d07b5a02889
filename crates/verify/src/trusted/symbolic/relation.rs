//! Conjunctions that are never built whole.

use latchwork_bdd::{Bdd, Manager, Var, Variables};
use latchwork_budget::Limit;
use rustc_hash::FxHashMap;

/// A conjunction in parts, for images. Each variable is quantified with the last part that reads it.
pub struct Relation(Vec<(Bdd, Variables)>);

impl Relation {
    /// The conjunction of `parts`, which are applied in this order.
    pub fn new(manager: &Manager, mut parts: Vec<Bdd>, quantified: impl IntoIterator<Item = Var>) -> Self {
        if parts.is_empty() {
            parts.push(manager.constant(true));
        }
        let mut last_reader = FxHashMap::default();
        for (index, part) in parts.iter().enumerate() {
            last_reader.extend(part.support().into_iter().map(|var| (var, index)));
        }
        let mut schedule = vec![Vec::new(); parts.len()];
        quantified.into_iter().for_each(|var| schedule[last_reader.get(&var).copied().unwrap_or(0)].push(var));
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

/// Scheduling takes quadratic time, so more parts than this keep their order.
const MAX_SCHEDULED: usize = 300;

/// `parts` in an order that lets the `quantified` variables go early, after Moon, Hachtel and Somenzi (2000).
pub fn scheduled(parts: Vec<Bdd>, quantified: &[Var]) -> Vec<Bdd> {
    if parts.len() > MAX_SCHEDULED {
        return parts;
    }
    let mut readers: FxHashMap<Var, u32> = quantified.iter().map(|&var| (var, 0)).collect();
    let with_support = |part: Bdd| {
        let mut support = part.support();
        support.retain(|var| readers.get_mut(var).map(|count| *count += 1).is_some());
        (part, support)
    };
    let (mut waiting, mut ordered) = (Vec::from_iter(parts.into_iter().map(with_support)), Vec::new());
    let gain = |support: &[Var], readers: &FxHashMap<Var, u32>| {
        support.iter().map(|var| 1_000_000 / readers[var].pow(2)).sum::<u32>()
    };
    while let Some(best) = (0..waiting.len()).rev().max_by_key(|&at| gain(&waiting[at].1, &readers)) {
        let (part, support) = waiting.remove(best);
        support.iter().for_each(|var| *readers.entry(*var).or_insert(1) -= 1);
        ordered.push(part);
    }
    ordered
}
