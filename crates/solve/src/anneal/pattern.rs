//! Patterns: circuits that are described once for any number of equal cells in a row.
//!
//! A plain circuit is a pattern with one cell.

use latchwork_aiger::{Circuit, Lit};

/// The cell in which a wire finds its node, seen from the cell that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelativeCell {
    Own,
    First,
    Last,
    Previous,
    Next,
}

/// A node or its negation, in some cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tap {
    pub node: u32,
    pub negated: bool,
    pub place: RelativeCell,
}

impl Tap {
    pub fn own(node: usize) -> Self {
        Self { node: node as u32, negated: false, place: RelativeCell::Own }
    }

    pub fn at(self, place: RelativeCell) -> Self {
        Self { place, ..self }
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    pub tap: Tap,
    /// What the cell at the end of the row reads instead, if `tap` is in a neighbour. It is in no neighbour itself.
    pub end: Tap,
}

impl Wire {
    pub const FALSE: Self = Self { tap: CONSTANT, end: CONSTANT };
    pub const TRUE: Self = Self { tap: Tap { negated: true, ..CONSTANT }, end: Tap { negated: true, ..CONSTANT } };

    pub fn negated_if(self, negate: bool) -> Self {
        Self { tap: self.tap.negated_if(negate), end: self.end.negated_if(negate) }
    }

    pub fn has_end(self) -> bool {
        matches!(self.tap.place, RelativeCell::Previous | RelativeCell::Next)
    }

    fn taps_mut(&mut self) -> impl Iterator<Item = &mut Tap> {
        let count = 1 + usize::from(self.has_end());
        [&mut self.tap, &mut self.end].into_iter().take(count)
    }
}

const CONSTANT: Tap = Tap { node: 0, negated: false, place: RelativeCell::Own };

impl From<Tap> for Wire {
    fn from(tap: Tap) -> Self {
        Self { tap, end: CONSTANT }
    }
}

impl std::ops::Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// How many copies of a latch there are, and which of them start high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// One for all cells. It reads as the last cell does.
    Shared,
    Each,
    /// One in each cell, and that of the first starts high.
    Token,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// The constant low, or the input bus whose number is one less than the node's.
    Source,
    Latch([Wire; 1], Copies),
    Gate([Wire; 2]),
}

impl Node {
    pub fn wires_mut(&mut self) -> &mut [Wire] {
        match self {
            Self::Source => &mut [],
            Self::Latch(next, _) => next,
            Self::Gate(operands) => operands,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The constant, the input buses, and then latches and gates in any order.
    pub nodes: Vec<Node>,
    pub sources: usize,
    /// For each output bus. One that all cells share reads as the last cell does.
    pub outputs: Vec<Wire>,
}

impl Clone for Pattern {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), sources: self.sources, outputs: self.outputs.clone() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.nodes.clone_from(&other.nodes);
        self.outputs.clone_from(&other.outputs);
        self.sources = other.sources;
    }
}

impl Pattern {
    /// The pattern whose outputs are all low.
    pub fn constant(input_buses: usize, output_buses: usize) -> Self {
        let sources = 1 + input_buses;
        Self { nodes: vec![Node::Source; sources], sources, outputs: vec![Wire::FALSE; output_buses] }
    }

    /// Adds the latches and gates of `circuit`, whose latches start low, over `inputs`. Returns its outputs.
    pub fn embed(&mut self, circuit: &Circuit, inputs: &[Wire], copies: Copies) -> Vec<Wire> {
        let own = (self.nodes.len()..).take(circuit.size()).map(|node| Tap::own(node).into());
        let images = Vec::from_iter([Wire::FALSE].into_iter().chain(inputs.iter().copied()).chain(own));
        let image = |lit: Lit| images[lit.var()].negated_if(lit.is_negated());
        self.nodes.extend(circuit.latches().iter().map(|latch| Node::Latch([image(latch.next)], copies)));
        self.nodes.extend(circuit.gates().iter().map(|operands| Node::Gate(operands.map(image))));
        circuit.outputs().iter().copied().map(image).collect()
    }

    /// `circuit` as a pattern with one cell, in which each signal is a bus.
    pub fn of(circuit: &Circuit) -> Self {
        let mut pattern = Self::constant(circuit.input_count(), 0);
        let inputs = Vec::from_iter((1..pattern.sources).map(|node| Tap::own(node).into()));
        pattern.outputs = pattern.embed(circuit, &inputs, Copies::Shared);
        pattern
    }

    /// Makes `self` a copy of `other` without the nodes that no output needs, and without gates that pass a wire on.
    pub fn compact_from(&mut self, other: &Self, numbers: &mut Vec<u32>) {
        numbers.clear();
        numbers.extend(0..other.sources as u32);
        numbers.resize(other.nodes.len(), u32::MAX);
        self.clone_from(other);
        self.nodes.truncate(other.sources);
        let mut copy = |wire: &mut Wire, nodes: &mut Vec<Node>| {
            *wire = other.bypassed(*wire);
            for tap in wire.taps_mut() {
                let number = &mut numbers[tap.node as usize];
                if *number == u32::MAX {
                    *number = nodes.len() as u32;
                    nodes.push(other.nodes[tap.node as usize]);
                }
                tap.node = *number;
            }
        };
        self.outputs.iter_mut().for_each(|wire| copy(wire, &mut self.nodes));
        let mut done = self.sources;
        while let Some(mut node) = self.nodes.get(done).copied() {
            node.wires_mut().iter_mut().for_each(|wire| copy(wire, &mut self.nodes));
            self.nodes[done] = node;
            done += 1;
        }
    }

    /// `wire`, or what its gate passes on if that has a constant or a repeated operand.
    fn bypassed(&self, wire: Wire) -> Wire {
        let Node::Gate([a, b]) = self.nodes[wire.tap.node as usize] else { return wire };
        let is = |wire: Wire, value: bool| wire.tap.node == 0 && wire.tap.negated == value && !wire.has_end();
        let passed = match () {
            () if is(a, false) || is(b, false) || a == !b => Wire::FALSE,
            () if is(a, true) || a == b => b,
            () if is(b, true) => a,
            () => return wire,
        };
        match (wire.tap.place, passed.tap.place) {
            (RelativeCell::Own, _) => passed.negated_if(wire.tap.negated),
            (place, RelativeCell::Own) => {
                Wire { tap: passed.tap.at(place).negated_if(wire.tap.negated), end: wire.end }
            }
            _ => wire,
        }
    }
}
