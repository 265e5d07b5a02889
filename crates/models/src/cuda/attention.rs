//! Attention on a GPU.

use std::cell::OnceCell;

use super::device::{Argument, Gpu, GpuArray, WARP};
use crate::Error;
use crate::array::Array;
use crate::kernels::attention::Pattern;

/// A [`Pattern`] on the GPU, which all layers share.
pub struct Indices {
    starts: GpuArray<i32>,
    /// For each query, the first key of its group.
    first_keys: GpuArray<i32>,
    paths: GpuArray<i32>,
    relations: GpuArray<u8>,
    /// For each key, the queries of its group and its place in that group. Only the backward pass needs this.
    readers: OnceCell<GpuArray<i32>>,
}

/// What the backward pass needs.
pub struct Attended {
    log_sums: GpuArray,
    /// Empty if relations have no values.
    masses: GpuArray,
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}

fn indices<'a>(gpu: &'static Gpu, pattern: &'a Pattern) -> Result<&'a Indices, Error> {
    cached(&pattern.uploaded, || {
        Ok(Indices {
            starts: gpu.indices(pattern.starts.iter().copied())?,
            first_keys: gpu
                .indices(pattern.groups.iter().flat_map(|(queries, keys)| queries.clone().map(|_| keys.start)))?,
            paths: gpu.indices(pattern.paths.iter().copied())?,
            relations: gpu.upload(&pattern.relations)?,
            readers: OnceCell::new(),
        })
    })
}

pub fn forward(
    weights: &GpuArray,
    pattern: &Pattern,
    queries: &GpuArray,
    pairs: &GpuArray,
) -> Result<(GpuArray, Attended), Error> {
    let (gpu, Pattern { heads, kinds, .. }, [biases, values]) = (weights.gpu, pattern, pattern.table_starts());
    let Indices { starts, first_keys, paths, relations, .. } = indices(gpu, pattern)?;
    let (count, paths) = (first_keys.length, if paths.length == 0 { 0 } else { paths.bits() });
    let (mixed, log_sums) = (gpu.allocate(queries.length)?, gpu.allocate(heads * count)?);
    let masses = gpu.allocate(if weights.length > values { heads * kinds * count } else { 0 })?;
    let (tables, scale) = (weights.at(biases, heads * kinds), pattern.scale());
    // SAFETY: the pattern was packed together with the rows that `queries` and `pairs` are made from, and its relations
    // were checked then.
    unsafe {
        gpu.launch(
            "attend",
            heads * count,
            &[
                &mixed, &log_sums, &masses, queries, pairs, &tables, starts, first_keys, &paths, relations, &count,
                heads, kinds, &scale,
            ],
        )?;
    }
    Ok((mixed, Attended { log_sums, masses }))
}

pub fn backward(
    weights: &GpuArray,
    pattern: &Pattern,
    [queries, pairs, mixed, d_mixed]: [&GpuArray; 4],
    Attended { log_sums, masses }: Attended,
    d_weights: &mut GpuArray,
) -> Result<[GpuArray; 2], Error> {
    let (gpu, Pattern { width, heads, kinds, .. }) = (weights.gpu, pattern);
    let Indices { starts, first_keys, relations, readers, .. } = indices(gpu, pattern)?;
    let readers = cached(readers, || {
        let groups = pattern.groups.iter();
        gpu.indices(
            groups.flat_map(|(queries, keys)| (0..keys.len()).flat_map(|place| [queries.start, queries.end, place])),
        )
    })?;
    let (count, keys, scale) = (first_keys.length, readers.length / 3, pattern.scale());
    assert_eq!(2 * width * keys, pairs.length);
    let (d_queries, d_pairs) = (gpu.allocate(queries.length)?, gpu.allocate(pairs.length)?);
    let (links, d_by_relation) =
        (gpu.allocate::<u64>(heads * relations.length)?, gpu.allocate::<f32>(heads * kinds * count)?);
    let d_values =
        if masses.length > 0 { GpuArray::product(masses.rows(count), d_mixed.rows(*width))? } else { gpu.zeros(0)? };
    let [tables, d_tables] = [weights, d_weights].map(|array| array.at(pattern.table_starts()[0], heads * kinds));
    // SAFETY: as in `forward`. The groups of a training batch cover the keys in order, as the assertion confirms.
    unsafe {
        gpu.launch(
            "attend_queries",
            heads * count,
            &[
                &d_queries,
                &links,
                &d_by_relation,
                d_mixed,
                mixed,
                &log_sums,
                &masses,
                queries,
                pairs,
                &tables,
                starts,
                first_keys,
                relations,
                &count,
                heads,
                kinds,
                &scale,
            ],
        )?;
        gpu.launch(
            "attend_keys",
            heads * keys,
            &[&d_pairs, &links, d_mixed, queries, starts, readers, &count, &keys, heads],
        )?;
        gpu.launch(
            "add_to_tables",
            heads * kinds * WARP,
            &[&d_tables, &d_by_relation, &d_values, &count, heads, kinds],
        )?;
    }
    Ok([d_queries, d_pairs])
}
