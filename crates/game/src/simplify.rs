//! Simplification before any game is built: signals whose best value is plain, and independent parts.

use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Op, Signal};
use latchwork_spec::{Player, Spec};
use rustc_hash::FxHashMap;

/// A specification with fewer signals. A winning strategy for it wins the original once it is completed by `pinned`.
pub(crate) struct Simplified {
    pub formula: Formula,
    /// Signals that are gone, each with its value: a constant, or a literal of a signal that went later or is left.
    pub pinned: Vec<(Signal, Formula)>,
}

pub(crate) fn simplify(spec: &Spec, budget: &Budget) -> Result<Simplified, Limit> {
    let (mut formula, mut pinned) = (spec.formula(), Vec::new());
    loop {
        budget.check()?;
        let mut found = one_sided(spec, &formula);
        if found.is_empty() {
            found = equivalent(spec, &formula);
        }
        if found.is_empty() {
            return Ok(Simplified { formula, pinned });
        }
        formula = folded(&formula, &found.iter().cloned().collect());
        pinned.extend(found);
    }
}

/// A signal that occurs in one polarity only is best held at the value that favours its driver.
fn one_sided(spec: &Spec, formula: &Formula) -> Vec<(Signal, Formula)> {
    let mut occurs = vec![[false; 2]; spec.signals().len()];
    let mut stack = vec![(formula, [false, true])];
    while let Some((formula, signs @ [negative, positive])) = stack.pop() {
        match (formula.op(), formula.operands()) {
            (Op::Atom(signal), _) => {
                let [was_negative, was_positive] = occurs[signal.index()];
                occurs[signal.index()] = [was_negative || negative, was_positive || positive];
            }
            (Op::Not, [a]) => stack.push((a, [positive, negative])),
            (Op::Implies, [a, b]) => stack.extend([(a, [positive, negative]), (b, signs)]),
            (Op::Iff | Op::Xor, operands) => stack.extend(operands.iter().map(|a| (a, [true; 2]))),
            (_, operands) => stack.extend(operands.iter().map(|a| (a, signs))),
        }
    }
    let pin = |(signal, [negative, positive]): (Signal, [bool; 2])| {
        (negative != positive).then(|| (signal, Formula::constant(positive == is_output(spec, signal))))
    };
    (0..).map(Signal).zip(occurs).filter_map(pin).collect()
}

fn is_output(spec: &Spec, signal: Signal) -> bool {
    spec.drives(Player::System).contains(&signal.index())
}

/// The signal and the sign of a literal.
pub(crate) fn as_literal(formula: &Formula) -> Option<(Signal, bool)> {
    match (formula.op(), formula.operands()) {
        (Op::Atom(signal), _) => Some((signal, true)),
        (Op::Not, [a]) => as_literal(a).map(|(signal, sign)| (signal, !sign)),
        _ => None,
    }
}

/// Outputs that must always equal a signal that the system sees.
fn equivalent(spec: &Spec, formula: &Formula) -> Vec<(Signal, Formula)> {
    let (mut found, mut touched) = (Vec::new(), vec![false; spec.signals().len()]);
    for conjunct in formula.conjuncts() {
        let (Op::Globally, [body]) = (conjunct.op(), conjunct.operands()) else { continue };
        let (op @ (Op::Iff | Op::Xor), [a, b]) = (body.op(), body.operands()) else { continue };
        let (Some(a), Some(b)) = (as_literal(a), as_literal(b)) else { continue };
        let ((source, first), (copy, second)) = (a.min(b), a.max(b));
        let visible = is_output(spec, source) || !spec.moves_first(Player::System);
        if source != copy && is_output(spec, copy) && visible && !touched[source.index()] && !touched[copy.index()] {
            (touched[source.index()], touched[copy.index()]) = (true, true);
            let value = Formula::atom(source);
            found.push((copy, if (first == second) == (op == Op::Iff) { value } else { !value }));
        }
    }
    found
}

/// The formula with images in place of signals, and most constants gone.
fn folded(formula: &Formula, images: &FxHashMap<Signal, Formula>) -> Formula {
    if let Op::Atom(signal) = formula.op() {
        return images.get(&signal).unwrap_or(formula).clone();
    }
    let formula = formula.map_operands(|operand| folded(operand, images));
    let value = |formula: &Formula| if let Op::Constant(value) = formula.op() { Some(value) } else { None };
    match (formula.op(), formula.operands()) {
        (op @ (Op::And | Op::Or), operands) => {
            let absorbing = op == Op::Or;
            let open = operands.iter().filter(|operand| value(operand).is_none()).cloned();
            match op {
                _ if operands.iter().any(|operand| value(operand) == Some(absorbing)) => Formula::constant(absorbing),
                Op::And => Formula::all(open),
                _ => Formula::any(open),
            }
        }
        (op, [a]) => value(a).map_or(formula.clone(), |value| Formula::constant(value != (op == Op::Not))),
        (Op::Implies, [a, b]) if value(a) == Some(true) => b.clone(),
        (Op::Implies, [a, b]) if value(a) == Some(false) || value(b) == Some(true) => Formula::constant(true),
        (Op::Iff, [a, b]) if a == b => Formula::constant(true),
        _ => formula,
    }
}

/// Formulas without a common output whose conjunction is `formula`, the smallest first.
pub(crate) fn parts(spec: &Spec, formula: &Formula) -> Vec<Formula> {
    // The last class is that of the conjuncts without outputs.
    let mut classes = Classes((0..=spec.signals().len()).collect());
    classes.join_conjuncts(spec, formula, None);
    let mut parts: Vec<Formula> = classes.split(spec, formula, None).into_iter().map(|(_, part)| part).collect();
    if parts.len() == 1 {
        return vec![formula.clone()];
    }
    parts.sort_by_key(Formula::size);
    parts
}

/// Classes of outputs, as a union-find forest.
struct Classes(Vec<usize>);

impl Classes {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Joins the outputs of `formula` and `class`. Returns the class, if there is any member.
    fn join(&mut self, spec: &Spec, formula: &Formula, class: Option<usize>) -> Option<usize> {
        let outputs = formula.signals().into_iter().filter(|&signal| is_output(spec, signal)).map(Signal::index);
        let roots: Vec<usize> = class.into_iter().chain(outputs).map(|member| self.find(member)).collect();
        roots.iter().for_each(|&root| self.0[root] = roots[0]);
        roots.first().copied()
    }

    fn join_conjuncts(&mut self, spec: &Spec, formula: &Formula, premises: Option<usize>) {
        for conjunct in formula.conjuncts() {
            match (conjunct.op(), conjunct.operands()) {
                (Op::Implies, [a, b]) => {
                    let premises = self.join(spec, a, premises);
                    self.join_conjuncts(spec, b, premises);
                }
                _ => _ = self.join(spec, &conjunct, premises),
            }
        }
    }

    /// The share of each class in `formula`. A premise is repeated in every share of its conclusion.
    fn split(&mut self, spec: &Spec, formula: &Formula, premises: Option<usize>) -> Vec<(usize, Formula)> {
        let mut shares = Vec::new();
        for conjunct in formula.conjuncts() {
            if let (Op::Implies, [a, b]) = (conjunct.op(), conjunct.operands()) {
                let premises = self.join(spec, a, premises);
                let conclusions = self.split(spec, b, premises).into_iter();
                shares.extend(conclusions.map(|(class, share)| (class, a.clone().implies(share))));
            } else {
                shares.push((self.join(spec, &conjunct, premises).unwrap_or(self.0.len() - 1), conjunct));
            }
        }
        shares.sort_by_key(|&(class, _)| class);
        let conjoin =
            |group: &[(usize, Formula)]| (group[0].0, Formula::all(group.iter().map(|(_, share)| share.clone())));
        shares.chunk_by(|a, b| a.0 == b.0).map(conjoin).collect()
    }
}
