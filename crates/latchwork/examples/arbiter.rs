//! Synthesises arbiters of growing width, each within a time limit.

use std::time::Duration;

use latchwork::{Budget, Options, Spec, synthesize_with};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for clients in 2..=6 {
        let names = |prefix: &str| (0..clients).map(|client| format!("{prefix}{client}")).collect::<Vec<_>>();
        let mut properties: Vec<String> = (0..clients).map(|k| format!("G (r{k} -> F g{k})")).collect();
        properties.extend((0..clients).flat_map(|a| (0..a).map(move |b| format!("G !(g{a} & g{b})"))));
        let spec = Spec::from_formula(&properties.join(" & "), names("r"), names("g"))?;
        let solution = synthesize_with(&spec, &Options::default(), &Budget::within(Duration::from_secs(10)))?;
        println!("{clients} clients: {}", solution.circuit.comment().unwrap_or_default().trim_end());
    }
    Ok(())
}
