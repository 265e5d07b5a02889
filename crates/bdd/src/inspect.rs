//! Walks over a diagram. None of them recurses.

use rustc_hash::FxHashMap;

use crate::function::Bdd;
use crate::manager::Var;
use crate::store::{Edge, FALSE, Node, Store, TRUE, index};

impl Store {
    /// The inner nodes that `root` reaches.
    fn descendants(&self, root: Edge) -> Vec<usize> {
        let mut seen = self.seen.borrow_mut();
        seen.resize(self.nodes.len(), false);
        let (mut found, mut stack) = (Vec::new(), vec![index(root)]);
        while let Some(at) = stack.pop() {
            if at != 0 && !std::mem::replace(&mut seen[at], true) {
                found.push(at);
                stack.extend([self.nodes[at].low, self.nodes[at].high].map(index));
            }
        }
        found.iter().for_each(|&at| seen[at] = false);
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
        let mut levels: Vec<u32> =
            store.descendants(self.edge).iter().map(|&at| store.level((at as Edge) << 1)).collect();
        levels.sort_unstable();
        levels.dedup();
        levels.into_iter().map(|level| Var(store.variable_at[level as usize])).collect()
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
}
