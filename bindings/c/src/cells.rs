//! Cells in and out of the caller's buffers.
//!
//! Buffers are copied as bytes, so they need not be aligned.

use std::ffi::{c_char, c_void};

use bytemuck::Pod;
use cellmill::{Grid, Simulation, Size};

use crate::error::*;
use crate::geometry::{cellmill_point, cellmill_size};
use crate::pointer::{ensure_not_null, text};
use crate::simulation::{cellmill_sim, with};

/// The type of a buffer's elements. Any of them suits any field whose values it can hold.
pub type cellmill_dtype = u32;

/// uint8_t
pub const CELLMILL_U8: cellmill_dtype = 1;
/// uint16_t
pub const CELLMILL_U16: cellmill_dtype = 2;
/// int32_t
pub const CELLMILL_I32: cellmill_dtype = 3;
/// uint32_t
pub const CELLMILL_U32: cellmill_dtype = 4;
/// int64_t
pub const CELLMILL_I64: cellmill_dtype = 5;
/// float
pub const CELLMILL_F32: cellmill_dtype = 6;
/// double
pub const CELLMILL_F64: cellmill_dtype = 7;

/// Evaluates a `Result` with `$T` as the type that a `cellmill_dtype` stands for.
macro_rules! with_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_dtype!($dtype, $T => $body, CELLMILL_U8: u8, CELLMILL_U16: u16, CELLMILL_I32: i32,
            CELLMILL_U32: u32, CELLMILL_I64: i64, CELLMILL_F32: f32, CELLMILL_F64: f64)
    };
    ($dtype:expr, $T:ident => $body:expr, $($name:ident: $ty:ty),*) => {
        match $dtype {
            $(crate::cells::$name => {
                type $T = $ty;
                $body
            })*
            other => Err(Failure(CELLMILL_ERROR_TYPE, format!("{other} is not a cellmill_dtype"))),
        }
    };
}
pub(crate) use with_dtype;

/// A buffer that is too long is refused too, since its type or its shape is then a mistake.
fn ensure_fit<T>(cells: *const c_void, bytes: usize, size: Size) -> Result {
    ensure_not_null(cells, "cells")?;
    let needed = u128::from(size.cells()) * size_of::<T>() as u128;
    if bytes as u128 == needed {
        return Ok(());
    }
    let ty = std::any::type_name::<T>();
    let problem = format!("{size} cells of {ty} take {needed} bytes, but the buffer has {bytes}");
    Err(Failure(CELLMILL_ERROR_BUFFER, problem))
}

pub(crate) unsafe fn copy_in<T: Pod>(
    cells: *const c_void,
    bytes: usize,
    size: Size,
) -> Result<Grid<T>> {
    ensure_fit::<T>(cells, bytes, size)?;
    let mut values = bytemuck::try_zeroed_vec::<T>(bytes / size_of::<T>()).map_err(|()| {
        let problem = format!("a copy of {size} cells does not fit in memory");
        Failure(CELLMILL_ERROR_TOO_LARGE, problem)
    })?;
    // SAFETY: both hold `bytes`, and any bytes are a `T`.
    unsafe { (cells.cast::<u8>()).copy_to_nonoverlapping(values.as_mut_ptr().cast(), bytes) };
    Ok(Grid::new(size, values)?)
}

/// A field, and a box of it. With no size it is the whole grid.
struct Place(*const c_char, cellmill_point, Option<cellmill_size>);

impl Place {
    unsafe fn resolve(&self, sim: &Simulation) -> Result<(&str, Vec<i64>, Size)> {
        let (&Self(field, origin, size), grid) = (self, sim.region());
        let (size, origin) = match size {
            Some(size) => (size.like(grid.size())?, origin.like(grid.size())?),
            None => (grid.size(), grid.origin().into()),
        };
        Ok((unsafe { text(field, "field") }?, origin, size))
    }

    unsafe fn read(
        &self,
        sim: &mut Simulation,
        dtype: cellmill_dtype,
        cells: *mut c_void,
        bytes: usize,
    ) -> Result {
        let (field, origin, size) = unsafe { self.resolve(sim) }?;
        with_dtype!(dtype, T => {
            ensure_fit::<T>(cells, bytes, size)?;
            let grid = sim.read_region::<T>(field, origin, size)?;
            let from = grid.values().as_ptr().cast();
            // SAFETY: both hold `bytes`.
            unsafe { cells.cast::<u8>().copy_from_nonoverlapping(from, bytes) };
            Ok(())
        })
    }

    unsafe fn write(
        &self,
        sim: &mut Simulation,
        dtype: cellmill_dtype,
        cells: *const c_void,
        bytes: usize,
    ) -> Result {
        let (field, origin, size) = unsafe { self.resolve(sim) }?;
        with_dtype!(dtype, T => {
            let grid: Grid<T> = unsafe { copy_in(cells, bytes, size) }?;
            Ok(sim.write(field, origin, &grid)?)
        })
    }
}

/// Copies a whole field out: row by row from the top left, then layer by layer, with no padding.
///
/// `bytes` must be exactly the length of the cells. If `dtype` cannot hold one of the values, it is
/// an error, and the buffer is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_read(
    sim: *mut cellmill_sim,
    field: *const c_char,
    dtype: cellmill_dtype,
    cells: *mut c_void,
    bytes: usize,
) -> cellmill_status {
    let place = Place(field, cellmill_point::ZERO, None);
    unsafe { with(sim, |sim| place.read(sim, dtype, cells, bytes)) }
}

/// As cellmill_sim_read(), for the box whose top left cell is at `origin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_read_region(
    sim: *mut cellmill_sim,
    field: *const c_char,
    origin: cellmill_point,
    size: cellmill_size,
    dtype: cellmill_dtype,
    cells: *mut c_void,
    bytes: usize,
) -> cellmill_status {
    let place = Place(field, origin, Some(size));
    unsafe { with(sim, |sim| place.read(sim, dtype, cells, bytes)) }
}

/// Replaces a whole field, from cells laid out as cellmill_sim_read() gives them. If a value does
/// not fit the field, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_write(
    sim: *mut cellmill_sim,
    field: *const c_char,
    dtype: cellmill_dtype,
    cells: *const c_void,
    bytes: usize,
) -> cellmill_status {
    let place = Place(field, cellmill_point::ZERO, None);
    unsafe { with(sim, |sim| place.write(sim, dtype, cells, bytes)) }
}

/// As cellmill_sim_write(), for the box whose top left cell is at `origin`. It must lie in the grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_write_region(
    sim: *mut cellmill_sim,
    field: *const c_char,
    origin: cellmill_point,
    size: cellmill_size,
    dtype: cellmill_dtype,
    cells: *const c_void,
    bytes: usize,
) -> cellmill_status {
    let place = Place(field, origin, Some(size));
    unsafe { with(sim, |sim| place.write(sim, dtype, cells, bytes)) }
}
