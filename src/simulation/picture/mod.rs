//! Draws cells. A drawing gives its pixels a row at a time, so a file need never hold them all.

mod formula;
mod gather;
mod hex;
mod paint;
mod shrink;
mod solid;

use std::fmt;

pub(super) use paint::{Coloring, Painter};
#[cfg(feature = "formats")]
pub(super) use {formula::Computed, paint::legend};

use super::scene::{Scene, Sheet, Sink};
use crate::grid::{Domain, Rect, ensure_memory};
use crate::{Boundary, Error, Result, Size};

/// The most pixels in a picture, unless it has just one for each cell.
const MAX_PIXELS: f64 = (1u64 << 32) as f64;

/// An axis of the grid: x grows to the right, y downward, and z away from the viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// Along the width.
    X,
    /// Along the height.
    Y,
    /// Along the depth.
    Z,
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["x", "y", "z"][*self as usize])
    }
}

impl std::str::FromStr for Axis {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        let index = crate::error::find_name("axis", &text.to_lowercase(), ["x", "y", "z"])?;
        Ok([Self::X, Self::Y, Self::Z][index])
    }
}

/// How to draw a grid.
///
/// By default a square cell is one pixel, while hexagons and the shaded view of a 3-D grid are
/// sized to make a picture about 1,000 pixels wide.
///
/// ```
/// # use cellmill::{Model, Simulation, View};
/// let mut sim = Simulation::builder(&Model::builtin("life")?).size([40, 30]).build()?;
/// assert_eq!(sim.picture_with(View::default().scale(4))?.width(), 160);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct View {
    scale: Option<u32>,
    pub(super) shrink: Option<u32>,
    pub(super) slice: Option<(Axis, usize)>,
    pub(super) region: Option<([i64; 3], Size)>,
}

impl View {
    /// Makes each cell this many pixels wide.
    pub fn scale(mut self, pixels: u32) -> Self {
        (self.scale, self.shrink) = (Some(pixels), None);
        self
    }

    /// Makes each pixel the mean of a square this many cells wide.
    pub fn shrink(mut self, cells: u32) -> Self {
        (self.scale, self.shrink) = (Some(1), Some(cells));
        self
    }

    /// Draws only the cells of a 3-D grid that have this coordinate, as a flat picture.
    pub fn slice(mut self, axis: Axis, at: usize) -> Self {
        self.slice = Some((axis, at));
        self
    }

    /// In a world with no edge, takes the box of this size whose top left cell is at `origin`, and
    /// not that of the live cells. It holds for every kind of file.
    pub fn region(mut self, origin: impl AsRef<[i64]>, size: impl Into<Size>) -> Self {
        let at = |axis: usize| origin.as_ref().get(axis).copied().unwrap_or(0);
        self.region = Some(([0, 1, 2].map(at), size.into()));
        self
    }
}

/// Pixels in memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: u32,
    height: u32,
    rgba: Vec<u8>,
}

impl Picture {
    pub(super) fn draw(scene: &mut Scene, view: View) -> Result<Self> {
        scene.ensure_whole()?;
        let drawing = Drawing::new(scene.domain, scene.program.hex, view)?;
        let [width, height] = drawing.pixels;
        let bytes = u64::from(width) * u64::from(height) * 4;
        ensure_memory(bytes, &format!("a picture of {width}x{height} pixels"))?;
        let mut rgba = Vec::with_capacity(bytes as usize);
        let coloring = Coloring::of(scene.program);
        let range = match coloring {
            Coloring::Ramp(field, _) => scene.range(field, Rect::whole(scene.domain.size))?,
            _ => None,
        };
        let painter = Painter::new(
            scene,
            &coloring,
            range.unwrap_or_default(),
            drawing.is_solid(),
        );
        drawing.rows(|rect| painter.paint(scene, rect), &mut |row| {
            rgba.extend(
                row.iter()
                    .flat_map(|color| color.rotate_left(8).to_be_bytes()),
            );
            Ok(())
        })?;
        Ok(Self {
            width,
            height,
            rgba,
        })
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Red, green, blue and alpha for each pixel, row by row from the top; sRGB, not premultiplied.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// The bytes of [`Self::rgba`], with no copy.
    pub fn into_rgba(self) -> Vec<u8> {
        self.rgba
    }

    /// Writes a `.png` file, whole or not at all.
    #[cfg(feature = "formats")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        use crate::formats::png;
        let path = path.as_ref();
        if !path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("png"))
        {
            return Err(Error::file(path, "a picture is saved as .png"));
        }
        let size = [self.width, self.height];
        png::write(path, size, &png::Pixels::Colors, |sink| self.rows(sink))
    }

    /// The bytes of that file.
    #[cfg(feature = "formats")]
    pub fn to_png(&self) -> Result<Vec<u8>> {
        use crate::formats::png::{Pixels, encode};
        let (mut bytes, size) = (Vec::new(), [self.width, self.height]);
        let name = "a PNG in memory".as_ref();
        encode(&mut bytes, name, size, &Pixels::Colors, |sink| {
            self.rows(sink)
        })?;
        Ok(bytes)
    }

    #[cfg(feature = "formats")]
    fn rows(&self, sink: &mut dyn FnMut(&[u32]) -> Result<()>) -> Result<()> {
        (self.rgba.chunks(self.width as usize * 4)).try_for_each(|row| {
            let pixels = row.as_chunks().0.iter();
            let colors = pixels.map(|&pixel| u32::from_be_bytes(pixel).rotate_right(8));
            sink(&colors.collect::<Vec<_>>())
        })
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}x{})", self.width, self.height)
    }
}

/// A view of a grid that is known to be possible.
pub(super) struct Drawing {
    style: Style,
    /// The pixels as drawn, and how many of them make a side of one in the picture.
    drawn: [usize; 2],
    shrink: usize,
    pub pixels: [u32; 2],
}

enum Style {
    Squares(Sheet, usize),
    Hexagons(Sheet, hex::Lattice),
    Solid(solid::Camera),
}

impl Drawing {
    pub fn new(domain: Domain, hex: bool, view: View) -> Result<Self> {
        if view.scale == Some(0) || view.shrink == Some(0) {
            return Err(Error::Argument("a picture's scale is at least 1".into()));
        }
        let scale = view.scale.map(f64::from);
        let (style, pixels) = match Sheet::new(domain, view)? {
            Some(sheet) if hex => {
                let wraps = domain.boundary == Boundary::Wrap;
                let lattice = hex::Lattice::new(sheet.extent(), wraps, scale);
                (Style::Hexagons(sheet, lattice), lattice.pixels())
            }
            Some(sheet) => {
                let scale = scale.unwrap_or(1.0);
                let pixels = sheet.extent().map(|side| side as f64 * scale);
                (Style::Squares(sheet, scale as usize), pixels)
            }
            None => {
                let camera = solid::Camera::new(domain.size.extent(), scale);
                (Style::Solid(camera), camera.pixels())
            }
        };
        let [width, height] = pixels;
        let what = format!("a picture of {width}x{height} pixels");
        let most = MAX_PIXELS.max(domain.size.cells() as f64);
        if width * height > most || width.max(height) > f64::from(i32::MAX) {
            let problem = format!("{what} is too large; use a smaller scale");
            return Err(Error::TooLarge(problem));
        }
        let held = match &style {
            Style::Solid(camera) => camera.bytes(),
            _ => 32.0 * width,
        };
        ensure_memory(held as u64, &what)?;
        let (drawn, shrink) = (
            pixels.map(|side| side as usize),
            view.shrink.unwrap_or(1) as usize,
        );
        let pixels = drawn.map(|side| side.div_ceil(shrink) as u32);
        Ok(Self {
            style,
            drawn,
            shrink,
            pixels,
        })
    }

    pub fn is_solid(&self) -> bool {
        matches!(self.style, Style::Solid(_))
    }

    /// Whether each pixel is a copy of a cell's word, which may then be an index.
    #[cfg(feature = "formats")]
    pub fn copies_cells(&self) -> bool {
        matches!(self.style, Style::Squares(..)) && self.shrink == 1
    }

    /// Gives `sink` the rows of pixels, for cells with the colors that `colors` gives.
    pub fn rows(
        &self,
        colors: impl FnMut(Rect) -> Result<Vec<u32>>,
        sink: &mut Sink,
    ) -> Result<()> {
        match self.shrink {
            1 => self.draw(colors, sink),
            by => shrink::shrink(by, self.drawn, |rows| self.draw(colors, rows), sink),
        }
    }

    fn draw(&self, colors: impl FnMut(Rect) -> Result<Vec<u32>>, sink: &mut Sink) -> Result<()> {
        match &self.style {
            Style::Squares(sheet, 1) => sheet.rows(colors, sink),
            Style::Squares(sheet, scale) => sheet.rows(colors, &mut |row| {
                let wide = row
                    .iter()
                    .flat_map(|&color| std::iter::repeat_n(color, *scale));
                let wide: Vec<_> = wide.collect();
                (0..*scale).try_for_each(|_| sink(&wide))
            }),
            Style::Hexagons(sheet, lattice) => lattice.draw(|rows| sheet.rows(colors, rows), sink),
            Style::Solid(camera) => camera.draw(colors, sink),
        }
    }
}
