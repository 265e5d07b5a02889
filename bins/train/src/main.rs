//! Trains and evaluates models.
fn main() {}
