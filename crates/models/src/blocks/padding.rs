//! Packed rows as one padded batch, which a GPU takes in a few large operations.

use candle_core::{Device, Result, Tensor};

use crate::kernels::attention::Pattern;

/// Lists of different lengths as the rows of one tensor of indices, filled up with `filler`.
pub fn padded(lists: &[Vec<usize>], filler: usize, device: &Device) -> Result<Tensor> {
    let length = lists.iter().map(Vec::len).max().unwrap_or(0);
    let row = |list: &'_ Vec<usize>| (0..length).map(|place| *list.get(place).unwrap_or(&filler) as u32).collect();
    Tensor::from_vec(lists.iter().flat_map::<Vec<_>, _>(row).collect(), (lists.len(), length), device)
}

/// The indices of an attention pattern.
pub struct Padded {
    /// Groups by queries: the packed row.
    pub queries: Tensor,
    /// Groups by keys: the packed row.
    pub keys: Tensor,
    /// The queries of all groups by keys: the relation, or the number of kinds where there is none.
    pub relations: Tensor,
    /// For each packed query, its row among the padded ones.
    pub places: Tensor,
}

impl Pattern {
    pub fn padded(&self, device: &Device) -> Result<&Padded> {
        if let Some(padded) = self.padded.get() {
            return Ok(padded);
        }
        let queries: Vec<Vec<_>> = self.groups.iter().map(|(queries, _)| queries.clone().collect()).collect();
        let row = |key| self.paths.get(key).copied().unwrap_or(key);
        let keys: Vec<Vec<_>> = self.groups.iter().map(|(_, keys)| keys.clone().map(row).collect()).collect();
        let most = queries.iter().map(Vec::len).max().unwrap_or(0);
        let (mut relations, mut places) = (vec![Vec::new(); most * queries.len()], Vec::new());
        for (first, queries) in (0..).step_by(most).zip(&queries) {
            for (place, &query) in (first..).zip(queries) {
                relations[place].extend(self.relations(query).iter().map(|&relation| usize::from(relation)));
                places.push(place as u32);
            }
        }
        let padded = Padded {
            queries: padded(&queries, 0, device)?,
            keys: padded(&keys, 0, device)?,
            relations: padded(&relations, self.kinds, device)?,
            places: Tensor::new(places, device)?,
        };
        Ok(self.padded.get_or_init(|| padded))
    }
}
