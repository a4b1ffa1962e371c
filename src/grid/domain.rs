//! The shape of a world: how large it is, and what lies beyond its edges.

use std::fmt;
use std::str::FromStr;

use super::{Form, Seams, Surface};
use crate::error::find_name;
use crate::{Error, Result};

/// The sides of a grid of one, two or three dimensions, width first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    extent: [usize; 3],
    dimensions: usize,
}

impl Size {
    /// The longest side: coordinates, with a neighborhood's reach added, must fit in an `int`.
    pub(crate) const MAX_SIDE: usize = i32::MAX as usize / 2;

    /// The size with these sides, unless there are none or more than three.
    pub(crate) fn from_sides(sides: &[usize]) -> Option<Self> {
        let dimensions = sides.len();
        let extent = std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1));
        (1..=3)
            .contains(&dimensions)
            .then_some(Self { extent, dimensions })
    }

    /// One, two or three sides, width first.
    pub fn sides(&self) -> &[usize] {
        &self.extent[..self.dimensions]
    }

    /// The number of cells, saturating at `u64::MAX`.
    pub fn cells(&self) -> u64 {
        self.extent
            .iter()
            .fold(1, |cells: u64, &side| cells.saturating_mul(side as u64))
    }

    /// The axis that comes last, along which a world is cut into slabs.
    pub(crate) fn last_axis(&self) -> usize {
        self.dimensions - 1
    }

    /// The size of as many dimensions with this extent.
    pub(crate) fn with_extent(self, extent: [usize; 3]) -> Self {
        Self { extent, ..self }
    }

    /// Width, height and depth, with 1 for a side that the grid lacks.
    pub(crate) fn extent(&self) -> [usize; 3] {
        self.extent
    }
}

macro_rules! size_from_array {
    ($($dimensions:literal),*) => {$(
        impl From<[usize; $dimensions]> for Size {
            fn from(sides: [usize; $dimensions]) -> Self {
                Self::from_sides(&sides).expect("one to three sides")
            }
        }
    )*};
}
size_from_array!(1, 2, 3);

impl TryFrom<&[usize]> for Size {
    type Error = Error;

    fn try_from(sides: &[usize]) -> Result<Self> {
        Self::from_sides(sides).ok_or_else(|| {
            let count = sides.len();
            Error::Argument(format!("a grid has one to three sides, not {count}"))
        })
    }
}

/// Reads `2048x1024`, `64x64x64` or `500`.
impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = text.split(['x', 'X', '×']).map(|side| side.trim().parse());
        let sides: Vec<usize> = sides.collect::<Result<_, _>>().map_err(|_| {
            Error::Argument(format!(
                "`{text}` is not a size; write whole numbers, width first, as in 2048x1024"
            ))
        })?;
        Self::try_from(&sides[..])
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides: Vec<_> = self.sides().iter().map(usize::to_string).collect();
        f.pad(&sides.join("x"))
    }
}

/// What a cell sees beyond the edge of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Boundary {
    /// The grid is a torus.
    Wrap,
    /// Each field holds its default.
    Fixed,
    /// The edge cell repeats.
    Clamp,
    /// The grid is mirrored around the edge cell: -1 reads 1.
    Reflect,
    /// There is no edge: the grid is only the start, and all around it each field holds its default.
    /// Coordinates may be negative, and only [`EngineKind::Events`](crate::EngineKind::Events) runs it.
    Grow,
    /// Another of Golly's grids, which only the suffix of a rule gives.
    Surface(Surface),
}

impl FromStr for Boundary {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [
            Self::Wrap,
            Self::Fixed,
            Self::Clamp,
            Self::Reflect,
            Self::Grow,
        ];
        Ok(all[find_name("boundary", &text.to_lowercase(), all.map(Self::name))?])
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Boundary {
    fn name(self) -> &'static str {
        match self {
            Self::Wrap => "wrap",
            Self::Fixed => "fixed",
            Self::Clamp => "clamp",
            Self::Reflect => "reflect",
            Self::Grow => "grow",
            Self::Surface(surface) => surface.name(),
        }
    }

    /// Whether a world has no end along some axis.
    pub fn is_endless(self) -> bool {
        self.endless_axes().contains(&true)
    }

    pub(crate) fn endless_axes(self) -> [bool; 3] {
        match self {
            Self::Surface(Surface(Form::Tube { along, .. })) => [0, 1, 2].map(|axis| axis == along),
            _ => [self == Self::Grow; 3],
        }
    }

    /// What an endless world becomes when it is given a size. Any other stays as it is.
    #[doc(hidden)]
    pub fn bounded(self) -> Self {
        match self {
            Self::Surface(Surface(Form::Tube { wraps: false, .. })) => Self::Fixed,
            _ if self.is_endless() => Self::Wrap,
            _ => self,
        }
    }

    /// How its edges are joined, if that is not axis by axis.
    pub(crate) fn seams(self) -> Option<Seams> {
        match self {
            Self::Surface(Surface(Form::Joined(seams))) => Some(seams),
            _ => None,
        }
    }

    /// The cell that `coordinate` reads along a side of this length, or `None` for the default.
    pub(crate) fn resolve(self, coordinate: i64, side: usize) -> Option<usize> {
        let last = side as i64 - 1;
        let resolved = match self {
            _ if (0..=last).contains(&coordinate) => coordinate,
            Self::Fixed | Self::Grow | Self::Surface(_) => return None,
            Self::Wrap => coordinate.rem_euclid(last + 1),
            Self::Clamp => coordinate.clamp(0, last),
            Self::Reflect => last - (coordinate.rem_euclid((2 * last).max(1)) - last).abs(),
        };
        Some(resolved as usize)
    }
}

/// The world that a program runs in. Every side is from 1 to `i32::MAX / 2`, but for those of the
/// torus that stands for an endless world. No plan is made for `Grow` or a `Surface`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Domain {
    pub size: Size,
    pub boundary: Boundary,
}

impl Domain {
    /// Whether Margolus blocks can tile it: one that wraps needs even sides.
    pub fn suits_blocks(self) -> bool {
        self.boundary != Boundary::Wrap || self.size.sides().iter().all(|side| side % 2 == 0)
    }
}
