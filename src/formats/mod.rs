//! Grids to and from files. Nothing here knows a model, and cells stream wherever a format allows.

#[cfg(feature = "formats")]
pub(crate) mod atomic;
pub(crate) mod deflate;
#[cfg(feature = "formats")]
pub(crate) mod events;
#[cfg(feature = "formats")]
pub(crate) mod export;
#[cfg(feature = "formats")]
pub(crate) mod gis;
#[cfg(feature = "formats")]
pub(crate) mod heightmap;
#[cfg(feature = "formats")]
pub(crate) mod npy;
pub(crate) mod pattern;
#[cfg(feature = "formats")]
mod photo;
#[cfg(feature = "formats")]
pub(crate) mod png;
#[cfg(feature = "formats")]
pub(crate) mod records;
#[cfg(feature = "formats")]
pub(crate) mod sheet;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use crate::{Error, Result};

/// Takes rows of numbers from the top, each with its index.
#[cfg(feature = "formats")]
pub(crate) type Rows<'a> = dyn FnMut(usize, &[f64]) -> Result<()> + 'a;

pub(crate) fn open(path: &Path) -> Result<BufReader<File>> {
    let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
    Ok(BufReader::with_capacity(1 << 16, file))
}

/// The size of a file in bytes.
#[cfg(feature = "formats")]
pub(crate) fn length(path: &Path) -> Result<u64> {
    match std::fs::metadata(path).map_err(|cause| Error::reading(path, cause))? {
        file if file.is_file() => Ok(file.len()),
        _ => Err(Error::file(path, "it is not an ordinary file")),
    }
}

/// A whole file, if there is memory for `growth` times its size.
#[cfg(feature = "formats")]
fn read(path: &Path, growth: u64) -> Result<Vec<u8>> {
    let bytes = length(path)?.saturating_mul(growth);
    crate::grid::ensure_memory(bytes, &format!("reading {}", path.display()))?;
    std::fs::read(path).map_err(|cause| Error::reading(path, cause))
}

/// As [`read`], without a byte-order mark.
#[cfg(feature = "formats")]
pub(crate) fn read_text(path: &Path, growth: u64) -> Result<String> {
    let bytes = read(path, growth)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
