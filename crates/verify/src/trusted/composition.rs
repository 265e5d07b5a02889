//! The circuit under test joined with the monitors of some components.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use latchwork_aiger::Lit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Lasso, Op, Signal};
use rustc_hash::FxHashMap;

use super::monitor::history::History;
use super::monitor::{Encoding, Monitor, Role};
use super::netlist::{Cone, Netlist};
use super::objective::{Component, Objective};
use super::sat::merged;
use super::thresholds::Thresholds;

/// The memory for one variable, in all the copies that the methods make before they count for themselves.
const BYTES_PER_VARIABLE: usize = 200;

/// What an input or a latch stands for. It stays the same from one circuit to the next, unlike its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An input of the circuit's netlist.
    Input(u32),
    /// A latch of the circuit's netlist.
    Latch(u32),
    /// An input or a latch of a component's monitor.
    Monitor { component: u32, var: u32 },
    /// One that a method has added.
    Added(u32),
}

pub struct Composition {
    /// Its atoms are the outputs of the monitors.
    pub netlist: Netlist,
    /// For each atom, its role. Only the one component that a goal has of its own can have a [`Role::Event`].
    pub roles: Vec<Role>,
    /// For each input and then each latch, where it comes from.
    pub origins: Vec<Origin>,
    /// The gates that are signals of the specification, in order.
    pub signal_gates: Vec<usize>,
    /// For each component, the atoms of its monitor.
    atoms: Vec<Range<u32>>,
}

impl Composition {
    /// Joins `circuit` with the monitors that `goals` need, and merges the latches that are always equal.
    pub fn new(
        objective: &Objective,
        circuit: &Netlist,
        goals: &[usize],
        thresholds: &Thresholds,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        let max_line =
            circuit.latches.len().saturating_mul(thresholds.delays_per_latch).saturating_add(thresholds.spare_delays);
        let encoding = Encoding { max_unary: thresholds.unary_steps, max_line };
        let (mut monitors, mut by_shape, mut uses) = (Vec::new(), FxHashMap::default(), Vec::new());
        let (mut is_used, mut choices, mut size) = (vec![false; objective.components.len()], 0, circuit.var_count());
        for &goal in goals {
            for (place, range) in objective.ranges(goal).enumerate() {
                let is_alone = place == 0 && range.len() == 1;
                for component in range.take_while(|&component| !std::mem::replace(&mut is_used[component], true)) {
                    let Component { shape, atoms, .. } = &objective.components[component];
                    let constant = |lit: &Lit| lit.is_constant().then_some(*lit == Lit::TRUE);
                    let constants = Vec::from_iter(circuit.atoms[atoms.clone()].iter().map(constant));
                    let monitor = match by_shape.entry((Arc::as_ptr(shape), is_alone, constants)) {
                        Entry::Occupied(known) => *known.get(),
                        Entry::Vacant(entry) => {
                            let formula = with_constants(&shape.formula, &entry.key().2);
                            monitors.push(Monitor::new(&formula, is_alone, encoding, budget)?);
                            *entry.insert(monitors.len() - 1)
                        }
                    };
                    choices += monitors[monitor].inputs.iter().filter(|atom| atom.is_none()).count();
                    size += monitors[monitor].netlist.var_count();
                    uses.push((component, monitor, is_alone));
                }
            }
            if size > budget.memory() / BYTES_PER_VARIABLE {
                return Err(Limit::Memory);
            }
        }
        budget.spend(size as u64 / 8)?;

        let mut history = History::new(circuit.inputs + choices, 0);
        let mut input_origins: Vec<Origin> = (0..circuit.inputs as u32).map(Origin::Input).collect();
        let mut latch_origins: Vec<Origin> = (0..circuit.latches.len() as u32).map(Origin::Latch).collect();
        let images = circuit.images_in(&mut history.builder, (1..=circuit.inputs).map(Lit::from_var));
        let [propositions, signals] = [&circuit.atoms[..], circuit.signals()]
            .map(|lits| Vec::from_iter(lits.iter().map(|lit| lit.mapped(&images))));
        let (mut outputs, mut roles, mut atoms) = (Vec::new(), Vec::new(), vec![0..0; objective.components.len()]);
        for (component, monitor, is_alone) in uses {
            let (monitor, first) = (&monitors[monitor], outputs.len() as u32);
            let origin = |var: usize| Origin::Monitor { component: component as u32, var: var as u32 };
            let inputs = monitor.inputs.iter().enumerate().map(|(input, atom)| match atom {
                Some(atom) => propositions[objective.components[component].atoms.start + atom],
                None => {
                    input_origins.push(origin(1 + input));
                    Lit::from_var(input_origins.len())
                }
            });
            let mut own = monitor.netlist.embed(&mut history.builder, inputs);
            latch_origins.extend((monitor.netlist.first_latch()..monitor.netlist.first_gate()).map(origin));
            if monitor.roles == [Role::Event] && !is_alone {
                own[0] = history.feedback(|builder, earlier| builder.or(earlier, own[0]));
                latch_origins.push(origin(0));
                roles.push(Role::Flag);
            } else {
                roles.extend(&monitor.roles);
            }
            outputs.extend(own);
            atoms[component] = first..outputs.len() as u32;
        }
        // The signals are carried along as further atoms, which keep no logic alive that the others do not read.
        outputs.extend(signals);
        let (netlist, origins) =
            (Netlist::from_builder(&history.builder, &outputs), [input_origins, latch_origins].concat());
        let composition = Self { netlist, roles, origins, signal_gates: Vec::new(), atoms }.trimmed();
        let mut composition = Self { netlist: merged(composition.netlist, budget)?, ..composition }.trimmed();
        let signals = composition.netlist.atoms.split_off(composition.roles.len());
        let vars = signals.iter().map(|signal| signal.var());
        composition.signal_gates = vars.filter(|&var| var >= composition.netlist.first_gate()).collect();
        composition.signal_gates.sort_unstable();
        composition.signal_gates.dedup();
        Ok(composition)
    }

    /// Without the variables that no atom depends on.
    fn trimmed(self) -> Self {
        let mut cone = Cone::default();
        cone.cut(&self.netlist, 0..self.roles.len());
        let kept = |signal: &Lit| cone.vars.binary_search(&signal.var()).ok().map(|place| Lit::from_var(1 + place));
        cone.netlist.atoms.extend(self.netlist.atoms[self.roles.len()..].iter().filter_map(kept));
        Self { origins: self.origins_in(&cone).collect(), netlist: cone.netlist, ..self }
    }

    /// The origins of the inputs and latches of a cone of the netlist.
    pub fn origins_in(&self, cone: &Cone) -> impl Iterator<Item = Origin> {
        cone.vars[..cone.netlist.first_gate() - 1].iter().map(|var| self.origins[var - 1])
    }

    /// The atoms of a component's monitor.
    pub fn atoms(&self, component: usize) -> Range<usize> {
        self.atoms[component].start as usize..self.atoms[component].end as usize
    }

    /// The atom that has to be high once, if that is all that `component` asks.
    pub fn event(&self, component: usize) -> Option<usize> {
        self.atoms(component).next().filter(|&atom| self.roles[atom] == Role::Event)
    }
}

/// `formula` with the atoms that have a value in `constants` replaced by it. Its monitor then needs fewer choices.
fn with_constants(formula: &Formula, constants: &[Option<bool>]) -> Formula {
    match formula.op() {
        Op::Atom(atom) => constants[atom.index()].map_or_else(|| formula.clone(), Formula::constant),
        _ => formula.map_operands(|operand| with_constants(operand, constants)),
    }
}

/// The part of `run`, a lasso over inputs with these `origins`, that drives the `inputs` inputs of the circuit.
pub fn stimulus_of(run: &Lasso, origins: &[Origin], inputs: usize) -> Lasso {
    let mut stimulus = Lasso::new(inputs, run.steps(), run.loop_start());
    for (own, origin) in (0..).zip(origins) {
        if let &Origin::Input(input) = origin {
            (0..run.steps()).for_each(|time| stimulus.set(time, Signal(input), run.get(time, Signal(own))));
        }
    }
    stimulus
}
