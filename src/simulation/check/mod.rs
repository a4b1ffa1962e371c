//! Holds an engine to the reference, and says where they first part.
//!
//! An exact model runs freely on both. Floats drift apart by right, so any other model is put back
//! to the reference's cells before each pass, and each value must land within its own bound.

#[cfg(test)]
mod eventful;
mod measures;
#[cfg(test)]
pub(super) mod random;
#[cfg(test)]
pub(super) mod split;
#[cfg(test)]
mod tests;

use std::fmt;

use super::Setup;
use super::choice::reference;
use super::start::{Supplied, supply};
use crate::engine::Engine;
use crate::engine::reference::Reference;
use crate::grid::{Patch, Rect, ensure_memory};
use crate::program::Stage;
use crate::value::number_of;
use crate::{Adapter, Result, Value};

/// The lengths of successive calls to `step`; the list repeats without its ones. Engines fuse
/// generations, so these are both multiples of the likely depths and awkward numbers.
const RUNS: [u64; 10] = [1, 1, 1, 1, 8, 19, 2, 37, 16, 13];

/// The outcome of [`Builder::check`](crate::Builder::check).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Where the engine first left the reference, if it did.
    pub difference: Option<Difference>,
    /// How many values of cells were compared.
    pub compared: u64,
    /// How many of those lay so near a threshold that rounding could send them either way. It is 0
    /// for an exact model.
    pub excused: u64,
    /// The GPU that was checked, if any.
    pub adapter: Option<Adapter>,
}

/// A value on which an engine and the reference disagree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The number of steps done, counting the one that went wrong; 0 is `init`.
    pub generation: u64,
    /// The pass that went wrong, when passes are compared one at a time.
    pub pass: Option<String>,
    /// The field or measure.
    pub name: String,
    /// The coordinates of the cell, or `None` for a measure.
    pub cell: Option<Vec<i64>>,
    /// What the reference has.
    pub expected: Value,
    /// What the engine has.
    pub found: Value,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            expected,
            found,
            ..
        } = self;
        write!(f, "at generation {}, ", self.generation)?;
        if let Some(pass) = &self.pass {
            write!(f, "pass {pass}, ")?;
        }
        match &self.cell {
            Some(cell) => {
                let cell: Vec<_> = cell.iter().map(i64::to_string).collect();
                write!(f, "cell ({}), field `{name}`", cell.join(", "))?;
            }
            None => write!(f, "measure `{name}`")?,
        }
        write!(f, " is {found}, but the reference has {expected}")
    }
}

/// Compares a fresh engine with the reference, through `init` and this many generations.
pub(crate) fn compare(
    engine: &mut dyn Engine,
    setup: &Setup,
    supplied: &[Supplied],
    generations: u64,
) -> Result<Comparison> {
    let (program, size) = (&setup.program, setup.domain.size);
    let words = (4 * program.fields.len() + 3 * program.measures.len()) as u64;
    let what = format!("checking a {size} grid");
    ensure_memory(size.cells().saturating_mul(4 * words), &what)?;
    let mut pair = Pair {
        engine,
        reference: reference(program, setup.domain)?,
        setup,
        compared: 0,
        excused: 0,
    };
    supply(&mut pair.reference, program, supplied)?;
    let marks = supply(pair.engine, program, supplied)?;
    let difference = match program.is_exact() {
        true => pair.run_freely(&marks, generations)?,
        false => pair.run_by_passes(&marks, generations)?,
    };
    Ok(Comparison {
        difference,
        compared: pair.compared,
        excused: pair.excused,
        adapter: None,
    })
}

struct Pair<'a> {
    engine: &'a mut dyn Engine,
    reference: Reference,
    setup: &'a Setup,
    compared: u64,
    excused: u64,
}

impl Pair<'_> {
    fn run_freely(&mut self, marks: &[bool], generations: u64) -> Result<Option<Difference>> {
        self.reference.init(self.setup.inputs(0), marks)?;
        self.engine.init(self.setup.inputs(0), marks)?;
        let mut runs = RUNS
            .into_iter()
            .chain(RUNS.into_iter().filter(|&run| run > 1).cycle());
        let (mut generation, mut difference) = (0, self.cells(0, None)?);
        loop {
            if difference.is_none() {
                difference = self.measures(generation)?;
            }
            if difference.is_some() || generation == generations {
                return Ok(difference);
            }
            let run = runs.next().unwrap_or(1).min(generations - generation);
            let (before, inputs) = (self.state()?, self.setup.inputs(generation));
            self.reference.step(inputs, run)?;
            self.engine.step(inputs, run)?;
            if let Some(last) = self.cells(generation + run, None)? {
                difference = self.narrow(&before, generation, run)?.or(Some(last));
            }
            generation += run;
        }
    }

    /// Repeats a run that went wrong at each shorter length, each as a single call.
    fn narrow(&mut self, before: &[Patch], start: u64, run: u64) -> Result<Option<Difference>> {
        load(&mut self.reference, before)?;
        for length in 1..run {
            self.reference
                .step(self.setup.inputs(start + length - 1), 1)?;
            load(self.engine, before)?;
            self.engine.step(self.setup.inputs(start), length)?;
            if let Some(difference) = self.cells(start + length, None)? {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }

    fn run_by_passes(&mut self, marks: &[bool], generations: u64) -> Result<Option<Difference>> {
        let setup = self.setup;
        let slack = self
            .reference
            .run_with_slack(setup.inputs(0), None, marks)?;
        self.engine.init(setup.inputs(0), marks)?;
        if let Some(difference) = self.cells(0, Some(&slack))? {
            return Ok(Some(difference));
        }
        self.align()?;
        for generation in 0..generations {
            // Bounding a measure costs as much as a pass, so it is done ever less often.
            if (generation == 0 || generation.is_power_of_two())
                && let Some(difference) = self.measures(generation)?
            {
                return Ok(Some(difference));
            }
            let inputs = setup.inputs(generation);
            for (index, stage) in setup.program.stages.iter().enumerate() {
                let slack = self.reference.run_with_slack(inputs, Some(index), &[])?;
                self.engine.run_stage(inputs, index)?;
                let Stage::Pass(pass) = stage else { continue };
                if let Some(difference) = self.cells(generation + 1, Some(&slack))? {
                    let pass = Some(pass.name.clone()).filter(|name| !name.is_empty());
                    return Ok(Some(Difference { pass, ..difference }));
                }
                self.align()?;
            }
        }
        self.measures(generations)
    }

    /// The reference's cells.
    fn state(&mut self) -> Result<Vec<Patch>> {
        let whole = Rect::whole(self.setup.domain.size);
        let fields = 0..self.setup.program.fields.len();
        fields
            .map(|field| self.reference.read(field, whole))
            .collect()
    }

    fn align(&mut self) -> Result<()> {
        let state = self.state()?;
        load(self.engine, &state)
    }

    /// The first cell that differs by more than its slack, and its first such field.
    fn cells(&mut self, generation: u64, slack: Option<&[Vec<f32>]>) -> Result<Option<Difference>> {
        let size = self.setup.domain.size;
        let whole = Rect::whole(size);
        let mut differences = Vec::new();
        for (index, field) in self.setup.program.fields.iter().enumerate() {
            let expected = self.reference.read(index, whole)?.unpack();
            let found = self.engine.read(index, whole)?.unpack();
            let slack = slack.map_or(&[][..], |slack| &slack[index]);
            self.compared += size.cells();
            self.excused += slack.iter().filter(|slack| slack.is_infinite()).count() as u64;
            let number = |code| number_of(&field.ty, field.decode(code));
            let agrees = |cell: usize| {
                let (a, b) = (expected[cell], found[cell]);
                let near = |slack: f32| (number(a) - number(b)).abs() <= slack.into();
                a == b
                    || slack
                        .get(cell)
                        .is_some_and(|&it| it.is_infinite() || near(it))
            };
            differences.extend((0..expected.len()).find(|&cell| !agrees(cell)).map(|cell| {
                let difference = Difference {
                    generation,
                    pass: None,
                    name: field.name.clone(),
                    cell: Some(whole.position(cell)[..size.sides().len()].to_vec()),
                    expected: Value::new(&field.ty, field.decode(expected[cell])),
                    found: Value::new(&field.ty, field.decode(found[cell])),
                };
                (cell, difference)
            }));
        }
        let first = differences.into_iter().min_by_key(|(cell, _)| *cell);
        Ok(first.map(|(_, difference)| difference))
    }
}

fn load(engine: &mut dyn Engine, state: &[Patch]) -> Result<()> {
    let mut fields = state.iter().enumerate();
    fields.try_for_each(|(field, patch)| engine.write(field, patch))
}
