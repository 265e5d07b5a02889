//! The kinds of specification that chains grow into.
//!
//! The paper's chains all have five inputs and five outputs, and unrelated properties. Real specifications are of any
//! width and length, and state the same property for each of several clients.

use latchwork_ltl::{Formula, Op, Signal};
use latchwork_spec::Semantics;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt};

use crate::grammar::Grammar;
use crate::pool::WIDTH;
use crate::{Kinds, Pool};

/// The most inputs of a varied specification, and the most outputs.
pub const MAX_WIDTH: usize = 16;

/// The most guarantees of a chain from the grammar.
pub const GRAMMAR_LENGTH: usize = 6;

/// How specifications are put together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// As in the paper: up to 10 unchanged patterns over 5 inputs and 5 outputs.
    #[default]
    Paper,
    /// Up to 16 inputs and 16 outputs, short and long, with clients that share their properties, rare patterns drawn
    /// more often, some patterns mutated, and now and then Moore semantics.
    Varied,
    /// Short chains whose properties come from a grammar, and not from the pool.
    Grammar(Kinds),
    /// A random circuit first, and then properties from the grammar that force it. The pool is not used.
    CircuitFirst(Kinds),
    /// One property from the grammar, of which the controller has to say whether it holds. The pool is not used.
    Monitors(Kinds),
}

/// Where the patterns of a chain come from.
pub enum PatternSource<'a> {
    Pool(&'a Pool),
    Grammar(&'a Grammar),
}

impl PatternSource<'_> {
    pub fn guarantee(&self, settings: &ChainSettings, random: &mut impl Rng) -> Formula {
        match self {
            Self::Pool(pool) => {
                let patterns = if settings.by_shape { &pool.shapes } else { &pool.guarantees };
                patterns[random.random_range(0..patterns.len())].clone()
            }
            Self::Grammar(grammar) => grammar.guarantee_pattern(random),
        }
    }

    pub fn assumption(&self, random: &mut impl Rng) -> Option<Formula> {
        match self {
            Self::Pool(pool) => pool.assumptions.choose(random).cloned(),
            Self::Grammar(grammar) => Some(grammar.assumption_pattern(random)),
        }
    }

    /// The probability that a guarantee is kept although the controller so far meets it. The grammar's guarantees are
    /// longer, and so cost more to learn from.
    pub fn idle_share(&self) -> f64 {
        if matches!(self, Self::Pool(_)) { 0.5 } else { 0.08 }
    }
}

/// The settings of one chain.
pub struct ChainSettings {
    /// The number of inputs, which is also the number of outputs.
    pub width: usize,
    /// The signals that are put into patterns as long as there are enough of them.
    pub preferred: Vec<Signal>,
    /// The most patterns that become guarantees.
    pub length: usize,
    pub semantics: Semantics,
    /// Whether each shape of pattern is as likely as any other, however often the pool repeats it.
    pub by_shape: bool,
    /// Each pattern is stated once for each client.
    clients: usize,
    /// For inputs and for outputs, how many blocks of one signal for each client there are. The other signals are shared.
    blocks: [usize; 2],
    /// The probability that a pattern is mutated.
    mutation: f64,
}

impl ChainSettings {
    pub fn draw(style: Style, random: &mut impl Rng) -> Self {
        if style == Style::Paper {
            let (preferred, semantics) = ((0..2 * WIDTH as u32).map(Signal).collect(), Semantics::Mealy);
            let (by_shape, clients, blocks, mutation) = (false, 1, [0; 2], 0.);
            return Self { width: WIDTH, preferred, length: 10, semantics, by_shape, clients, blocks, mutation };
        }
        if let Style::Grammar(_) = style {
            let [inputs, outputs] = [(); 2].map(|()| random.random_range(2..=WIDTH));
            return Self {
                preferred: (0..inputs).chain(WIDTH..WIDTH + outputs).map(|index| Signal(index as u32)).collect(),
                length: random.random_range(1..=GRAMMAR_LENGTH),
                semantics: if random.random_bool(0.04) { Semantics::Moore } else { Semantics::Mealy },
                ..Self::draw(Style::Paper, random)
            };
        }
        let clients = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5][random.random_range(0..20)];
        let wide = random.random_bool(0.06);
        let blocks = [(); 2].map(|()| match (wide, clients) {
            (true, _) => random.random_range(6..=MAX_WIDTH) / clients,
            (false, 1) => random.random_range(1..=WIDTH),
            (false, _) => random.random_range(1..=2),
        });
        let used = blocks.map(|blocks| (blocks * clients + usize::from(random.random_bool(0.3))).min(MAX_WIDTH));
        let width = used[0].max(used[1]).max(WIDTH);
        Self {
            width,
            preferred: (0..used[0]).chain(width..width + used[1]).map(|index| Signal(index as u32)).collect(),
            length: random.random_range(if wide { 8..=24 } else { 1..=7 }),
            semantics: if random.random_bool(0.04) { Semantics::Moore } else { Semantics::Mealy },
            by_shape: random.random_bool(0.6),
            clients,
            blocks,
            mutation: if random.random_bool(0.5) { 0.4 } else { 0. },
        }
    }

    /// A mutation could turn a pattern into one of a kind that is held out.
    pub fn unmutated(self) -> Self {
        Self { mutation: 0., ..self }
    }

    /// One copy of `pattern` for each client, perhaps mutated, with random signals that are `preferred` ones if possible.
    pub fn instances(&self, pattern: &Formula, preferred: &[Signal], random: &mut impl Rng) -> Vec<Formula> {
        let mutates = self.mutation > 0. && random.random_bool(self.mutation);
        let pattern = if mutates { mutated(pattern, random) } else { pattern.clone() };
        let mut instances = vec![self.redrawn(&pattern, preferred, random)];
        for client in 1..self.clients {
            let instance = instances[0].substitute(|signal| Formula::atom(self.shifted(signal, client)));
            instances.extend((!instances.contains(&instance)).then_some(instance));
        }
        instances
    }

    fn redrawn(&self, pattern: &Formula, preferred: &[Signal], random: &mut impl Rng) -> Formula {
        let own = pattern.signals();
        let mut images = [Signal(0); 2 * WIDTH];
        for side in 0..2 {
            let mut targets: Vec<Signal> =
                (side * self.width..(side + 1) * self.width).map(|index| Signal(index as u32)).collect();
            targets.shuffle(random);
            targets.sort_by_key(|target| !preferred.contains(target));
            let sources = own.iter().map(|signal| signal.index()).filter(|index| index / WIDTH == side);
            sources.zip(targets).for_each(|(source, target)| images[source] = target);
        }
        pattern.substitute(|signal| Formula::atom(images[signal.index()]))
    }

    /// The corresponding signal of the client that is `by` places further on.
    fn shifted(&self, signal: Signal, by: usize) -> Signal {
        let (side, place) = (signal.index() / self.width, signal.index() % self.width);
        if place / self.clients >= self.blocks[side] {
            return signal;
        }
        Signal((signal.index() - place % self.clients + (place + by) % self.clients) as u32)
    }
}

/// `formula` with one small change, somewhere on a random path from its root.
fn mutated(formula: &Formula, random: &mut impl Rng) -> Formula {
    let operands = formula.operands();
    if !operands.is_empty() && random.random_range(0..formula.size()) > 0 {
        let (chosen, mut operands) = (random.random_range(0..operands.len()), operands.to_vec());
        operands[chosen] = mutated(&operands[chosen], random);
        return Formula::apply(formula.op(), operands);
    }
    let any_signal = Formula::atom(Signal(random.random_range(0..2 * WIDTH as u32)));
    let (unary, binary) = ([Op::Not, Op::Next, Op::Finally, Op::Globally], BINARY);
    let (operators, operands): (&[Op], _) = match (random.random_range(0..4), operands) {
        (0, [first, ..]) => return first.clone(),
        (1, [_]) => (&unary, operands.to_vec()),
        (1, [_, _]) => (&binary, operands.to_vec()),
        (2, _) => (&binary[..3], vec![formula.clone(), any_signal]),
        _ => (&unary[..3], vec![formula.clone()]),
    };
    operators.choose(random).map_or_else(|| formula.clone(), |&op| Formula::apply(op, operands))
}

const BINARY: [Op; 7] = [Op::And, Op::Or, Op::Until, Op::Implies, Op::Iff, Op::WeakUntil, Op::Release];
