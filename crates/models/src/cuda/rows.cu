// Operations on rows. A warp takes a row, and in the element-wise ones a thread takes four numbers.

KERNEL add_scaled(float *sums, float factor, const float *terms, int length) {
    int index = thread_index();
    if (index < length) sums[index] += factor * terms[index];
}

// Zeroes the values whose signs are not positive. NaN stays, so that the optimiser notices it.
KERNEL rectify(float4 *values, const float4 *signs, int fours) {
    int index = thread_index();
    if (index >= fours) return;
    float4 value = values[index], sign = signs[index];
    values[index] = {sign.x <= 0 ? 0 : value.x, sign.y <= 0 ? 0 : value.y, sign.z <= 0 ? 0 : value.z, sign.w <= 0 ? 0 : value.w};
}

KERNEL normalise(float *__restrict__ values, float *scales, const float *__restrict__ rows, int count, int width) {
    int row = warp_index(), end = (row + 1) * width;
    if (row >= count) return;
    float squares = 0;
    for (int at = row * width + lane(); at < end; at += WARP) squares += rows[at] * rows[at];
    float scale = 1 / sqrtf(warp_sum(squares) / width + EPSILON);
    for (int at = row * width + lane(); at < end; at += WARP) values[at] = scale * rows[at];
    if (lane() == 0) scales[row] = scale;
}

KERNEL add_unnormalised(float *__restrict__ sums, const float *__restrict__ values, const float *scales,
                        const float *__restrict__ gradient, int count, int width) {
    int row = warp_index(), end = (row + 1) * width;
    if (row >= count) return;
    float along = 0, scale = scales[row];
    for (int at = row * width + lane(); at < end; at += WARP) along += gradient[at] * values[at];
    along = warp_sum(along) / width;
    for (int at = row * width + lane(); at < end; at += WARP) sums[at] += (gradient[at] - along * values[at]) * scale;
}

// A thread takes one column of one token.
KERNEL embed(float *rows, const float *table, const int *starts, const u16 *features, int count, int width) {
    int token = thread_index() / width, column = thread_index() % width;
    if (token >= count) return;
    float sum = 0;
    for (int at = starts[token]; at < starts[token + 1]; at++) sum += table[features[at] * width + column];
    rows[thread_index()] = sum;
}

KERNEL add_embedded(u64 *table, const float *gradient, const int *starts, const u16 *features, int count, int width) {
    int token = thread_index() / width, column = thread_index() % width;
    if (token >= count) return;
    float term = gradient[thread_index()];
    for (int at = starts[token], end = starts[token + 1]; at < end; at++) add_fixed(table + features[at] * width + column, term);
}

