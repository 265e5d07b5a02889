//! Data sets: one JSON record a line.
//!
//! Records stay text until they are drawn. Parsing takes a hundredth of the time of training on one, and a parsed
//! specification takes ten times the memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use latchwork_aiger::Circuit;
use latchwork_propose::Proposal;
use latchwork_spec::{Player, Spec};
use rayon::prelude::*;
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
    /// The record's `best_known_size`.
    pub best_known: Option<usize>,
}

#[derive(Deserialize)]
struct Answer {
    realizable: Option<bool>,
    circuit: Option<String>,
    best_known_size: Option<usize>,
}

#[derive(Debug)]
struct Line {
    file: Arc<Path>,
    /// Counted from 1.
    number: usize,
    text: Box<str>,
}

/// Records of files. Blank lines do not count, and a bad record is an error once it is used.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    lines: Vec<Arc<Line>>,
}

impl Samples {
    /// Reads a file.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(file).map_err(|cause| Error::file(file, cause))?;
        Ok(Self::parse(file, &String::from_utf8_lossy(&bytes)))
    }

    /// Splits the text of the named file.
    pub fn parse(file: impl AsRef<Path>, text: &str) -> Self {
        let file: Arc<Path> = file.as_ref().into();
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
        Self {
            lines: lines
                .map(|(number, text)| Arc::new(Line { file: file.clone(), number, text: text.into() }))
                .collect(),
        }
    }

    /// Reads files, and interleaves them so that every stretch has its share of each.
    pub fn read_all(files: &[PathBuf]) -> Result<Self, Error> {
        let mut placed = Vec::new();
        for file in files {
            let Self { lines } = Self::read(file)?;
            let count = lines.len() as f64;
            placed.extend(lines.into_iter().enumerate().map(|(index, line)| (index as f64 / count, line)));
        }
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self { lines: placed.into_iter().map(|(_, line)| line).collect() })
    }

    /// At most `count` records, evenly spaced.
    pub fn spread(&self, count: usize) -> Self {
        let count = count.min(self.len());
        self.select((0..count).map(|index| index * self.len() / count))
    }

    /// The results of `work` on each record and its index, on all threads. An error is that of the first bad record.
    pub(crate) fn map<T: Send>(
        &self,
        work: impl Fn(usize, Sample) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let results: Vec<_> = (0..self.len()).into_par_iter().map(|index| work(index, self.get(index)?)).collect();
        results.into_iter().collect()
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
        let text = &*self.lines[index].text;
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
        Ok(Sample { best_known: best_known_size, spec, winner, label })
    }

    /// The label of `sample`, which is the record at `index` and must have one.
    pub(crate) fn label<'a>(&self, index: usize, sample: &'a Sample) -> Result<&'a Proposal, Error> {
        sample.label.as_ref().ok_or_else(|| self.fault(index, "training needs `realizable` and `circuit`"))
    }

    pub(crate) fn all(&self) -> Result<Vec<Sample>, Error> {
        (0..self.len()).map(|index| self.get(index)).collect()
    }

    /// The records at these indices.
    pub(crate) fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self { lines: indices.into_iter().map(|index| self.lines[index].clone()).collect() }
    }

    pub(crate) fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.lines.iter().for_each(|line| hasher.update(line.text.as_bytes()));
        hasher.finalize()
    }

    pub(crate) fn fault(&self, index: usize, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        Error::Record { file: (*self.lines[index].file).into(), line: self.lines[index].number, cause: cause.into() }
    }
}
