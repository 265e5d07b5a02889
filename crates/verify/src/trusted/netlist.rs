//! The circuit under test joined with the propositions of its specification.

use std::ops::Range;

use latchwork_aiger::{Builder, Circuit, Latch, Lit, Reset};

use crate::trusted::binding::Binding;

/// A circuit whose latches all start low, numbered like a [`Circuit`], in buffers that outlive a check.
#[derive(Clone, Debug, Default)]
pub struct Netlist {
    /// The signals that are read, then the first values of uninitialised latches.
    pub inputs: usize,
    /// The next value of each latch.
    pub latches: Vec<Lit>,
    pub gates: Vec<[Lit; 2]>,
    /// The atoms of the components.
    pub atoms: Vec<Lit>,
    /// The signals of the specification, after a constant: the images of the propositions' inputs.
    signals: Vec<Lit>,
    images: Vec<Lit>,
    /// How many of the last latches and gates come from the propositions.
    proposition_latches: usize,
    proposition_gates: usize,
}

impl Netlist {
    /// What `builder` holds, without signals. Its latches must start low.
    pub fn from_builder(builder: &Builder, atoms: &[Lit]) -> Self {
        let circuit = builder.finish(atoms);
        let latches = circuit.latches().iter().map(|latch| latch.next).collect();
        let (inputs, gates, atoms) = (circuit.input_count(), circuit.gates().to_vec(), circuit.outputs().to_vec());
        Self { inputs, latches, gates, atoms, ..Self::default() }
    }

    /// Adds a copy that reads `inputs` to `builder`, and returns the copy's atoms.
    pub fn embed(&self, builder: &mut Builder, inputs: impl Iterator<Item = Lit>) -> Vec<Lit> {
        let images = self.images_in(builder, inputs);
        self.atoms.iter().map(|atom| atom.mapped(&images)).collect()
    }

    /// Like [`Self::embed`], and returns the copy of each variable.
    pub fn images_in(&self, builder: &mut Builder, inputs: impl Iterator<Item = Lit>) -> Vec<Lit> {
        let latches = self.latches.iter().map(|_| builder.latch(Reset::Zero));
        let mut images: Vec<Lit> = [Lit::FALSE].into_iter().chain(inputs).chain(latches).collect();
        for [a, b] in &self.gates {
            images.push(builder.and(a.mapped(&images), b.mapped(&images)));
        }
        for (&latch, next) in images[self.first_latch()..].iter().zip(&self.latches) {
            builder.set_next(latch, next.mapped(&images));
        }
        images
    }

    /// What a variable reads: the operands of a gate, the next value of a latch, or nothing.
    pub fn operands(&self, var: usize) -> &[Lit] {
        match (var.checked_sub(self.first_gate()), var.checked_sub(self.first_latch())) {
            (Some(gate), _) => &self.gates[gate],
            (None, Some(latch)) => &self.latches[latch..=latch],
            (None, None) => &[],
        }
    }

    /// Appends the values of the gates to those of the constant, the inputs and the latches.
    #[inline]
    pub fn evaluate(&self, values: &mut Vec<u64>) {
        for [a, b] in &self.gates {
            values.push(a.word(values) & b.word(values));
        }
    }

    /// Replaces the values of one step by those of the next, in bit 0. No values stand for the time before step 0.
    pub fn advance(&self, values: &mut Vec<u64>, input: impl Fn(usize) -> bool) {
        let next = |lit: &Lit| if values.is_empty() { 0 } else { lit.word(values) };
        let inputs = (0..self.inputs).map(|index| u64::from(input(index)));
        *values = [0].into_iter().chain(inputs).chain(self.latches.iter().map(next)).collect();
        self.evaluate(values);
    }

    #[inline]
    pub fn first_latch(&self) -> usize {
        1 + self.inputs
    }

    #[inline]
    pub fn first_gate(&self) -> usize {
        self.first_latch() + self.latches.len()
    }

    #[inline]
    pub fn var_count(&self) -> usize {
        self.first_gate() + self.gates.len()
    }

    pub fn signals(&self) -> &[Lit] {
        &self.signals[1..]
    }

    /// The first latches, which are all that the signals depend on.
    #[inline]
    pub fn circuit_latches(&self) -> &[Lit] {
        &self.latches[..self.latches.len() - self.proposition_latches]
    }

    /// The first gates, which are all that the signals and those latches depend on.
    #[inline]
    pub fn circuit_gates(&self) -> &[[Lit; 2]] {
        &self.gates[..self.gates.len() - self.proposition_gates]
    }

    /// Folding constants keeps logic out of cones that it has no bearing on.
    #[inline]
    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        a.folded_and(b).unwrap_or_else(|| {
            self.gates.push([a, b]);
            Lit::from_var(self.var_count() - 1)
        })
    }

    #[inline]
    fn copy_gates(&mut self, circuit: &Circuit) {
        let (first, mut next_var) = (self.images.len(), self.var_count());
        self.images.resize(first + circuit.gates().len(), Lit::FALSE);
        let images = &mut self.images[..];
        for (var, [a, b]) in (first..).zip(circuit.gates()) {
            let (a, b) = (a.mapped(images), b.mapped(images));
            images[var] = a.folded_and(b).unwrap_or_else(|| {
                self.gates.push([a, b]);
                next_var += 1;
                Lit::from_var(next_var - 1)
            });
        }
    }

    /// Replaces the netlist by that of `circuit`, which reads the signals `reads`, and `propositions`.
    pub fn load(&mut self, circuit: &Circuit, binding: &Binding, reads: Range<usize>, propositions: &Circuit) {
        let free = circuit.latches().iter().filter(|latch| latch.reset == Reset::Free).count();
        self.inputs = reads.len() + free;
        self.gates.clear();
        self.latches.clear();
        // With uninitialised latches, one more latch tells the first step from the others.
        let own_latches = circuit.latches().len() + usize::from(free > 0);
        self.latches.resize(own_latches + propositions.latches().len(), Lit::TRUE);
        let started = Lit::from_var(self.first_latch() + circuit.latches().len());

        self.signals.clear();
        self.signals.resize(1 + propositions.input_count(), Lit::FALSE);
        (1..).zip(reads.clone()).for_each(|(var, signal)| self.signals[1 + signal] = Lit::from_var(var));
        self.images.clear();
        self.images.push(Lit::FALSE);
        self.images.extend(binding.inputs.iter().map(|signal| self.signals[1 + signal.index()]));
        let mut first_value = reads.len();
        for (var, latch) in (self.first_latch()..).zip(circuit.latches()) {
            let mut value = Lit::from_var(var).negated_if(latch.reset == Reset::One);
            if latch.reset == Reset::Free {
                first_value += 1;
                let starts_high = self.and(!started, Lit::from_var(first_value));
                value = !self.and(!value, !starts_high);
            }
            self.images.push(value);
        }
        self.copy_gates(circuit);
        for (next, latch) in self.latches.iter_mut().zip(circuit.latches()) {
            *next = latch.next.mapped(&self.images).negated_if(latch.reset == Reset::One);
        }
        for (signal, output) in binding.outputs.iter().zip(circuit.outputs()) {
            self.signals[1 + signal.index()] = output.mapped(&self.images);
        }

        self.images.clone_from(&self.signals);
        for (latch, Latch { next, .. }) in (own_latches..).zip(propositions.latches()) {
            // Most of these delay a signal or an earlier latch. The delay of a low signal is low too.
            let is_low = next.var() < self.images.len() && next.mapped(&self.images) == Lit::FALSE;
            self.images.push(if is_low { Lit::FALSE } else { Lit::from_var(self.first_latch() + latch) });
        }
        let own_gates = self.gates.len();
        self.copy_gates(propositions);
        for (next, latch) in self.latches[own_latches..].iter_mut().zip(propositions.latches()) {
            *next = latch.next.mapped(&self.images);
        }
        (self.proposition_latches, self.proposition_gates) =
            (propositions.latches().len(), self.gates.len() - own_gates);
        self.atoms.clear();
        self.atoms.extend(propositions.outputs().iter().map(|atom| atom.mapped(&self.images)));
    }
}

/// The part of a netlist that some of its atoms depend on, now or through latches.
#[derive(Debug, Default)]
pub struct Cone {
    /// That part as a netlist of its own, without signals.
    pub netlist: Netlist,
    /// Its variables in the whole, in order and without the constant.
    pub vars: Vec<usize>,
    /// For each variable of the whole, its literal in the part, or `FALSE` outside.
    images: Vec<Lit>,
}

impl Cone {
    /// Replaces the cone, in time that does not depend on the rest of `whole`.
    pub fn cut(&mut self, whole: &Netlist, atoms: impl Iterator<Item = usize>) {
        let Self { netlist: part, vars, images } = self;
        vars.drain(..).for_each(|var| images[var] = Lit::FALSE);
        images.resize(images.len().max(whole.var_count()), Lit::FALSE);
        part.atoms.clear();
        part.atoms.extend(atoms.map(|atom| whole.atoms[atom]));

        let mut reach = |lit: Lit, vars: &mut Vec<usize>| {
            if !lit.is_constant() && std::mem::replace(&mut images[lit.var()], Lit::TRUE) == Lit::FALSE {
                vars.push(lit.var());
            }
        };
        part.atoms.iter().for_each(|&atom| reach(atom, vars));
        let mut done = 0;
        while let Some(&var) = vars.get(done) {
            done += 1;
            if let Some(gate) = var.checked_sub(whole.first_gate()) {
                whole.gates[gate].into_iter().for_each(|operand| reach(operand, vars));
            } else if let Some(latch) = var.checked_sub(whole.first_latch()) {
                reach(whole.latches[latch], vars);
            }
        }

        vars.sort_unstable();
        (1..).zip(&*vars).for_each(|(own, &var)| images[var] = Lit::from_var(own));
        part.inputs = vars.partition_point(|&var| var < whole.first_latch());
        let (latches, gates) = vars.split_at(vars.partition_point(|&var| var < whole.first_gate()));
        part.latches.clear();
        let next = |var: &usize| whole.latches[var - whole.first_latch()].mapped(images);
        part.latches.extend(latches[part.inputs..].iter().map(next));
        part.gates.clear();
        part.gates.extend(gates.iter().map(|var| whole.gates[var - whole.first_gate()].map(|lit| lit.mapped(images))));
        part.atoms.iter_mut().for_each(|atom| *atom = atom.mapped(images));
    }

    pub fn contains(&self, lit: Lit) -> bool {
        self.images.get(lit.var()).is_some_and(|&image| image != Lit::FALSE)
    }
}
