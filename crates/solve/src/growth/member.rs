//! One member of a family of specifications, with the bus and the cell of each signal.

use latchwork_aiger::{Builder, Circuit, Lit};
use latchwork_spec::{Player, Spec};

use crate::anneal::Pinout;

/// A signal's bus, and its cell unless all cells share it.
pub(super) type Role = (String, Option<usize>);

#[derive(Clone)]
pub(super) struct Member {
    pub spec: Spec,
    pub cells: usize,
    /// For each signal.
    pub roles: Vec<Role>,
}

impl Member {
    /// The roles of the signals that `player` reads, and of those that it drives.
    pub fn ports(&self, player: Player) -> [&[Role]; 2] {
        [self.spec.reads(player), self.spec.drives(player)].map(|signals| &self.roles[signals])
    }

    /// The buses of [`Member::ports`], sorted.
    pub fn buses(&self, player: Player) -> [Vec<&str>; 2] {
        self.ports(player).map(|roles| {
            let mut buses = Vec::from_iter(roles.iter().map(|(bus, _)| bus.as_str()));
            buses.sort_unstable();
            buses.dedup();
            buses
        })
    }

    /// Where `buses`, which may be those of another member, are in a circuit for `player`.
    pub fn layout(&self, player: Player, [read, driven]: &[Vec<&str>; 2]) -> Pinout {
        let ([reads, drives], mut input_buses) = (self.ports(player), vec![vec![Lit::FALSE]; read.len()]);
        for (input, (bus, cell)) in reads.iter().enumerate() {
            if let Ok(bus) = read.binary_search(&bus.as_str()) {
                input_buses[bus].resize(if cell.is_some() { self.cells } else { 1 }, Lit::FALSE);
                input_buses[bus][cell.unwrap_or(0)] = Lit::from_var(1 + input);
            }
        }
        let output =
            |(bus, cell): &Role| Some((driven.binary_search(&bus.as_str()).ok()?, cell.unwrap_or(self.cells - 1)));
        let (outputs, moore) = (drives.iter().map(output).collect(), self.spec.moves_first(player));
        Pinout { cells: self.cells, inputs: reads.len(), input_buses, outputs, moore }
    }

    /// `circuit`, which is for `small`, on the first cells of this member. The other signals stay low.
    pub fn widened(&self, circuit: &Circuit, player: Player, small: &Self) -> Circuit {
        let ([reads, drives], [small_reads, small_drives]) = (self.ports(player), small.ports(player));
        let (mut builder, find) =
            (Builder::new(reads.len()), |roles: &[Role], role| roles.iter().position(|other| other == role));
        let input = |role| find(reads, role).map_or(Lit::FALSE, |input| builder.input(input));
        let inputs = Vec::from_iter(small_reads.iter().map(input));
        let outputs = builder.embed(circuit, &inputs);
        let output = |role| find(small_drives, role).map_or(Lit::FALSE, |output| outputs[output]);
        builder.finish(&Vec::from_iter(drives.iter().map(output))).cleaned()
    }
}
