//! And-inverter circuits: AIGER files, simulation and clean-up.
