//! Operations on one row at a time.

/// Reductions keep this many partial results, because the compiler may not reorder a plain sum into vectors.
pub const LANES: usize = 16;

/// Keeps the normalisation of a zero row finite.
pub const EPSILON: f32 = 1e-6;

#[inline(always)]
fn fold(mut lanes: [f32; LANES], combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

/// The inner product of two rows of equal length.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    a_rest.iter().zip(b_rest).fold(fold(sums, |a, b| a + b), |sum, (a, b)| sum + a * b)
}

/// `sum += factor * term`
#[inline(always)]
pub fn add_scaled(sum: &mut [f32], factor: f32, term: &[f32]) {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum += factor * term;
    }
}

/// `e^x` for `x <= 0`, without branches. Tiny results become 0, as subnormal numbers would slow what follows.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to an integer and leaves that in the low bits.
    const ROUND: f32 = 12_582_912.;
    let rounded = x * std::f32::consts::LOG2_E + ROUND;
    let rest = x - (rounded - ROUND) * std::f32::consts::LN_2;
    let series =
        1. + rest * (1. + rest * (0.5 + rest * (1. / 6. + rest * (1. / 24. + rest * (1. / 120. + rest / 720.)))));
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < -40. { 0. } else { series * power }
}

/// Turns scores into probabilities, and returns the logarithm of the divisor.
/// The length is a multiple of [`LANES`]; pad with negative infinity.
#[inline(always)]
pub fn softmax(scores: &mut [f32]) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let (chunks, _) = scores.as_chunks_mut::<LANES>();
    let mut largest = [f32::NEG_INFINITY; LANES];
    for chunk in &*chunks {
        for lane in 0..LANES {
            largest[lane] = larger(largest[lane], chunk[lane]);
        }
    }
    let largest = fold(largest, larger);
    let mut sums = [0.; LANES];
    for chunk in &mut *chunks {
        for lane in 0..LANES {
            chunk[lane] = exp(chunk[lane] - largest);
            sums[lane] += chunk[lane];
        }
    }
    let sum = fold(sums, |a, b| a + b);
    let scale = sum.recip();
    for chunk in chunks {
        for probability in chunk {
            *probability *= scale;
        }
    }
    largest + sum.ln()
}
