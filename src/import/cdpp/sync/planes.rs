//! How a space of any number of axes lies on a grid of two or three.
//!
//! Models use their last axes as records: plane 0 is the water, plane 1 the wind. Each such plane
//! becomes fields of its own, so that it has its own values, and runs only its own rules.

use std::ops::Range;

use super::Refusal;
use super::recognize::local_rules;
use crate::grid::{Boundary, Domain, Rect, Size};
use crate::import::cdpp::ast::{Real, Space, cell_at, index_of, tuple};
use crate::program::Offset;

/// The most planes that become fields.
const MAX_PLANES: usize = 16;

/// A third axis of this many cells or fewer is planes, even if the rules are the same along it.
const FEW_PLANES: usize = 4;

#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Planes {
    /// The sides of the axes that are the grid's, and of the rest.
    sides: [Vec<usize>; 2],
    wrapped: bool,
    ports: usize,
    pub count: usize,
}

impl Planes {
    /// The grid's axis for each of the first of a space's.
    pub const GRID_AXES: [usize; 3] = [1, 0, 2];

    pub fn new(space: &Space) -> Result<Self, Refusal> {
        let dim = &space.dim;
        let count = |axes: usize| dim[axes..].iter().product::<usize>();
        let mut asks =
            |it: &Real| matches!(it, Real::Position(of) if !matches!(**of, Real::Number(..2.0)));
        let mut rules = local_rules(space);
        let differ = !space.zones.is_empty() || rules.any(|rule| rule.any(&mut asks));
        let axes = match count(2) <= if differ { MAX_PLANES } else { FEW_PLANES } {
            true => 2,
            false => 3,
        };
        if count(axes) > MAX_PLANES {
            return Err(format!(
                "its axes past the third have more than {MAX_PLANES} cells together"
            ));
        }
        Ok(Self {
            sides: [dim[..axes].to_vec(), dim[axes..].to_vec()],
            wrapped: space.wrapped,
            ports: space.ports.len(),
            count: count(axes),
        })
    }

    pub fn domain(&self) -> Domain {
        let mut sides = self.sides[0].clone();
        sides.swap(0, 1);
        Domain {
            size: Size::from_sides(&sides).expect("two or three sides"),
            boundary: if self.wrapped {
                Boundary::Wrap
            } else {
                Boundary::Fixed
            },
        }
    }

    pub fn field(&self, plane: usize, port: usize) -> usize {
        plane * self.ports + port
    }

    pub fn fields(&self, plane: usize) -> Range<usize> {
        self.field(plane, 0)..self.field(plane + 1, 0)
    }

    /// The plane and the port of a field.
    pub fn parts(&self, field: usize) -> (usize, usize) {
        (field / self.ports, field % self.ports)
    }

    /// The places in cell order of a plane's cells within a box of the grid, row by row.
    pub fn cells(&self, plane: usize, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let ([width, _, depth], count) = (self.domain().size.extent(), self.count);
        (0..rect.rows()).flat_map(move |row| {
            let [left, y, z] = rect.position(row * rect.extent[0]).map(|at| at as usize);
            (left..left + rect.extent[0])
                .map(move |x| ((y * width + x) * depth + z) * count + plane)
        })
    }

    /// The one cell of the grid that holds the cell at this place in cell order.
    pub fn locate(&self, cell: usize) -> Rect {
        let mut origin = [0; 3];
        for (at, axis) in cell_at(cell / self.count, &self.sides[0])
            .iter()
            .zip(Self::GRID_AXES)
        {
            origin[axis] = *at as i64;
        }
        Rect {
            origin,
            extent: [1; 3],
        }
    }

    /// The field and the box of the grid for each layer of a box as the user sees it, in which z runs
    /// over all the axes after the first two.
    pub fn layers(&self, port: usize, rect: Rect) -> Vec<(usize, Rect)> {
        let count = self.count as i64;
        let layer = |z: i64| {
            (
                self.field((z % count) as usize, port),
                rect.with(2, z / count..z / count + 1),
            )
        };
        rect.along(2).map(layer).collect()
    }

    /// A name for a field, for generated code.
    pub fn name(&self, space: &Space, field: usize) -> String {
        match (&space.ports[field % self.ports], self.count) {
            (port, 1) => port.clone(),
            (port, _) => format!(
                "{port}{}",
                tuple(&cell_at(field / self.ports, &self.sides[1]))
            ),
        }
    }

    /// The coordinate that all of a plane's cells have on an axis, if they have one.
    pub fn coordinate(&self, plane: usize, axis: usize) -> Option<usize> {
        let within = axis.checked_sub(self.sides[0].len())?;
        Some(cell_at(plane, &self.sides[1])[within])
    }

    /// The plane of a neighbor and its offset on the grid, unless no cell has that neighbor.
    pub fn neighbor(&self, plane: usize, offset: &[i32]) -> Option<(usize, Offset)> {
        let (on_grid, across) = offset.split_at(self.sides[0].len());
        let boundary = self.domain().boundary;
        let mut moved = [0; 3];
        for ((&by, &side), axis) in on_grid.iter().zip(&self.sides[0]).zip(Self::GRID_AXES) {
            let by = i64::from(by);
            if !self.wrapped && by.unsigned_abs() >= side as u64 {
                return None;
            }
            moved[axis] = (by % side as i64) as i32;
        }
        let axes = cell_at(plane, &self.sides[1])
            .into_iter()
            .zip(across)
            .zip(&self.sides[1]);
        let cell = axes.map(|((at, &by), &side)| boundary.resolve(at as i64 + i64::from(by), side));
        Some((
            index_of(&cell.collect::<Option<Vec<_>>>()?, &self.sides[1]),
            moved,
        ))
    }
}
