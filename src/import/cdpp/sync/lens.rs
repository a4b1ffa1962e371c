//! Shows the words of a space's program as CD++'s values.

use super::planes::Planes;
use super::values::Values;
use crate::Result;
use crate::engine::Engine;
use crate::grid::{Patch, Rect};

#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Lens {
    pub(super) planes: Planes,
    /// For each field, its values, and the word of its code 0.
    pub(super) values: Vec<Values>,
    pub(super) biases: Vec<u32>,
}

impl Lens {
    /// A port's values over a box of the space as the user sees it.
    pub fn read(&self, engine: &mut dyn Engine, port: usize, rect: Rect) -> Result<Patch> {
        let mut values = Vec::with_capacity(rect.cells() as usize);
        for (field, layer) in self.planes.layers(port, rect) {
            let (codes, bias) = (engine.read(field, layer)?.unpack(), self.biases[field]);
            let number = |code: u32| self.values[field].number(code.wrapping_add(bias) as i32);
            values.extend(codes.into_iter().map(number));
        }
        Ok(Patch::of_doubles(rect, values))
    }

    /// A box of the program's grid, as the user sees it.
    #[cfg(feature = "mpi")]
    pub fn shown(&self, rect: Rect) -> Rect {
        let (along, count) = (rect.along(2), self.planes.count as i64);
        rect.with(2, along.start * count..along.end * count)
    }
}
