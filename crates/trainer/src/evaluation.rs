//! pass@k: the share of specifications for which a search of width k has a candidate that the checker proves.
//!
//! Each width is a search of its own. A specification that does not fit and a check that runs out of time are
//! failures. Labels only sort the specifications into groups.

use std::fmt;
use std::ops::RangeInclusive;

use latchwork_spec::Player;
use serde::Serialize;

use crate::proposer::by_chunks;
use crate::{Error, Judge, Proposer, Samples};

/// Many specifications need no gate at all, so that a rate over all of them flatters.
const SIZES: [(&str, RangeInclusive<usize>); 5] =
    [("size 0", 0..=0), ("size 1", 1..=1), ("size 2-3", 2..=3), ("size 4-9", 4..=9), ("size 10+", 10..=usize::MAX)];

/// The results on some of the specifications.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Group {
    /// What they have in common.
    pub name: &'static str,
    /// How many they are.
    pub specs: usize,
    /// For each width, how many are solved.
    pub passed: Vec<usize>,
}

/// The results on a data set. It prints as a Markdown table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The values of k.
    pub widths: Vec<usize>,
    /// All specifications, then those of each verdict and size that occurs.
    groups: Vec<Group>,
    /// The specifications beyond the proposer's limits.
    pub unfit: usize,
    /// The checks that ran out of time.
    pub undecided: usize,
}

impl Report {
    /// The results on all specifications.
    pub fn all(&self) -> &Group {
        &self.groups[0]
    }

    /// [`Self::all`], then the results for each verdict and size that occurs.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }
}

struct Outcome {
    winner: Option<Player>,
    size: Option<usize>,
    fits: bool,
    undecided: usize,
    passed: Vec<bool>,
}

/// Measures pass@k for each k in `widths`. `tick` is called for each finished specification.
pub fn evaluate(
    proposer: &dyn Proposer,
    samples: &Samples,
    judge: &Judge,
    widths: &[usize],
    tick: impl Fn() + Sync,
) -> Result<Report, Error> {
    let outcomes = by_chunks(samples, |samples, specs| {
        let mut searches = widths.iter().map(|&width| proposer.propose(specs, width)).collect::<Result<Vec<_>, _>>()?;
        let mut outcomes = Vec::new();
        for (index, sample) in samples.iter().enumerate() {
            let (mut hearing, mut passed) = (judge.hear(&sample.spec)?, Vec::new());
            let fits = searches.iter().all(|search| search[index].is_some());
            for search in &mut searches {
                passed.push(hearing.first_proved(search[index].take().unwrap_or_default())?.is_some());
            }
            outcomes.push(Outcome {
                winner: sample.winner,
                size: sample.size,
                fits,
                undecided: hearing.undecided(),
                passed,
            });
            tick();
        }
        Ok(outcomes)
    })?;

    let group = |name, member: &dyn Fn(&Outcome) -> bool| {
        let members = || outcomes.iter().filter(|outcome| member(outcome));
        let passed = (0..widths.len()).map(|width| members().filter(|outcome| outcome.passed[width]).count()).collect();
        Group { name, specs: members().count(), passed }
    };
    let verdicts = [("realizable", Player::System), ("unrealizable", Player::Environment)]
        .map(|(name, player)| group(name, &|outcome| outcome.winner == Some(player)));
    let sizes =
        SIZES.map(|(name, sizes)| group(name, &|outcome| outcome.size.is_some_and(|size| sizes.contains(&size))));
    let mut groups = vec![group("all", &|_| true)];
    groups.extend(verdicts.into_iter().chain(sizes).filter(|group| group.specs > 0));
    Ok(Report {
        widths: widths.into(),
        groups,
        unfit: outcomes.iter().filter(|outcome| !outcome.fits).count(),
        undecided: outcomes.iter().map(|outcome| outcome.undecided).sum(),
    })
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "| {:12} | {:>7} |", "", "specs")?;
        self.widths.iter().try_for_each(|width| write!(out, " {:>7} |", format!("pass@{width}")))?;
        writeln!(out, "\n|{:-<14}|{}", "", "--------:|".repeat(1 + self.widths.len()))?;
        for Group { name, specs, passed } in &self.groups {
            write!(out, "| {name:12} | {specs:7} |")?;
            passed
                .iter()
                .try_for_each(|&count| write!(out, " {:7.1} |", 100. * count as f64 / *specs.max(&1) as f64))?;
            writeln!(out)?;
        }
        write!(out, "\nSpecifications that do not fit: {}. Undecided checks: {}.", self.unfit, self.undecided)
    }
}
