//! Random circuits, and a slow, obvious simulator to compare them with.

use latchwork_aiger::{Circuit, Latch, Lit, Reset};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

pub fn circuits(resets: &'static [Reset], most_gates: usize) -> impl Strategy<Value = Circuit> {
    let shape = (0..4usize, vec(select(resets), 0..5), 0..=most_gates, 0..4usize);
    (shape, vec(any::<Index>(), 97)).prop_map(|((inputs, resets, gates, outputs), picks)| {
        let (mut picks, first_gate) = (picks.iter().cycle(), 1 + inputs + resets.len());
        let mut pick = |vars: usize| Lit(picks.next().unwrap().index(2 * vars) as u32);
        let vars = first_gate + gates;
        let gates = (first_gate..vars).map(|var| [pick(var), pick(var)]).collect();
        let latches = resets.iter().map(|&reset| Latch { next: pick(vars), reset }).collect();
        Circuit::new(inputs, latches, gates, (0..outputs).map(|_| pick(vars)).collect()).unwrap()
    })
}

pub const ALL_RESETS: &[Reset] = &[Reset::Zero, Reset::One, Reset::Free];
pub const FIXED_RESETS: &[Reset] = &[Reset::Zero, Reset::One];

/// Bit `k` of each number is the value of input `k` in that step.
pub fn stimuli() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 24)
}

/// The outputs in each step. Uninitialised latches start low.
pub fn run(circuit: &Circuit, stimuli: &[u8]) -> Vec<Vec<bool>> {
    let mut state: Vec<bool> = circuit.latches().iter().map(|latch| latch.reset == Reset::One).collect();
    let step = |stimulus: &u8| {
        let value = |values: &[bool], lit: Lit| values[lit.var()] != lit.is_negated();
        let mut values = vec![false];
        values.extend((0..circuit.input_count()).map(|input| stimulus >> input & 1 == 1));
        values.extend(&state);
        for &[a, b] in circuit.gates() {
            values.push(value(&values, a) && value(&values, b));
        }
        state = circuit.latches().iter().map(|latch| value(&values, latch.next)).collect();
        circuit.outputs().iter().map(|&output| value(&values, output)).collect()
    };
    stimuli.iter().map(step).collect()
}
