//! Constants.

use num_bigint::{BigInt, BigUint};

use crate::Sort;

/// The largest code point in an SMT-LIB string.
pub(crate) const MAX_CHAR: u32 = 0x2ffff;

/// A constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(BigInt),
    /// A width, and a number below two to the power of it.
    BitVec(u32, BigUint),
    /// Code points, which in SMT-LIB include the surrogates.
    String(Vec<u32>),
}

impl Value {
    /// The sort of the constant.
    pub fn sort(&self) -> Sort {
        match self {
            Self::Bool(_) => Sort::Bool,
            Self::Int(_) => Sort::Int,
            Self::BitVec(width, _) => Sort::BitVec(*width),
            Self::String(_) => Sort::String,
        }
    }

    /// False, zero or the empty string.
    pub(crate) fn zero(sort: Sort) -> Self {
        match sort {
            Sort::Bool => Self::Bool(false),
            Sort::Int => Self::Int(BigInt::ZERO),
            Sort::BitVec(width) => Self::BitVec(width, BigUint::ZERO),
            Sort::String => Self::String(Vec::new()),
        }
    }

    /// The memory that the digits or characters take.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Bool(_) => 1,
            Self::Int(n) => n.bits() as usize / 8,
            Self::BitVec(width, _) => *width as usize / 8,
            Self::String(chars) => 4 * chars.len(),
        }
    }
}
