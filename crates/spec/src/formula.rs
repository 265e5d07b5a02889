//! Specifications given as one formula.

use latchwork_ltl::{Formula, Op, ParseError, ParseErrorKind, Signals};

use crate::{Error, ErrorKind, Parts, Place, Player, Spec};

impl Spec {
    /// Reads one formula in Spot's syntax. `(a1 & a2) -> (g1 & g2)` becomes two assumptions and two guarantees.
    pub fn from_formula(
        text: &str,
        inputs: impl IntoIterator<Item: AsRef<str>>,
        outputs: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, Error> {
        let mut names: Vec<String> = inputs.into_iter().map(|name| name.as_ref().into()).collect();
        let input_count = names.len();
        names.extend(outputs.into_iter().map(|name| name.as_ref().into()));
        let signals = Signals::new(names)?;
        let formula =
            Formula::parse(text, &signals).map_err(|error| ErrorKind::Formula { place: Place::Formula, error })?;
        Self::new(signals, input_count, Parts::split(&formula))
    }

    /// Like [`Spec::from_formula`] with only the signals that `player` drives; all others are its opponent's.
    pub fn from_formula_and_side(text: &str, player: Player, driven: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut others = Vec::new();
        loop {
            let error = match player {
                Player::Environment => Self::from_formula(text, driven, &others),
                Player::System => Self::from_formula(text, &others, driven),
            };
            match error.as_ref().map_err(|error| &*error.kind) {
                Err(ErrorKind::Formula {
                    error: ParseError { kind: ParseErrorKind::Undeclared(name), .. }, ..
                }) => {
                    others.push(name.clone());
                }
                _ => return error,
            }
        }
    }
}

impl Parts {
    /// The premises of `formula`'s leading implications as assumptions, and its conclusion as guarantees.
    pub fn split(formula: &Formula) -> Self {
        let (mut assumptions, mut conclusion) = (Vec::new(), formula);
        while let (Op::Implies, [premise, rest]) = (conclusion.op(), conclusion.operands()) {
            assumptions.extend(premise.conjuncts());
            conclusion = rest;
        }
        Self::new(assumptions, conclusion.conjuncts())
    }
}
