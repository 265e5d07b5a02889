//! Building circuits with constant folding and structural hashing.
//!
//! A builder numbers variables in order of creation, so a gate always follows its operands; `finish` moves the
//! latches in front of the gates.

use rustc_hash::FxHashMap;

use crate::circuit::ordered;
use crate::labels::Labels;
use crate::{Circuit, Latch, Lit, Reset};

/// A circuit under construction. Its literals are its own: they change in [`Builder::finish`], except for those of
/// constants and inputs. Methods panic on a literal that is not from this builder.
#[derive(Clone, Debug)]
pub struct Builder {
    inputs: usize,
    /// The variables after the inputs.
    nodes: Vec<Node>,
    known: FxHashMap<[Lit; 2], Lit>,
}

#[derive(Clone, Copy, Debug)]
enum Node {
    Latch(Latch),
    Gate([Lit; 2]),
}

impl Builder {
    /// A builder with `inputs` inputs and nothing else.
    pub fn new(inputs: usize) -> Self {
        Self { inputs, nodes: Vec::new(), known: FxHashMap::default() }
    }

    /// The literal of the input at `index`.
    pub fn input(&self, index: usize) -> Lit {
        assert!(index < self.inputs, "the builder has no input {index}");
        Lit::from_var(1 + index)
    }

    /// Adds a latch, whose next value is false until [`Builder::set_next`] says otherwise.
    pub fn latch(&mut self, reset: Reset) -> Lit {
        self.push(Node::Latch(Latch { next: Lit::FALSE, reset }))
    }

    /// Makes `latch`, a literal from [`Builder::latch`] or its negation, take the value of `next` in the next step.
    pub fn set_next(&mut self, latch: Lit, next: Lit) {
        match latch.var().checked_sub(1 + self.inputs).map(|index| &mut self.nodes[index]) {
            Some(Node::Latch(node)) => node.next = next.negated_if(latch.is_negated()),
            _ => panic!("literal {latch} is not a latch"),
        }
    }

    /// `a & b`
    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let [high, low] = ordered([a, b]);
        if let Some(folded) = a.folded_and(b) {
            folded
        } else if let Some(&gate) = self.known.get(&[high, low]) {
            gate
        } else {
            let gate = self.push(Node::Gate([high, low]));
            self.known.insert([high, low], gate);
            gate
        }
    }

    /// `a | b`
    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    /// `a xor b`
    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        // On plain literals, so that the four polarities share their gates.
        let [a_plain, b_plain] = ordered([a, b].map(|lit| Lit::from_var(lit.var())));
        self.mux(a_plain, !b_plain, b_plain).negated_if(a.is_negated() != b.is_negated())
    }

    /// `if condition { then } else { otherwise }`
    pub fn mux(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            then
        } else if then == Lit::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if otherwise == Lit::TRUE || otherwise == !condition {
            self.or(!condition, then)
        } else if otherwise == condition {
            self.and(condition, then)
        } else if then == !condition {
            self.and(!condition, otherwise)
        } else {
            let (high, low) = (self.and(condition, then), self.and(!condition, otherwise));
            self.or(high, low)
        }
    }

    /// The conjunction of any number of literals.
    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        lits.into_iter().fold(Lit::TRUE, |all, lit| self.and(all, lit))
    }

    /// The disjunction of any number of literals.
    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(|lit| !lit))
    }

    /// Adds a copy of `circuit`, with latches of its own, that reads `inputs`. Returns the copy's outputs.
    pub fn embed(&mut self, circuit: &Circuit, inputs: &[Lit]) -> Vec<Lit> {
        let latches: Vec<Lit> = circuit.latches.iter().map(|latch| self.latch(latch.reset)).collect();
        let images = self.embed_gates(circuit, inputs, &latches);
        for (&copy, latch) in latches.iter().zip(&circuit.latches) {
            self.set_next(copy, latch.next.mapped(&images));
        }
        circuit.outputs.iter().map(|output| output.mapped(&images)).collect()
    }

    /// Adds the gates of `circuit` over one given literal for each of its inputs and latches. Returns the image of
    /// each of its variables, for [`Lit::mapped`].
    pub fn embed_gates(&mut self, circuit: &Circuit, inputs: &[Lit], latches: &[Lit]) -> Vec<Lit> {
        assert_eq!((inputs.len(), latches.len()), (circuit.inputs, circuit.latches.len()));
        let mut images = [&[Lit::FALSE], inputs, latches].concat();
        for [a, b] in &circuit.gates {
            images.push(self.and(a.mapped(&images), b.mapped(&images)));
        }
        images
    }

    /// The latches and gates made so far, used or not.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The circuit with these outputs. It has every latch, in order of creation, and only the gates that are used.
    pub fn finish(&self, outputs: &[Lit]) -> Circuit {
        let first = 1 + self.inputs;
        let nodes = || (first..first + self.nodes.len()).zip(&self.nodes);
        let mut images: Vec<Lit> = (0..first + self.nodes.len()).map(Lit::from_var).collect();
        let mut latches = Vec::new();
        for (var, node) in nodes() {
            if let Node::Latch(latch) = *node {
                images[var] = Lit::from_var(first + latches.len());
                latches.push(latch);
            }
        }
        let mut used = vec![false; images.len()];
        for root in outputs.iter().chain(latches.iter().map(|latch| &latch.next)) {
            used[root.var()] = true;
        }
        for (var, node) in nodes().rev() {
            if let (true, Node::Gate([a, b])) = (used[var], node) {
                (used[a.var()], used[b.var()]) = (true, true);
            }
        }
        let mut gates = Vec::new();
        for (var, node) in nodes() {
            if let (true, Node::Gate(operands)) = (used[var], node) {
                images[var] = Lit::from_var(first + latches.len() + gates.len());
                gates.push(ordered(operands.map(|operand| operand.mapped(&images))));
            }
        }
        for latch in &mut latches {
            latch.next = latch.next.mapped(&images);
        }
        let outputs = outputs.iter().map(|output| output.mapped(&images)).collect();
        Circuit { inputs: self.inputs, latches, gates, outputs, labels: Labels::default() }
    }

    fn push(&mut self, node: Node) -> Lit {
        self.nodes.push(node);
        Lit::from_var(self.inputs + self.nodes.len())
    }
}
