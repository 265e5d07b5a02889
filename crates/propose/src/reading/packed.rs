//! T5's shorter reading: the words of [`super::text`], several to a position, where their vectors are added.
//!
//! A word with one operand shares the position of the word after it, so a property takes one position for each signal and
//! each binary operator. The decoder reads its last label together with words for the hole that it is to fill.
//!
//! Trained weights depend on the order of [`Packed::phrases`], so a change needs a new format version in `latchwork-models`.

use latchwork_ltl::{Formula, Op};
use latchwork_models::T5;
use latchwork_spec::Semantics;

use super::features::{FeatureTable, HOLES, OPERATORS, hole, operator};
use super::text::{MARKS, WORDS};
use crate::grammar::Hole;
use crate::vocabulary::{LabelMeaning, Node, Vocabulary, Wire};
use crate::{Draft, ModelError, Query};

/// For each kind of hole, the words for the system and for the environment.
const HOLE_WORDS: [[&str; 2]; HOLES] =
    [["who", "whom"], ["output", "input"], ["store", "keep"], ["left", "up"], ["right", "down"]];

/// The tables of tokens.
#[derive(Clone, Copy, Debug)]
pub struct Packed {
    vocabulary: Vocabulary,
    label: FeatureTable,
    operator: FeatureTable,
    mark: FeatureTable,
    /// The kind of hole, by player.
    hole: FeatureTable,
    /// `F` after `G`. Sums have no order, so this is what tells `G F` from `F G`.
    often: FeatureTable,
}

impl Packed {
    pub fn new(vocabulary: Vocabulary) -> Self {
        let label = FeatureTable::new(vocabulary.labels(), 1);
        let operator = label.then(OPERATORS, 1);
        let mark = operator.then(MARKS.len(), 1);
        let hole = mark.then(HOLES, 2);
        Self { vocabulary, label, operator, mark, hole, often: hole.then(1, 1) }
    }

    /// The number of tokens, with the decoder's start.
    pub fn count(&self) -> usize {
        self.often.end() + 1
    }

    /// The text of each token, with the numerals of a pretrained `t5`.
    pub fn phrases(&self, t5: &T5) -> Result<Vec<String>, ModelError> {
        let label = |label: usize| Ok(format!("{}{}", ["", "not "][label % 2], t5.spell(&[label / 2])?));
        let words = WORDS.iter().chain(&MARKS).chain(HOLE_WORDS.as_flattened()).chain(&["often"]);
        (0..self.vocabulary.labels()).map(label).chain(words.map(|&word| Ok(word.into()))).collect()
    }

    fn node(&self, node: Node) -> u16 {
        self.label.at(self.vocabulary.label(LabelMeaning::Wire(Wire { node, negated: false })), 0)
    }

    pub fn read(&self, query: &Query) -> Vec<Vec<u16>> {
        let is_moore = query.spec.semantics() == Semantics::Moore;
        let mut positions = Vec::from_iter(is_moore.then(|| vec![self.mark.at(2, 0)]));
        for property in &query.properties {
            self.write(&property.formula, query, vec![self.mark.at(property.assumed.into(), 0)], &mut positions);
        }
        positions
    }

    /// Appends `formula`, whose first position also gets the tokens `before`.
    fn write(&self, formula: &Formula, query: &Query, mut before: Vec<u16>, positions: &mut Vec<Vec<u16>>) {
        let word = |op: Op| self.operator.at(operator(op), 0);
        let token = match query.slot(formula.op()) {
            Some(slot) => self.node(Node::Signal(slot)),
            None if formula.op() == Op::Finally && before.contains(&word(Op::Globally)) => self.often.at(0, 0),
            None => word(formula.op()),
        };
        before.push(token);
        match formula.operands() {
            [operand] => self.write(operand, query, before, positions),
            operands => {
                positions.push(before);
                positions.extend(std::iter::repeat_n(vec![token], operands.len().saturating_sub(2)));
                operands.iter().for_each(|operand| self.write(operand, query, Vec::new(), positions));
            }
        }
    }

    /// The tokens that name the draft's hole.
    pub fn hole_tokens(&self, draft: &Draft) -> impl Iterator<Item = u16> {
        let (kind, player) = hole(draft);
        let root = match draft.root {
            Some(Hole::Signal(slot)) => Some(Node::Signal(slot)),
            Some(Hole::Next(latch)) => Some(Node::Latch(latch)),
            _ => None,
        };
        root.map(|node| self.node(node)).into_iter().chain([self.hole.at(kind, player)])
    }
}
