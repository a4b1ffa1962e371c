//! Formats that are only written: images, animations and meshes.

mod animation;
mod mesh;

use std::io::{self, Cursor, Write};
use std::path::Path;

pub(crate) use animation::Animation;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat};
pub(crate) use mesh::{Mesh, MeshFormat, Pieces};

use super::atomic::AtomicFile;
use crate::{Error, Result};

/// Lower qualities smear the edges of cells.
const JPEG_QUALITY: u8 = 92;

/// A picture in memory.
pub(crate) struct Image {
    pub size: [u32; 2],
    /// Up to 256 colors. With them, a pixel is an index.
    pub palette: Option<Vec<u32>>,
    /// Row by row from the top. A color is `0xAARRGGBB`.
    pub pixels: Vec<u32>,
}

impl Image {
    fn colors(&self) -> impl Iterator<Item = u32> {
        let palette = self.palette.as_deref();
        let pixels = self.pixels.iter();
        pixels.map(move |&pixel| palette.map_or(pixel, |colors| colors[pixel as usize]))
    }

    fn rgba(&self) -> Vec<u8> {
        let pixels = self.colors().map(|it| it.rotate_left(8).to_be_bytes());
        pixels.collect::<Vec<_>>().into_flattened()
    }

    /// Writes a file in one of the `image` crate's formats.
    pub fn save(&self, path: &Path, format: ImageFormat) -> Result<()> {
        let has_alpha = !matches!(format, ImageFormat::Jpeg | ImageFormat::Pnm);
        let (bytes, color) = if has_alpha && self.colors().any(|it| it >> 24 < 255) {
            (self.rgba(), ExtendedColorType::Rgba8)
        } else {
            let pixels: Vec<_> = self.colors().map(on_black).collect();
            (pixels.into_flattened(), ExtendedColorType::Rgb8)
        };
        let ([width, height], mut out) = (self.size, Cursor::new(Vec::new()));
        let encoded = match format {
            ImageFormat::Jpeg => JpegEncoder::new_with_quality(&mut out, JPEG_QUALITY)
                .write_image(&bytes, width, height, color),
            // The crate would write the newer PAM form, which few programs read.
            ImageFormat::Pnm => write!(out, "P6\n{width} {height}\n255\n")
                .and_then(|()| out.write_all(&bytes))
                .map_err(Into::into),
            _ => image::write_buffer_with_format(&mut out, &bytes, width, height, color, format),
        };
        encoded.map_err(|cause| Error::writing(path, io::Error::other(cause)))?;
        AtomicFile::holding(path, |file| file.write_all(out.get_ref()))?.commit()
    }
}

/// Red, green and blue, for a format that has no alpha.
fn on_black(color: u32) -> [u8; 3] {
    let [alpha, red, green, blue] = color.to_be_bytes();
    [red, green, blue].map(|part| (u16::from(part) * u16::from(alpha) / 255) as u8)
}
