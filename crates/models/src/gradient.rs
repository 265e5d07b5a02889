//! A gradient, which stays where the model has computed it.

use std::borrow::Cow;

use crate::array::Array;
#[cfg(feature = "cuda")]
use crate::cuda::{self, Gpu, GpuArray};
use crate::{Error, Model};

/// One array of numbers for each array of a model's parameters.
#[derive(Clone, Debug)]
pub(crate) enum Arrays {
    Host(Vec<Vec<f32>>),
    #[cfg(feature = "cuda")]
    Gpu(Vec<GpuArray>),
}

impl Default for Arrays {
    fn default() -> Self {
        Self::Host(Vec::new())
    }
}

impl Arrays {
    pub fn lengths(&self) -> Vec<usize> {
        match self {
            Self::Host(arrays) => arrays.iter().map(Vec::len).collect(),
            #[cfg(feature = "cuda")]
            Self::Gpu(arrays) => arrays.iter().map(Array::length).collect(),
        }
    }

    /// The numbers, copied from the device if they are there.
    pub fn values(&self) -> Result<Cow<'_, [Vec<f32>]>, Error> {
        Ok(match self {
            Self::Host(arrays) => arrays.into(),
            #[cfg(feature = "cuda")]
            Self::Gpu(arrays) => cuda::download(arrays)?.into(),
        })
    }

    /// Moves the numbers to the host, unless they are there.
    pub fn on_host(&mut self) -> Result<&mut Vec<Vec<f32>>, Error> {
        match self {
            Self::Host(arrays) => Ok(arrays),
            #[cfg(feature = "cuda")]
            Self::Gpu(_) => {
                *self = Self::Host(self.values()?.into_owned());
                self.on_host()
            }
        }
    }

    /// Moves the numbers to a GPU, unless they are there.
    #[cfg(feature = "cuda")]
    pub fn on(&mut self, gpu: &'static Gpu) -> Result<&mut Vec<GpuArray>, Error> {
        match self {
            Self::Gpu(arrays) => Ok(arrays),
            Self::Host(arrays) => {
                *self = Self::Gpu(arrays.iter().map(|values| gpu.upload(values)).collect::<Result<_, _>>()?);
                self.on(gpu)
            }
        }
    }
}

/// The loss of some examples and its gradient, both summed over the examples.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    pub(crate) arrays: Arrays,
    pub(crate) loss: f32,
    pub(crate) examples: usize,
}

impl Gradient {
    /// The mean negative log-probability of a whole target.
    pub fn loss(&self) -> f32 {
        self.loss / self.examples.max(1) as f32
    }

    /// All its numbers in one list. Adding the lists of two gradients for `model` adds the gradients.
    pub fn into_flat(self, model: &Model) -> Result<Vec<f32>, Error> {
        // Callers append a few numbers of their own.
        let mut flat = Vec::with_capacity(model.parameter_count() + 16);
        self.arrays.values()?.iter().for_each(|values| flat.extend_from_slice(values));
        flat.resize(model.parameter_count(), 0.);
        flat.extend([self.loss, self.examples as f32]);
        Ok(flat)
    }

    /// The reverse of [`Gradient::into_flat`]. `None` if there is no example, or the list is for another model.
    pub fn from_flat(model: &Model, flat: &[f32]) -> Option<Self> {
        let (mut rest, &[loss, examples]) = flat.split_at_checked(model.parameter_count())? else { return None };
        let values = model.parameters.iter().map(|weights| Some(rest.split_off(..weights.len())?.to_vec()));
        let arrays = Arrays::Host(values.collect::<Option<_>>()?);
        (examples > 0.).then_some(Self { arrays, loss, examples: examples as usize })
    }

    /// Adds the gradient of further examples for the same model.
    pub fn add(&mut self, mut other: Self) -> Result<(), Error> {
        match &mut self.arrays {
            _ if self.examples == 0 => self.arrays = other.arrays,
            sums if sums.lengths() != other.arrays.lengths() && other.examples > 0 => {
                return Err(Error::Input("the gradients belong to different models"));
            }
            Arrays::Host(sums) => {
                sums.iter_mut().zip(other.arrays.on_host()?).try_for_each(|(sum, term)| sum.add_at(0, term))?;
            }
            #[cfg(feature = "cuda")]
            Arrays::Gpu(sums) => {
                let gpu = sums[0].gpu;
                cuda::add_all(sums, other.arrays.on(gpu)?)?;
            }
        }
        self.loss += other.loss;
        self.examples += other.examples;
        Ok(())
    }
}
