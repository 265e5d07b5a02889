//! Sifting: each variable in turn tries other levels and stays at the best one (Rudell, "Dynamic variable
//! ordering for ordered binary decision diagrams", 1993).
//!
//! Invariant: a swap rewrites nodes in place, so every edge keeps its function. While sifting, `handles` also
//! counts parents, and a node is freed as soon as its count is zero; `used` is then the exact size.

use latchwork_budget::Limit;

use crate::store::{END, Edge, NO_VARIABLE, Node, Store, index};

/// Sifting may always visit this many nodes in all, and `WORK_SHARE` more for each step of other work.
const FREE_WORK: u64 = 2_000_000;
const WORK_SHARE: u64 = 4;

impl Store {
    /// The store must hold no garbage, and the cache is stale afterwards.
    pub fn sift(&mut self) -> Result<(), Limit> {
        self.count_parents(1);
        let mut variables = self.variable_at.clone();
        variables.retain(|&variable| self.tables[variable as usize].len > 1);
        variables.sort_by_key(|&variable| std::cmp::Reverse(self.tables[variable as usize].len));
        let allowance = FREE_WORK + WORK_SHARE * self.work;
        let mut moved = Vec::new();
        let outcome = variables.into_iter().try_for_each(|variable| {
            if self.sift_work < allowance { self.place(variable, &mut moved) } else { Ok(()) }
        });
        self.count_parents(-1);
        outcome
    }

    fn count_parents(&mut self, change: i32) {
        for node in self.nodes.iter().filter(|node| node.variable != NO_VARIABLE) {
            for child in [node.low, node.high].map(index) {
                self.handles[child] = self.handles[child].wrapping_add_signed(change);
            }
        }
    }

    /// Moves a variable towards the nearer end, then the other, then to the best level seen.
    fn place(&mut self, variable: u32, moved: &mut Vec<u32>) -> Result<(), Limit> {
        let (start, last) = (self.level_of[variable as usize], self.variable_at.len() as u32 - 1);
        let mut best = (self.used, start);
        for end in if start < last / 2 { [0, last] } else { [last, 0] } {
            self.move_to(variable, start, moved)?;
            while self.level_of[variable as usize] != end && self.used <= (best.0 + best.0 / 8).min(self.capacity()) {
                self.step_towards(variable, end, moved)?;
                if self.used < best.0 {
                    best = (self.used, self.level_of[variable as usize]);
                }
            }
        }
        self.move_to(variable, best.1, moved)
    }

    fn move_to(&mut self, variable: u32, level: u32, moved: &mut Vec<u32>) -> Result<(), Limit> {
        while self.level_of[variable as usize] != level {
            self.step_towards(variable, level, moved)?;
        }
        Ok(())
    }

    fn step_towards(&mut self, variable: u32, target: u32, moved: &mut Vec<u32>) -> Result<(), Limit> {
        let (level, before) = (self.level_of[variable as usize], self.sift_work);
        self.swap(if target < level { level - 1 } else { level } as usize, moved);
        if before >> 12 == self.sift_work >> 12 { Ok(()) } else { self.budget.check() }
    }

    /// Exchanges the variables at `level` and below it. `moved` is scratch space.
    fn swap(&mut self, level: usize, moved: &mut Vec<u32>) {
        let (upper, lower) = (self.variable_at[level], self.variable_at[level + 1]);
        self.variable_at.swap(level, level + 1);
        self.level_of.swap(upper as usize, lower as usize);
        self.unlink_parents(upper, lower, moved);
        self.sift_work += (1 + self.tables[upper as usize].len / 4 + 2 * moved.len()) as u64;
        for &at in moved.iter() {
            let Node { low, high, .. } = self.nodes[at as usize];
            let ((f00, f01), (f10, f11)) = (self.split(low, level as u32), self.split(high, level as u32));
            let (new_low, new_high) = (self.acquire(upper, f00, f10), self.acquire(upper, f01, f11));
            self.nodes[at as usize] = Node { variable: lower, low: new_low, high: new_high, next: END };
            self.link(at);
            self.abandon(low);
            self.abandon(high);
        }
    }

    /// Takes the nodes of `upper` that have a child of `lower` out of their table.
    fn unlink_parents(&mut self, upper: u32, lower: u32, moved: &mut Vec<u32>) {
        let table = &self.tables[upper as usize];
        if table.buckets.len() > 4 * table.len.max(2) {
            self.rehash(upper, table.len.max(2).next_power_of_two());
        }
        moved.clear();
        let table = &mut self.tables[upper as usize];
        for bucket in &mut table.buckets {
            let mut at = std::mem::replace(bucket, END);
            while at != END {
                let Node { low, high, next, .. } = self.nodes[at as usize];
                if self.nodes[index(low)].variable == lower || self.nodes[index(high)].variable == lower {
                    moved.push(at);
                } else {
                    self.nodes[at as usize].next = std::mem::replace(bucket, at);
                }
                at = next;
            }
        }
        table.len -= moved.len();
    }

    /// Finds or makes a node, and counts one more parent for it.
    fn acquire(&mut self, variable: u32, low: Edge, high: Edge) -> Edge {
        let before = self.used;
        let edge = self.node(variable, low, high);
        if self.used > before {
            self.handles[index(low)] += 1;
            self.handles[index(high)] += 1;
        }
        self.handles[index(edge)] += 1;
        edge
    }

    /// Counts one parent fewer. If the node dies its children do not: the swapped nodes have taken them over.
    fn abandon(&mut self, edge: Edge) {
        let at = index(edge);
        self.handles[at] -= 1;
        if self.handles[at] > 0 {
            return;
        }
        let Node { variable, low, high, next } = self.nodes[at];
        let table = &mut self.tables[variable as usize];
        let bucket = table.bucket(low, high);
        let mut before = table.buckets[bucket] as usize;
        if before == at {
            table.buckets[bucket] = next;
        } else {
            while self.nodes[before].next as usize != at {
                before = self.nodes[before].next as usize;
            }
            self.nodes[before].next = next;
        }
        table.len -= 1;
        self.used -= 1;
        self.handles[index(low)] -= 1;
        self.handles[index(high)] -= 1;
        self.release(at as u32);
    }
}
