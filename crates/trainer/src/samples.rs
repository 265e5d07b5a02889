//! Data sets: one JSON record a line.
//!
//! Records stay text until they are drawn. Parsing takes a hundredth of the time of training on one, and a parsed
//! specification takes ten times the memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use latchwork_aiger::Circuit;
use latchwork_propose::Proposal;
use latchwork_spec::{Player, Spec};
use serde::Deserialize;

use crate::Error;

/// A specification, with what its record says of the answer.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The specification.
    pub spec: Spec,
    /// Who wins.
    pub winner: Option<Player>,
    /// The winner's circuit, bound by position.
    pub label: Option<Proposal>,
    /// The record's `best_known_size`, or else the size of its circuit.
    pub size: Option<usize>,
}

#[derive(Deserialize)]
struct Answer {
    realizable: Option<bool>,
    circuit: Option<String>,
    best_known_size: Option<usize>,
}

/// Records of a file. Blank lines do not count.
#[derive(Clone, Debug)]
pub struct Samples {
    file: PathBuf,
    /// With their numbers, counted from 1.
    lines: Vec<(usize, Arc<str>)>,
}

impl Samples {
    /// Reads a file.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(file).map_err(|cause| Error::file(file, cause))?;
        Self::parse(file, &String::from_utf8_lossy(&bytes))
    }

    /// Reads the text of the named file. The first bad record is an error.
    pub fn parse(file: impl Into<PathBuf>, text: &str) -> Result<Self, Error> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
        let samples = Self { file: file.into(), lines: lines.map(|(number, line)| (number, line.into())).collect() };
        (0..samples.len()).try_for_each(|index| samples.get(index).map(drop))?;
        Ok(samples)
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The record at `index`, which is below [`Self::len`].
    pub fn get(&self, index: usize) -> Result<Sample, Error> {
        let text = &*self.lines[index].1;
        let spec = Spec::from_json(text).map_err(|error| self.fault(index, error.kind))?;
        let Answer { realizable, circuit, best_known_size } =
            serde_json::from_str(text).map_err(|cause| self.fault(index, cause))?;
        let winner = realizable.map(Player::from_realizable);
        let label = match (winner, circuit) {
            (_, None) => None,
            (None, Some(_)) => return Err(self.fault(index, "a record with a `circuit` needs `realizable`")),
            (Some(player), Some(text)) => {
                let circuit =
                    Circuit::parse(text.as_bytes()).map_err(|cause| self.fault(index, format!("circuit: {cause}")))?;
                let aligned = latchwork_verify::aligned(&spec, &circuit, player);
                Some((player, aligned.map_err(|cause| self.fault(index, cause))?.without_labels()))
            }
        };
        Ok(Sample { size: best_known_size.or(label.as_ref().map(|(_, circuit)| circuit.size())), spec, winner, label })
    }

    /// The specification and the label of a record that must have one.
    pub(crate) fn labelled(&self, index: usize) -> Result<(Spec, Proposal), Error> {
        let Sample { spec, label, .. } = self.get(index)?;
        Ok((spec, label.ok_or_else(|| self.fault(index, "training needs `realizable` and `circuit`"))?))
    }

    pub(crate) fn all(&self) -> Result<Vec<Sample>, Error> {
        (0..self.len()).map(|index| self.get(index)).collect()
    }

    /// The records at these indices.
    pub(crate) fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self { file: self.file.clone(), lines: indices.into_iter().map(|index| self.lines[index].clone()).collect() }
    }

    pub(crate) fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.lines.iter().for_each(|(_, line)| hasher.update(line.as_bytes()));
        hasher.finalize()
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    pub(crate) fn fault(&self, index: usize, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        Error::Record { file: self.file.clone(), line: self.lines[index].0, cause: cause.into() }
    }
}
