//! Random changes to a pattern.
//!
//! Most change one wire. The others add a small structure at once, such as a flag, a ring of latches or a conjunction over
//! all cells, since none of the steps towards it would be an improvement.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::pattern::{Copies, Node, Pattern, RelativeCell, Tap, Wire};

pub struct Mutator<'a, R> {
    pub pattern: &'a mut Pattern,
    pub has_cells: bool,
    pub random: &'a mut R,
}

impl<R: Rng> Mutator<'_, R> {
    pub fn mutate(&mut self) {
        let (sources, nodes) = (self.pattern.sources, self.pattern.nodes.len());
        let node = (sources < nodes).then(|| self.random.random_range(sources..nodes));
        match (self.random.random_range(0..100), node) {
            (0..8, Some(node)) => self.remove(node),
            (8..16, Some(node)) => self.reassociate(node),
            (16..24, Some(node)) => {
                let old = self.push(self.pattern.nodes[node]);
                self.pattern.nodes[node] = Node::Gate([self.extended(old), Wire::TRUE]);
            }
            (24..26, Some(node)) if self.has_cells => {
                let other = self.copies();
                if let Node::Latch(_, copies) = &mut self.pattern.nodes[node] {
                    *copies = other;
                }
            }
            (26..28, Some(node)) => {
                // Negates what all readers see. For a latch, that changes only its initial value.
                let mut old = self.pattern.nodes[node];
                if let Node::Latch([next], _) = &mut old {
                    *next = !*next;
                }
                self.pattern.nodes[node] = Node::Gate([!self.push(old), Wire::TRUE]);
            }
            _ => self.rewire(),
        }
    }

    fn rewire(&mut self) {
        let (outputs, sources) = (self.pattern.outputs.len(), self.pattern.sources);
        let slot = self.random.random_range(0..outputs + 2 * (self.pattern.nodes.len() - sources));
        fn wire_at(pattern: &mut Pattern, slot: usize) -> &mut Wire {
            let Some(slot) = slot.checked_sub(pattern.outputs.len()) else { return &mut pattern.outputs[slot] };
            let wires = pattern.nodes[pattern.sources + slot / 2].wires_mut();
            &mut wires[slot % wires.len()]
        }
        let old = *wire_at(self.pattern, slot);
        let new = match self.random.random_range(0..100) {
            0..6 => !old,
            6..14 if self.has_cells => self.placed(old.tap),
            14..22 if old.has_end() => Wire { end: self.end(old.tap), ..old },
            22..28 => self.operand(old).unwrap_or(Wire::FALSE),
            28..55 => self.extended(old),
            55..63 => self.structure(),
            _ => self.existing(),
        };
        *wire_at(self.pattern, slot) = new;
    }

    /// Makes all readers of `node` read something else.
    fn remove(&mut self, node: usize) {
        let operand = self.operand(Tap::own(node).into()).filter(|_| self.random.random());
        self.pattern.nodes[node] = Node::Gate([operand.unwrap_or_else(|| self.existing()), Wire::TRUE]);
    }

    /// Turns `(a & b) & c` into `(a & c) & b`, and `!(a & b) & c` into `!(a & (b & c)) & c`.
    fn reassociate(&mut self, node: usize) {
        let Node::Gate(outer) = self.pattern.nodes[node] else { return };
        let [inner, c] = self.shuffled(outer);
        if let (Node::Gate(operands), RelativeCell::Own) =
            (self.pattern.nodes[inner.tap.node as usize], inner.tap.place)
        {
            let [a, b] = self.shuffled(operands);
            let operands = match inner.tap.negated {
                false => [self.and(a, c), b],
                true => {
                    let both = self.and(b, c);
                    [!self.and(a, both), c]
                }
            };
            self.pattern.nodes[node] = Node::Gate(operands);
        }
    }

    fn shuffled(&mut self, [a, b]: [Wire; 2]) -> [Wire; 2] {
        if self.random.random() { [a, b] } else { [b, a] }
    }

    /// Something that the node of `wire` reads.
    fn operand(&mut self, wire: Wire) -> Option<Wire> {
        let operand = *self.pattern.nodes[wire.tap.node as usize].wires_mut().choose(self.random)?;
        Some(operand.negated_if(wire.tap.negated))
    }

    /// `old`, joined with something else.
    fn extended(&mut self, old: Wire) -> Wire {
        let other = if self.random.random_ratio(1, 4) { self.structure() } else { self.existing() };
        match self.random.random_range(0..20) {
            0..2 => {
                let condition = self.existing();
                self.mux(condition, other, old)
            }
            2 => self.latch(|_, _| old),
            _ => self.joined(old, other),
        }
    }

    /// New latches or gates over the existing ones.
    fn structure(&mut self) -> Wire {
        let [a, b] = [self.existing(), self.existing()];
        let wire = match self.random.random_range(0..if self.has_cells { 14 } else { 8 }) {
            0..3 => self.and(a, b),
            3 | 4 => self.latch(|_, _| a),
            5 => self.latch(|this, own| if this.random.random() { !own } else { Wire::TRUE }),
            6 => self.latch(|this, own| !this.and(!own, a)),
            7 => self.latch(|this, own| {
                let set = !this.and(!own, a);
                this.and(set, b)
            }),
            kind @ 8..11 => {
                let own = Tap::own(self.pattern.nodes.len());
                let previous = Wire { tap: own.at(RelativeCell::Previous), end: own.at(RelativeCell::Last) };
                self.push(Node::Latch([previous], Copies::Token));
                if kind == 10 {
                    let next = self.mux(a, previous, own.into());
                    self.pattern.nodes[own.node as usize] = Node::Latch([next], Copies::Token);
                }
                own.into()
            }
            kind => {
                let term = if kind == 11 { !self.and(a, b) } else { a };
                let own = Tap::own(self.pattern.nodes.len());
                let earlier = Wire { tap: own.at(RelativeCell::Previous), end: Wire::TRUE.tap };
                self.and(earlier, term);
                if self.random.random_ratio(1, 3) { earlier } else { own.at(RelativeCell::Last).into() }
            }
        };
        wire.negated_if(self.random.random())
    }

    fn existing(&mut self) -> Wire {
        let tap = self.tap();
        if self.has_cells && self.random.random_ratio(1, 3) { self.placed(tap) } else { tap.into() }
    }

    fn tap(&mut self) -> Tap {
        let lit = self.random.random_range(0..2 * self.pattern.nodes.len());
        Tap::own(lit / 2).negated_if(lit % 2 == 1)
    }

    fn placed(&mut self, tap: Tap) -> Wire {
        use RelativeCell::{First, Last, Next, Own, Previous};
        let tap = tap.at([Own, First, Last, Last, Previous, Previous, Previous, Next][self.random.random_range(0..8)]);
        if Wire::from(tap).has_end() { Wire { tap, end: self.end(tap) } } else { tap.into() }
    }

    /// What stands for the missing neighbour of `tap`: the other end of a ring, a constant, or anything.
    fn end(&mut self, tap: Tap) -> Tap {
        let far = if tap.place == RelativeCell::Previous { RelativeCell::Last } else { RelativeCell::First };
        match self.random.random_range(0..6) {
            0 | 1 => tap.at(far),
            2 | 3 => Tap::own(0).negated_if(self.random.random()),
            4 => self.tap().at(far),
            _ => self.tap(),
        }
    }

    fn copies(&mut self) -> Copies {
        let all = [Copies::Shared, Copies::Each, Copies::Each, Copies::Token];
        if self.has_cells { all[self.random.random_range(0..all.len())] } else { Copies::Shared }
    }

    fn push(&mut self, node: Node) -> Wire {
        self.pattern.nodes.push(node);
        Tap::own(self.pattern.nodes.len() - 1).into()
    }

    fn latch(&mut self, next: impl FnOnce(&mut Self, Wire) -> Wire) -> Wire {
        let own = self.push(Node::Source);
        self.pattern.nodes[own.tap.node as usize] = Node::Latch([next(self, own)], self.copies());
        own
    }

    fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.push(Node::Gate([a, b]))
    }

    /// `a & b` or `a | !b`
    fn joined(&mut self, a: Wire, b: Wire) -> Wire {
        let is_or = self.random.random();
        self.and(a.negated_if(is_or), b).negated_if(is_or)
    }

    fn mux(&mut self, condition: Wire, high: Wire, low: Wire) -> Wire {
        let [high, low] = [self.and(condition, high), self.and(!condition, low)];
        !self.and(!high, !low)
    }
}
