//! What GIS programs exchange: rasters that know their place on the Earth, and shapes.
//!
//! Whatever a file's own order, rows come from the north and run eastward, with NaN for nodata.

pub(crate) mod ascii;
mod crs;
mod keys;
pub(crate) mod shapes;
pub(crate) mod tiff;

use std::path::Path;

pub(crate) use crs::{Crs, Unit};

/// Where a grid lies, with its rows along the x axis of its coordinate system.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Place {
    /// The outer corner of the top left cell: west, then north.
    pub corner: [f64; 2],
    /// The width and height of a cell, both positive.
    pub cell: [f64; 2],
    pub crs: Option<Crs>,
}

impl Place {
    /// The west, south, east and north edges of a grid with these sides.
    pub fn edges(&self, [width, height]: [usize; 2]) -> [f64; 4] {
        let [west, north] = self.corner;
        let east = west + self.cell[0] * width as f64;
        [west, north - self.cell[1] * height as f64, east, north]
    }

    /// A point's column and row, with their fractions.
    pub fn locate(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        // Spelled as an inverse transform, so that a point on a cell's edge falls as in GDAL.
        let ([west, north], [width, height]) = (self.corner, self.cell);
        [
            -west / width + x * (1.0 / width),
            north / height - y * (1.0 / height),
        ]
    }
}

/// What a raster says before its cells.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub extent: [usize; 2],
    pub place: Option<Place>,
    pub nodata: Option<f64>,
}

/// A path as one word of a shell command that a message suggests.
pub(crate) fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    match text.chars().all(is_plain) {
        true => text,
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// The text of a small file beside a raster, with the first of these extensions that there is.
fn beside(path: &Path, extensions: &[&str]) -> crate::Result<Option<String>> {
    let spellings = extensions.iter();
    let spellings = spellings.flat_map(|it| [it.to_string(), it.to_uppercase()]);
    let mut paths = spellings.map(|extension| path.with_extension(extension));
    let found = paths.find(|path| path.is_file());
    found.map(|path| super::read_text(&path, 16)).transpose()
}
