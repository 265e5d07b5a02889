//! Scaled dot-product attention over packed rows (Vaswani et al., "Attention is all you need").
//!
//! Invariant: a query meets only the keys of its own group, so no work is spent on padding. A row of `pairs` is a
//! key followed by its value.

use std::ops::Range;

use super::matmul::{Matrix, add_product};
use super::rows::{LANES, add_scaled, dot, softmax};
use super::vectorised;
use crate::Architecture;
use crate::batch::Mark;

/// Who attends to whom.
pub struct Pattern {
    pub architecture: Architecture,
    /// Rows of queries, each with the rows of its keys.
    pub groups: Vec<(Range<usize>, Range<usize>)>,
    /// Whether a query is blind to the keys after its own place in the group.
    pub causal: bool,
    /// The marks of queries and keys for the first heads of every four.
    pub marks: Vec<(Vec<Mark>, Vec<Mark>)>,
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

/// What scores are multiplied by.
pub fn scale(architecture: &Architecture) -> f32 {
    ((architecture.width / architecture.heads) as f32).sqrt().recip()
}

impl Pattern {
    /// Each group of rows attends to itself.
    pub fn within(architecture: Architecture, rows: &[Range<usize>]) -> Self {
        Self::between(architecture, rows, rows)
    }

    /// Each group of queries attends to the keys at the same place in the list.
    pub fn between(architecture: Architecture, queries: &[Range<usize>], keys: &[Range<usize>]) -> Self {
        let groups = queries.iter().cloned().zip(keys.iter().cloned()).collect();
        Self { architecture, groups, causal: false, marks: Vec::new() }
    }

    /// Lets the next head of every four favour keys with the query's mark.
    pub fn focused(mut self, queries: &[Mark], keys: &[Mark]) -> Self {
        self.marks.push((queries.to_vec(), keys.to_vec()));
        self
    }

    /// The marks that a head compares.
    pub fn marks_of(&self, head: usize) -> Option<&(Vec<Mark>, Vec<Mark>)> {
        self.marks.get(head % 4)
    }

    fn heads(&self) -> impl Iterator<Item = Head> {
        let Architecture { width, heads, .. } = self.architecture;
        self.groups.iter().flat_map(move |(queries, keys)| {
            (0..heads).map(move |index| Head {
                queries: queries.clone(),
                keys: keys.clone(),
                index,
                width,
                size: width / heads,
            })
        })
    }

    /// The mixed values, and the probabilities that [`Self::backward`] needs.
    pub fn forward(&self, queries: &[f32], pairs: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let mut mixed = vec![0.; queries.len()];
        let mut probabilities = vec![0.; self.heads().map(|head| head.area()).sum()];
        let mut start = 0;
        for head in self.heads() {
            let scores = &mut probabilities[start..][..head.area()];
            let [keys, values] = head.keys_and_values(pairs);
            add_product(scores, head.stride(), head.queries(queries), keys.t());
            self.weigh(&head, scores);
            add_product(&mut mixed[head.query_start()..], head.width, head.scores(scores), values);
            start += head.area();
        }
        (mixed, probabilities)
    }

    /// Turns products into probabilities.
    fn weigh(&self, head: &Head, scores: &mut [f32]) {
        let (scale, focus, marks) = (scale(&self.architecture), self.architecture.focus, self.marks_of(head.index));
        let mut key_marks = marks.map_or_else(Vec::new, |(_, keys)| keys[head.keys.clone()].to_vec());
        key_marks.resize(head.stride(), 0);
        vectorised(
            #[inline(always)]
            || {
                for (place, row) in scores.chunks_exact_mut(head.stride()).enumerate() {
                    let mark = marks.map_or(0, |(queries, _)| queries[head.queries.start + place]);
                    let bonus = if mark == 0 { 0. } else { focus };
                    let visible = if self.causal { place + 1 } else { head.keys.len() };
                    let chunks = row.as_chunks_mut::<LANES>().0.iter_mut().zip(key_marks.as_chunks::<LANES>().0);
                    for (chunk, (scores, marks)) in chunks.enumerate() {
                        let visible = visible.saturating_sub(chunk * LANES).min(LANES) as u32;
                        for lane in 0..LANES {
                            let score = scores[lane] * scale + if marks[lane] == mark { bonus } else { 0. };
                            scores[lane] = if (lane as u32) < visible { score } else { f32::NEG_INFINITY };
                        }
                    }
                    softmax(row);
                }
            },
        );
    }

    /// The gradients of queries and pairs, from that of the mixed values.
    pub fn backward(&self, queries: &[f32], pairs: &[f32], probabilities: &[f32], d_mixed: &[f32]) -> [Vec<f32>; 2] {
        let (mut d_queries, mut d_pairs) = (vec![0.; queries.len()], vec![0.; pairs.len()]);
        let (mut d_scores, mut start, scale) = (Vec::new(), 0, scale(&self.architecture));
        for head in self.heads() {
            let (probabilities, stride) = (&probabilities[start..][..head.area()], head.stride());
            let ([keys, values], d_mixed) = (head.keys_and_values(pairs), head.queries(d_mixed));
            d_scores.clear();
            d_scores.resize(head.area(), 0.);
            add_product(&mut d_scores, stride, d_mixed, values.t());
            vectorised(
                #[inline(always)]
                || {
                    for (row, probabilities) in
                        d_scores.chunks_exact_mut(stride).zip(probabilities.chunks_exact(stride))
                    {
                        let mean = dot(row, probabilities);
                        let chunks =
                            row.as_chunks_mut::<LANES>().0.iter_mut().zip(probabilities.as_chunks::<LANES>().0);
                        for (gradients, probabilities) in chunks {
                            *gradients =
                                std::array::from_fn(|lane| (gradients[lane] - mean) * probabilities[lane] * scale);
                        }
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

/// Attention of each query to the rows of `pairs` on its own path. Beams share their past this way, uncopied.
pub fn along_paths(architecture: &Architecture, queries: &[f32], pairs: &[f32], paths: &[Vec<usize>]) -> Vec<f32> {
    let (width, size, scale) = (architecture.width, architecture.width / architecture.heads, scale(architecture));
    let (mut mixed, mut scores) = (vec![0.; queries.len()], Vec::new());
    vectorised(
        #[inline(always)]
        || {
            for (index, (mixed, query)) in mixed.chunks_exact_mut(size).zip(queries.chunks_exact(size)).enumerate() {
                let (path, column) = (&paths[index / architecture.heads], index % architecture.heads * size);
                scores.clear();
                scores.resize(path.len().next_multiple_of(LANES), f32::NEG_INFINITY);
                for (score, row) in scores.iter_mut().zip(path) {
                    *score = scale * dot(query, &pairs[2 * width * row + column..][..size]);
                }
                softmax(&mut scores);
                for (&probability, row) in scores.iter().zip(path) {
                    add_scaled(mixed, probability, &pairs[2 * width * row + width + column..]);
                }
            }
        },
    );
    mixed
}
