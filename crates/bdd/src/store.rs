//! The nodes, their unique tables, the computed table and garbage collection.
//!
//! Invariant: no two nodes are equal, no node has equal children, and no high edge is complemented, so equal
//! functions have equal edges (Brace, Rudell and Bryant, "Efficient implementation of a BDD package", 1990).
//! Nodes are freed and moved only between operations, when `handles` names every root.

use std::cell::RefCell;

use latchwork_budget::{Budget, Limit, with_stack};

/// A node's index, shifted left over a complement bit.
pub(crate) type Edge = u32;
pub(crate) const TRUE: Edge = 0;
pub(crate) const FALSE: Edge = 1;

/// The variable of the terminal and of freed nodes. Its level is below all others.
pub(crate) const NO_VARIABLE: u32 = 0;
/// Ends a bucket's chain. It is the index of the terminal, which is in no chain.
pub(crate) const END: u32 = 0;

/// A node with its handle count, its share of the tables, and room for the vectors to double.
const BYTES_PER_NODE: usize = 64;
/// The numbers of nodes at which garbage is first collected, and at which the variables are first sifted.
const FIRST_COLLECTION: usize = 1 << 12;
const FIRST_SIFT: usize = 1 << 11;
/// From this many nodes on, a sifting pass that gains nothing is a large loss of time.
const COSTLY_SIFT: usize = 30_000;
/// Sifting may always visit this many nodes in all, and one more for each step of other work.
const FREE_SIFTING: u64 = 300_000;
const CACHE_SLOTS: std::ops::RangeInclusive<usize> = 1 << 8..=1 << 21;
const STEPS_PER_POLL: u64 = 1 << 11;
/// The recursive steps that count as one unit of the budget's work.
const STEPS_PER_UNIT: u64 = 32;
/// The stack for one recursive step of an unoptimised build.
const BYTES_PER_STEP: usize = 1 << 10;
/// The recursion that an operation is first given: half of a spawned thread's stack.
const FIRST_DEPTH: usize = 1000;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub variable: u32,
    pub low: Edge,
    pub high: Edge,
    /// The next node in the same bucket, or in the free list.
    pub next: u32,
}

/// The unique table of one variable.
pub(crate) struct UniqueTable {
    pub buckets: Vec<u32>,
    pub len: usize,
}

impl UniqueTable {
    fn new() -> Self {
        Self { buckets: vec![END; 4], len: 0 }
    }

    #[inline]
    pub fn bucket(&self, low: Edge, high: Edge) -> usize {
        mix(low, high, 0) & (self.buckets.len() - 1)
    }
}

/// An operation's two edges, and its third edge or else its tag. The zero key is never looked up.
pub(crate) type Key = [u32; 3];
/// A third field of a key with this value or a higher one is a tag, and no edge.
pub(crate) const FIRST_TAG: u32 = 1 << 31;

/// Why an operation unwinds.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    Limit(Limit),
    /// It made so many nodes that it should start again after a collection.
    TooManyNodes,
    /// It should start again with more stack.
    TooDeep,
}

pub(crate) struct Store {
    pub nodes: Vec<Node>,
    /// How many handles point at each node.
    pub handles: Vec<u32>,
    pub tables: Vec<UniqueTable>,
    pub level_of: Vec<u32>,
    pub variable_at: Vec<u32>,
    /// Neighbours of one group stay neighbours.
    pub group_of: Vec<u32>,
    /// The nodes in the unique tables, garbage included.
    pub used: usize,
    /// What an unwinding operation had finished: sifting must see it to find an order that suits the operation.
    pub partial: Vec<Edge>,
    /// The nodes that a walk has met. None between walks.
    pub seen: RefCell<Vec<bool>>,
    pub budget: Budget,
    /// The recursive steps so far.
    pub work: u64,
    /// The nodes that sifting has visited so far.
    pub sift_work: u64,
    pub reordering: bool,
    pub substitutions: u32,
    /// The recursive steps that the stack still has room for.
    headroom: usize,
    free: u32,
    cache: Vec<(Key, Edge)>,
    /// The recursive steps before the present operation.
    work_before: u64,
    next_poll: u64,
    /// The units of work that the budget has been charged.
    charged: u64,
    next_collection: usize,
    next_sift: usize,
    /// The work that sifting may do beyond its share.
    sift_credit: u64,
    /// The number of nodes at which the present operation stops with [`Stop::TooManyNodes`].
    node_limit: usize,
}

#[inline]
fn mix(a: u32, b: u32, c: u32) -> usize {
    let sum = (u64::from(a) << 32 | u64::from(b)).wrapping_add(u64::from(c).wrapping_mul(0xD6E8_FEB8_6659_FD93));
    ((sum ^ sum >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

#[inline]
pub(crate) fn index(edge: Edge) -> usize {
    (edge >> 1) as usize
}

impl Store {
    pub fn new(budget: &Budget) -> Self {
        Self {
            nodes: vec![Node { variable: NO_VARIABLE, low: TRUE, high: TRUE, next: END }],
            handles: vec![1],
            tables: vec![UniqueTable::new()],
            level_of: vec![u32::MAX],
            variable_at: Vec::new(),
            group_of: vec![NO_VARIABLE],
            used: 0,
            partial: Vec::new(),
            seen: RefCell::default(),
            budget: budget.clone(),
            work: 0,
            sift_work: 0,
            reordering: true,
            substitutions: 0,
            headroom: 0,
            charged: 0,
            free: END,
            cache: vec![([0; 3], TRUE); *CACHE_SLOTS.start()],
            work_before: 0,
            next_poll: 0,
            next_collection: FIRST_COLLECTION,
            next_sift: FIRST_SIFT,
            sift_credit: FREE_SIFTING,
            node_limit: usize::MAX,
        }
    }

    pub fn add_variable(&mut self, level: usize) -> u32 {
        let variable = self.tables.len() as u32;
        self.tables.push(UniqueTable::new());
        self.level_of.push(0);
        self.group_of.push(variable);
        self.variable_at.insert(level, variable);
        for (level, &moved) in self.variable_at.iter().enumerate().skip(level) {
            self.level_of[moved as usize] = level as u32;
        }
        variable
    }

    #[inline]
    pub fn level(&self, edge: Edge) -> u32 {
        self.level_of[self.nodes[index(edge)].variable as usize]
    }

    /// The low and high cofactor by the top variable.
    #[inline]
    pub fn children(&self, edge: Edge) -> (Edge, Edge) {
        let node = &self.nodes[index(edge)];
        (node.low ^ edge & 1, node.high ^ edge & 1)
    }

    /// The cofactors by the variable at `level`, which is not below the top one.
    #[inline]
    pub fn split(&self, edge: Edge, level: u32) -> (Edge, Edge) {
        if self.level(edge) == level { self.children(edge) } else { (edge, edge) }
    }

    /// The one edge for `variable ? high : low`.
    #[inline]
    pub fn node(&mut self, variable: u32, low: Edge, high: Edge) -> Edge {
        if low == high {
            return low;
        }
        let sign = high & 1;
        let (low, high) = (low ^ sign, high ^ sign);
        let table = &self.tables[variable as usize];
        let mut at = table.buckets[table.bucket(low, high)];
        while at != END {
            let node = &self.nodes[at as usize];
            if node.low == low && node.high == high {
                return at << 1 | sign;
            }
            at = node.next;
        }
        let node = Node { variable, low, high, next: END };
        if self.free == END {
            at = self.nodes.len() as u32;
            self.nodes.push(node);
            self.handles.push(0);
        } else {
            at = self.free;
            self.free = std::mem::replace(&mut self.nodes[at as usize], node).next;
        }
        self.used += 1;
        self.link(at);
        at << 1 | sign
    }

    /// Enters a node in its variable's table.
    #[inline]
    pub fn link(&mut self, at: u32) {
        let Node { variable, low, high, .. } = self.nodes[at as usize];
        let table = &self.tables[variable as usize];
        if table.len >= table.buckets.len() {
            self.rehash(variable, table.buckets.len() * 2);
        }
        let table = &mut self.tables[variable as usize];
        let bucket = table.bucket(low, high);
        self.nodes[at as usize].next = std::mem::replace(&mut table.buckets[bucket], at);
        table.len += 1;
    }

    pub fn rehash(&mut self, variable: u32, buckets: usize) {
        let table = &mut self.tables[variable as usize];
        for mut at in std::mem::replace(&mut table.buckets, vec![END; buckets]) {
            while at != END {
                let node = &mut self.nodes[at as usize];
                let bucket = table.bucket(node.low, node.high);
                at = std::mem::replace(&mut node.next, std::mem::replace(&mut table.buckets[bucket], at));
            }
        }
    }

    /// Puts a node that is in no table on the free list.
    pub fn release(&mut self, at: u32) {
        let node = &mut self.nodes[at as usize];
        node.variable = NO_VARIABLE;
        node.next = std::mem::replace(&mut self.free, at);
    }

    #[inline]
    fn slot(&self, [a, b, c]: Key) -> usize {
        mix(a, b, c) & (self.cache.len() - 1)
    }

    #[inline]
    pub fn cached(&self, key: Key) -> Option<Edge> {
        let (found, result) = self.cache[self.slot(key)];
        (found == key).then_some(result)
    }

    /// Starts a recursive step that missed the cache.
    #[inline]
    pub fn enter(&mut self) -> Result<(), Stop> {
        self.work += 1;
        self.headroom -= 1;
        if self.work >= self.next_poll || self.headroom == 0 { self.poll() } else { Ok(()) }
    }

    /// Ends the step, and remembers its result.
    #[inline]
    pub fn leave(&mut self, key: Key, result: Edge) -> Edge {
        self.headroom += 1;
        let slot = self.slot(key);
        self.cache[slot] = (key, result);
        result
    }

    /// Charges the old budget for the steps so far, and returns it. The next step looks at the new one.
    pub fn replace_budget(&mut self, budget: Budget) -> Budget {
        // Whoever goes on with the old budget finds out if it is spent.
        let _ = self.charge();
        self.next_poll = 0;
        std::mem::replace(&mut self.budget, budget)
    }

    /// Charges the budget for the steps and the sifting since the last time.
    pub fn charge(&mut self) -> Result<(), Limit> {
        let total = (self.work + self.sift_work) / STEPS_PER_UNIT;
        self.budget.spend(total - std::mem::replace(&mut self.charged, total))
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Stop> {
        self.charge().map_err(Stop::Limit)?;
        if self.headroom == 0 {
            return Err(Stop::TooDeep);
        } else if self.used > self.node_limit {
            return Err(Stop::TooManyNodes);
        }
        // A cache that is too small for an operation makes it exponential, however few nodes it builds.
        // One that is too large is slow too, because most lookups then miss the processor's own caches.
        let own_steps = (self.work - self.work_before) as usize;
        let wanted = (self.nodes.len() / 2).max(own_steps / 8).min(*CACHE_SLOTS.end()).min(self.capacity());
        if wanted > self.cache.len() {
            for (key, result) in std::mem::replace(&mut self.cache, vec![([0; 3], TRUE); wanted.next_power_of_two()]) {
                let slot = self.slot(key);
                self.cache[slot] = (key, result);
            }
        }
        self.next_poll = self.work + STEPS_PER_POLL.min(self.cache.len() as u64);
        Ok(())
    }

    /// The nodes that the budget has memory for, and that an edge can name without looking like a tag.
    pub fn capacity(&self) -> usize {
        (self.budget.memory() / BYTES_PER_NODE).min(FIRST_TAG as usize / 4)
    }

    /// The bytes that are in use, roughly.
    pub fn memory(&self) -> usize {
        (self.nodes.len() + self.tables.len()) * BYTES_PER_NODE + size_of_val(&self.cache[..])
    }

    /// Runs an operation whose operands all have handles, again whenever it runs out of room.
    pub fn run(&mut self, operation: impl Fn(&mut Self) -> Result<Edge, Stop>) -> Result<Edge, Limit> {
        if self.used > self.next_collection {
            self.collect_and_sift()?;
        }
        let (mut room, mut depth) = (2 * self.next_collection, FIRST_DEPTH);
        let mut at_capacity = false;
        self.work_before = self.work;
        loop {
            self.headroom = depth;
            self.node_limit = if self.reordering { self.used + room } else { usize::MAX }.min(self.capacity());
            // Even an operation that the cache answers counts as a step, so that loops of them meet the limits.
            match with_stack(depth * BYTES_PER_STEP, || self.enter().and_then(|()| operation(self))) {
                Ok(edge) => return Ok(edge),
                Err(Stop::TooManyNodes) if !at_capacity => {
                    at_capacity = self.node_limit == self.capacity();
                    self.collect_and_sift()?;
                    room *= 4;
                }
                Err(Stop::TooDeep) if depth * BYTES_PER_STEP < self.budget.memory() / 8 => {
                    self.partial.clear();
                    depth *= 8;
                }
                Err(stop) => {
                    self.partial.clear();
                    return Err(if let Stop::Limit(limit) = stop { limit } else { Limit::Memory });
                }
            }
        }
    }

    /// Collects garbage, and sifts if what is left has doubled since the last time.
    fn collect_and_sift(&mut self) -> Result<(), Limit> {
        let partial = std::mem::take(&mut self.partial);
        partial.iter().for_each(|&edge| self.handles[index(edge)] += 1);
        self.collect();
        let due = self.reordering && self.used > self.next_sift;
        let sifted = if due { self.reorder() } else { Ok(()) };
        partial.iter().for_each(|&edge| self.handles[index(edge)] -= 1);
        let spare = (self.work / 64).min(1 << 15) as usize;
        self.next_collection = (2 * self.used).max(FIRST_COLLECTION).max(self.used + spare);
        sifted
    }

    /// Sifts a store that holds no garbage.
    pub fn reorder(&mut self) -> Result<(), Limit> {
        let before = self.used;
        let sifted = loop {
            let (size, spent) = (self.used, self.sift_work);
            let sifted = self.sift(self.sift_credit + self.work);
            if sifted.is_err() || 4 * self.used >= 3 * size {
                break sifted;
            }
            // A pass that saves a quarter raises the allowance for another, up to a few times the other work.
            self.sift_credit = (self.sift_credit + 2 * (self.sift_work - spent)).min(10 * FREE_SIFTING + 3 * self.work);
        };
        self.cache.fill(([0; 3], TRUE));
        // If sifting has hardly helped, the diagrams may grow further before the next time.
        let growth = match 20 * self.used / before.max(1) {
            ..15 => 2,
            15..19 => 4,
            19.. if self.used < COSTLY_SIFT => 4,
            19.. => 16,
        };
        self.next_sift = (growth * self.used).max(FIRST_SIFT);
        sifted
    }

    /// Frees the nodes that no handle reaches.
    pub fn collect(&mut self) {
        let mut live = vec![false; self.nodes.len()];
        let mut stack = Vec::new();
        live[0] = true;
        for root in (1..self.nodes.len()).filter(|&root| self.handles[root] > 0) {
            stack.push(root);
            while let Some(at) = stack.pop() {
                if !std::mem::replace(&mut live[at], true) {
                    stack.extend([self.nodes[at].low, self.nodes[at].high].map(index));
                }
            }
        }
        for table in &mut self.tables {
            table.buckets.fill(END);
            table.len = 0;
        }
        (self.free, self.used) = (END, 0);
        for at in (1..self.nodes.len() as u32).rev() {
            if live[at as usize] {
                self.used += 1;
                self.link(at);
            } else {
                self.release(at);
            }
        }
        for (key, result) in &mut self.cache {
            if !key.iter().chain([&*result]).all(|&field| field >= FIRST_TAG || live[index(field)]) {
                (*key, *result) = ([0; 3], TRUE);
            }
        }
    }
}
