//! Whether one pair of textures can hold a grid, and if not, how to cut it.

use super::Device;
use super::atlas::{TEXEL_BYTES, TEXEL_WORDS};
use crate::grid::ensure_memory;
use crate::plan::Layout;
use crate::{Error, Result};

/// A kernel's counts of cells are 32 bits wide.
const MAX_CELLS: f64 = (1_u64 << 32) as f64;

/// The bytes of a texture that a software adapter takes, and the least that a GPU does.
const TEXTURE_BYTES: [u64; 2] = [1 << 29, 1 << 31];

/// No device has the memory for more parts than this.
const MAX_PARTS: f64 = 1024.0;

/// What is left of a limit for halos.
const SPARE: f64 = 1.125;

/// The axis to cut a grid across, and the number of parts, if it is too large to be whole.
pub(crate) fn overflow(device: &Device, layout: &Layout) -> Result<Option<(usize, usize)>> {
    let (limits, size) = (device.raw.limits(), layout.domain.size);
    let (side, layers) = (
        f64::from(limits.max_texture_dimension_2d),
        f64::from(limits.max_texture_array_layers),
    );
    let (texels, rows) = (
        layout.row_words().div_ceil(TEXEL_WORDS) as f64,
        layout.planes() as f64 * layout.rows() as f64,
    );
    let bytes = texels * rows * TEXEL_BYTES as f64;
    let most_bytes = match device.is_software() {
        true => TEXTURE_BYTES[0],
        false => TEXTURE_BYTES[1].max(limits.max_buffer_size),
    };
    let (wide, tall) = (texels / side, rows / (side * layers));
    let heavy = (bytes / most_bytes as f64).max(size.cells() as f64 / MAX_CELLS);
    if wide.max(tall).max(heavy) <= 1.0 {
        return Ok(None);
    }
    if device.info.device_type != wgpu::DeviceType::DiscreteGpu {
        ensure_memory((2.0 * bytes) as u64, &format!("a {size} grid"))?;
    }
    let [_, height, depth] = size.extent();
    let (axis, times) = match (if depth > height { 2 } else { 1 }, tall.max(heavy)) {
        _ if wide > 1.0 => (0, wide),
        (axis, times) if tall > 1.0 || size.extent()[axis] as f64 >= 256.0 * times => (axis, times),
        (_, times) => (0, times),
    };
    if wide.max(1.0) * tall.max(1.0) > MAX_PARTS || heavy > MAX_PARTS {
        let name = &device.info.name;
        return Err(Error::TooLarge(format!(
            "a {size} grid does not fit in the memory of {name}"
        )));
    }
    Ok(Some((axis, (SPARE * times).ceil() as usize)))
}
