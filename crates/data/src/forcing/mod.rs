//! Circuit first: draw a circuit, and then properties that it satisfies and that simpler circuits do not.
//!
//! Most random specifications need no gate, and finding that out takes a teacher. Here a property is first tested on 128
//! short runs of the circuit and of its *rivals*, which takes well under a microsecond each. Only one that passes goes to
//! the checker. Once no rival is left, the teacher looks for a smaller circuit, which becomes a label and the next rival.
//!
//! Invariant: the checker has proved the circuit for the properties so far. The runs only decide what is worth checking.

mod circuits;
mod compose;
mod ring;

use std::sync::Arc;

use latchwork_aiger::{Builder, Circuit, Lit, Simulator};
use latchwork_ltl::{Formula, Runs, Signal, Wave};
use latchwork_solve::Error as Failure;
use latchwork_spec::{Parts, Player, Semantics, Spec};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use self::circuits::Ports;
use crate::grammar::{Grammar, weighted};
use crate::labelled::{Labelled, wins};
use crate::pool::{WIDTH, numbered_signals};
use crate::{Error, Teacher};

/// How often a circuit has each size from 1 on. Labels come out smaller, and larger ones are composed.
const SIZES: [u32; 10] = [8, 16, 18, 18, 16, 11, 7, 4, 1, 1];
/// The formulas that are drawn for one property, and the ways of putting signals into each.
const FORMULAS: usize = 30;
const BINDINGS: usize = 24;
/// The most properties that are added to force one circuit.
const MAX_CLAIMS: usize = 7;

/// The labelled specifications of one chain.
pub fn chain(grammar: &Grammar, teacher: &dyn Teacher, random: &mut impl Rng) -> Result<Vec<Labelled>, Error> {
    if random.random_bool(0.035) {
        return ring::chain(grammar, random);
    }
    let semantics = if random.random_bool(0.06) { Semantics::Moore } else { Semantics::Mealy };
    let player = Player::from_realizable(random.random_bool(0.58));
    let parts = if player == Player::System { weighted(&[(40, 1), (40, 2), (14, 3), (6, 6)], random) } else { 1 };
    let (mut all, mut last) = (Vec::new(), Vec::new());
    for _ in 0..parts {
        let Some(forcing) = Forcing::draw(player, semantics, random)? else { continue };
        let labelled = forcing.run(grammar, teacher, random)?;
        last.extend(labelled.last().cloned());
        all.extend(labelled);
    }
    if last.len() > 1 {
        all.extend(compose::side_by_side(&last, random)?);
    }
    Ok(all)
}

/// The runs of one circuit.
struct Behaviour {
    /// Its inputs, then its outputs.
    waves: Vec<Wave>,
    /// The runs on which its latches repeat with the loop, and which satisfy the premises.
    counted: Runs,
}

impl Behaviour {
    fn of(circuit: &Circuit, inputs: &[Wave], outputs: usize) -> Self {
        let mut waves = inputs.to_vec();
        waves.resize(inputs.len() + outputs, Wave::uniform(|_| false));
        let (mut words, mut counted) = (vec![0; circuit.input_count()], 0);
        for half in [0, 64] {
            let (mut simulator, mut at_loop) = (Simulator::new(circuit), Vec::new());
            for step in 0..Wave::STEPS {
                if step == Wave::LOOP_START {
                    at_loop = simulator.state().to_vec();
                }
                words.iter_mut().zip(inputs).for_each(|(word, input)| *word = (input.0[step] >> half) as u64);
                for (wave, &word) in waves[inputs.len()..].iter_mut().zip(simulator.step(&words)) {
                    wave.0[step] |= Runs::from(word) << half;
                }
            }
            let repeats = at_loop.iter().zip(simulator.state()).fold(!0, |same: u64, (a, b)| same & !(a ^ b));
            counted |= Runs::from(repeats) << half;
        }
        Self { waves, counted }
    }

    fn satisfying(&self, formula: &Formula, binding: &[(usize, bool)]) -> Runs {
        let mut leaf = |signal: Signal| match binding[signal.index()] {
            (port, false) => self.waves[port],
            (port, true) => !self.waves[port],
        };
        Wave::of(formula, &mut leaf).initially() & self.counted
    }

    /// Whether the formula has this value on all runs that count.
    fn always(&self, formula: &Formula, binding: &[(usize, bool)], value: bool) -> bool {
        self.satisfying(formula, binding) == if value { self.counted } else { 0 }
    }
}

/// A specification on its way to forcing a circuit.
struct Forcing {
    ports: Ports,
    /// The circuit, with all signals of the specification so far.
    known: Labelled,
    own: Behaviour,
    rivals: Vec<Behaviour>,
    /// The properties that limit the runs, each with a port and a sign for its signals.
    premises: Vec<(Formula, Vec<(usize, bool)>)>,
}

impl Forcing {
    fn draw(player: Player, semantics: Semantics, random: &mut impl Rng) -> Result<Option<Self>, Error> {
        let size: usize = weighted(&Vec::from_iter(SIZES.into_iter().zip(1..)), random);
        let size = if player == Player::System { size } else { size.div_ceil(2) };
        let [inputs, outputs] = [[(3, 1), (5, 2), (3, 3), (1, 4)], [(5, 1), (5, 2), (2, 3), (1, 4)]]
            .map(|counts| weighted(&counts, random));
        let ports = Ports { inputs, outputs, is_moore: (semantics == Semantics::Moore) == (player == Player::System) };
        let Some(circuit) = ports.circuit(size, random) else { return Ok(None) };
        Self::new(player, semantics, ports, &circuit, &ports.rivals(&circuit, random), random)
    }

    /// `None` if the runs are too short for the circuit, or do not tell it from a rival.
    fn new(
        player: Player,
        semantics: Semantics,
        ports @ Ports { inputs, outputs, .. }: Ports,
        circuit: &Circuit,
        simpler: &[Circuit],
        random: &mut impl Rng,
    ) -> Result<Option<Self>, Error> {
        let spec = Spec::new(Arc::new(numbered_signals(WIDTH)), WIDTH, Parts::default())?.with_semantics(semantics);
        let waves = Vec::from_iter((0..inputs).map(|_| Wave::random(|| random.next_u64())));
        let behaviour = |circuit: &Circuit| Behaviour::of(circuit, &waves, outputs);
        let (own, mut rivals) = (behaviour(circuit), Vec::new());
        for rival in simpler.iter().map(behaviour) {
            if rival.waves == own.waves {
                return Ok(None);
            } else if rivals.iter().all(|other: &Behaviour| other.waves != rival.waves) {
                rivals.push(rival);
            }
        }
        let mut builder = Builder::new(WIDTH);
        let wires = Vec::from_iter((0..inputs).map(|input| builder.input(input)));
        let mut driven = builder.embed(circuit, &wires);
        driven.resize(WIDTH, Lit::FALSE);
        let known = Labelled { spec, player, circuit: builder.finish(&driven) };
        Ok((own.counted.count_ones() >= 48).then_some(Self { ports, known, own, rivals, premises: Vec::new() }))
    }

    fn run(mut self, grammar: &Grammar, teacher: &dyn Teacher, random: &mut impl Rng) -> Result<Vec<Labelled>, Error> {
        let is_system = self.known.player == Player::System;
        let premises = if is_system { [(13, 0), (5, 1), (2, 2)] } else { [(4, 0), (4, 1), (3, 2)] };
        (0..weighted(&premises, random)).try_for_each(|_| self.add_premise(grammar, random))?;
        let most = if is_system { weighted(&[(1, 2), (2, 4), (5, MAX_CLAIMS)], random) } else { 3 };
        let (mut labelled, mut is_new) = (Vec::new(), false);
        for claim in 1..=most {
            // The environment has to break the guarantees, and then to keep any further assumptions.
            let mut has_grown = false;
            for _ in 0..3 {
                has_grown =
                    has_grown || self.add_claim(grammar, is_system || claim == 1, grammar.leaves(random), random)?;
            }
            let is_last = claim == most || !has_grown;
            is_new |= has_grown;
            if is_new && (self.rivals.is_empty() || is_last) {
                let Labelled { spec, player, circuit } = &self.known;
                let label = match teacher.improve(spec, *player, circuit) {
                    Err(Failure::Limit(_)) => break,
                    outcome => outcome?.circuit.clone().without_labels(),
                };
                let (is_forced, is_kept) =
                    (label.size() >= circuit.size(), label.size() > 1 || random.random_bool(0.4));
                (self.rivals, is_new) = (vec![self.behaviour(&label)], false);
                // Of several specifications that need a circuit of one size, the shortest teaches the most.
                if is_kept && labelled.last().is_none_or(|last: &Labelled| last.circuit.size() != label.size()) {
                    labelled.push(Labelled { circuit: label, ..self.known.clone() });
                }
                if is_forced {
                    break;
                }
            }
            if is_last {
                break;
            }
        }
        Ok(labelled)
    }

    fn behaviour(&self, circuit: &Circuit) -> Behaviour {
        let mut behaviour = Behaviour::of(circuit, &self.own.waves[..self.ports.inputs], self.ports.outputs);
        for (premise, binding) in &self.premises {
            behaviour.counted = behaviour.satisfying(premise, binding);
        }
        behaviour
    }

    /// Distinct ports for the signals of a formula, a few of them negated.
    fn binding(&self, random: &mut impl Rng) -> Vec<(usize, bool)> {
        let signs = random.next_u32() & (random.next_u32() | random.next_u32());
        let mut binding = Vec::from_iter((0..self.own.waves.len()).map(|port| (port, signs >> port & 1 != 0)));
        binding.shuffle(random);
        binding
    }

    /// The specification with one more property.
    fn extended(&self, formula: &Formula, binding: &[(usize, bool)], is_guarantee: bool) -> Result<Spec, Error> {
        let Labelled { spec, player, .. } = &self.known;
        let formula = formula.substitute(|signal| {
            let (port, negated) = binding[signal.index()];
            let output = port.checked_sub(self.ports.inputs);
            let index = output.map_or(spec.reads(*player).start + port, |output| spec.drives(*player).start + output);
            if negated { !Formula::atom(Signal(index as u32)) } else { Formula::atom(Signal(index as u32)) }
        });
        let (mut assumptions, mut guarantees) = spec.two_lists();
        if is_guarantee { &mut guarantees } else { &mut assumptions }.push(formula);
        Ok(spec.with_parts(Parts { semantics: spec.semantics(), ..Parts::new(assumptions, guarantees) })?)
    }

    /// Adds a property that the opponent has to keep, and that some runs do.
    fn add_premise(&mut self, grammar: &Grammar, random: &mut impl Rng) -> Result<(), Error> {
        let (is_guarantee, signals) = (self.known.player == Player::Environment, self.own.waves.len());
        for _ in 0..FORMULAS {
            let formula = match is_guarantee {
                true => grammar.guarantee(grammar.leaves(random), signals, random),
                false => grammar.assumption(signals, random),
            };
            let binding = self.binding(random);
            let inputs = binding[..formula.signal_count()].iter().filter(|(port, _)| *port < self.ports.inputs).count();
            let counted = self.own.satisfying(&formula, &binding);
            let is_about_opponent = inputs > 0 && (is_guarantee || 2 * inputs >= formula.signal_count());
            if is_about_opponent && counted.count_ones() >= 20 {
                self.known.spec = self.extended(&formula, &binding, is_guarantee)?;
                for behaviour in self.rivals.iter_mut().chain([&mut self.own]) {
                    behaviour.counted = behaviour.satisfying(&formula, &binding);
                }
                self.premises.push((formula, binding));
                break;
            }
        }
        Ok(())
    }

    /// Adds a property that lets the circuit win and rules out a rival, the best of a few. Returns whether there is one.
    fn add_claim(
        &mut self,
        grammar: &Grammar,
        is_guarantee: bool,
        leaves: usize,
        random: &mut impl Rng,
    ) -> Result<bool, Error> {
        let (value, signals) = (is_guarantee == (self.known.player == Player::System), self.own.waves.len());
        let (wanted, mut found) = (weighted(&[(1, 4), (2, 12), (2, 40)], random), Vec::new());
        for _ in 0..if self.rivals.is_empty() { 0 } else { FORMULAS } {
            let formula = if is_guarantee {
                grammar.guarantee(leaves, signals, random)
            } else {
                grammar.assumption(signals, random)
            };
            for _ in 0..BINDINGS {
                let binding = self.binding(random);
                if self.own.always(&formula, &binding, value) {
                    let left = self.rivals.iter().filter(|rival| rival.always(&formula, &binding, value)).count();
                    found.extend((left < self.rivals.len()).then(|| (left, formula.clone(), binding)));
                }
            }
            if found.len() >= wanted {
                break;
            }
        }
        found.sort_by_key(|(left, ..)| *left);
        for (_, formula, binding) in found.into_iter().take(6) {
            let spec = self.extended(&formula, &binding, is_guarantee)?;
            if wins(&spec, self.known.player, &self.known.circuit)? {
                self.known.spec = spec;
                self.rivals.retain(|rival| rival.always(&formula, &binding, value));
                return Ok(true);
            }
        }
        Ok(false)
    }
}
