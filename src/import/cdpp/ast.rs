//! A CD++ model once it has been read and checked: every name is an index, every file has been
//! checked, and arithmetic on constants is done.
//!
//! Coordinates are in the order of `dim`: row, column, plane and so on. Times are in nanoseconds.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::operator::{Binary, Connective, Predicate, Relation, Unary};
use super::random::Law;
use super::source::Place;

/// No expression is deeper than this, so that walking one by recursion is safe.
pub(crate) const MAX_DEPTH: usize = 600;

/// The nanoseconds in CD++'s unit of time.
pub(crate) const MILLISECOND: u64 = 1_000_000;

/// All that a `.ma` file describes.
#[derive(Clone, Debug)]
pub(crate) struct System {
    pub top: Coupled,
    /// In the order in which `components` lead to them. There is at least one.
    pub spaces: Vec<Arc<Space>>,
}

/// Components and the links between their ports.
#[derive(Clone, Debug)]
pub(crate) struct Coupled {
    pub name: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub components: Vec<Component>,
    /// Each from a source to a destination. One that is repeated counts once.
    pub links: Vec<[End; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Component {
    /// One of [`System::spaces`].
    Space(usize),
    Coupled(Coupled),
    Generator(Generator),
}

/// A port of the component of this name, or else of the coupled model itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct End {
    pub component: Option<String>,
    pub port: String,
}

/// Emits `initial` at time 0, and `increment` more after each wait.
#[derive(Clone, Debug)]
pub(crate) struct Generator {
    pub name: String,
    /// How the seconds of a wait are drawn. With no law, they are the first argument.
    pub law: Option<Law>,
    pub arguments: [f64; 2],
    pub initial: f64,
    pub increment: f64,
}

/// A cell space.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Space {
    pub name: String,
    pub place: Place,
    /// Two or more sides.
    pub dim: Vec<usize>,
    pub wrapped: bool,
    pub inertial: bool,
    /// The delay of an input that has no rules.
    pub default_delay: u64,
    /// How far apart two values may be and still be the same.
    pub tolerance: f64,
    /// Distinct offsets, in the file's order.
    pub neighbors: Vec<Vec<i32>>,
    /// Which of them is the cell itself.
    pub center: usize,
    /// The names of a cell's visible values: `out`, and then the neighbor ports.
    pub ports: Vec<String>,
    /// The names of a cell's state variables.
    pub variables: Vec<String>,
    /// Those that are in use.
    pub sections: Vec<Section>,
    /// The section of a cell in no zone. If there is none, the zones cover the space.
    pub local: Option<usize>,
    /// A later one overrides an earlier one.
    pub zones: Vec<Zone>,
    pub start: Start,
    /// The space's own ports.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The names that cells receive and send under.
    pub cell_ports: Vec<String>,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<Outlet>,
}

/// What a space holds at first. A cell is given by its place in cell order under the file's `dim`.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Start {
    /// The file's `dim`.
    pub dim: Vec<usize>,
    /// On every port of every cell that is not listed.
    pub value: f64,
    /// In order, each cell once.
    pub cells: Vec<(usize, f64)>,
    /// More cells, which override those, and are too many to hold. They are read again when they are needed.
    pub file: Option<Listing>,
    /// The state variables of every cell that is not listed.
    pub variables: Vec<f64>,
    /// In order, each cell once.
    pub cell_variables: Vec<(usize, Vec<f64>)>,
}

/// A file of values.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Listing {
    pub path: PathBuf,
    /// Whether it has a line for every cell, and not `(r,c) = ...` for some.
    pub is_map: bool,
    /// A hash of its cells and values, by which a file that has been changed is told.
    pub digest: u64,
}

/// A box of cells with rules of their own. It is not empty, and lies within the space.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Zone {
    pub section: usize,
    pub first: Vec<usize>,
    /// Included.
    pub last: Vec<usize>,
}

/// A link from one of [`Space::inputs`] to a cell.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Inlet {
    pub input: usize,
    pub cell: Vec<usize>,
    /// One of [`Space::cell_ports`].
    pub port: usize,
    /// Its `portInTransition`.
    pub section: Option<usize>,
}

/// A link from a cell to one of [`Space::outputs`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Outlet {
    pub output: usize,
    pub cell: Vec<usize>,
    /// One of [`Space::cell_ports`]. What the cell sends there is forwarded.
    pub port: usize,
    /// One of [`Space::ports`], if what the cell publishes there is forwarded too.
    pub published: Option<usize>,
}

/// Rules, of which the first whose condition is true applies.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Section {
    pub name: String,
    pub place: Place,
    /// With those that `else` leads to at the end.
    pub rules: Vec<Rule>,
    /// Whether any condition draws, so that it is no error for all of them to be false.
    pub is_chancy: bool,
}

/// Its parts are in the order of their evaluation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rule {
    pub place: Place,
    pub condition: Test,
    /// In milliseconds, before truncation.
    pub delay: Real,
    /// Each to one of [`Space::variables`].
    pub assignments: Vec<(usize, Real)>,
    /// Each for one of [`Space::ports`].
    pub results: Vec<(usize, Real)>,
}

/// An expression whose value is a number, or NaN for `?`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Real {
    Number(f64),
    /// One of [`Space::ports`] of one of [`Space::neighbors`].
    Cell {
        neighbor: usize,
        port: usize,
    },
    /// An offset that is no neighbor's. To evaluate it is a fault.
    Unlisted(Box<[i32]>),
    Variable(usize),
    /// `cellpos`. To evaluate it for an axis that the space lacks is a fault.
    Position(Box<Real>),
    /// In milliseconds.
    Time,
    /// The number of neighbors whose value on this port is the same as the operand.
    Count {
        port: usize,
        of: Box<Real>,
    },
    Unary(Unary, Box<Real>),
    Binary(Binary, Box<[Real; 2]>),
    /// Both branches are evaluated. The second is taken unless the test is true.
    If(Box<Test>, Box<[Real; 2]>),
    /// All are evaluated. They are for true, false and undefined.
    Ifu(Box<Test>, Box<[Real; 3]>),
    /// No two in a space have the same site.
    Draw {
        law: Law,
        site: u32,
        arguments: Box<[Real]>,
    },
    /// `portvalue` of one of [`Space::cell_ports`], or of `thisport`.
    Received(Option<usize>),
    /// To one of [`Space::cell_ports`]. Its value is 0.
    Send(usize, Box<Real>),
}

/// An expression whose value is true, false or undefined.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Test {
    True,
    Not(Box<Test>),
    /// The right side is skipped when the left [decides](Connective::decided).
    Join(Connective, Box<[Test; 2]>),
    Compare(Relation, Box<[Real; 2]>),
    Is(Predicate, Box<Real>),
}

impl Real {
    /// Whether it, or any number within it, is as `wanted`.
    pub fn any(&self, wanted: &mut dyn FnMut(&Real) -> bool) -> bool {
        let (test, operands): (_, &[Real]) = match self {
            Self::Position(of)
            | Self::Count { of, .. }
            | Self::Unary(_, of)
            | Self::Send(_, of) => (None, std::slice::from_ref(of)),
            Self::Binary(_, operands) => (None, &operands[..]),
            Self::If(test, branches) => (Some(test), &branches[..]),
            Self::Ifu(test, branches) => (Some(test), &branches[..]),
            Self::Draw { arguments, .. } => (None, arguments),
            _ => (None, &[]),
        };
        wanted(self)
            || test.is_some_and(|test| test.any(wanted))
            || operands.iter().any(|operand| operand.any(wanted))
    }
}

impl Test {
    /// Whether any number within it is as `wanted`.
    pub fn any(&self, wanted: &mut dyn FnMut(&Real) -> bool) -> bool {
        match self {
            Self::True => false,
            Self::Not(test) => test.any(wanted),
            Self::Join(_, sides) => sides.iter().any(|side| side.any(wanted)),
            Self::Compare(_, sides) => sides.iter().any(|side| side.any(wanted)),
            Self::Is(_, real) => real.any(wanted),
        }
    }
}

impl Rule {
    /// Whether any number within it is as `wanted`.
    pub fn any(&self, wanted: &mut dyn FnMut(&Real) -> bool) -> bool {
        let mut values = self.assignments.iter().chain(&self.results);
        self.condition.any(wanted)
            || self.delay.any(wanted)
            || values.any(|(_, real)| real.any(wanted))
    }
}

impl Zone {
    pub fn contains(&self, cell: &[usize]) -> bool {
        let mut bounds = self.first.iter().zip(&self.last).zip(cell);
        bounds.all(|((first, last), at)| (first..=last).contains(&at))
    }
}

impl Space {
    /// The section that holds a cell's local rules.
    pub fn section_at(&self, cell: &[usize]) -> Option<usize> {
        let zone = self.zones.iter().rfind(|zone| zone.contains(cell));
        zone.map(|zone| zone.section).or(self.local)
    }

    /// A cell that has no local rules, if there is any.
    pub fn bare_cell(&self) -> Option<Vec<usize>> {
        /// Fills in the coordinates from `axis` on, given the zones that hold those before it.
        fn search(cell: &mut [usize], axis: usize, dim: &[usize], zones: Vec<&Zone>) -> bool {
            if zones.is_empty() || axis == dim.len() {
                cell[axis..].fill(0);
                return zones.is_empty();
            }
            // A gap starts at the edge, or just after a zone.
            let after = zones.iter().map(|zone| zone.last[axis] + 1);
            let starts: BTreeSet<_> = after.chain([0]).filter(|&at| at < dim[axis]).collect();
            starts.into_iter().any(|at| {
                let holds = |zone: &&Zone| (zone.first[axis]..=zone.last[axis]).contains(&at);
                cell[axis] = at;
                search(
                    cell,
                    axis + 1,
                    dim,
                    zones.iter().copied().filter(holds).collect(),
                )
            })
        }
        let mut cell = vec![0; self.dim.len()];
        let zones = self.zones.iter().collect();
        (self.local.is_none() && search(&mut cell, 0, &self.dim, zones)).then_some(cell)
    }

    /// The cells that do not start with [`Start::variables`].
    pub fn start_variables(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let cells = self.start.cell_variables.iter();
        cells.filter_map(|(index, values)| Some((self.moved(*index)?, &values[..])))
    }

    /// Where a cell of the file's space is in this one, which may have another size.
    pub(super) fn moved(&self, index: usize) -> Option<usize> {
        if self.dim == self.start.dim {
            return Some(index);
        }
        let cell = cell_at(index, &self.start.dim);
        is_within(&cell, &self.dim).then(|| index_of(&cell, &self.dim))
    }

    /// The index of a name among [`Self::cell_ports`], to which it is added if it is new.
    pub(super) fn cell_port(&mut self, name: &str) -> usize {
        let known = self.cell_ports.iter().position(|it| it == name);
        known.unwrap_or_else(|| {
            self.cell_ports.push(name.into());
            self.cell_ports.len() - 1
        })
    }
}

pub(super) fn is_within(cell: &[usize], dim: &[usize]) -> bool {
    cell.iter().zip(dim).all(|(at, side)| at < side)
}

/// A cell's place in cell order, in which the last coordinate varies fastest.
pub(crate) fn index_of(cell: &[usize], dim: &[usize]) -> usize {
    let axes = cell.iter().zip(dim);
    axes.fold(0, |index, (at, side)| index * side + at)
}

/// The cell at this place in cell order.
pub(crate) fn cell_at(mut index: usize, dim: &[usize]) -> Vec<usize> {
    let mut cell = vec![0; dim.len()];
    for (at, side) in cell.iter_mut().zip(dim).rev() {
        (*at, index) = (index % side, index / side);
    }
    cell
}

/// Coordinates as CD++ writes them: `(3,4)`.
pub(crate) fn tuple(coordinates: &[impl ToString]) -> String {
    let each: Vec<_> = coordinates.iter().map(ToString::to_string).collect();
    format!("({})", each.join(","))
}
