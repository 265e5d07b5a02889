//! Sources of candidates: a model, and a baseline that does not read the properties at all.

use std::collections::HashMap;
use std::ops::Range;

use latchwork_aiger::{Builder, Lit};
use latchwork_budget::Budget;
use latchwork_models::Model;
use latchwork_propose::{Proposal, Query, beam_search};
use latchwork_spec::{Candidate, Player, Record, Spec};
use rayon::prelude::*;

use crate::{Error, Sample, Samples};

/// Something that guesses circuits.
pub trait Proposer: Sync {
    /// For each specification at most `width` candidates, best first, or `None` if it is out of reach.
    fn propose(&self, specs: &[&Spec], width: usize) -> Result<Vec<Option<Vec<Proposal>>>, Error>;
}

impl Proposer for Model {
    fn propose(&self, specs: &[&Spec], width: usize) -> Result<Vec<Option<Vec<Proposal>>>, Error> {
        let queries: Vec<_> = specs.iter().map(|spec| Query::new(self.config().layout, spec).ok()).collect();
        let fitting: Vec<_> = queries.iter().flatten().cloned().collect();
        let mut beams = beam_search(self, &fitting, width, &Budget::unlimited())?.into_iter();
        Ok(queries.iter().map(|query| query.as_ref().and_then(|_| beams.next())).collect())
    }
}

/// The labels of a data set, the most frequent first.
#[derive(Clone, Debug)]
pub struct CommonCircuits(Vec<Proposal>);

impl CommonCircuits {
    /// Counts the labels. Of equally frequent ones, the earlier comes first.
    pub fn of(samples: &Samples) -> Result<Self, Error> {
        let mut counts = HashMap::new();
        for index in 0..samples.len() {
            let (_, (player, circuit)) = samples.labelled(index)?;
            counts.entry((player, circuit.cleaned())).or_insert((0usize, index)).0 += 1;
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, (count, first))| (std::cmp::Reverse(count), first));
        Ok(Self(counts.into_iter().map(|(label, _)| label).collect()))
    }
}

impl Proposer for CommonCircuits {
    /// Signals are matched by position. Those that one side lacks are low.
    fn propose(&self, specs: &[&Spec], width: usize) -> Result<Vec<Option<Vec<Proposal>>>, Error> {
        let fitted = |spec: &Spec, &(player, ref circuit): &Proposal| {
            let reads = spec.reads(player).len();
            let mut builder = Builder::new(reads);
            let mut inputs: Vec<Lit> = (0..reads).map(|input| builder.input(input)).collect();
            inputs.resize(circuit.input_count(), Lit::FALSE);
            let mut outputs = builder.embed(circuit, &inputs);
            outputs.resize(spec.drives(player).len(), Lit::FALSE);
            (player, builder.finish(&outputs))
        };
        Ok(specs
            .iter()
            .map(|spec| Some(self.0.iter().take(width).map(|label| fitted(spec, label)).collect()))
            .collect())
    }
}

/// The specifications that a model reads in one go.
const CHUNK: usize = 16;

/// The results of `work` on the samples, a few at a time on all threads, in order.
pub(crate) fn by_chunks<T: Send>(
    samples: &Samples,
    work: impl Fn(&[Sample], &[&Spec]) -> Result<Vec<T>, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let chunks: Vec<Range<usize>> =
        (0..samples.len()).step_by(CHUNK).map(|start| start..samples.len().min(start + CHUNK)).collect();
    let on_chunk = |chunk| {
        let samples = samples.select(chunk).all()?;
        work(&samples, &samples.iter().map(|sample| &sample.spec).collect::<Vec<_>>())
    };
    Ok(chunks.into_par_iter().map(on_chunk).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// The record of each specification with its unchecked candidates, which are none where it is out of reach.
pub fn predict(proposer: &dyn Proposer, samples: &Samples, width: usize) -> Result<Vec<Record>, Error> {
    let record = |(spec, proposals): (&&Spec, Option<Vec<Proposal>>)| {
        let names = spec.signals().names();
        let candidate = |(player, circuit): Proposal| Candidate {
            realizable: player == Player::System,
            circuit: circuit.with_names(&names[spec.reads(player)], &names[spec.drives(player)]).to_string(),
        };
        Record { candidates: Some(proposals.into_iter().flatten().map(candidate).collect()), ..spec.to_record() }
    };
    by_chunks(samples, |_, specs| Ok(specs.iter().zip(proposer.propose(specs, width)?).map(record).collect()))
}
