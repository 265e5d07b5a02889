//! A checker with a time limit for each circuit.

use std::collections::HashMap;
use std::time::Duration;

use latchwork_budget::Budget;
use latchwork_propose::Proposal;
use latchwork_spec::Spec;
use latchwork_verify::{Prepared, Verifier};

use crate::Error;

/// Decides which candidates count.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    verifier: &'a dyn Verifier,
    time: Duration,
}

impl<'a> Judge<'a> {
    /// Gives each check `seconds`.
    pub fn new(verifier: &'a dyn Verifier, seconds: f32) -> Self {
        Self { verifier, time: Duration::try_from_secs_f32(seconds.max(0.)).unwrap_or(Duration::MAX) }
    }

    pub(crate) fn hear(&self, spec: &Spec) -> Result<Hearing, Error> {
        Ok(Hearing { prepared: self.verifier.prepare(spec)?, time: self.time, verdicts: HashMap::new() })
    }
}

/// The checks of one specification. No circuit is checked twice.
pub(crate) struct Hearing {
    prepared: Box<dyn Prepared>,
    time: Duration,
    verdicts: HashMap<Proposal, Option<bool>>,
}

impl Hearing {
    pub fn spec(&self) -> &Spec {
        self.prepared.spec()
    }

    /// Whether the circuit wins, if that is decided in time.
    pub fn verdict(&mut self, proposal: &Proposal) -> Result<Option<bool>, Error> {
        if let Some(&verdict) = self.verdicts.get(proposal) {
            return Ok(verdict);
        }
        let verdict = self.prepared.holds(&proposal.1, proposal.0, &Budget::within(self.time))?;
        self.verdicts.insert(proposal.clone(), verdict);
        Ok(verdict)
    }

    pub fn proves(&mut self, proposal: &Proposal) -> Result<bool, Error> {
        Ok(self.verdict(proposal)? == Some(true))
    }

    pub fn first_proved(&mut self, proposals: Vec<Proposal>) -> Result<Option<Proposal>, Error> {
        for proposal in proposals {
            if self.proves(&proposal)? {
                return Ok(Some(proposal));
            }
        }
        Ok(None)
    }

    pub fn undecided(&self) -> usize {
        self.verdicts.values().filter(|verdict| verdict.is_none()).count()
    }
}
