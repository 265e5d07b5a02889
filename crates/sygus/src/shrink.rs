//! Making a solution smaller: a subterm is replaced by a part of itself or by a leaf, for as long as that is still a
//! solution.

use crate::clock::Clock;
use crate::oracle::Oracle;
use crate::{Function, Problem, Term, Undecided};

/// How many leaves of a grammar are tried in place of a subterm.
const MAX_LEAVES: usize = 12;

/// The smallest solution that is found before `clock` stops. `bodies` is a solution.
pub(crate) fn shrink(problem: &Problem, bodies: Vec<Term>, oracle: &mut Oracle, clock: &Clock) -> Vec<Term> {
    let mut best = bodies.clone();
    // Running out of time ends the shrinking and nothing else.
    _ = problem.functions.iter().try_for_each(|function| shrink_one(problem, function, &mut best, oracle, clock));
    if oracle.is_native() && !oracle.accepts(&best, clock).unwrap_or(false) { bodies } else { best }
}

fn shrink_one(
    problem: &Problem,
    function: &Function,
    best: &mut [Term],
    oracle: &mut Oracle,
    clock: &Clock,
) -> Result<(), Undecided> {
    let index = function.index;
    let rules = function.grammar.iter().flat_map(|grammar| &grammar.symbols).flat_map(|symbol| &symbol.rules);
    let mut leaves = function.param_terms();
    for rule in rules.filter(|rule| rule.pattern.value().is_some()) {
        if leaves.len() < MAX_LEAVES && !leaves.contains(&rule.pattern) {
            leaves.push(rule.pattern.clone());
        }
    }
    leaves.truncate(if function.params.len() > MAX_LEAVES { 0 } else { MAX_LEAVES });
    let mut settled = rustc_hash::FxHashSet::default();
    loop {
        let body = best[index].clone();
        let open = body.subterms().into_iter().rev().filter(|part| part.size() > 1 && !settled.contains(*part));
        let Some(part) = open.max_by_key(|part| part.size()) else { return Ok(()) };
        settled.insert(part.clone());
        for smaller in replacements(part, &leaves) {
            clock.poll()?;
            let mut candidate = best.to_vec();
            candidate[index] = body.substitute([(part.clone(), smaller)]);
            // Where evaluation decides, the one full judgement comes at the end.
            if oracle.refute_natively(&candidate).is_none()
                && problem.admits(function, &candidate[index])
                && (oracle.is_native() || oracle.accepts(&candidate, clock)?)
            {
                best[index] = candidate.swap_remove(index);
                break;
            }
        }
    }
}

/// Terms of the same sort and smaller, the smallest first.
fn replacements(term: &Term, leaves: &[Term]) -> Vec<Term> {
    let args = term.args();
    let mut options: Vec<_> = leaves.iter().chain(args).cloned().collect();
    if args.len() <= 3 {
        options.extend(args.iter().filter(|arg| arg.args().len() <= 3).flat_map(Term::args).cloned());
    }
    if let Some(op) = term.op().filter(|op| op.is_left_associative() && args.len() > 2) {
        options.truncate(leaves.len());
        options.extend((0..args.len()).map(|skip| Term::app(op, [&args[..skip], &args[skip + 1..]].concat())));
    }
    options.retain(|option| option.sort() == term.sort());
    options.sort_by_key(Term::size);
    options.dedup();
    options
}
