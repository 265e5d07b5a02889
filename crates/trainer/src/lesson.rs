//! From records to training samples: Algorithm 1 of "Learning reactive synthesis from model checking feedback".
//!
//! Invariant: a target is the record's own label, or a circuit that the checker proved for the very specification
//! that the model reads.

use std::collections::HashSet;

use latchwork_aiger::{Circuit, Lit};
use latchwork_budget::Budget;
use latchwork_data::Fingerprint;
use latchwork_ltl::{Formula, Signal};
use latchwork_models::{Example, Model};
use latchwork_propose::{Proposal, Query, beam_search};
use latchwork_spec::{Player, Spec};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::judge::Hearing;
use crate::{Error, Judge, Plan, Sample, Samples};

/// Chooses what the model learns from each record.
pub struct Tutor<'a> {
    pub plan: &'a Plan,
    /// Each has a label, and fits the model.
    pub samples: &'a Samples,
    /// Where variations take their guarantees from.
    pub donors: &'a [Sample],
    /// What a variation must not turn into.
    pub excluded: &'a HashSet<Fingerprint>,
    pub judge: Judge<'a>,
    pub model: &'a Model,
}

impl Tutor<'_> {
    /// An example for each record, and how many of them teach the model's own circuit.
    pub fn examples(&self, indices: &[usize], random: &mut ChaCha8Rng) -> Result<(Vec<Example>, usize), Error> {
        let (mut queries, mut cases) = (Vec::new(), Vec::new());
        for &index in indices {
            let (spec, label) = self.samples.labelled(index)?;
            let mut hearing = self.varied(&spec, &label, random)?;
            let mut query = Query::shuffled(self.model.config().layout, hearing.spec(), random);
            if self.plan.variations > 0 && !query.as_ref().is_ok_and(|query| query.labels(label.0, &label.1).is_ok()) {
                (hearing, query) =
                    (self.judge.hear(&spec)?, Query::shuffled(self.model.config().layout, &spec, random));
            }
            queries.push(query.map_err(|cause| self.samples.fault(index, cause))?);
            cases.push((index, hearing, label));
        }
        let proposals = beam_search(self.model, &queries, self.plan.beam.into(), &Budget::unlimited())?;

        let (mut examples, mut reinforced) = (Vec::new(), 0);
        for ((query, proposals), (index, mut hearing, label)) in queries.iter().zip(proposals).zip(cases) {
            let own = hearing.first_proved(proposals)?;
            reinforced += usize::from(own.is_some());
            let (player, circuit) = match own {
                Some(own) => own,
                None if self.plan.tidy => tidied(&mut hearing, label)?,
                None => label,
            };
            examples.push(query.example(player, &circuit).map_err(|cause| self.samples.fault(index, cause))?);
        }
        Ok((examples, reinforced))
    }

    /// The specification after those of the planned trades that leave `label` winning, with no logic to spare.
    fn varied(&self, spec: &Spec, label: &Proposal, random: &mut ChaCha8Rng) -> Result<Hearing, Error> {
        let mut kept = self.judge.hear(spec)?;
        for _ in 0..self.plan.variations {
            if let Some(varied) = self.donors.choose(random).and_then(|donor| traded(kept.spec(), &donor.spec, random))
            {
                let mut hearing = self.judge.hear(&varied)?;
                if hearing.proves(label)? && !has_idle_logic(&mut hearing, label)? {
                    kept = hearing;
                }
            }
        }
        if self.excluded.contains(&Fingerprint::of(kept.spec())) { self.judge.hear(spec) } else { Ok(kept) }
    }
}

/// `spec` with a guarantee of `donor`, its signals drawn anew, in the place of one of its own.
fn traded(spec: &Spec, donor: &Spec, random: &mut ChaCha8Rng) -> Option<Spec> {
    let guarantee = &donor.guarantees().choose(random)?.formula;
    let mut images = vec![Signal(0); donor.signals().len()];
    for player in [Player::Environment, Player::System] {
        let mut free: Vec<usize> = spec.drives(player).collect();
        free.shuffle(random);
        for signal in guarantee.signals().into_iter().filter(|signal| donor.drives(player).contains(&signal.index())) {
            images[signal.index()] = Signal(free.pop()? as u32);
        }
    }
    let mut parts = spec.parts().clone();
    let place = (!parts.guarantees.is_empty()).then(|| random.random_range(0..parts.guarantees.len()))?;
    parts.guarantees[place].formula = guarantee.substitute(|signal| Formula::atom(images[signal.index()]));
    spec.with_parts(parts).ok()
}

/// The label with one output held low, and then high, as far as that is simpler than what the output has.
fn simpler((player, circuit): &Proposal, output: usize) -> Vec<Proposal> {
    let held = |constant| {
        let mut outputs = circuit.outputs().to_vec();
        outputs[output] = constant;
        let changed = Circuit::new(circuit.input_count(), circuit.latches().into(), circuit.gates().into(), outputs);
        Some((*player, changed.ok()?))
    };
    [Lit::FALSE, Lit::TRUE]
        .into_iter()
        .filter(|&constant| constant < circuit.outputs()[output])
        .filter_map(held)
        .collect()
}

/// Whether an output that is not constant might as well be.
fn has_idle_logic(hearing: &mut Hearing, label: &Proposal) -> Result<bool, Error> {
    let driven = label.1.outputs().iter().enumerate().filter(|(_, lit)| !lit.is_constant());
    Ok(hearing.first_proved(driven.flat_map(|(output, _)| simpler(label, output)).collect())?.is_some())
}

/// Outputs that do not matter are noise that a model cannot learn and a beam would waste its width on. This holds
/// each in turn low, or else high, if the circuit still wins.
fn tidied(hearing: &mut Hearing, mut label: Proposal) -> Result<Proposal, Error> {
    for output in 0..label.1.outputs().len() {
        label = hearing.first_proved(simpler(&label, output))?.unwrap_or(label);
    }
    Ok(label)
}

#[cfg(test)]
mod tests {
    use latchwork_models::Architecture;
    use latchwork_verify::Native;
    use rand::SeedableRng;

    use super::*;

    fn spec(formula: &str) -> Spec {
        Spec::from_formula(formula, ["a", "b"], ["x", "y", "z"]).unwrap()
    }

    fn wires(outputs: [u32; 3]) -> Proposal {
        (Player::System, Circuit::new(2, Vec::new(), Vec::new(), outputs.map(Lit).into()).unwrap())
    }

    #[test]
    fn tidying_changes_only_the_outputs_that_do_not_matter() {
        let mut hearing =
            Judge::new(&Native::default(), 60.).hear(&spec("G (a -> x) & G (y -> b) & G (z <-> b)")).unwrap();
        assert_eq!(tidied(&mut hearing, wires([2, 4, 4])).unwrap(), wires([1, 0, 4]));
    }

    #[test]
    fn a_variation_is_won_by_the_label_and_needs_its_logic() {
        let record = |formula, outputs| {
            let mut record = spec(formula).to_record();
            (record.realizable, record.circuit) = (Some(true), Some(wires(outputs).1.to_string()));
            serde_json::to_string(&record).unwrap() + "\n"
        };
        let samples =
            Samples::parse("", &(record("G (a <-> x) & G y", [2, 1, 0]) + &record("G (a -> F x)", [1; 3]))).unwrap();
        let (native, plan) = (Native::default(), Plan { variations: 1, ..Plan::default() });
        let donors = &samples.all().unwrap();
        let model = Model::new(latchwork_propose::config(Architecture::TINY, Default::default()), 0).unwrap();
        let (judge, excluded) = (Judge::new(&native, 60.), &HashSet::new());
        let tutor = Tutor { plan: &plan, samples: &samples, donors, excluded, judge, model: &model };
        let ((original, label), mut random) = (samples.labelled(0).unwrap(), ChaCha8Rng::seed_from_u64(0));
        let varied: Vec<_> = (0..100).map(|_| tutor.varied(&original, &label, &mut random).unwrap()).collect();
        assert!((10..80).contains(&varied.iter().filter(|hearing| *hearing.spec() != original).count()));
        for mut hearing in varied.iter().map(|hearing| tutor.judge.hear(hearing.spec()).unwrap()) {
            assert!(hearing.proves(&label).unwrap() && !hearing.proves(&wires([1, 1, 0])).unwrap());
        }

        let excluded = &varied.iter().map(|hearing| Fingerprint::of(hearing.spec())).collect();
        let (tutor, mut random) = (Tutor { excluded, ..tutor }, ChaCha8Rng::seed_from_u64(0));
        assert!((0..100).all(|_| *tutor.varied(&original, &label, &mut random).unwrap().spec() == original));
    }
}
