//! Properties as tokens with tree positions (Shiv and Quirk, "Novel positional encodings to enable tree-based
//! transformers").
//!
//! The cost of a model grows with its tokens. In negation normal form `!` stands at the leaves and `X` commutes with
//! every operator, so the leaves with their paths, signs and delays say all that the whole tree says.

use latchwork_ltl::{Formula, Op};
use latchwork_models::{Reading, Source};

use crate::vocabulary::Vocabulary;

#[derive(PartialEq)]
pub struct Property {
    pub formula: Formula,
    pub assumed: bool,
}

/// `signals` has the signal in each slot.
pub fn read(vocabulary: &Vocabulary, signals: &[Option<usize>], properties: &[Property]) -> Source {
    let mut source = Source::default();
    let slot = |op| match op {
        Op::Atom(signal) => signals.iter().position(|&held| held == Some(signal.index())),
        _ => None,
    };
    for Property { formula, assumed } in properties {
        let list = usize::from(*assumed);
        let mut push = |op, mut features: Vec<u16>| {
            features.push(vocabulary.operator.at(operator(op), list));
            features.extend(slot(op).map(|slot| vocabulary.signal.at(slot, 2)));
            source.push(features, slot(op).map(|slot| slot as u16));
        };
        match vocabulary.layout.reading {
            Reading::Nodes => {
                for (op, position) in formula.prefix_tokens() {
                    push(op, position.ones().map(|one| vocabulary.branch.at(one / 2, one % 2)).collect());
                }
            }
            Reading::Leaves => {
                let mut leaves = Vec::new();
                Leaf { op: formula.op(), negated: false, delay: 0, path: Vec::new() }.collect(formula, &mut leaves);
                for leaf in &leaves {
                    let mut features = leaf.features(vocabulary, slot(leaf.op), list);
                    features.push(vocabulary.leaves.at(leaves.len() - 1, 0));
                    push(leaf.op, features);
                }
            }
        }
        source.end_property();
    }
    source
}

#[derive(Clone)]
struct Leaf {
    op: Op,
    negated: bool,
    delay: usize,
    /// From the root, without `!` and `X`.
    path: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    op: Op,
    operand: usize,
    operands: usize,
}

impl Step {
    /// The operator, with the side where the sides differ in meaning.
    fn kind(self) -> usize {
        2 * operator(self.op) + if self.op.is_temporal() { self.operand } else { 0 }
    }
}

impl Leaf {
    /// Adds the leaves of `formula`, to which the path so far leads.
    fn collect(mut self, formula: &Formula, leaves: &mut Vec<Self>) {
        let (op, operands) = (formula.op(), formula.operands());
        self.negated ^= op == Op::Not;
        self.delay += usize::from(op == Op::Next);
        for (operand, below) in operands.iter().enumerate() {
            let mut leaf = self.clone();
            if !matches!(op, Op::Not | Op::Next) {
                leaf.path.push(Step { op, operand, operands: operands.len() });
            }
            leaf.collect(below, leaves);
        }
        if operands.is_empty() {
            leaves.push(Self { op, ..self });
        }
    }

    fn features(&self, vocabulary: &Vocabulary, slot: Option<usize>, list: usize) -> Vec<u16> {
        let mut features = Vec::new();
        for (depth, step) in self.path.iter().enumerate() {
            features.push(vocabulary.descent.at(depth, step.kind()));
            features.extend((step.operands > 1).then(|| vocabulary.branch.at(depth, step.operand)));
        }
        for (height, step) in self.path.iter().rev().take(4).enumerate() {
            features.push(vocabulary.ascent.at(height, step.kind()));
            features.extend((step.operands > 2).then(|| vocabulary.arity.at(height, step.operands - 3)));
        }
        if let Some(slot) = slot {
            let (output, sign) = (usize::from(slot >= vocabulary.layout.inputs.into()), usize::from(self.negated));
            features.push(vocabulary.signal.at(slot, sign));
            features.push(vocabulary.delay.at(self.delay, output));
            features.push(vocabulary.literal.at(self.delay, 4 * list + 2 * output + sign));
        }
        features
    }
}

fn operator(op: Op) -> usize {
    match op {
        Op::Constant(value) => value.into(),
        Op::Atom(_) => 2,
        Op::Not => 3,
        Op::Next => 4,
        Op::Finally => 5,
        Op::Globally => 6,
        Op::And => 7,
        Op::Or => 8,
        Op::Implies => 9,
        Op::Iff => 10,
        Op::Xor => 11,
        Op::Until => 12,
        Op::WeakUntil => 13,
        Op::Release => 14,
        Op::StrongRelease => 15,
    }
}
