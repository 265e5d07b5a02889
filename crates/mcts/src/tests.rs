use latchwork_budget::{Budget, Limit};

use crate::{Estimate, Guide, Outcome, Search, Settings, Status, Tree};

/// The words of one length over three letters.
struct Words {
    length: usize,
    winners: Vec<Vec<u8>>,
    judged: Vec<Vec<u8>>,
}

impl Words {
    fn new(length: usize, winners: &[&[u8]]) -> Self {
        Self { length, winners: winners.iter().map(|word| word.to_vec()).collect(), judged: Vec::new() }
    }
}

impl Tree for Words {
    type State = Vec<u8>;
    type Action = u8;
    type Error = Limit;

    fn root(&self) -> Vec<u8> {
        Vec::new()
    }

    fn actions(&self, _: &Vec<u8>, actions: &mut Vec<u8>) {
        actions.extend(0..3);
    }

    fn play(&self, state: &mut Vec<u8>, action: u8) {
        state.push(action);
    }

    fn status(&mut self, state: &Vec<u8>) -> Result<Status, Limit> {
        self.judged.push(state.clone());
        Ok(match state.len() < self.length {
            true => Status::Open,
            false if self.winners.contains(state) => Status::Won,
            false => Status::Lost,
        })
    }
}

#[derive(Default)]
struct Fixed {
    policy: Option<Vec<f32>>,
    /// Words of this letter alone are worth 1, and others 0.
    letter: Option<u8>,
    largest_batch: usize,
}

impl Guide<Words> for Fixed {
    fn evaluate(&mut self, leaves: &[Vec<u8>], estimates: &mut Vec<Estimate>) -> Result<(), Limit> {
        self.largest_batch = self.largest_batch.max(leaves.len());
        for leaf in leaves {
            let value = f32::from(leaf.iter().all(|&letter| Some(letter) == self.letter));
            estimates.push(Estimate { value, policy: self.policy.clone() });
        }
        Ok(())
    }
}

fn run(search: &mut Search<Words>, tree: &mut Words, guide: &mut Fixed) -> Outcome<Vec<u8>, u8> {
    search.run(tree, guide, &Budget::default()).unwrap()
}

#[test]
fn every_state_is_judged_once_and_every_winner_reported() {
    for batch in [1, 7] {
        let settings = Settings { batch, rollouts: 5, min_rollouts: 2, big_steps: 3, ..Settings::default() };
        let (mut search, mut guide) = (Search::new(settings), Fixed::default());
        let mut tree = Words::new(4, &[&[0, 1, 2, 0], &[2, 2, 1, 1]]);
        let mut found = Vec::new();
        while let Outcome::Won { state, path } = run(&mut search, &mut tree, &mut guide) {
            assert_eq!(state, path);
            found.push(state);
        }
        found.sort();
        assert_eq!(found, tree.winners);
        assert_eq!(run(&mut search, &mut tree, &mut guide), Outcome::Exhausted);
        assert_eq!(tree.judged.len(), 1 + 3 + 9 + 27 + 81);
        assert_eq!(guide.largest_batch > 1, batch > 1);
    }
}

#[test]
fn a_policy_or_a_value_leads_to_a_deep_winner() {
    let settings = Settings { max_rollouts: 2000, rollouts: 30, min_rollouts: 30, ..Settings::default() };
    let wins = |settings, mut guide| {
        matches!(run(&mut Search::new(settings), &mut Words::new(16, &[&[2; 16]]), &mut guide), Outcome::Won { .. })
    };
    let policy = Some(vec![0.05, 0.05, 0.9]);
    assert!(wins(Settings { first_play: 0.0, ..settings }, Fixed { policy, ..Fixed::default() }));
    assert!(wins(settings, Fixed { letter: Some(2), ..Fixed::default() }));
    assert!(!wins(settings, Fixed::default()));
}

#[test]
fn visits_follow_the_uct_rule() {
    // With equal values the rule keeps prior / sqrt(visits) level, so visits grow with the square of the prior.
    let mut search = Search::new(Settings { max_rollouts: 1401, ..Settings::default() });
    let mut guide = Fixed { policy: Some(vec![0.1, 0.2, 0.3]), ..Fixed::default() };
    assert_eq!(run(&mut search, &mut Words::new(30, &[]), &mut guide), Outcome::Stopped(Limit::Work));
    assert_eq!(search.visits(&[]).len(), 3);
    for (action, visits) in search.visits(&[]) {
        assert!(visits.abs_diff([100, 400, 900][action as usize]) <= 2, "{action}: {visits}");
    }
}

#[test]
fn a_return_to_the_root_is_followed_by_other_big_steps() {
    let settings = Settings { rollouts: 20, min_rollouts: 20, big_steps: 2, max_rollouts: 10, ..Settings::default() };
    let (mut search, mut tree, mut firsts) = (Search::new(settings), Words::new(30, &[]), Vec::new());
    for _ in 0..24 {
        run(&mut search, &mut tree, &mut Fixed::default());
        firsts.extend(search.committed().next());
    }
    assert!((0..3).all(|letter| firsts.contains(&letter)), "{firsts:?}");
}

#[test]
fn the_seed_alone_decides_the_order() {
    let order = |seed| {
        let mut tree = Words::new(4, &[]);
        run(&mut Search::new(Settings { seed, ..Settings::default() }), &mut tree, &mut Fixed::default());
        tree.judged
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}

#[test]
fn a_budget_stops_the_search() {
    let cancelled = Budget::default();
    cancelled.cancel();
    for (budget, limit) in [(cancelled, Limit::Cancelled), (Budget::default().with_memory(9999), Limit::Memory)] {
        let outcome = Search::new(Settings::default()).run(&mut Words::new(40, &[]), &mut Fixed::default(), &budget);
        assert_eq!(outcome, Ok(Outcome::Stopped(limit)));
    }
}
