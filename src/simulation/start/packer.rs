//! Packs lines of numbers into bands of one field's codes, refusing any that the field cannot hold.

use std::path::Path;

use super::blame;
use crate::Result;
use crate::grid::{Bands, Patch, Rect, Store};
use crate::program::{Field, Type};
use crate::value::{held, misfit, word_of};

/// How a start's lines come: the axis that each runs along, and the one along which they move last.
#[derive(Clone, Copy)]
pub(in crate::simulation) struct Course {
    pub along: usize,
    pub slowest: usize,
}

impl Course {
    pub const ROWS: Self = Self {
        along: 0,
        slowest: 2,
    };

    /// Boxes that the lines fill one after another.
    pub fn bands(self, rect: Rect) -> Vec<Rect> {
        match self.along {
            0 => rect.bands(Rect::BAND).collect(),
            _ => rect.slices(self.slowest).collect(),
        }
    }
}

pub(in crate::simulation) struct Packer<'a> {
    field: &'a Field,
    /// The place in the grid of the start's own corner.
    corner: [i64; 3],
    along: usize,
    dimensions: usize,
    path: Option<&'a Path>,
    codes: Vec<u32>,
}

impl<'a> Packer<'a> {
    pub fn new(
        field: &'a Field,
        corner: [i64; 3],
        along: usize,
        dimensions: usize,
        path: Option<&'a Path>,
    ) -> Self {
        Self {
            field,
            corner,
            along,
            dimensions,
            path,
            codes: Vec::new(),
        }
    }

    /// Stores a line that runs right through a patch. `start` counts from the start's own corner.
    pub fn line(
        &mut self,
        patch: &mut Patch,
        start: [usize; 3],
        numbers: impl Iterator<Item = f64>,
    ) -> Result<()> {
        let (axis, Rect { origin, extent }) = (self.along, patch.rect);
        let place = |step: usize| {
            let mut place = start;
            place[axis] += step;
            place
        };
        let [x, y, z] =
            [0, 1, 2].map(|it| (self.corner[it] + start[it] as i64 - origin[it]) as usize);
        let (row, [across, down]) = (z * extent[1] + y, [[1, 0], [0, 1], [0, extent[1]]][axis]);
        if self.field.ty == Type::Double {
            for (step, number) in numbers.enumerate() {
                let double = held(&Type::Double, number);
                let double = double.ok_or_else(|| self.refuse(number, place(step)))?;
                patch.set_double(x + step * across, row + step * down, double);
            }
            return Ok(());
        }
        self.codes.clear();
        for (step, number) in numbers.enumerate() {
            let Some(word) = word_of(&self.field.ty, number) else {
                return Err(self.refuse(number, place(step)));
            };
            self.codes.push(self.field.encode(word));
        }
        match axis {
            0 => patch.pack_row(row, &self.codes),
            _ => (self.codes.iter().enumerate())
                .for_each(|(step, &code)| patch.set(x, row + step * down, code)),
        }
        Ok(())
    }

    fn refuse(&self, number: f64, place: [usize; 3]) -> crate::Error {
        let axes = ["x", "y", "z"].iter().zip(place).take(self.dimensions);
        let place: Vec<_> = axes.map(|(axis, at)| format!("{axis} = {at}")).collect();
        let problem = misfit(number, &self.field.name, &self.field.ty);
        blame(self.path, format!("at {}: {problem}", place.join(", ")))
    }
}

/// A whole start, as its lines come in their order.
pub(super) struct Loom<'a> {
    packer: Packer<'a>,
    /// Those that have not been begun.
    boxes: std::vec::IntoIter<Rect>,
    band: Option<Patch>,
    bands: Bands,
}

impl<'a> Loom<'a> {
    pub fn new(
        field: &'a Field,
        rect: Rect,
        course: Course,
        dimensions: usize,
        path: Option<&'a Path>,
        store: &Store,
    ) -> Result<Self> {
        let row = Patch::bytes_for(
            Rect {
                extent: [rect.extent[0], 1, 1],
                ..rect
            },
            field.bits(),
        );
        let bytes = (row as u64).saturating_mul(rect.rows() as u64);
        store.ensure_room(bytes, &format!("the start of `{}`", field.name))?;
        Ok(Self {
            packer: Packer::new(field, rect.origin, course.along, dimensions, path),
            boxes: course.bands(rect).into_iter(),
            band: None,
            bands: store.empty(),
        })
    }

    pub fn line(&mut self, start: [usize; 3], numbers: impl Iterator<Item = f64>) -> Result<()> {
        let at = |axis: usize| self.packer.corner[axis] + start[axis] as i64;
        let is_past = |band: &mut Patch| (0..3).any(|it| !band.rect.along(it).contains(&at(it)));
        if let Some(full) = self.band.take_if(is_past) {
            self.bands.push(full)?;
        }
        let band = self.band.get_or_insert_with(|| {
            let rect = self.boxes.next().expect("lines come in order");
            Patch::new(rect, self.packer.field.bits())
        });
        self.packer.line(band, start, numbers)
    }

    pub fn finish(mut self) -> Result<Bands> {
        self.band.map(|it| self.bands.push(it)).transpose()?;
        Ok(self.bands)
    }
}
