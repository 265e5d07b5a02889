//! Why a specification is refused.

use std::fmt;
use std::path::PathBuf;

use latchwork_ltl::{DuplicateSignal, MAX_DEPTH, ParseError};

use crate::Place;

/// A fault in a specification, with as much of its location as is known.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The file, if the text came from one.
    pub file: Option<PathBuf>,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The cause.
    pub kind: Box<ErrorKind>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A formula of a record or of the command line cannot be read.
    #[error("{place}, {error}")]
    Formula {
        /// Which formula.
        place: Place,
        /// What is wrong with it.
        error: ParseError,
    },
    /// Two signals have one name.
    #[error(transparent)]
    Duplicate(#[from] DuplicateSignal),
    /// A name that a circuit's symbol table could not hold.
    #[error("{0:?} cannot name a signal: a name is not empty, has no control characters and no space at its ends")]
    Name(String),
    /// More inputs than signals.
    #[error("there are more inputs than signals")]
    InputCount,
    /// A formula built in code uses a signal beyond the list.
    #[error("{0} uses a signal that is not declared")]
    ForeignSignal(Place),
    /// Nesting beyond [`MAX_DEPTH`].
    #[error("{0} is nested more than {MAX_DEPTH} deep")]
    TooDeep(Place),
}

impl<K: Into<ErrorKind>> From<K> for Error {
    fn from(kind: K) -> Self {
        Self { file: None, line: None, kind: Box::new(kind.into()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(out, "{}: ", file.display())?;
        }
        if let Some(line) = self.line {
            write!(out, "line {line}: ")?;
        }
        self.kind.fmt(out)
    }
}
