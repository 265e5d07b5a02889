//! A stronger formula in which some eventualities have a deadline.
//!
//! `G (r -> F (a R b))` has no deterministic Büchi automaton, and so nests a strategy one level deeper. With a deadline
//! on its `F` it is a safety formula.

use latchwork_ltl::{Formula, Op};
use rustc_hash::FxHashMap;

/// A formula that implies `formula`: where it repeatedly waits for something that may last for ever, it waits at most one step.
pub(crate) fn prompt(formula: &Formula) -> Formula {
    rewritten(&formula.normalised(), false, &mut FxHashMap::default()).0
}

/// The new formula, and whether it has an operator that may last for ever.
fn rewritten(
    formula: &Formula,
    is_repeated: bool,
    known: &mut FxHashMap<(Formula, bool), (Formula, bool)>,
) -> (Formula, bool) {
    let op = formula.op();
    let lasts = matches!(op, Op::Globally | Op::Release | Op::WeakUntil);
    if !lasts && !matches!(op, Op::And | Op::Or | Op::Next | Op::Finally | Op::Until) {
        return (formula.clone(), false);
    } else if let Some(result) = known.get(&(formula.clone(), is_repeated)) {
        return result.clone();
    }
    let (operands, lasting): (Vec<_>, Vec<_>) =
        formula.operands().iter().map(|operand| rewritten(operand, is_repeated || lasts, known)).unzip();
    let new = match (op, &operands[..], &lasting[..]) {
        (Op::Finally | Op::Until, [before @ .., goal], [.., true]) if is_repeated => {
            Formula::any([goal.clone(), Formula::all(before.iter().cloned().chain([goal.clone().next()]))])
        }
        _ => Formula::apply(op, operands),
    };
    let result = (new, lasts || lasting.contains(&true));
    known.insert((formula.clone(), is_repeated), result.clone());
    result
}

#[cfg(test)]
mod tests {
    use latchwork_ltl::Wave;
    use latchwork_ltl::strategy::{formulas, seeded};
    use proptest::prelude::any;
    use proptest::{collection, proptest};

    use super::prompt;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn the_prompt_formula_is_stronger(body in formulas(3, 4), bits in collection::vec(any::<u64>(), 200)) {
            let (formula, mut bits) = (body.finally().globally(), bits.into_iter());
            let waves = [(); 3].map(|()| Wave::random(|| bits.next().unwrap()));
            let [stronger, given] = [prompt(&formula), formula].map(|each| Wave::of(&each, &mut |signal| waves[signal.index()]));
            assert_eq!(stronger.initially() & !given.initially(), 0);
        }
    }
}
