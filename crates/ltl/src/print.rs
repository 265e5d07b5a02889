//! Printing. Tools disagree on precedence, so every operator gets its own parentheses.

use std::fmt;

use crate::lex::is_plain_name;
use crate::{Formula, Op, Signals};

impl Op {
    /// How the operator or constant is written; nothing for a signal.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Constant(true) => "true",
            Self::Constant(false) => "false",
            Self::Atom(_) => "",
            Self::Not => "!",
            Self::Next => "X",
            Self::Finally => "F",
            Self::Globally => "G",
            Self::And => "&",
            Self::Or => "|",
            Self::Implies => "->",
            Self::Iff => "<->",
            Self::Xor => "xor",
            Self::Until => "U",
            Self::WeakUntil => "W",
            Self::Release => "R",
            Self::StrongRelease => "M",
        }
    }
}

impl Formula {
    /// The formula fully parenthesised, with quotes around the names that Spot would misread.
    pub fn display<'a>(&'a self, signals: &'a Signals) -> impl fmt::Display + 'a {
        fmt::from_fn(move |out| write(self, signals, out))
    }
}

fn write(formula: &Formula, signals: &Signals, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    match (formula.op(), formula.operands()) {
        (Op::Atom(signal), _) => match signals.name(signal) {
            name if is_plain_name(name) => out.write_str(name),
            name => write!(out, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
        },
        (op, []) => out.write_str(op.symbol()),
        (op, [operand]) => {
            write!(out, "({} ", op.symbol())?;
            write(operand, signals, out)?;
            out.write_str(")")
        }
        (op, [first, rest @ ..]) => {
            rest.iter().try_for_each(|_| out.write_str("("))?;
            write(first, signals, out)?;
            for operand in rest {
                write!(out, " {} ", op.symbol())?;
                write(operand, signals, out)?;
                out.write_str(")")?;
            }
            Ok(())
        }
    }
}
