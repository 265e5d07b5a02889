//! The grammars that are searched where a problem leaves the operators or the constants open.

use super::{Grammar, NonTerminal, Rule};
use crate::{Op, Sort, Term, Value};

impl Grammar {
    /// The grammar with `(Constant sort)` replaced by the simplest constants and those among `constants`.
    pub(crate) fn with_constants(mut self, constants: &[Value]) -> Self {
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.any_constant) {
            self.partial |= symbol.sort != Sort::Bool;
            let basic = match symbol.sort {
                Sort::Bool => vec![Value::Bool(true)],
                Sort::Int => vec![Value::Int(1.into())],
                Sort::BitVec(width) => {
                    let ones = (num_bigint::BigUint::from(1u8) << width) - 1u8;
                    vec![Value::BitVec(width, 1u8.into()), Value::BitVec(width, ones)]
                }
                Sort::String => vec![Value::String(vec![u32::from(' ')])],
            };
            let given = constants.iter().filter(|value| value.sort() == symbol.sort).cloned();
            for value in [Value::zero(symbol.sort)].into_iter().chain(basic).chain(given) {
                let rule = Rule { pattern: Term::constant(value), holes: Vec::new() };
                if !symbol.rules.contains(&rule) {
                    symbol.rules.push(rule);
                }
            }
        }
        self
    }

    /// What is searched for a function without a grammar: the usual operators of the sorts in its signature.
    pub(crate) fn standard(params: &[Sort], result: Sort) -> Self {
        use Op::*;
        let mut sorts = Vec::new();
        let counts = params.iter().chain([&result]).any(|&sort| sort == Sort::String).then_some(Sort::Int);
        for sort in [result].into_iter().chain(params.iter().copied()).chain(counts).chain([Sort::Bool]) {
            if !sorts.contains(&sort) {
                sorts.push(sort);
            }
        }
        let mut symbols: Vec<_> =
            sorts.iter().map(|&sort| NonTerminal { sort, rules: Vec::new(), any_constant: true }).collect();
        let symbol_of = |sort: Sort| sorts.iter().position(|&other| other == sort).unwrap_or(0);
        for (position, &sort) in params.iter().enumerate() {
            symbols[symbol_of(sort)].rules.push(Rule { pattern: Term::param(position, sort), holes: Vec::new() });
        }
        let mut add = |ops: &[Op], args: &[Sort]| {
            for &op in ops {
                let pattern =
                    Term::app(op, args.iter().enumerate().map(|(i, &s)| Term::hole(i, s)).collect::<Vec<_>>());
                let holes = args.iter().map(|&sort| symbol_of(sort)).collect();
                symbols[symbol_of(pattern.sort())].rules.push(Rule { pattern, holes });
            }
        };
        for &s in &sorts {
            match s {
                Sort::Bool => {
                    add(&[Not], &[s]);
                    add(&[And, Or], &[s, s]);
                    continue;
                }
                Sort::Int => add(&[Add, Sub, Eq, Le], &[s, s]),
                Sort::BitVec(_) => {
                    add(&[BvNot, BvNeg], &[s]);
                    add(&[BvAnd, BvOr, BvXor, BvAdd, BvSub, BvMul, BvUdiv, BvUrem, BvShl, BvLshr, BvAshr], &[s, s]);
                    add(&[Eq, BvUlt, BvSlt], &[s, s]);
                }
                Sort::String => {
                    add(&[StrConcat, Eq, StrPrefixOf, StrSuffixOf, StrContains], &[s, s]);
                    add(&[StrLen, StrToInt], &[s]);
                    add(&[StrFromInt], &[Sort::Int]);
                    add(&[StrAt], &[s, Sort::Int]);
                    add(&[StrSubstr], &[s, Sort::Int, Sort::Int]);
                    add(&[StrIndexOf], &[s, s, Sort::Int]);
                    add(&[StrReplace], &[s, s, s]);
                }
            }
            add(&[Ite], &[Sort::Bool, s, s]);
        }
        Self { symbols, partial: true, ..Self::default() }
    }
}
