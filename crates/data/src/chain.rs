//! One chain: a specification that grows until it is hard.
//!
//! Guarantees are added while it stays realizable. When it does not, assumptions are tried to restore that. So the
//! specifications that come out lie on the border between the two verdicts.

use latchwork_ltl::{Formula, Signal};
use latchwork_solve::{Error as Failure, Solution};
use latchwork_spec::{Parts, Player, Spec};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom, index};

use crate::pool::{SIGNALS, WIDTH};
use crate::{Error, Pool, Teacher};

const MAX_GUARANTEES: usize = 10;
const MAX_ASSUMPTIONS: usize = 3;
/// The assumptions that are tried on an unrealizable specification.
const TRIALS: usize = 5;

/// Where a chain has ended.
#[derive(Default)]
pub struct Ends {
    /// The last specification that was realizable.
    pub realizable: Option<Spec>,
    /// The one after it, before any assumption was tried on it.
    pub unrealizable: Option<Spec>,
    /// One that the teacher could not decide.
    pub open: Option<Spec>,
}

pub fn grow(pool: &Pool, teacher: &dyn Teacher, random: &mut impl Rng) -> Result<Ends, Error> {
    let (mut assumptions, mut guarantees, mut ends) = (Vec::new(), Vec::new(), Ends::default());
    let mut last: Option<Solution> = None;
    let everything: Vec<Signal> = (0..2 * WIDTH as u32).map(Signal).collect();
    for drawn in index::sample(random, pool.guarantees.len(), MAX_GUARANTEES.min(pool.guarantees.len())) {
        guarantees.push(redrawn(&pool.guarantees[drawn], &everything, random));
        let used = Formula::all(guarantees.iter().cloned()).signals();
        let trials = if assumptions.len() < MAX_ASSUMPTIONS { TRIALS } else { 0 };
        for trial in 0..=trials {
            let extra =
                pool.assumptions.choose(random).filter(|_| trial > 0).map(|pattern| redrawn(pattern, &used, random));
            let tried = assumptions.iter().cloned().chain(extra.clone());
            let spec = Spec::new(SIGNALS.clone(), WIDTH, Parts::new(tried, guarantees.iter().cloned()))?;
            match teacher.winner(&spec, &mut last) {
                Ok(Player::System) => {
                    assumptions.extend(extra);
                    ends = Ends { realizable: Some(spec), ..Ends::default() };
                    break;
                }
                Ok(Player::Environment) => _ = ends.unrealizable.get_or_insert(spec),
                Err(Failure::Limit(_)) => return Ok(Ends { open: Some(spec), ..ends }),
                Err(error) => return Err(error.into()),
            }
        }
        if ends.unrealizable.is_some() {
            break;
        }
    }
    Ok(ends)
}

/// `pattern` with its inputs and outputs renamed at random, onto `preferred` signals as far as those go.
fn redrawn(pattern: &Formula, preferred: &[Signal], random: &mut impl Rng) -> Formula {
    let own = pattern.signals();
    let mut images = [Signal(0); 2 * WIDTH];
    for side in [0..WIDTH, WIDTH..2 * WIDTH] {
        let mut targets: Vec<Signal> = side.clone().map(|index| Signal(index as u32)).collect();
        targets.shuffle(random);
        targets.sort_by_key(|target| !preferred.contains(target));
        let sources = own.iter().map(|signal| signal.index()).filter(|index| side.contains(index));
        sources.zip(targets).for_each(|(source, target)| images[source] = target);
    }
    pattern.substitute(|signal| Formula::atom(images[signal.index()]))
}
