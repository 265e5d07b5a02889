//! Terms: immutable, shared and always well sorted.
//!
//! Two terms are equal when their 128-bit fingerprints are, so comparing and hashing cost nothing even when sharing
//! makes the tree exponentially larger than the graph.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Op, Sort};

/// The deepest term that is accepted. Recursion runs on stacks that are sized for it.
pub(crate) const MAX_DEPTH: u32 = 5000;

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
}

/// A function given by `define-fun`.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: String,
    pub params: Vec<Sort>,
    /// Expanded: it calls no definition.
    pub body: Term,
}

impl Hash for Definition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.body).hash(state);
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.body == other.body
    }
}

/// The symbol at the root of a term.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Head {
    Const(Value),
    /// A declared or quantified variable, by number.
    Var(usize),
    /// A parameter of the function whose body this is, by position.
    Param(usize),
    /// A place in a production where a non-terminal stands.
    Hole(usize),
    Op(Op),
    Defined(Arc<Definition>),
    /// A call of a function to be synthesised, by its position in the problem.
    Unknown(usize),
    /// The arguments are the bound variables, then the body.
    Forall,
    Exists,
}

/// Kinds of symbol, for [`Term::has`].
pub(crate) mod kind {
    pub const VAR: u8 = 1;
    pub const PARAM: u8 = 2;
    pub const HOLE: u8 = 4;
    pub const UNKNOWN: u8 = 8;
    pub const QUANTIFIER: u8 = 16;
    /// What may not occur in an answer.
    pub const FOREIGN: u8 = VAR | UNKNOWN | QUANTIFIER;
}

struct Node {
    head: Head,
    args: Vec<Term>,
    sort: Sort,
    fingerprint: u128,
    size: u32,
    depth: u32,
    kinds: u8,
}

impl Drop for Node {
    /// Iterative, since a term may be dropped on a small stack.
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.args);
        while let Some(term) = pending.pop() {
            if let Some(mut node) = Arc::into_inner(term.0) {
                pending.append(&mut node.args);
            }
        }
    }
}

/// A well-sorted term. Cloning is cheap.
#[derive(Clone)]
pub struct Term(Arc<Node>);

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.0.fingerprint);
    }
}

/// Collects what is hashed.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

impl Term {
    /// Applies a theory operator.
    pub fn apply(op: Op, args: impl Into<Vec<Term>>) -> Result<Self, Error> {
        let args = args.into();
        let sorts: Vec<_> = args.iter().map(Term::sort).collect();
        let sort = op.result(&sorts).ok_or_else(|| Error::arguments(op, &sorts))?;
        Ok(match (op, args[0].as_int()) {
            // SMT-LIB has no other way to write a negative number.
            (Op::Neg, Some(n)) if *n > BigInt::ZERO => Self::int(-n),
            _ => Self::new(Head::Op(op), args, sort),
        })
    }

    /// An integer constant.
    pub fn int(n: impl Into<BigInt>) -> Self {
        Self::constant(Value::Int(n.into()))
    }

    /// A Boolean constant.
    pub fn bool(truth: bool) -> Self {
        Self::constant(Value::Bool(truth))
    }

    /// A string constant.
    pub fn string(text: &str) -> Self {
        Self::constant(Value::String(text.chars().map(u32::from).collect()))
    }

    /// A bit-vector constant: the lowest `width` bits of `bits`.
    pub fn bit_vec(width: u32, bits: impl Into<BigUint>) -> Result<Self, Error> {
        if !(1..=crate::op::MAX_WIDTH).contains(&width) {
            return Err(Error::IllFormed(format!("a bit-vector cannot have {width} bits")));
        }
        Ok(Self::constant(Value::BitVec(width, bits.into() % (BigUint::from(1u8) << width))))
    }

    /// The parameter at `position`, for use in a grammar.
    pub fn param(position: usize, sort: Sort) -> Self {
        Self::new(Head::Param(position), Vec::new(), sort)
    }

    /// The sort of the term.
    pub fn sort(&self) -> Sort {
        self.0.sort
    }

    /// The number of nodes in the term as a tree, up to `u32::MAX`.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    pub(crate) fn new(head: Head, args: Vec<Term>, sort: Sort) -> Self {
        let mut bytes = Bytes(Vec::with_capacity(64 + 16 * args.len()));
        (&head, sort, &args).hash(&mut bytes);
        let (kinds, depth) = match &head {
            Head::Var(_) => (kind::VAR, 1),
            Head::Param(_) => (kind::PARAM, 1),
            Head::Hole(_) => (kind::HOLE, 1),
            Head::Unknown(_) => (kind::UNKNOWN, 1),
            Head::Forall | Head::Exists => (kind::QUANTIFIER, 1),
            Head::Defined(definition) => (definition.body.0.kinds & !kind::PARAM, definition.body.depth()),
            Head::Const(_) | Head::Op(_) => (0, 1),
        };
        Self(Arc::new(Node {
            fingerprint: xxhash_rust::xxh3::xxh3_128(&bytes.0),
            size: args.iter().fold(1u32, |size, arg| size.saturating_add(arg.size())),
            depth: depth.saturating_add(args.iter().map(Term::depth).max().unwrap_or(0)),
            kinds: args.iter().fold(kinds, |kinds, arg| kinds | arg.0.kinds),
            head,
            args,
            sort,
        }))
    }

    pub(crate) fn constant(value: Value) -> Self {
        let sort = value.sort();
        Self::new(Head::Const(value), Vec::new(), sort)
    }

    pub(crate) fn var(number: usize, sort: Sort) -> Self {
        Self::new(Head::Var(number), Vec::new(), sort)
    }

    pub(crate) fn hole(number: usize, sort: Sort) -> Self {
        Self::new(Head::Hole(number), Vec::new(), sort)
    }

    /// An application that is well sorted by construction.
    pub(crate) fn app(op: Op, args: impl Into<Vec<Term>>) -> Self {
        Self::apply(op, args).expect("the solver builds only well-sorted terms")
    }

    pub(crate) fn binary(op: Op, left: &Term, right: &Term) -> Self {
        Self::app(op, [left.clone(), right.clone()])
    }

    pub(crate) fn ite(condition: &Term, then: &Term, otherwise: &Term) -> Self {
        Self::app(Op::Ite, [condition.clone(), then.clone(), otherwise.clone()])
    }

    /// The conjunction or disjunction of any number of terms.
    pub(crate) fn junction(op: Op, terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        match terms.len() {
            0 => Self::bool(op == Op::And),
            1 => terms.swap_remove(0),
            _ => Self::app(op, terms),
        }
    }

    pub(crate) fn forall(variables: Vec<Term>, body: Term) -> Self {
        if variables.is_empty() {
            return body;
        }
        Self::new(Head::Forall, variables.into_iter().chain([body]).collect(), Sort::Bool)
    }

    pub(crate) fn negated(&self) -> Self {
        match (self.op(), self.as_bool()) {
            (Some(Op::Not), _) => self.args()[0].clone(),
            (_, Some(truth)) => Self::bool(!truth),
            _ => Self::app(Op::Not, [self.clone()]),
        }
    }

    /// The same head over other arguments of the same sorts.
    pub(crate) fn with_args(&self, args: Vec<Term>) -> Self {
        match self.op() {
            _ if args == self.args() => self.clone(),
            Some(Op::Neg) => Self::app(Op::Neg, args),
            _ => Self::new(self.head().clone(), args, self.sort()),
        }
    }

    pub(crate) fn head(&self) -> &Head {
        &self.0.head
    }

    pub(crate) fn args(&self) -> &[Term] {
        &self.0.args
    }

    /// A bound on the depth once definitions are expanded.
    pub(crate) fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Whether a symbol of one of the [`kind`]s occurs, here or in a definition that is called.
    pub(crate) fn has(&self, kinds: u8) -> bool {
        self.0.kinds & kinds != 0
    }

    pub(crate) fn op(&self) -> Option<Op> {
        if let Head::Op(op) = self.head() { Some(*op) } else { None }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        if let Head::Const(value) = self.head() { Some(value) } else { None }
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self.value()? { Some(*truth) } else { None }
    }

    pub(crate) fn as_int(&self) -> Option<&BigInt> {
        if let Value::Int(n) = self.value()? { Some(n) } else { None }
    }

    pub(crate) fn is_var(&self) -> bool {
        matches!(self.head(), Head::Var(_))
    }

    pub(crate) fn is_quantifier(&self) -> bool {
        matches!(self.head(), Head::Forall | Head::Exists)
    }

    /// The distinct subterms, each after its arguments. Only terms that `enter` accepts are looked into.
    pub(crate) fn subterms_within(&self, enter: impl Fn(&Term) -> bool) -> Vec<&Term> {
        let (mut order, mut seen, mut stack) = (Vec::new(), FxHashSet::default(), vec![(self, false)]);
        while let Some((term, finished)) = stack.pop() {
            if finished {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                if enter(term) {
                    stack.extend(term.args().iter().rev().map(|arg| (arg, false)));
                }
            }
        }
        order
    }

    /// The distinct subterms, each after its arguments.
    pub(crate) fn subterms(&self) -> Vec<&Term> {
        self.subterms_within(|_| true)
    }

    pub(crate) fn contains(&self, part: &Term) -> bool {
        self.subterms_within(|term| term.depth() > part.depth()).contains(&part)
    }

    /// The distinct calls of functions to be synthesised, inner ones first.
    pub(crate) fn calls(&self) -> Vec<Term> {
        let subterms = self.subterms_within(|term| term.has(kind::UNKNOWN));
        subterms.into_iter().filter(|term| matches!(term.head(), Head::Unknown(_))).cloned().collect()
    }

    /// The variables that no quantifier binds.
    pub(crate) fn free_vars(&self) -> Vec<Term> {
        let subterms = self.subterms_within(|term| term.has(kind::VAR));
        let binders = subterms.iter().filter(|term| term.is_quantifier());
        let bound: FxHashSet<_> = binders.flat_map(|term| &term.args()[..term.args().len() - 1]).collect();
        subterms.iter().filter(|term| term.is_var() && !bound.contains(**term)).map(|&term| term.clone()).collect()
    }

    /// Rebuilds the term from the leaves up. `step` gets each distinct subterm with its rebuilt arguments.
    pub(crate) fn rewrite(&self, mut step: impl FnMut(&Term, Vec<Term>) -> Term) -> Term {
        let mut done = FxHashMap::<&Term, Term>::default();
        for term in self.subterms() {
            let rebuilt = step(term, term.args().iter().map(|arg| done[arg].clone()).collect());
            done.insert(term, rebuilt);
        }
        done[self].clone()
    }

    /// Replaces subterms, all at once.
    pub(crate) fn substitute(&self, pairs: impl IntoIterator<Item = (Term, Term)>) -> Term {
        let map: FxHashMap<_, _> = pairs.into_iter().collect();
        self.rewrite(|term, args| map.get(term).cloned().unwrap_or_else(|| term.with_args(args)))
    }

    /// The body of a function, applied to `actuals`.
    pub(crate) fn instantiate(&self, actuals: &[Term]) -> Term {
        self.rewrite(|term, args| match term.head() {
            Head::Param(position) => actuals[*position].clone(),
            _ => term.with_args(args),
        })
    }

    /// Replaces each call of a function to be synthesised by its body.
    pub(crate) fn with_bodies(&self, bodies: &[Term]) -> Term {
        let bodies: Vec<_> = bodies.iter().map(Term::expand).collect();
        self.rewrite(|term, args| match term.head() {
            Head::Unknown(function) => bodies[*function].instantiate(&args),
            _ => term.with_args(args),
        })
    }

    /// Inlines definitions and spells out `distinct`, `=>` and chains of comparisons. Only left-associative
    /// operators keep more than their basic number of arguments.
    pub(crate) fn expand(&self) -> Term {
        use Op::*;
        self.rewrite(|term, mut args| match *term.head() {
            Head::Defined(ref definition) => definition.body.instantiate(&args),
            Head::Op(Implies) => {
                let premises = args.len() - 1;
                args[..premises].iter_mut().for_each(|premise| *premise = premise.negated());
                Term::app(Or, args)
            }
            Head::Op(Distinct) => {
                let pairs = (0..args.len()).flat_map(|i| (i + 1..args.len()).map(move |j| (i, j)));
                Term::junction(And, pairs.map(|(i, j)| Term::binary(Eq, &args[i], &args[j]).negated()))
            }
            Head::Op(op @ (Eq | Le | Lt | Ge | Gt | StrLt | StrLe)) if args.len() > 2 => {
                Term::junction(And, args.windows(2).map(|pair| Term::app(op, pair)))
            }
            Head::Op(op) if op.is_left_associative() && args.len() == 1 => args.swap_remove(0),
            _ => term.with_args(args),
        })
    }

    /// The operands of nested applications of `op`, or the term itself.
    pub(crate) fn operands(&self, op: Op) -> Vec<Term> {
        let nested = |term: &Term| term.op() == Some(op);
        self.subterms_within(nested).into_iter().filter(|term| !nested(term)).cloned().collect()
    }
}
