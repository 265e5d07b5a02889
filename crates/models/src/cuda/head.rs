//! The loss on a GPU. `head.cu` says how the options of a step are encoded.

use super::device::{GpuArray, WARP};
use super::rows::starts;
use crate::Error;
use crate::array::CrossEntropy;
use crate::blocks::head::{Key, Loss, Projected};

/// All steps add to the few biases. They would wait for each other if there were only one copy of those sums.
const BIAS_COPIES: usize = 64;

pub fn cross_entropy(
    weights: &GpuArray,
    loss: &Loss,
    projected: &Projected<GpuArray>,
) -> Result<CrossEntropy<GpuArray>, Error> {
    let (gpu, &Loss { head, steps, labels }) = (weights.gpu, loss);
    let (mut named, mut offers) = (Vec::new(), Vec::new());
    for (placed, &right) in steps.iter().zip(labels) {
        let is_right = |label: u16| usize::from(usize::from(label) == right);
        named.extend(placed.step.named.iter().map(|&label| 2 * usize::from(label) + is_right(label)));
        for ((key, bias), &(_, label)) in head.offers(placed).zip(&placed.step.offers) {
            let key = match key {
                Key::Source(start) => 2 * start,
                Key::Step(start) => 2 * start + 1,
            };
            offers.extend([key, 4 * bias + 2 * is_right(label ^ 1) + is_right(label)]);
        }
    }
    let (named, offers) = (gpu.indices(named)?, gpu.indices(offers)?);
    let named_starts = gpu.indices(starts(steps.iter().map(|placed| placed.step.named.len())))?;
    let offer_starts = gpu.indices(starts(steps.iter().map(|placed| placed.step.offers.len())))?;
    let (count, bias_count) = (steps.len(), weights.length - head.starts()[1]);
    let (losses, scores, biases) =
        (gpu.allocate(count)?, gpu.allocate::<f32>(offers.length)?, weights.at(head.starts()[1], bias_count));
    let (d_steps, d_sources) = (gpu.zeros(projected.steps.length)?, gpu.zeros(projected.sources.length)?);
    let d_biases = gpu.zeros(BIAS_COPIES * bias_count)?;
    // SAFETY: packing has checked each step's labels, keys and relations against the model and the step's own rows.
    unsafe {
        gpu.launch(
            "cross_entropy",
            count * WARP,
            &[
                &losses,
                &d_steps,
                &d_sources,
                &d_biases,
                &scores,
                &projected.steps,
                &projected.sources,
                &biases,
                &named_starts,
                &named,
                &offer_starts,
                &offers,
                &count,
                &head.0.labels,
                &head.columns(),
                &bias_count,
                &BIAS_COPIES,
            ],
        )?;
    }
    let summed = |fixed: GpuArray<u64>, copies: usize| {
        let mut sums = gpu.zeros(fixed.length / copies)?;
        sums.add_fixed(&fixed).map(|()| sums)
    };
    let d_projected = Projected { steps: summed(d_steps, 1)?, sources: summed(d_sources, 1)? };
    Ok(CrossEntropy { losses, d_projected, d_biases: summed(d_biases, BIAS_COPIES)? })
}
