//! A synchronous world as an engine, whose fields are the facade's doubles wherever the cells are.

use super::in_doubles;
use super::world::{Cells, World};
use crate::Result;
use crate::devs::later;
use crate::engine::timed::{Kept, Timed, no_way_back};
use crate::engine::{Engine, Slot};
use crate::grid::{Patch, Rect, Zones};
use crate::program::{Inputs, Measure, Pass, Total};

impl Engine for World {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        self.edit(field, patch)
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        match &mut self.cells {
            Cells::Lowered(lowered) => lowered.read(field, rect),
            Cells::Host(doubles) => doubles.slabs.read(field, rect),
        }
    }

    fn init(&mut self, _inputs: Inputs, _supplied: &[bool]) -> Result<()> {
        self.settle()
    }

    fn step(&mut self, inputs: Inputs, generations: u64) -> Result<()> {
        let last = self.generation().saturating_add(generations);
        self.run(
            inputs,
            Some(later(0, last.saturating_mul(self.period()))?),
            generations,
        )
    }

    fn stopped_at(&self) -> Option<u64> {
        Some(self.generation())
    }

    fn run_stage(&mut self, _inputs: Inputs, _stage: usize) -> Result<()> {
        Err(no_way_back())
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        match &mut self.cells {
            Cells::Lowered(lowered) => lowered.total(inputs, key, measure),
            Cells::Host(doubles) => doubles.total(inputs, measure),
        }
    }

    /// The facade has no passes, so none can change a cell.
    fn probe(&mut self, _inputs: Inputs, _key: usize, _probe: &Pass) -> Result<bool> {
        Ok(false)
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        let (fields, size) = (self.space.ports.len(), self.space.domain().size);
        let store = self.options.store.clone();
        self.saved[slot as usize] = Kept::of(self, fields, size, &store)?;
        Ok(())
    }

    fn restore(&mut self, _slot: Slot) -> Result<()> {
        Err(no_way_back())
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        let (saved, size) = (self.saved[slot as usize].clone(), self.space.domain().size);
        saved.changes(self, size)
    }

    #[cfg(feature = "mpi")]
    fn as_spread(&mut self) -> Option<&mut dyn std::any::Any> {
        match &mut self.cells {
            Cells::Lowered(lowered) => lowered.engine.as_spread(),
            Cells::Host(doubles) => doubles.slabs.as_spread(),
        }
    }

    #[cfg(feature = "mpi")]
    fn ranks(&self) -> usize {
        match &self.cells {
            Cells::Lowered(lowered) => lowered.engine.ranks(),
            Cells::Host(doubles) => doubles.slabs.ranks(),
        }
    }

    fn as_timed(&self) -> Option<&dyn Timed> {
        Some(self)
    }

    fn as_timed_mut(&mut self) -> Option<&mut dyn Timed> {
        Some(self)
    }

    fn prepare(&mut self, _inputs: Inputs, _supplied: &[bool]) -> Result<()> {
        match &mut self.cells {
            Cells::Lowered(lowered) => lowered.prepare(),
            Cells::Host(_) => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<()> {
        match &mut self.cells {
            Cells::Lowered(lowered) => lowered.engine.finish(),
            Cells::Host(_) => Ok(()),
        }
    }

    fn state_bytes(&self) -> u64 {
        match &self.cells {
            Cells::Lowered(lowered) => lowered.engine.state_bytes(),
            Cells::Host(doubles) => doubles.slabs.bytes(),
        }
    }

    fn describe(&self) -> String {
        match &self.cells {
            Cells::Lowered(it) => format!("{}; {}", it.lowering.describe(), it.engine.describe()),
            Cells::Host(_) => in_doubles(self.refusal.as_ref()),
        }
    }
}
