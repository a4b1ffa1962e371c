//! Sizes, boundaries and cells in host memory.

mod bands;
mod domain;
mod memory;
mod patch;
mod surface;
mod values;
mod zones;

pub(crate) use bands::{Bands, Store};
#[cfg(feature = "mpi")]
pub(crate) use bands::{Depot, Receipt};
pub(crate) use domain::Domain;
pub use domain::{Boundary, Size};
pub(crate) use memory::ensure_memory;
pub(crate) use memory::format_bytes;
pub(crate) use patch::{Patch, Rect, high_word};
pub use surface::Surface;
pub(crate) use surface::{Form, Seams};
pub use values::{Grid, Scalar};
pub(crate) use zones::{Zones, join_rows};
