//! A pattern, stamped out for a number of cells. It is built and simulated millions of times, so it reuses its memory.

use latchwork_aiger::{Builder, Circuit, Lit, Reset};

use super::pattern::{Copies, Node, Pattern, RelativeCell, Wire};

/// Where the buses of a pattern are among the signals of a circuit.
#[derive(Clone, Debug)]
pub struct Pinout {
    pub cells: usize,
    pub inputs: usize,
    /// For each input bus, its literal in each cell, or the one literal that all cells share.
    pub input_buses: Vec<Vec<Lit>>,
    /// For each output, its bus and its cell. An output without them stays low.
    pub outputs: Vec<Option<(usize, usize)>>,
    pub moore: bool,
}

impl Pinout {
    /// One cell, in which each signal is a bus.
    pub fn plain(inputs: usize, outputs: usize, moore: bool) -> Self {
        let input_buses = (1..=inputs).map(|var| vec![Lit::from_var(var)]).collect();
        Self { cells: 1, inputs, input_buses, outputs: (0..outputs).map(|bus| Some((bus, 0))).collect(), moore }
    }
}

/// The literal of a node in one cell.
#[derive(Clone, Copy)]
struct Image {
    lit: Lit,
    /// Whether it is the same in all cells.
    is_shared: bool,
    reads_input: bool,
}

#[derive(Clone, Copy)]
enum Visit {
    Not,
    Begun,
    Done(Image),
}

/// Variables are numbered as they are made, with latches and gates mixed. All latches start low.
#[derive(Default)]
pub struct PatternNetlist {
    vars: usize,
    /// Each with its operands.
    gates: Vec<[Lit; 3]>,
    /// Each with its next value.
    latches: Vec<[Lit; 2]>,
    outputs: Vec<Lit>,
    /// By node and cell.
    visits: Vec<Visit>,
    /// For each latch, the wire of its next value, and the cell that reads it.
    nexts: Vec<(Wire, usize)>,
}

impl PatternNetlist {
    /// `None` if gates form a cycle, or if the layout is Moore and an output reads an input.
    pub fn build(&mut self, pattern: &Pattern, layout: &Pinout) -> Option<()> {
        self.vars = 1 + layout.inputs;
        self.gates.clear();
        self.latches.clear();
        self.outputs.clear();
        self.nexts.clear();
        self.visits.clear();
        self.visits.resize(pattern.nodes.len() * layout.cells, Visit::Not);
        for output in &layout.outputs {
            let (wire, cell) = output.map_or((Wire::FALSE, 0), |(bus, cell)| (pattern.outputs[bus], cell));
            let image = self.wire(pattern, layout, wire, cell).filter(|image| !(layout.moore && image.reads_input))?;
            self.outputs.push(image.lit);
        }
        let mut done = 0;
        while let Some(&(wire, cell)) = self.nexts.get(done) {
            self.latches[done][1] = self.wire(pattern, layout, wire, cell)?.lit;
            done += 1;
        }
        Some(())
    }

    #[inline(always)]
    fn wire(&mut self, pattern: &Pattern, layout: &Pinout, wire: Wire, cell: usize) -> Option<Image> {
        let is_at_end = match wire.tap.place {
            RelativeCell::Previous => cell == 0,
            RelativeCell::Next => cell + 1 == layout.cells,
            _ => false,
        };
        let tap = if is_at_end { wire.end } else { wire.tap };
        let cell = match tap.place {
            RelativeCell::Own => cell,
            RelativeCell::First => 0,
            RelativeCell::Last => layout.cells - 1,
            RelativeCell::Previous => cell - 1,
            RelativeCell::Next => cell + 1,
        };
        let image = match self.visits[tap.node as usize * layout.cells + cell] {
            Visit::Done(image) => image,
            Visit::Begun => return None,
            Visit::Not => self.node(pattern, layout, tap.node as usize, cell)?,
        };
        let is_shared = !wire.has_end() && (image.is_shared || tap.place != RelativeCell::Own);
        Some(Image { lit: image.lit.negated_if(tap.negated), is_shared, ..image })
    }

    fn node(&mut self, pattern: &Pattern, layout: &Pinout, node: usize, cell: usize) -> Option<Image> {
        let row = node * layout.cells;
        self.visits[row + cell] = Visit::Begun;
        let image = match pattern.nodes[node] {
            Node::Source => {
                let bus = node.checked_sub(1).map_or(&[Lit::FALSE][..], |bus| &layout.input_buses[bus]);
                let lit = bus[cell.min(bus.len() - 1)];
                Image { lit, is_shared: bus.len() == 1, reads_input: !lit.is_constant() }
            }
            Node::Latch([next], copies) => {
                let (lit, starts_high) = (self.fresh(), copies == Copies::Token && cell == 0);
                let is_shared = copies == Copies::Shared;
                self.latches.push([lit, Lit::FALSE]);
                self.nexts.push((next.negated_if(starts_high), if is_shared { layout.cells - 1 } else { cell }));
                Image { lit: lit.negated_if(starts_high), is_shared, reads_input: false }
            }
            Node::Gate([a, b]) => {
                let (a, b) = (self.wire(pattern, layout, a, cell)?, self.wire(pattern, layout, b, cell)?);
                let lit = a.lit.folded_and(b.lit).unwrap_or_else(|| {
                    let lit = self.fresh();
                    self.gates.push([lit, a.lit, b.lit]);
                    lit
                });
                Image { lit, is_shared: a.is_shared && b.is_shared, reads_input: a.reads_input || b.reads_input }
            }
        };
        let cells = if image.is_shared { 0..layout.cells } else { cell..cell + 1 };
        self.visits[row..][cells].fill(Visit::Done(image));
        Some(image)
    }

    fn fresh(&mut self) -> Lit {
        self.vars += 1;
        Lit::from_var(self.vars - 1)
    }

    pub fn size(&self) -> usize {
        self.gates.len() + self.latches.len()
    }

    pub fn circuit(&self) -> Circuit {
        let inputs = self.vars - 1 - self.size();
        let (mut builder, mut images) = (Builder::new(inputs), Vec::from_iter((0..self.vars).map(Lit::from_var)));
        self.latches.iter().for_each(|[latch, _]| images[latch.var()] = builder.latch(Reset::Zero));
        for [gate, a, b] in &self.gates {
            images[gate.var()] = builder.and(a.mapped(&images), b.mapped(&images));
        }
        self.latches.iter().for_each(|[latch, next]| builder.set_next(latch.mapped(&images), next.mapped(&images)));
        builder.finish(&Vec::from_iter(self.outputs.iter().map(|output| output.mapped(&images)))).cleaned()
    }

    /// Prepares `words` for a simulation: one for each literal, and two more for each latch.
    pub fn reset(&self, words: &mut Vec<u64>) {
        words.clear();
        words.extend((0..2 * self.vars + 2 * self.latches.len()).map(|lit| (lit as u64 & 1).wrapping_neg()));
    }

    /// Remembers the present state of these runs.
    pub fn mark(&self, words: &mut [u64], runs: u64) {
        let (words, marks) = words.split_at_mut(2 * self.vars + self.latches.len());
        marks
            .iter_mut()
            .zip(&self.latches)
            .for_each(|(mark, [latch, _])| *mark ^= (*mark ^ words[latch.0 as usize]) & runs);
    }

    /// The runs that are not in their [marked](Self::mark) state.
    pub fn unlike_mark(&self, words: &[u64]) -> u64 {
        let marks = words[2 * self.vars + self.latches.len()..].iter().zip(&self.latches);
        marks.fold(0, |runs, (mark, [latch, _])| runs | mark ^ words[latch.0 as usize])
    }

    /// One step of 64 runs. It hands each output to `output`, by its index.
    #[inline]
    pub fn step(&self, words: &mut [u64], inputs: impl Iterator<Item = u64>, mut output: impl FnMut(usize, u64)) {
        let (words, nexts) = words.split_at_mut(2 * self.vars);
        words.as_chunks_mut().0[1..].iter_mut().zip(inputs).for_each(|(pair, word)| *pair = [word, !word]);
        let set = |words: &mut [u64], lit: Lit, word: u64| words.as_chunks_mut().0[lit.var()] = [word, !word];
        for &[gate, a, b] in &self.gates {
            set(words, gate, words[a.0 as usize] & words[b.0 as usize]);
        }
        self.outputs.iter().enumerate().for_each(|(index, lit)| output(index, words[lit.0 as usize]));
        nexts.iter_mut().zip(&self.latches).for_each(|(word, [_, next])| *word = words[next.0 as usize]);
        nexts.iter().zip(&self.latches).for_each(|(&word, &[latch, _])| set(words, latch, word));
    }
}
