//! T5's reading: properties in prefix notation, with a word for each operator.
//!
//! T5's own tokenizer drops `<` and line ends, so the usual signs would not do. A literal is the numeral by which a
//! circuit refers to it, as in AIGER.

use latchwork_ltl::{Formula, Op};
use latchwork_models::T5;
use latchwork_spec::Semantics;

use super::features::{OPERATORS, operator};
use crate::vocabulary::{LabelMeaning, Node, Wire};
use crate::{ModelError, Query};

/// The word for each operator, indexed by [`operator`].
pub const WORDS: [&str; OPERATORS] = [
    "false",
    "true",
    "signal",
    "not",
    "next",
    "eventually",
    "always",
    "and",
    "or",
    "implies",
    "equals",
    "differs",
    "until",
    "unless",
    "release",
    "ends",
];
/// The words that introduce a guarantee, an assumption, and a specification with Moore semantics.
pub const MARKS: [&str; 3] = ["ensure", "assume", "first"];

pub fn every_word(t5: &T5, labels: usize) -> Result<String, ModelError> {
    Ok(format!("{} {} {}", MARKS.join(" "), WORDS.join(" "), t5.spell(&Vec::from_iter(0..labels))?))
}

pub fn of(query: &Query, t5: &T5) -> Result<String, ModelError> {
    let mut words = Vec::from_iter((query.spec.semantics() == Semantics::Moore).then(|| MARKS[2].to_owned()));
    for property in &query.properties {
        words.push(MARKS[usize::from(property.assumed)].into());
        write(&property.formula, query, t5, &mut words)?;
    }
    Ok(words.join(" "))
}

fn write(formula: &Formula, query: &Query, t5: &T5, words: &mut Vec<String>) -> Result<(), ModelError> {
    let (negated, operands) = (formula.op() == Op::Not, formula.operands());
    if let Some(slot) = query.slot(if negated { operands[0].op() } else { formula.op() }) {
        words
            .push(t5.spell(&[query.vocabulary.label(LabelMeaning::Wire(Wire { node: Node::Signal(slot), negated }))])?);
        return Ok(());
    }
    words.extend(std::iter::repeat_n(WORDS[operator(formula.op())].into(), operands.len().max(2) - 1));
    operands.iter().try_for_each(|operand| write(operand, query, t5, words))
}
