//! One field of a flat grid, packed, to be painted on. A band takes memory once it is touched.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::grid::{Bands, Patch, Rect, Store};
use crate::{Result, Size};

/// Runs are painted this many at a time, in the order of rows, since a band may have to be fetched.
const RUNS: usize = 1 << 16;

pub(in crate::simulation) struct Canvas {
    size: Size,
    bits: u32,
    /// The code of a cell that was never painted.
    ground: u32,
    /// The rows in a band.
    rows: usize,
    store: Store,
    bands: Bands,
    /// The index in `bands` of each that has been touched, by its number from the top.
    indices: BTreeMap<usize, usize>,
    /// The row, the columns and the code of each run that is yet to be painted.
    runs: Vec<(usize, Range<usize>, u32)>,
}

impl Canvas {
    pub fn new(size: Size, bits: u32, ground: u32, store: &Store) -> Self {
        Self {
            size,
            bits,
            ground,
            rows: (Rect::BAND / size.extent()[0]).max(1),
            store: store.clone(),
            bands: store.empty(),
            indices: BTreeMap::new(),
            runs: Vec::new(),
        }
    }

    pub fn fill(&mut self, y: usize, columns: Range<usize>, code: u32) -> Result<()> {
        self.runs.push((y, columns, code));
        match self.runs.len() < RUNS {
            true => Ok(()),
            false => self.paint(),
        }
    }

    fn paint(&mut self) -> Result<()> {
        let mut runs = std::mem::take(&mut self.runs);
        runs.sort_by_key(|run| run.0);
        for (y, columns, code) in runs {
            let (band, row) = self.row(y)?;
            columns.for_each(|x| band.set(x, row, code));
        }
        Ok(())
    }

    /// The band that holds a row, and the row's index in it.
    fn row(&mut self, y: usize) -> Result<(&mut Patch, usize)> {
        let ([width, height, _], top) = (self.size.extent(), y - y % self.rows);
        if self.indices.is_empty() {
            let bytes =
                (self.size.cells() / 8).saturating_mul(self.bits.next_power_of_two().into());
            (self.store).ensure_room(bytes, &format!("a start of {} cells", self.size))?;
        }
        if !self.indices.contains_key(&top) {
            let rect = Rect {
                origin: [0, top as i64, 0],
                extent: [width, self.rows.min(height - top), 1],
            };
            let index = self
                .bands
                .push(Patch::filled(rect, self.bits, self.ground))?;
            self.indices.insert(top, index);
        }
        Ok((self.bands.get_mut(self.indices[&top])?, y - top))
    }
}

#[cfg(feature = "formats")]
impl Canvas {
    pub fn paste(&mut self, patch: &Patch) -> Result<()> {
        self.paint()?;
        let [left, top, _] = patch.rect.origin.map(|at| at as usize);
        for from in 0..patch.rect.rows() {
            let (band, row) = self.row(top + from)?;
            (left..)
                .zip(patch.row_codes(from))
                .for_each(|(x, code)| band.set(x, row, code));
        }
        Ok(())
    }

    pub fn into_bands(mut self) -> Result<Bands> {
        self.paint().map(|()| self.bands)
    }
}
