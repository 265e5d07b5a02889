//! Beam search over the circuit grammar, for many queries at a time.
//!
//! Invariant: a query's beam holds its most probable drafts, finished or not, best first. A width of 1 is greedy
//! decoding.

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_models::{Decoder, Model, Prefix, Tokens};
use latchwork_spec::{Player, Spec};

use crate::{Draft, Error, ModelError, Query, config};

/// A circuit for a player: it reads `spec.reads(player)` and drives `spec.drives(player)`, by position.
pub type Proposal = (Player, Circuit);

/// At most `width` distinct candidates for `spec`, the most probable first.
pub fn propose(model: &Model, spec: &Spec, width: usize, budget: &Budget) -> Result<Vec<Proposal>, Error> {
    let query = Query::new(model.config().layout, spec)?;
    Ok(beam_search(model, &[query], width, budget)?.remove(0))
}

#[derive(Clone)]
struct Hypothesis<'a> {
    draft: Draft<'a>,
    prefix: Prefix,
    log_probability: f32,
}

/// Like [`propose`] for each of `queries`, which is faster than one by one.
pub fn beam_search(
    model: &Model,
    queries: &[Query],
    width: usize,
    budget: &Budget,
) -> Result<Vec<Vec<Proposal>>, Error> {
    let own = model.config();
    if *own != config(own.architecture, own.layout) || queries.iter().any(|query| query.vocabulary.layout != own.layout)
    {
        return Err(ModelError::Input("the model was made for another vocabulary").into());
    }
    if queries.is_empty() || width == 0 {
        return Ok(vec![Vec::new(); queries.len()]);
    }
    budget.check()?;
    let mut decoder = Decoder::new(model, queries.iter().map(Query::source))?;
    let start = |(index, query)| {
        vec![Hypothesis { draft: Draft::new(query), prefix: Prefix::empty(index), log_probability: 0. }]
    };
    let mut beams: Vec<_> = queries.iter().enumerate().map(start).collect();
    loop {
        let (mut prefixes, mut tokens, mut allowed) = (Vec::new(), Tokens::default(), Vec::new());
        for Hypothesis { draft, prefix, .. } in beams.iter().flatten().filter(|each| !each.draft.is_finished()) {
            let (features, signal) = draft.token();
            prefixes.push(*prefix);
            tokens.push(features, signal);
            allowed.extend(draft.allowed());
        }
        if prefixes.is_empty() {
            return Ok(beams.iter().map(|beam| distinct(beam)).collect());
        }
        budget.check()?;
        if decoder.bytes_after(prefixes.len()) > budget.memory() {
            return Err(Limit::Memory.into());
        }
        let scores = decoder.step(&mut prefixes, &tokens, &allowed)?;
        let mut steps = prefixes.into_iter().zip(scores.chunks_exact(own.labels));
        for beam in &mut beams {
            *beam = advanced(beam, &mut steps, width);
        }
    }
}

/// The next beam. `steps` gives the new prefix and the scores of the labels for each unfinished draft.
fn advanced<'a, 's>(
    beam: &mut [Hypothesis<'a>],
    steps: &mut impl Iterator<Item = (Prefix, &'s [f32])>,
    width: usize,
) -> Vec<Hypothesis<'a>> {
    let mut options = Vec::new();
    for (index, hypothesis) in beam.iter_mut().enumerate() {
        if hypothesis.draft.is_finished() {
            options.push((hypothesis.log_probability, index, None));
        } else if let Some((prefix, scores)) = steps.next() {
            hypothesis.prefix = prefix;
            let possible = scores.iter().enumerate().filter(|(_, score)| score.is_finite());
            options.extend(possible.map(|(label, score)| (hypothesis.log_probability + score, index, Some(label))));
        }
    }
    options.sort_by(|a, b| b.0.total_cmp(&a.0));
    let taken = |(log_probability, index, label): (f32, usize, Option<usize>)| {
        let Hypothesis { draft, prefix, .. } = &beam[index];
        let draft = label.map_or_else(|| Some(draft.clone()), |label| draft.then(label))?;
        Some(Hypothesis { draft, prefix: *prefix, log_probability })
    };
    options.into_iter().take(width).filter_map(taken).collect()
}

fn distinct(beam: &[Hypothesis]) -> Vec<Proposal> {
    let mut seen = std::collections::HashSet::new();
    let proposals = beam.iter().filter_map(|hypothesis| hypothesis.draft.circuit());
    proposals.filter(|proposal| seen.insert(proposal.clone())).collect()
}
