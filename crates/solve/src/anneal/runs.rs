//! 64 lassos of one length, one in each bit of a word.

use std::ops::Range;

use latchwork_ltl::{Lasso, Signal};
use rand::{Rng, RngExt};

pub struct RunSet {
    pub steps: usize,
    /// The signals that the opponent drives.
    reads: Range<usize>,
    /// For each step, a word for each of those signals.
    pub stimuli: Vec<u64>,
    /// The steps to which runs loop back, each with those runs.
    pub loops: Vec<(usize, u64)>,
    /// For each subformula, a word for each step.
    pub columns: Vec<u64>,
    /// The runs that count. One is left out if it fails on a circuit that is proved.
    pub trusted: u64,
    /// The runs whose stimuli are corrected so that they keep the assumptions.
    pub corrected: u64,
    /// How many counterexamples have replaced a random run.
    pub replaced: usize,
}

impl RunSet {
    /// Random runs, in which each signal is constant, rarely high, even or mostly high, and may change that once.
    pub fn random(stem: usize, cycle: usize, reads: Range<usize>, columns: usize, random: &mut impl Rng) -> Self {
        let (steps, width) = (stem + cycle, reads.len());
        let mut stimuli = vec![0; steps * width];
        // The signals of one run lean the same way, so that some runs are quiet and some are busy.
        let [leaning, leans] = random.random::<[u64; 2]>();
        for signal in 0..width {
            let [a, b, c, high, biased, constant, changes] = random.random::<[u64; 7]>();
            let high = leans & (leaning ^ (a & b)) | !leans & high;
            for step in 0..steps {
                let [even, a, b] = random.random::<[u64; 3]>();
                let high = if step < stem / 2 { high ^ (changes & c) } else { high };
                let is_biased = biased | leans;
                stimuli[step * width + signal] =
                    even & !is_biased | (high ^ (even & a & !(constant & (b | c)))) & is_biased;
            }
        }
        // Most runs repeat within the loop, so that a circuit that needs several rounds to respond gets them.
        for (period, lanes) in
            (1..).zip([0x0101_0101_0101_0101_u64, 0x2222_2222_2222_2222, 0x4444_4444_4444_4444, 0x0808_0808_0808_0808])
        {
            for at in (stem / 2 + period) * width..if cycle.is_multiple_of(period) { steps * width } else { 0 } {
                stimuli[at] ^= (stimuli[at] ^ stimuli[at - period * width]) & lanes;
            }
        }
        let (loops, columns) = (vec![(stem, !0)], vec![0; columns * steps]);
        Self { steps, reads, stimuli, loops, columns, trusted: !0, corrected: !0 << 8, replaced: 0 }
    }

    /// Whether `run` fits, with some rounds of its loop.
    pub fn fits(&self, run: &Lasso) -> bool {
        run.steps() + 2 <= self.steps
    }

    /// Puts `run`, which [fits](Self::fits), in place of the oldest one.
    pub fn insert(&mut self, run: &Lasso, is_corrected: bool) {
        let (lane, period) = (1 << (self.replaced % 64), run.steps() - run.loop_start());
        let start = self.steps - period * ((self.steps - run.loop_start()) / 2 / period).max(1);
        for (step, words) in self.stimuli.chunks_mut(self.reads.len().max(1)).enumerate() {
            let time = if step < run.steps() { step } else { run.loop_start() + (step - run.loop_start()) % period };
            for (word, signal) in words.iter_mut().zip(self.reads.clone()) {
                *word = if run.get(time, Signal(signal as u32)) { *word | lane } else { *word & !lane };
            }
        }
        self.loops.iter_mut().for_each(|(_, lanes)| *lanes &= !lane);
        self.loops.retain(|&(_, lanes)| lanes != 0);
        match self.loops.iter_mut().find(|(other, _)| *other == start) {
            Some((_, lanes)) => *lanes |= lane,
            None => self.loops.push((start, lane)),
        }
        self.trusted |= lane;
        self.corrected = if is_corrected { self.corrected | lane } else { self.corrected & !lane };
        self.replaced += 1;
    }
}
