//! A 2-D field as ground: a band of heights, with a horizontal scale that gives them slopes.

use super::Output;
use super::job::Job;
use crate::grid::Rect;
use crate::simulation::scene::Scene;
use crate::value::number_of;
use crate::{Boundary, Result};

/// With no scale given, a map is this many times as wide as its heights span, as hilly land is.
const WIDTH_TO_RELIEF: f64 = 8.0;

pub(super) struct Land {
    width: usize,
    /// The band's first row.
    top: usize,
    /// From the row above the band to the one below. NaN at nodata cells, and beyond an edge.
    heights: Vec<f32>,
    /// The distance between cells, to the east and to the south.
    pub cell: [f32; 2],
    wraps: bool,
}

impl Land {
    /// A band is of whole rows.
    pub fn read(job: &Job, scene: &mut Scene, band: Rect, range: [f64; 2]) -> Result<Self> {
        let (width, height) = (band.extent[0], scene.domain.size.extent()[1] as i64);
        let wraps = scene.domain.boundary == Boundary::Wrap;
        let (mut y, end) = (band.origin[1] - 1, band.along(1).end + 1);
        let mut heights = Vec::with_capacity(width * (band.rows() + 2));
        while y < end {
            let first = y.rem_euclid(height);
            let part = band.with(1, first..height.min(first + end - y));
            match wraps || first == y {
                true => heights.extend(scene.values(job.field, part)?.iter().map(|&it| it as f32)),
                false => heights.resize(heights.len() + width, f32::NAN),
            }
            y += part.rows() as i64;
        }
        Ok(Self {
            width,
            top: band.origin[1] as usize,
            heights,
            cell: Self::cell_size_for(&job.output, scene, range).map(|side| side as f32),
            wraps,
        })
    }

    /// The size of a cell, if the user, the map or the model tells it.
    pub fn cell_size(output: &Output, scene: &Scene) -> Option<[f64; 2]> {
        let param = |name: &str| {
            let mut params = scene.program.params.iter().zip(scene.inputs.params);
            let (param, &word) = params.find(|(param, _)| param.name == name)?;
            Some(number_of(&param.ty, word)).filter(|&number| number > 0.0)
        };
        let cells = scene.domain.size.extent()[0] as f64;
        let own = param("cell_width").or(param("map_width").map(|width| width / cells));
        let mapped = scene.map.and_then(|map| map.cell_metres);
        let square = |width: Option<f64>| width.map(|width| [width; 2]);
        square(output.cell_width).or(mapped).or(square(own))
    }

    /// The size of a cell, or one that suits heights of this range.
    pub fn cell_size_for(output: &Output, scene: &Scene, [low, high]: [f64; 2]) -> [f64; 2] {
        let fitting = WIDTH_TO_RELIEF * (high - low) / scene.domain.size.extent()[0] as f64;
        Self::cell_size(output, scene).unwrap_or([if fitting > 1e-30 { fitting } else { 1.0 }; 2])
    }

    /// `None` at nodata, and beyond an edge that does not wrap.
    pub fn height(&self, at: [usize; 2]) -> Option<f32> {
        self.beside(at, 0, 0)
    }

    fn beside(&self, at: [usize; 2], axis: usize, by: isize) -> Option<f32> {
        let mut at = [at[0], at[1] + 1 - self.top].map(|it| it as isize);
        at[axis] += by;
        let x = match (at[0], self.width as isize) {
            (x, width) if (0..width).contains(&x) => x,
            (x, width) => self.wraps.then(|| x.rem_euclid(width))?,
        };
        Some(self.heights[at[1] as usize * self.width + x as usize]).filter(|it| it.is_finite())
    }

    /// The unit normal, to the east, north and up. Where a neighbor is missing, the other decides.
    pub fn normal(&self, at: [usize; 2]) -> Option<[f32; 3]> {
        let here = f64::from(self.height(at)?);
        let [east, south] = [0, 1].map(|axis| {
            let rise = match [-1, 1].map(|by| self.beside(at, axis, by).map(f64::from)) {
                [Some(before), Some(after)] => (after - before) / 2.0,
                [before, after] => after.unwrap_or(here) - before.unwrap_or(here),
            };
            rise / f64::from(self.cell[axis])
        });
        let length = (east * east + south * south + 1.0).sqrt();
        Some([-east, south, 1.0].map(|part| (part / length) as f32))
    }
}
