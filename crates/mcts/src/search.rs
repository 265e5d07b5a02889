//! The four phases: big step, rollout, expansion and backpropagation.
//!
//! A rollout descends by `uct(p, c) = W(c) / N(c) + γ · π(p, c) · sqrt(log N(p) / N(c))` to an unvisited child, whose
//! value comes from the guide: there is no random playout.
//!
//! Big steps commit to the most visited child, so that later rollouts start deeper in the tree.
//!
//! Invariant: a node is closed exactly when it is final or all its children are closed. Rollouts avoid closed nodes,
//! so no final state is judged twice and a finite tree is exhausted.
//!
//! Source: Parsert and Polgreen, "Reinforcement Learning and Data-Generation for Syntax-Guided Synthesis", 2024,
//! <https://arxiv.org/abs/2307.09564>.

use latchwork_budget::{Budget, Limit};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::{Estimate, Guide, Outcome, Settings, Status, Tree};

/// Reading the clock costs as much as a cheap rollout.
const ROLLOUTS_PER_POLL: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Not judged yet.
    Fresh,
    /// Waiting in the current batch.
    Pending,
    /// Valued, but without children yet.
    Leaf,
    Expanded,
    Closed,
}

#[derive(Clone, Copy, Debug)]
struct Node<A> {
    /// `None` at the root.
    action: Option<A>,
    prior: f32,
    total: f32,
    visits: u32,
    /// The children are contiguous and sorted by falling prior, so the unvisited ones come last.
    first: u32,
    children: u32,
    /// The position of its state in `Search::states`, once it is known to be open.
    state: u32,
    phase: Phase,
}

impl<A> Node<A> {
    fn new(action: Option<A>, prior: f32) -> Self {
        Self { action, prior, total: 0.0, visits: 0, first: 0, children: 0, state: 0, phase: Phase::Fresh }
    }

    fn children(&self) -> std::ops::Range<usize> {
        self.first as usize..(self.first + self.children) as usize
    }
}

/// Where a rollout ended.
enum Landing<S> {
    Leaf(S),
    Won(S),
    Closed,
    /// Everything below is waiting for the guide.
    Blocked,
}

/// A search in progress: the visited part of one tree.
pub struct Search<T: Tree> {
    settings: Settings,
    nodes: Vec<Node<T::Action>>,
    states: Vec<T::State>,
    /// The root, then the nodes chosen by big steps.
    committed: Vec<usize>,
    since_big_step: u32,
    /// The visits that the children of the last committed node had when it became the last.
    earlier_visits: Vec<u32>,
    rollouts: u64,
    rng: ChaCha8Rng,
    actions: Vec<T::Action>,
    priors: Vec<f32>,
}

impl<T: Tree> Search<T> {
    /// A search that has seen nothing.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            nodes: vec![Node::new(None, 1.0)],
            states: Vec::new(),
            committed: vec![0],
            since_big_step: 0,
            earlier_visits: Vec::new(),
            rollouts: 0,
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            actions: Vec::new(),
            priors: Vec::new(),
        }
    }

    /// The rollouts made so far.
    pub fn rollouts(&self) -> u64 {
        self.rollouts
    }

    /// The actions that big steps have committed to.
    pub fn committed(&self) -> impl Iterator<Item = T::Action> {
        self.committed.iter().filter_map(|&node| self.nodes[node].action)
    }

    /// The actions at the end of `path` with their visit counts: a policy's training target. Empty if the search has
    /// not expanded that state.
    pub fn visits(&self, path: &[T::Action]) -> Vec<(T::Action, u32)>
    where
        T::Action: PartialEq,
    {
        let child = |node: usize, &action| self.nodes[node].children().find(|&c| self.nodes[c].action == Some(action));
        let children = path.iter().try_fold(0, child).map_or(0..0, |node| self.nodes[node].children());
        self.nodes[children].iter().filter_map(|child| Some((child.action?, child.visits))).collect()
    }

    /// Searches until a state wins, the tree is exhausted or a limit is reached. Pass the same tree every time.
    ///
    /// After an error, the states that were being judged or valued are tried again.
    pub fn run(
        &mut self,
        tree: &mut T,
        guide: &mut impl Guide<T>,
        budget: &Budget,
    ) -> Result<Outcome<T::State, T::Action>, T::Error> {
        let batch = self.settings.batch.max(1);
        let end = self.rollouts.saturating_add(self.settings.max_rollouts);
        let capacity = (budget.memory() / 2 / size_of::<(Node<T::Action>, T::State)>()).min(u32::MAX as usize / 2);
        let mut next_poll = self.rollouts;
        let mut paths = vec![Vec::new(); batch];
        let mut states = Vec::new();
        let mut estimates = Vec::new();
        loop {
            if self.nodes[0].phase == Phase::Closed {
                return Ok(Outcome::Exhausted);
            } else if self.rollouts >= end {
                return Ok(Outcome::Stopped(Limit::Work));
            } else if self.nodes.len() > capacity {
                return Ok(Outcome::Stopped(Limit::Memory));
            } else if self.rollouts >= next_poll {
                next_poll = self.rollouts + ROLLOUTS_PER_POLL;
                if let Err(limit) = budget.check() {
                    return Ok(Outcome::Stopped(limit));
                }
            }
            self.big_step();

            let mut last = Ok(Landing::Closed);
            states.clear();
            for _ in 0..(batch as u64).min(end - self.rollouts) {
                match self.rollout(tree, guide, &mut paths[states.len()]) {
                    Ok(Landing::Leaf(state)) => states.push(state),
                    Ok(Landing::Closed) => {}
                    other => {
                        last = other;
                        break;
                    }
                }
            }
            let leaves = states.len();
            for path in &paths[..leaves] {
                self.nodes[path[path.len() - 1]].phase = Phase::Fresh;
            }
            let last = last?;
            estimates.clear();
            if leaves > 0 {
                guide.evaluate(&states, &mut estimates)?;
            }
            for ((path, state), estimate) in paths.iter().zip(states.drain(..)).zip(&estimates) {
                self.settle(tree, state, path, estimate);
            }
            if let Landing::Won(state) = last {
                let path = paths[leaves].iter().filter_map(|&node| self.nodes[node].action).collect();
                return Ok(Outcome::Won { state, path });
            }
        }
    }

    /// The state at the end of `path`, whose other nodes are open.
    fn state_after(&self, tree: &T, path: &[usize]) -> T::State {
        let &[.., parent, node] = path else { return tree.root() };
        let mut state = self.states[self.nodes[parent].state as usize].clone();
        self.nodes[node].action.into_iter().for_each(|action| tree.play(&mut state, action));
        state
    }

    /// Backtracks from a dead end, or commits to the most visited open child when that is due.
    ///
    /// Only the visits since the last big step count. Otherwise each return to the root would repeat the same choices.
    fn big_step(&mut self) {
        let Settings { rollouts, decay, min_rollouts, big_steps, .. } = self.settings;
        let depth = self.committed.len() - 1;
        if let Some(closed) = self.committed.iter().position(|&node| self.nodes[node].phase == Phase::Closed) {
            self.committed.truncate(closed);
        } else if self.since_big_step < min_rollouts.max((rollouts as f32 * decay.powi(depth as i32)) as u32) {
            return;
        } else if depth >= big_steps as usize {
            self.committed.truncate(1);
        } else {
            let children = self.nodes[self.committed[depth]].children();
            let earlier = |child: usize| self.earlier_visits.get(child - children.start).copied().unwrap_or(0);
            let is_open = |&child: &usize| matches!(self.nodes[child].phase, Phase::Leaf | Phase::Expanded);
            let best =
                children.clone().rev().filter(is_open).max_by_key(|&child| self.nodes[child].visits - earlier(child));
            self.committed.extend(best);
        }
        let children = self.committed.last().map_or(0..0, |&node| self.nodes[node].children());
        self.earlier_visits.clear();
        self.earlier_visits.extend(self.nodes[children].iter().map(|child| child.visits));
        self.since_big_step = 0;
    }

    /// Descends to an unvisited node and judges it. The visits are counted at once and the value later, so the
    /// other rollouts of a batch see a loss here and spread out.
    fn rollout(
        &mut self,
        tree: &mut T,
        guide: &mut impl Guide<T>,
        path: &mut Vec<usize>,
    ) -> Result<Landing<T::State>, T::Error> {
        path.clone_from(&self.committed);
        let mut node = path[path.len() - 1];
        let landing = loop {
            match self.nodes[node].phase {
                Phase::Fresh => {
                    let state = self.state_after(tree, path);
                    break match tree.status(&state)? {
                        Status::Open => Landing::Leaf(state),
                        Status::Won => Landing::Won(state),
                        Status::Lost => Landing::Closed,
                        Status::Duplicate => {
                            self.rollouts += 1;
                            self.close(path);
                            return Ok(Landing::Closed);
                        }
                    };
                }
                Phase::Pending | Phase::Closed => return Ok(Landing::Blocked),
                Phase::Leaf => {
                    self.list_actions(tree, node);
                    guide.policy(&self.states[self.nodes[node].state as usize], &self.actions, &mut self.priors)?;
                    self.expand(node);
                }
                Phase::Expanded if self.nodes[node].children == 0 => break Landing::Closed,
                Phase::Expanded => {
                    let Some(child) = self.select(node) else { return Ok(Landing::Blocked) };
                    node = child;
                    path.push(child);
                }
            }
        };
        self.rollouts += 1;
        self.since_big_step = self.since_big_step.saturating_add(1);
        for &node in path.iter() {
            self.nodes[node].visits = self.nodes[node].visits.saturating_add(1);
        }
        match landing {
            Landing::Leaf(_) => self.nodes[node].phase = Phase::Pending,
            _ => self.close(path),
        }
        if let Landing::Won(_) = landing {
            self.backpropagate(path, 1.0);
        }
        Ok(landing)
    }

    /// The child with the best UCT score among those that a rollout may enter.
    fn select(&self, parent: usize) -> Option<usize> {
        let parent = &self.nodes[parent];
        // With one visit the logarithm would be 0, and the policy would have no say.
        let scale = self.settings.exploration * (parent.visits.max(2) as f32).ln().sqrt();
        let mut best: Option<(usize, f32)> = None;
        for (index, child) in parent.children().zip(&self.nodes[parent.children()]) {
            if matches!(child.phase, Phase::Closed | Phase::Pending) {
                continue;
            }
            let score = match child.visits as f32 {
                0.0 => self.settings.first_play + scale * child.prior,
                visits => (child.total + scale * child.prior * visits.sqrt()) / visits,
            };
            if best.is_none_or(|(_, best)| score > best) {
                best = Some((index, score));
            }
            if child.visits == 0 {
                break;
            }
        }
        best.map(|(index, _)| index)
    }

    fn list_actions(&mut self, tree: &T, node: usize) {
        self.actions.clear();
        tree.actions(&self.states[self.nodes[node].state as usize], &mut self.actions);
        self.priors.clear();
        self.priors.resize(self.actions.len(), 1.0);
    }

    /// Gives `node` the listed actions as children.
    fn expand(&mut self, node: usize) {
        let first = self.nodes.len();
        self.nodes.extend(self.actions.iter().zip(&self.priors).map(|(&a, &prior)| Node::new(Some(a), prior)));
        self.nodes[first..].shuffle(&mut self.rng);
        self.nodes[first..].sort_by(|a, b| b.prior.total_cmp(&a.prior));
        let node = &mut self.nodes[node];
        (node.first, node.children, node.phase) = (first as u32, self.actions.len() as u32, Phase::Expanded);
    }

    /// Records the guide's estimate of the leaf at the end of `path`.
    fn settle(&mut self, tree: &T, state: T::State, path: &[usize], estimate: &Estimate) {
        let leaf = path[path.len() - 1];
        (self.nodes[leaf].phase, self.nodes[leaf].state) = (Phase::Leaf, self.states.len() as u32);
        self.states.push(state);
        if let Some(policy) = &estimate.policy {
            self.list_actions(tree, leaf);
            self.priors.iter_mut().zip(policy).for_each(|(prior, &given)| *prior = given);
            self.expand(leaf);
        }
        self.backpropagate(path, estimate.value);
    }

    fn backpropagate(&mut self, path: &[usize], value: f32) {
        path.iter().for_each(|&node| self.nodes[node].total += value);
    }

    /// Closes the end of `path`, and every ancestor that is left without an open child.
    fn close(&mut self, path: &[usize]) {
        for &node in path.iter().rev() {
            if self.nodes[self.nodes[node].children()].iter().any(|child| child.phase != Phase::Closed) {
                break;
            }
            self.nodes[node].phase = Phase::Closed;
        }
    }
}
