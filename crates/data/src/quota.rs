//! Least shares for kinds of record that would otherwise be rare.

use std::str::FromStr;

use latchwork_aiger::Circuit;
use latchwork_spec::{Player, Semantics, Spec};
use serde::{Deserialize, Serialize};

use crate::pool::WIDTH;

/// A kind of record that can have a [`Quota`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuotaKind {
    /// The records of one size, for each size from 1 to the largest that is kept.
    EachSize,
    /// Counter-strategies with at least one latch or gate.
    CounterStrategies,
    /// Specifications whose properties have more than five inputs or more than five outputs.
    Wide,
    /// Specifications with Moore semantics.
    Moore,
}

/// The least share of a data set for one kind of record. As text it is `KIND=SHARE`, such as `moore=0.05`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    /// The kind.
    pub kind: QuotaKind,
    /// The share, from 0 to 1.
    pub share: f64,
}

/// A text that is not a [`Quota`].
#[derive(Debug, thiserror::Error)]
#[error("expected each-size, counter-strategies, wide or moore, then `=` and a share from 0 to 1")]
pub struct ParseQuotaError;

impl FromStr for Quota {
    type Err = ParseQuotaError;

    fn from_str(text: &str) -> Result<Self, ParseQuotaError> {
        let (kind, share) = text.split_once('=').ok_or(ParseQuotaError)?;
        let kind = match kind.trim() {
            "each-size" => QuotaKind::EachSize,
            "counter-strategies" => QuotaKind::CounterStrategies,
            "wide" => QuotaKind::Wide,
            "moore" => QuotaKind::Moore,
            _ => return Err(ParseQuotaError),
        };
        let share = share.trim().parse().ok().filter(|share| (0.0..=1.0).contains(share));
        Ok(Self { kind, share: share.ok_or(ParseQuotaError)? })
    }
}

/// What quotas need to know of a labelled record.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Traits {
    pub is_realizable: bool,
    pub size: usize,
    is_wide: bool,
    is_moore: bool,
}

impl Traits {
    pub fn of(spec: &Spec, player: Player, circuit: &Circuit) -> Self {
        let used = spec.formula().signals();
        let inputs = used.iter().filter(|signal| signal.index() < spec.inputs().len()).count();
        Self {
            is_realizable: player == Player::System,
            size: circuit.size(),
            is_wide: inputs.max(used.len() - inputs) > WIDTH,
            is_moore: spec.semantics() == Semantics::Moore,
        }
    }
}

/// The records that the quotas still lack.
#[derive(Default, Serialize, Deserialize)]
pub struct Deficits {
    /// By size, from 0 on.
    sizes: Vec<usize>,
    /// Of counter-strategies, wide specifications and Moore specifications.
    others: [usize; 3],
}

impl Deficits {
    pub fn new(quotas: &[Quota], count: usize, max_size: usize) -> Self {
        let mut deficits = Self::default();
        for Quota { kind, share } in quotas {
            let records = (share * count as f64).round() as usize;
            match kind {
                // No quota can be met with more sizes than records.
                QuotaKind::EachSize => {
                    deficits.sizes = Vec::from_iter((0..=max_size.min(count + 1)).map(|size| records * size.min(1)));
                }
                QuotaKind::CounterStrategies => deficits.others[0] = records,
                QuotaKind::Wide => deficits.others[1] = records,
                QuotaKind::Moore => deficits.others[2] = records,
            }
        }
        deficits
    }

    /// The room that has to be kept free, in case no record fills two quotas at once.
    pub fn total(&self) -> usize {
        self.sizes.iter().chain(&self.others).sum()
    }

    /// The deficits that a record would reduce.
    fn reduced_by(&mut self, traits: Traits) -> impl Iterator<Item = &mut usize> {
        let applies = [!traits.is_realizable && traits.size > 0, traits.is_wide, traits.is_moore];
        let others = self.others.iter_mut().zip(applies).filter_map(|(deficit, applies)| applies.then_some(deficit));
        others.chain(self.sizes.get_mut(traits.size)).filter(|deficit| **deficit > 0)
    }

    /// Whether a record may take one of the `room` places that are left.
    pub fn admit(&mut self, traits: Traits, room: usize) -> bool {
        room > self.total() || self.reduced_by(traits).next().is_some()
    }

    pub fn add(&mut self, traits: Traits) {
        self.reduced_by(traits).for_each(|deficit| *deficit -= 1);
    }
}
