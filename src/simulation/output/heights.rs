//! A field as levels of gray, or as a heightmap with its sidecar. Nodata has the lowest level.

use std::path::Path;

use super::job::{Content, Job};
use super::land::Land;
use crate::Result;
use crate::formats::heightmap::{self, Encoding, Sidecar};
use crate::formats::png::{self, Pixels};
use crate::program::Type;
use crate::simulation::scene::{Scene, Sheet, Sink};

impl Job {
    /// A plain PNG has its range within it, and an EXR has real heights.
    pub fn has_sidecar(&self) -> bool {
        match self.content {
            Content::Heightmap(_, Encoding::Exr) => self.output.target.is_some(),
            Content::Heightmap(..) => true,
            _ => false,
        }
    }

    /// Whole numbers keep a level each, where they can.
    pub fn write_levels(
        &self,
        scene: &mut Scene,
        sheet: Sheet,
        range: [f64; 2],
        path: &Path,
    ) -> Result<()> {
        let ty = &scene.program.fields[self.field].ty;
        let (wide, range) = match (ty, ty.bounds(), range) {
            _ if self.output.range.is_some() => (true, range),
            (Type::Bool, ..) => (false, [0.0, 1.0]),
            (Type::Fixed | Type::Float | Type::Double, ..) => (true, range),
            (_, (0.., ..=255), _) => (false, [0.0, 255.0]),
            (.., [0.0..=65535.0, ..=65535.0]) => (true, [0.0, 65535.0]),
            (.., [low, high]) => (true, [low, high.max(low + 65535.0)]),
        };
        self.write_gray(scene, sheet, wide, range, path)
    }

    pub fn write_heightmap(
        &self,
        scene: &mut Scene,
        sheet: Sheet,
        encoding: Encoding,
        [low, high]: [f64; 2],
        path: &Path,
    ) -> Result<()> {
        // No engine takes a terrain whose height is zero.
        let (range, size) = (
            [low, if high > low { high } else { low + 1.0 }],
            self.size(),
        );
        let cell = Land::cell_size_for(&self.output, scene, range);
        let mut sidecar = Sidecar::new(encoding, self.output.target, size, range, cell);
        sidecar.cell_size_guessed = Land::cell_size(&self.output, scene).is_none();
        let beside = self
            .has_sidecar()
            .then(|| sidecar.prepare(path))
            .transpose()?;
        match encoding {
            Encoding::Raw => heightmap::write_raw(path, &sidecar, |sink| {
                self.words(scene, sheet, level(range, 65535.0), sink)
            }),
            Encoding::Exr => {
                let real =
                    |value: f64| (if value.is_finite() { value } else { low } as f32).to_bits();
                heightmap::write_exr(path, size, |sink| self.words(scene, sheet, real, sink))
            }
            Encoding::Png => self.write_gray(scene, sheet, true, range, path),
        }?;
        beside.map_or(Ok(()), |file| file.commit())
    }

    fn write_gray(
        &self,
        scene: &mut Scene,
        sheet: Sheet,
        wide: bool,
        range: [f64; 2],
        path: &Path,
    ) -> Result<()> {
        let level = level(range, if wide { 65535.0 } else { 255.0 });
        let size = self.size().map(|side| side as u32);
        png::write(path, size, &Pixels::Gray { wide, range }, |sink| {
            self.words(scene, sheet, level, sink)
        })
    }

    /// Gives `sink` the rows of a word for each value, with any that are repeated.
    fn words(
        &self,
        scene: &mut Scene,
        sheet: Sheet,
        word: impl Fn(f64) -> u32,
        sink: &mut Sink,
    ) -> Result<()> {
        let cells = scene.cells.band();
        let words = |band| {
            Ok(scene
                .values(self.field, band)?
                .into_iter()
                .map(&word)
                .collect())
        };
        if !self.repeats {
            return sheet.rows_by(cells, words, sink);
        }
        let mut first = None;
        sheet.rows_by(cells, words, &mut |row| {
            let row = [row, &row[..1]].concat();
            sink(&row)?;
            first.get_or_insert(row);
            Ok(())
        })?;
        sink(&first.unwrap_or_default())
    }
}

/// A field with one value has no range, and is black.
fn level([low, high]: [f64; 2], white: f64) -> impl Fn(f64) -> u32 {
    move |value| match high > low {
        true => ((value - low) * white / (high - low) + 0.5).clamp(0.0, white) as u32,
        false => 0,
    }
}
