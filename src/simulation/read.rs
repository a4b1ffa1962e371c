//! Cells, measures and hashes on their way to the caller, who waits for them or does not.

use super::{Simulation, totals};
use crate::grid::{Patch, Rect, ensure_memory};
use crate::program::hash::key;
use crate::program::{Field, Measure, Total, Type, draw};
use crate::value::number_of;
use crate::{Error, Grid, Measurement, Pending, Result, Scalar, Size};

impl Simulation {
    /// Takes a measure of the cells as they are now, where they are stored. See also
    /// [`Self::measures`].
    ///
    /// In a world with no edge, a mean or a sum to which empty cells add is that of [`Self::region`].
    pub fn measure(&mut self, name: &str) -> Result<Measurement> {
        self.ensure_may_wait()?;
        self.measure_later(name)?.wait()
    }

    /// As [`Self::measure`], without waiting for a GPU. The answer is of this generation.
    ///
    /// A host that records its steps should call this and its like within `record` too, since work
    /// outside first waits for the encoders before it.
    pub fn measure_later(&mut self, name: &str) -> Result<Pending<Measurement>> {
        let index = match self.setup.measure(name) {
            Err(unknown) => return self.census(name).unwrap_or(Err(unknown)),
            Ok(index) => index,
        };
        let (program, cells) = (self.setup.program.clone(), self.setup.domain.size.cells());
        let is_finite = || (self.setup).is_finite(&program.measures[index], self.generation);
        if self.setup.plane.is_some() && !is_finite() {
            let grid = self.region();
            return (self.measure_region(name, grid.origin(), grid.size())).map(Pending::ready);
        }
        let total = self.total_later(index, &program.measures[index])?;
        Ok(total.then(move |total| Ok(Measurement::new(&program.measures[index], total, cells))))
    }

    /// A hash of the grid's size and every field of every cell, computed where they are stored.
    ///
    /// It is the same on every engine, device and version, so players in lockstep can compare it.
    /// The generation and the parameters are not in it, and it is no defense against forgery.
    pub fn state_hash(&mut self) -> Result<u64> {
        self.ensure_may_wait()?;
        self.state_hash_later()?.wait()
    }

    /// As [`Self::state_hash`], without waiting for a GPU.
    pub fn state_hash_later(&mut self) -> Result<Pending<u64>> {
        let sums = totals::hashes(&self.setup.program, self.model.program().fields.len());
        let sums = sums.iter().map(|(key, sum)| self.total_later(*key, sum));
        let sums = Pending::all(sums.collect::<Result<_>>()?);
        let sides = self.setup.domain.size.extent().map(|side| side as u32);
        let doubles = self.hash_doubles()?;
        Ok(sums.then(move |sums| {
            let half = |total: Total| {
                let Total::Whole(sum) = total else {
                    unreachable!("a sum of integers");
                };
                let words = sides.into_iter().chain([(sum >> 32) as u32, sum as u32]);
                words.fold(draw::STRIDE, |hash, word| draw::mix(hash ^ word))
            };
            Ok((u64::from(half(sums[0])) << 32 | u64::from(half(sums[1]))) ^ doubles)
        }))
    }

    /// A hash of the fields of doubles, or 0 if there are none. Code sees only half of each.
    fn hash_doubles(&mut self) -> Result<u64> {
        let (mut hash, fields) = (0, self.setup.program.fields.iter().enumerate());
        for (field, _) in fields.filter(|(_, field)| field.ty == Type::Double) {
            for band in Rect::whole(self.setup.domain.size).bands(Rect::BAND) {
                let patch = self.chosen.engine.read(field, band)?;
                hash = key(patch.doubles().map(f64::to_bits).chain([hash]));
            }
        }
        Ok(hash)
    }

    /// Copies a field out, over the whole [grid](Self::region). It fails if `T` cannot hold one of the values.
    pub fn read<T: Scalar>(&mut self, field: &str) -> Result<Grid<T>> {
        let grid = self.region();
        self.read_region(field, grid.origin(), grid.size())
    }

    /// As [`Self::read`], without waiting for a GPU. The answer is of this generation.
    pub fn read_later<T: Scalar>(&mut self, field: &str) -> Result<Pending<Grid<T>>> {
        let grid = self.region();
        self.read_region_later(field, grid.origin(), grid.size())
    }

    /// Copies out the box of this size whose top left cell is at `origin`.
    pub fn read_region<T: Scalar>(
        &mut self,
        field: &str,
        origin: impl AsRef<[i64]>,
        size: impl Into<Size>,
    ) -> Result<Grid<T>> {
        let (size, program) = (size.into(), self.setup.program.clone());
        let (index, bands) = self.bands::<T>(field, origin.as_ref(), size)?;
        let patches = bands.map(|band| self.chosen.engine.read(index, band));
        unpack(&program.fields[index], size, patches)
    }

    /// As [`Self::read_region`], without waiting for a GPU.
    pub fn read_region_later<T: Scalar>(
        &mut self,
        field: &str,
        origin: impl AsRef<[i64]>,
        size: impl Into<Size>,
    ) -> Result<Pending<Grid<T>>> {
        let (size, program) = (size.into(), self.setup.program.clone());
        let (index, bands) = self.bands::<T>(field, origin.as_ref(), size)?;
        let patches = bands.map(|band| self.patch_later(index, band));
        let patches = Pending::all(patches.collect::<Result<_>>()?);
        Ok(patches.then(move |all| unpack(&program.fields[index], size, all.into_iter().map(Ok))))
    }

    /// A field's index, and the bands of a box whose values fit in memory.
    fn bands<T>(
        &self,
        field: &str,
        origin: &[i64],
        size: Size,
    ) -> Result<(usize, impl Iterator<Item = Rect> + use<T>)> {
        let (index, rect) = (self.setup.field(field)?, self.rect_at(origin, size)?);
        let bytes = size.cells().saturating_mul(size_of::<T>() as u64);
        ensure_memory(bytes, &format!("a copy of {size} cells"))?;
        Ok((index, rect.bands(Rect::BAND)))
    }

    fn patch_later(&mut self, field: usize, rect: Rect) -> Result<Pending<Patch>> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.chosen.engine.as_gpu() {
            return gpu.read_later(field, rect);
        }
        self.chosen.engine.read(field, rect).map(Pending::ready)
    }

    pub(super) fn total_later(&mut self, key: usize, measure: &Measure) -> Result<Pending<Total>> {
        let (inputs, engine) = (self.setup.inputs(self.generation), &mut self.chosen.engine);
        #[cfg(feature = "gpu")]
        if let Some(gpu) = engine.as_gpu() {
            return gpu.total_later(inputs, key, measure);
        }
        engine.total(inputs, key, measure).map(Pending::ready)
    }

    /// Fails if the cells are on a device that may not be waited for now.
    pub(super) fn ensure_may_wait(&mut self) -> Result<()> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.chosen.engine.as_gpu() {
            return gpu.stream().ensure_may_wait();
        }
        Ok(())
    }
}

/// The values of a box, from its bands in order.
fn unpack<T: Scalar>(
    field: &Field,
    size: Size,
    bands: impl Iterator<Item = Result<Patch>>,
) -> Result<Grid<T>> {
    let mut values = Vec::with_capacity(size.cells() as usize);
    let value = |code| T::from_number(number_of(&field.ty, field.decode(code)));
    // A small field whose every value fits is looked up, with nothing to check at each cell.
    let codes = (field.bits() <= 8).then(|| 0..1 << field.bits());
    let table: Option<Vec<T>> = codes.and_then(|codes| codes.map(value).collect());
    for patch in bands {
        let patch = patch?;
        if let Some(table) = &table {
            for row in 0..patch.rect.rows() {
                values.extend(patch.row_codes(row).map(|code| table[code as usize]));
            }
            continue;
        }
        for number in field.numbers(&patch) {
            values.push(T::from_number(number).ok_or_else(|| {
                let (name, wanted) = (&field.name, std::any::type_name::<T>());
                Error::Argument(format!("`{name}` holds {number}, which {wanted} cannot"))
            })?);
        }
    }
    Grid::new(size, values)
}
