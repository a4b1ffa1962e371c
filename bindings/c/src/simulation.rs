//! Stepping, parameters and measures.

use std::ffi::c_char;
use std::sync::Mutex;
use std::time::Duration;

use cellmill::{EngineKind, Simulation, Stop};

use crate::error::*;
use crate::geometry::{cellmill_point, cellmill_size};
use crate::model::{cellmill_model, number};
use crate::pointer::{Handle, Kind, free, handle, lock, result, text};

/// A model's cells, and the engine that steps them.
pub struct cellmill_sim(pub(crate) Mutex<Simulation>);

impl Handle for cellmill_sim {
    const KIND: Kind = Kind::Simulation;
}

pub(crate) unsafe fn with(
    sim: *const cellmill_sim,
    body: impl FnOnce(&mut Simulation) -> Result,
) -> cellmill_status {
    guard(|| body(&mut *lock(&unsafe { handle(sim, "sim") }?.0)?))
}

/// Stores an answer. Nothing is done if there is no place for it.
unsafe fn ask<T>(
    sim: *const cellmill_sim,
    out: *mut T,
    name: &str,
    answer: impl FnOnce(&mut Simulation) -> Result<T>,
) -> cellmill_status {
    unsafe {
        with(sim, |sim| {
            let out = result(out, name)?;
            out.write(answer(sim)?);
            Ok(())
        })
    }
}

/// Runs this many generations. A GPU may still be at work on return.
///
/// One call for many generations is faster than a call for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_step(
    sim: *mut cellmill_sim,
    generations: u64,
) -> cellmill_status {
    unsafe { with(sim, |sim| Ok(sim.step(generations)?)) }
}

/// Runs as many generations as fit in this time, and gives their number: at least one, and at most
/// about a million. They are done on return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_step_for(
    sim: *mut cellmill_sim,
    seconds: f64,
    generations: *mut u64,
) -> cellmill_status {
    unsafe {
        ask(sim, generations, "generations", |sim| {
            let time = Duration::try_from_secs_f64(seconds).map_err(|_| {
                let problem = format!("{seconds:?} seconds is not a time to step for");
                Failure(CELLMILL_ERROR_ARGUMENT, problem)
            })?;
            Ok(sim.step_for(time)?)
        })
    }
}

/// Steps until no cell can change again, or for `limit` generations. If it ends stable, it is at
/// the generation of the last change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_step_until_stable(
    sim: *mut cellmill_sim,
    limit: u64,
    is_stable: *mut bool,
) -> cellmill_status {
    unsafe {
        ask(sim, is_stable, "is_stable", |sim| {
            Ok(sim.step_until_stable(limit)? == Stop::Stable)
        })
    }
}

/// Waits until all steps are done. Reading and measuring wait by themselves; timing needs this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_finish(sim: *mut cellmill_sim) -> cellmill_status {
    unsafe { with(sim, |sim| Ok(sim.finish()?)) }
}

/// The number of generations run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_generation(
    sim: *const cellmill_sim,
    generation: *mut u64,
) -> cellmill_status {
    unsafe { ask(sim, generation, "generation", |sim| Ok(sim.generation())) }
}

/// The sides of the grid. With the boundary "grow" it is the box around the live cells, and changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_size(
    sim: *const cellmill_sim,
    size: *mut cellmill_size,
) -> cellmill_status {
    unsafe { ask(sim, size, "size", |sim| Ok(cellmill_size::new(sim.size()))) }
}

/// The top left cell of the grid, which is at zero unless the world has no edge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_origin(
    sim: *const cellmill_sim,
    origin: *mut cellmill_point,
) -> cellmill_status {
    let corner = |sim: &mut Simulation| Ok(cellmill_point::new(sim.region().origin()));
    unsafe { ask(sim, origin, "origin", corner) }
}

/// The name of the engine that steps the cells now, which is never "auto". It is never freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_engine(
    sim: *const cellmill_sim,
    engine: *mut *const c_char,
) -> cellmill_status {
    let name = |kind| match kind {
        EngineKind::Gpu => c"gpu",
        EngineKind::Cpu => c"cpu",
        EngineKind::Events => c"events",
        EngineKind::Reference => c"reference",
        _ => c"other",
    };
    unsafe { ask(sim, engine, "engine", |sim| Ok(name(sim.engine()).as_ptr())) }
}

/// Sets a parameter for the steps to come. A bool is 0 or 1, and a variant is its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_set(
    sim: *mut cellmill_sim,
    param: *const c_char,
    value: f64,
) -> cellmill_status {
    unsafe { with(sim, |sim| Ok(sim.set(text(param, "param")?, value)?)) }
}

/// The present value of a parameter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_param(
    sim: *const cellmill_sim,
    param: *const c_char,
    value: *mut f64,
) -> cellmill_status {
    unsafe {
        ask(sim, value, "value", |sim| {
            let name = text(param, "param")?;
            let (value, params) = (sim.param(name)?, sim.model().params());
            let declared = params.iter().find(|it| it.name == name);
            Ok(declared.map_or(f64::NAN, |it| number(&value, &it.ty)))
        })
    }
}

/// Takes a measure of the cells as they are now. An integer beyond 2^53 is rounded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_measure(
    sim: *mut cellmill_sim,
    measure: *const c_char,
    value: *mut f64,
) -> cellmill_status {
    unsafe {
        ask(sim, value, "value", |sim| {
            Ok(sim.measure(text(measure, "measure")?)?.as_f64())
        })
    }
}

/// Takes a count, or the sum, least or greatest of integers, exactly. Any other measure is a
/// CELLMILL_ERROR_TYPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_measure_int(
    sim: *mut cellmill_sim,
    measure: *const c_char,
    value: *mut i64,
) -> cellmill_status {
    unsafe {
        ask(sim, value, "value", |sim| {
            let name = text(measure, "measure")?;
            sim.measure(name)?.as_i64().ok_or_else(|| {
                let problem = format!("`{name}` is a real number; use cellmill_sim_measure");
                Failure(CELLMILL_ERROR_TYPE, problem)
            })
        })
    }
}

/// A hash of the grid's size and all its cells, but not of the generation or the parameters. It is
/// the same on every engine, device and version.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_state_hash(
    sim: *mut cellmill_sim,
    hash: *mut u64,
) -> cellmill_status {
    unsafe { ask(sim, hash, "hash", |sim| Ok(sim.state_hash()?)) }
}

/// Changes the rule. Fields that keep their name and type keep their values. If it fails, the old
/// rule stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_swap(
    sim: *mut cellmill_sim,
    model: *const cellmill_model,
) -> cellmill_status {
    unsafe { with(sim, |sim| Ok(sim.swap(&handle(model, "model")?.model)?)) }
}

/// Frees a simulation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_free(sim: *mut cellmill_sim) {
    unsafe { free(sim) }
}
