//! Bit-parallel simulation: each bit of a word belongs to a run of its own.

use crate::{Circuit, Lit, Reset};

impl Circuit {
    /// Computes the gates. `words` has one word per variable, with those of inputs and latches filled in.
    /// Read the results with [`Lit::word`].
    #[inline]
    pub fn evaluate(&self, words: &mut [u64]) {
        words[0] = 0;
        for (var, [a, b]) in (self.gate_lit(0).var()..).zip(&self.gates) {
            words[var] = a.word(words) & b.word(words);
        }
    }
}

/// 64 runs of one circuit, side by side.
#[derive(Clone, Debug)]
pub struct Simulator<'a> {
    circuit: &'a Circuit,
    words: Vec<u64>,
    state: Vec<u64>,
    outputs: Vec<u64>,
}

impl<'a> Simulator<'a> {
    /// Starts at reset. Uninitialised latches are low unless set through [`Simulator::state_mut`].
    pub fn new(circuit: &'a Circuit) -> Self {
        let state = circuit.latches.iter().map(|latch| if latch.reset == Reset::One { !0 } else { 0 }).collect();
        Self { circuit, words: vec![0; circuit.var_count()], state, outputs: vec![0; circuit.outputs.len()] }
    }

    /// The latches' values in the coming step.
    pub fn state(&self) -> &[u64] {
        &self.state
    }

    /// The latches' values in the coming step, to be changed.
    pub fn state_mut(&mut self) -> &mut [u64] {
        &mut self.state
    }

    /// Takes exactly one word per input, returns this step's outputs and advances the latches.
    pub fn step(&mut self, inputs: &[u64]) -> &[u64] {
        let (first_latch, first_gate) = (self.circuit.latch_lit(0).var(), self.circuit.gate_lit(0).var());
        self.words[1..first_latch].copy_from_slice(inputs);
        self.words[first_latch..first_gate].copy_from_slice(&self.state);
        self.circuit.evaluate(&mut self.words);
        for (word, root) in self.outputs.iter_mut().chain(&mut self.state).zip(self.circuit.roots()) {
            *word = root.word(&self.words);
        }
        &self.outputs
    }

    /// A literal's values in the step last taken.
    pub fn value(&self, lit: Lit) -> u64 {
        lit.word(&self.words)
    }
}
