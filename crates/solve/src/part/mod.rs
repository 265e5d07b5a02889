//! An engine's view of one part of a specification.
//!
//! Every circuit enters through [`Part::submit`], which has the checker prove it. Nothing rewrites it afterwards: a
//! changed circuit is submitted again.

pub(crate) mod findings;
pub(crate) mod subproblem;

use std::sync::Arc;

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::Lasso;
use latchwork_spec::{Player, Spec};
use latchwork_verify::{Prepared, Proof, Violation};

use self::findings::{Entry, Findings, Request};
use crate::solution::Evidence;
use crate::{Error, Goal, Solution, Vacuity, vacuity};

/// The work for finding out whether a candidate is vacuous: a fixed amount, and a multiple of what its proof took.
const VACUITY_WORK: u64 = 30_000;
const VACUITY_WORK_FACTOR: u64 = 8;

/// With fewer latches, the checker soon finds a good order by itself.
const HINTED_LATCHES: usize = 12;

/// A specification that engines work on together, with one engine's budget.
#[derive(Clone)]
pub struct Part<'a> {
    pub(crate) prepared: &'a dyn Prepared,
    pub(crate) findings: Arc<Findings>,
    engine: &'a str,
    budget: Budget,
}

/// What became of a candidate.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// It wins. It is kept if it is the smallest so far.
    Wins,
    /// It wins, but is [vacuous](Vacuity::Vacuous). It is kept only until one that is not turns up.
    Vacuous,
    /// It loses, for this reason if the checker was asked for one.
    Loses(Option<Violation>),
    /// Its signals do not fit the specification.
    Malformed(latchwork_verify::Error),
}

impl Outcome {
    /// Whether the candidate is [`Outcome::Wins`].
    pub fn wins(&self) -> bool {
        matches!(self, Self::Wins)
    }
}

impl<'a> Part<'a> {
    /// A whole specification as a part, for calling an engine, [`repair`](crate::repair) or [`shrink`](crate::shrink)
    /// without a portfolio. Its goal is a small circuit, vacuous or not.
    pub fn new(prepared: &'a dyn Prepared, seed: u64, budget: &Budget) -> Self {
        let (whole, goal) = (prepared.spec().clone(), Goal::SmallCircuit);
        let request = Request { whole, goal, avoids_vacuity: false, defers_proof: false, seed, progress: None };
        Self::sharing(prepared, &Arc::new(Findings::new(prepared.spec(), request)), "given", budget)
    }

    pub(crate) fn sharing(
        prepared: &'a dyn Prepared,
        findings: &Arc<Findings>,
        engine: &'a str,
        budget: &Budget,
    ) -> Self {
        Self { prepared, findings: findings.clone(), engine, budget: budget.clone() }
    }

    /// The same part, whose circuits are credited to `engine`.
    pub(crate) fn named(&self, engine: &'a str) -> Self {
        Self { engine, ..self.clone() }
    }

    /// The same part, with all that is known of it, on another budget.
    pub fn with_budget(&self, budget: &Budget) -> Self {
        Self { budget: budget.clone(), ..self.clone() }
    }

    /// The specification. In a portfolio it is simplified, and has only the signals that it mentions.
    pub fn spec(&self) -> &'a Spec {
        self.prepared.spec()
    }

    /// What is wanted.
    pub fn goal(&self) -> Goal {
        self.findings.request.goal
    }

    /// The seed for the engine's random choices.
    pub fn seed(&self) -> u64 {
        self.findings.request.seed
    }

    /// The engine's budget. It calls [`Budget::spend`] as it works, which is where other engines get their turns.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Whether other engines are at work on this part.
    pub(crate) fn has_rivals(&self) -> bool {
        self.findings.state().running.len() > 1
    }

    /// How an engine ends that has nothing more to try: well if any engine has found the winner, and else for this `cause`.
    pub(crate) fn conclude(&self, cause: &str) -> Result<(), Error> {
        self.findings.winner().map(drop).ok_or_else(|| Error::NoAnswer(cause.into()))
    }

    /// The best solution that any engine has found.
    pub fn best(&self) -> Option<Solution> {
        self.findings.solution()
    }

    /// The latest runs on which any engine's circuits for `player` have lost, the oldest first.
    pub fn counterexamples(&self, player: Player) -> Vec<Lasso> {
        self.findings.state().counterexamples[player as usize].iter().cloned().collect()
    }

    /// Has the checker decide whether `circuit` wins for `player`, and keeps it if it is the best so far.
    ///
    /// Its signals are matched as [`aligned`](latchwork_verify::aligned) describes. Fails with [`Error::Limit`] if the
    /// budget ends first.
    pub fn submit(&self, player: Player, circuit: &Circuit) -> Result<Outcome, Error> {
        self.budget.spend(1)?;
        self.record(player, |budget| self.prepared.prove(circuit, player, budget))
    }

    /// Like [`Part::submit`], and faster where the reason for a loss is not needed.
    pub(crate) fn submit_without_reason(&self, player: Player, circuit: &Circuit) -> Result<Outcome, Error> {
        self.record(player, |budget| self.prepared.prove_without_reason(circuit, player, budget))
    }

    /// Tells the checker that the latches of a large circuit from the game engine come in the order of its diagrams.
    pub(crate) fn hint_latch_order(&self, player: Player, circuit: &Circuit) {
        if circuit.latches().len() >= HINTED_LATCHES {
            self.prepared.hint_latch_order(player, &Vec::from_iter(0..circuit.latches().len()));
        }
    }

    /// Submits a circuit that is correct by construction, and gives the checker at most `work` for it. If that is not
    /// enough, the circuit is kept as unverified.
    pub(crate) fn submit_constructed(&self, player: Player, circuit: Circuit, work: u64) -> Result<(), Error> {
        let bounded = |budget: &Budget| self.prepared.prove(&circuit, player, &budget.with_work(work));
        match if work == 0 { Err(Limit::Work.into()) } else { self.record(player, bounded) } {
            Ok(Outcome::Wins | Outcome::Vacuous) => Ok(()),
            Ok(Outcome::Loses(_) | Outcome::Malformed(_)) => Err(Error::Faulty(self.engine.into())),
            Err(Error::Limit(_)) if work < u64::MAX => self.keep(Evidence::Unverified(player, circuit), work).map(drop),
            Err(error) => Err(error),
        }
    }

    fn record(
        &self,
        player: Player,
        prove: impl FnOnce(&Budget) -> Result<Proof, latchwork_verify::Error>,
    ) -> Result<Outcome, Error> {
        let before = self.budget.spent();
        match prove(&self.budget) {
            Ok(Proof::Holds(proved)) => self.keep(Evidence::Proved(proved), self.budget.spent() - before),
            Ok(Proof::Violated(violation)) => {
                if let Some(Violation::Trace(counterexample)) = &violation {
                    self.findings.add_counterexample(player, &counterexample.lasso);
                }
                Ok(Outcome::Loses(violation))
            }
            Ok(Proof::Unknown(limit)) => Err(limit.into()),
            Err(error) if error.is_about_circuit() => Ok(Outcome::Malformed(error)),
            Err(error) => Err(error.into()),
        }
    }

    fn keep(&self, evidence: Evidence, proof_work: u64) -> Result<Outcome, Error> {
        let mut entry = Entry { evidence, engine: self.engine.into(), vacuity: None, proof_work };
        let best = self.findings.state().best.as_ref().map(Entry::rank);
        let is_controller = entry.evidence.player() == Player::System;
        // Only a circuit that could become the best is worth the examination.
        if self.findings.request.avoids_vacuity
            && is_controller
            && best.as_ref().is_none_or(|best| entry.rank() < *best)
        {
            let work = if best.is_none() { vacuity::ANSWER_WORK } else { VACUITY_WORK };
            let budget = self.budget.portion(0.5).with_work(work + VACUITY_WORK_FACTOR * proof_work);
            entry.vacuity = vacuity::of_controller(self.spec(), entry.evidence.circuit(), &budget);
        }
        let outcome = if matches!(entry.vacuity, Some(Vacuity::Vacuous(_))) { Outcome::Vacuous } else { Outcome::Wins };
        self.findings.add(entry)?;
        Ok(outcome)
    }
}
