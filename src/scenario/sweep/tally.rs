//! What a sweep keeps of each run: rows of measures, and the cells at which conditions hold.

use serde::{Deserialize, Serialize};

use crate::scenario::Condition;
use crate::scenario::condition::Side;
use crate::{Error, Grid, Result, Simulation, Value, ValueType};

/// The measures of one run at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The number of its alternative, from 0.
    pub alternative: usize,
    /// Its seed.
    pub seed: u64,
    /// The generation, or a scenario's tick.
    pub step: u64,
    /// A value for each of the sweep's measures.
    pub values: Vec<f64>,
    /// In the last row of a run, and no other, the [hash](Simulation::state_hash) of its cells.
    pub hash: Option<u64>,
}

/// A [`Row`] of some run. It is written to journals as it stands.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    pub step: u64,
    pub values: Vec<f64>,
    pub hash: Option<u64>,
}

/// What one run has come to so far.
#[derive(Default)]
pub(super) struct Outcome {
    pub readings: Vec<Reading>,
    /// At its end: for each condition, whether it holds at each cell.
    pub cells: Vec<Vec<bool>>,
}

/// All that is kept of the runs that are done. It is written to journals as it stands.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub runs: Vec<Vec<Reading>>,
    /// For each alternative that has begun and each condition, how often it held at each cell.
    pub counts: Vec<Vec<Vec<u32>>>,
}

impl Tally {
    /// Takes the next run, of a sweep with this many seeds.
    pub fn add(&mut self, outcome: Outcome, seeds: usize) {
        if self.runs.len().is_multiple_of(seeds) {
            self.counts
                .push(outcome.cells.iter().map(|it| vec![0; it.len()]).collect());
        }
        for (counts, cells) in self
            .counts
            .last_mut()
            .into_iter()
            .flatten()
            .zip(outcome.cells)
        {
            (counts.iter_mut().zip(cells)).for_each(|(count, holds)| *count += u32::from(holds));
        }
        self.runs.push(outcome.readings);
    }
}

impl Outcome {
    /// Takes the measures. At the end of a run, it is given the conditions too.
    pub fn read(
        &mut self,
        sim: &mut Simulation,
        step: u64,
        names: &[String],
        end: Option<&[Condition]>,
    ) -> Result<()> {
        let values = names.iter().map(|name| Ok(sim.measure(name)?.as_f64()));
        let values = values.collect::<Result<_>>()?;
        let hash = end
            .map(|_| sim.check_finite().and_then(|()| sim.state_hash()))
            .transpose()?;
        // A run that is stable ends where it was last measured, or before.
        self.readings.retain(|it| it.step < step);
        self.readings.push(Reading { step, values, hash });
        let cells = end.into_iter().flatten().map(|it| where_holds(it, sim));
        self.cells = cells.collect::<Result<_>>()?;
        Ok(())
    }
}

/// One side of a comparison, over the grid.
enum Numbers {
    Same(f64),
    Field(Grid<f64>),
}

/// Whether a condition over fields holds, at each cell.
pub(super) fn where_holds(condition: &Condition, sim: &mut Simulation) -> Result<Vec<bool>> {
    let mut any = vec![false; sim.size().cells() as usize];
    for comparisons in condition.alternatives() {
        let mut all = vec![true; any.len()];
        for comparison in comparisons {
            let [a, b] = &comparison.sides;
            let sides = [numbers(a, b, sim)?, numbers(b, a, sim)?];
            for (cell, holds) in all.iter_mut().enumerate() {
                *holds &= comparison.holds(sides.each_ref().map(|side| match side {
                    Numbers::Same(number) => *number,
                    Numbers::Field(grid) => grid.values()[cell],
                }));
            }
        }
        any.iter_mut().zip(all).for_each(|(any, all)| *any |= all);
    }
    Ok(any)
}

/// A name is a field, or else a value of the field that it is compared with.
fn numbers(side: &Side, other: &Side, sim: &mut Simulation) -> Result<Numbers> {
    let field = |side: &Side| match side {
        Side::Name(name) => sim.field_type(name).map(|ty| (name.clone(), ty)),
        Side::Number(_) => Err(Error::Argument(
            "a comparison over cells needs a field".into(),
        )),
    };
    Ok(match (side, field(side), field(other)) {
        (_, Ok((name, _)), _) => Numbers::Field(sim.read(&name)?),
        (Side::Number(number), _, Ok((_, ValueType::Float))) => {
            Numbers::Same((*number as f32).into())
        }
        (Side::Number(number), _, Ok(_)) => Numbers::Same(*number),
        (Side::Name(word), _, Ok((name, ValueType::Enum { .. } | ValueType::Bool))) => {
            let Ok(value) = word.parse::<Value>();
            Numbers::Same(sim.field_number(&name, &value)?)
        }
        (Side::Number(_), _, Err(error)) | (_, Err(error), _) => return Err(error),
    })
}
