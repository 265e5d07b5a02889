//! A specification in the model's terms.
//!
//! Only signals that occur in a property get a slot. A circuit never reads the others, and holds them low.

use std::ops::Range;

use latchwork_ltl::Formula;
use latchwork_models::{Layout, Reading, Source};
use latchwork_spec::{Player, Spec};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::DoesNotFit;
use crate::reading::{Property, read};
use crate::vocabulary::Vocabulary;

/// A specification that fits a model, with a slot for each of its signals.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) spec: Spec,
    pub(crate) vocabulary: Vocabulary,
    /// The signal in each slot.
    pub(crate) signals: Vec<Option<usize>>,
    pub(crate) source: Source,
}

impl Query {
    /// Fills the slots in the order in which the signals are declared.
    pub fn new(layout: Layout, spec: &Spec) -> Result<Self, DoesNotFit> {
        Self::arranged(layout, spec, |_| ())
    }

    /// Fills the slots at random, which teaches a model that names mean nothing.
    pub fn shuffled(layout: Layout, spec: &Spec, random: &mut impl Rng) -> Result<Self, DoesNotFit> {
        Self::arranged(layout, spec, |slots| slots.shuffle(random))
    }

    fn arranged(
        layout: Layout,
        spec: &Spec,
        mut arrange: impl FnMut(&mut [Option<usize>]),
    ) -> Result<Self, DoesNotFit> {
        let properties = properties(layout, spec)?;
        let mut occurs = vec![false; spec.signals().len()];
        for signal in properties.iter().flat_map(|property| property.formula.signals()) {
            occurs[signal.index()] = true;
        }
        let mut signals = Vec::new();
        for (player, limit, excess) in [
            (Player::Environment, layout.inputs, DoesNotFit::Inputs(layout.inputs)),
            (Player::System, layout.outputs, DoesNotFit::Outputs(layout.outputs)),
        ] {
            let mut slots: Vec<_> = spec.drives(player).filter(|&signal| occurs[signal]).map(Some).collect();
            if slots.len() > limit.into() {
                return Err(excess);
            }
            slots.resize(limit.into(), None);
            arrange(&mut slots);
            signals.extend(slots);
        }
        let vocabulary = Vocabulary::new(layout);
        Ok(Self { spec: spec.clone(), source: read(&vocabulary, &signals, &properties), vocabulary, signals })
    }

    /// What the encoder reads.
    pub fn source(&self) -> &Source {
        &self.source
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
    let most = usize::from(layout.properties);
    let (assumptions, guarantees) = spec.two_lists();
    let mut properties = Vec::new();
    for (assumed, formulas) in [(true, assumptions), (false, guarantees)] {
        for formula in formulas {
            // Sizes are tested before each walk, as a small formula may share subformulas to a vast tree.
            let bounded = |formula: Formula, limit: usize| match formula.size() <= limit {
                true => Ok(formula),
                false => Err(DoesNotFit::Nodes(layout.nodes)),
            };
            let whole = (most + 1) * usize::from(layout.nodes);
            let formula = match layout.reading {
                Reading::Nodes => bounded(formula, whole)?,
                Reading::Leaves => bounded(bounded(formula, whole)?.normalised(), whole)?,
            };
            for conjunct in formula.conjuncts() {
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
