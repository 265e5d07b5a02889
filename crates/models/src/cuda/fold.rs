//! A model's weights on a GPU, and for T5 the way from its parameters to the network's weights and back.

use super::device::{Argument, Gpu, GpuArray, WARP};
use crate::t5::fold::{Mapping, Placement};
use crate::{Error, Model};

#[derive(Debug)]
pub struct Weights {
    pub parameters: Vec<GpuArray>,
    folded: Option<Folded>,
}

/// What a T5 has besides its parameters.
#[derive(Debug)]
struct Folded {
    network: Vec<GpuArray>,
    /// Each with its rows and columns. The last is the tied output.
    placements: Vec<(Placement, [usize; 2])>,
    words: GpuArray<u16>,
}

impl Folded {
    /// The placements, each with its shape and the address of its words, which is 0 if it has none.
    fn each(&self) -> impl Iterator<Item = (&Placement, [usize; 2], u64)> {
        let words =
            |placement: &Placement| if placement.array + 1 == self.network.len() { self.words.bits() } else { 0 };
        self.placements.iter().map(move |(placement, shape)| (placement, *shape, words(placement)))
    }
}

impl Weights {
    /// The model's weights on the host have to be up to date.
    pub fn upload(model: &Model) -> Result<Self, Error> {
        let (config, gpu) = (model.config(), Gpu::of(model.config())?);
        let upload =
            |arrays: &[Vec<f32>]| arrays.iter().map(|values| gpu.upload(values)).collect::<Result<Vec<_>, _>>();
        let folded = model.t5().map(|t5| {
            let Mapping { arrays, placements, last_gain, .. } = Mapping::new(config);
            let shaped = |placement: Placement| {
                let (rows, columns, _) = arrays[placement.parameter].matrices[0];
                (placement, [rows, columns])
            };
            let (width, stride, array) = (config.architecture.width, config.labels, model.head_array());
            let scale = (width as f32).sqrt().recip();
            let tied = Placement { parameter: 0, gain: Some(last_gain), scale, array, start: 0, stride };
            let placements = placements.into_iter().map(shaped).chain([(tied, [width, stride])]).collect();
            Ok::<_, Error>(Folded { network: upload(model.weights())?, placements, words: gpu.upload(&t5.words)? })
        });
        let weights = Self { parameters: upload(&model.parameters)?, folded: folded.transpose()? };
        gpu.wait().map(|()| weights)
    }

    /// The network's weights.
    pub fn network(&self) -> &[GpuArray] {
        self.folded.as_ref().map_or(&self.parameters, |folded| &folded.network)
    }

    /// Brings the network's weights up to date, after the parameters have changed.
    pub fn fold(&mut self) -> Result<(), Error> {
        let (gpu, parameters) = (self.parameters[0].gpu, &self.parameters);
        for (placement, [rows, columns], words) in self.folded.iter().flat_map(Folded::each) {
            let &Placement { parameter, gain, scale, array, start, stride } = placement;
            let matrix = self.network()[array].at(start, (rows - 1) * stride + columns);
            let gains = gain.map_or(0, |gain| parameters[gain].at(0, rows));
            // SAFETY: the shape is the parameter's own, or the words were checked to be rows of it.
            unsafe {
                gpu.launch(
                    "fold",
                    rows * WARP,
                    &[&matrix, &parameters[parameter], &gains, &words, &scale, &rows, &columns, &stride],
                )?
            };
        }
        gpu.wait()
    }

    /// The gradient of the parameters, from that of the network's weights.
    pub fn unfold(&self, d_network: Vec<GpuArray>) -> Result<Vec<GpuArray>, Error> {
        let (gpu, parameters, Some(folded)) = (self.parameters[0].gpu, &self.parameters, &self.folded) else {
            return Ok(d_network);
        };
        let sums = parameters.iter().map(|array| gpu.zeros(array.length)).collect::<Result<Vec<_>, _>>()?;
        for (&Placement { parameter, gain, scale, array, start, stride }, [rows, columns], words) in folded.each() {
            let d_matrix = d_network[array].at(start, (rows - 1) * stride + columns);
            let [d_gains, gains] = [&sums, parameters].map(|arrays| gain.map_or(0, |gain| arrays[gain].at(0, rows)));
            // SAFETY: as in `fold`, and each sum is as long as its parameter.
            unsafe {
                gpu.launch(
                    "unfold",
                    rows * WARP,
                    &[
                        &sums[parameter],
                        &d_gains,
                        &d_matrix,
                        &parameters[parameter],
                        &gains,
                        &words,
                        &scale,
                        &rows,
                        &columns,
                        &stride,
                    ],
                )?;
            }
        }
        gpu.wait().map(|()| sums)
    }
}
