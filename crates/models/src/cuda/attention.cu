// Attention over packed rows. A thread takes one head of one query or key, and keeps its vectors in registers. The
// threads of a warp mostly belong to one group, so they read the same keys at the same time. Arrays with a number for
// each relation are ordered by head, relation and query.

struct Vector {
    float4 fours[HEAD_SIZE / 4];

    INLINE float dot(const Vector &other) const {
        float x = 0, y = 0, z = 0, w = 0;
#pragma unroll
        for (int at = 0; at < HEAD_SIZE / 4; at++) {
            float4 a = fours[at], b = other.fours[at];
            x += a.x * b.x, y += a.y * b.y, z += a.z * b.z, w += a.w * b.w;
        }
        return x + y + (z + w);
    }

    INLINE void add(float factor, const Vector &other) {
#pragma unroll
        for (int at = 0; at < HEAD_SIZE / 4; at++) {
            float4 &a = fours[at], b = other.fours[at];
            a.x += factor * b.x, a.y += factor * b.y, a.z += factor * b.z, a.w += factor * b.w;
        }
    }

    INLINE void scale(float factor) {
#pragma unroll
        for (int at = 0; at < HEAD_SIZE / 4; at++) {
            float4 &a = fours[at];
            a.x *= factor, a.y *= factor, a.z *= factor, a.w *= factor;
        }
    }
};

// The value of a relation, which may lie at any address.
INLINE Vector unaligned(const float *values) {
    Vector vector;
#pragma unroll
    for (int at = 0; at < HEAD_SIZE / 4; at++) {
        vector.fours[at] = {values[4 * at], values[4 * at + 1], values[4 * at + 2], values[4 * at + 3]};
    }
    return vector;
}

// The softmax is taken in one pass. Its offset follows the scores only when one exceeds it by this much, which is rare.
constexpr float SLACK = 16;

KERNEL attend(Vector *mixed, float *log_sums, float *all_masses, const Vector *__restrict__ queries,
              const Vector *__restrict__ pairs, const float *__restrict__ tables, const int *starts, const int *first_keys,
              const int *paths, const u8 *__restrict__ relations, int count, int heads, int kinds, float scale) {
    int head = thread_index() / count, row = thread_index() % count;
    if (head >= heads) return;
    Vector query = queries[row * heads + head], mix = {};
    float masses[KINDS] = {}, offset = LOWEST, sum = 0;
    for (int at = starts[row], end = starts[row + 1], key = first_keys[row]; at < end; at++, key++) {
        const Vector *pair = pairs + (paths ? paths[key] : key) * 2 * heads + head;
        int kind = relations[at];
        float score = scale * query.dot(pair[0]) + tables[head * kinds + kind];
        if (score > offset + SLACK) {
            float factor = __expf(offset - score);
            for (int each = 0; RELATIONAL && sum > 0 && each < kinds; each++) masses[each] *= factor;
            mix.scale(factor), sum *= factor, offset = score;
        }
        float weight = __expf(score - offset);
        mix.add(weight, pair[heads]), sum += weight;
        if (RELATIONAL) masses[kind] += weight;
    }
    for (int kind = 0; RELATIONAL && kind < kinds; kind++) {
        all_masses[(head * kinds + kind) * count + row] = masses[kind] / sum;
        if (masses[kind] > 0) mix.add(masses[kind], unaligned(tables + heads * kinds + (kind * heads + head) * HEAD_SIZE));
    }
    mix.scale(1 / sum);
    mixed[row * heads + head] = mix;
    log_sums[thread_index()] = offset + logf(sum);
}

// Computes the probabilities again. Each is left in `links` with the gradient of its product, for `attend_keys`.
KERNEL attend_queries(Vector *d_queries, float2 *__restrict__ links, float *d_by_relation, const Vector *all_d_mixed,
                      const Vector *mixed, const float *log_sums, const float *masses, const Vector *__restrict__ queries,
                      const Vector *__restrict__ pairs, const float *__restrict__ tables, const int *starts,
                      const int *first_keys, const u8 *__restrict__ relations, int count, int heads, int kinds, float scale) {
    int head = thread_index() / count, row = thread_index() % count;
    if (head >= heads) return;
    Vector d_mixed = all_d_mixed[row * heads + head];
    float mean = d_mixed.dot(mixed[row * heads + head]), log_sum = log_sums[thread_index()];
    float d_masses[KINDS] = {}, d_biases[KINDS] = {};
    for (int kind = 0; RELATIONAL && kind < kinds; kind++) {
        if (masses[(head * kinds + kind) * count + row] > 0) {
            d_masses[kind] = d_mixed.dot(unaligned(tables + heads * kinds + (kind * heads + head) * HEAD_SIZE));
        }
    }
    Vector query = queries[row * heads + head], d_query = {};
    links += head * starts[count];
    const Vector *pair = pairs + first_keys[row] * 2 * heads + head;
    for (int at = starts[row], end = starts[row + 1]; at < end; at++, pair += 2 * heads) {
        int kind = relations[at];
        float probability = __expf(scale * query.dot(pair[0]) + tables[head * kinds + kind] - log_sum);
        float d_score = probability * (d_mixed.dot(pair[heads]) + (RELATIONAL ? d_masses[kind] : 0) - mean);
        d_query.add(scale * d_score, pair[0]), d_biases[kind] += d_score;
        links[at] = {probability, scale * d_score};
    }
    d_queries[row * heads + head] = d_query;
    for (int kind = 0; kind < kinds; kind++) d_by_relation[(head * kinds + kind) * count + row] = d_biases[kind];
}

// `readers` has three numbers for each key: where the queries of its group begin and end, and its place in the group.
KERNEL attend_keys(Vector *d_pairs, const float2 *__restrict__ links, const Vector *__restrict__ d_mixed,
                   const Vector *__restrict__ queries, const int *__restrict__ starts, const int *readers, int query_count,
                   int count, int heads) {
    int head = thread_index() / count, key = thread_index() % count;
    if (head >= heads) return;
    Vector d_key = {}, d_value = {};
    links += head * starts[query_count];
    for (int row = readers[3 * key], end = readers[3 * key + 1], place = readers[3 * key + 2]; row < end; row++) {
        int at = starts[row] + place;
        float2 link = at < starts[row + 1] ? links[at] : float2{0, 0};
        d_value.add(link.x, d_mixed[row * heads + head]), d_key.add(link.y, queries[row * heads + head]);
    }
    d_pairs[key * 2 * heads + head] = d_key, d_pairs[(key * 2 + 1) * heads + head] = d_value;
}

// A warp takes one relation of one head. `d_values` has the product of all masses with the gradients of all heads.
KERNEL add_to_tables(float *d_tables, const float *d_by_relation, const float *d_values, int count, int heads, int kinds) {
    int row = warp_index(), head = row / kinds, kind = row % kinds;
    if (head >= heads) return;
    float sum = 0;
#pragma unroll 16
    for (int query = lane(); query < count; query += WARP) sum += d_by_relation[row * count + query];
    sum = warp_sum(sum);
    if (lane() == 0) d_tables[row] += sum;
    for (int at = lane(); RELATIONAL && at < HEAD_SIZE; at += WARP) {
        d_tables[heads * kinds + (kind * heads + head) * HEAD_SIZE + at] += d_values[(row * heads + head) * HEAD_SIZE + at];
    }
}

