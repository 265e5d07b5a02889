//! The hierarchical transformer and T5 on candle: a loss with its gradient, an optimiser, and cached decoding.
//!
//! The crate knows nothing of formulas or circuits. A token is a set of numbered features, a label is a number that
//! the decoder outputs, and the caller says how tokens are related and which labels may follow. The feature `cuda` adds [`Arithmetic::Cuda`].
//!
//! ```
//! use latchwork_models::{Architecture, Config, Example, Model, Optimiser, Relations, Rule, Source, Step};
//!
//! let (architecture, relations, layout) = (Architecture::TINY, Relations::NONE, Default::default());
//! let mut model = Model::new(Config { architecture, features: 4, labels: 2, relations, relational: false, layout }, 7)?;
//!
//! let source = Source { tokens: vec![vec![0, 1]], ends: vec![1], relations: vec![0] };
//! let step = Step { features: vec![2], relations: vec![0, 0], named: vec![0, 1], offers: vec![] };
//! let batch = [Example { source, target: vec![(step, 1)] }];
//!
//! let gradient = model.gradient(&batch)?;
//! let before = gradient.loss();
//! Optimiser::new(&model, Rule::default()).step(&mut model, gradient, 0.001)?;
//! assert!(model.gradient(&batch)?.loss() < before);
//! # Ok::<(), latchwork_models::Error>(())
//! ```

mod archive;
mod array;
mod batch;
mod blocks;
mod config;
#[cfg(feature = "cuda")]
mod cuda;
mod decoder;
mod error;
mod gradient;
mod kernels;
mod model;
mod optimiser;
mod pass;
mod t5;
mod weights;

pub use archive::Checkpoint;
pub use batch::{Example, Source, Step};
pub use config::{Architecture, Config, Relations};
pub use decoder::{Decoder, Prefix};
pub use error::Error;
pub use gradient::Gradient;
pub use model::{Arithmetic, Model};
pub use optimiser::{Optimiser, Rule};
pub use t5::{Pretrained, T5};
