//! The two ways through a chain of blocks: fused on any device, or composed of candle's operations as a reference.
//!
//! The fused way keeps a tape of its own. candle's backward pass would allocate and add a whole tensor for every edge.

use candle_core::{Device, Tensor, Var};

use crate::Error;
use crate::array::Array;
use crate::blocks::attention::Attention;
use crate::blocks::{Block, Operands, Sums};

/// Rows on their way through the encoder and then the decoder. Blocks find their weights by the index of an array.
pub trait Pass<'a> {
    /// Transforms the rows by `block`.
    fn apply(&mut self, block: impl Block + 'a, array: usize) -> Result<(), Error>;

    /// Keeps the encoder's result as the memory, which is what cross-attention reads.
    fn keep_as_memory(&mut self);
}

/// For each array, its gradient if the backward pass reached it.
pub type Gradients<A> = Vec<Option<A>>;

/// From a block's weights and the gradient of its result to the gradient of its rows.
type Backward<'a, A> = Box<dyn FnOnce(&A, A, Sums<A>) -> Result<A, Error> + 'a>;

enum TapeEntry<'a, A> {
    Block(usize, Backward<'a, A>),
    KeepAsMemory,
}

pub struct Fused<'w, 'a, A> {
    weights: &'w [A],
    width: usize,
    rows: A,
    memory: A,
    pairs: Vec<Option<A>>,
    tape: Option<Vec<TapeEntry<'a, A>>>,
}

impl<'w, A: Array> Fused<'w, '_, A> {
    pub fn new(weights: &'w [A], width: usize, recording: bool) -> Result<Self, Error> {
        let (pairs, tape) = (weights.iter().map(|_| None).collect(), recording.then(Vec::new));
        Ok(Self { weights, width, rows: weights[0].zeros(0)?, memory: weights[0].zeros(0)?, pairs, tape })
    }

    /// The sum of the rows, and its gradient.
    pub fn backward(self) -> Result<(f32, Gradients<A>), Error> {
        let mut gradients: Gradients<A> = self.weights.iter().map(|_| None).collect();
        let (mut d_rows, mut d_memory) = (self.rows.zeros(0)?, self.rows.zeros(self.memory.length())?);
        for entry in self.tape.into_iter().flatten().rev() {
            match entry {
                TapeEntry::KeepAsMemory => std::mem::swap(&mut d_rows, &mut d_memory),
                TapeEntry::Block(array, backward) => {
                    let weights = &self.weights[array];
                    let sum = gradients[array].take().map_or_else(|| weights.zeros(weights.length()), Ok)?;
                    let sums = Sums { weights: gradients[array].insert(sum), memory: &mut d_memory };
                    d_rows = backward(weights, d_rows, sums)?;
                }
            }
        }
        Ok((self.rows.to_host()?.iter().sum(), gradients))
    }

    /// The same pass without its tape. The tape borrows the blocks, so this lets the pass outlive those of one decoding step.
    pub fn resumed<'b>(self) -> Fused<'w, 'b, A> {
        let Self { weights, width, rows, memory, pairs, .. } = self;
        Fused { weights, width, rows, memory, pairs, tape: None }
    }

    /// Like [`Pass::apply`], with the block's cache of keys and values. Cross-attention caches those of the memory,
    /// and self-attention those of all rows that it has seen.
    pub fn attend_cached(&mut self, attention: Attention, array: usize) -> Result<(), Error> {
        let (weights, rows) = (&self.weights[array], self.rows.normalised(self.width)?);
        let pairs = match self.pairs[array].take() {
            Some(kept) if attention.cross => kept,
            Some(mut kept) => kept.append(attention.pairs(&rows, weights)?).map(|()| kept)?,
            None if attention.cross => attention.pairs(&self.memory.normalised(self.width)?, weights)?,
            None => attention.pairs(&rows, weights)?,
        };
        attention.attend(&mut self.rows, &rows, self.pairs[array].insert(pairs), weights).map(drop)
    }

    /// The normalised rows, times the matrix with `columns` columns that begins at `start` in an array.
    pub fn project(&self, array: usize, start: usize, columns: usize) -> Result<Vec<f32>, Error> {
        let matrix = self.weights[array].matrix(start, self.width, columns);
        Ok(A::product(self.rows.normalised(self.width)?.view(), matrix)?.to_host()?.into_owned())
    }

    /// The weights of an array from `start` on.
    pub fn weights_from(&self, array: usize, start: usize) -> Result<Vec<f32>, Error> {
        Ok(self.weights[array].to_host()?[start..].to_vec())
    }
}

impl<'a, A: Array> Pass<'a> for Fused<'_, 'a, A> {
    fn apply(&mut self, block: impl Block + 'a, array: usize) -> Result<(), Error> {
        let saved = block.forward(&mut self.rows, &self.memory, &self.weights[array])?;
        if let Some(tape) = &mut self.tape {
            let backward = move |weights: &A, gradient, sums: Sums<A>| block.backward(weights, saved, gradient, sums);
            tape.push(TapeEntry::Block(array, Box::new(backward)));
        }
        Ok(())
    }

    fn keep_as_memory(&mut self) {
        std::mem::swap(&mut self.memory, &mut self.rows);
        self.tape.iter_mut().for_each(|tape| tape.push(TapeEntry::KeepAsMemory));
    }
}

pub struct Composed {
    weights: Vec<Var>,
    rows: Tensor,
    memory: Tensor,
}

impl Composed {
    pub fn new(weights: &[Vec<f32>]) -> Result<Self, Error> {
        let weights = weights.iter().map(|values| Var::from_slice(values, values.len(), &Device::Cpu));
        let nothing = Tensor::new(0f32, &Device::Cpu)?;
        Ok(Self { weights: weights.collect::<Result<_, _>>()?, rows: nothing.clone(), memory: nothing })
    }

    /// The sum of the rows, and its gradient.
    pub fn backward(self) -> Result<(f32, Gradients<Vec<f32>>), Error> {
        let sum = self.rows.sum_all()?;
        let store = sum.backward()?;
        let gradients = self.weights.iter().map(|each| store.get(each).map(Tensor::to_vec1).transpose());
        Ok((sum.to_scalar()?, gradients.collect::<Result<_, _>>()?))
    }
}

impl<'a> Pass<'a> for Composed {
    fn apply(&mut self, block: impl Block + 'a, array: usize) -> Result<(), Error> {
        self.rows =
            block.composed(Operands { rows: &self.rows, memory: &self.memory, weights: &self.weights[array] })?;
        Ok(())
    }

    fn keep_as_memory(&mut self) {
        self.memory = self.rows.clone();
    }
}
