// From one of T5's parameters to a matrix of the network, and back. A warp takes a row. If there are `words`, the
// matrix is the tied output, whose columns are those rows of the parameter.

INLINE int place_in_parameter(const u16 *words, int row, int column, int rows, int columns) {
    return words ? words[column] * rows + row : row * columns + column;
}

KERNEL fold(float *__restrict__ matrix, const float *__restrict__ parameter, const float *gains, const u16 *words, float scale,
            int rows, int columns, int stride) {
    int row = warp_index();
    if (row >= rows) return;
    float factor = gains ? scale * gains[row] : scale;
    for (int column = lane(); column < columns; column += WARP) {
        matrix[row * stride + column] = factor * parameter[place_in_parameter(words, row, column, rows, columns)];
    }
}

KERNEL unfold(float *__restrict__ d_parameter, float *d_gains, const float *__restrict__ d_matrix, const float *__restrict__ parameter,
              const float *gains, const u16 *words, float scale, int rows, int columns, int stride) {
    int row = warp_index();
    if (row >= rows) return;
    float factor = gains ? scale * gains[row] : scale, d_gain = 0;
    for (int column = lane(); column < columns; column += WARP) {
        int place = place_in_parameter(words, row, column, rows, columns);
        float gradient = d_matrix[row * stride + column];
        d_parameter[place] += factor * gradient, d_gain += gradient * parameter[place];
    }
    d_gain = warp_sum(d_gain);
    if (gains && lane() == 0) d_gains[row] += scale * d_gain;
}

