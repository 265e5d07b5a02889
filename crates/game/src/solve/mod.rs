//! The second stage: who wins a game, and from which states.
//!
//! [`phase`] takes care of the events in the winning condition, and [`zielonka`] of what holds infinitely often. Both
//! are built on the attractors of [`graph`].

pub(crate) mod acceptance;
pub(crate) mod graph;
pub(crate) mod phase;
pub(crate) mod strengthen;
pub(crate) mod zielonka;
