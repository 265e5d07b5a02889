//! Why data cannot be read or made.

use std::path::{Path, PathBuf};

/// A fault in reading, making or writing data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder cannot be read or written.
    #[error("{}: {error}", .path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The cause.
        error: std::io::Error,
    },
    /// A specification cannot be read.
    #[error(transparent)]
    Spec(#[from] latchwork_spec::Error),
    /// A row of a table, or its header, cannot be read.
    #[error("{}: line {line}: {cause}", .path.display())]
    Csv {
        /// The table's file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A pool of patterns cannot be used.
    #[error("{}: {cause}", .path.display())]
    Pool {
        /// The pool's file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The ranges of TLSF parameters cannot be used.
    #[error("{0}")]
    Parameters(String),
    /// An output file holds records that this generation did not write.
    #[error("{}: line {line} is not from a generation with seed {seed}; choose another file", .path.display())]
    Foreign {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// The seed of this generation.
        seed: u64,
    },
    /// Another generation is writing to the file.
    #[error("{} is in use by a generation that is still going", .0.display())]
    Busy(PathBuf),
    /// The ranks cannot work together.
    #[error(transparent)]
    Cluster(#[from] latchwork_cluster::Error),
    /// The patterns give no more specifications of the kinds that are wanted.
    #[error("{chains} chains in a row added nothing to {records} records; use more patterns or smaller quotas")]
    Exhausted {
        /// The chains since the last record.
        chains: u64,
        /// The records so far.
        records: usize,
    },
    /// The quotas cannot all be met.
    #[error("the quotas add up to {needed} records, and the data set has only {count}")]
    Quotas {
        /// The sum of the quotas.
        needed: usize,
        /// The records of the data set.
        count: usize,
    },
    /// The teacher has failed for another reason than its budget.
    #[error(transparent)]
    Teacher(#[from] latchwork_solve::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |error| Self::Io { path: path.into(), error }
    }
}
