//! The hierarchical transformer on candle: a loss with its gradient, an optimiser, and cached decoding.
//!
//! The crate knows nothing of formulas or circuits. A token is a bag of features, and the caller says which labels
//! may follow it.
//!
//! ```
//! use latchwork_models::{Architecture, Arithmetic, Config, Example, Model, Optimiser, Rule, Source, Target};
//!
//! let config = Config { architecture: Architecture::TINY, features: 4, labels: 2, layout: Default::default() };
//! let mut model = Model::new(config, 7)?;
//!
//! let (mut source, mut target) = (Source::default(), Target::default());
//! source.push([0, 1], None);
//! source.end_property();
//! target.push([2], None, &[true, true], 1);
//! let batch = [Example { source, target }];
//!
//! let mut optimiser = Optimiser::new(&model, Rule::default());
//! let before = model.gradient(&batch, Arithmetic::Fused)?;
//! optimiser.step(&mut model, &before, 0.001)?;
//! assert!(model.gradient(&batch, Arithmetic::Fused)?.loss() < before.loss());
//! # Ok::<(), latchwork_models::Error>(())
//! ```

mod archive;
mod batch;
mod blocks;
mod config;
mod decoder;
mod error;
mod kernels;
mod model;
mod optimiser;
mod pass;

pub use archive::Checkpoint;
pub use batch::{Example, Source, Target, Tokens};
pub use config::{Architecture, Config, Layout, Reading};
pub use decoder::{Decoder, Prefix};
pub use error::Error;
pub use model::{Arithmetic, Gradient, Model};
pub use optimiser::{Optimiser, Rule};
