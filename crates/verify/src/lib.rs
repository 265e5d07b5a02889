//! Model checking of circuits against LTL specifications.
//!
//! Prepare a specification once, then check any number of circuits from any number of threads.
//!
//! ```
//! use latchwork_verify::{Budget, Circuit, Native, Player, Spec, Verdict, Verifier};
//!
//! let spec = Spec::from_formula("G (request -> F grant)", ["request"], ["grant"])?;
//! let prepared = Native::default().prepare(&spec)?;
//! let budget = Budget::within(std::time::Duration::from_secs(60));
//!
//! let delay = Circuit::parse(b"aag 2 1 1 1 0\n2\n4 2\n4\n")?;
//! assert_eq!(prepared.check(&delay, Player::System, &budget)?, Verdict::Holds);
//!
//! let silence = Circuit::parse(b"aag 1 1 0 1 0\n2\n0\n")?;
//! assert!(matches!(prepared.check(&silence, Player::System, &budget)?, Verdict::Violated(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod export;
mod nuxmv;
mod report;
mod text;
mod trusted;

pub use error::Error;
pub use export::to_aiger;
pub use latchwork_aiger::{Circuit, Problem, Witness};
pub use latchwork_budget::{Budget, Limit};
pub use latchwork_spec::{Player, Spec};
pub use nuxmv::{Nuxmv, to_smv};
pub use report::Waveform;
pub use trusted::binding::aligned;
pub use trusted::method::Method;
pub use trusted::native::Native;
pub use trusted::proved::{Proof, Proved};
pub use trusted::reset::{ResetInput, without_clock_and_reset};
pub use trusted::thresholds::Thresholds;
pub use trusted::verdict::{Counterexample, Verdict, Violation};

/// A model checker.
pub trait Verifier: Send + Sync {
    /// Does the work that all checks against `spec` share.
    fn prepare(&self, spec: &Spec) -> Result<Box<dyn Prepared>, Error>;
}

/// A specification that is ready for checks.
///
/// A circuit's signals are matched with the specification's as [`aligned`] describes.
pub trait Prepared: Send + Sync {
    /// The specification.
    fn spec(&self) -> &Spec;

    /// Whether `circuit` wins for `player` and, if not, why.
    fn check(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Verdict, Error>;

    /// Like [`check`](Self::check), and faster for a circuit that resembles earlier ones. Which counterexample it gives
    /// may depend on those.
    fn recheck(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Verdict, Error> {
        self.check(circuit, player, budget)
    }

    /// A hint for the next rechecks: these latches of the circuit, from the top down, are a good order for decision
    /// diagrams. No verdict depends on it, so a wrong hint costs only time.
    fn hint_latch_order(&self, _player: Player, _latches: &[usize]) {}

    /// Whether `circuit` wins for `player`, or `None` if the budget ran out. Faster where the reason is not needed.
    fn holds(&self, circuit: &Circuit, player: Player, budget: &Budget) -> Result<Option<bool>, Error> {
        Ok(self.check(circuit, player, budget)?.decided())
    }
}
