//! Models and checkpoints as safetensors files.
//!
//! Each block is one flat tensor. The metadata holds the format version, the configuration and a checksum of
//! configuration and tensors, so that one file is the whole model and damage anywhere in it is noticed.

use std::borrow::Cow;
use std::collections::HashMap;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::blocks::floats;
use crate::model::Part;
use crate::{Config, Error, Model, Optimiser, Rule};

/// Changes with the layout of a file, and with the meaning of any weight, feature or label.
const FORMAT: u32 = 1;

/// The only key of the metadata. Several would be written in hash order, and equal models would differ as files.
const KEY: &str = "latchwork";

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    #[serde(default)]
    checksum: u32,
    /// JSON, read only once format and checksum are right.
    #[serde(default)]
    header: String,
}

/// A tensor's name and values.
type Named<'a> = (String, Cow<'a, [f32]>);

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

fn checksum(header: &str, mut tensors: Vec<(String, TensorView)>) -> u32 {
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header.as_bytes());
    tensors.iter().for_each(|(_, tensor)| hasher.update(tensor.data()));
    hasher.finalize()
}

fn write(header: &impl Serialize, dtype: Dtype, arrays: Vec<Named>) -> Result<Vec<u8>, Error> {
    let largest = if dtype == Dtype::F16 { f16::MAX.to_f32() } else { f32::MAX };
    if !arrays.iter().all(|(_, values)| values.iter().all(|value| value.abs() <= largest)) {
        return Err(Error::NotFinite);
    }
    let encode = |values: &[f32]| match dtype {
        Dtype::F16 => values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect(),
        _ => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
    };
    let bytes: Vec<Vec<u8>> = arrays.iter().map(|(_, values)| encode(values)).collect();
    let mut tensors = Vec::new();
    for ((name, values), bytes) in arrays.into_iter().zip(&bytes) {
        tensors.push((name, TensorView::new(dtype, vec![values.len()], bytes).map_err(damaged)?));
    }
    let header = serde_json::to_string(header).map_err(damaged)?;
    let envelope = Envelope { format: FORMAT, checksum: checksum(&header, tensors.clone()), header };
    let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&envelope).map_err(damaged)?)]);
    safetensors::serialize(tensors, Some(metadata)).map_err(damaged)
}

fn read<H: DeserializeOwned>(bytes: &[u8]) -> Result<(H, SafeTensors<'_>), Error> {
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let envelope = metadata.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let envelope: Envelope =
        serde_json::from_str(envelope.ok_or_else(|| damaged("not a Latchwork model"))?).map_err(damaged)?;
    if envelope.format != FORMAT {
        return Err(Error::Version { found: envelope.format, expected: FORMAT });
    }
    let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
    if checksum(&envelope.header, tensors.tensors()) != envelope.checksum {
        return Err(damaged("the checksum does not match"));
    }
    Ok((serde_json::from_str(&envelope.header).map_err(damaged)?, tensors))
}

/// One array for each block, from the tensors whose names end in `suffix`.
fn arrays(tensors: &SafeTensors, config: &Config, suffix: &str) -> Result<Vec<Vec<f32>>, Error> {
    config.validate()?;
    let array = |part: &Part| {
        let tensor = tensors.tensor(&format!("{}{suffix}", part.name)).map_err(damaged)?;
        match tensor.dtype() {
            Dtype::F16 if tensor.shape() == [part.len()] => {
                let halves: Vec<_> =
                    tensor.data().as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes)).collect();
                Ok(halves.to_f32_vec())
            }
            Dtype::F32 if tensor.shape() == [part.len()] => {
                Ok(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
            }
            _ => Err(damaged(format!("{} has the wrong shape or type", part.name))),
        }
    };
    Part::all(config).iter().map(array).collect()
}

impl Model {
    /// The name of a model's file in its folder.
    pub const FILE: &str = "model.safetensors";

    /// The model as a safetensors file, in half precision.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        write(self.config(), Dtype::F16, self.named_weights()?)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (config, tensors) = read(bytes)?;
        Self::with_weights(config, arrays(&tensors, &config, "")?)
    }

    fn named_weights(&self) -> Result<Vec<Named<'static>>, Error> {
        let parts = Part::all(self.config()).into_iter().zip(&self.weights);
        parts.map(|(part, weights)| Ok((part.name, floats(weights)?.to_vec().into()))).collect()
    }
}

/// All that training needs to go on exactly where it stopped.
#[derive(Debug)]
pub struct Checkpoint<S> {
    /// The model.
    pub model: Model,
    /// Its optimiser.
    pub optimiser: Optimiser,
    /// The training loop's own state.
    pub state: S,
}

#[derive(Serialize, Deserialize)]
struct CheckpointHeader<S> {
    config: Config,
    rule: Rule,
    steps: u32,
    state: S,
}

impl<S: Serialize + DeserializeOwned> Checkpoint<S> {
    /// The checkpoint as a safetensors file, in full precision.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (config, Optimiser { rule, steps, means, squares }) = (*self.model.config(), &self.optimiser);
        let mut arrays: Vec<Named> = self.model.named_weights()?;
        for (part, (mean, square)) in Part::all(&config).iter().zip(means.iter().zip(squares)) {
            arrays.push((format!("{}.mean", part.name), mean.into()));
            arrays.push((format!("{}.square", part.name), square.into()));
        }
        write(&CheckpointHeader { config, rule: *rule, steps: *steps, state: &self.state }, Dtype::F32, arrays)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (CheckpointHeader { config, rule, steps, state }, tensors) = read(bytes)?;
        let (means, squares) = (arrays(&tensors, &config, ".mean")?, arrays(&tensors, &config, ".square")?);
        let model = Model::with_weights(config, arrays(&tensors, &config, "")?)?;
        Ok(Self { model, optimiser: Optimiser { rule, steps, means, squares }, state })
    }
}

#[cfg(test)]
mod tests {
    use crate::model::tests::{config, examples};
    use crate::{Arithmetic, Error, Model};

    #[test]
    fn half_precision_keeps_the_loss() {
        let model = Model::new(config(), 1).unwrap();
        let bytes = model.to_bytes().unwrap();
        let loss = |model: &Model| model.gradient(&examples(2), Arithmetic::Fused).unwrap().loss();
        assert!((loss(&Model::from_bytes(&bytes).unwrap()) - loss(&model)).abs() < 0.01);
        assert!(bytes.len() < 2 * model.parameter_count() + 2000);
    }

    #[test]
    fn damage_anywhere_is_an_error() {
        let bytes = Model::new(config(), 1).unwrap().to_bytes().unwrap();
        for place in (0..1600).chain((1600..bytes.len()).step_by(4999)) {
            let mut flipped = bytes.clone();
            flipped[place] ^= 1;
            assert!(Model::from_bytes(&flipped).is_err(), "a flip at {place} went unnoticed");
            assert!(matches!(Model::from_bytes(&bytes[..place]), Err(Error::Damaged(_))));
        }
    }

    #[test]
    fn another_format_is_named() {
        let mut bytes = Model::new(config(), 1).unwrap().to_bytes().unwrap();
        let key = br#"format\":"#;
        let place = bytes.windows(key.len()).position(|window| window == key).unwrap();
        bytes[place + key.len()] = b'9';
        assert!(matches!(Model::from_bytes(&bytes), Err(Error::Version { found: 9, .. })));
    }
}
