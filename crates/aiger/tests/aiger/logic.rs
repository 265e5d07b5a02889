//! Building, simulating, measuring and cleaning.

use latchwork_aiger::{Builder, Circuit, Lit, Malformed, Reset, Simulator};
use latchwork_ltl::strategy::seeded;
use proptest::prelude::*;

use crate::random::{ALL_RESETS, FIXED_RESETS, circuits, run, stimuli};

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_bit_is_a_run_of_its_own(circuit in circuits(ALL_RESETS, 20), first in stimuli(), last in stimuli()) {
        let mut simulator = Simulator::new(&circuit);
        for (step, expected) in run(&circuit, &first).into_iter().zip(run(&circuit, &last)).enumerate() {
            let word = |input: usize| u64::from(first[step] >> input & 1) | u64::from(last[step] >> input & 1) << 63;
            let outputs = simulator.step(&(0..circuit.input_count()).map(word).collect::<Vec<_>>());
            let lane = |bit: u32| outputs.iter().map(|word| word >> bit & 1 == 1).collect::<Vec<_>>();
            prop_assert_eq!((lane(0), lane(63)), expected);
        }
    }

    #[test]
    fn cleaning_keeps_behaviour(circuit in circuits(ALL_RESETS, 20), stimuli in stimuli()) {
        let cleaned = circuit.cleaned();
        prop_assert_eq!(run(&cleaned, &stimuli), run(&circuit, &stimuli));
        prop_assert!(cleaned.size() <= circuit.size() && (cleaned.is_moore() || !circuit.is_moore()));
    }

    #[test]
    fn cleaning_merges_two_copies(circuit in circuits(FIXED_RESETS, 20)) {
        let mut builder = Builder::new(circuit.input_count());
        let inputs: Vec<Lit> = (0..circuit.input_count()).map(|index| builder.input(index)).collect();
        let outputs = [builder.embed(&circuit, &inputs), builder.embed(&circuit, &inputs)].concat();
        prop_assert_eq!(builder.finish(&outputs).cleaned().size(), circuit.cleaned().size());
    }

    #[test]
    fn a_moore_circuit_ignores_the_present_input(
        circuit in circuits(ALL_RESETS, 4).prop_filter("Mealy", Circuit::is_moore),
        stimuli in stimuli(),
    ) {
        let mut other = stimuli.clone();
        *other.last_mut().unwrap() ^= 0xff;
        prop_assert_eq!(run(&circuit, &other), run(&circuit, &stimuli));
    }
}

#[test]
fn folding_keeps_every_truth_table() {
    let words = [0, 0xaa, 0xcc, 0xf0];
    for [a, b, c] in (0..512).map(|index| [index % 8, index / 8 % 8, index / 64].map(Lit)) {
        let mut builder = Builder::new(3);
        let outputs = [builder.and(a, b), builder.or(a, b), builder.xor(a, b), builder.mux(a, b, c)];
        let [a, b, c] = [a, b, c].map(|lit| lit.word(&words));
        assert_eq!(Simulator::new(&builder.finish(&outputs)).step(&words[1..]), [a & b, a | b, a ^ b, a & b | !a & c]);
    }
}

#[test]
fn uninitialised_latches_are_never_merged() {
    let circuit: Circuit = "aag 2 0 2 2 0\n2 0 2\n4 0 4\n2\n4\n".parse().unwrap();
    assert_eq!(circuit.cleaned().latches().iter().map(|latch| latch.reset).collect::<Vec<_>>(), [Reset::Free; 2]);
}

#[test]
fn metrics_count_gates_and_latches() {
    let circuit: Circuit = "aag 5 2 1 2 2\n2\n4\n6 10\n6\n10\n8 6 4\n10 9 6\n".parse().unwrap();
    assert_eq!((circuit.size(), circuit.depth(), circuit.combinational_path()), (3, 2, Some((1, 1))));
    assert_eq!(circuit.cone([Lit(6)]), [false, false, true, true, true, true]);
}

#[test]
fn malformed_parts_are_refused() {
    assert_eq!(Circuit::new(1, vec![], vec![], vec![Lit(4)]), Err(Malformed::Undefined(Lit(4))));
    let unordered = Malformed::Unordered { gate: Lit(4), operand: Lit(5) };
    assert_eq!(Circuit::new(1, vec![], vec![[Lit(2), Lit(5)]], vec![]), Err(unordered));
}
