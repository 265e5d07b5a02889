//! Walks over a diagram. None of them recurses.

use latchwork_budget::Limit;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::Bdd;
use crate::manager::{Manager, Var};
use crate::store::{Edge, FALSE, Node, Store, TRUE, index};

impl Store {
    /// The inner nodes that `root` reaches.
    fn descendants(&self, root: Edge) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        let mut stack = vec![index(root)];
        while let Some(at) = stack.pop() {
            if at != 0 && seen.insert(at as u32) {
                found.push(at);
                stack.extend([self.nodes[at].low, self.nodes[at].high].map(index));
            }
        }
        found
    }
}

impl Bdd {
    /// The top variable with the cofactors for its low and its high value; `None` for a constant.
    pub fn branches(&self) -> Option<(Var, Self, Self)> {
        let (variable, (low, high)) = {
            let store = self.manager.store();
            (store.nodes[index(self.edge)].variable, store.children(self.edge))
        };
        (self.edge > FALSE).then(|| (Var(variable), self.manager.handle(low), self.manager.handle(high)))
    }

    /// The inner nodes of the diagram.
    pub fn node_count(&self) -> usize {
        self.manager.store().descendants(self.edge).len()
    }

    /// The variables that it depends on, from the top down.
    pub fn support(&self) -> Vec<Var> {
        let store = self.manager.store();
        let mut present = vec![false; store.tables.len()];
        for at in store.descendants(self.edge) {
            present[store.nodes[at].variable as usize] = true;
        }
        store
            .variable_at
            .iter()
            .filter(|&&variable| present[variable as usize])
            .map(|&variable| Var(variable))
            .collect()
    }

    /// Its value under an assignment. `value` must not build, clone or drop diagrams of this manager.
    pub fn evaluate(&self, mut value: impl FnMut(Var) -> bool) -> bool {
        let store = self.manager.store();
        let mut edge = self.edge;
        while edge > FALSE {
            let (low, high) = store.children(edge);
            edge = if value(Var(store.nodes[index(edge)].variable)) { high } else { low };
        }
        edge == TRUE
    }

    /// Literals that make it hold whatever the other variables are, low where there is a choice.
    pub fn pick_cube(&self) -> Option<Vec<(Var, bool)>> {
        let store = self.manager.store();
        let mut cube = Vec::new();
        let mut edge = self.edge;
        while edge > FALSE {
            let (low, high) = store.children(edge);
            cube.push((Var(store.nodes[index(edge)].variable), low == FALSE));
            edge = if low == FALSE { high } else { low };
        }
        (edge == TRUE).then_some(cube)
    }

    /// Interprets the diagram from the bottom up.
    ///
    /// `truth` is the value of `true`, `not` negates a value, and `branch` gets a variable and the values of its low and
    /// high cofactor. It is called once for each node, and may use any manager.
    pub fn fold<T: Clone, E>(
        &self,
        truth: T,
        not: impl Fn(T) -> T,
        mut branch: impl FnMut(Var, T, T) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut nodes: Vec<(usize, Node)> = {
            let store = self.manager.store();
            store.descendants(self.edge).into_iter().map(|at| (at, store.nodes[at])).collect()
        };
        nodes.sort_by_cached_key(|(_, node)| std::cmp::Reverse(self.manager.level(Var(node.variable))));
        let mut values = FxHashMap::from_iter([(0, truth)]);
        let read = |values: &FxHashMap<usize, T>, edge: Edge| {
            let value = values[&index(edge)].clone();
            if edge & 1 == 0 { value } else { not(value) }
        };
        for (at, node) in nodes {
            let value = branch(Var(node.variable), read(&values, node.low), read(&values, node.high))?;
            values.insert(at, value);
        }
        Ok(read(&values, self.edge))
    }

    /// The same function in `target`, with `image(v)` in place of each variable `v`.
    pub fn transfer(&self, target: &Manager, mut image: impl FnMut(Var) -> Self) -> Result<Self, Limit> {
        self.fold(target.constant(true), |value| !value, |variable, low, high| image(variable).ite(&high, &low))
    }
}
