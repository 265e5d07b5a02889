//! The numbers of features and labels.
//!
//! A model knows signals by slot: its inputs, then its outputs. Trained weights depend on every number here, so a
//! change needs a new format version in `latchwork-models`.

use latchwork_models::{Architecture, Config, Layout};
use latchwork_spec::Player;

/// The configuration of a model that reads specifications and writes circuits.
pub fn config(architecture: Architecture, layout: Layout) -> Config {
    let vocabulary = Vocabulary::new(layout);
    Config { architecture, features: vocabulary.features, labels: vocabulary.labels(), layout }
}

/// What a wire comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    False,
    Signal(usize),
    Latch(usize),
    Gate(usize),
    NewLatch,
    NewGate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    pub node: Node,
    pub negated: bool,
}

/// The meaning of a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Player(Player),
    Wire(Wire),
}

/// A table of features that exclude each other.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    start: usize,
    rows: usize,
    columns: usize,
}

impl Family {
    /// The last row and column also stand for all beyond them.
    pub fn at(self, row: usize, column: usize) -> u16 {
        (self.start + row.min(self.rows - 1) * self.columns + column.min(self.columns - 1)) as u16
    }
}

/// The operators of LTL, with both constants and one kind for all signals.
const OPERATORS: usize = 16;

/// Each family is listed as rows by columns.
#[derive(Clone, Copy, Debug)]
pub struct Vocabulary {
    pub layout: Layout,
    features: usize,
    /// Slot, by plain, negated or either. Shared by source and target.
    pub signal: Family,
    /// Operator, by guarantee or assumption.
    pub operator: Family,
    /// Step of the path from the root, by the operand that it takes.
    pub branch: Family,
    /// Step of the path from the root, by its operator and side.
    pub descent: Family,
    /// Step of the path from the leaf, by its operator and side.
    pub ascent: Family,
    /// Step of the path from the leaf, by the operands of its operator.
    pub arity: Family,
    /// The number of `X` above a leaf, by input or output.
    pub delay: Family,
    /// That number up to 2, by input or output, sign and list together.
    pub literal: Family,
    /// The leaves of the property.
    pub leaves: Family,
    /// The choices made so far.
    pub step: Family,
    /// The last choice.
    pub choice: Family,
    /// The kind of hole, by player.
    pub hole: Family,
    /// The slot or latch that is being defined, by now or at the last choice.
    pub root: Family,
    /// The innermost unfinished gate.
    pub gate: Family,
    /// Unfinished gates, by the parity of the negations above the hole.
    pub nesting: Family,
}

impl Vocabulary {
    pub fn new(layout: Layout) -> Self {
        let mut features = 0;
        let mut family = |rows, columns| {
            features += rows * columns;
            Family { start: features - rows * columns, rows, columns }
        };
        let [slots, latches, gates] = counts(layout);
        Self {
            layout,
            signal: family(slots.max(1), 3),
            operator: family(OPERATORS, 2),
            branch: family(24, 6),
            descent: family(8, 2 * OPERATORS),
            ascent: family(4, 2 * OPERATORS),
            arity: family(4, 6),
            delay: family(16, 2),
            literal: family(3, 8),
            leaves: family(16, 1),
            step: family(32, 1),
            choice: family(2 * (FIXED + slots + latches + gates), 1),
            hole: family(5, 2),
            root: family((slots + latches).max(1), 2),
            gate: family(gates.max(1), 1),
            nesting: family(6, 2),
            features,
        }
    }

    pub fn slots(&self) -> usize {
        counts(self.layout)[0]
    }

    pub fn labels(&self) -> usize {
        self.choice.rows
    }

    pub fn meaning(&self, label: usize) -> Choice {
        let ([slots, latches, _], negated) = (counts(self.layout), label % 2 == 1);
        let node = match label / 2 {
            0 => return Choice::Player(Player::from_realizable(!negated)),
            1 => Node::False,
            2 => Node::NewLatch,
            3 => Node::NewGate,
            pair if pair < FIXED + slots => Node::Signal(pair - FIXED),
            pair if pair < FIXED + slots + latches => Node::Latch(pair - FIXED - slots),
            pair => Node::Gate(pair - FIXED - slots - latches),
        };
        Choice::Wire(Wire { node, negated })
    }

    pub fn label(&self, choice: Choice) -> Option<usize> {
        (0..self.labels()).find(|&label| self.meaning(label) == choice)
    }
}

/// The pairs of labels before those of the signals: players, constants, a new latch and a new gate.
const FIXED: usize = 4;

/// Slots, latches and gates.
fn counts(layout: Layout) -> [usize; 3] {
    [usize::from(layout.inputs) + usize::from(layout.outputs), layout.latches.into(), layout.gates.into()]
}
