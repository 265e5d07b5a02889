// Element-wise operations on many matrices in one launch. Each matrix has a task, and `share` threads.

struct Task {
    float *arrays[3];
    u64 length;
    float factors[2];
};

// Calls `visit` with this thread's task and each of its indices.
template <typename Visit> INLINE void each_index(const Task *tasks, int share, Visit visit) {
    Task task = tasks[thread_index() / share];
    for (int index = thread_index() % share; index < task.length; index += share) visit(task, index);
}

// Each warp gives its part of the squared norm of its task's first array.
KERNEL sum_squares(const Task *tasks, int share, float *sums) {
    float sum = 0;
    each_index(tasks, share, [&](const Task &task, int index) { sum += task.arrays[0][index] * task.arrays[0][index]; });
    sum = warp_sum(sum);
    if (lane() == 0) sums[warp_index()] = sum;
}

// The first array becomes the weighted sum of the first two.
KERNEL combine(const Task *tasks, int share) {
    each_index(tasks, share, [](const Task &task, int index) {
        task.arrays[0][index] = task.factors[0] * task.arrays[0][index] + task.factors[1] * task.arrays[1][index];
    });
}

// The arrays are the gradient, which becomes the direction, and the two moments. The first factor is 1 for Muon.
KERNEL update_moments(const Task *tasks, int share, float scale, float first, float second, float first_debias,
                      float second_debias, float epsilon) {
    each_index(tasks, share, [=](const Task &task, int index) {
        float gradient = scale * task.arrays[0][index];
        float mean = first * task.arrays[1][index] + (1 - first) * gradient;
        float square = second * task.arrays[2][index] + (1 - second) * gradient * gradient;
        float quotient = mean * first_debias / (sqrtf(square * second_debias) + epsilon);
        task.arrays[0][index] = task.factors[0] ? first * mean + (1 - first) * gradient : quotient;
        task.arrays[1][index] = mean, task.arrays[2][index] = square;
    });
}
