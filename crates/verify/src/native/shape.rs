//! The temporal skeletons of properties.
//!
//! A shape is a formula in which each largest subformula without temporal operators has become one atom. Few shapes
//! occur, their automata are small however wide the propositions are, and each is translated once.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use latchwork_aiger::{Builder, Lit};
use latchwork_automata::Automaton;
use latchwork_ltl::{Formula, Op, Signal};
use rustc_hash::FxHashMap;

/// Larger automata are slower to build than the symbolic search is to run.
const MAX_STATES: usize = 256;
/// The cache starts afresh at this size, so that a long run over ever new formulas does not fill the memory.
const MAX_SHAPES: usize = 1 << 14;

#[derive(Debug)]
pub struct Shape {
    pub formula: Formula,
    automaton: OnceLock<Option<Automaton>>,
}

impl Shape {
    /// The automaton, unless it is large.
    #[inline]
    pub fn automaton(&self) -> Option<&Automaton> {
        self.automaton.get_or_init(|| Automaton::translate(&self.formula, MAX_STATES).ok()).as_ref()
    }
}

/// An operator and its number of operands. A shape's key is its nodes in postfix order, which needs no tree.
type Token = (Op, u32);

#[derive(Debug, Default)]
pub struct Shapes(RwLock<FxHashMap<Box<[Token]>, Arc<Shape>>>);

impl Shapes {
    fn get(&self, tokens: &[Token]) -> Arc<Shape> {
        if let Some(shape) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(tokens) {
            return shape.clone();
        }
        let mut stack = Vec::new();
        for &(op, operands) in tokens {
            let operands = stack.split_off(stack.len() - operands as usize);
            stack.push(Formula::apply(op, operands));
        }
        let shape = Arc::new(Shape { formula: Formula::all(stack), automaton: OnceLock::new() });
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MAX_SHAPES {
            known.clear();
        }
        known.entry(tokens.into()).or_insert(shape).clone()
    }
}

/// Takes formulas apart into shapes and one circuit, over all signals, that computes their atoms.
pub struct Abstraction<'a> {
    shapes: &'a Shapes,
    builder: Builder,
    /// The atoms of all formulas so far.
    pub atoms: Vec<Lit>,
    /// Where those of the present formula start.
    first: usize,
    tokens: Vec<Token>,
}

impl<'a> Abstraction<'a> {
    pub fn new(shapes: &'a Shapes, signals: usize) -> Self {
        let (atoms, tokens) = (Vec::with_capacity(64), Vec::with_capacity(32));
        Self { shapes, builder: Builder::new(signals), atoms, first: 0, tokens }
    }

    /// The shape of `formula` or, unless `positive`, of its negation. Its atoms are appended to [`Self::atoms`].
    pub fn shape(&mut self, formula: &Formula, positive: bool) -> Arc<Shape> {
        self.first = self.atoms.len();
        self.tokens.clear();
        self.skeleton(formula);
        if !positive {
            self.tokens.push((Op::Not, 1));
        }
        self.shapes.get(&self.tokens)
    }

    /// The circuit with one output for each atom.
    pub fn finish(self) -> latchwork_aiger::Circuit {
        self.builder.finish(&self.atoms)
    }

    fn skeleton(&mut self, formula: &Formula) {
        let (op, operands) = (formula.op(), formula.operands());
        if formula.is_propositional() {
            let lit = self.proposition(formula);
            return self.atom(lit);
        }
        let is_junction = matches!(op, Op::And | Op::Or);
        let (mut count, mut plain) = (0, Lit::TRUE);
        for operand in operands {
            if is_junction && operand.is_propositional() {
                let lit = self.proposition(operand).negated_if(op == Op::Or);
                plain = self.builder.and(plain, lit);
            } else {
                self.skeleton(operand);
                count += 1;
            }
        }
        if plain != Lit::TRUE {
            self.atom(plain.negated_if(op == Op::Or));
            count += 1;
        }
        self.tokens.push((op, count));
    }

    fn atom(&mut self, lit: Lit) {
        if lit.is_constant() {
            return self.tokens.push((Op::Constant(lit == Lit::TRUE), 0));
        }
        // An atom that is not recognised only costs speed, so the search for it is kept short.
        let known = self.atoms[self.first..].iter().take(64).position(|atom| atom.var() == lit.var());
        let index = known.unwrap_or_else(|| {
            self.atoms.push(lit);
            self.atoms.len() - 1 - self.first
        });
        self.tokens.push((Op::Atom(Signal(index as u32)), 0));
        if self.atoms[self.first + index] != lit {
            self.tokens.push((Op::Not, 1));
        }
    }

    fn proposition(&mut self, formula: &Formula) -> Lit {
        match (formula.op(), formula.operands()) {
            (Op::Constant(value), _) => Lit::constant(value),
            (Op::Atom(signal), _) => self.builder.input(signal.index()),
            (Op::Not, [a]) => !self.proposition(a),
            (op @ (Op::Implies | Op::Iff | Op::Xor), [a, b]) => {
                let (a, b) = (self.proposition(a), self.proposition(b));
                if op == Op::Implies {
                    self.builder.or(!a, b)
                } else {
                    self.builder.xor(a, b.negated_if(op == Op::Iff))
                }
            }
            (op, operands) => {
                let all = operands.iter().fold(Lit::TRUE, |all, operand| {
                    let lit = self.proposition(operand);
                    self.builder.and(all, lit.negated_if(op == Op::Or))
                });
                all.negated_if(op == Op::Or)
            }
        }
    }
}
