//! A specification, prepared for a model: its properties, and a numbered slot for each signal.
//!
//! Signals take slots in the order in which they occur, so neither their names nor the order of their declaration
//! matters. A circuit never reads those that do not occur, and holds them low.

use std::ops::Range;

use latchwork_ltl::{Formula, Lasso, Op};
use latchwork_spec::{Player, Spec};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::vocabulary::Vocabulary;
use crate::{DoesNotFit, Layout, Proposal, Reading};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Property {
    pub formula: Formula,
    pub assumed: bool,
}

/// A circuit that has lost.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The circuit and its player.
    pub proposal: Proposal,
    /// The checker's counterexample, if it gave one.
    pub run: Option<Lasso>,
}

/// A specification that fits a layout, with a slot for each of its signals.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) spec: Spec,
    pub(crate) layout: Layout,
    pub(crate) vocabulary: Vocabulary,
    /// The signal in each slot.
    pub(crate) signals: Vec<Option<usize>>,
    pub(crate) properties: Vec<Property>,
    pub(crate) failure: Option<Failure>,
    /// The most latches and gates together.
    pub(crate) max_size: usize,
}

impl Query {
    /// Keeps the properties in the order of the specification.
    pub fn new(layout: Layout, spec: &Spec) -> Result<Self, DoesNotFit> {
        Self::arranged(layout, spec, properties(layout, spec)?)
    }

    /// Puts the properties in a random order. That also changes the order in which the outputs are written.
    pub fn shuffled(layout: Layout, spec: &Spec, random: &mut impl Rng) -> Result<Self, DoesNotFit> {
        let mut properties = properties(layout, spec)?;
        properties.shuffle(random);
        Self::arranged(layout, spec, properties)
    }

    /// The same query for another round, in which the model also reads `failure`. Only [`Reading::Runs`] shows it.
    pub fn after(&self, failure: Failure) -> Self {
        Self { failure: Some(failure), ..self.clone() }
    }

    fn arranged(layout: Layout, spec: &Spec, properties: Vec<Property>) -> Result<Self, DoesNotFit> {
        let mut unseen = vec![true; spec.signals().len()];
        let occurring = properties.iter().flat_map(|property| property.formula.signals()).map(|signal| signal.index());
        let occurring: Vec<usize> = occurring.filter(|&signal| std::mem::take(&mut unseen[signal])).collect();
        let mut signals = Vec::new();
        for (player, limit, excess) in [
            (Player::Environment, layout.inputs, DoesNotFit::Inputs(layout.inputs)),
            (Player::System, layout.outputs, DoesNotFit::Outputs(layout.outputs)),
        ] {
            let end = signals.len() + usize::from(limit);
            signals.extend(occurring.iter().filter(|signal| spec.drives(player).contains(signal)).copied().map(Some));
            if signals.len() > end {
                return Err(excess);
            }
            signals.resize(end, None);
        }
        let (spec, vocabulary) = (spec.clone(), Vocabulary::new(layout));
        Ok(Self { spec, layout, vocabulary, signals, properties, failure: None, max_size: usize::MAX })
    }

    /// The slot of a node that is a signal.
    pub(crate) fn slot(&self, op: Op) -> Option<usize> {
        let Op::Atom(signal) = op else { return None };
        self.signals.iter().position(|&held| held == Some(signal.index()))
    }

    /// The slots that hold one of `signals`, each with the place of its signal in that range.
    pub(crate) fn slots(&self, signals: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        self.signals.iter().enumerate().filter_map(move |(slot, signal)| {
            signal.filter(|signal| signals.contains(signal)).map(|signal| (slot, signal - signals.start))
        })
    }
}

/// The distinct conjuncts of the assumptions and guarantees; at least one.
fn properties(layout: Layout, spec: &Spec) -> Result<Vec<Property>, DoesNotFit> {
    if spec.properties().any(|property| property.formula.has_past()) {
        return Err(DoesNotFit::Past);
    }
    let most = usize::from(layout.properties);
    let (assumptions, guarantees) = spec.unrolled().map_err(|_| DoesNotFit::Nodes(layout.nodes))?.two_lists();
    let mut properties = Vec::new();
    for (assumed, formulas) in [(true, assumptions), (false, guarantees)] {
        for formula in formulas {
            // Sizes are tested before each walk, because a formula that shares subformulas can be a vast tree.
            let bounded = |formula: Formula, limit: usize| match formula.size() <= limit {
                true => Ok(formula),
                false => Err(DoesNotFit::Nodes(layout.nodes)),
            };
            let whole = (most + 1) * usize::from(layout.nodes);
            let formula = match layout.reading {
                Reading::Nodes => bounded(formula, whole)?,
                Reading::Leaves | Reading::Runs | Reading::Text | Reading::Packed => {
                    bounded(bounded(formula, whole)?.normalised(), whole)?
                }
            };
            for conjunct in formula.shallow_conjuncts() {
                let property = Property { formula: bounded(conjunct, layout.nodes.into())?, assumed };
                if !properties.contains(&property) {
                    properties.push(property);
                }
                if properties.len() > most {
                    return Err(DoesNotFit::Properties(layout.properties));
                }
            }
        }
    }
    if properties.is_empty() {
        properties.push(Property { formula: Formula::constant(true), assumed: false });
    }
    Ok(properties)
}
