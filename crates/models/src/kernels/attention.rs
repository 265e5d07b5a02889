//! Scaled dot-product attention over packed rows (Vaswani et al., "Attention is all you need"), with a learned bias
//! and a learned value for each relation between a query and a key (Shaw et al., "Self-attention with relative position
//! representations").
//!
//! Invariant: a query meets only the keys of its own group, so no work is spent on padding. A row of `pairs` is a
//! key followed by its value.

use std::cell::OnceCell;
use std::ops::Range;

use candle_core::{Device, Tensor};

use super::matmul::{Matrix, add_product};
use super::padding::{Padded, padded};
use super::rows::{LANES, add_scaled, dot, softmax};
use super::vectorised;
use crate::Config;

/// Which queries attend to which keys, and how each such pair is related.
pub struct Pattern {
    pub width: usize,
    pub heads: usize,
    /// The kinds of relation.
    pub kinds: usize,
    /// Rows of queries, each with its keys. They cover the queries in order.
    pub groups: Vec<(Range<usize>, Range<usize>)>,
    /// If this is not empty, a group's range of keys indexes it to give their rows. Beams share their past this way.
    pub paths: Vec<usize>,
    /// The index tensors for the composed form, which all layers share.
    padded: OnceCell<Padded>,
    /// The same for a GPU.
    #[cfg(feature = "cuda")]
    pub uploaded: OnceCell<crate::cuda::Indices>,
    /// The relations of all queries to their keys.
    pub relations: Vec<u8>,
    /// Where each query's relations begin, and where the last one's end.
    pub starts: Vec<usize>,
}

/// One head of one group.
struct Head {
    queries: Range<usize>,
    keys: Range<usize>,
    index: usize,
    width: usize,
    size: usize,
}

impl Head {
    fn query_start(&self) -> usize {
        self.queries.start * self.width + self.index * self.size
    }

    fn key_start(&self) -> usize {
        self.keys.start * 2 * self.width + self.index * self.size
    }

    fn value_start(&self) -> usize {
        self.key_start() + self.width
    }

    /// The length of a row of scores, with its padding.
    fn stride(&self) -> usize {
        self.keys.len().next_multiple_of(LANES)
    }

    fn area(&self) -> usize {
        self.queries.len() * self.stride()
    }

    fn queries<'a>(&self, rows: &'a [f32]) -> Matrix<'a> {
        Matrix::strided(&rows[self.query_start()..], self.queries.len(), self.size, self.width)
    }

    fn keys_and_values<'a>(&self, pairs: &'a [f32]) -> [Matrix<'a>; 2] {
        [self.key_start(), self.value_start()]
            .map(|start| Matrix::strided(&pairs[start..], self.keys.len(), self.size, 2 * self.width))
    }

    fn scores<'a>(&self, scores: &'a [f32]) -> Matrix<'a> {
        Matrix::strided(scores, self.queries.len(), self.keys.len(), self.stride())
    }
}

/// The weights of relations, or their gradients.
#[derive(Clone, Copy)]
pub struct Tables<T> {
    /// A bias for each head and relation.
    pub biases: T,
    /// A value vector for each relation, or nothing if the model has none.
    pub values: T,
}

/// What the backward pass needs.
pub struct Attended {
    probabilities: Vec<f32>,
    /// For each query and head, the probability of each relation. Empty if relations have no values.
    masses: Vec<f32>,
}

impl Pattern {
    pub fn new(config: &Config, kinds: u8) -> Self {
        let (width, heads, kinds) = (config.architecture.width, config.architecture.heads, kinds.into());
        let (groups, paths, padded, relations) = Default::default();
        Self {
            width,
            heads,
            kinds,
            groups,
            paths,
            padded,
            #[cfg(feature = "cuda")]
            uploaded: OnceCell::new(),
            relations,
            starts: vec![0],
        }
    }

    /// Adds a group of queries from the row `first` on. Each sees as many of the keys as it has relations.
    pub fn push<'a>(&mut self, first: usize, keys: Range<usize>, relations: impl Iterator<Item = &'a [u8]>) {
        for row in relations {
            self.relations.extend_from_slice(row);
            self.starts.push(self.relations.len());
        }
        self.groups.push((first..self.starts.len() - 1, keys));
    }

    #[inline(always)]
    pub fn relations(&self, query: usize) -> &[u8] {
        &self.relations[self.starts[query]..self.starts[query + 1]]
    }

    /// The pattern as index tensors for the composed form. They are made on first use.
    pub fn padded(&self, device: &Device) -> candle_core::Result<&Padded> {
        if let Some(padded) = self.padded.get() {
            return Ok(padded);
        }
        let queries: Vec<Vec<_>> = self.groups.iter().map(|(queries, _)| queries.clone().collect()).collect();
        let row = |key| self.paths.get(key).copied().unwrap_or(key);
        let keys: Vec<Vec<_>> = self.groups.iter().map(|(_, keys)| keys.clone().map(row).collect()).collect();
        let most = queries.iter().map(Vec::len).max().unwrap_or(0);
        let (mut relations, mut places) = (vec![Vec::new(); most * queries.len()], Vec::new());
        for (first, queries) in (0..).step_by(most).zip(&queries) {
            for (place, &query) in (first..).zip(queries) {
                relations[place].extend(self.relations(query).iter().map(|&relation| usize::from(relation)));
                places.push(place as u32);
            }
        }
        let padded = Padded {
            queries: padded(&queries, 0, device)?,
            keys: padded(&keys, 0, device)?,
            relations: padded(&relations, self.kinds, device)?,
            places: Tensor::new(places, device)?,
        };
        Ok(self.padded.get_or_init(|| padded))
    }

    /// Where the biases of relations begin in the weights of an attention block, and where their values do.
    pub fn table_starts(&self) -> [usize; 2] {
        [0, self.heads * self.kinds].map(|biases| 4 * self.width * self.width + biases)
    }

    /// What scores are multiplied by.
    pub fn scale(&self) -> f32 {
        ((self.width / self.heads) as f32).sqrt().recip()
    }

    fn each_head(&self) -> impl Iterator<Item = Head> {
        let (width, size) = (self.width, self.width / self.heads);
        self.groups.iter().flat_map(move |(queries, keys)| {
            (0..self.heads).map(move |index| Head { queries: queries.clone(), keys: keys.clone(), index, width, size })
        })
    }

    /// For each head: where its part of a row begins, its masses, and the values of its relations.
    fn by_relation<'a>(&self, masses: &'a [f32], values: &'a [f32]) -> Vec<(usize, Matrix<'a>, Matrix<'a>)> {
        let (size, stride) = (self.width / self.heads, self.heads * self.kinds);
        let of_head = |head| {
            let masses = Matrix::strided(&masses[head * self.kinds..], masses.len() / stride, self.kinds, stride);
            (head * size, masses, Matrix::strided(&values[head * size..], self.kinds, size, self.width))
        };
        (0..if values.is_empty() { 0 } else { self.heads }).map(of_head).collect()
    }

    /// The mixed values of each query.
    pub fn forward(&self, queries: &[f32], pairs: &[f32], tables: Tables<&[f32]>) -> (Vec<f32>, Attended) {
        let mut mixed = vec![0.; queries.len()];
        let mut probabilities = vec![0.; self.each_head().map(|head| head.area()).sum()];
        let valued = usize::from(!tables.values.is_empty());
        let (mut masses, mut start) = (vec![0.; valued * queries.len() / self.width * self.heads * self.kinds], 0);
        for head in self.each_head() {
            let scores = &mut probabilities[start..][..head.area()];
            if self.paths.is_empty() {
                let [keys, values] = head.keys_and_values(pairs);
                add_product(scores, head.stride(), head.queries(queries), keys.t());
                self.weigh(&head, scores, tables.biases, &mut masses);
                add_product(&mut mixed[head.query_start()..], head.width, head.scores(scores), values);
            } else {
                let (path, query) = (&self.paths[head.keys.clone()], &queries[head.query_start()..][..head.size]);
                let key = |row: usize| &pairs[2 * head.width * row + head.index * head.size..];
                vectorised(
                    #[inline(always)]
                    || {
                        for (score, &row) in scores.iter_mut().zip(path) {
                            *score = dot(query, &key(row)[..head.size]);
                        }
                        self.weigh(&head, scores, tables.biases, &mut masses);
                        for (&probability, &row) in scores.iter().zip(path) {
                            let mixed = &mut mixed[head.query_start()..][..head.size];
                            add_scaled(mixed, probability, &key(row)[head.width..]);
                        }
                    },
                );
            }
            start += head.area();
        }
        for (column, masses, values) in self.by_relation(&masses, tables.values) {
            add_product(&mut mixed[column..], self.width, masses, values);
        }
        (mixed, Attended { probabilities, masses })
    }

    /// Turns products into probabilities, and adds those to the masses of their relations.
    #[inline(always)]
    fn weigh(&self, head: &Head, scores: &mut [f32], biases: &[f32], masses: &mut [f32]) {
        let (scale, biases) = (self.scale(), &biases[head.index * self.kinds..][..self.kinds]);
        vectorised(
            #[inline(always)]
            || {
                for (query, row) in head.queries.clone().zip(scores.chunks_exact_mut(head.stride())) {
                    let relations = self.relations(query);
                    let (visible, hidden) = row.split_at_mut(relations.len());
                    for (score, &relation) in visible.iter_mut().zip(relations) {
                        *score = *score * scale + biases[usize::from(relation)];
                    }
                    hidden.fill(f32::NEG_INFINITY);
                    softmax(row);
                    if !masses.is_empty() {
                        add_by_relation(&mut masses[(query * self.heads + head.index) * self.kinds..], row, relations);
                    }
                }
            },
        );
    }

    /// The gradients of queries and pairs, from that of the mixed values. Those of the tables are added to `sums`.
    pub fn backward(
        &self,
        [queries, pairs, d_mixed]: [&[f32]; 3],
        Attended { probabilities, masses }: &Attended,
        tables: Tables<&[f32]>,
        sums: Tables<&mut [f32]>,
    ) -> [Vec<f32>; 2] {
        let (mut d_queries, mut d_pairs) = (vec![0.; queries.len()], vec![0.; pairs.len()]);
        let (mut d_masses, size) = (vec![0.; masses.len()], self.width / self.heads);
        for (head, (column, masses, values)) in self.by_relation(masses, tables.values).into_iter().enumerate() {
            let d_mixed = Matrix::strided(&d_mixed[column..], queries.len() / self.width, size, self.width);
            add_product(&mut sums.values[column..], self.width, masses.t(), d_mixed);
            add_product(&mut d_masses[head * self.kinds..], self.heads * self.kinds, d_mixed, values.t());
        }
        let (mut d_scores, mut start, scale) = (Vec::new(), 0, self.scale());
        for head in self.each_head() {
            let (probabilities, stride) = (&probabilities[start..][..head.area()], head.stride());
            let ([keys, values], d_mixed) = (head.keys_and_values(pairs), head.queries(d_mixed));
            d_scores.clear();
            d_scores.resize(head.area(), 0.);
            add_product(&mut d_scores, stride, d_mixed, values.t());
            vectorised(
                #[inline(always)]
                || {
                    let rows = d_scores.chunks_exact_mut(stride).zip(probabilities.chunks_exact(stride));
                    for (query, (row, probabilities)) in head.queries.clone().zip(rows) {
                        let relations = self.relations(query);
                        if !d_masses.is_empty() {
                            let d_masses = &d_masses[(query * self.heads + head.index) * self.kinds..];
                            for (gradient, &relation) in row.iter_mut().zip(relations) {
                                *gradient += d_masses[usize::from(relation)];
                            }
                        }
                        let mean = dot(row, probabilities);
                        for (gradient, probability) in row.iter_mut().zip(probabilities) {
                            *gradient = (*gradient - mean) * probability;
                        }
                        add_by_relation(&mut sums.biases[head.index * self.kinds..], row, relations);
                        row.iter_mut().for_each(|gradient| *gradient *= scale);
                    }
                },
            );
            let d_scores = head.scores(&d_scores);
            add_product(&mut d_queries[head.query_start()..], head.width, d_scores, keys);
            add_product(&mut d_pairs[head.key_start()..], 2 * head.width, d_scores.t(), head.queries(queries));
            add_product(&mut d_pairs[head.value_start()..], 2 * head.width, head.scores(probabilities).t(), d_mixed);
            start += head.area();
        }
        [d_queries, d_pairs]
    }
}

#[inline(always)]
fn add_by_relation(sums: &mut [f32], terms: &[f32], relations: &[u8]) {
    for (term, &relation) in terms.iter().zip(relations) {
        sums[usize::from(relation)] += term;
    }
}
