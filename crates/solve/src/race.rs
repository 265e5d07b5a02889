//! The engines together.
//!
//! The model and a short search go first, and settle most small specifications. Then the game engine runs, beside
//! the search if there is a core for it. The smallest circuit so far is shrunk for as long as that is worth while.

use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_game::Wanted;
use latchwork_spec::{Player, Spec};
use latchwork_verify::{Prepared, Verdict, aligned};

use crate::shrink::turn;
use crate::{Choice, Effort, Engine, Error, Options, Search, Solution, repair, shrink};

/// The work of the search before the game engine starts, and its time on specifications whose checks are slow.
const FIRST_SEARCH: (u64, Duration) = (3_000, Duration::from_millis(20));
/// Its memory, which keeps it from starting on a template that takes longer than that to make.
const FIRST_SEARCH_MEMORY: usize = 100_000_000;
/// Beside the other engines: the model's time, and the largest specification that it can read in a part of that.
const MODEL_TURN: (Duration, usize) = (Duration::from_millis(60), 600);
/// The work for repairing the model's near misses, beside the other engines and alone.
const REPAIR: (u64, u64) = (3_000, 200_000);
/// The game engine's time when a circuit is known already.
const SECOND_OPINION: Duration = Duration::from_millis(50);
/// When the game engine shares one core with the search: its first turn, and its greatest share of the time left.
const FIRST_GAME: Duration = Duration::from_secs(20);
const GAME_SHARE: f64 = 0.88;
/// The search's time after the game engine has run out of memory.
const LAST_SEARCH: Duration = Duration::from_secs(10);
/// The default time for shrinking: so much for each latch and gate, and so much at most.
const SHRINK_TIME: (Duration, Duration) = (Duration::from_millis(12), Duration::from_millis(1500));

/// A source of circuits that may be wrong.
pub trait Proposer: Sync {
    /// Candidates, best first, with the signals that their player reads and drives, in order.
    fn propose(&self, spec: &Spec, budget: &Budget) -> Result<Vec<(Player, Circuit)>, Error>;
}

/// The smallest solution that the engines find. Once there is one, a spent budget only ends the work on it.
pub fn race(
    prepared: &dyn Prepared,
    model: &dyn Proposer,
    options: &Options,
    budget: &Budget,
) -> Result<Solution, Error> {
    let (mut search, solution) = match options.engine {
        Choice::Model => return consult(prepared, model, REPAIR.1, options.seed, budget),
        Choice::Search => {
            let mut search = Search::new(prepared);
            return search.run(&Effort::new(budget)).or_else(|error| search.best().cloned().ok_or(error));
        }
        Choice::Game => (
            Search::new(prepared),
            play_then_prove(prepared, options.wanted(), budget, options.verify.then_some(budget))?,
        ),
        Choice::Auto => {
            let mut search = Search::new(prepared);
            // The model is slower than a short search, so it is only worth asking if size matters.
            let nodes =
                prepared.spec().properties().map(|property| property.formula.size()).fold(0, usize::saturating_add);
            if options.wanted() == Wanted::Smallest && nodes <= MODEL_TURN.1 {
                match consult(prepared, model, REPAIR.0, options.seed, &budget.portion(0.1).with_time(MODEL_TURN.0)) {
                    Ok(solution) => search.offer(solution),
                    Err(Error::NoProposal(_) | Error::Limit(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            let solution = first_solution(&mut search, options, budget)?;
            (search, solution)
        }
    };
    shrink_in_parallel(&mut search, solution, options, budget)
}

/// Who wins. Without [`Options::verify`], the game engine does not have to build a circuit for this.
pub fn winner(
    prepared: &dyn Prepared,
    model: &dyn Proposer,
    options: &Options,
    budget: &Budget,
) -> Result<Player, Error> {
    if !options.verify && matches!(options.engine, Choice::Auto | Choice::Game) {
        return Ok(latchwork_game::winner(prepared.spec(), budget)?);
    }
    Ok(race(prepared, model, &Options { shrink: Some(Duration::ZERO), ..options.clone() }, budget)?.player)
}

/// Checks a circuit with which `player` wins, and shrinks it.
pub fn minimize(
    prepared: &dyn Prepared,
    player: Player,
    circuit: &Circuit,
    options: &Options,
    budget: &Budget,
) -> Result<Solution, Error> {
    let circuit = aligned(prepared.spec(), circuit, player)?.without_labels();
    let solution = prove(prepared, player, circuit, Engine::Given, budget)?;
    shrink_in_parallel(&mut Search::new(prepared), solution, options, budget)
}

/// The game engine's solution, as it stands.
pub fn play(prepared: &dyn Prepared, verify: bool, budget: &Budget) -> Result<Solution, Error> {
    play_then_prove(prepared, Wanted::Smallest, budget, verify.then_some(budget))
}

fn play_then_prove(
    prepared: &dyn Prepared,
    wanted: Wanted,
    playing: &Budget,
    proving: Option<&Budget>,
) -> Result<Solution, Error> {
    let (player, circuit) = latchwork_game::solve(prepared.spec(), wanted, playing)?;
    tracing::debug!(size = circuit.size(), "the game is solved");
    match proving {
        Some(budget) => prove(prepared, player, circuit, Engine::Game, budget),
        None => Ok(Solution { player, circuit, engine: Engine::Game, proved: false, smallest: false }),
    }
}

fn prove(
    prepared: &dyn Prepared,
    player: Player,
    circuit: Circuit,
    engine: Engine,
    budget: &Budget,
) -> Result<Solution, Error> {
    match prepared.check(&circuit, player, budget)? {
        Verdict::Holds => Ok(Solution::proved(player, circuit, engine)),
        Verdict::Violated(_) => Err(Error::Refuted(engine)),
        Verdict::Unknown(limit) => Err(limit.into()),
    }
}

/// The smallest of the model's circuits that is proved, or else one that so much work can repair.
fn consult(
    prepared: &dyn Prepared,
    model: &dyn Proposer,
    work: u64,
    seed: u64,
    budget: &Budget,
) -> Result<Solution, Error> {
    let candidates = model.propose(prepared.spec(), budget)?;
    repair(prepared, &candidates, &Effort::new(budget).slice(work), seed).map_err(|error| match error {
        Error::Limit(Limit::Work) => {
            Error::NoProposal(format!("none of its {} circuits is correct or was repaired", candidates.len()))
        }
        error => error,
    })
}

fn first_solution(search: &mut Search<'_>, options: &Options, budget: &Budget) -> Result<Solution, Error> {
    let prepared = search.prepared();
    let size_matters = options.wanted() == Wanted::Smallest;
    let work = if size_matters { FIRST_SEARCH.0 } else { FIRST_SEARCH.0 / 10 };
    let brief = budget.portion(0.1).with_time(FIRST_SEARCH.1).with_memory(budget.memory().min(FIRST_SEARCH_MEMORY));
    let effort = Effort::new(&brief).slice(work);
    turn(if size_matters { search.run(&effort) } else { search.decide(&effort) })?;
    if let Some(best) = search.best().cloned() {
        if !best.smallest && size_matters {
            let opinion = play(prepared, true, &budget.portion(0.3).with_time(SECOND_OPINION));
            turn(opinion.map(|solution| search.offer(solution)))?;
        }
        return Ok(search.best().cloned().unwrap_or(best));
    }

    let search_memory = budget.memory() / 8;
    let game_budget = |budget: Budget| budget.clone().with_memory(budget.memory() - search_memory);
    let searching = |budget: Budget| Effort::new(&budget.with_memory(search_memory));
    let mut turn_time = FIRST_GAME;
    loop {
        // The game engine starts afresh in each turn, so the last is made long.
        if budget.remaining().is_some_and(|time| time / 8 < turn_time) {
            turn_time = Duration::MAX;
        }
        let played = if options.threads.get() == 1 {
            let playing = game_budget(budget.portion(GAME_SHARE).with_time(turn_time));
            play_then_prove(
                prepared,
                options.wanted(),
                &playing,
                options.verify.then_some(&game_budget(budget.child())),
            )
        } else {
            let (playing, waiting) = (game_budget(budget.child()), budget.child());
            thread::scope(|scope| {
                let game = scope.spawn(|| {
                    let played =
                        play_then_prove(prepared, options.wanted(), &playing, options.verify.then_some(&playing));
                    waiting.cancel();
                    played
                });
                if search.decide(&searching(waiting.clone())).is_ok() {
                    playing.cancel();
                }
                game.join().unwrap_or_else(|panic| resume_unwind(panic))
            })
        };
        let limit = match played {
            Ok(solution) => {
                search.offer(solution);
                Limit::Cancelled
            }
            Err(Error::Limit(limit)) => limit,
            Err(error) => return Err(error),
        };
        let time = if limit == Limit::Time { turn_time / 4 } else { LAST_SEARCH };
        match search.decide(&searching(budget.child().with_time(time))) {
            Err(Error::Limit(_)) if limit == Limit::Time && budget.check().is_ok() => {
                turn_time = turn_time.saturating_mul(4)
            }
            Err(Error::Limit(_)) => return Err(limit.into()),
            outcome => return outcome,
        }
    }
}

/// Each thread takes a random walk of its own.
fn shrink_in_parallel(
    search: &mut Search<'_>,
    solution: Solution,
    options: &Options,
    budget: &Budget,
) -> Result<Solution, Error> {
    let by_size = SHRINK_TIME.0.saturating_mul(solution.circuit.size() as u32).min(SHRINK_TIME.1);
    let time = options.shrink.unwrap_or(by_size);
    if solution.smallest || time.is_zero() {
        return Ok(solution);
    }
    if let Some(interim) = &options.interim {
        // The caller may have stopped listening.
        let _ = interim.send(solution.clone());
    }
    tracing::debug!(size = solution.circuit.size(), engine = %solution.engine, "shrinking");
    let (prepared, threads) = (search.prepared(), options.threads.get());
    let budget = budget.portion(0.9).with_time(time).with_memory(budget.memory() / threads);
    let descend = |search: &mut Search<'_>, walk: usize| {
        let outcome = shrink(search, solution.clone(), &Effort::new(&budget), options.seed.wrapping_add(walk as u64));
        budget.cancel();
        outcome
    };
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).map(|walk| scope.spawn(move || descend(&mut Search::new(prepared), walk))).collect();
        let mut best = descend(search, 0)?;
        for other in others {
            let other = other.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            if (other.circuit.size(), !other.smallest) < (best.circuit.size(), !best.smallest) {
                best = other;
            }
        }
        Ok(best)
    })
}
