//! Runs kernels as generated WGSL, over two storage textures that trade places.
//!
//! | module | job |
//! |---|---|
//! | [`atlas`], [`fit`], [`state`], [`saved`] | Where the cells are, and copies of them. |
//! | [`shape`], [`wgsl`] | How a kernel is spread over the device, and its text. |
//! | [`adapter`], [`device`], [`needs`] | wgpu, with errors in place of panics. |
//! | [`commands`], [`stream`], [`later`] | Batches of dispatches, the encoders that they go to, and their answers. |
//! | [`tiling`], [`tiles`], [`sleep`] | The tiles of a grid, the list of those that are awake, and when it is made. |
//! | [`image`], [`fill`] | Pictures and fields, out to textures and in from them. |
//! | [`compile`], [`backend`] | All of these together. |
//! | [`export`] | Kernels for a host that runs them itself. |
//! | [`trial`] | Which shape is fastest. |

pub(crate) mod adapter;
mod atlas;
mod backend;
mod commands;
mod compile;
mod device;
pub(crate) mod export;
mod fill;
mod fit;
mod image;
mod later;
mod needs;
mod saved;
mod shape;
mod sleep;
mod state;
mod stream;
#[cfg(test)]
mod tests;
mod tiles;
mod tiling;
mod trial;
mod wgsl;

use std::sync::Arc;

use self::atlas::Atlas;
pub(crate) use self::backend::Gpu;
pub(crate) use self::device::Device;
pub(crate) use self::fit::overflow;
pub(crate) use self::image::{ROW_ALIGNMENT, Style, Subject, Texel, Window};
pub(crate) use self::shape::{Shape, Team};
pub(crate) use self::sleep::Sleep;
pub(crate) use self::stream::Stream;
pub(crate) use self::trial::{Tuning, choose_shape};
use super::planned::Planned;
use crate::Result;
use crate::plan::{Plan, Sweep, Work};

/// A plan on a device.
pub(crate) fn open(device: Arc<Device>, plan: Plan, shape: Shape) -> Result<Planned<Gpu>> {
    needs::ensure_able(&device)?;
    let mut plan = plan.with_loops();
    // A kernel that is too long must be refused now, and not in the middle of a run.
    let atlas = Atlas::new(&plan.layout, &device.raw.limits())?;
    for sweep in all_sweeps(&mut plan) {
        wgsl::generate(&sweep.kernel, &plan.layout, atlas, shape, None, 0)?;
    }
    let depth = plan.depth(shape.depth);
    let gpu = Gpu::new(device, plan.program.clone(), plan.layout.clone(), shape)?;
    let mut engine = Planned::new(plan, gpu, depth);
    engine.set_sleep(Sleep::WhereItPays)?;
    Ok(engine)
}

/// A backend for many worlds of a plan, which lie in this layout.
#[cfg(feature = "scenarios")]
pub(crate) fn for_batch(
    device: Arc<Device>,
    plan: &mut Plan,
    layout: crate::plan::Layout,
    depth: u32,
) -> Result<Gpu> {
    needs::ensure_able(&device)?;
    // A kernel is already written out for each word of a row, and more would crowd the registers.
    let shape = Shape {
        depth,
        unroll: 1,
        ..choose_shape(&device, plan, Tuning::Off)
    };
    Gpu::new(device, plan.program.clone(), layout, shape)
}

/// The kernels of `init`, of one generation, and of the measures that no pass reads.
fn all_sweeps(plan: &mut Plan) -> Vec<Sweep> {
    let (program, works) = (plan.program.clone(), plan.generation());
    let mut sweeps: Vec<Sweep> = plan
        .init(&vec![false; program.fields.len()])
        .into_iter()
        .collect();
    sweeps.extend(works.iter().map(|work| plan.sweep(work)));
    let unread = program
        .measures
        .iter()
        .enumerate()
        .filter(|(index, _)| !works.contains(&Work::Feed(*index)));
    sweeps.extend(unread.map(|(_, measure)| plan.measure(measure)));
    sweeps
}
