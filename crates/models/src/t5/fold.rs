//! From T5's parameters to the network's weights, and from their gradient back.
//!
//! A gain after a normalisation scales the rows of the matrix that follows. So each matrix of the network is
//! `scale * diag(gain) * parameter`. Parameters have Hugging Face's names, and all but the embedding are transposed.

use std::collections::HashMap;

use super::T5;
use crate::kernels::rows::{add_scaled, dot};
use crate::weights::{Role, WeightArray};
use crate::{Architecture, Config};

pub(super) const EMBEDDING: &str = "shared.weight";

/// Where one of T5's parameters goes among the network's weights.
#[derive(Debug)]
pub struct Placement {
    pub parameter: usize,
    pub gain: Option<usize>,
    pub scale: f32,
    pub array: usize,
    pub start: usize,
    /// The distance from one row to the next in the array.
    pub stride: usize,
}

#[derive(Debug, Default)]
pub struct Mapping {
    pub arrays: Vec<WeightArray>,
    indices: HashMap<String, usize>,
    pub placements: Vec<Placement>,
    /// The gain before the output.
    pub last_gain: usize,
}

impl Mapping {
    fn parameter(&mut self, name: String, rows: usize, columns: usize, role: Role) -> usize {
        *self.indices.entry(name.clone()).or_insert_with(|| {
            self.arrays.push(WeightArray { name, matrices: vec![(rows, columns, role)] });
            self.arrays.len() - 1
        })
    }

    pub fn new(config: &Config) -> Self {
        let Architecture { width, feed_forward, heads, global_layers, decoder_layers, .. } = config.architecture;
        let (mut mapping, mut array, square) = (Self::default(), 0, width * width);
        let parameter = mapping.parameter(EMBEDDING.into(), config.features, width, Role::Embedding);
        mapping.placements.push(Placement { parameter, gain: None, scale: 1., array, start: 0, stride: width });
        let [encoded, decoded] = ["encoder", "decoder"]
            .map(|stack| mapping.parameter(format!("{stack}.final_layer_norm.weight"), 1, width, Role::Gain));
        mapping.last_gain = decoded;
        let encoder = ("encoder", global_layers, &["SelfAttention", "DenseReluDense"][..]);
        let decoder = ("decoder", decoder_layers, &["SelfAttention", "EncDecAttention", "DenseReluDense"][..]);
        for (stack, layers, blocks) in [encoder, decoder] {
            for (layer, (index, &block)) in
                (0..layers).flat_map(|layer| std::iter::repeat(layer).zip(blocks.iter().enumerate()))
            {
                array += 1;
                let prefix = format!("{stack}.block.{layer}.layer.{index}");
                let gain = Some(mapping.parameter(format!("{prefix}.layer_norm.weight"), 1, width, Role::Gain));
                let mut place = |name, [rows, columns, start, stride]: [usize; 4], gain, scale| {
                    let parameter =
                        mapping.parameter(format!("{prefix}.{block}.{name}.weight"), rows, columns, Role::Hidden);
                    mapping.placements.push(Placement { parameter, gain, scale, array, start, stride });
                };
                if block == "DenseReluDense" {
                    place("wi", [width, feed_forward, 0, feed_forward], gain, 1.);
                    place("wo", [feed_forward, width, width * feed_forward, width], None, 1.);
                    continue;
                }
                let read = if block == "SelfAttention" { gain } else { Some(encoded) };
                // T5 does not scale its scores, so the query makes up for the network's scaling.
                place("q", [width, width, 0, width], gain, ((width / heads) as f32).sqrt());
                place("k", [width, width, square, 2 * width], read, 1.);
                place("v", [width, width, square + width, 2 * width], read, 1.);
                place("o", [width, width, 3 * square, width], None, 1.);
                if block == "SelfAttention" {
                    let name = format!("{stack}.block.0.layer.0.{block}.relative_attention_bias.weight");
                    let stride = config.relations.source.into();
                    let parameter = mapping.parameter(name, heads, stride, Role::Gain);
                    mapping.placements.push(Placement {
                        parameter,
                        gain: None,
                        scale: 1.,
                        array,
                        start: 4 * square,
                        stride,
                    });
                }
            }
        }
        mapping
    }

    /// For each row of a placement: its number, and its places in the parameter and in the array.
    fn rows(&self, placement: &Placement) -> impl Iterator<Item = (usize, std::ops::Range<usize>, usize)> {
        let (rows, columns, _) = self.arrays[placement.parameter].matrices[0];
        (0..rows).map(move |row| (row, row * columns..(row + 1) * columns, placement.start + row * placement.stride))
    }
}

impl T5 {
    pub(crate) fn arrays(&self, config: &Config) -> Vec<WeightArray> {
        Mapping::new(config).arrays
    }

    /// The output is tied: for each of its weights the row, the place in the embedding and the place in the head.
    fn tied(&self, width: usize) -> impl Iterator<Item = [usize; 3]> {
        let of_label = move |(label, &word): (usize, &u16)| {
            (0..width).map(move |row| [row, usize::from(word) * width + row, row * self.words.len() + label])
        };
        self.words.iter().enumerate().flat_map(of_label)
    }

    pub(crate) fn fold(&self, config: &Config, parameters: &[Vec<f32>], weights: &mut [Vec<f32>]) {
        let (mapping, width) = (Mapping::new(config), config.architecture.width);
        for placement in &mapping.placements {
            for (row, from, to) in mapping.rows(placement) {
                let factor = placement.scale * placement.gain.map_or(1., |gain| parameters[gain][row]);
                let pairs = weights[placement.array][to..].iter_mut().zip(&parameters[placement.parameter][from]);
                pairs.for_each(|(weight, parameter)| *weight = factor * parameter);
            }
        }
        let (head, scale) = (weights.len() - 1, (width as f32).sqrt().recip());
        for [row, from, to] in self.tied(width) {
            weights[head][to] = scale * parameters[mapping.last_gain][row] * parameters[0][from];
        }
    }

    pub(crate) fn unfold(&self, config: &Config, parameters: &[Vec<f32>], d_weights: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let (mapping, width) = (Mapping::new(config), config.architecture.width);
        let mut sums: Vec<Vec<f32>> = parameters.iter().map(|values| vec![0.; values.len()]).collect();
        for placement in &mapping.placements {
            for (row, from, to) in mapping.rows(placement) {
                let (gradient, mut factor) = (&d_weights[placement.array][to..][..from.len()], placement.scale);
                if let Some(gain) = placement.gain {
                    sums[gain][row] += factor * dot(gradient, &parameters[placement.parameter][from.clone()]);
                    factor *= parameters[gain][row];
                }
                add_scaled(&mut sums[placement.parameter][from], factor, gradient);
            }
        }
        let (d_head, scale) = (&d_weights[d_weights.len() - 1], (width as f32).sqrt().recip());
        for [row, from, to] in self.tied(width) {
            sums[0][from] += scale * d_head[to] * parameters[mapping.last_gain][row];
            sums[mapping.last_gain][row] += scale * d_head[to] * parameters[0][from];
        }
        sums
    }
}
