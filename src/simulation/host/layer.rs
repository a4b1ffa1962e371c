//! What a texture shows, and which cell each of its texels is.

use crate::engine::gpu::Window;
use crate::grid::Domain;
use crate::simulation::scene::Sheet;
use crate::{Axis, Error, Result, View};

/// What [`Simulation::draw`](crate::Simulation::draw) puts in a texture: the picture or a field, of
/// the whole grid or a window on it.
///
/// A texel is a cell. Hexagons come in their axial coordinates, for the host to shear. A 3-D grid
/// fills a 3-D texture, or a 2-D one with a [slice](Self::slice).
///
/// ```
/// use cellmill::{Layer, Model, Simulation, wgpu};
///
/// # let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
/// # if adapter.is_err() && std::env::var_os("CI").is_none() {
/// #     eprintln!("SKIPPED the example of `Layer`: it needs a GPU adapter");
/// #     return Ok(());
/// # }
/// # let (device, queue) = &pollster::block_on(adapter?.request_device(&Default::default()))?;
/// let model = Model::builtin("sandpile")?;
/// let mut sim = Simulation::builder(&model).size([128, 128]).device(device, queue).build()?;
/// let minimap = Layer::field("grains").colormap("viridis").stride(4);
/// let texture = sim.texture(&minimap)?;
/// sim.step(10)?;
/// sim.draw(&minimap, &texture)?;
/// assert_eq!(texture.width(), 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Layer {
    pub(super) field: Option<String>,
    pub(super) colormap: Option<String>,
    pub(super) range: Option<[f64; 2]>,
    slice: Option<(Axis, usize)>,
    origin: [i64; 2],
    stride: u32,
}

impl Layer {
    /// The cells in the model's colors.
    pub fn picture() -> Self {
        Self {
            field: None,
            colormap: None,
            range: None,
            slice: None,
            origin: [0; 2],
            stride: 1,
        }
    }

    /// A field's values; or, in a texture of colors, the field through a color map.
    pub fn field(name: impl Into<String>) -> Self {
        Self {
            field: Some(name.into()),
            ..Self::picture()
        }
    }

    /// Shows the field, or else the model's first, in one of the language's color maps. The default
    /// for a field is `viridis`.
    pub fn colormap(mut self, name: impl Into<String>) -> Self {
        self.colormap = Some(name.into());
        self
    }

    /// The values at the ends of the color map. The default is a small field's declared values, or
    /// else the least and the greatest at the time, which a GPU finds without waiting.
    pub fn range(mut self, low: f64, high: f64) -> Self {
        self.range = Some([low, high]);
        self
    }

    /// Only the cells of a 3-D grid that have this coordinate, laid out as [`View::slice`] has them.
    pub fn slice(mut self, axis: Axis, at: usize) -> Self {
        self.slice = Some((axis, at));
        self
    }

    /// The cell of the top left texel, across and down. Texels beyond the grid are zero, or clear.
    pub fn origin(mut self, cell: [i64; 2]) -> Self {
        self.origin = cell;
        self
    }

    /// Shows only one in this many cells, across and down.
    pub fn stride(mut self, cells: u32) -> Self {
        self.stride = cells;
        self
    }

    /// Whether it shows every layer of a 3-D grid.
    pub(super) fn is_solid(&self, domain: Domain) -> bool {
        domain.size.sides().len() == 3 && self.slice.is_none()
    }

    /// The flat part of the grid that goes in one layer of a texture.
    fn sheet(&self, domain: Domain, layer: usize) -> Result<Sheet> {
        if self.stride == 0 {
            return Err(Error::Argument("a layer's stride is at least 1".into()));
        }
        let own = self.is_solid(domain).then_some((Axis::Z, layer));
        let view = (self.slice.or(own)).map(|(axis, at)| View::default().slice(axis, at));
        let sheet = Sheet::new(domain, view.unwrap_or_default())?;
        Ok(sheet.expect("a flat grid, or a slice"))
    }

    /// The texels from the origin up to the grid's far edges.
    pub(super) fn extent(&self, domain: Domain) -> Result<[u64; 2]> {
        let sides = self.sheet(domain, 0)?.extent();
        Ok([0, 1].map(|axis| self.texels_to(axis, sides[axis]).max(1)))
    }

    /// How many texels lie before this coordinate.
    fn texels_to(&self, axis: usize, coordinate: usize) -> u64 {
        let cells = i128::from(coordinate as u64) - i128::from(self.origin[axis]);
        (cells.max(0) as u64).div_ceil(self.stride.into())
    }

    /// The cells in one layer of a texture with these sides.
    pub(super) fn window(&self, domain: Domain, sides: [usize; 2], layer: usize) -> Result<Window> {
        let sheet = self.sheet(domain, layer)?;
        let mut window = Window {
            cell: sheet.rect.origin.map(|at| at as usize),
            texel: [0; 2],
            shown: [0; 2],
            axes: sheet.axes(),
            stride: self.stride as usize,
        };
        for (axis, side) in sides.into_iter().enumerate() {
            let ends = [0, sheet.extent()[axis]].map(|end| self.texels_to(axis, end));
            let [first, end] = ends.map(|texels| texels.min(side as u64) as usize);
            (window.texel[axis], window.shown[axis]) = (first, end - first);
            let cell = self.origin[axis].saturating_add(first as i64 * i64::from(self.stride));
            window.cell[window.axes[axis]] = cell.max(0) as usize;
        }
        Ok(window)
    }
}
