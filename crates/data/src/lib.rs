//! Data sets for reactive synthesis: patterns, chains of growing specifications, and their labels.
//!
//! ```
//! use latchwork_data::{Generation, Pool, Symbolic};
//!
//! let folder = tempfile::tempdir()?;
//! let (labelled, open) = (folder.path().join("train.jsonl"), folder.path().join("open.jsonl"));
//! let generation = Generation { count: 6, large_share: Some(0.0), ..Generation::default() };
//! let tally = generation.run(&Pool::catalogue(), &Symbolic::default(), &labelled, &open, |_| {})?;
//! assert_eq!((tally.realizable, tally.unrealizable), (3, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod appender;
mod chain;
mod error;
mod family;
mod files;
mod fingerprint;
mod forcing;
mod generate;
mod grammar;
mod labelled;
mod mine;
mod ml2;
mod monitors;
mod pool;
mod quota;
mod refuting;
mod style;
mod teacher;

pub use error::Error;
pub use family::{ParameterRange, instances};
pub use files::{Line, parse_lines, read_lines, read_specs};
pub use fingerprint::Fingerprint;
pub use generate::{Generation, LARGE, Tally, labelled_record};
pub use grammar::Kinds;
pub use mine::{Mined, mine};
pub use pool::Pool;
pub use quota::{ParseQuotaError, Quota, QuotaKind};
pub use style::Style;
pub use teacher::{Symbolic, Teacher};
