//! Questions about a part of the grid: what a measure is there, and where cells have changed.

use super::Simulation;
use super::totals::Question;
use crate::engine::{Slot, region};
use crate::grid::{Rect, Zones, join_rows};
use crate::program::Inputs;
use crate::{Error, Measurement, Result, Size};

/// A box of cells within a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    origin: [i64; 3],
    size: Size,
}

impl Region {
    pub(super) fn new(rect: Rect, grid: Size) -> Self {
        Self {
            origin: rect.origin,
            size: grid.with_extent(rect.extent),
        }
    }

    /// Its top left cell, x first.
    pub fn origin(&self) -> &[i64] {
        &self.origin[..self.size.sides().len()]
    }

    /// Its sides.
    pub fn size(&self) -> Size {
        self.size
    }
}

impl Simulation {
    /// Takes a measure of the box of this size whose top left cell is at `origin`. A mean is over
    /// the cells of the box.
    pub fn measure_region(
        &mut self,
        name: &str,
        origin: impl AsRef<[i64]>,
        size: impl Into<Size>,
    ) -> Result<Measurement> {
        let (index, size) = (self.setup.measure(name)?, size.into());
        let (rect, program) = (
            self.rect_at(origin.as_ref(), size)?,
            self.setup.program.clone(),
        );
        let corner = self.setup.plane.map_or([0; 3], |plane| plane.start.origin);
        let is_near = |axis: usize| {
            let along = rect.along(axis);
            [along.start, along.end].map(|at| i32::try_from(at - corner[axis]).is_ok())
        };
        if (0..3).any(|axis| is_near(axis) != [true; 2]) {
            let problem = "a region is measured only within 2^31 cells of the start";
            return Err(Error::Argument(problem.into()));
        }
        let mut measure =
            program.measures[index].in_region(program.params.len(), size.sides().len());
        measure.over = None;
        let mut cells = size.cells();
        if let Some(mask) = self.setup.mask().filter(|_| measure.mean) {
            for band in rect.bands(Rect::BAND) {
                cells -= self
                    .chosen
                    .engine
                    .read(mask, band)?
                    .codes()
                    .map(u64::from)
                    .sum::<u64>();
            }
        }
        let params: Vec<_> = self
            .setup
            .params
            .iter()
            .copied()
            .chain(region::words(rect))
            .collect();
        let inputs = Inputs {
            params: &params,
            ..self.setup.inputs(self.generation)
        };
        let total = self.chosen.engine.total_within(
            inputs,
            Question::Region(index).key(&program),
            &measure,
            rect,
        )?;
        Ok(Measurement::new(&measure, total, cells))
    }

    /// Boxes that hold every cell that differs from what it was at the last call, by steps or by
    /// edits. The first call gives the whole [grid](Self::region).
    ///
    /// The boxes are apart, and made of zones of 32x32 cells (32x8x8 in 3-D, 1024 in 1-D). From the
    /// first call on, the simulation keeps one more copy of its cells, where they are stepped.
    pub fn changed_regions(&mut self) -> Result<Vec<Region>> {
        let first = self.unseen.is_none().then(|| self.window());
        let (size, engine) = (self.setup.domain.size, &mut self.chosen.engine);
        let rects = match &self.unseen {
            None => Vec::from_iter(first),
            Some(unseen) => {
                let mut zones = engine.changes(Slot::Seen)?;
                unseen.rects().for_each(|rect| zones.cover(rect));
                join_rows(zones.rects())
            }
        };
        if !rects.is_empty() {
            engine.save(Slot::Seen)?;
        }
        self.unseen = Some(Zones::new(size));
        Ok(rects
            .into_iter()
            .map(|rect| self.setup.region(rect))
            .collect())
    }

    /// The box of this size at `origin`, if it is a part of the grid.
    pub(super) fn rect_at(&self, origin: &[i64], size: Size) -> Result<Rect> {
        let (grid, zero) = (self.setup.domain.size, self.setup.zero());
        let (axes, own) = (grid.sides().len(), |axis: usize| {
            zero[axis].saturating_add(origin.get(axis).copied().unwrap_or(0))
        });
        let fits = |axis: usize| {
            let room = grid.extent()[axis].checked_sub(size.extent()[axis]);
            size.extent()[axis] > 0 && room.is_some_and(|x| (0..=x as i64).contains(&own(axis)))
        };
        if origin.len() != axes || size.sides().len() != axes || !(0..axes).all(fits) {
            return Err(Error::Argument(format!(
                "a {size} region at {origin:?} is not a part of the {}",
                self.setup.grid_name()
            )));
        }
        Ok(Rect {
            origin: [0, 1, 2].map(own),
            extent: size.extent(),
        })
    }
}
