//! The states and actions of the tree search: leftmost derivations in the grammars of all functions.

use crate::grammar::Rule;
use crate::{Grammar, Term};

/// A rule, by its position among the rules of all functions.
pub(crate) type Action = u32;

/// A place that is still to be expanded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hole {
    /// The non-terminal, by its position among those of all functions.
    pub symbol: u32,
    /// The rule above, and which of its holes this is.
    pub parent: Option<(Action, u32)>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    /// The leftmost derivation so far.
    pub actions: Vec<Action>,
    /// The leftmost comes last.
    pub holes: Vec<Hole>,
    /// A hash of the bag of parent-child pairs, which does not depend on their order.
    pub bag: u64,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { actions: self.actions.clone(), holes: self.holes.clone(), bag: self.bag }
    }

    /// Every rollout starts with this, so it must not allocate.
    fn clone_from(&mut self, source: &Self) {
        self.actions.clone_from(&source.actions);
        self.holes.clone_from(&source.holes);
        self.bag = source.bag;
    }
}

/// The rules and non-terminals of all functions, numbered through.
pub(crate) struct Derivations {
    /// The function of each rule, and the rule with its holes renumbered.
    pub rules: Vec<(usize, Rule)>,
    /// The rules of each non-terminal.
    pub choices: Vec<std::ops::Range<Action>>,
    starts: Vec<u32>,
    /// Some permitted terms are not derived.
    pub partial: bool,
}

impl Derivations {
    pub fn new(grammars: Vec<Grammar>) -> Self {
        let mut all = Self { rules: Vec::new(), choices: Vec::new(), starts: Vec::new(), partial: false };
        for (function, grammar) in grammars.into_iter().enumerate() {
            let offset = all.choices.len();
            all.starts.push(offset as u32);
            all.partial |= grammar.partial;
            for symbol in grammar.symbols {
                let first = all.rules.len() as Action;
                for mut rule in symbol.rules {
                    rule.holes.iter_mut().for_each(|hole| *hole += offset);
                    all.rules.push((function, rule));
                }
                all.choices.push(first..all.rules.len() as Action);
            }
        }
        all
    }

    pub fn root(&self) -> State {
        State {
            holes: self.starts.iter().rev().map(|&symbol| Hole { symbol, parent: None }).collect(),
            ..State::default()
        }
    }

    #[inline]
    pub fn play(&self, state: &mut State, action: Action) {
        let parent = state.holes.pop().and_then(|hole| hole.parent).map_or(0, |(parent, _)| parent + 1);
        let pair = (u64::from(parent) << 32 | u64::from(action + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state.bag = state.bag.wrapping_add((pair ^ pair >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31));
        state.actions.push(action);
        let holes = self.rules[action as usize].1.holes.iter().enumerate().rev();
        state
            .holes
            .extend(holes.map(|(at, &symbol)| Hole { symbol: symbol as u32, parent: Some((action, at as u32)) }));
    }

    /// The bodies that a complete derivation spells.
    pub fn bodies(&self, actions: &[Action]) -> Vec<Term> {
        let mut stack = Vec::new();
        for &action in actions.iter().rev() {
            let rule = &self.rules[action as usize].1;
            let children: Vec<_> = stack.drain(stack.len() - rule.holes.len()..).rev().collect();
            stack.push(rule.fill(&children));
        }
        stack.into_iter().rev().collect()
    }
}
