//! Clean-up that keeps a circuit's behaviour.
//!
//! Constant and duplicate latches are found by latch correspondence (van Eijk, "Sequential equivalence checking
//! based on structural similarities", 2000), with structural hashing as the prover: guess that all latches that
//! agree at reset, up to negation, always do, and split classes until the guess is inductive.

use rustc_hash::FxHashMap;

use crate::{Builder, Circuit, Lit, Reset};

/// A shift register takes one round of refinement per latch. Past this many gate visits, latches are not merged.
const REFINEMENT_WORK: usize = 20_000_000;

impl Circuit {
    /// The same behaviour without gates and latches that are constant, duplicated or unable to affect an output.
    ///
    /// Inputs, outputs, their names and the comment stay. A Moore circuit stays Moore.
    pub fn cleaned(&self) -> Circuit {
        let merged = self.with_leaders(&self.corresponding_latches());
        let cone = merged.cone(merged.outputs.iter().copied());
        let live = |lit: Lit| if cone[lit.var()] { lit } else { Lit::FALSE };
        let leaders: Vec<Lit> = merged.latch_lits().map(live).collect();
        merged.with_leaders(&leaders).with_labels_of(self)
    }

    fn latch_lits(&self) -> impl Iterator<Item = Lit> {
        (0..self.latches.len()).map(|index| self.latch_lit(index))
    }

    /// For each latch, the constant, earlier latch or own literal that it always equals.
    fn corresponding_latches(&self) -> Vec<Lit> {
        let at_reset = |(own, latch): (Lit, &crate::Latch)| match latch.reset {
            Reset::Free => own,
            reset => Lit::constant(reset == Reset::One),
        };
        let mut leaders: Vec<Lit> = self.latch_lits().zip(&self.latches).map(at_reset).collect();
        for _ in 0..=REFINEMENT_WORK / self.var_count() {
            let (_, images) = self.rebuild(&leaders);
            // A class is known by its leader's variable and by its next value, negated for latches that start high.
            let mut classes = FxHashMap::from_iter([((0, Lit::FALSE), Lit::FALSE)]);
            let members = self.latch_lits().zip(&self.latches).zip(&leaders);
            let refined: Vec<Lit> = members
                .map(|((own, latch), leader)| {
                    let high = latch.reset == Reset::One;
                    let class = (leader.var(), latch.next.mapped(&images).negated_if(high));
                    classes.entry(class).or_insert(own.negated_if(high)).negated_if(high)
                })
                .collect();
            if refined == leaders {
                return leaders;
            }
            leaders = refined;
        }
        self.latch_lits().collect()
    }

    /// Copies the gates with each latch replaced by its leader. Returns the image of each variable.
    fn rebuild(&self, leaders: &[Lit]) -> (Builder, Vec<Lit>) {
        let mut builder = Builder::new(self.inputs);
        let first_latch = self.latch_lit(0).var();
        let mut leaves: Vec<Lit> = (0..first_latch).map(Lit::from_var).collect();
        for ((own, latch), &leader) in self.latch_lits().zip(&self.latches).zip(leaders) {
            leaves.push(if leader == own { builder.latch(latch.reset) } else { leader.mapped(&leaves) });
        }
        let images = builder.embed_gates(self, &leaves[1..first_latch], &leaves[first_latch..]);
        (builder, images)
    }

    fn with_leaders(&self, leaders: &[Lit]) -> Circuit {
        let (mut builder, images) = self.rebuild(leaders);
        for ((own, latch), &leader) in self.latch_lits().zip(&self.latches).zip(leaders) {
            if leader == own {
                builder.set_next(own.mapped(&images), latch.next.mapped(&images));
            }
        }
        builder.finish(&self.outputs.iter().map(|output| output.mapped(&images)).collect::<Vec<_>>())
    }
}
