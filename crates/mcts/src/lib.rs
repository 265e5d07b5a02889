//! Monte-Carlo tree search over any tree, given a policy and a value.
//!
//! Describe the tree with [`Tree`], steer the search with a [`Guide`], and call [`Search::run`].
//!
//! ```
//! use latchwork_budget::{Budget, Limit};
//! use latchwork_mcts::{Estimate, Guide, Outcome, Search, Settings, Status, Tree};
//!
//! /// Reach 11 from 1 by doubling and by adding one.
//! struct Doubling;
//!
//! impl Tree for Doubling {
//!     type State = u32;
//!     type Action = char;
//!     type Error = Limit;
//!
//!     fn root(&self) -> u32 {
//!         1
//!     }
//!     fn actions(&self, _: &u32, actions: &mut Vec<char>) {
//!         actions.extend(['*', '+']);
//!     }
//!     fn play(&self, state: &mut u32, action: char) {
//!         *state = if action == '*' { *state * 2 } else { *state + 1 };
//!     }
//!     fn status(&mut self, state: &u32) -> Result<Status, Limit> {
//!         Ok(match state {
//!             ..11 => Status::Open,
//!             11 => Status::Won,
//!             _ => Status::Lost,
//!         })
//!     }
//! }
//!
//! struct Closeness;
//!
//! impl Guide<Doubling> for Closeness {
//!     fn evaluate(&mut self, leaves: &[u32], estimates: &mut Vec<Estimate>) -> Result<(), Limit> {
//!         estimates.extend(leaves.iter().map(|&state| Estimate { value: state as f32 / 11.0, policy: None }));
//!         Ok(())
//!     }
//! }
//!
//! let outcome = Search::new(Settings::default()).run(&mut Doubling, &mut Closeness, &Budget::default())?;
//! assert!(matches!(outcome, Outcome::Won { state: 11, .. }));
//! # Ok::<(), Limit>(())
//! ```

mod search;
#[cfg(test)]
mod tests;

pub use search::Search;

/// Whether a state is final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The state is not final. Without actions it is a dead end.
    Open,
    /// A final state that is not wanted. It scores 0.
    Lost,
    /// A state that behaves like one that the search has reached before. It is final, and has no score.
    Duplicate,
    /// A final state that is wanted. It scores 1.
    Won,
}

/// A tree, possibly infinite. The search keeps every open state that it visits, so states should be small.
pub trait Tree {
    /// A vertex.
    type State: Clone;
    /// An edge.
    type Action: Copy;
    /// What can interrupt the tree or its guide.
    type Error;

    /// The initial state.
    fn root(&self) -> Self::State;

    /// Appends the actions of an open state to `actions`.
    fn actions(&self, state: &Self::State, actions: &mut Vec<Self::Action>);

    /// Moves `state` along one of its actions. Unless an error interrupts it, the search plays each edge once.
    fn play(&self, state: &mut Self::State, action: Self::Action);

    /// Judges a state. The search asks once per state, so this may be costly.
    fn status(&mut self, state: &Self::State) -> Result<Status, Self::Error>;
}

/// What a guide thinks of an open state.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The quality of the state, from 0 to 1.
    pub value: f32,
    /// One prior per action, in the order of [`Tree::actions`], from a guide that gets them along with the value.
    /// With `None`, [`Guide::policy`] is asked if the search ever returns to the state.
    pub policy: Option<Vec<f32>>,
}

/// A policy and a value.
pub trait Guide<T: Tree> {
    /// Appends one estimate per leaf. There are at most [`Settings::batch`] leaves, all open and distinct.
    fn evaluate(&mut self, leaves: &[T::State], estimates: &mut Vec<Estimate>) -> Result<(), T::Error>;

    /// Overwrites `priors`, which holds a 1 for each of the `actions` of `state`.
    fn policy(&mut self, _state: &T::State, _actions: &[T::Action], _priors: &mut [f32]) -> Result<(), T::Error> {
        Ok(())
    }
}

/// The constants of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The weight of the policy against the mean value in the UCT rule.
    pub exploration: f32,
    /// The mean value assumed for an unvisited child. Infinity is the plain UCT rule, which tries every child once
    /// before any twice; a finite value lets a confident policy skip children.
    pub first_play: f32,
    /// The big steps after which the search returns to the root, keeping its tree.
    pub big_steps: u32,
    /// The rollouts before the first big step.
    pub rollouts: u32,
    /// The factor by which the rollouts shrink with each big step.
    pub decay: f32,
    /// The fewest rollouts before a big step.
    pub min_rollouts: u32,
    /// The leaves that the guide is given at once.
    pub batch: usize,
    /// The rollouts that one call of [`Search::run`] may make.
    pub max_rollouts: u64,
    /// Breaks ties between equal priors.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            exploration: 2.0,
            first_play: f32::INFINITY,
            big_steps: 20,
            rollouts: 6000,
            decay: 0.95,
            min_rollouts: 500,
            batch: 1,
            max_rollouts: u64::MAX,
            seed: 0,
        }
    }
}

/// Why [`Search::run`] returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome<State, Action> {
    /// A winning state was reached. Running again looks for another.
    Won {
        /// The winning state.
        state: State,
        /// The actions that lead to it from the root.
        path: Vec<Action>,
    },
    /// Every final state has been seen.
    Exhausted,
    /// A limit was reached. Running again continues the search.
    Stopped(latchwork_budget::Limit),
}
