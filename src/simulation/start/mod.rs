//! Turns start values into packed bands, checking each value and centering the whole.

mod canvas;
#[cfg(feature = "formats")]
mod file;
mod packer;
mod pattern;
mod resample;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use canvas::Canvas;
#[cfg(feature = "formats")]
pub(super) use file::{File, words};
pub(super) use packer::Course;
use packer::Loom;
#[cfg(feature = "mpi")]
pub(super) use packer::Packer;
use pattern::Seed;
use resample::Resampler;
pub use resample::Resampling;

use super::Setup;
use crate::engine::Engine;
use crate::grid::{Bands, Patch, Rect, Store};
use crate::program::{Field, Program, Type};
use crate::value::number_of;
use crate::{Error, Grid, Model, Result, Scalar, Size};

/// A field that the caller starts. Outside its bands it is at its default.
pub(crate) struct Supplied {
    pub field: usize,
    pub bands: Bands,
}

/// Writes the supplied fields, at their defaults under any mask, and marks them for `init`.
pub(super) fn supply(
    engine: &mut dyn Engine,
    program: &Program,
    supplied: &[Supplied],
) -> Result<Vec<bool>> {
    supply_to(program, supplied, |field, patch| engine.write(field, patch))
}

/// As [`supply`], to whatever takes patches.
pub(super) fn supply_to(
    program: &Program,
    supplied: &[Supplied],
    mut write: impl FnMut(usize, &Patch) -> Result<()>,
) -> Result<Vec<bool>> {
    let mut marks = vec![false; program.fields.len()];
    let is_mask = |it: &&Supplied| program.fields[it.field].name == super::map::MASK;
    let mask = supplied.iter().find(is_mask);
    for Supplied { field, bands } in supplied {
        marks[*field] = true;
        let declared = &program.fields[*field];
        for band in bands.iter() {
            let mut band = band?;
            if let Some(mask) = mask.filter(|mask| mask.field != *field) {
                let mask = mask.bands.read(band.rect, 1, 0)?;
                stamp(Arc::make_mut(&mut band), &mask, declared);
            }
            // A start that came in columns may have far thicker bands than an engine expects.
            match band.rect.cells() > 2 * Rect::BAND as u64 && band.rect.rows() > 1 {
                true => (band.rect.bands(Rect::BAND))
                    .try_for_each(|rect| write(*field, &band.crop(rect)))?,
                false => write(*field, &band)?,
            }
        }
    }
    Ok(marks)
}

/// Gives a field's default to the cells of a patch that are set in a mask of the same box.
pub(super) fn stamp(patch: &mut Patch, mask: &Patch, field: &Field) {
    let code = field.encode(field.default);
    for row in 0..patch.rect.rows() {
        mask.unlike(0, row)
            .for_each(|(x, _)| patch.set(x, row, code));
    }
}

/// Takes a start's lines, each with the position of its first cell.
type Lines<'a> = dyn FnMut([usize; 3], &[f64]) -> Result<()> + 'a;

/// A [`Grid`] of any type.
pub(super) trait Values: Send + Sync {
    fn size(&self) -> Size;
    fn lines(&self, visit: &mut Lines) -> Result<()>;
}

impl<T: Scalar> Values for Grid<T> {
    fn size(&self) -> Size {
        self.size()
    }

    fn lines(&self, visit: &mut Lines) -> Result<()> {
        let ([width, height, _], mut numbers) = (self.size().extent(), Vec::new());
        for (row, values) in self.values().chunks(width).enumerate() {
            numbers.clear();
            numbers.extend(values.iter().map(|value| value.to_number()));
            visit([0, row % height, row / height], &numbers)?;
        }
        Ok(())
    }
}

pub(super) fn pack<T: Scalar>(values: &Grid<T>, field: &Field, rect: Rect) -> Result<Bands> {
    let dimensions = values.size().sides().len();
    let mut loom = Loom::new(
        field,
        rect,
        Course::ROWS,
        dimensions,
        None,
        &Store::default(),
    )?;
    for (row, values) in values.values().chunks(rect.extent[0]).enumerate() {
        let start = [0, row % rect.extent[1], row / rect.extent[1]];
        loom.line(start, values.iter().map(|value| value.to_number()))?;
    }
    loom.finish()
}

/// Where a field's start comes from.
#[derive(Clone)]
pub(super) enum Source {
    Values(Arc<dyn Values>),
    #[cfg(feature = "formats")]
    File(PathBuf),
}

/// A start whose size is known.
pub(super) struct Opened<'a> {
    pub path: Option<PathBuf>,
    pub size: Size,
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    Values(&'a dyn Values),
    Pattern(Box<Seed<'a>>),
    #[cfg(feature = "formats")]
    File(Box<File>),
}

impl Source {
    /// Opens the start of a field.
    #[cfg_attr(not(feature = "formats"), allow(unused_variables))]
    pub fn open(&self, program: &Program, field: usize) -> Result<Opened<'_>> {
        let opened = match self {
            Self::Values(values) => Opened {
                path: None,
                size: values.size(),
                content: Content::Values(&**values),
            },
            #[cfg(feature = "formats")]
            Self::File(path) => File::open(path, program, &words(&program.fields[field].ty))?,
        };
        opened.suiting(program)
    }
}

/// The least size that holds every start, if there is any.
pub(super) fn common_size(opened: &[(usize, Opened)]) -> Option<Size> {
    let sizes = opened.iter().map(|(_, opened)| opened.size);
    sizes.reduce(|a, b| {
        let sides = a.sides().iter().zip(b.sides()).map(|(a, b)| *a.max(b));
        Size::from_sides(&sides.collect::<Vec<_>>()).unwrap_or(a)
    })
}

impl<'a> Opened<'a> {
    /// The pattern that a model was opened from.
    pub fn of_model(model: &'a Model) -> Option<Self> {
        let golly = model.golly()?;
        let ((path, pattern), home) = (golly.start.as_ref()?, golly.bounds.map(|it| it.sides));
        let (size, pattern) = (pattern.extent().into(), Cow::Borrowed(pattern));
        Some(Self {
            path: Some(path.clone()),
            size,
            content: Content::Pattern(Seed { pattern, home }.into()),
        })
    }

    /// For a pattern, the place in the grid of Golly's origin.
    pub fn zero(&self, setup: &Setup) -> Option<Result<[i64; 3]>> {
        match &self.content {
            Content::Pattern(seed) => Some(seed.zero(setup, self.path.as_deref())),
            _ => None,
        }
    }

    /// Itself, if it has cells along as many axes as the model.
    pub fn suiting(self, program: &Program) -> Result<Self> {
        let (size, dimensions) = (self.size, program.domain.size.sides().len());
        let problem = match size.sides().len() {
            given if given != dimensions => {
                format!("the start is {given}-D ({size}), but the model is {dimensions}-D")
            }
            _ if size.cells() == 0 => "the start is empty".into(),
            _ => return Ok(self),
        };
        Err(blame(self.path.as_deref(), problem))
    }

    /// Whether it can be resampled, which a pattern never is.
    pub fn stretches(&self) -> bool {
        !matches!(self.content, Content::Pattern(..))
    }

    /// Marks its nodata cells in `outside`, and adds to `notes` whatever was assumed about it.
    pub fn pack(
        self,
        setup: &Setup,
        index: usize,
        resampling: Option<Resampling>,
        outside: &mut Canvas,
        store: &Store,
        notes: &mut Vec<String>,
    ) -> Result<Bands> {
        let (grid, path) = (setup.domain.size, self.path.as_deref());
        #[cfg_attr(not(feature = "formats"), allow(unused_mut))]
        let mut note = |text: String| notes.push(blame(path, text).to_string());
        let (field, dimensions) = (&setup.program.fields[index], grid.sides().len());
        if let Content::Pattern(seed) = self.content {
            return seed.pack(setup, field, path, store, note);
        }
        let resampling = resampling.filter(|_| self.size != grid);
        let rect = match resampling {
            Some(_) if dimensions == 3 => {
                return Err(blame(path, "a 3-D start cannot be resampled".into()));
            }
            Some(_) => Rect::whole(grid),
            None => self.place(setup)?,
        };
        let (course, has_nodata) = match &self.content {
            Content::Values(_) | Content::Pattern(_) => (Course::ROWS, false),
            #[cfg(feature = "formats")]
            Content::File(file) => (file.course(), file.has_nodata()),
        };
        let mut loom = Loom::new(field, rect, course, dimensions, path, store)?;
        let axis = course.along;

        let default = number_of(&field.ty, field.default);
        let mut keep = |start: [usize; 3], line: &[f64]| {
            // A double has a NaN of its own.
            if !has_nodata || field.ty == Type::Double {
                return loom.line(start, line.iter().copied());
            }
            let mut at = [0, 1].map(|axis| rect.origin[axis] as usize + start[axis]);
            for run in line.chunk_by(|a, b| a.is_nan() == b.is_nan()) {
                match (run[0].is_nan(), axis) {
                    (false, _) => {}
                    (true, 0) => outside.fill(at[1], at[0]..at[0] + run.len(), 1)?,
                    (true, _) => (at[1]..at[1] + run.len())
                        .try_for_each(|y| outside.fill(y, at[0]..at[0] + 1, 1))?,
                }
                at[axis] += run.len();
            }
            let numbers = line.iter().map(|&x| if x.is_nan() { default } else { x });
            loom.line(start, numbers)
        };
        let sides = |size: Size| [size.extent()[axis], size.extent()[usize::from(axis == 0)]];
        let resampler =
            resampling.map(|it| Resampler::new(it, &field.ty, sides(self.size), sides(grid)));
        let mut resampler = resampler.transpose()?;
        let mut visit = |start, line: &[f64]| match &mut resampler {
            None => keep(start, line),
            Some(resampler) => resampler.push(line, |at, line| {
                keep(if axis == 0 { [0, at, 0] } else { [at, 0, 0] }, line)
            }),
        };
        match self.content {
            Content::Values(values) => values.lines(&mut visit)?,
            Content::Pattern(..) => {}
            #[cfg(feature = "formats")]
            Content::File(file) => file.lines(setup, index, &mut visit, &mut note)?,
        }
        loom.finish()
    }

    /// Where in the grid the start goes.
    pub fn place(&self, setup: &Setup) -> Result<Rect> {
        let (size, grid) = (setup.domain.size, setup.domain.size.extent());
        let extent = self.size.extent();
        if (0..3).any(|axis| extent[axis] > grid[axis]) {
            let fix = match size.sides().len() < 3 {
                true => "; --resample shrinks it to fit",
                false => "",
            };
            let problem = format!(
                "the start is {}, larger than the {size} grid{fix}",
                self.size
            );
            return Err(blame(self.path.as_deref(), problem));
        }
        let origin = [0, 1, 2].map(|axis| ((grid[axis] - extent[axis]) / 2) as i64);
        Ok(Rect { origin, extent })
    }
}

pub(super) fn blame(path: Option<&Path>, problem: String) -> Error {
    match path {
        Some(path) => Error::file(path, problem),
        None => Error::Argument(problem),
    }
}
