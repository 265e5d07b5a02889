//! From records to training samples: Algorithm 1 of "Learning reactive synthesis from model checking feedback".
//!
//! Invariant: a target is the record's own label, or a circuit that the checker proved for the very specification
//! that the model reads.

use latchwork_aiger::{Circuit, Lit};
use latchwork_budget::Budget;
use latchwork_ltl::{Formula, Signal};
use latchwork_models::{Example, Model};
use latchwork_propose::{Proposal, Query, beam_search};
use latchwork_spec::{Player, Spec};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::judge::Hearing;
use crate::{Error, Judge, Plan, Samples};

/// Chooses what the model learns from each record.
pub struct Tutor<'a> {
    pub plan: &'a Plan,
    /// Each has a label, and fits the model.
    pub samples: &'a Samples,
    pub judge: Judge<'a>,
    pub model: &'a Model,
}

impl Tutor<'_> {
    /// An example for each record, and how many of them teach the model's own circuit.
    pub fn examples(&self, indices: &[usize], random: &mut ChaCha8Rng) -> Result<(Vec<Example>, usize), Error> {
        let (mut queries, mut cases) = (Vec::new(), Vec::new());
        for &index in indices {
            let (spec, label) = self.samples.labelled(index)?;
            let mut hearing = self.judge.hear(&spec)?;
            let mut query = Query::shuffled(self.model.config().layout, &spec, random)
                .map_err(|cause| self.samples.fault(index, cause))?;
            for _ in 0..self.plan.variations {
                if let Some(varied) = self.variation(hearing.spec(), &label, random)? {
                    (hearing, query) = varied;
                }
            }
            queries.push(query);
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

    /// The specification with one guarantee traded for one of another record, if `label` wins that too.
    fn variation(
        &self,
        spec: &Spec,
        label: &Proposal,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<(Hearing, Query)>, Error> {
        let donor = self.samples.get(random.random_range(0..self.samples.len()))?.spec;
        let Some(varied) = traded(spec, &donor, random) else { return Ok(None) };
        let mut hearing = self.judge.hear(&varied)?;
        if !hearing.proves(label)? {
            return Ok(None);
        }
        let query = Query::shuffled(self.model.config().layout, &varied, random).ok();
        Ok(query.filter(|query| query.labels(label.0, &label.1).is_ok()).map(|query| (hearing, query)))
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

/// A teacher sets the outputs that do not matter at whim, which a model cannot learn and a beam would waste its
/// width on. This sets each in turn low, or else high, if the circuit still wins.
fn tidied(hearing: &mut Hearing, mut label: Proposal) -> Result<Proposal, Error> {
    for output in 0..label.1.outputs().len() {
        let (player, circuit) = &label;
        let held = |constant| {
            let mut outputs = circuit.outputs().to_vec();
            outputs[output] = constant;
            let changed =
                Circuit::new(circuit.input_count(), circuit.latches().into(), circuit.gates().into(), outputs);
            Some((*player, changed.ok()?))
        };
        let simpler = [Lit::FALSE, Lit::TRUE].into_iter().filter(|&constant| constant < circuit.outputs()[output]);
        label = hearing.first_proved(simpler.filter_map(held).collect())?.unwrap_or(label);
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
    fn a_variation_is_won_by_the_label() {
        let record = |formula, outputs| {
            let mut record = spec(formula).to_record();
            (record.realizable, record.circuit) = (Some(true), Some(wires(outputs).1.to_string()));
            serde_json::to_string(&record).unwrap() + "\n"
        };
        let samples =
            Samples::parse("", &(record("G (a <-> x) & G y", [2, 1, 0]) + &record("G (a -> F x)", [1; 3]))).unwrap();
        let (native, plan) = (Native::default(), Plan::default());
        let model = Model::new(latchwork_propose::config(Architecture::TINY, Default::default()), 0).unwrap();
        let tutor = Tutor { plan: &plan, samples: &samples, judge: Judge::new(&native, 60.), model: &model };
        let ((original, label), mut random) = (samples.labelled(0).unwrap(), ChaCha8Rng::seed_from_u64(0));
        let varied: Vec<_> =
            (0..100).filter_map(|_| tutor.variation(&original, &label, &mut random).unwrap()).collect();
        assert!((20..80).contains(&varied.len()), "{}", varied.len());
        assert!(varied.iter().any(|(hearing, _)| *hearing.spec() != original));
        assert!(varied.iter().all(|(hearing, _)| tutor.judge.hear(hearing.spec()).unwrap().proves(&label).unwrap()));
    }
}
