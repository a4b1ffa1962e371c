//! One field of a flat grid, packed, to be painted on. A band takes memory once it is touched.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::grid::{Patch, Rect, ensure_memory};
use crate::{Result, Size};

pub(in crate::simulation) struct Canvas {
    size: Size,
    bits: u32,
    /// The code of a cell that was never painted.
    ground: u32,
    /// The rows in a band.
    rows: usize,
    /// By their index from the top.
    bands: BTreeMap<usize, Patch>,
}

impl Canvas {
    pub fn new(size: Size, bits: u32, ground: u32) -> Self {
        Self {
            size,
            bits,
            ground,
            rows: (Rect::BAND / size.extent()[0]).max(1),
            bands: BTreeMap::new(),
        }
    }

    pub fn fill(&mut self, y: usize, columns: Range<usize>, code: u32) -> Result<()> {
        let (band, row) = self.row(y)?;
        columns.for_each(|x| band.set(x, row, code));
        Ok(())
    }

    /// The band that holds a row, and the row's index in it.
    fn row(&mut self, y: usize) -> Result<(&mut Patch, usize)> {
        let ([width, height, _], top) = (self.size.extent(), y - y % self.rows);
        if self.bands.is_empty() {
            let bytes =
                (self.size.cells() / 8).saturating_mul(self.bits.next_power_of_two().into());
            ensure_memory(bytes, &format!("a start of {} cells", self.size))?;
        }
        let band = self.bands.entry(y / self.rows).or_insert_with(|| {
            let rect = Rect {
                origin: [0, top as i64, 0],
                extent: [width, self.rows.min(height - top), 1],
            };
            Patch::filled(rect, self.bits, self.ground)
        });
        Ok((band, y - top))
    }
}

#[cfg(feature = "formats")]
impl Canvas {
    pub fn paste(&mut self, patch: &Patch) -> Result<()> {
        let [left, top, _] = patch.rect.origin.map(|at| at as usize);
        for from in 0..patch.rect.rows() {
            let (band, row) = self.row(top + from)?;
            (left..)
                .zip(patch.row_codes(from))
                .for_each(|(x, code)| band.set(x, row, code));
        }
        Ok(())
    }

    /// How many cells of a canvas of bits are set.
    pub fn count(&self) -> u64 {
        let rows = self.bands.values();
        let rows = rows.flat_map(|band| (0..band.rect.rows()).map(|row| band.row(row)));
        rows.flatten()
            .map(|word| u64::from(word.count_ones()))
            .sum()
    }

    pub fn into_bands(self) -> Vec<Patch> {
        self.bands.into_values().collect()
    }
}
