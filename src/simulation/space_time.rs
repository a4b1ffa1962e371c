//! The history of a 1-D run, kept packed, and drawn as the 2-D grid that it is.

use std::fmt;

use super::scene::{Cells, Scene};
use super::{Picture, Setup, Simulation, View};
use crate::grid::{Bands, Domain, Patch, Rect};
use crate::{Error, Result};

/// Rows of a 1-D simulation, to be drawn one under another.
pub struct SpaceTime {
    setup: Setup,
    /// For each row, each field.
    rows: Bands,
    /// The cells that it shows, which in a world with no edge are more as that grows.
    window: Rect,
    generations: Vec<u64>,
    /// The number of rows that are known to fit in memory.
    pub(super) room: u64,
}

impl SpaceTime {
    /// An empty diagram for this simulation. It fails now if `rows` rows would not fit in memory.
    pub fn new(simulation: &Simulation, rows: u64) -> Result<Self> {
        let size = simulation.size();
        if size.sides().len() != 1 {
            let problem = format!("a space-time diagram needs a 1-D grid, and this one is {size}");
            return Err(Error::Argument(problem));
        }
        let mut diagram = Self {
            setup: simulation.setup.clone(),
            rows: simulation.wishes.store().empty(),
            window: simulation.window(),
            generations: Vec::new(),
            room: 0,
        };
        diagram.make_room(rows)?;
        Ok(diagram)
    }

    /// Adds the cells as they are now.
    pub fn record(&mut self, simulation: &mut Simulation) -> Result<()> {
        let Setup {
            program, domain, ..
        } = &simulation.setup;
        if !std::sync::Arc::ptr_eq(program, &self.setup.program) || *domain != self.setup.domain {
            let problem = "this diagram is of another model or grid";
            return Err(Error::Argument(problem.into()));
        }
        let (program, whole) = (program.clone(), simulation.window());
        let width = self.window.cells();
        self.window = self.window.hull(whole);
        if self.generations.len() as u64 >= self.room {
            self.make_room(self.room.max(1))?;
        } else if self.window.cells().ilog2() > width.ilog2() {
            let rows = std::mem::take(&mut self.room);
            self.make_room(rows)?;
        }
        let engine = &mut simulation.chosen.engine;
        let fields = (0..program.fields.len()).map(|field| engine.read(field, whole));
        for patch in fields.collect::<Result<Vec<_>>>()? {
            self.rows.push(patch)?;
        }
        self.generations.push(simulation.generation);
        Ok(())
    }

    /// Draws the rows, the first at the top.
    pub fn picture(&self, view: View) -> Result<Picture> {
        Picture::draw(&mut self.scene()?, view)
    }

    fn make_room(&mut self, rows: u64) -> Result<()> {
        let width = self.window.cells();
        let fields = self.setup.program.fields.iter();
        let bits = fields.map(|field| u64::from(field.bits().next_power_of_two()));
        let row: u64 = bits
            .map(|bits| width / 8 * bits + 2 * size_of::<Patch>() as u64)
            .sum();
        self.room = self.room.saturating_add(rows);
        let what = format!("a space-time diagram of {} rows", self.room);
        self.rows
            .store()
            .ensure_room(row.saturating_mul(rows), &what)
    }

    pub(super) fn scene(&self) -> Result<Scene<'_>> {
        if self.generations.is_empty() {
            return Err(Error::Argument("the diagram has no rows yet".into()));
        }
        Ok(self.scene_of(self.generations.len()))
    }

    /// The diagram at this height. Only rows that were recorded may be read.
    pub(super) fn scene_of(&self, height: usize) -> Scene<'_> {
        let line = Scene::new(&self.setup, 0, self).through(&self.setup, self.window);
        Scene {
            domain: Domain {
                size: [self.window.extent[0], height].into(),
                ..line.domain
            },
            map: None,
            row_generations: &self.generations,
            ..line
        }
    }
}

impl fmt::Debug for SpaceTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "SpaceTime({}x{})",
            self.window.extent[0],
            self.generations.len()
        )
    }
}

impl Cells for &SpaceTime {
    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        let declared = &self.setup.program.fields[field];
        let default = declared.encode(declared.default);
        let mut patch = Patch::new(rect, declared.bits());
        for (row, y) in rect.along(1).enumerate() {
            let index = y as usize * self.setup.program.fields.len() + field;
            let (own, mut codes) = (self.rows.get(index)?, vec![default; rect.extent[0]]);
            let shown = rect.with(1, 0..1).moved(self.window.origin);
            if let Some(part) = own.rect.within(shown) {
                let left = (part.origin[0] - shown.origin[0]) as usize;
                codes[left..][..part.extent[0]].copy_from_slice(&own.crop(part).unpack());
            }
            patch.pack_row(row, &codes);
        }
        Ok(patch)
    }
}
