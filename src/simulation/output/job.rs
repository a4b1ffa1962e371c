//! An output that is known to be possible for a grid: what it holds, and what it needs of the cells.

use std::path::Path;

use super::land::Land;
use super::{Derived, Format, Output, data, pattern, raster};
use crate::formats::atomic::AtomicFile;
use crate::formats::export::MeshFormat;
use crate::formats::heightmap::{Encoding, Sidecar};
use crate::grid::{Rect, ensure_memory};
use crate::program::Type;
use crate::simulation::picture::{Coloring, Drawing};
use crate::simulation::scene::{Scene, Sheet};
use crate::simulation::setup::field_index;
use crate::{Boundary, Error, Result};

pub(super) struct Job {
    pub output: Output,
    pub format: Format,
    pub field: usize,
    pub content: Content,
    pub coloring: Option<Coloring>,
    /// Whether the first row and column come again at the end.
    pub repeats: bool,
    /// The cells that it looks at.
    pub rect: Rect,
    /// Whether it depends on a range that only the cells can tell.
    pub needs_range: bool,
    /// The range that the user or the field's type gives.
    pub known_range: Option<[f64; 2]>,
}

pub(super) enum Content {
    Picture(Drawing),
    Hillshade(Drawing),
    Normals,
    /// The fields that are its weights; with none, it follows the heights.
    Splat(Vec<usize>),
    /// A PNG of values, with no sidecar.
    Levels(Sheet),
    Heightmap(Sheet, Encoding),
    Relief(MeshFormat),
    /// Around the cells with this value, or else around all but zeros.
    Surface(MeshFormat, Option<f64>),
    Array,
    Pattern(pattern::Kind),
    Raster,
}

impl Job {
    pub fn new(format: Format, output: Output, scene: &Scene) -> Result<Self> {
        check_numbers(&output)?;
        let field = match &output.field {
            Some(name) => field_index(scene.program, Some(name))?,
            None => scene.program.main_field(),
        };
        let declared = &scene.program.fields[field];
        if !matches!(format, Format::Pattern(_)) || scene.boxes(field).is_none() {
            scene
                .ensure_whole()
                .map_err(|problem| Error::file(&output.path, problem))?;
        }
        let content = content(format, &output, field, scene)?;
        let coloring = coloring(&content, &output, field, scene)?;
        let (low, high) = declared.ty.bounds();
        let is_ramp = matches!(coloring, Some(Coloring::Ramp(..)));
        let bounds = (declared.bits() <= 8).then_some([low.into(), high.into()]);
        let known_range = output.range.or(bounds);
        let guesses_width = Land::cell_size(&output, scene).is_none();
        let has_range = match &content {
            Content::Levels(_) => true,
            Content::Heightmap(_, Encoding::Exr) => {
                output.target.is_some() || scene.mask().is_some()
            }
            Content::Heightmap(..) => true,
            Content::Splat(fields) => fields.is_empty(),
            Content::Hillshade(_) | Content::Normals | Content::Relief(_) => {
                is_ramp || guesses_width
            }
            _ => is_ramp,
        };
        let sheet = match &content {
            Content::Levels(sheet) | Content::Heightmap(sheet, _) => Some(*sheet),
            Content::Picture(_) => Sheet::new(scene.domain, output.view)?,
            _ => None,
        };
        let mut job = Self {
            rect: sheet.map_or(Rect::whole(scene.domain.size), |sheet| sheet.rect),
            needs_range: has_range && known_range.is_none(),
            repeats: false,
            output,
            format,
            field,
            content,
            coloring,
            known_range,
        };
        job.fit(scene)?;
        job.check_size()?;
        Ok(job)
    }

    /// Holds the size to what the target takes.
    fn fit(&mut self, scene: &Scene) -> Result<()> {
        let wraps = scene.domain.boundary == Boundary::Wrap;
        self.repeats = match (&self.content, self.output.target) {
            (Content::Relief(_), _) => wraps,
            (
                Content::Levels(_) | Content::Heightmap(..) | Content::Normals | Content::Splat(_),
                Some(target),
            ) => (target.fit(self.size(), wraps))
                .map_err(|why| Error::file(&self.output.path, why))?,
            _ => false,
        };
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let ([width, height], path) = (self.size(), &self.output.path);
        let longest = self.format.longest_side() as usize;
        if self.format.is_image() && width.max(height) > longest {
            let problem =
                format!("this format has up to {longest} pixels a side, not {width}x{height}");
            return Err(Error::file(path, problem));
        }
        if let Content::Relief(format) = self.content {
            let [across, down] = self.lines().map(|lines| lines.len() as u64);
            format.check(across * down)?;
        }
        let [across, down, _] = self.rect.extent.map(|side| side as u64);
        let cells = match self.content {
            Content::Hillshade(_) | Content::Normals | Content::Splat(_) => 64 * across,
            Content::Relief(_) | Content::Heightmap(_, Encoding::Exr) => 512 * across,
            Content::Surface(..) => 16 * across * down,
            _ => 0,
        };
        let pixels = match self.format {
            Format::Still(_) | Format::Moving(_) => 12 * width.saturating_mul(height) as u64,
            _ => 0,
        };
        ensure_memory(cells + pixels, &path.display().to_string())
    }

    /// The width and height of what is written, in pixels or heights.
    pub fn size(&self) -> [usize; 2] {
        let extent = match &self.content {
            Content::Picture(it) | Content::Hillshade(it) => it.pixels.map(|side| side as usize),
            Content::Levels(sheet) | Content::Heightmap(sheet, _) => sheet.extent(),
            _ => [self.rect.extent[0], self.rect.extent[1]],
        };
        extent.map(|side| side + usize::from(self.repeats))
    }

    /// The rows that it is made from, in small bands, with any that is repeated.
    pub fn bands(&self) -> impl Iterator<Item = Rect> + use<> {
        let again = self.repeats.then(|| self.rect.with(1, 0..1));
        self.rect.bands(Rect::BAND / 4).chain(again)
    }

    /// Fails if a file of this output could not be made under this name.
    pub fn check_place(&self, path: &Path) -> Result<()> {
        if self.has_sidecar() {
            AtomicFile::check(path)?;
            return AtomicFile::check(&Sidecar::path(path));
        }
        match self.layer_paths(path) {
            Some(paths) => paths.iter().try_for_each(|path| AtomicFile::check(path)),
            None => AtomicFile::check(path),
        }
    }

    /// The fields that it reads for anything but colors, any mask included.
    pub fn fields(&self, scene: &Scene) -> Vec<usize> {
        let own = match &self.content {
            Content::Picture(_) => Vec::new(),
            Content::Splat(fields) if !fields.is_empty() => fields.clone(),
            _ => vec![self.field],
        };
        own.into_iter().chain(scene.mask()).collect()
    }

    /// The range for these cells alone. It is the whole grid's, so that slices can be compared.
    pub fn range(&self, scene: &mut Scene) -> Result<Option<[f64; 2]>> {
        match self.needs_range {
            true => scene.range(self.field, Rect::whole(scene.domain.size)),
            false => Ok(self.known_range),
        }
    }

    pub fn write(&self, scene: &mut Scene, range: [f64; 2], path: &Path) -> Result<()> {
        match &self.content {
            Content::Picture(_) | Content::Hillshade(_) | Content::Normals => {
                self.write_image(scene, range, path)
            }
            Content::Splat(fields) => self.write_splat(scene, fields, range, path),
            Content::Levels(sheet) => self.write_levels(scene, *sheet, range, path),
            Content::Heightmap(sheet, encoding) => {
                self.write_heightmap(scene, *sheet, *encoding, range, path)
            }
            Content::Relief(format) => format.save(path, |sink| self.relief(scene, range, sink)),
            Content::Surface(format, solid) => {
                let mesh = self.surface(scene, *format, *solid, range)?;
                format.save(path, |sink| sink(&mesh))
            }
            Content::Array => data::write_array(scene, self.field, path),
            Content::Pattern(kind) => pattern::write(scene, self.field, *kind, path),
            Content::Raster => raster::write(scene, self.field, path),
        }
    }
}

fn check_numbers(output: &Output) -> Result<()> {
    let fps = output.fps;
    let problem = match (output.range, output.cell_width) {
        (Some([low, high]), _) if !(low < high && (high - low).is_finite()) => {
            format!("a range runs from one number to a greater, and not {low}..{high}")
        }
        (_, Some(width)) if !(1e-12..=1e12).contains(&width) => {
            format!("a cell's width is above 0 and up to 10^12, and not {width}")
        }
        _ if !(0.01..=1000.0).contains(&fps) => {
            format!("an animation has from 0.01 to 1000 frames a second, and not {fps}")
        }
        _ => return Ok(()),
    };
    Err(Error::Argument(problem))
}

fn content(format: Format, output: &Output, field: usize, scene: &Scene) -> Result<Content> {
    let refuse = |problem: &str| Err(Error::file(&output.path, problem));
    let (declared, size) = (&scene.program.fields[field], scene.domain.size);
    let axes = size.sides().len();
    let is_land = axes == 2 && size.sides().iter().all(|&side| side > 1);
    // Lighting such colors again would blacken one side of every hill.
    let mut colored = Coloring::Model.fields(scene.program).into_iter();
    let is_lit =
        scene.program.color.is_some() && colored.any(|it| scene.program.fields[it].name == "shade");
    let drawing = || Drawing::new(scene.domain, scene.program.hex, output.view);
    let sheet = || {
        let problem = "this format holds one slice of a 3-D field; name one, or use .npy";
        Sheet::new(scene.domain, output.view)?.ok_or_else(|| Error::file(&output.path, problem))
    };
    // Beside the heights, a target takes other fields as masks, in whatever format.
    let target = output
        .target
        .filter(|_| field == 0 || declared.name == "height");
    let heightmap = |encoding| match target.and_then(|it| it.refusal(encoding)) {
        Some(problem) => refuse(&problem),
        None => Ok(Content::Heightmap(sheet()?, encoding)),
    };
    Ok(match (&output.derived, format) {
        (Some(_), _) if !is_land => {
            return refuse(&format!(
                "this is made from a 2-D map of heights, and the grid is {size}"
            ));
        }
        (Some(Derived::Splat(names)), Format::Png) if names.len() <= 4 => {
            let fields = names.iter().map(|it| field_index(scene.program, Some(it)));
            Content::Splat(fields.collect::<Result<_>>()?)
        }
        (Some(Derived::Splat(_)), _) => {
            return refuse("a splat map is a .png of up to four layers");
        }
        (Some(_), _) if !format.is_image() => return refuse("this is an image; use .png"),
        (Some(Derived::Hillshade), _) if is_lit && output.colormap.is_none() => {
            Content::Picture(drawing()?)
        }
        (Some(Derived::Hillshade), _) => Content::Hillshade(drawing()?),
        (Some(Derived::Normals), _) => Content::Normals,
        (None, Format::Png) if output.field.is_some() && output.colormap.is_none() => {
            match target {
                Some(_) => heightmap(Encoding::Png)?,
                None => Content::Levels(sheet()?),
            }
        }
        (None, Format::Png | Format::Still(_) | Format::Moving(_)) => Content::Picture(drawing()?),
        (None, Format::Heights(encoding)) => heightmap(encoding)?,
        (None, Format::Mesh(format)) if axes == 3 => {
            let solid = output.solid.as_ref();
            let number = solid.map(|value| value.number(&declared.name, &declared.ty));
            Content::Surface(format, number.transpose()?)
        }
        (None, Format::Mesh(format)) if is_land => Content::Relief(format),
        (None, Format::Mesh(_)) => {
            return refuse(&format!("a {size} grid has no surface for a mesh"));
        }
        (None, Format::Npy) => Content::Array,
        (None, Format::Raster) => {
            raster::check(scene, field, &output.path)?;
            Content::Raster
        }
        (None, Format::Pattern(kind)) => {
            pattern::check(scene, field, &output.path)?;
            Content::Pattern(kind)
        }
    })
}

fn coloring(
    content: &Content,
    output: &Output,
    field: usize,
    scene: &Scene,
) -> Result<Option<Coloring>> {
    let program = scene.program;
    let named = |name: &str| Coloring::named(field, name).map(Some);
    let is_ranged_int =
        output.range.is_some() && matches!(program.fields[field].ty, Type::Int { .. });
    match (content, &output.colormap) {
        (Content::Picture(_), None) if output.field.is_some() && output.derived.is_none() => {
            named("gray")
        }
        (Content::Picture(_), None) if program.color.is_none() && is_ranged_int => named("viridis"),
        (Content::Picture(_), None) => Ok(Some(Coloring::of(program))),
        (
            Content::Picture(_) | Content::Hillshade(_) | Content::Relief(_) | Content::Surface(..),
            name,
        ) => {
            let own = program.color.as_ref().map(|_| Coloring::Model);
            name.as_deref().map_or(Ok(own), named)
        }
        _ => Ok(None),
    }
}
