//! An operator-precedence parser for Spot's LTL syntax.
//!
//! It keeps its own stack and flattens chains of `&` and of `|`, since converters write a conjunction of
//! thousands of properties inside thousands of parentheses.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::lex::{Following, Lexer, Opening};
use crate::{Formula, MAX_DEPTH, MAX_SIZE, Op, Signals};

/// The most names, prefix operators and opening parentheses of a text, with bounded operators unrolled. Each takes memory.
const MAX_TOKENS: usize = 2_000_000;

/// Why a text is no formula, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {kind}")]
pub struct ParseError {
    /// Bytes from the start of the text.
    pub offset: usize,
    /// Characters from the start of the text, counted from 1.
    pub column: usize,
    /// The cause.
    pub kind: ParseErrorKind,
}

/// The cause of a [`ParseError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseErrorKind {
    /// A token that cannot stand here.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// What could stand here.
        expected: &'static str,
        /// What does.
        found: String,
    },
    /// A name that is not among the signals.
    #[error("the signal `{0}` is not declared")]
    Undeclared(String),
    /// The same for a name that starts with `X`, `F` or `G`.
    #[error("the signal `{0}` is not declared; if it starts with an operator, put a space after that")]
    Ambiguous(String),
    /// An opening bracket or quote without its partner.
    #[error("this `{0}` is never closed")]
    Unclosed(char),
    /// A closing parenthesis without its partner.
    #[error("this `)` closes nothing")]
    Unopened,
    /// Bounds that are no numbers, or in the wrong order.
    #[error("`{0}` has bad bounds; write `X[n]`, `F[n:m]` or `G[n:m]` with n <= m")]
    Bounds(String),
    /// Nesting beyond [`MAX_DEPTH`].
    #[error("the formula is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    /// Bounded operators that expand too far.
    #[error("the formula expands to more than {MAX_SIZE} nodes")]
    TooLarge,
    /// A text that is too long.
    #[error("the formula has more than {MAX_TOKENS} names and operators")]
    TooLong,
}

impl ParseError {
    pub(crate) fn new(text: &str, offset: usize, kind: ParseErrorKind) -> Self {
        Self { offset, column: text[..offset].chars().count() + 1, kind }
    }
}

/// An operand that may still grow into a longer chain.
enum Operand {
    Whole(Formula),
    Chain(Op, VecDeque<Formula>),
}

impl Operand {
    fn finish(self) -> Formula {
        match self {
            Self::Whole(formula) => formula,
            Self::Chain(op, links) => Formula::apply(op, links),
        }
    }
}

/// What waits for the operand to its right.
enum Waiting {
    Parenthesis(usize),
    Prefix(Op),
    Bounded(Op, usize, Option<usize>),
    Infix(Operand, Op),
}

/// Higher binds tighter.
fn precedence(op: Op) -> u8 {
    match op {
        Op::Implies | Op::Iff => 1,
        Op::Or => 2,
        Op::Xor => 3,
        Op::And => 4,
        _ => 5,
    }
}

impl Waiting {
    /// Whether this takes the operand between itself and `next`, an infix operator or a closing token.
    fn binds_before(&self, next: Option<Op>) -> bool {
        match (self, next) {
            (Self::Parenthesis(_), _) => false,
            (Self::Infix(_, op), Some(next)) => {
                precedence(*op) > precedence(next) || (*op == next && matches!(op, Op::And | Op::Or | Op::Xor))
            }
            _ => true,
        }
    }

    fn apply(self, right: Operand) -> Result<Operand, ParseErrorKind> {
        let formula = match self {
            Self::Parenthesis(_) => return Ok(right),
            Self::Infix(left, op @ (Op::And | Op::Or)) => return chain(op, left, right),
            Self::Infix(left, op) => Formula::apply(op, [left.finish(), right.finish()]),
            Self::Prefix(op) => Formula::apply(op, [right.finish()]),
            Self::Bounded(op, low, high) => right.finish().bounded(op == Op::Finally, low, high),
        };
        limited(formula).map(Operand::Whole)
    }
}

fn limited(formula: Formula) -> Result<Formula, ParseErrorKind> {
    if formula.depth() > MAX_DEPTH {
        Err(ParseErrorKind::TooDeep)
    } else if formula.size() > MAX_SIZE {
        Err(ParseErrorKind::TooLarge)
    } else {
        Ok(formula)
    }
}

fn chain(op: Op, left: Operand, right: Operand) -> Result<Operand, ParseErrorKind> {
    let links = match (left, right) {
        (Operand::Chain(a, mut left), Operand::Chain(b, mut right)) if a == op && b == op => {
            if left.len() >= right.len() {
                left.append(&mut right);
                left
            } else {
                left.into_iter().rev().for_each(|link| right.push_front(link));
                right
            }
        }
        (Operand::Chain(same, mut links), right) if same == op => {
            links.push_back(limited(right.finish())?);
            links
        }
        (left, Operand::Chain(same, mut links)) if same == op => {
            links.push_front(limited(left.finish())?);
            links
        }
        (left, right) => [limited(left.finish())?, limited(right.finish())?].into(),
    };
    Ok(Operand::Chain(op, links))
}

impl Formula {
    /// Reads a formula over `signals`, with Spot's operators and precedence.
    ///
    /// From loose to tight: `->` and `<->`; `|`; `xor`; `&`; `U`, `W`, `R` and `M`; the prefix operators.
    /// Unlike in Spot, a declared name such as `Grant` is never split into an operator and the rest.
    pub fn parse(text: &str, signals: &Signals) -> Result<Self, ParseError> {
        let mut lexer = Lexer::new(text, signals);
        let (mut stack, mut tokens) = (Vec::with_capacity(16), 0);
        loop {
            let mut operand = loop {
                let token = lexer.opening()?;
                tokens += if let Opening::Bounded(_, low, high) = token { 1 + 2 * high.unwrap_or(low) } else { 1 };
                stack.push(match token {
                    _ if tokens > MAX_TOKENS => return Err(lexer.error(ParseErrorKind::TooLong)),
                    Opening::Undeclared(name, false) => return Err(lexer.error(ParseErrorKind::Undeclared(name))),
                    Opening::Undeclared(name, true) => return Err(lexer.error(ParseErrorKind::Ambiguous(name))),
                    Opening::Leaf(leaf) => break Operand::Whole(Self::apply(leaf, [])),
                    Opening::Prefix(op) => Waiting::Prefix(op),
                    Opening::Bounded(op, low, high) => Waiting::Bounded(op, low, high),
                    Opening::Parenthesis => Waiting::Parenthesis(lexer.start()),
                });
            };
            loop {
                let token = lexer.following()?;
                let infix = match token {
                    Following::IsHigh => continue,
                    Following::IsLow => {
                        tokens += 1;
                        operand = Waiting::Prefix(Op::Not).apply(operand).map_err(|kind| lexer.error(kind))?;
                        continue;
                    }
                    Following::Infix(op) => Some(op),
                    Following::Parenthesis | Following::End => None,
                };
                while let Some(waiting) = stack.pop_if(|waiting| waiting.binds_before(infix)) {
                    operand = waiting.apply(operand).map_err(|kind| lexer.error(kind))?;
                }
                if let Some(op) = infix {
                    stack.push(Waiting::Infix(operand, op));
                    break;
                }
                match (token, stack.pop()) {
                    (Following::End, Some(Waiting::Parenthesis(offset))) => {
                        return Err(ParseError::new(text, offset, ParseErrorKind::Unclosed('(')));
                    }
                    (Following::End, _) => return limited(operand.finish()).map_err(|kind| lexer.error(kind)),
                    (_, None) => return Err(lexer.error(ParseErrorKind::Unopened)),
                    (_, Some(_)) => {}
                }
            }
        }
    }
}

impl Signals {
    /// The names in the formula `text` that are not in this list, in the order of their first occurrence.
    ///
    /// `GFa` could be a signal or `G F a`, so a name that starts with `X`, `F` or `G` counts only in quotes.
    pub fn undeclared_in(&self, text: &str) -> Result<Vec<String>, ParseError> {
        let (mut lexer, mut names, mut seen) = (Lexer::new(text, self), Vec::new(), FxHashSet::default());
        for _ in 0..MAX_TOKENS {
            match lexer.opening()? {
                Opening::Undeclared(name, false) if seen.insert(name.clone()) => names.push(name),
                Opening::Undeclared(..) | Opening::Leaf(_) => {}
                Opening::Prefix(_) | Opening::Bounded(..) | Opening::Parenthesis => continue,
            }
            loop {
                match lexer.following()? {
                    Following::Infix(_) => break,
                    Following::End => return Ok(names),
                    Following::IsLow | Following::IsHigh | Following::Parenthesis => {}
                }
            }
        }
        Err(lexer.error(ParseErrorKind::TooLong))
    }
}
