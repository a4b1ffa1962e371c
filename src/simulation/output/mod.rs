//! Writes cells to files. What could fail is found by a check that touches no cell, so a long run
//! can know at its start that its end will be saved.

mod cdpp;
mod data;
mod events;
mod format;
mod frames;
mod heights;
mod images;
mod job;
mod land;
mod log;
mod mesh;
mod pattern;
mod raster;
mod rehearsal;
mod rule;
mod splat;
mod still;

use std::path::{Path, PathBuf};

pub use cdpp::{CdppFormat, CdppLog};
#[cfg(feature = "mpi")]
pub(super) use data::element;
pub use events::EventLog;
use format::Format;
pub use frames::Frames;
use job::Job;
pub use log::MeasureLog;
pub(super) use rule::rule_name;

use super::choice::{Wishes, choose};
use super::scene::{Live, Scene};
use super::{Builder, EngineKind, Simulation, SpaceTime, View};
use crate::formats::heightmap::Target;
use crate::{Result, Value};

/// A file to write, and what goes in it. Any path converts to one.
///
/// | extension | with no field | with a field |
/// |---|---|---|
/// | `.png` | a picture in the model's colors | the field's values, as levels of gray |
/// | `.jpg`, `.webp`, `.bmp`, `.tga`, `.qoi`, `.ppm` | the same picture | a gray picture of it |
/// | `.gif`, `.apng`, `.y4m` | the same picture, as one of the [`Frames`] | a gray picture of it |
/// | `.r16`, `.raw`, `.exr` | the first field, as a heightmap | that field |
/// | `.glb`, `.obj` | a mesh of the first field: its heights, or in 3-D its surface | that field |
/// | `.npy`, `.tif`, `.asc`, `.csv` | the first field | that field |
/// | `.rle`, `.mc`, and either with `.gz` | the first field, whose states must be from 0 to 255 | that field |
///
/// A setting that means nothing for a file is ignored.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// # use cellmill::{Model, Output, Simulation, Target};
/// # let mut sim = Simulation::builder(&Model::builtin("terrain")?).size([127, 127]).build()?;
/// let file = |name| Output::new(name).field("height").target(Target::Unreal);
/// sim.save(file("height.png"))?;
/// sim.save(file("normals.png").normals())?;
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Output {
    path: PathBuf,
    field: Option<String>,
    view: View,
    derived: Option<Derived>,
    colormap: Option<String>,
    range: Option<[f64; 2]>,
    target: Option<Target>,
    cell_width: Option<f64>,
    solid: Option<Value>,
    fps: f64,
    first_frame: u64,
}

/// An image that is worked out from heights.
#[derive(Clone, Debug)]
enum Derived {
    Hillshade,
    Normals,
    Splat(Vec<String>),
}

impl Output {
    /// A file whose extension picks its format.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            field: None,
            view: View::default(),
            derived: None,
            colormap: None,
            range: None,
            target: None,
            cell_width: None,
            solid: None,
            fps: 25.0,
            first_frame: 0,
        }
    }

    /// Writes this field's values.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.field = Some(name.into());
        self
    }

    /// How a picture shows the grid. A heightmap or a PNG of values takes the slice, but not the
    /// scale. A mesh of heights that is shrunk keeps one cell in so many.
    pub fn view(mut self, view: View) -> Self {
        self.view = view;
        self
    }

    /// Makes an image or a mesh show the field along one of the language's color maps, such as
    /// `viridis`, `magma` or `gray`.
    pub fn colormap(mut self, name: impl Into<String>) -> Self {
        self.colormap = Some(name.into());
        self
    }

    /// The values at the two ends of a color map, or of a file's levels. Others are clipped. By
    /// default they are the field's least and greatest.
    pub fn range(mut self, low: f64, high: f64) -> Self {
        self.range = Some([low, high]);
        self
    }

    /// Makes the image a picture of the field as hills, lit from the north-west. A model whose
    /// `color` reads a field named `shade` has lit itself, and keeps its colors.
    pub fn hillshade(mut self) -> Self {
        self.derived = Some(Derived::Hillshade);
        self
    }

    /// Makes the image a normal map of the field. Green is north, but for [`Target::Unreal`].
    pub fn normals(mut self) -> Self {
        self.derived = Some(Derived::Normals);
        self
    }

    /// Makes a `.png` a splat map of the field: the shares of grass, rock, sand and snow, by height
    /// and slope, in red, green, blue and alpha. [`Target::Unreal`] gets a gray file for each.
    pub fn splat(self) -> Self {
        self.splat_of::<&str>([])
    }

    /// As [`Self::splat`], but with up to four fields as the weights, each from 0 to 1.
    pub fn splat_of<S: Into<String>>(mut self, fields: impl IntoIterator<Item = S>) -> Self {
        self.derived = Some(Derived::Splat(fields.into_iter().map(Into::into).collect()));
        self
    }

    /// Suits heightmaps, normal maps and splat maps to a program.
    pub fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// The distance from one cell to the next, in the units of the heights.
    ///
    /// The default is what the start's rasters say; else the model's parameter `cell_width`; else
    /// its `map_width` over the grid's width; else the map is eight times as wide as its range of
    /// heights, and a 3-D cell is 1 wide.
    pub fn cell_width(mut self, width: f64) -> Self {
        self.cell_width = Some(width);
        self
    }

    /// Makes the mesh of a 3-D grid enclose the cells with this value, and not all but zeros.
    pub fn solid(mut self, value: impl Into<Value>) -> Self {
        self.solid = Some(value.into());
        self
    }

    /// An animation's frames a second, from 0.01 to 1,000. The default is 25.
    pub fn fps(mut self, fps: f64) -> Self {
        self.fps = fps;
        self
    }

    /// The number of the first of numbered [`Frames`]. The default is 0.
    pub fn first_frame(mut self, number: u64) -> Self {
        self.first_frame = number;
        self
    }

    /// The name of the frame that follows this many, if the name has a place for a number.
    fn frame_path(&self, earlier: u64) -> Option<PathBuf> {
        format::numbered(&self.path, self.first_frame.saturating_add(earlier))
    }

    /// Whether the name has a place for a frame's number, such as `%05d`.
    #[doc(hidden)]
    pub fn is_numbered(&self) -> bool {
        self.frame_path(0).is_some()
    }

    /// Whether the name is that of a `.gif`, `.apng` or `.y4m` file, and is not numbered.
    #[doc(hidden)]
    pub fn is_animation(&self) -> bool {
        matches!(Format::of(&self.path), Ok(Format::Moving(_))) && !self.is_numbered()
    }

    /// Whether it shows the cells in colors, and does not hold values or heights.
    #[doc(hidden)]
    pub fn is_picture(&self) -> bool {
        let holds_values = self.field.is_some() && self.colormap.is_none();
        match Format::of(&self.path) {
            Ok(Format::Png) if holds_values => false,
            format => self.derived.is_none() && format.is_ok_and(Format::is_image),
        }
    }

    fn check(self, scene: &Scene) -> Result<()> {
        let job = Job::new(Format::of(&self.path)?, self, scene)?;
        job.check_place(&job.output.path)
    }

    fn write(self, scene: &mut Scene) -> Result<()> {
        let job = Job::new(Format::of(&self.path)?, self, scene)?;
        let range = job.range(scene)?.unwrap_or_default();
        job.write(scene, range, &job.output.path)
    }
}

impl<P: AsRef<Path>> From<P> for Output {
    fn from(path: P) -> Self {
        Self::new(path.as_ref())
    }
}

impl Simulation {
    /// Writes the cells to a file, whole or not at all, and makes any folder that is missing.
    ///
    /// The cells stream through in bands, so this takes little memory for any size of grid. Only a picture
    /// other than a PNG, and the mesh of a 3-D surface, are held whole.
    pub fn save(&mut self, output: impl Into<Output>) -> Result<()> {
        self.note_unfinite()?;
        let output: Output = output.into();
        let window = self.window_of(output.view)?;
        output.write(&mut self.scene(window))
    }

    /// Fails if [`Self::save`] would, for the format, the field, the view or the place. It writes
    /// nothing.
    pub fn check_output(&mut self, output: impl Into<Output>) -> Result<()> {
        let output: Output = output.into();
        let window = self.window_of(output.view)?;
        output.check(&self.scene(window))
    }
}

impl Builder {
    /// Fails if [`Simulation::save`] would, in the world that this builds. It reads the starts but
    /// runs no levels, so it finds a mistake before a landscape has taken its time.
    pub fn check_output(&self, output: impl Into<Output>) -> Result<()> {
        let setup = self.prelude(&mut Vec::new())?.setup;
        let empty = Wishes {
            engine: EngineKind::Events,
            ..Wishes::default()
        };
        let mut engine = choose(&setup.program, setup.domain, &empty)?.engine;
        output
            .into()
            .check(&Scene::new(&setup, 0, Live(&mut *engine)))
    }
}

impl SpaceTime {
    /// Fails if [`Self::save`] would, once there are as many rows as were expected.
    pub fn check_output(&self, output: impl Into<Output>) -> Result<()> {
        output
            .into()
            .check(&self.scene_of(self.room.max(1) as usize))
    }

    /// Writes the rows to a file, as [`Simulation::save`] writes a 2-D grid.
    pub fn save(&self, output: impl Into<Output>) -> Result<()> {
        output.into().write(&mut self.scene()?)
    }
}
