//! The choices for a simulation. Each is a function, so more can come without breaking a caller.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use cellmill::{Builder, Grid, Simulation, Size};

use crate::cells::{cellmill_dtype, copy_in, with_dtype};
use crate::error::*;
use crate::geometry::cellmill_size;
use crate::model::cellmill_model;
use crate::pointer::{Handle, Kind, create, file, free, handle, lock, text};
use crate::simulation::cellmill_sim;

/// The choices for a simulation. Most mistakes in them are reported by cellmill_builder_build().
pub struct cellmill_builder {
    builder: Mutex<Builder>,
    /// The model's own, which gives the number of axes.
    size: Size,
}

impl Handle for cellmill_builder {
    const KIND: Kind = Kind::Builder;
}

/// Changes a builder, or leaves it as it was if that fails.
pub(crate) unsafe fn choose(
    builder: *mut cellmill_builder,
    change: impl FnOnce(Builder, Size) -> Result<Builder>,
) -> cellmill_status {
    guard(|| {
        let cellmill_builder { builder, size } = unsafe { handle(builder, "builder") }?;
        let mut builder = lock(builder)?;
        *builder = change(builder.clone(), *size)?;
        Ok(())
    })
}

/// Starts to describe a simulation of this model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_new(
    model: *const cellmill_model,
    builder: *mut *mut cellmill_builder,
) -> cellmill_status {
    guard(|| unsafe {
        create(builder, "builder", || {
            let model = &handle(model, "model")?.model;
            Ok(cellmill_builder {
                builder: Simulation::builder(model).into(),
                size: model.size(),
            })
        })
    })
}

/// The sides of the grid. The default is the start's size, or else the model's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_size(
    builder: *mut cellmill_builder,
    size: cellmill_size,
) -> cellmill_status {
    unsafe { choose(builder, |it, own| Ok(it.size(size.like(own)?))) }
}

/// What lies beyond the edges: "wrap", "fixed", "clamp", "reflect" or "grow"; by default, the model's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_boundary(
    builder: *mut cellmill_builder,
    boundary: *const c_char,
) -> cellmill_status {
    unsafe {
        choose(builder, |it, _| {
            Ok(it.boundary(text(boundary, "boundary")?.parse()?))
        })
    }
}

/// The seed of every random draw. The default is 0, so a run repeats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_seed(
    builder: *mut cellmill_builder,
    seed: u64,
) -> cellmill_status {
    unsafe { choose(builder, |it, _| Ok(it.seed(seed))) }
}

/// What steps the cells: "auto" (the default), "gpu", "cpu", "events" or "reference". A named
/// engine runs or fails; it never falls back to another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_engine(
    builder: *mut cellmill_builder,
    engine: *const c_char,
) -> cellmill_status {
    unsafe {
        choose(builder, |it, _| {
            Ok(it.engine(text(engine, "engine")?.parse()?))
        })
    }
}

/// Uses the GPU whose name contains this text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_adapter(
    builder: *mut cellmill_builder,
    name: *const c_char,
) -> cellmill_status {
    unsafe { choose(builder, |it, _| Ok(it.adapter(text(name, "name")?))) }
}

/// The number of threads for the cpu and events engines. The default is one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_threads(
    builder: *mut cellmill_builder,
    threads: usize,
) -> cellmill_status {
    let change = |it: Builder, _| match threads {
        1..=4096 => Ok(it.threads(threads)),
        _ => {
            let problem = format!("`threads` takes numbers from 1 to 4096, not {threads}");
            Err(Failure(CELLMILL_ERROR_ARGUMENT, problem))
        }
    };
    unsafe { choose(builder, change) }
}

/// Whether kernels may be chosen by a short trial, whose result is kept in the user's cache folder.
/// It is on by default, and never changes the cells of an exact model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_tuning(
    builder: *mut cellmill_builder,
    tuning: bool,
) -> cellmill_status {
    unsafe { choose(builder, |it, _| Ok(it.tuning(tuning))) }
}

/// Sets a parameter, in time for the model's `init` to see it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_set(
    builder: *mut cellmill_builder,
    param: *const c_char,
    value: f64,
) -> cellmill_status {
    unsafe { choose(builder, |it, _| Ok(it.set(text(param, "param")?, value))) }
}

/// Starts a field with a copy of these cells, centered if they are fewer than the grid's. They are
/// laid out as for cellmill_sim_write().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_start(
    builder: *mut cellmill_builder,
    field: *const c_char,
    size: cellmill_size,
    dtype: cellmill_dtype,
    cells: *const c_void,
    bytes: usize,
) -> cellmill_status {
    unsafe {
        choose(builder, |it, own| {
            let (field, size) = (text(field, "field")?, size.like(own)?);
            with_dtype!(dtype, T => {
                let grid: Grid<T> = copy_in(cells, bytes, size)?;
                Ok(it.start(field, grid))
            })
        })
    }
}

/// Starts a field from an image, an array, a raster or a pattern.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_start_file(
    builder: *mut cellmill_builder,
    field: *const c_char,
    path: *const c_char,
) -> cellmill_status {
    unsafe {
        choose(builder, |it, _| {
            Ok(it.start_file(Some(text(field, "field")?), file(path, "path")?))
        })
    }
}

/// Makes a simulation at generation 0. The builder can go on to make others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_build(
    builder: *const cellmill_builder,
    sim: *mut *mut cellmill_sim,
) -> cellmill_status {
    guard(|| unsafe {
        create(sim, "sim", || {
            let builder = lock(&handle(builder, "builder")?.builder)?.clone();
            Ok(cellmill_sim(builder.build()?.into()))
        })
    })
}

/// Frees a builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_free(builder: *mut cellmill_builder) {
    unsafe { free(builder) }
}
