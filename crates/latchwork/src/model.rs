//! The shipped model as an engine.

use latchwork_solve::Proposer;

use crate::{Budget, Circuit, Error, Player, Spec};

/// The shipped model's file, for `latchwork_propose::Model::from_bytes`.
#[cfg(feature = "model")]
pub static MODEL: &[u8] = include_bytes!("../model/model.safetensors");

pub struct Shipped;

#[cfg(feature = "model")]
impl Proposer for Shipped {
    fn propose(&self, spec: &Spec, budget: &Budget) -> Result<Vec<(Player, Circuit)>, Error> {
        use std::sync::LazyLock;

        use latchwork_propose::{Layout, Model, ModelError, Query, propose};

        const BEAM: usize = 16;
        static LOADED: LazyLock<Result<Model, ModelError>> = LazyLock::new(|| Model::from_bytes(MODEL));

        let declined = |cause: &dyn std::error::Error| Error::NoProposal(cause.to_string());
        // Loading takes longer than finding out that the specification does not fit.
        Query::new(Layout::default(), spec).map_err(|error| declined(&error))?;
        let model = LOADED.as_ref().map_err(|error| declined(error))?;
        propose(model, spec, BEAM, budget).map_err(|error| match error {
            latchwork_propose::Error::Limit(limit) => limit.into(),
            error => declined(&error),
        })
    }
}

#[cfg(not(feature = "model"))]
impl Proposer for Shipped {
    fn propose(&self, _: &Spec, _: &Budget) -> Result<Vec<(Player, Circuit)>, Error> {
        Err(Error::NoProposal("this build lacks the feature `model`".into()))
    }
}
