//! Training and evaluation of models that propose circuits.
//!
//! There is one loop, with three choices: where a specification comes from, who proposes circuits for it, and which of
//! them becomes the target. A [`Plan`] makes them, and a [`Setup`] can replace the model, the [`Proposer`], the
//! [`Verifier`](latchwork_verify::Verifier) and the [`Selection`].
//!
//! ```
//! use latchwork_trainer::{Cluster, Judge, Plan, Run, Samples, Setup, evaluate};
//! use latchwork_verify::Native;
//!
//! let record = r#"{"inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": ["G (r <-> g)"],
//!     "realizable": true, "circuit": "aag 1 1 0 1 0\n2\n2\n"}"#;
//! let samples = Samples::parse("wire.jsonl", &record.replace('\n', ""))?;
//! let plan = Plan::parse("preset = 'tiny'\nsteps = 80\nbatch = 8\nwarmup = 5\nrate = 0.02\nvalidation = 0")?;
//!
//! let (native, folder) = (Native::default(), tempfile::tempdir()?);
//! let mut run = Run::open(Setup::new(plan, &samples, &native), folder.path())?;
//! while run.step()?.is_some() {}
//!
//! let report = evaluate(run.model(), &samples, &Judge::new(&native, 10.), &[1], Cluster::ALONE, || ())?;
//! assert_eq!(report.all().passed, [1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod contest;
mod curriculum;
mod error;
mod evaluation;
mod folder;
mod hub;
mod judge;
mod lesson;
mod plan;
mod predictor;
mod proposer;
mod run;
mod samples;
mod selection;
mod statistics;
mod study;
mod variation;

pub use contest::solving_times;
pub use curriculum::Census;
pub use error::Error;
pub use evaluation::{Found, Group, Outcome, Report, evaluate};
pub use folder::read_model;
pub use judge::{Hearing, Judge};
pub use latchwork_cluster::Cluster;
pub use latchwork_propose::{Arithmetic, Model, Prompt, Proposal};
pub use lesson::Times;
pub use plan::{Plan, Preset, Schedule};
pub use predictor::{CommonCircuits, Predictor, predict};
pub use proposer::{Method, Proposer, Searcher};
pub use run::{Entry, Run, Setup, Start, Step};
pub use samples::{Sample, Samples};
pub use selection::{Select, Selection, Target};
pub use statistics::Estimate;
pub use study::{Scale, Study, html_report};
