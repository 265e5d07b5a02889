//! The circuit grammar.
//!
//! A circuit is its player, then a wire for each signal that it drives, then one for each latch's next value. A wire
//! is a constant, a signal that the player reads, an earlier latch or finished gate, a new latch, or a new gate, whose
//! two wires follow at once. So a circuit takes `1 + signals + latches + 2 gates` labels, and needs no end mark.
//!
//! Invariant: every finished draft is well-formed. No wire leads to an unfinished gate, which rules out cycles. A
//! player that moves first cannot read a signal before its latches' next values, which makes its circuit Moore.

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_spec::Player;

use crate::Query;
use crate::vocabulary::{Choice, Node, Wire};

/// The place that the next choice fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hole {
    Player,
    /// The driver of the signal in this slot.
    Signal(usize),
    /// The next value of this latch.
    Next(usize),
    /// An operand of this gate, and whether the second.
    Operand(usize, bool),
}

/// A circuit that is being written, one label at a time.
#[derive(Clone, Debug)]
pub struct Draft<'a> {
    query: &'a Query,
    player: Option<Player>,
    /// The holes outside gates in the order in which they are filled, each with the slot that it serves.
    roots: Vec<(Hole, usize)>,
    /// The wires in those holes.
    wires: Vec<Wire>,
    latches: usize,
    gates: Vec<[Option<Wire>; 2]>,
    /// The unfinished gates, outermost first, and whether the wire to each is negated.
    open: Vec<(usize, bool)>,
    steps: usize,
    /// The last label, and the root that it was part of.
    last: Option<(usize, Option<Hole>)>,
}

impl<'a> Draft<'a> {
    /// Nothing written yet.
    pub fn new(query: &'a Query) -> Self {
        let (roots, wires, gates, open) = Default::default();
        Self { query, player: None, roots, wires, latches: 0, gates, open, steps: 0, last: None }
    }

    /// Whether no hole is left.
    pub fn is_finished(&self) -> bool {
        self.hole().is_none()
    }

    /// The root that is being written.
    fn root(&self) -> Option<(Hole, usize)> {
        self.roots.get(self.wires.len() - usize::from(!self.open.is_empty())).copied()
    }

    pub(crate) fn hole(&self) -> Option<Hole> {
        match self.open.last() {
            _ if self.player.is_none() => Some(Hole::Player),
            Some(&(gate, _)) => Some(Hole::Operand(gate, self.gates[gate][0].is_some())),
            None => self.root().map(|(hole, _)| hole),
        }
    }

    /// For each label, whether it may come next.
    pub fn allowed(&self) -> impl Iterator<Item = bool> {
        (0..self.query.vocabulary.labels()).map(|label| self.allows(label))
    }

    fn allows(&self, label: usize) -> bool {
        let Query { spec, vocabulary, signals, .. } = self.query;
        let (Choice::Wire(Wire { node, .. }), Some(player), Some(hole)) =
            (vocabulary.meaning(label), self.player, self.hole())
        else {
            return self.player.is_none() && matches!(vocabulary.meaning(label), Choice::Player(_));
        };
        let available = match node {
            Node::False => !matches!(hole, Hole::Operand(..)),
            Node::Signal(slot) => {
                signals[slot].is_some_and(|signal| spec.reads(player).contains(&signal))
                    && (!spec.moves_first(player) || matches!(self.root(), Some((Hole::Next(_), _))))
            }
            Node::Latch(latch) => latch < self.latches,
            Node::Gate(gate) => gate < self.gates.len() && self.open.iter().all(|&(open, _)| open != gate),
            Node::NewLatch => self.latches < vocabulary.layout.latches.into(),
            Node::NewGate => self.gates.len() < vocabulary.layout.gates.into(),
        };
        available
            && !matches!(hole, Hole::Operand(gate, _) if self.gates[gate][0].is_some_and(|wire| wire.node == node))
    }

    /// The draft with one more label, if that may come next.
    pub fn then(&self, label: usize) -> Option<Self> {
        let mut draft = self.allows(label).then(|| self.clone())?;
        draft.steps += 1;
        draft.last = Some((label, self.root().map(|(hole, _)| hole)));
        match self.query.vocabulary.meaning(label) {
            Choice::Player(player) => {
                draft.player = Some(player);
                let slots = self.query.slots(self.query.spec.drives(player));
                draft.roots.extend(slots.map(|(slot, _)| (Hole::Signal(slot), slot)));
            }
            Choice::Wire(wire) => draft.connect(wire, self.hole()?, self.root()?.1),
        }
        Some(draft)
    }

    fn connect(&mut self, mut wire: Wire, hole: Hole, served: usize) {
        if wire.node == Node::NewLatch {
            wire.node = Node::Latch(self.latches);
            self.roots.push((Hole::Next(self.latches), served));
            self.latches += 1;
        } else if wire.node == Node::NewGate {
            wire.node = Node::Gate(self.gates.len());
            self.open.push((self.gates.len(), wire.negated));
            self.gates.push([None; 2]);
        }
        match hole {
            Hole::Operand(gate, second) => self.gates[gate][usize::from(second)] = Some(wire),
            _ => self.wires.push(wire),
        }
        while self.open.pop_if(|&mut (gate, _)| self.gates[gate][1].is_some()).is_some() {}
    }

    /// What the decoder reads before it chooses: features, and the slot of the signal in question.
    pub fn token(&self) -> (Vec<u16>, Option<u16>) {
        let vocabulary = &self.query.vocabulary;
        let kind = match self.hole() {
            None | Some(Hole::Player) => 0,
            Some(Hole::Signal(_)) => 1,
            Some(Hole::Next(_)) => 2,
            Some(Hole::Operand(_, second)) => 3 + usize::from(second),
        };
        let parity = self.open.iter().filter(|&&(_, negated)| negated).count() % 2;
        let mut features = vec![
            vocabulary.step.at(self.steps, 0),
            vocabulary.hole.at(kind, (self.player == Some(Player::Environment)).into()),
            vocabulary.nesting.at(self.open.len(), parity),
        ];
        let root = self.root();
        features.extend(root.map(|(_, slot)| vocabulary.signal.at(slot, 2)));
        features.extend(self.open.last().map(|&(gate, _)| vocabulary.gate.at(gate, 0)));
        features.extend(self.last.map(|(label, _)| vocabulary.choice.at(label, 0)));
        for (when, hole) in [root.map(|(hole, _)| hole), self.last.and_then(|(_, hole)| hole)].into_iter().enumerate() {
            match hole {
                Some(Hole::Signal(slot)) => features.push(vocabulary.root.at(slot, when)),
                Some(Hole::Next(latch)) => features.push(vocabulary.root.at(vocabulary.slots() + latch, when)),
                _ => {}
            }
        }
        (features, root.map(|(_, slot)| slot as u16))
    }

    /// The player and its cleaned circuit, bound to the specification by position, once the draft is finished.
    pub fn circuit(&self) -> Option<(Player, Circuit)> {
        let (player, spec) = (self.player.filter(|_| self.is_finished())?, &self.query.spec);
        let mut builder = Builder::new(spec.reads(player).len());
        let latches = (0..self.latches).map(|_| builder.latch(Reset::Zero)).collect();
        let first_read = spec.reads(player).start;
        let mut wiring = Wiring { draft: self, builder, latches, gates: vec![None; self.gates.len()], first_read };
        let mut outputs = vec![Lit::FALSE; spec.drives(player).len()];
        for (&(hole, slot), &wire) in self.roots.iter().zip(&self.wires) {
            let lit = wiring.lit(wire)?;
            match hole {
                Hole::Next(latch) => wiring.builder.set_next(wiring.latches[latch], lit),
                _ => outputs[self.query.signals[slot]? - spec.drives(player).start] = lit,
            }
        }
        Some((player, wiring.builder.finish(&outputs).cleaned()))
    }
}

struct Wiring<'a> {
    draft: &'a Draft<'a>,
    builder: Builder,
    latches: Vec<Lit>,
    gates: Vec<Option<Lit>>,
    first_read: usize,
}

impl Wiring<'_> {
    fn lit(&mut self, wire: Wire) -> Option<Lit> {
        let lit = match wire.node {
            Node::False => Lit::FALSE,
            Node::Signal(slot) => self.builder.input(self.draft.query.signals[slot]? - self.first_read),
            Node::Latch(latch) => self.latches[latch],
            Node::Gate(gate) => {
                if self.gates[gate].is_none() {
                    let [a, b] = self.draft.gates[gate];
                    let (a, b) = (self.lit(a?)?, self.lit(b?)?);
                    self.gates[gate] = Some(self.builder.and(a, b));
                }
                self.gates[gate]?
            }
            Node::NewLatch | Node::NewGate => return None,
        };
        Some(lit.negated_if(wire.negated))
    }
}
