//! Runs a CD++ model whose rules all have one delay as the plain automaton that it is.
//!
//! ```text
//! recognize ── world ─┬─ lowered   an ordinary program, if `lower` proves that words hold its values
//!                     └─ host      64-bit floats: `doubles`, or a slab of them on each rank
//! ```
//!
//! Both give the timed engine's values, bit for bit, so a world may move between them at any time.

mod audience;
mod doubles;
mod engine;
mod host;
mod lens;
mod lower;
mod lowered;
mod planes;
mod recognize;
mod values;
mod world;

use std::sync::Arc;

pub(crate) use self::doubles::Doubles;
use self::host::Host;
pub(crate) use self::host::Slabs;
#[cfg(feature = "mpi")]
pub(crate) use self::host::{Answer, Order};
pub(crate) use self::lens::Lens;
use self::lower::{History, lower};
pub(crate) use self::recognize::{Synchrony, recognize};
pub(crate) use self::world::World;
use super::Facade;
use crate::Result;
use crate::engine::Engine;
use crate::grid::Store;
use crate::import::cdpp::ast::Space;
use crate::program::Program;

/// Why a model cannot go the faster way: a clause for a user, with no capital and no full stop.
pub(crate) type Refusal = String;

/// Makes an engine for a program, over the program's own domain, whose words the lens reads.
pub(crate) type Opener = Box<dyn FnMut(&Arc<Program>, &Lens) -> Result<Box<dyn Engine>> + Send>;

/// Makes room for a space's doubles, which are its initial ones if it is told that they are `at_start`.
pub(crate) type Hoster = Box<dyn FnMut(&Arc<Space>, bool) -> Result<Box<dyn Slabs>> + Send>;

/// What the caller asks of a world.
pub(crate) struct Options {
    pub open: Opener,
    /// Whether it is an error for the cells to have no program, as it is when a GPU was asked for.
    pub needs_program: bool,
    pub host: Hoster,
    pub store: Store,
}

/// A value that a cell publishes.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Change {
    /// Its place in cell order.
    cell: u32,
    port: u32,
    value: f64,
}

/// How cells that have no program are run, in words for a user.
pub(crate) fn in_doubles(why: Option<&Refusal>) -> String {
    let why = why.map(|why| format!(", since {why}"));
    format!("in 64-bit floats on the CPU{}", why.unwrap_or_default())
}

/// The program that a synchronous model would start on, and what has been proved of its values.
pub(crate) fn preview(facade: &Facade) -> Result<(Arc<Program>, String), Refusal> {
    let (space, failed) = (facade.space(), |error: crate::Error| error.to_string());
    let cells = Doubles::whole(space, true, None).map_err(failed)?;
    let lowering =
        lower(space, &mut Host::new(Box::new(cells)), History::default()).map_err(failed)??;
    Ok((lowering.program.clone(), lowering.describe()))
}
