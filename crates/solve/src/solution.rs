//! What the engines return.

use std::fmt;

use latchwork_aiger::Circuit;
use latchwork_budget::Limit;
use latchwork_spec::{Player, Spec};

/// A source of circuits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// A trained model.
    Model,
    /// The SAT search for a smallest circuit.
    Search,
    /// The game solver.
    Game,
    /// The caller.
    Given,
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Model => "model",
            Self::Search => "search",
            Self::Game => "game",
            Self::Given => "given",
        })
    }
}

/// The winner of a specification, and a circuit with which it wins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The system if the specification is realizable, or else the environment.
    pub player: Player,
    /// The controller or counter-strategy. It has all signals that its player reads and drives, in their order.
    pub circuit: Circuit,
    /// Who found the circuit, or the one that it was shrunk from.
    pub engine: Engine,
    /// Whether the checker has proved the circuit.
    pub proved: bool,
    /// Whether it is proved that no smaller circuit wins.
    pub smallest: bool,
}

impl Solution {
    /// A solution with a circuit that the checker has accepted.
    pub fn proved(player: Player, circuit: Circuit, engine: Engine) -> Self {
        Self { player, smallest: circuit.size() == 0, circuit, engine, proved: true }
    }

    /// Whether the circuit is a controller.
    pub fn is_realizable(&self) -> bool {
        self.player == Player::System
    }

    /// Gives the circuit the signal names of `spec`, and a comment on where it comes from.
    pub fn labelled(mut self, spec: &Spec) -> Self {
        let names = spec.signals().names();
        let proof = if self.proved { "proved correct" } else { "not verified" };
        let size = if self.smallest { ", proved smallest" } else { "" };
        let comment = format!("engine: {}; {proof}; size {}{size}", self.engine, self.circuit.size());
        let (inputs, outputs) = (&names[spec.reads(self.player)], &names[spec.drives(self.player)]);
        self.circuit = self.circuit.with_names(inputs, outputs).with_comment(comment);
        self
    }
}

/// Why there is no solution.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The budget ran out.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The checker could not do its work.
    #[error(transparent)]
    Verify(#[from] latchwork_verify::Error),
    /// The model was to answer alone, and has no answer.
    #[error("the model has no answer: {0}")]
    NoProposal(String),
    /// The checker refuted a circuit that should win: one that the caller gave or, by a fault, the game engine's.
    #[error("the checker refuted the circuit (engine: {0})")]
    Refuted(Engine),
}
