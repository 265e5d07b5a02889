// The cross-entropy of each step with its gradient. A warp takes a step, and each lane one coordinate of the pointers.
//
// A named option is `2 label + is_right`. An offer is two numbers: `2 key + is_step`, where `key` is the key's place in
// its array, and `4 bias + rights`, with a bit for each polarity that gives the right label.

static_assert(POINTER == WARP, "a lane is a coordinate");

// The softmax over all options of a step, and over the right ones.
struct Softmaxes {
    float all, right;

    INLINE float gradient(float score, bool is_right) const { return expf(score - all) - (is_right ? expf(score - right) : 0); }
};

KERNEL cross_entropy(float *losses, u64 *d_steps, u64 *d_sources, u64 *d_biases, float *scores, const float *__restrict__ steps,
                     const float *__restrict__ sources, const float *__restrict__ biases, const int *named_starts,
                     const int *named, const int *offer_starts, const int *__restrict__ offers, int count, int labels,
                     int columns, int bias_count, int bias_copies) {
    int step = warp_index(), row = step * columns, query_place = row + labels + lane();
    if (step >= count) return;
    int first = offer_starts[step], end = offer_starts[step + 1];
    auto key_of = [&](int offer) { return (offers[2 * offer] & 1 ? steps : sources)[offers[2 * offer] / 2 + lane()]; };
    float queries[2] = {}, d_queries[2] = {};
    for (int polarity = 0; RELATIONAL && polarity < 2; polarity++) queries[polarity] = steps[query_place + polarity * POINTER];
    // Every lane writes every score, so it can read them all without a barrier.
    for (int offer = first; offer < end; offer++) {
        float key = key_of(offer);
        for (int polarity = 0; polarity < 2; polarity++) {
            scores[2 * offer + polarity] =
                POINTER_SCALE * warp_sum(queries[polarity] * key) + biases[offers[2 * offer + 1] / 4 + polarity];
        }
    }
    // The lanes share the options.
    auto each_option = [&](auto visit) {
        for (int at = named_starts[step] + lane(); at < named_starts[step + 1]; at += WARP) visit(steps[row + named[at] / 2], named[at] & 1);
        for (int at = 2 * first + lane(); at < 2 * end; at += WARP) visit(scores[at], offers[at | 1] >> (at & 1) & 1);
    };
    Softmaxes largest = {LOWEST, LOWEST}, sums = {};
    each_option([&](float score, bool is_right) {
        largest = {fmaxf(largest.all, score), fmaxf(largest.right, is_right ? score : LOWEST)};
    });
    largest = {warp_max(largest.all), warp_max(largest.right)};
    each_option([&](float score, bool is_right) {
        sums.all += expf(score - largest.all), sums.right += is_right ? expf(score - largest.right) : 0;
    });
    Softmaxes logs = {largest.all + logf(warp_sum(sums.all)), largest.right + logf(warp_sum(sums.right))};
    if (lane() == 0) losses[step] = logs.all - logs.right;

    for (int at = named_starts[step] + lane(); at < named_starts[step + 1]; at += WARP) {
        add_fixed(d_steps + row + named[at] / 2, logs.gradient(steps[row + named[at] / 2], named[at] & 1));
    }
    for (int offer = first; offer < end; offer++) {
        float key = key_of(offer), d_key = 0;
        int bias = offers[2 * offer + 1];
        for (int polarity = 0; polarity < 2; polarity++) {
            float gradient = logs.gradient(scores[2 * offer + polarity], bias >> polarity & 1);
            d_key += gradient * queries[polarity], d_queries[polarity] += gradient * key;
            if (lane() == 0) add_fixed(d_biases + step % bias_copies * bias_count + bias / 4 + polarity, gradient);
        }
        add_fixed((offers[2 * offer] & 1 ? d_steps : d_sources) + offers[2 * offer] / 2 + lane(), POINTER_SCALE * d_key);
    }
    for (int polarity = 0; RELATIONAL && polarity < 2; polarity++) {
        add_fixed(d_steps + query_place + polarity * POINTER, POINTER_SCALE * d_queries[polarity]);
    }
}

