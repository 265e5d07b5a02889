//! The operations that the fused blocks are made of. The processor has them for `Vec<f32>`, and a GPU for its own arrays.

use std::borrow::Cow;

use crate::Error;
use crate::blocks::embedding::Embedding;
use crate::blocks::head::{Loss, Projected};
use crate::kernels::attention::Pattern;

/// A matrix that lies in an array row after row, or its transpose.
pub struct View<'a, A> {
    pub array: &'a A,
    pub start: usize,
    /// The rows and columns as they are stored.
    pub stored: [usize; 2],
    pub is_transposed: bool,
}

impl<A> Clone for View<'_, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for View<'_, A> {}

impl<A> View<'_, A> {
    /// The transpose.
    pub fn t(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// The rows and columns.
    pub fn shape(self) -> [usize; 2] {
        [self.stored[usize::from(self.is_transposed)], self.stored[usize::from(!self.is_transposed)]]
    }
}

/// Rows scaled to a root mean square of 1. A learned gain would only duplicate the matrix that follows.
pub struct Normalised<A> {
    pub values: A,
    /// What each row was multiplied by.
    pub scales: A,
}

impl<A: Array> Normalised<A> {
    pub fn view(&self) -> View<'_, A> {
        self.values.rows(self.values.length() / self.scales.length())
    }
}

/// The summed cross-entropy of some steps, with its gradients.
pub struct CrossEntropy<A> {
    /// Terms that add up to the loss.
    pub losses: A,
    pub d_projected: Projected<A>,
    pub d_biases: A,
}

/// Numbers on one device. A result is on the device of the operands.
pub trait Array: Sized + 'static {
    /// What the backward pass of attention needs.
    type Attended;
    /// What the backward pass of an embedding needs.
    type Embedded;

    fn length(&self) -> usize;

    /// Another array.
    fn zeros(&self, length: usize) -> Result<Self, Error>;

    fn to_host(&self) -> Result<Cow<'_, [f32]>, Error>;

    fn append(&mut self, more: Self) -> Result<(), Error>;

    /// Adds `term` to the numbers from `start` on.
    fn add_at(&mut self, start: usize, term: &Self) -> Result<(), Error>;

    /// `a b`
    fn product(a: View<Self>, b: View<Self>) -> Result<Self, Error>;

    /// Adds `a b` to the matrix that begins at `start`.
    fn add_product(&mut self, start: usize, a: View<Self>, b: View<Self>) -> Result<(), Error>;

    fn normalised(&self, width: usize) -> Result<Normalised<Self>, Error>;

    /// Adds the gradient of the original rows, given that of the normalised ones.
    fn add_unnormalised(&mut self, rows: &Normalised<Self>, gradient: &Self) -> Result<(), Error>;

    /// Replaces negative numbers by 0.
    fn rectify(&mut self) -> Result<(), Error>;

    /// The backward pass of [`Array::rectify`], which gave `rectified`.
    fn rectify_gradient(&mut self, rectified: &Self) -> Result<(), Error>;

    /// The rows of the tokens, from this table.
    fn embed(&self, embedding: &Embedding) -> Result<(Self, Self::Embedded), Error>;

    /// Adds the gradient of the table, given that of the rows.
    fn add_embedded(&mut self, embedding: &Embedding, saved: Self::Embedded, gradient: &Self) -> Result<(), Error>;

    /// The mixed values of each query. These weights are a whole attention block's.
    fn attend(&self, pattern: &Pattern, queries: &Self, pairs: &Self) -> Result<(Self, Self::Attended), Error>;

    /// The gradients of queries and pairs, given the queries, the pairs, the mixed values and their gradient. Those
    /// of the relations' weights are added to `d_weights`.
    fn attend_backward(
        &self,
        pattern: &Pattern,
        operands: [&Self; 4],
        saved: Self::Attended,
        d_weights: &mut Self,
    ) -> Result<[Self; 2], Error>;

    /// The loss of projected rows. These weights are the head's.
    fn cross_entropy(&self, loss: &Loss, projected: &Projected<Self>) -> Result<CrossEntropy<Self>, Error>;

    /// The matrix that begins at `start`.
    fn matrix(&self, start: usize, rows: usize, columns: usize) -> View<'_, Self> {
        View { array: self, start, stored: [rows, columns], is_transposed: false }
    }

    /// The whole array as a matrix.
    fn rows(&self, columns: usize) -> View<'_, Self> {
        self.matrix(0, self.length() / columns, columns)
    }
}
