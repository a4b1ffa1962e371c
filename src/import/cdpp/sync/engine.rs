//! A synchronous world as an engine, whose fields are the facade's doubles wherever the cells are.

use super::in_doubles;
use super::world::{Cells, World};
use crate::Result;
use crate::devs::later;
use crate::engine::reference::Reference;
use crate::engine::timed::{Kept, Timed, no_way_back};
use crate::engine::{Engine, Slot};
use crate::grid::{Patch, Rect, Zones};
use crate::import::cdpp::facade::indices;
use crate::program::{Inputs, Measure, Pass, Total};

impl World {
    /// Every field, a band at a time.
    fn bands(&self) -> impl Iterator<Item = (usize, Rect)> + use<> {
        let (fields, whole) = (
            self.facade.fields.len(),
            Rect::whole(self.facade.domain.size),
        );
        (0..fields).flat_map(move |field| whole.bands(Rect::BAND).map(move |band| (field, band)))
    }

    /// A reference that holds the cells as formulas see them.
    fn mirror(&mut self) -> Result<Reference> {
        let mut mirror = Reference::new(self.facade.clone(), self.facade.domain)?;
        for (field, band) in self.bands() {
            mirror.write(field, &self.read(field, band)?)?;
        }
        Ok(mirror)
    }
}

impl Engine for World {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        self.edit(field, patch)
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        Ok(match &mut self.cells {
            Cells::Lowered(lowered) => Patch::of_doubles(rect, lowered.read(field, rect)?),
            Cells::Host(doubles) => {
                let values = doubles.values(field);
                Patch::of_doubles(
                    rect,
                    indices(&self.space.dim, rect).map(|cell| values[cell]),
                )
            }
        })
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
            Cells::Host(_) => self.mirror()?.total(inputs, key, measure),
        }
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        self.mirror()?.probe(inputs, key, probe)
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        let (fields, size) = (self.facade.fields.len(), self.facade.domain.size);
        self.saved[slot as usize] = Kept::of(self, fields, size)?;
        Ok(())
    }

    fn restore(&mut self, _slot: Slot) -> Result<()> {
        Err(no_way_back())
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        let (fields, size) = (self.facade.fields.len(), self.facade.domain.size);
        let now = Kept::of(self, fields, size)?;
        Ok(self.saved[slot as usize].changes(&now, size))
    }

    #[cfg(feature = "mpi")]
    fn ranks(&self) -> usize {
        match &self.cells {
            Cells::Lowered(lowered) => lowered.engine.ranks(),
            Cells::Host(_) => 1,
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
            Cells::Host(doubles) => doubles.bytes(),
        }
    }

    fn describe(&self) -> String {
        match &self.cells {
            Cells::Lowered(it) => format!("{}; {}", it.lowering.describe(), it.engine.describe()),
            Cells::Host(_) => in_doubles(self.refusal.as_ref()),
        }
    }
}
