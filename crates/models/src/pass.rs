//! The two ways through a chain of blocks: fused on the CPU, or composed of candle's operations.
//!
//! The fused way keeps a tape of its own. candle's backward pass would allocate and add a whole tensor for every
//! edge, on a pool of threads that spin while they wait.

use candle_core::{Result, Tensor, Var};

use crate::blocks::{Block, Operands, Sums, floats};

/// Rows on their way through the encoder and then the decoder.
pub trait Pass {
    /// Transforms the rows by `block`, with the weights of the part at this index.
    fn apply(&mut self, block: impl Block, part: usize) -> Result<()>;

    /// Makes the rows the memory of the blocks that follow.
    fn remember(&mut self);
}

/// For each part, its gradient if the backward pass reached it.
pub type Gradients = Vec<Option<Vec<f32>>>;

/// From a block's weights and the gradient of its result to the gradient of its rows.
type Backward = Box<dyn FnOnce(&[f32], Vec<f32>, Sums) -> Vec<f32>>;

enum Entry {
    Block(usize, Backward),
    Remember,
}

pub struct Fused<'a> {
    weights: &'a [Var],
    pub rows: Vec<f32>,
    memory: Vec<f32>,
    tape: Option<Vec<Entry>>,
}

impl<'a> Fused<'a> {
    pub fn new(weights: &'a [Var], recording: bool) -> Self {
        Self { weights, rows: Vec::new(), memory: Vec::new(), tape: recording.then(Vec::new) }
    }

    /// The sum of the rows, and its gradient.
    pub fn backward(self) -> Result<(f32, Gradients)> {
        let mut gradients: Gradients = vec![None; self.weights.len()];
        let (mut d_rows, mut d_memory) = (vec![1.; self.rows.len()], vec![0.; self.memory.len()]);
        for entry in self.tape.into_iter().flatten().rev() {
            d_rows = match entry {
                Entry::Remember => std::mem::take(&mut d_memory),
                Entry::Block(part, backward) => {
                    let weights = floats(&self.weights[part])?;
                    let d_weights = gradients[part].get_or_insert_with(|| vec![0.; weights.len()]);
                    backward(&weights, d_rows, Sums { weights: d_weights, memory: &mut d_memory })
                }
            };
        }
        Ok((self.rows.iter().sum(), gradients))
    }
}

impl Pass for Fused<'_> {
    fn apply(&mut self, block: impl Block, part: usize) -> Result<()> {
        let saved = block.forward(&mut self.rows, &self.memory, &floats(&self.weights[part])?);
        if let Some(tape) = &mut self.tape {
            let backward = move |weights: &[f32], gradient, sums: Sums| block.backward(weights, saved, gradient, sums);
            tape.push(Entry::Block(part, Box::new(backward)));
        }
        Ok(())
    }

    fn remember(&mut self) {
        self.memory = std::mem::take(&mut self.rows);
        self.tape.iter_mut().for_each(|tape| tape.push(Entry::Remember));
    }
}

pub struct Composed<'a> {
    weights: &'a [Var],
    rows: Tensor,
    memory: Tensor,
}

impl<'a> Composed<'a> {
    pub fn new(weights: &'a [Var]) -> Result<Self> {
        let nothing = Tensor::new(0f32, weights[0].device())?;
        Ok(Self { weights, rows: nothing.clone(), memory: nothing })
    }

    /// The sum of the rows, and its gradient.
    pub fn backward(self) -> Result<(f32, Gradients)> {
        let sum = self.rows.sum_all()?;
        let store = sum.backward()?;
        let gradients = self.weights.iter().map(|weights| store.get(weights).map(Tensor::to_vec1).transpose());
        Ok((sum.to_scalar()?, gradients.collect::<Result<_>>()?))
    }
}

impl Pass for Composed<'_> {
    fn apply(&mut self, block: impl Block, part: usize) -> Result<()> {
        self.rows =
            block.composed(Operands { rows: &self.rows, memory: &self.memory, weights: &self.weights[part] })?;
        Ok(())
    }

    fn remember(&mut self) {
        self.memory = self.rows.clone();
    }
}
