//! Heightmaps as game engines and renderers take them.

mod openexr;
mod raw;
mod sidecar;
mod target;

pub(crate) use openexr::{Exr, write as write_exr};
pub(crate) use raw::{Raw, write as write_raw};
pub(crate) use sidecar::{Rows, Sidecar};
pub use target::Target;

/// A kind of file that holds heights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// 16-bit gray.
    Png,
    /// Little-endian `u16`, with no header.
    Raw,
    /// The heights themselves, as floats.
    Exr,
}
