//! The GPU's memory, its kernels and its matrix products.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::ThreadId;

use cudarc::cublas::result::CublasError;
use cudarc::cublas::sys::{cublasMath_t, cublasOperation_t, cublasSetMathMode};
use cudarc::cublas::{self, CudaBlas};
use cudarc::driver::{
    self, CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError, LaunchConfig,
    PushKernelArg, ValidAsZeroBits,
};
use cudarc::nvrtc;

use crate::array::View;
use crate::blocks::head::{POINTER, SCALE};
use crate::kernels::rows::EPSILON;
use crate::{Config, Error};

const KERNELS: &str = concat!(
    include_str!("device.cu"),
    include_str!("rows.cu"),
    include_str!("attention.cu"),
    include_str!("head.cu"),
    include_str!("fold.cu"),
    include_str!("optimiser.cu"),
);

/// The threads of a warp.
pub const WARP: usize = 32;
/// The threads of a block. Small blocks spread even a small batch over all multiprocessors.
const BLOCK: usize = 2 * WARP;

static ALLOWS_TF32: AtomicBool = AtomicBool::new(false);

pub fn allow_tf32() {
    ALLOWS_TF32.store(true, Ordering::Relaxed);
}

impl From<DriverError> for Error {
    fn from(cause: DriverError) -> Self {
        Self::Gpu(cause.to_string())
    }
}

impl From<CublasError> for Error {
    fn from(cause: CublasError) -> Self {
        Self::Gpu(cause.to_string())
    }
}

/// Kernels and cuBLAS count with 32 bits.
fn counted(count: usize) -> Result<i32, Error> {
    count.try_into().map_err(|_| Error::Gpu("the batch is too large".into()))
}

/// The first GPU, with the kernels for one shape of attention.
#[derive(Debug)]
pub struct Gpu {
    /// Stands for the stream of whichever thread uses it.
    stream: Arc<CudaStream>,
    kernels: HashMap<&'static str, CudaFunction>,
    /// A handle has working memory, which two streams cannot share.
    handles: Mutex<HashMap<ThreadId, Arc<CudaBlas>>>,
}

impl Gpu {
    /// The GPU with the kernels for a model. They are compiled once in a process.
    pub fn of(config: &Config) -> Result<&'static Self, Error> {
        static COMPILED: Mutex<Vec<(String, &Gpu)>> = Mutex::new(Vec::new());
        let constants = format!(
            "#define HEAD_SIZE {}\n#define KINDS {}\n#define RELATIONAL {}\n\
             #define EPSILON {EPSILON:e}f\n#define POINTER {POINTER}\n#define POINTER_SCALE {SCALE:e}f\n",
            config.architecture.width / config.architecture.heads,
            config.relations.source.max(config.relations.cross).max(config.relations.past),
            config.relational,
        );
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, gpu)) = compiled.iter().find(|(known, _)| *known == constants) {
            return Ok(gpu);
        }
        let gpu = &*Box::leak(Box::new(Self::new(&constants)?));
        compiled.push((constants, gpu));
        Ok(gpu)
    }

    fn new(constants: &str) -> Result<Self, Error> {
        // SAFETY: this loads NVIDIA's libraries, whose initialisers are sound. cudarc would panic on a missing one.
        let libraries = unsafe {
            [
                ("NVIDIA's driver", driver::sys::is_culib_present()),
                ("cuBLAS", cublas::sys::is_culib_present()),
                ("NVRTC", nvrtc::sys::is_culib_present()),
            ]
        };
        if let Some((name, _)) = libraries.iter().find(|(_, is_present)| !is_present) {
            return Err(Error::Gpu(format!("{name} is not installed, or not in LD_LIBRARY_PATH")));
        }
        let context = CudaContext::new(0)?;
        // A thread that waits for the GPU leaves its core to those that prepare samples.
        context.set_blocking_synchronize()?;
        // SAFETY: the module's invariant orders the work of different streams. The pool is this device's, and the
        // attribute is a 64-bit number. Without it, the pool would give its memory back at every wait.
        unsafe {
            context.disable_event_tracking();
            let (pool, mut kept) = (driver::result::device::get_default_mem_pool(context.cu_device())?, u64::MAX);
            let attribute = driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            driver::sys::cuMemPoolSetAttribute(pool, attribute, (&raw mut kept).cast()).result()?;
        }
        let options = nvrtc::CompileOptions { options: vec!["-default-device".into()], ..Default::default() };
        let code = nvrtc::compile_ptx_with_opts(format!("{constants}{KERNELS}"), options)
            .map_err(|cause| Error::Gpu(cause.to_string()))?;
        let module = context.load_module(code)?;
        let names = KERNELS.lines().filter_map(|line| Some(line.strip_prefix("KERNEL ")?.split_once('(')?.0));
        let kernels = names.map(|name| Ok((name, module.load_function(name)?))).collect::<Result<_, Error>>()?;
        Ok(Self { stream: context.per_thread_stream(), kernels, handles: Mutex::default() })
    }

    /// Waits for all that this thread has queued.
    pub fn wait(&self) -> Result<(), Error> {
        Ok(self.stream.synchronize()?)
    }

    /// An array of any content, which is for a kernel to overwrite.
    pub fn allocate<T: Number>(&'static self, length: usize) -> Result<GpuArray<T>, Error> {
        counted(length)?;
        // SAFETY: any bits are a `Number`.
        let memory = unsafe { self.stream.alloc(length.max(1).next_multiple_of(4))? };
        let address = memory.device_ptr(&self.stream).0;
        Ok(GpuArray { gpu: self, memory, address, length })
    }

    pub fn zeros<T: Number>(&'static self, length: usize) -> Result<GpuArray<T>, Error> {
        let mut array = self.allocate(length)?;
        if length > 0 {
            self.stream.memset_zeros(&mut array.memory)?;
        }
        Ok(array)
    }

    pub fn upload<T: Number>(&'static self, values: &[T]) -> Result<GpuArray<T>, Error> {
        let mut array = self.allocate(values.len())?;
        if !values.is_empty() {
            self.stream.memcpy_htod(values, &mut array.memory)?;
        }
        Ok(array)
    }

    pub fn indices(&'static self, indices: impl IntoIterator<Item = usize>) -> Result<GpuArray<i32>, Error> {
        self.upload(&indices.into_iter().map(counted).collect::<Result<Vec<_>, _>>()?)
    }

    /// Queues a kernel for at least `threads` threads, in whole warps.
    ///
    /// # Safety
    /// The arguments must be those that the kernel declares, and each array as long as the kernel takes it to be.
    pub unsafe fn launch(&self, kernel: &str, threads: usize, arguments: &[&dyn Argument]) -> Result<(), Error> {
        if threads == 0 {
            return Ok(());
        }
        let blocks = (counted(threads + BLOCK)? as u32 - 1) / BLOCK as u32;
        let bits: Vec<u64> = arguments.iter().map(|argument| argument.bits()).collect();
        let mut launch = self.stream.launch_builder(&self.kernels[kernel]);
        for bits in &bits {
            launch.arg(bits);
        }
        let shape = LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (BLOCK as u32, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the caller's promise. A parameter of 32 bits is the low half of its argument, which comes first.
        unsafe { launch.launch(shape)? };
        Ok(())
    }

    fn handle(&self) -> Result<Arc<CudaBlas>, Error> {
        let mut handles = self.handles.lock().unwrap_or_else(PoisonError::into_inner);
        let thread = std::thread::current().id();
        let handle = handles.remove(&thread).map_or_else(|| CudaBlas::new(self.stream.clone()).map(Arc::new), Ok)?;
        handles.insert(thread, handle.clone());
        Ok(handle)
    }
}

/// A type of which any bits are a value.
pub trait Number: DeviceRepr + ValidAsZeroBits + 'static {}

impl Number for f32 {}
impl Number for u8 {}
impl Number for u16 {}
impl Number for i32 {}
impl Number for u64 {}

/// Numbers in the GPU's memory.
#[derive(Debug)]
pub struct GpuArray<T = f32> {
    pub gpu: &'static Gpu,
    /// Is not empty, and has a multiple of four elements.
    memory: CudaSlice<T>,
    address: u64,
    pub length: usize,
}

impl<T> Drop for GpuArray<T> {
    /// The thread that frees an array may be new to the GPU.
    fn drop(&mut self) {
        let context = self.gpu.stream.context();
        context.record_err(context.bind_to_thread());
    }
}

impl Clone for GpuArray {
    fn clone(&self) -> Self {
        let memory = self.memory.clone();
        let address = memory.device_ptr(&self.gpu.stream).0;
        self.gpu.stream.context().record_err(self.gpu.stream.synchronize());
        Self { memory, address, ..*self }
    }
}

impl GpuArray {
    /// The address of the number at `start`, which `length` numbers have to follow.
    pub fn at(&self, start: usize, length: usize) -> u64 {
        assert!(start + length <= self.length);
        self.address + (start * size_of::<f32>()) as u64
    }

    pub fn download(&self) -> Result<Vec<f32>, Error> {
        // A copy would wait too, but would keep other threads from the driver meanwhile.
        self.gpu.wait()?;
        let mut values = self.gpu.stream.clone_dtoh(&self.memory)?;
        values.truncate(self.length);
        Ok(values)
    }

    /// Overwrites the numbers from `start` on.
    pub fn copy_from(&mut self, start: usize, source: &Self) -> Result<(), Error> {
        let mut place = self.memory.slice_mut(start..start + source.length);
        Ok(self.gpu.stream.memcpy_dtod(&source.memory.slice(..source.length), &mut place)?)
    }

    /// `c = factor a b + kept c`, where `c` begins at `start`, for `count` matrices that follow each other in all three arrays.
    pub fn multiply(
        &mut self,
        start: usize,
        count: usize,
        [factor, kept]: [f32; 2],
        a: View<Self>,
        b: View<Self>,
    ) -> Result<(), Error> {
        let ([rows, depth], [inner, columns]) = (a.shape(), b.shape());
        assert_eq!(depth, inner);
        let operand = |view: View<Self>| {
            let (area, operations) =
                (view.stored[0] * view.stored[1], [cublasOperation_t::CUBLAS_OP_N, cublasOperation_t::CUBLAS_OP_T]);
            let address = view.array.at(view.start, count * area) as *const f32;
            (operations[usize::from(view.is_transposed)], address, view.stored[1] as i32, area as i64)
        };
        // cuBLAS stores columns where we store rows, so it computes the transpose from exchanged factors.
        let ((a_way, a, a_stride, a_area), (b_way, b, b_stride, b_area)) = (operand(b), operand(a));
        let (c, [m, n, k]) =
            (self.at(start, count * rows * columns) as *mut f32, [columns, rows, depth].map(|size| size as i32));
        let modes = [cublasMath_t::CUBLAS_DEFAULT_MATH, cublasMath_t::CUBLAS_TF32_TENSOR_OP_MATH];
        let handle = self.gpu.handle()?;
        let handle = *handle.handle();
        self.gpu.stream.context().bind_to_thread()?;
        // SAFETY: `at` has checked that all matrices lie within their arrays, and the handle is this thread's.
        unsafe {
            cublasSetMathMode(handle, modes[usize::from(ALLOWS_TF32.load(Ordering::Relaxed))]).result()?;
            // Only a single product is split along its depth, which the gradients of weights need for speed.
            Ok(if count == 1 {
                cublas::result::sgemm(handle, a_way, b_way, m, n, k, &factor, a, a_stride, b, b_stride, &kept, c, m)
            } else {
                let c_area = (rows * columns) as i64;
                cublas::result::sgemm_strided_batched(
                    handle,
                    a_way,
                    b_way,
                    m,
                    n,
                    k,
                    &factor,
                    a,
                    a_stride,
                    a_area,
                    b,
                    b_stride,
                    b_area,
                    &kept,
                    c,
                    m,
                    c_area,
                    count as i32,
                )
            }?)
        }
    }
}

pub fn download(arrays: &[GpuArray]) -> Result<Vec<Vec<f32>>, Error> {
    arrays.iter().map(GpuArray::download).collect()
}

/// What a kernel can be given: an array or an address for a pointer, a count for an `int`, or a `float`.
pub trait Argument {
    fn bits(&self) -> u64;
}

impl<T> Argument for GpuArray<T> {
    fn bits(&self) -> u64 {
        self.address
    }
}

impl Argument for u64 {
    fn bits(&self) -> u64 {
        *self
    }
}

impl Argument for usize {
    fn bits(&self) -> u64 {
        *self as u64
    }
}

impl Argument for f32 {
    fn bits(&self) -> u64 {
        self.to_bits().into()
    }
}
