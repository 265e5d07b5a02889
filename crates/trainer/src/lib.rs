//! Training and evaluation of models that propose circuits.
//!
//! There is one loop. A [`Plan`] says who proposes the target of a sample: nobody, which is supervised learning, or
//! the model itself, whose circuit replaces the label once a [`Verifier`](latchwork_verify::Verifier) accepts it.
//!
//! ```
//! use latchwork_trainer::{Judge, Plan, Run, Samples, evaluate};
//! use latchwork_verify::Native;
//!
//! let record = r#"{"inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": ["G (r <-> g)"],
//!     "realizable": true, "circuit": "aag 1 1 0 1 0\n2\n2\n"}"#;
//! let samples = Samples::parse("wire.jsonl", &record.replace('\n', ""))?;
//! let plan = Plan::parse("preset = 'tiny'\nsteps = 80\nbatch = 8\nwarmup = 5\nrate = 0.02\nvalidation = 0")?;
//!
//! let (native, folder) = (Native::default(), tempfile::tempdir()?);
//! let mut run = Run::open(plan, &samples, &native, folder.path(), None)?;
//! while run.step()?.is_some() {}
//!
//! let report = evaluate(run.model(), &samples, &Judge::new(&native, 10.), &[1], || ())?;
//! assert_eq!(report.all().passed, [1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod evaluation;
mod judge;
mod lesson;
mod plan;
mod proposer;
mod run;
mod samples;

pub use error::Error;
pub use evaluation::{Group, Report, evaluate};
pub use judge::Judge;
pub use plan::{Plan, Preset};
pub use proposer::{CommonCircuits, Proposer, predict};
pub use run::{Entry, Run, Step, read_model};
pub use samples::{Sample, Samples};
