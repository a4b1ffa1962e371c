//! Whole moments of a simulation, in memory and in files.

use std::ffi::c_char;

use cellmill::Snapshot;

use crate::builder::{cellmill_builder, choose};
use crate::error::*;
use crate::pointer::{Handle, Kind, create, file, free, handle, lock, result};
use crate::simulation::{cellmill_sim, with};

/// All of a simulation at one generation: its grid, cells, parameters, seed and pending events. It
/// never changes, and suits any engine.
pub struct cellmill_snapshot(Snapshot);

impl Handle for cellmill_snapshot {
    const KIND: Kind = Kind::Snapshot;
}

/// Takes a snapshot, in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_snapshot(
    sim: *mut cellmill_sim,
    snapshot: *mut *mut cellmill_snapshot,
) -> cellmill_status {
    guard(|| unsafe {
        create(snapshot, "snapshot", || {
            Ok(cellmill_snapshot(lock(&handle(sim, "sim")?.0)?.snapshot()?))
        })
    })
}

/// Goes back, or forward, to a snapshot of the same model. If it does not suit, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_sim_restore(
    sim: *mut cellmill_sim,
    snapshot: *const cellmill_snapshot,
) -> cellmill_status {
    unsafe {
        with(
            sim,
            |sim| Ok(sim.restore(&handle(snapshot, "snapshot")?.0)?),
        )
    }
}

/// Has a builder's simulations go on from a snapshot, in place of a start. A parameter or a seed that
/// the builder sets replaces the snapshot's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_builder_resume(
    builder: *mut cellmill_builder,
    snapshot: *const cellmill_snapshot,
) -> cellmill_status {
    unsafe {
        choose(builder, |it, _| {
            Ok(it.resume(&handle(snapshot, "snapshot")?.0))
        })
    }
}

/// Reads a snapshot's file. One that is damaged, or from a newer version, is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_snapshot_open(
    path: *const c_char,
    snapshot: *mut *mut cellmill_snapshot,
) -> cellmill_status {
    guard(|| unsafe {
        create(snapshot, "snapshot", || {
            Ok(cellmill_snapshot(Snapshot::open(file(path, "path")?)?))
        })
    })
}

/// Writes a snapshot to a file, whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_snapshot_save(
    snapshot: *const cellmill_snapshot,
    path: *const c_char,
) -> cellmill_status {
    guard(|| unsafe { Ok(handle(snapshot, "snapshot")?.0.save(file(path, "path")?)?) })
}

/// The generation at which a snapshot was taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_snapshot_generation(
    snapshot: *const cellmill_snapshot,
    generation: *mut u64,
) -> cellmill_status {
    guard(|| unsafe {
        result(generation, "generation")?.write(handle(snapshot, "snapshot")?.0.generation());
        Ok(())
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cellmill_snapshot_free(snapshot: *mut cellmill_snapshot) {
    unsafe { free(snapshot) }
}
