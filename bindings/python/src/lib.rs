//! The private half of cellmill for Python.
//!
//! The classes in `package/` are the public half: they check and tidy arguments, and hold the
//! docstrings. Everything here that can take time lets go of the GIL.

mod builder;
mod cells;
mod convert;
mod fork;
mod model;
mod pace;
mod picture;
mod simulation;
mod snapshot;
mod sweep;
mod world;

#[pyo3::pymodule]
mod _cellmill {
    #[pymodule_export]
    use crate::{
        builder::Builder, fork::note_fork, model::Model, picture::Picture, simulation::Simulation,
        snapshot::Snapshot, sweep::Results,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
