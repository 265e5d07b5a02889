//! Why a file is refused.

use crate::{Lit, Malformed};

/// A fault in an AIGER file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: Cause,
}

/// What is wrong with an AIGER file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// The file has no AIGER header.
    #[error("not an AIGER file: it must start with `aag` or `aig`")]
    NotAiger,
    /// A line is not what the header makes it.
    #[error("expected {0}")]
    Expected(&'static str),
    /// The file has fewer lines than the header counts.
    #[error("the file ends before {0}")]
    Truncated(&'static str),
    /// The header has AIGER 1.9's B, C, J or F above zero.
    #[error("the file states bad-state, constraint, justice or fairness properties, which a plain circuit cannot have")]
    Properties,
    /// The header's counts are beyond the limits.
    #[error("{}", Malformed::TooLarge)]
    TooLarge,
    /// The header's M does not fit I + L + A.
    #[error("the header gives {declared} as the largest variable, but counts {defined} inputs, latches and gates")]
    MaxVariable {
        /// M
        declared: u32,
        /// I + L + A
        defined: usize,
    },
    /// A literal is above 2M + 1.
    #[error("literal {lit} is beyond the header's largest variable, {max_var}")]
    OutOfRange {
        /// The literal.
        lit: Lit,
        /// M
        max_var: u32,
    },
    /// An input, latch or gate has an odd or constant literal.
    #[error("literal {0} cannot be defined: it must be even and at least 2")]
    NotDefinable(Lit),
    /// Two inputs, latches or gates have one literal.
    #[error("literal {0} is defined twice")]
    DefinedTwice(Lit),
    /// A literal is read but is no input, latch or gate.
    #[error("{}", Malformed::Undefined(*.0))]
    Undefined(Lit),
    /// Gates form a cycle.
    #[error("gate {0} depends on itself")]
    Cycle(Lit),
    /// A latch has an illegal reset value.
    #[error("a latch resets to 0, 1 or its own literal, not to {0}")]
    Reset(Lit),
    /// The bytes of a binary gate are missing or name no earlier variable.
    #[error("the bytes of gate {0} are missing or damaged")]
    BinaryGate(Lit),
    /// A symbol's position is beyond its list.
    #[error("the symbol names {list} {index}, which does not exist")]
    NoSuchSignal {
        /// `input`, `latch` or `output`.
        list: &'static str,
        /// The position in that list.
        index: usize,
    },
    /// Two symbols have one position.
    #[error("this signal has a name already")]
    NamedTwice,
}
