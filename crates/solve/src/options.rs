//! What a caller can choose.

use std::num::NonZeroUsize;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use latchwork_game::Wanted;

use crate::Solution;

/// The engines to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// All of them.
    #[default]
    Auto,
    /// The model alone: its smallest correct circuit as it stands, or else a repaired near miss.
    Model,
    /// The search for a smallest circuit.
    Search,
    /// The game engine.
    Game,
}

/// How to synthesise.
#[derive(Clone, Debug)]
pub struct Options {
    /// The engines to use.
    pub engine: Choice,
    /// The most threads that work at a time.
    pub threads: NonZeroUsize,
    /// Whether the game engine's circuit has to be proved. All others always are.
    pub verify: bool,
    /// The time for shrinking. By default it grows with the circuit, up to 1.5 s.
    pub shrink: Option<Duration>,
    /// The seed of the shrinker's random choices.
    pub seed: u64,
    /// Is sent the solution before it is shrunk, for a caller that may have to answer at once.
    pub interim: Option<Sender<Solution>>,
}

impl Options {
    pub(crate) fn wanted(&self) -> Wanted {
        if self.shrink == Some(Duration::ZERO) { Wanted::First } else { Wanted::Smallest }
    }
}

impl Default for Options {
    fn default() -> Self {
        let threads = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { engine: Choice::Auto, threads, verify: true, shrink: None, seed: 0, interim: None }
    }
}
