//! Tree positional encoding (Shiv and Quirk, "Novel positional encodings to enable tree-based transformers").

use crate::{Formula, Op};

/// The path from the root to a node of the binary syntax tree, cut off after [`TreePosition::MAX_STEPS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TreePosition {
    /// Bit `k` is set where step `k` goes to a right child.
    rights: u128,
    depth: u8,
}

impl TreePosition {
    /// The steps that a position keeps.
    pub const MAX_STEPS: usize = 128;

    /// The position of the right child, or else of the left or only one.
    pub fn child(self, right: bool) -> Self {
        if self.depth() == Self::MAX_STEPS {
            return self;
        }
        Self { rights: self.rights | u128::from(right) << self.depth, depth: self.depth + 1 }
    }

    /// The steps from the root.
    pub fn depth(self) -> usize {
        self.depth.into()
    }

    /// Where the encoding has a one: step `k` is `1 0` at `2k` for a left or only child, `0 1` for a right one.
    pub fn ones(self) -> impl Iterator<Item = usize> {
        (0..self.depth()).map(move |step| 2 * step + (self.rights >> step & 1) as usize)
    }
}

impl Formula {
    /// The [`Formula::size`] nodes in prefix order with their positions. Chains of `&` and `|` nest to the left.
    pub fn prefix_tokens(&self) -> Vec<(Op, TreePosition)> {
        let mut tokens = Vec::new();
        push_tokens(self, TreePosition::default(), &mut tokens);
        tokens
    }
}

fn push_tokens(formula: &Formula, mut position: TreePosition, tokens: &mut Vec<(Op, TreePosition)>) {
    let (start, operands) = (tokens.len(), formula.operands());
    let links = operands.len().max(2) - 1;
    for _ in 0..links {
        tokens.push((formula.op(), position));
        position = position.child(false);
    }
    for (index, operand) in operands.iter().enumerate() {
        let place = if index == 0 { position } else { tokens[start + links - index].1.child(true) };
        push_tokens(operand, place, tokens);
    }
}
