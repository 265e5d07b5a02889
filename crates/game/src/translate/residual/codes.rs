//! State codes for an automaton of residuals. Arbitrary ones would make the diagrams of the game exponential.

use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;
use rustc_hash::FxHashSet;

/// One bit of the code.
pub(super) struct Bit {
    /// Its value in each state.
    pub values: Vec<bool>,
    /// The subformula that it is about, if any.
    pub subformula: Option<Var>,
}

/// The bits for `states`, each of which is a pair of residuals. The most significant come first.
///
/// `None` if no code fits their structure, unless an `arbitrary` one will do.
pub(super) fn bits(states: &[[Bdd; 2]], subformulas: &[Var], arbitrary: bool) -> Result<Option<Vec<Bit>>, Limit> {
    let bits = by_support(states, subformulas);
    let code = |state: usize| Vec::from_iter(bits.iter().map(|bit| bit.values[state]));
    if FxHashSet::from_iter((0..states.len()).map(code)).len() == states.len() {
        Ok(Some(bits))
    } else {
        by_strength(states, arbitrary)
    }
}

/// Which subformulas each residual depends on. That tells the states of a disjunction apart.
fn by_support(states: &[[Bdd; 2]], subformulas: &[Var]) -> Vec<Bit> {
    let supports = Vec::from_iter(states.iter().map(|pair| pair.each_ref().map(Bdd::support)));
    let mut seen = FxHashSet::from_iter([vec![false; states.len()], vec![true; states.len()]]);
    let bit = |(subformula, side): (Var, usize)| {
        let values = Vec::from_iter(supports.iter().map(|pair| pair[side].contains(&subformula)));
        seen.insert(values.clone()).then_some(Bit { values, subformula: Some(subformula) })
    };
    subformulas.iter().flat_map(|&subformula| [(subformula, 0), (subformula, 1)]).filter_map(bit).collect()
}

/// The number of each state, from the strongest to the weakest. The residuals of nested untils form one chain, in which
/// each bit of that number stands for one operator.
fn by_strength(states: &[[Bdd; 2]], arbitrary: bool) -> Result<Option<Vec<Bit>>, Limit> {
    let models =
        |residual: &Bdd| residual.fold(1., |share| 1. - share, |_, low, high| Ok::<f64, Limit>((low + high) / 2.));
    let shares = states.iter().map(|[residual, _]| models(residual)).collect::<Result<Vec<_>, _>>()?;
    let mut order = Vec::from_iter(0..states.len());
    order.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
    for pair in order.windows(2).filter(|_| !arbitrary) {
        if !states[pair[0]][0].entails(&states[pair[1]][0])? {
            return Ok(None);
        }
    }
    let mut numbers = vec![0; states.len()];
    order.into_iter().enumerate().for_each(|(number, state)| numbers[state] = number);
    let bit = |bit| Bit { values: numbers.iter().map(|number| number >> bit & 1 == 1).collect(), subformula: None };
    Ok(Some((0..states.len().next_power_of_two().ilog2()).rev().map(bit).collect()))
}
