//! The patterns that specifications are put together from.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use latchwork_ltl::{Formula, Signals};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The inputs of a generated specification, and its outputs.
pub const WIDTH: usize = 5;

/// `i0` to `i4`, then `o0` to `o4`.
pub static SIGNALS: LazyLock<Arc<Signals>> = LazyLock::new(|| {
    let names = ["i", "o"].into_iter().flat_map(|side| (0..WIDTH).map(move |index| format!("{side}{index}")));
    Arc::new(Signals::new(names).expect("the names are distinct"))
});

/// Properties over the signals `i0` to `i4` and `o0` to `o4`. One that stands twice is drawn twice as often.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pool {
    pub(crate) assumptions: Vec<Formula>,
    pub(crate) guarantees: Vec<Formula>,
}

#[derive(Serialize, Deserialize)]
struct Texts {
    assumptions: Vec<String>,
    guarantees: Vec<String>,
}

impl Pool {
    /// The built-in patterns.
    pub fn catalogue() -> Self {
        Self::parse(include_str!("catalogue.json")).expect("the catalogue is a pool")
    }

    /// Reads a JSON object with the lists `assumptions` and `guarantees`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        Self::parse(text.trim_start_matches('\u{feff}')).map_err(|cause| Error::Pool { path: path.into(), cause })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let texts: Texts = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let list = |name: &str, texts: &[String]| {
            let parse = |(index, text): (usize, &String)| {
                Formula::parse(text, &SIGNALS).map_err(|error| format!("{name}[{index}], {error}"))
            };
            texts.iter().enumerate().map(parse).collect::<Result<Vec<_>, _>>()
        };
        if texts.guarantees.is_empty() {
            return Err("the pool has no guarantees".into());
        }
        Ok(Self {
            assumptions: list("assumptions", &texts.assumptions)?,
            guarantees: list("guarantees", &texts.guarantees)?,
        })
    }

    /// The text that [`Pool::read`] reads.
    pub fn to_json(&self) -> String {
        let list = |list: &[Formula]| list.iter().map(|pattern| pattern.display(&SIGNALS).to_string()).collect();
        let texts = Texts { assumptions: list(&self.assumptions), guarantees: list(&self.guarantees) };
        format!("{:#}\n", serde_json::json!(texts))
    }

    /// The numbers of assumptions and of guarantees.
    pub fn counts(&self) -> (usize, usize) {
        (self.assumptions.len(), self.guarantees.len())
    }
}
