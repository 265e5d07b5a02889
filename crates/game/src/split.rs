//! Splitting a specification into games that are independent, since they have no output in common.

use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Op, Signal};
use latchwork_spec::Spec;

use crate::simplify::{conjuncts, is_output};

/// Formulas without a common output whose conjunction is `formula`, the smallest first.
pub(crate) fn parts(spec: &Spec, formula: &Formula, budget: &Budget) -> Result<Vec<Formula>, Limit> {
    let mut classes = Classes { spec, budget, leaders: (0..=spec.signals().len()).collect() };
    classes.join_conjuncts(formula, None)?;
    let mut parts: Vec<Formula> = classes.split(formula, None)?.into_iter().map(|(_, part)| part).collect();
    if parts.len() == 1 {
        return Ok(vec![formula.clone()]);
    }
    parts.sort_by_key(Formula::size);
    Ok(parts)
}

/// Classes of outputs, as a union-find forest. The last is that of the conjuncts without outputs.
struct Classes<'a> {
    spec: &'a Spec,
    budget: &'a Budget,
    leaders: Vec<usize>,
}

impl Classes<'_> {
    fn find(&mut self, mut member: usize) -> usize {
        while self.leaders[member] != member {
            self.leaders[member] = self.leaders[self.leaders[member]];
            member = self.leaders[member];
        }
        member
    }

    /// Joins the outputs of `formula` and `class`. Returns the class, if there is any member.
    fn join(&mut self, formula: &Formula, class: Option<usize>) -> Result<Option<usize>, Limit> {
        self.budget.check()?;
        let outputs = formula.signals().into_iter().filter(|&signal| is_output(self.spec, signal)).map(Signal::index);
        let mut roots: Vec<usize> = class.into_iter().chain(outputs).collect();
        roots.iter_mut().for_each(|member| *member = self.find(*member));
        roots.iter().for_each(|&root| self.leaders[root] = roots[0]);
        Ok(roots.first().copied())
    }

    fn join_conjuncts(&mut self, formula: &Formula, premises: Option<usize>) -> Result<(), Limit> {
        for conjunct in conjuncts(formula) {
            if let (Op::Implies, [a, b]) = (conjunct.op(), conjunct.operands()) {
                let premises = self.join(a, premises)?;
                self.join_conjuncts(b, premises)?;
            } else {
                self.join(&conjunct, premises)?;
            }
        }
        Ok(())
    }

    /// The share of each class in `formula`. A premise is repeated in every share of its conclusion.
    fn split(&mut self, formula: &Formula, premises: Option<usize>) -> Result<Vec<(usize, Formula)>, Limit> {
        let mut shares = Vec::new();
        for conjunct in conjuncts(formula) {
            if let (Op::Implies, [a, b]) = (conjunct.op(), conjunct.operands()) {
                let premises = self.join(a, premises)?;
                let conclusions = self.split(b, premises)?.into_iter();
                shares.extend(conclusions.map(|(class, share)| (class, a.clone().implies(share))));
            } else {
                shares.push((self.join(&conjunct, premises)?.unwrap_or(self.leaders.len() - 1), conjunct));
            }
        }
        shares.sort_by_key(|&(class, _)| class);
        let conjoin =
            |group: &[(usize, Formula)]| (group[0].0, Formula::all(group.iter().map(|(_, share)| share.clone())));
        Ok(shares.chunk_by(|a, b| a.0 == b.0).map(conjoin).collect())
    }
}
