//! Matrix products for small matrices, on one thread.
//!
//! A training step is thousands of products with a side of 10 to 500, where a general library spends its time on
//! set-up and on packing both factors. Here only the right factor is packed, a panel at a time that stays in the
//! first-level cache, and a tile of the result stays in registers (the scheme of Goto and van de Geijn).
//!
//! Invariant: a [`Matrix`] lies wholly inside its slice, which is what makes the pointer arithmetic sound.

use std::mem::MaybeUninit;

use pulp::{Arch, Simd, WithSimd};

/// The rows of a tile.
const TILE_ROWS: usize = 6;
/// The rows of a panel.
const PANEL_ROWS: usize = 128;
/// The columns of the widest panel: four vectors of 16.
const PANEL_COLUMNS: usize = 64;

#[repr(align(64))]
struct Panel([MaybeUninit<f32>; PANEL_ROWS * PANEL_COLUMNS]);

/// A view of a matrix. One of its two strides is 1.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// All of `values`, row after row.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self::strided(values, values.len() / columns, columns, columns)
    }

    /// Rows that begin `row_stride` apart.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, row_stride: usize) -> Self {
        assert!(fits(values, rows, columns, row_stride));
        Self { values, rows, columns, row_stride, column_stride: 1 }
    }

    /// The transpose.
    pub fn t(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self { values, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }
}

fn fits(values: &[f32], rows: usize, columns: usize, stride: usize) -> bool {
    rows > 0 && columns > 0 && (rows - 1) * stride + columns <= values.len()
}

/// `a b`
pub fn product(a: Matrix, b: Matrix) -> Vec<f32> {
    let mut result = vec![0.; a.rows * b.columns];
    add_product(&mut result, b.columns, a, b);
    result
}

/// `sum += a b`, where the rows of `sum` begin `stride` apart.
pub fn add_product(sum: &mut [f32], stride: usize, a: Matrix, b: Matrix) {
    Arch::new().dispatch(Product { sum, stride, a, b });
}

struct Product<'a> {
    sum: &'a mut [f32],
    stride: usize,
    a: Matrix<'a>,
    b: Matrix<'a>,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        assert!(self.a.columns == self.b.rows && fits(self.sum, self.a.rows, self.b.columns, self.stride));
        let mut panel = Panel([const { MaybeUninit::uninit() }; _]);
        for top in (0..self.b.rows).step_by(PANEL_ROWS) {
            let mut left = 0;
            while left < self.b.columns {
                left += match (self.b.columns - left).div_ceil(S::F32_LANES) {
                    1 => self.by_panel::<S, 1>(simd, &mut panel, top, left),
                    4.. if S::REGISTER_COUNT >= 32 => self.by_panel::<S, 4>(simd, &mut panel, top, left),
                    3 if S::REGISTER_COUNT >= 32 => self.by_panel::<S, 3>(simd, &mut panel, top, left),
                    _ => self.by_panel::<S, 2>(simd, &mut panel, top, left),
                };
            }
        }
    }
}

impl Product<'_> {
    /// Adds the share of the panel of `b`, `VECTORS` wide, that begins at `top` and `left`. Returns its columns.
    #[inline(always)]
    fn by_panel<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        panel: &mut Panel,
        top: usize,
        left: usize,
    ) -> usize {
        let (a, b, lanes) = (self.a, self.b, S::F32_LANES);
        let (depth, width) = (PANEL_ROWS.min(b.rows - top), VECTORS * lanes);
        let columns = width.min(b.columns - left);
        let panel = &mut panel.0[..depth * width];
        for (row, packed) in (top..).zip(panel.chunks_exact_mut(width)) {
            let from = &b.values[row * b.row_stride + left * b.column_stride..];
            if b.column_stride == 1 && columns == width {
                packed.write_copy_of_slice(&from[..width]);
            } else {
                packed.fill(MaybeUninit::new(0.));
                for (column, value) in packed[..columns].iter_mut().enumerate() {
                    // SAFETY: this is an element of `b`, which lies inside its slice.
                    value.write(unsafe { *from.get_unchecked(column * b.column_stride) });
                }
            }
        }
        // SAFETY: the loop above wrote every element.
        let (panel, _) = S::as_simd_f32s(unsafe { panel.assume_init_ref() });

        for first in (0..a.rows).step_by(TILE_ROWS) {
            // A tile that overhangs repeats the last row, and the repeats are dropped.
            let starts: [usize; TILE_ROWS] =
                std::array::from_fn(|row| (first + row).min(a.rows - 1) * a.row_stride + top * a.column_stride);
            let mut tile = [[simd.splat_f32s(0.); VECTORS]; TILE_ROWS];
            for (step, vectors) in panel.as_chunks::<VECTORS>().0.iter().enumerate() {
                for row in 0..TILE_ROWS {
                    // SAFETY: the row is below `a.rows`, and `top + step` is below `b.rows`, which is `a.columns`.
                    let factor =
                        simd.splat_f32s(unsafe { *a.values.get_unchecked(starts[row] + step * a.column_stride) });
                    for vector in 0..VECTORS {
                        tile[row][vector] = simd.mul_add_e_f32s(factor, vectors[vector], tile[row][vector]);
                    }
                }
            }
            for (row, terms) in (first..a.rows).zip(tile) {
                let (whole, rest) = S::as_mut_simd_f32s(&mut self.sum[row * self.stride + left..][..columns]);
                for (sum, term) in whole.iter_mut().zip(terms) {
                    *sum = simd.add_f32s(*sum, term);
                }
                if !rest.is_empty() {
                    simd.partial_store_f32s(rest, simd.add_f32s(simd.partial_load_f32s(rest), terms[VECTORS - 1]));
                }
            }
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use pulp::Simd;

    use super::{Matrix, Product, add_product};

    type Way = fn(&mut [f32], Matrix, Matrix);

    /// Small integers are exact in every order of summation.
    #[test]
    fn every_instruction_set_agrees_with_the_definition() {
        let ways: &[Way] = &[
            |sum, a, b| add_product(sum, b.columns, a, b),
            |sum, a, b| pulp::Scalar.vectorize(Product { sum, stride: b.columns, a, b }),
            #[cfg(target_arch = "x86_64")]
            |sum, a, b| match pulp::x86::V3::try_new() {
                Some(simd) => Simd::vectorize(simd, Product { sum, stride: b.columns, a, b }),
                None => add_product(sum, b.columns, a, b),
            },
        ];
        let values: Vec<f32> =
            (0..40_000u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 28) as f32 - 8.).collect();
        let view = |rows: usize, columns: usize, transposed| match transposed {
            false => Matrix::strided(&values, rows, columns, columns + 3),
            true => Matrix::strided(&values[5..], columns, rows, rows + 1).t(),
        };
        let at = |matrix: Matrix, row, column| matrix.values[row * matrix.row_stride + column * matrix.column_stride];
        for (rows, depth, columns) in [(1, 1, 1), (7, 5, 19), (12, 32, 64), (5, 261, 47), (13, 128, 100)] {
            for flags in 0..4 {
                let (a, b) = (view(rows, depth, flags & 1 != 0), view(depth, columns, flags & 2 != 0));
                let entry =
                    |index| (0..depth).map(|k| at(a, index / columns, k) * at(b, k, index % columns)).sum::<f32>();
                let expected: Vec<f32> = (0..rows * columns).map(|index| 1. + entry(index)).collect();
                for way in ways {
                    let mut sum = vec![1.; rows * columns];
                    way(&mut sum, a, b);
                    assert_eq!(sum, expected);
                }
            }
        }
    }
}
