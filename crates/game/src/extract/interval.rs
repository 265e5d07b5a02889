//! Partial Boolean functions.

use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;

/// Where a function must be high, and where low. The two do not meet.
#[derive(Clone)]
pub(crate) struct Interval {
    pub on: Bdd,
    pub off: Bdd,
}

impl Interval {
    /// `function`, wherever `care` holds.
    pub fn of(function: &Bdd, care: &Bdd) -> Result<Self, Limit> {
        Ok(Self { on: care.and(function)?, off: care.without(function)? })
    }

    pub fn negated(&self) -> Self {
        Self { on: self.off.clone(), off: self.on.clone() }
    }

    pub fn admits(&self, function: &Bdd) -> Result<bool, Limit> {
        Ok(self.on.entails(function)? && !self.off.intersects(function)?)
    }

    /// The variables that either set depends on, from the top down.
    pub fn support(&self) -> Vec<Var> {
        let mut support = [self.on.support(), self.off.support()].concat();
        support.sort_unstable_by_key(|&variable| self.on.manager().level(variable));
        support.dedup();
        support
    }

    pub fn cofactor(&self, variable: Var, value: bool) -> Result<Self, Limit> {
        Ok(Self { on: self.on.cofactor(variable, value)?, off: self.off.cofactor(variable, value)? })
    }

    /// Keeps the functions that read none of `variables`, if there are any.
    pub fn forget(&mut self, variables: &[Var]) -> Result<bool, Limit> {
        let variables = self.on.manager().variables(variables.iter().copied());
        let on = self.on.exists(&variables)?;
        if on.intersects(&self.off)? {
            return Ok(false);
        }
        *self = Self { on, off: self.off.exists(&variables)? };
        Ok(true)
    }

    /// Forgets as many of `variables` as it can, the first ones first.
    pub fn forget_most(&mut self, variables: &[Var]) -> Result<(), Limit> {
        if !variables.is_empty() && !self.forget(variables)? && variables.len() > 1 {
            let (first, second) = variables.split_at(variables.len() / 2);
            self.forget_most(first)?;
            self.forget_most(second)?;
        }
        Ok(())
    }

    /// One of the functions, with a small diagram.
    pub fn pick(&self) -> Result<Bdd, Limit> {
        if self.on.is_false() {
            return Ok(self.on.clone());
        }
        let candidates = [self.on.restrict(&self.on.or(&self.off)?)?, self.on.clone(), !&self.off];
        Ok(candidates.into_iter().min_by_key(Bdd::node_count).unwrap_or_else(|| self.on.clone()))
    }
}
