//! What the runs of a sweep come to.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::estimate::mean;
use super::tally::Tally;
use super::{Estimate, Factor, Row, Sweep, levels};
use crate::error::find_name;
use crate::simulation::Backdrop;
use crate::{Error, Grid, Output, Result, Value};

/// Which end of a measure is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Goal {
    /// The lower.
    Least,
    /// The higher.
    Most,
}

/// An alternative's place in a ranking.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Its number, from 0.
    pub alternative: usize,
    /// The measure at the end of its runs.
    pub estimate: Estimate,
    /// How much worse it did than the first, seed by seed. If the interval reaches down to 0, these runs do
    /// not tell the two apart. No allowance is made for the number of comparisons.
    pub behind: Estimate,
}

/// The measures of all the runs of a [`Sweep`], and what follows from them.
pub struct Results {
    pub(super) factors: Vec<Factor>,
    pub(super) measures: Vec<String>,
    pub(super) has_ticks: bool,
    pub(super) journal: Option<PathBuf>,
    seeds: usize,
    rows: Vec<Row>,
    /// The last row of each run.
    lasts: Vec<usize>,
    counts: Vec<Vec<Vec<u32>>>,
    backdrop: Option<Backdrop>,
    notes: Vec<String>,
    stepping: Duration,
}

impl Results {
    pub(super) fn new(
        sweep: &Sweep,
        measures: Vec<String>,
        tally: Tally,
        backdrop: Option<Backdrop>,
        notes: Vec<String>,
        stepping: Duration,
    ) -> Self {
        let (mut rows, mut lasts, seeds) = (Vec::new(), Vec::new(), sweep.seeds.len());
        for (run, readings) in tally.runs.into_iter().enumerate() {
            rows.extend(readings.into_iter().map(|it| Row {
                alternative: run / seeds,
                seed: sweep.seeds[run % seeds],
                step: it.step,
                values: it.values,
                hash: it.hash,
            }));
            lasts.push(rows.len() - 1);
        }
        Self {
            factors: sweep.factors(),
            has_ticks: sweep.subjects[0].1.is_some(),
            journal: sweep.journal.clone(),
            counts: tally.counts,
            measures,
            seeds,
            rows,
            lasts,
            backdrop,
            notes,
            stepping,
        }
    }

    /// The names of the measures.
    pub fn measures(&self) -> &[String] {
        &self.measures
    }

    /// Every row: by alternative, then by seed, then by step.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The number of alternatives.
    pub fn alternatives(&self) -> usize {
        self.lasts.len() / self.seeds
    }

    /// What an alternative is: the name and the value of each factor. Past the last, they start again.
    pub fn settings(&self, alternative: usize) -> Vec<(&str, Value)> {
        let factors = self.factors.iter().zip(levels(&self.factors, alternative));
        factors
            .map(|((name, values), level)| (&name[..], values[level].clone()))
            .collect()
    }

    /// What may surprise a person about the runs, and how they were done, a clause each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How long the runs took in this call. For batches it is the stepping alone.
    pub fn stepping_time(&self) -> Duration {
        self.stepping
    }

    pub(super) fn measure(&self, name: &str) -> Result<usize> {
        find_name("measure", name, self.measures.iter().map(String::as_str))
    }

    /// A measure at the end of each run of an alternative.
    fn ends(&self, measure: usize, alternative: usize) -> impl ExactSizeIterator<Item = f64> {
        let lasts = self.lasts[alternative * self.seeds..][..self.seeds].iter();
        lasts.map(move |&row| self.rows[row].values[measure])
    }

    /// A measure at the end of the runs, for each alternative.
    pub fn estimates(&self, measure: &str) -> Result<Vec<Estimate>> {
        let measure = self.measure(measure)?;
        let estimate = |alternative| Estimate::of(&Vec::from_iter(self.ends(measure, alternative)));
        Ok((0..self.alternatives()).map(estimate).collect())
    }

    /// The alternatives by the mean of a measure, best first.
    pub fn ranking(&self, measure: &str, goal: Goal) -> Result<Vec<Standing>> {
        let (index, sign) = (
            self.measure(measure)?,
            if goal == Goal::Least { 1.0 } else { -1.0 },
        );
        let mut order = Vec::from_iter(self.estimates(measure)?.into_iter().enumerate());
        let cost = |it: &Estimate| {
            if it.mean.is_nan() {
                f64::INFINITY
            } else {
                sign * it.mean + 0.0
            }
        };
        order.sort_by(|a, b| cost(&a.1).total_cmp(&cost(&b.1)));
        let best = order[0].0;
        let standing = |(alternative, estimate)| {
            let pairs = self.ends(index, alternative).zip(self.ends(index, best));
            Standing {
                alternative,
                estimate,
                behind: Estimate::of(&Vec::from_iter(
                    pairs.map(|(own, best)| sign * (own - best) + 0.0),
                )),
            }
        };
        Ok(order.into_iter().map(standing).collect())
    }

    /// A measure at each value of a factor, averaged over the other factors; and the share of the
    /// measure's variance over all runs that this factor explains by itself.
    pub(super) fn effect(&self, measure: usize, factor: usize) -> (Vec<Estimate>, f64) {
        let count = self.factors[factor].1.len();
        let (mut sums, others) = (
            vec![vec![0.0; self.seeds]; count],
            (self.alternatives() / count) as f64,
        );
        for alternative in 0..self.alternatives() {
            let sums = sums[levels(&self.factors, alternative)[factor]].iter_mut();
            (sums.zip(self.ends(measure, alternative)))
                .for_each(|(sum, value)| *sum += value / others);
        }
        let estimates = Vec::from_iter(sums.iter().map(|it| Estimate::of(it)));
        let middle = mean(estimates.iter().map(|it| it.mean));
        let between = mean(estimates.iter().map(|it| (it.mean - middle).powi(2)));
        let all = mean(
            self.lasts
                .iter()
                .map(|&row| (self.rows[row].values[measure] - middle).powi(2)),
        );
        (
            estimates,
            if all > 1e-24 * middle * middle {
                between / all
            } else {
                0.0
            },
        )
    }

    /// For each cell, the share of an alternative's runs at whose end a condition held. Conditions are
    /// numbered from 0, in the order in which they were [given](Sweep::probability).
    pub fn probability(&self, condition: usize, alternative: usize) -> Result<Grid<f32>> {
        let counts = self
            .counts
            .get(alternative)
            .and_then(|it| it.get(condition));
        let (counts, backdrop) = counts.zip(self.backdrop.as_ref()).ok_or_else(|| {
            Error::Argument(format!(
                "the sweep has no condition {condition} for an alternative {alternative}"
            ))
        })?;
        Grid::new(
            backdrop.size(),
            counts
                .iter()
                .map(|&it| it as f32 / self.seeds as f32)
                .collect(),
        )
    }

    /// Writes that as a raster in its place on the map, an array or a picture. Its field is `probability`.
    pub fn save_probability(
        &self,
        condition: usize,
        alternative: usize,
        output: impl Into<Output>,
    ) -> Result<()> {
        let (values, output) = (self.probability(condition, alternative)?, output.into());
        (self.backdrop.iter()).try_for_each(|backdrop| backdrop.with(&values)?.save(output.clone()))
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results")
            .field("alternatives", &self.alternatives())
            .field("seeds", &self.seeds)
            .field("measures", &self.measures)
            .finish_non_exhaustive()
    }
}
