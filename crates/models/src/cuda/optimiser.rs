//! The optimiser's update on a GPU. Each launch covers all matrices, or for Muon all of one shape.

use super::device::{Argument, Gpu, GpuArray, WARP};
use crate::Error;
use crate::array::Array;
use crate::optimiser::{LEAST_SCALE, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS, Update, muon_scale};
use crate::weights::{Role, WeightArray};

/// The threads that share a task.
const SHARE: usize = 256 * WARP;

/// The work on one matrix, as `optimiser.cu` declares it.
type Task = [u64; 5];

/// A task on runs of `length` numbers, each given by its array and its start.
fn task<const COUNT: usize>(runs: [(&GpuArray, usize); COUNT], length: usize, [first, second]: [f32; 2]) -> Task {
    let address = |index: usize| runs.get(index).map_or(0, |(array, start)| array.at(*start, length));
    [address(0), address(1), address(2), length as u64, first.bits() | second.bits() << 32]
}

/// # Safety
/// The tasks must have the arrays that the kernel uses, and `rest` must be its remaining arguments.
unsafe fn launch(gpu: &'static Gpu, kernel: &str, tasks: &[Task], rest: &[&dyn Argument]) -> Result<(), Error> {
    let uploaded = gpu.upload(tasks.as_flattened())?;
    // SAFETY: the caller's promise, and `task` has checked the lengths. The threads are a whole number of blocks.
    unsafe { gpu.launch(kernel, tasks.len() * SHARE, &[&[&uploaded as &dyn Argument, &SHARE], rest].concat()) }
}

/// A run of numbers: its array, its start and its length.
type Run<'a> = (&'a GpuArray, usize, usize);

fn squared_norms<'a>(gpu: &'static Gpu, runs: impl Iterator<Item = Run<'a>>) -> Result<Vec<f32>, Error> {
    let tasks = Vec::from_iter(runs.map(|(array, start, length)| task([(array, start)], length, [0.; 2])));
    let sums = gpu.allocate(tasks.len() * SHARE / WARP)?;
    // SAFETY: each task has its array, and each warp its sum.
    unsafe { launch(gpu, "sum_squares", &tasks, &[&sums])? };
    Ok(sums.download()?.chunks(SHARE / WARP).map(|parts| parts.iter().sum()).collect())
}

/// Makes each first run the weighted sum of itself and as many numbers from the second place.
fn combine<'a>(
    gpu: &'static Gpu,
    pairs: impl Iterator<Item = (Run<'a>, (&'a GpuArray, usize), [f32; 2])>,
) -> Result<(), Error> {
    let tasks = pairs.map(|((array, start, length), term, factors)| task([(array, start), term], length, factors));
    // SAFETY: each task has both arrays.
    unsafe { launch(gpu, "combine", &Vec::from_iter(tasks), &[]) }
}

pub fn squared_norm(arrays: &[GpuArray]) -> Result<f32, Error> {
    Ok(squared_norms(arrays[0].gpu, arrays.iter().map(|array| (array, 0, array.length)))?.iter().sum())
}

pub fn add_all(sums: &mut [GpuArray], terms: &[GpuArray]) -> Result<(), Error> {
    combine(sums[0].gpu, sums.iter().zip(terms).map(|(sum, term)| ((sum, 0, sum.length), (term, 0), [1., 1.])))?;
    sums[0].gpu.wait()
}

/// Where a matrix lies among the parameters.
struct Place {
    array: usize,
    start: usize,
    shape: [usize; 2],
    role: Role,
}

impl Place {
    fn length(&self) -> usize {
        self.shape[0] * self.shape[1]
    }

    fn run<'a>(&self, arrays: &'a [GpuArray]) -> Run<'a> {
        (&arrays[self.array], self.start, self.length())
    }

    fn begin<'a>(&self, arrays: &'a [GpuArray]) -> (&'a GpuArray, usize) {
        (&arrays[self.array], self.start)
    }
}

/// Queues the update of the parameters and the two moments. The gradient is overwritten with the direction.
pub fn update(update: &Update, arrays: &[WeightArray], operands: [&mut [GpuArray]; 4]) -> Result<(), Error> {
    let [parameters, directions, means, squares] = operands.map(|arrays| &*arrays);
    let (gpu, mut places) = (parameters[0].gpu, Vec::new());
    for (array, WeightArray { matrices, .. }) in arrays.iter().enumerate() {
        let mut start = 0;
        for &(rows, columns, role) in matrices {
            places.push(Place { array, start, shape: [rows, columns], role });
            start += rows * columns;
        }
    }
    let moments = |place: &Place| {
        let runs = [directions, means, squares].map(|arrays| place.begin(arrays));
        task(runs, place.length(), [update.uses_muon(place.role).into(), 0.])
    };
    let ([first, second], [first_debias, second_debias]) = (update.rule.betas, update.debiases());
    // SAFETY: each task has all three arrays.
    unsafe {
        launch(
            gpu,
            "update_moments",
            &Vec::from_iter(places.iter().map(moments)),
            &[&update.scale, &first, &second, &first_debias, &second_debias, &update.rule.epsilon],
        )?;
    }
    let mut hidden = Vec::from_iter(places.iter().filter(|place| update.uses_muon(place.role)));
    hidden.sort_by_key(|place| place.shape);
    hidden.chunk_by(|a, b| a.shape == b.shape).try_for_each(|alike| orthogonalise(alike, directions))?;

    let norms = update
        .rule
        .relative
        .then(|| squared_norms(gpu, places.iter().map(|place| place.run(parameters))))
        .transpose()?;
    let step = |(index, place): (usize, &Place)| {
        let (rate, kept) = update.rate_and_kept(place.role);
        let size = norms.as_ref().map_or(1., |norms| (norms[index] / place.length() as f32).sqrt().max(LEAST_SCALE));
        (place.run(parameters), place.begin(directions), [kept, -rate * size])
    };
    combine(gpu, places.iter().enumerate().map(step))
}

/// Muon's Newton-Schulz steps and its scaling, on matrices of one shape.
fn orthogonalise(places: &[&Place], directions: &[GpuArray]) -> Result<(), Error> {
    let (gpu, count, [rows, columns]) = (directions[0].gpu, places.len(), places[0].shape);
    let (area, side) = (rows * columns, rows.min(columns));
    let (mut current, mut next) = (gpu.zeros(count * area)?, gpu.allocate(count * area)?);
    let (mut gram, mut factor) = (gpu.allocate(count * side * side)?, gpu.allocate(count * side * side)?);
    let norms = squared_norms(gpu, places.iter().map(|place| place.run(directions)))?;
    let normalised = |index: usize| {
        ((&current, index * area, area), places[index].begin(directions), [0., (norms[index].sqrt() + 1e-12).recip()])
    };
    combine(gpu, (0..count).map(normalised))?;
    for _ in 0..NEWTON_SCHULZ_STEPS {
        let x = current.matrix(0, rows, columns);
        let (left, right) = if rows < columns { (x, x.t()) } else { (x.t(), x) };
        gram.multiply(0, count, [1., 0.], left, right)?;
        factor.multiply(0, count, [NEWTON_SCHULZ[2], 0.], gram.matrix(0, side, side), gram.matrix(0, side, side))?;
        factor.add_scaled(0, NEWTON_SCHULZ[1], &gram)?;
        let (left, right) =
            if rows < columns { (factor.matrix(0, side, side), x) } else { (x, factor.matrix(0, side, side)) };
        next.multiply(0, count, [1., 0.], left, right)?;
        next.add_scaled(0, NEWTON_SCHULZ[0], &current)?;
        std::mem::swap(&mut current, &mut next);
    }
    let scaled =
        |index: usize| (places[index].run(directions), (&current, index * area), [0., muon_scale(rows, columns)]);
    combine(gpu, (0..count).map(scaled))
}
