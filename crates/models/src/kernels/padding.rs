//! Packed rows as one padded batch, which the composed form takes in a few large operations.

use candle_core::{Device, Result, Tensor};

/// Lists of different lengths as the rows of one tensor of indices, filled up with `filler`.
pub fn padded(lists: &[Vec<usize>], filler: usize, device: &Device) -> Result<Tensor> {
    let length = lists.iter().map(Vec::len).max().unwrap_or(0);
    let row = |list: &'_ Vec<usize>| (0..length).map(|place| *list.get(place).unwrap_or(&filler) as u32).collect();
    Tensor::from_vec(lists.iter().flat_map::<Vec<_>, _>(row).collect(), (lists.len(), length), device)
}

/// The indices of an attention pattern.
pub struct Padded {
    /// For each group, the packed rows of its queries.
    pub queries: Tensor,
    /// For each group, the packed rows of its keys.
    pub keys: Tensor,
    /// For each padded query, its relation to each key. Padding has a relation of its own, one past the last.
    pub relations: Tensor,
    /// For each packed query, its row among the padded ones.
    pub places: Tensor,
}
