//! The sizes at which the checker changes its approach.

/// The sizes at which the checker changes its approach. They affect its speed, and never a verdict.
///
/// Tests lower them, so that small cases take the paths that large ones do.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// A Boolean combination of temporal formulas with more nodes is searched case by case.
    pub split_nodes: usize,
    /// A formula with many `X` and at least this many nodes is computed from delayed signals.
    pub delayed_nodes: usize,
    /// In a specification with many `X` and more nodes than this, every formula with an `X` is.
    pub dense_nodes: usize,
    /// A circuit with more latches is cut to the cone of influence of each search.
    pub small_latches: usize,
    /// The word operations that the explicit search gets for a goal, before the goal is left to the other methods.
    pub explicit_work: usize,
    /// With BDDs, a goal with more components of its own gets them one by one, as they turn out to be needed.
    pub own_components: usize,
    /// A goal with more components first tries the few near its own, since looking at all for each goal is quadratic.
    pub all_components: usize,
    /// A goal is first searched without the components that share no variable with it, if they are more than this many.
    pub unconnected_components: usize,
    /// Bounds of up to this many steps become plain `X`, which can be computed from delayed signals.
    pub unrolled_steps: u32,
    /// Bounds of up to this many steps are counted in unary, and larger ones in binary.
    pub unary_steps: usize,
    /// A monitor's delay line may be this long before a choice and a counter replace it.
    pub spare_delays: usize,
    /// It may be this much longer for each latch of the circuit, whose latches it may mirror.
    pub delays_per_latch: usize,
    /// A violation is first ruled out by truth tables of up to this many variables, and of six at most.
    pub cut_leaves: usize,
    /// The units of work that one method gets alone, before all are interleaved.
    pub solo_work: u64,
    /// The SAT queries after which IC3 starts a new solver, to be rid of their temporary clauses.
    pub solver_queries: usize,
    /// Parts of a transition relation are joined up to this many BDD nodes.
    pub cluster_nodes: usize,
    /// A signal whose BDD has this many nodes gets a variable of its own.
    pub cut_nodes: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            split_nodes: 20,
            delayed_nodes: 24,
            dense_nodes: 400,
            small_latches: 6,
            explicit_work: 300_000,
            own_components: 4,
            all_components: 256,
            unconnected_components: 8,
            unrolled_steps: 3,
            unary_steps: 128,
            spare_delays: 16,
            delays_per_latch: 1,
            cut_leaves: 6,
            solo_work: 3000,
            solver_queries: 400,
            cluster_nodes: 1000,
            cut_nodes: 500,
        }
    }
}
