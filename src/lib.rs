//! Cellular automata: write a rule once, plainly, and step it on any GPU or CPU.
//!
//! A [`Model`] is a rule that has compiled. A [`Simulation`] is a grid of its cells on an engine.
//!
//! ```
//! use cellmill::{Grid, Model, Simulation};
//!
//! let model = Model::from_source(
//!     "grid 64x64 fixed
//!      param spread: float = 0.6
//!      enum Ground { tree, fire, ash }
//!      field ground: Ground
//!
//!      step {
//!          let catches = any(c in moore: c.ground == fire) && chance(spread)
//!          next ground = match ground {
//!              tree => if catches { fire } else { tree },
//!              _ => ash,
//!          }
//!      }
//!
//!      measure burnt = count(ground == ash)",
//! )?;
//! let mut sim = Simulation::builder(&model).seed(7).build()?;
//! sim.set("spread", 1.0)?;
//! sim.write("ground", [32, 32], &Grid::new([1, 1], vec![1])?)?;
//! sim.step(3)?;
//!
//! assert_eq!(sim.measure("burnt")?.as_i64(), Some(25));
//! let ground: Grid<u8> = sim.read("ground")?;
//! assert_eq!(ground[[35, 32]], 1);
//! # Ok::<(), cellmill::Error>(())
//! ```
//!
//! # How a rule runs
//!
//! The compiler checks a model and turns it into straight-line code. A plan then decides how to
//! store and step it: a rule with few states becomes a boolean circuit that updates 32 cells with
//! each word operation. No engine knows any model, so a new rule is as fast as one in the
//! [catalogue](Model::catalogue).
//!
//! | [`EngineKind`] | what steps the cells |
//! |---|---|
//! | `Gpu` | Generated WGSL kernels, through wgpu. |
//! | `Cpu` | The same plans, with SIMD and threads. |
//! | `Events` | Those SIMD loops, only on tiles that may change. The grid may be far larger than memory. |
//! | `Reference` | A slow interpreter, too simple to be wrong. |
//!
//! The default, `Auto`, moves a world between them as its activity changes.
//!
//! Cells stay where they are stepped. [`Simulation::step`] does not read the grid back, and
//! [`Simulation::measure`] and [`Simulation::step_until_stable`] fetch only their answers.
//!
//! # In a host
//!
//! With `Builder::device` a world lives on a host's wgpu device: `Simulation::record` steps it in the
//! host's own encoder, and `Simulation::draw` fills a texture for its shaders. A [`Runner`] steps one
//! on another thread, and [`Simulation::swap`] changes its rule as it runs.
//!
//! A [`Snapshot`] is a moment to go back to or to resume from, on any engine. The module [`scenario`]
//! adds plans, agents, recordings that rewind, and experiments over many runs.
//!
//! # The same cells everywhere
//!
//! A plan never changes a result. A model that does no float arithmetic on its cells
//! [is exact](Model::is_exact): given a seed, it has the same bits on every engine, device and
//! number of threads. [`Builder::check`] shows it, for any model, on the machine at hand.
//!
//! ```
//! use cellmill::{EngineKind, Model, Simulation};
//!
//! let high_life = Model::from_rule("B36/S23")?;
//! let builder = Simulation::builder(&high_life).size([70, 50]);
//! assert_eq!(builder.engine(EngineKind::Auto).check(20)?.difference, None);
//! # Ok::<(), cellmill::Error>(())
//! ```
//!
//! # Errors
//!
//! The library never prints unasked or exits, and no model, file or value makes it panic. An [`Error`]
//! displays as a whole message that names the place and the cause.
//!
//! # Features
//!
//! All but `viewer` and `mpi` are on by default. With none, there is still a whole CPU library.
//!
//! | feature | what it adds |
//! |---|---|
//! | `gpu` | The `gpu` engine, a host's device, and kernels in WGSL. |
//! | `shaders` | Kernels in SPIR-V, HLSL, MSL and GLSL. |
//! | `formats` | Files: images, animations, arrays, patterns, heightmaps, meshes and maps. |
//! | `scenarios` | Scenario files, reports and sweeps. |
//! | `mpi` | One world over the ranks of an MPI job. |
//! | `cli` | The `cellmill` command. |
//! | `viewer` | Its window, `cellmill view`. |

pub mod devs;
mod engine;
mod error;
mod formats;
mod grid;
mod import;
mod lang;
mod model;
mod pending;
mod plan;
mod program;
mod runner;
pub mod scenario;
mod simulation;
#[cfg(test)]
mod testing;
mod value;
mod variable;

pub use engine::Adapter;
#[cfg(feature = "gpu")]
pub use engine::gpu::adapter::adapters;
#[cfg(feature = "gpu")]
pub use engine::gpu::export::Language;
pub use error::{Error, Result};
#[cfg(feature = "formats")]
pub use formats::heightmap::Target;
pub use grid::{Boundary, Grid, Scalar, Size, Surface};
pub use model::{MeasureInfo, Model};
pub use pending::Pending;
pub use runner::{Feed, Runner};
#[cfg(feature = "mpi")]
pub use simulation::Ranks;
pub use simulation::{
    Axis, Builder, Choice, Comparison, Component, Difference, Edit, Edited, EngineKind, Part,
    Period, Picture, Region, Resampling, Simulation, Snapshot, SpaceTime, Stop, View,
};
#[cfg(feature = "formats")]
pub use simulation::{CdppFormat, CdppLog, EventLog, Frames, MeasureLog, Output};
#[cfg(feature = "gpu")]
pub use simulation::{Kernels, Layer};
pub use value::{Measurement, Value, ValueType};
pub use variable::Variable;
/// The version of wgpu that a host's device must be of.
#[cfg(feature = "gpu")]
pub use wgpu;

/// What the command shares with the library. It is no part of the API.
#[cfg(feature = "scenarios")]
#[doc(hidden)]
pub mod plumbing {
    pub use crate::formats::atomic::{check_file, write_file};
    pub use crate::scenario::table::inert;
}
