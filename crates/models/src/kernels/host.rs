//! The operations of the fused blocks on the calling thread. None of them fails.

use std::borrow::Cow;

use super::attention::{Attended, Pattern, Tables};
use super::matmul::{Matrix, add_product};
use super::rows::{EPSILON, add_scaled, dot};
use super::vectorised;
use crate::Error;
use crate::array::{Array, CrossEntropy, Normalised, View};
use crate::blocks::embedding::Embedding;
use crate::blocks::head::{Loss, Projected};

impl<'a> From<View<'a, Vec<f32>>> for Matrix<'a> {
    fn from(View { array, start, stored: [rows, columns], is_transposed }: View<'a, Vec<f32>>) -> Self {
        let matrix = Self::strided(&array[start..], rows, columns, columns);
        if is_transposed { matrix.t() } else { matrix }
    }
}

fn tables<'a>(pattern: &Pattern, weights: &'a [f32]) -> Tables<&'a [f32]> {
    let [biases, values] = pattern.table_starts();
    Tables { biases: &weights[biases..values], values: &weights[values..] }
}

impl Array for Vec<f32> {
    type Attended = Attended;
    type Embedded = ();

    fn length(&self) -> usize {
        self.len()
    }

    fn zeros(&self, length: usize) -> Result<Self, Error> {
        Ok(vec![0.; length])
    }

    fn to_host(&self) -> Result<Cow<'_, [f32]>, Error> {
        Ok(self.into())
    }

    fn append(&mut self, more: Self) -> Result<(), Error> {
        self.extend(more);
        Ok(())
    }

    fn add_at(&mut self, start: usize, term: &Self) -> Result<(), Error> {
        vectorised(
            #[inline(always)]
            || add_scaled(&mut self[start..], 1., term),
        );
        Ok(())
    }

    fn product(a: View<Self>, b: View<Self>) -> Result<Self, Error> {
        Ok(super::matmul::product(a.into(), b.into()))
    }

    fn add_product(&mut self, start: usize, a: View<Self>, b: View<Self>) -> Result<(), Error> {
        add_product(&mut self[start..], b.shape()[1], a.into(), b.into());
        Ok(())
    }

    fn normalised(&self, width: usize) -> Result<Normalised<Self>, Error> {
        let (mut values, mut scales) = (self.clone(), vec![0.; self.len() / width]);
        vectorised(
            #[inline(always)]
            || {
                for (row, scale) in values.chunks_exact_mut(width).zip(&mut scales) {
                    *scale = (dot(row, row) / width as f32 + EPSILON).sqrt().recip();
                    for value in row {
                        *value *= *scale;
                    }
                }
            },
        );
        Ok(Normalised { values, scales })
    }

    fn add_unnormalised(
        &mut self,
        Normalised { values, scales }: &Normalised<Self>,
        gradient: &Self,
    ) -> Result<(), Error> {
        let width = values.len() / scales.len();
        let rows = values.chunks_exact(width).zip(gradient.chunks_exact(width));
        vectorised(
            #[inline(always)]
            || {
                for ((sum, scale), (row, gradient)) in self.chunks_exact_mut(width).zip(scales).zip(rows) {
                    let along = dot(gradient, row) / width as f32;
                    for ((sum, gradient), value) in sum.iter_mut().zip(gradient).zip(row) {
                        *sum += (gradient - along * value) * scale;
                    }
                }
            },
        );
        Ok(())
    }

    fn rectify(&mut self) -> Result<(), Error> {
        vectorised(
            #[inline(always)]
            || {
                for unit in self {
                    *unit = if *unit < 0. { 0. } else { *unit };
                }
            },
        );
        Ok(())
    }

    fn rectify_gradient(&mut self, rectified: &Self) -> Result<(), Error> {
        vectorised(
            #[inline(always)]
            || {
                for (gradient, &unit) in self.iter_mut().zip(rectified) {
                    *gradient = if unit > 0. { *gradient } else { 0. };
                }
            },
        );
        Ok(())
    }

    fn embed(&self, &Embedding { tokens, width }: &Embedding) -> Result<(Self, ()), Error> {
        let mut rows = vec![0.; tokens.len() * width];
        vectorised(
            #[inline(always)]
            || {
                for (row, bag) in rows.chunks_exact_mut(width).zip(tokens) {
                    for &feature in *bag {
                        add_scaled(row, 1., &self[usize::from(feature) * width..]);
                    }
                }
            },
        );
        Ok((rows, ()))
    }

    fn add_embedded(&mut self, &Embedding { tokens, width }: &Embedding, (): (), gradient: &Self) -> Result<(), Error> {
        vectorised(
            #[inline(always)]
            || {
                for (row, bag) in gradient.chunks_exact(width).zip(tokens) {
                    for &feature in *bag {
                        add_scaled(&mut self[usize::from(feature) * width..], 1., row);
                    }
                }
            },
        );
        Ok(())
    }

    fn attend(&self, pattern: &Pattern, queries: &Self, pairs: &Self) -> Result<(Self, Attended), Error> {
        Ok(pattern.forward(queries, pairs, tables(pattern, self)))
    }

    fn attend_backward(
        &self,
        pattern: &Pattern,
        [queries, pairs, _, d_mixed]: [&Self; 4],
        saved: Attended,
        d_weights: &mut Self,
    ) -> Result<[Self; 2], Error> {
        let tables = tables(pattern, self);
        let (biases, values) = d_weights[pattern.table_starts()[0]..].split_at_mut(tables.biases.len());
        Ok(pattern.backward([queries, pairs, d_mixed], &saved, tables, Tables { biases, values }))
    }

    fn cross_entropy(&self, loss: &Loss, projected: &Projected<Self>) -> Result<CrossEntropy<Self>, Error> {
        Ok(loss.on_host(projected, &self[loss.head.starts()[1]..]))
    }
}
