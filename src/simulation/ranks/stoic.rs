//! An engine that never fails aloud. Other ranks wait for this one's halos and totals, so after a failure
//! it gives empty ones until the call is over, and only then is the failure told.

use std::sync::{Arc, OnceLock};

use crate::engine::cpu::Tally;
use crate::engine::{Engine, Occupied, Slot};
use crate::grid::{Patch, Rect, Zones};
use crate::program::{Inputs, Measure, Number, Pass, Program, Total};
use crate::{Error, Result};

/// The first failure of any of a rank's slabs.
#[derive(Clone, Default)]
pub(super) struct Failure(Arc<OnceLock<String>>);

impl Failure {
    pub fn check(&self) -> Result<()> {
        self.0
            .get()
            .map_or(Ok(()), |why| Err(Error::Stopped(why.clone())))
    }
}

pub(super) struct Stoic {
    engine: Box<dyn Engine>,
    program: Arc<Program>,
    failure: Failure,
}

impl Stoic {
    pub fn new(engine: Box<dyn Engine>, program: Arc<Program>, failure: Failure) -> Self {
        Self {
            engine,
            program,
            failure,
        }
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut dyn Engine) -> Result<T>) -> Option<T> {
        self.failure.check().ok()?;
        work(&mut *self.engine)
            .map_err(|error| self.failure.0.set(error.to_string()))
            .ok()
    }

    fn bear<T: Default>(&mut self, work: impl FnOnce(&mut dyn Engine) -> Result<T>) -> Result<T> {
        Ok(self.attempt(work).unwrap_or_default())
    }
}

impl Engine for Stoic {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        self.bear(|it| it.write(field, patch))
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        let patch = self.attempt(|it| it.read(field, rect));
        Ok(patch.unwrap_or_else(|| Patch::new(rect, self.program.fields[field].bits())))
    }

    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()> {
        self.bear(|it| it.init(inputs, supplied))
    }

    fn step(&mut self, inputs: Inputs, generations: u64) -> Result<()> {
        self.bear(|it| it.step(inputs, generations))
    }

    fn run_stage(&mut self, inputs: Inputs, stage: usize) -> Result<()> {
        self.bear(|it| it.run_stage(inputs, stage))
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        let total = self.attempt(|it| it.total(inputs, key, measure));
        Ok(total.unwrap_or(Tally::new(measure.fold, measure.number == Number::Float).total))
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        self.bear(|it| it.probe(inputs, key, probe))
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        self.bear(|it| it.save(slot))
    }

    fn restore(&mut self, slot: Slot) -> Result<()> {
        self.bear(|it| it.restore(slot))
    }

    fn differs(&mut self, slot: Slot) -> Result<bool> {
        self.bear(|it| it.differs(slot))
    }

    /// No other rank waits for this.
    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        self.failure
            .check()
            .and_then(|()| self.engine.changes(slot))
    }

    fn occupied(&self) -> Option<Occupied> {
        self.engine.occupied()
    }

    fn set_background(&mut self, values: &[u32]) {
        self.engine.set_background(values);
    }

    fn finish(&mut self) -> Result<()> {
        self.bear(|it| it.finish())
    }

    fn state_bytes(&self) -> u64 {
        self.engine.state_bytes()
    }

    fn describe(&self) -> String {
        self.engine.describe()
    }
}
