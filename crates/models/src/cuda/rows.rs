//! The operations of the fused blocks on a GPU.

use std::borrow::Cow;

use super::device::{GpuArray, WARP};
use super::{attention, head};
use crate::Error;
use crate::array::{Array, CrossEntropy, Normalised, View};
use crate::blocks::embedding::Embedding;
use crate::blocks::head::{Loss, Projected};
use crate::kernels::attention::Pattern;

/// The features of all tokens in one list, and where those of each token begin.
pub struct Bags {
    starts: GpuArray<i32>,
    features: GpuArray<u16>,
}

/// Where each list would begin if they followed each other, and where the last would end.
pub fn starts(lengths: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(lengths).scan(0, |end, length| {
        *end += length;
        Some(*end)
    })
}

impl GpuArray {
    /// Adds `factor` times `term` to the numbers from `start` on.
    pub fn add_scaled(&mut self, start: usize, factor: f32, term: &Self) -> Result<(), Error> {
        // SAFETY: `at` checks that the sums are as many as the terms.
        unsafe {
            self.gpu.launch("add_scaled", term.length, &[&self.at(start, term.length), &factor, term, &term.length])
        }
    }

    /// Adds arrays of fixed-point numbers, which are as long as this one and follow each other.
    pub fn add_fixed(&mut self, fixed: &GpuArray<u64>) -> Result<(), Error> {
        let copies = fixed.length / self.length.max(1);
        // SAFETY: that many copies fit in `fixed`.
        unsafe { self.gpu.launch("add_from_fixed", self.length, &[self, fixed, &self.length, &copies]) }
    }

    fn zero_unless_positive(&self, signs: &Self) -> Result<(), Error> {
        assert_eq!(self.length, signs.length);
        let fours = self.length.div_ceil(4);
        // SAFETY: both arrays have room for a whole last four.
        unsafe { self.gpu.launch("rectify", fours, &[self, signs, &fours]) }
    }
}

impl Array for GpuArray {
    type Attended = attention::Attended;
    type Embedded = Bags;

    fn length(&self) -> usize {
        self.length
    }

    fn zeros(&self, length: usize) -> Result<Self, Error> {
        self.gpu.zeros(length)
    }

    fn to_host(&self) -> Result<Cow<'_, [f32]>, Error> {
        Ok(self.download()?.into())
    }

    fn append(&mut self, more: Self) -> Result<(), Error> {
        let mut both = self.gpu.allocate(self.length + more.length)?;
        both.copy_from(0, self)?;
        both.copy_from(self.length, &more)?;
        *self = both;
        Ok(())
    }

    fn add_at(&mut self, start: usize, term: &Self) -> Result<(), Error> {
        self.add_scaled(start, 1., term)
    }

    fn product(a: View<Self>, b: View<Self>) -> Result<Self, Error> {
        let mut result = a.array.gpu.allocate(a.shape()[0] * b.shape()[1])?;
        result.multiply(0, 1, [1., 0.], a, b)?;
        Ok(result)
    }

    fn add_product(&mut self, start: usize, a: View<Self>, b: View<Self>) -> Result<(), Error> {
        self.multiply(start, 1, [1., 1.], a, b)
    }

    fn normalised(&self, width: usize) -> Result<Normalised<Self>, Error> {
        let count = self.length / width;
        let (values, scales) = (self.gpu.allocate(self.length)?, self.gpu.allocate(count)?);
        // SAFETY: all three arrays have `count` rows.
        unsafe { self.gpu.launch("normalise", count * WARP, &[&values, &scales, self, &count, &width])? };
        Ok(Normalised { values, scales })
    }

    fn add_unnormalised(
        &mut self,
        Normalised { values, scales }: &Normalised<Self>,
        gradient: &Self,
    ) -> Result<(), Error> {
        assert!(self.length == values.length && gradient.length == values.length);
        let (count, width) = (scales.length, values.length / scales.length);
        // SAFETY: all four arrays have `count` rows.
        unsafe { self.gpu.launch("add_unnormalised", count * WARP, &[self, values, scales, gradient, &count, &width]) }
    }

    fn rectify(&mut self) -> Result<(), Error> {
        self.zero_unless_positive(self)
    }

    fn rectify_gradient(&mut self, rectified: &Self) -> Result<(), Error> {
        self.zero_unless_positive(rectified)
    }

    fn embed(&self, Embedding { tokens, width }: &Embedding) -> Result<(Self, Bags), Error> {
        let (gpu, rows) = (self.gpu, self.gpu.allocate(tokens.len() * width)?);
        let (starts, features) =
            (gpu.indices(starts(tokens.iter().map(|bag| bag.len())))?, gpu.upload(&tokens.concat())?);
        // SAFETY: packing has checked that each feature has a row in the table.
        unsafe { gpu.launch("embed", rows.length, &[&rows, self, &starts, &features, &tokens.len(), width])? };
        Ok((rows, Bags { starts, features }))
    }

    fn add_embedded(
        &mut self,
        Embedding { tokens, width }: &Embedding,
        bags: Bags,
        gradient: &Self,
    ) -> Result<(), Error> {
        let (gpu, fixed, Bags { starts, features }) = (self.gpu, self.gpu.zeros(self.length)?, &bags);
        // SAFETY: as in `embed`, and the gradient has the size of its result.
        unsafe {
            gpu.launch("add_embedded", gradient.length, &[&fixed, gradient, starts, features, &tokens.len(), width])?
        };
        self.add_fixed(&fixed)
    }

    fn attend(&self, pattern: &Pattern, queries: &Self, pairs: &Self) -> Result<(Self, Self::Attended), Error> {
        attention::forward(self, pattern, queries, pairs)
    }

    fn attend_backward(
        &self,
        pattern: &Pattern,
        operands: [&Self; 4],
        saved: Self::Attended,
        d_weights: &mut Self,
    ) -> Result<[Self; 2], Error> {
        attention::backward(self, pattern, operands, saved, d_weights)
    }

    fn cross_entropy(&self, loss: &Loss, projected: &Projected<Self>) -> Result<CrossEntropy<Self>, Error> {
        head::cross_entropy(self, loss, projected)
    }
}
