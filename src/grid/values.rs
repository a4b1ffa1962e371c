//! Unpacked cells, as a caller wants to see them.

use std::ops::{Index, IndexMut};

use super::{Rect, Size};
use crate::{Error, Result};

/// One value for each cell of a box, row by row from the top left, and then layer by layer.
///
/// Index it with `[x]`, `[x, y]` or `[x, y, z]`; as with a slice, an index outside it panics.
///
/// ```
/// let ramp = cellmill::Grid::from_fn([3, 2], |[x, y, _]| x + 10 * y);
/// assert_eq!((ramp[[2, 1]], ramp.values()), (12, &[0, 1, 2, 10, 11, 12][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grid<T> {
    size: Size,
    values: Vec<T>,
}

impl<T> Grid<T> {
    /// A grid of these values, which must be one for each cell.
    pub fn new(size: impl Into<Size>, values: Vec<T>) -> Result<Self> {
        let size = size.into();
        if values.len() as u64 != size.cells() {
            let (cells, given) = (size.cells(), values.len());
            return Err(Error::Argument(format!(
                "a {size} grid holds {cells} values, not {given}"
            )));
        }
        Ok(Self { size, values })
    }

    /// A grid of `value([x, y, z])`. An axis that the grid lacks is 0.
    ///
    /// # Panics
    ///
    /// As a `Vec` does, if the values would not fit in memory.
    pub fn from_fn(size: impl Into<Size>, mut value: impl FnMut([usize; 3]) -> T) -> Self {
        let size = size.into();
        let positions = (0..size.cells() as usize).map(|index| Rect::whole(size).position(index));
        let values = positions.map(|at| value(at.map(|x| x as usize))).collect();
        Self { size, values }
    }

    /// The sides, width first.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Every value, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Every value, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    fn offset(&self, at: &[usize]) -> usize {
        let sides = self.size.sides();
        let inside = at.len() == sides.len() && at.iter().zip(sides).all(|(x, side)| x < side);
        assert!(inside, "{at:?} is not a cell of a {} grid", self.size);
        let axes = at.iter().zip(sides).rev();
        axes.fold(0, |offset, (x, side)| offset * side + x)
    }
}

impl<T, const N: usize> Index<[usize; N]> for Grid<T> {
    type Output = T;

    fn index(&self, at: [usize; N]) -> &T {
        &self.values[self.offset(&at)]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for Grid<T> {
    fn index_mut(&mut self, at: [usize; N]) -> &mut T {
        let offset = self.offset(&at);
        &mut self.values[offset]
    }
}

/// A type that cells are read and written as: `bool`, `u8`, `u16`, `i32`, `u32`, `i64`, `f32` or
/// `f64`.
///
/// Any of them suits any field whose values it can hold. A bool is 0 or 1, and a variant is its
/// number.
pub trait Scalar: Copy + Send + Sync + 'static + sealed::Convert {}

mod sealed {
    /// Through `f64`, which holds every value of every field exactly.
    pub trait Convert: Sized {
        #[doc(hidden)]
        fn to_number(self) -> f64;
        #[doc(hidden)]
        fn from_number(number: f64) -> Option<Self>;
    }
}

macro_rules! scalar {
    ($($ty:ty),* => |$number:ident, $value:ident| $fits:expr) => {$(
        impl Scalar for $ty {}

        impl sealed::Convert for $ty {
            fn to_number(self) -> f64 {
                self as f64
            }

            fn from_number($number: f64) -> Option<Self> {
                let $value = $number as Self;
                $fits.then_some($value)
            }
        }
    )*};
}
scalar!(u8, u16, i32, u32, i64 => |number, value| value as f64 == number);
scalar!(f32, f64 => |number, value| true);

impl Scalar for bool {}

impl sealed::Convert for bool {
    fn to_number(self) -> f64 {
        self.into()
    }

    fn from_number(number: f64) -> Option<Self> {
        (number == 0.0 || number == 1.0).then_some(number == 1.0)
    }
}
