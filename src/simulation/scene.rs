//! Cells as pictures and files see them: something to be read in bands, whoever holds it.

use std::sync::Arc;

use super::map::Map;
use super::plane::Plane;
use super::{Axis, Picture, Setup, Simulation, View};
use crate::engine::Engine;
use crate::grid::{Domain, Patch, Rect};
use crate::model::Golly;
use crate::program::{Formula, Inputs, Program};
use crate::{Boundary, Error, Result};

/// The most cells that are drawn or written whole, which takes some minutes.
const MOST_CELLS: u64 = 1 << 36;

/// Takes rows of pixels or of values, from the top.
pub(super) type Sink<'a> = dyn FnMut(&[u32]) -> Result<()> + 'a;

pub(super) struct Scene<'a> {
    pub program: &'a Arc<Program>,
    pub domain: Domain,
    pub inputs: Inputs<'a>,
    pub map: Option<&'a Map>,
    /// The sides of a CD++ space, in its own order.
    #[cfg_attr(not(feature = "formats"), allow(dead_code))]
    pub dim: Option<&'a [usize]>,
    #[cfg_attr(not(feature = "formats"), allow(dead_code))]
    pub golly: Option<&'a Golly>,
    /// In a world with no edge, the box of its engine that the scene is of.
    pub window: Option<(Plane, Rect)>,
    /// In a space-time diagram, the generation of each row; otherwise empty.
    pub row_generations: &'a [u64],
    pub cells: Box<dyn Cells + 'a>,
}

/// Whatever holds the cells of a scene.
pub(super) trait Cells {
    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch>;

    /// How many cells are best read at a time.
    fn band(&self) -> usize {
        Rect::BAND
    }

    /// As [`Engine::occupied`].
    #[cfg(feature = "formats")]
    fn occupied(&self) -> Option<crate::engine::Occupied> {
        None
    }

    /// What has them on several ranks, if anything does.
    #[cfg(feature = "mpi")]
    fn leader(&mut self) -> Option<&mut super::ranks::Leader> {
        None
    }

    /// The world's coordinates of its first cell, and how many of the world's lie between two of its.
    fn lattice(&self) -> ([i64; 3], i64) {
        ([0; 3], 1)
    }

    /// As [`Self::read`], in the world's coordinates.
    fn read_world(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        self.read(field, rect)
    }

    /// The values of the model's `color`, if they are best computed where the cells are.
    fn colors(&mut self, _: Inputs, _color: &Formula, _: Rect) -> Result<Option<Vec<u32>>> {
        Ok(None)
    }
}

/// The cells on an engine.
pub(super) struct Live<'a>(pub &'a mut dyn Engine);

impl Cells for Live<'_> {
    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        self.0.read(field, rect)
    }

    #[cfg(feature = "formats")]
    fn occupied(&self) -> Option<crate::engine::Occupied> {
        self.0.occupied()
    }

    #[cfg(feature = "mpi")]
    fn leader(&mut self) -> Option<&mut super::ranks::Leader> {
        super::ranks::leader(self.0)
    }

    fn colors(&mut self, inputs: Inputs, color: &Formula, rect: Rect) -> Result<Option<Vec<u32>>> {
        self.0.image(inputs, 0, color, rect)
    }
}

impl Simulation {
    /// Draws the cells in the model's colors.
    pub fn picture(&mut self) -> Result<Picture> {
        self.picture_with(View::default())
    }

    /// Draws the cells enlarged, or one slice of them.
    pub fn picture_with(&mut self, view: View) -> Result<Picture> {
        self.note_unfinite()?;
        let window = self.window_of(view)?;
        Picture::draw(&mut self.scene(window), view)
    }

    /// The box that a view asks for, if it does.
    pub(super) fn window_of(&self, view: View) -> Result<Option<Rect>> {
        let Some((origin, size)) = view.region else {
            return Ok(None);
        };
        if self.setup.plane.is_none() {
            let problem = "a region is drawn or written only of a world with no edge";
            return Err(Error::Argument(problem.into()));
        }
        self.rect_at(&origin[..size.sides().len()], size).map(Some)
    }

    /// The whole grid; or in a world with no edge this box, or else that of the live cells.
    pub(super) fn scene(&mut self, window: Option<Rect>) -> Scene<'_> {
        let (setup, generation) = (&self.setup, self.generation);
        if setup.plane.is_none() {
            return Scene::new(setup, generation, Live(&mut *self.chosen.engine));
        }
        let window = window.unwrap_or_else(|| self.window());
        let cells = Cropped(Live(&mut *self.chosen.engine), window);
        Scene::new(setup, generation, cells).through(setup, window)
    }
}

/// A box of some cells, as a grid of its own.
struct Cropped<C>(C, Rect);

impl<C: Cells> Cells for Cropped<C> {
    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        let mut patch = self.0.read(field, rect.moved(self.1.origin))?;
        patch.rect = rect;
        Ok(patch)
    }

    #[cfg(feature = "formats")]
    fn occupied(&self) -> Option<crate::engine::Occupied> {
        let (mut occupied, back) = (self.0.occupied()?, self.1.origin.map(|at| -at));
        let boxes = occupied.boxes.iter().filter_map(|it| it.within(self.1));
        occupied.boxes = boxes.map(|rect| rect.moved(back)).collect();
        Some(occupied)
    }
}

impl<'a> Scene<'a> {
    pub fn new(setup: &'a Setup, generation: u64, cells: impl Cells + 'a) -> Self {
        Self {
            program: &setup.program,
            domain: setup.domain,
            inputs: setup.inputs(generation),
            map: setup.map.as_deref(),
            dim: setup.cdpp.as_ref().map(|it| &it.space().dim[..]),
            golly: setup.golly.as_deref(),
            window: None,
            row_generations: &[],
            cells: Box::new(cells),
        }
    }

    /// In a world with no edge, says that its cells are those of this box.
    pub fn through(mut self, setup: &Setup, window: Rect) -> Self {
        if let Some(plane) = setup.plane {
            let (size, boundary) = (
                setup.domain.size.with_extent(window.extent),
                Boundary::Fixed,
            );
            (self.domain, self.window) = (Domain { size, boundary }, Some((plane, window)));
        }
        self
    }

    /// The engine's coordinates of the corner of its domain.
    pub fn corner(&self) -> [i64; 3] {
        self.window.map_or([0; 3], |(_, rect)| rect.origin)
    }

    /// The field that is true at nodata cells, if there are any.
    pub fn mask(&self) -> Option<usize> {
        self.map?.mask
    }

    #[cfg(feature = "formats")]
    pub fn bands(&self) -> impl Iterator<Item = Rect> + use<> {
        Rect::whole(self.domain.size).bands(Rect::BAND)
    }

    /// Whether visiting every cell would take too long, as it may in a sparse world.
    pub fn is_vast(&self) -> bool {
        self.domain.size.cells() > MOST_CELLS
    }

    /// Fails if the grid is too vast to be drawn or written whole.
    pub fn ensure_whole(&self) -> Result<()> {
        match self.is_vast() {
            false => Ok(()),
            true => Err(Error::TooLarge(format!(
                "a {} grid is too large to draw or write whole: the limit is 2^{} cells. An .rle \
                 or .mc file can hold the live cells, and {}",
                self.domain.size,
                MOST_CELLS.ilog2(),
                match self.window {
                    Some(_) => "--region picks a part",
                    None => "a program can read a region",
                },
            ))),
        }
    }

    /// Boxes outside which a field's code is zero, in the order of rows, if any are known.
    #[cfg(feature = "formats")]
    pub fn boxes(&self, field: usize) -> Option<Vec<Rect>> {
        let occupied = self.cells.occupied()?;
        let code = self.program.fields[field].encode(occupied.background[field]);
        (code == 0).then(|| crate::grid::join_rows(occupied.boxes))
    }

    pub fn codes(&mut self, field: usize, rect: Rect) -> Result<Vec<u32>> {
        Ok(self.cells.read(field, rect)?.unpack())
    }

    pub fn numbers(&mut self, field: usize, rect: Rect) -> Result<impl Iterator<Item = f64>> {
        let patch = self.cells.read(field, rect)?;
        Ok(self.program.fields[field].numbers(&patch).into_iter())
    }

    /// As [`Self::numbers`], with NaN at nodata cells.
    pub fn values(&mut self, field: usize, rect: Rect) -> Result<Vec<f64>> {
        let mut values: Vec<_> = self.numbers(field, rect)?.collect();
        self.blank(rect, &mut values, f64::NAN)?;
        Ok(values)
    }

    /// Puts `nodata` in the place of each nodata cell of the rectangle.
    pub fn blank<T: Copy>(&mut self, rect: Rect, cells: &mut [T], nodata: T) -> Result<()> {
        if let Some(mask) = self.mask() {
            let cells = cells.iter_mut().zip(self.codes(mask, rect)?);
            cells
                .filter(|(_, code)| *code != 0)
                .for_each(|(cell, _)| *cell = nodata);
        }
        Ok(())
    }

    /// The least and greatest finite value that a field has now within a rectangle, if it has any.
    pub fn range(&mut self, field: usize, rect: Rect) -> Result<Option<[f64; 2]>> {
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        for band in rect.bands(self.cells.band()) {
            for number in self
                .values(field, band)?
                .into_iter()
                .filter(|x| x.is_finite())
            {
                range = [range[0].min(number), range[1].max(number)];
            }
        }
        Ok((range[0] <= range[1]).then_some(range))
    }
}

/// A flat part of a grid: all of one with under three dimensions, or a slice of one with three.
#[derive(Clone, Copy)]
pub(super) struct Sheet {
    pub rect: Rect,
    across: Axis,
}

impl Sheet {
    /// The sheet that a view shows, or `None` if it shows a solid.
    pub fn new(domain: Domain, view: View) -> Result<Option<Self>> {
        let (size, mut rect) = (domain.size, Rect::whole(domain.size));
        let Some((across, at)) = view.slice else {
            let across = Axis::Z;
            return Ok((size.sides().len() < 3).then_some(Self { rect, across }));
        };
        if size.sides().len() < 3 {
            let problem = format!("only a 3-D grid has slices, and this one is {size}");
            return Err(Error::Argument(problem));
        }
        if at >= rect.extent[across as usize] {
            let problem = format!("a {size} grid has no slice {across}={at}; they count from 0");
            return Err(Error::Argument(problem));
        }
        (rect.origin[across as usize], rect.extent[across as usize]) = (at as i64, 1);
        Ok(Some(Self { rect, across }))
    }

    /// The axes that run across it and down it. Wherever y is one of them, it points down.
    pub fn axes(&self) -> [usize; 2] {
        match self.across {
            Axis::X => [2, 1],
            Axis::Y => [0, 2],
            Axis::Z => [0, 1],
        }
    }

    /// Its width and height.
    pub fn extent(&self) -> [usize; 2] {
        self.axes().map(|axis| self.rect.extent[axis])
    }

    /// Hands `sink` the rows of whatever `words` makes of each band.
    pub fn rows(&self, words: impl FnMut(Rect) -> Result<Vec<u32>>, sink: &mut Sink) -> Result<()> {
        self.rows_by(Rect::BAND, words, sink)
    }

    /// The same, in bands of about this many cells.
    pub fn rows_by(
        &self,
        band: usize,
        mut words: impl FnMut(Rect) -> Result<Vec<u32>>,
        sink: &mut Sink,
    ) -> Result<()> {
        let [width, height] = self.extent();
        let mut bands = self.rect.bands(band);
        if self.across != Axis::X {
            return bands.try_for_each(|band| words(band)?.chunks(width).try_for_each(&mut *sink));
        }
        let columns = bands.map(words).collect::<Result<Vec<_>>>()?.concat();
        (0..height).try_for_each(|y| {
            let row = columns[y..].iter().step_by(height);
            sink(&row.copied().collect::<Vec<_>>())
        })
    }
}
