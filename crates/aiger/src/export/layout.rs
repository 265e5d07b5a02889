//! Places a circuit in columns (Sugiyama, Tagawa and Toda, 1981).
//!
//! Inputs and latch values are on the left, each gate is in the column of its depth, and outputs and latches are on
//! the right. A value that skips a column gets a slot in it, so no wire runs through a gate.

use rustc_hash::FxHashMap;

use crate::{Circuit, Lit};

/// Rounds of moving each slot towards its neighbours, which untangles most crossings.
const SWEEPS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item {
    Low,
    Input(usize),
    /// Where a latch's value comes back.
    State(usize),
    Gate,
    Wire,
    Output(usize),
    Latch(usize),
}

pub(super) struct Slot {
    pub item: Item,
    /// Slots of the column before, each with whether its value is negated here.
    pub sources: Vec<(usize, bool)>,
    /// From the top, in slots.
    pub row: f64,
}

pub(super) fn columns(circuit: &Circuit) -> Vec<Vec<Slot>> {
    let levels = circuit.levels();
    let last = levels.iter().max().unwrap_or(&0) + 1;
    let mut grid = Grid { columns: (0..=last).map(|_| Vec::new()).collect(), levels, slots: FxHashMap::default() };
    let latches = 0..circuit.latches.len();
    if circuit.roots().chain(circuit.gates.iter().flatten().copied()).any(Lit::is_constant) {
        grid.define(Lit::FALSE, Item::Low, &[]);
    }
    (0..circuit.inputs).for_each(|index| grid.define(circuit.input_lit(index), Item::Input(index), &[]));
    latches.clone().for_each(|index| grid.define(circuit.latch_lit(index), Item::State(index), &[]));
    for (index, operands) in circuit.gates.iter().enumerate() {
        grid.define(circuit.gate_lit(index), Item::Gate, operands);
    }
    for (item, root) in
        (0..circuit.outputs.len()).map(Item::Output).chain(latches.map(Item::Latch)).zip(circuit.roots())
    {
        grid.place(last, item, &[root]);
    }
    untangle(&mut grid.columns);
    grid.columns
}

struct Grid {
    columns: Vec<Vec<Slot>>,
    levels: Vec<usize>,
    /// The slot of a variable in a column.
    slots: FxHashMap<(usize, usize), usize>,
}

impl Grid {
    fn define(&mut self, own: Lit, item: Item, operands: &[Lit]) {
        let column = self.levels[own.var()];
        let slot = self.place(column, item, operands);
        self.slots.insert((own.var(), column), slot);
    }

    fn place(&mut self, column: usize, item: Item, operands: &[Lit]) -> usize {
        let sources = operands.iter().map(|lit| (self.carry(lit.var(), column - 1), lit.is_negated())).collect();
        let index = self.columns[column].len();
        self.columns[column].push(Slot { item, sources, row: index as f64 });
        index
    }

    /// The slot of `var` in `column`, with wires laid up to there.
    fn carry(&mut self, var: usize, column: usize) -> usize {
        let reached = (0..=column).rfind(|&reached| self.slots.contains_key(&(var, reached))).unwrap_or(column);
        for next in reached + 1..=column {
            let slot = self.place(next, Item::Wire, &[Lit::from_var(var)]);
            self.slots.insert((var, next), slot);
        }
        self.slots[&(var, column)]
    }
}

/// The outer columns keep their order, and are set at the bottom so that the latches' feedback stays short.
fn untangle(columns: &mut [Vec<Slot>]) {
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let last = columns.len() - 1;
    for outer in [0, last] {
        let offset = (height - columns[outer].len()) as f64;
        columns[outer].iter_mut().for_each(|slot| slot.row += offset);
    }
    for sweep in 0..=2 * SWEEPS {
        for step in 1..last {
            let index = if sweep % 2 == 0 { step } else { last - step };
            let mut pulls = vec![(0.0, 0.0); columns[index].len()];
            let mut pull = |slot: usize, row: f64| pulls[slot] = (pulls[slot].0 + row, pulls[slot].1 + 1.0);
            for (slot, own) in columns[index].iter().enumerate() {
                own.sources.iter().for_each(|source| pull(slot, columns[index - 1][source.0].row));
            }
            for reader in columns[index + 1].iter().filter(|_| sweep > 0) {
                reader.sources.iter().for_each(|source| pull(source.0, reader.row));
            }
            arrange(&mut columns[index], pulls.iter().map(|(sum, count)| sum / count).collect(), height);
        }
    }
}

/// Gives each slot a row of its own, near the one that it wants.
fn arrange(column: &mut [Slot], wanted: Vec<f64>, height: usize) {
    let mut order: Vec<usize> = (0..column.len()).collect();
    order.sort_by(|&a, &b| wanted[a].total_cmp(&wanted[b]));
    let mut free = 0.0;
    for (rank, &slot) in order.iter().enumerate() {
        column[slot].row = wanted[slot].round().clamp(free, (height - column.len() + rank) as f64);
        free = column[slot].row + 1.0;
    }
}
