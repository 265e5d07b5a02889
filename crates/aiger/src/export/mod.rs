//! Circuits for hardware tools and for the eye.

mod layout;
mod svg;
mod verilog;

pub use svg::TooLargeToDraw;

use crate::Circuit;

impl Circuit {
    /// The names of the inputs, latches and outputs, with `i0`, `l0` and `o0` where they have none.
    fn display_names(&self) -> [Vec<String>; 3] {
        let list = |count, prefix: char, name: fn(&Self, usize) -> Option<&str>| {
            (0..count).map(|index| name(self, index).map_or_else(|| format!("{prefix}{index}"), String::from)).collect()
        };
        [
            list(self.inputs, 'i', Self::input_name),
            list(self.latches.len(), 'l', Self::latch_name),
            list(self.outputs.len(), 'o', Self::output_name),
        ]
    }
}
