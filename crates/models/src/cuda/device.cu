// What all kernels share. The Rust side defines HEAD_SIZE, KINDS, RELATIONAL, EPSILON, POINTER and POINTER_SCALE.

#define KERNEL extern "C" __global__ void
#define INLINE __device__ __forceinline__

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned long long u64;

constexpr int WARP = 32;
// Below every score, and still finite.
constexpr float LOWEST = -1e30f;

INLINE int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
INLINE int warp_index() { return thread_index() / WARP; }
INLINE int lane() { return threadIdx.x % WARP; }

INLINE float warp_sum(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
    return value;
}

INLINE float warp_max(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, distance));
    return value;
}

// Threads add to one sum in any order. In fixed point that order makes no difference.
constexpr float FIXED_ONE = 4294967296.f;

INLINE void add_fixed(u64 *sum, float term) { atomicAdd(sum, (u64)__float2ll_rn(term * FIXED_ONE)); }

// Adds `copies` arrays of fixed-point numbers, which follow each other, to the sums.
KERNEL add_from_fixed(float *sums, const u64 *fixed, int length, int copies) {
    int index = thread_index();
    if (index >= length) return;
    u64 total = 0;
    for (int copy = 0; copy < copies; copy++) total += fixed[copy * length + index];
    sums[index] += (long long)total / FIXED_ONE;
}

