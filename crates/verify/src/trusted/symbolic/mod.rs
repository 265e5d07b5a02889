//! The symbolic search: fair runs with BDDs.
//!
//! Most goals differ in their first component, the focus, and share the others, the context. The states that the
//! circuit can reach within a context are computed once. All later sets are only exact on those, which leaves room to
//! simplify them.

mod compact;
mod context;
mod logic;
mod product;
mod relation;

use latchwork_aiger::Lit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Lasso, Signal};

use self::context::Context;
use self::logic::Logic;
use self::product::Product;
use super::composition::{Composition, Origin, stimulus_of};
use super::netlist::Cone;
use super::thresholds::Thresholds;

/// The variables of earlier goals that are put up with. Each makes adding and sifting others slower.
const MAX_DISCARDED: usize = 1024;

pub struct Symbolic<'a> {
    composition: &'a Composition,
    circuit_inputs: usize,
    cluster_nodes: usize,
    logic: Logic<'a>,
    cone: Cone,
    context: Option<Context>,
    /// The last product that had a fair run.
    found: Option<Product>,
    /// The variables that there were before the first search.
    preset: usize,
}

impl<'a> Symbolic<'a> {
    /// A search whose variables start in `order`, as far as that names them.
    pub fn new(
        composition: &'a Composition,
        circuit_inputs: usize,
        order: &[Origin],
        thresholds: &Thresholds,
        budget: &Budget,
    ) -> Self {
        let logic = Logic::new(composition, order, thresholds.cut_nodes, budget);
        let (preset, cluster_nodes) = (logic.manager.variable_count(), thresholds.cluster_nodes);
        Self {
            composition,
            circuit_inputs,
            cluster_nodes,
            logic,
            cone: Cone::default(),
            context: None,
            found: None,
            preset,
        }
    }

    /// Whether so many variables are out of use that a new search would be faster.
    pub fn is_cluttered(&self) -> bool {
        let used = self.preset + 2 * self.cone.netlist.first_gate();
        self.logic.manager.variable_count() > 2 * used + MAX_DISCARDED
    }

    /// The order that reordering has found for the inputs and latches of the last search.
    pub fn order(&self) -> Vec<Origin> {
        let leaves = self.cone.vars.iter().take_while(|&&var| var < self.composition.netlist.first_gate());
        let mut levels = Vec::from_iter(leaves.filter_map(|&var| Some((self.logic.level(var)?, var))));
        levels.sort_unstable();
        levels.into_iter().map(|(_, var)| self.composition.origins[var - 1]).collect()
    }

    /// Whether a run satisfies all `components`.
    pub fn satisfiable(&mut self, components: &[usize], budget: &Budget) -> Result<bool, Limit> {
        self.found = None;
        self.logic.manager.clone().with_budget(budget, || {
            let (composition, (focus, shared)) = (self.composition, components.split_at(components.len().min(1)));
            let atoms =
                |components: &[usize]| Vec::from_iter(components.iter().flat_map(|&own| composition.atoms(own)));
            let mut latches_of = |components| {
                self.cone.cut(&composition.netlist, atoms(components).into_iter());
                self.cone.vars[self.cone.netlist.inputs..][..self.cone.netlist.latches.len()].to_vec()
            };
            let of_shared = latches_of(shared);
            let (common, own): (Vec<usize>, Vec<usize>) = latches_of(components).into_iter().partition(|latch| {
                matches!(composition.origins[latch - 1], Origin::Latch(_)) || of_shared.binary_search(latch).is_ok()
            });
            let gates = Vec::from_iter(
                composition.signal_gates.iter().copied().filter(|&var| self.cone.contains(Lit::from_var(var))),
            );
            budget.spend(10 + self.cone.vars.len() as u64 / 16)?;

            let context = match self.context.take().filter(|old| old.components == shared && old.serves(&common)) {
                Some(old) => old,
                None => Context::new(&mut self.logic, shared, &atoms(shared), &common, &gates, self.cluster_nodes)?,
            };
            let context = self.context.insert(context);
            context.explore()?;
            let mut product = Product::new(&mut self.logic, context, &atoms(focus), &own, &gates, self.cluster_nodes)?;
            self.found = product.has_fair_run()?.then_some(product);
            Ok(self.found.is_some())
        })
    }

    /// The circuit's inputs in a run that the last search proved to exist.
    pub fn stimulus(&self, budget: &Budget) -> Result<Lasso, Limit> {
        let Some(product) = &self.found else { return Ok(Lasso::default()) };
        let (steps, loop_start) = self.logic.manager.with_budget(budget, || product.run(budget))?;
        let mut run = Lasso::new(self.composition.netlist.inputs, steps.len(), loop_start);
        for (input, var) in self.logic.inputs() {
            steps.iter().enumerate().for_each(|(time, high)| run.set(time, Signal(input as u32), high.contains(&var)));
        }
        Ok(stimulus_of(&run, &self.composition.origins, self.circuit_inputs))
    }
}
