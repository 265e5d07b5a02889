//! A timing diagram that fits a terminal.

use std::fmt;

use latchwork_ltl::{Lasso, Signal, Signals};
use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

const MAX_ROWS: usize = 20;
const MAX_COLUMNS: usize = 24;
const MAX_NAME: usize = 40;

pub(super) struct Diagram<'a> {
    pub signals: &'a Signals,
    pub lasso: &'a Lasso,
    /// The signals that are shown first where there is no room for all.
    pub culprits: &'a [Signal],
    /// The step that is pointed at.
    pub moment: Option<usize>,
}

impl Diagram<'_> {
    /// The failing property's signals, then those that ever change, then the others; in the specification's order.
    fn rows(&self) -> Vec<Signal> {
        let changes =
            |signal| (1..self.lasso.steps()).any(|step| self.lasso.get(step, signal) != self.lasso.get(0, signal));
        let culprits: FxHashSet<&Signal> = self.culprits.iter().collect();
        let mut rows: Vec<Signal> = (0..self.signals.len() as u32).map(Signal).collect();
        rows.sort_by_cached_key(|&signal| (!culprits.contains(&signal), !changes(signal)));
        rows.truncate(MAX_ROWS);
        rows.sort();
        rows
    }

    /// The steps nearest to the ends, the start of the loop and the moment of failure. `None` stands for a gap.
    fn columns(&self) -> Vec<Option<usize>> {
        let last = self.lasso.steps() - 1;
        let landmarks = [0, last, self.lasso.loop_start(), self.moment.unwrap_or(0)];
        let mut steps: Vec<usize> = (0..=last).collect();
        steps.sort_by_key(|&step| landmarks.map(|landmark| landmark.abs_diff(step)).into_iter().min());
        steps.truncate(MAX_COLUMNS);
        steps.sort();
        let runs = steps.chunk_by(|a, b| a + 1 == *b);
        runs.flat_map(|run| [None].into_iter().chain(run.iter().copied().map(Some))).skip(1).collect()
    }
}

/// A long name loses its middle, since the bits of a bus differ at the end.
fn label(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= MAX_NAME {
        return name.into();
    }
    letters[..MAX_NAME / 2 - 1].iter().chain(&['…']).chain(&letters[letters.len() - MAX_NAME / 2..]).collect()
}

impl fmt::Display for Diagram<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = (self.rows(), self.columns());
        let (start, last) = (self.lasso.loop_start(), self.lasso.steps() - 1);
        let width = last.to_string().len().max(2) + 1;
        let labels: Vec<String> = rows.iter().map(|&signal| label(self.signals.name(signal))).collect();
        let margin = labels.iter().map(|label| label.width()).fold(4, usize::max);
        let mut line = |label: &str, cell: &dyn Fn(usize) -> String, gap: &str, end: &str| {
            let cells = columns.iter().map(|column| format!("{:width$}", column.map_or(gap.into(), cell)));
            let text = format!("{label}{}  {}{end}", " ".repeat(margin - label.width()), cells.collect::<String>());
            writeln!(out, "{}", text.trim_end())
        };

        line("step", &|step| step.to_string(), "..", "")?;
        for (&signal, label) in rows.iter().zip(&labels) {
            let wave = |step: usize| {
                let (before, now) = (self.lasso.get(step.saturating_sub(1), signal), self.lasso.get(step, signal));
                let (edge, level) = if now { ("/", "‾") } else { ("\\", "_") };
                format!("{}{}", if before == now { level } else { edge }, level.repeat(width - 1))
            };
            line(label, &wave, "..", "")?;
        }
        let bracket = |step: usize| match (step == start, step == last) {
            _ if step < start => String::new(),
            (opens, closes) => {
                format!("{}{}{}", if opens { "└" } else { "─" }, "─".repeat(width - 2), if closes { "┘" } else { "─" })
            }
        };
        line("", &bracket, "", " repeats for ever")?;
        if let Some(moment) = self.moment {
            line("", &|step| if step == moment { "^".into() } else { String::new() }, "", "")?;
        }
        match self.signals.len() - rows.len() {
            0 => Ok(()),
            hidden => writeln!(out, "and {hidden} more signal(s)"),
        }
    }
}
