//! What a front end says about a cell space: its shape, and what one cell does.

use crate::devs::{Message, Nanos};
use crate::{Boundary, Result};

/// What the cells of a space do. It keeps their private state, if they have any, by [`Cell::index`].
pub(crate) trait Rule: Send + 'static {
    type Value: Copy + Send + 'static;

    /// Whether a result is no change from `old`.
    fn same(&self, result: Self::Value, old: Self::Value) -> bool;

    /// A layer's value as ports and observers get it.
    fn number(&self, layer: usize, value: Self::Value) -> f64;

    /// Works out what a cell does in a round. `arrivals` are the messages for its inlets, in order;
    /// it mostly has none. An error ends the run.
    fn evaluate(&mut self, cell: &mut Cell<Self::Value>, arrivals: &[Message]) -> Result<()>;

    /// A value as a snapshot keeps it.
    fn bits(value: Self::Value) -> u64;

    /// The reverse of [`Self::bits`], unless the layer has no such value.
    fn value(&self, layer: usize, bits: u64) -> Option<Self::Value>;

    /// What its cells keep to themselves, for a snapshot.
    fn private(&self) -> Vec<u64> {
        Vec::new()
    }

    /// Takes that back, and says whether it could.
    fn recall(&mut self, private: &[u64]) -> bool {
        private.is_empty()
    }

    /// Its warnings so far.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The bytes that it keeps for all cells.
    fn bytes(&self) -> u64 {
        0
    }
}

/// The cells of a space, and which each can see. Cells are numbered with the last axis fastest.
#[derive(Clone, Debug)]
pub(crate) struct Lattice {
    pub sides: Vec<usize>,
    /// Beyond a `Fixed` edge lies each layer's `outside`.
    pub boundary: Boundary,
    /// The neighbors that a cell may read, and whose publications wake it.
    pub offsets: Vec<Vec<i64>>,
}

impl Lattice {
    /// Saturates.
    pub fn cells(&self) -> usize {
        (self.sides.iter()).fold(1, |cells, &side| cells.saturating_mul(side))
    }

    /// Fills in the coordinates of the cell with this number.
    pub fn locate(&self, cell: usize, coordinates: &mut [usize]) {
        // Dividing 32 bits is several times faster on many processors.
        let mut rest = cell as u32;
        for (at, &side) in coordinates.iter_mut().zip(&self.sides).skip(1).rev() {
            (*at, rest) = ((rest % side as u32) as usize, rest / side as u32);
        }
        coordinates[0] = rest as usize;
    }

    /// The number of the cell at an offset from these coordinates, unless it is beyond a fixed edge.
    pub fn neighbor(&self, coordinates: &[usize], offset: &[i64]) -> Option<usize> {
        let mut axes = coordinates.iter().zip(offset).zip(&self.sides);
        axes.try_fold(0, |index, ((&at, by), &side)| {
            Some(index * side + self.boundary.resolve(at as i64 + by, side)?)
        })
    }
}

/// How a result waits for its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delay {
    /// It is queued, unless it is the same as the value that the cell will hold by then.
    Transport,
    /// It is queued, unless it is the same as the value that the cell shows now. This is CD++'s.
    BlindTransport,
    /// Unless it is the same as the last result, it replaces that, and restarts the cell's timer of
    /// this number. A timer publishes all the layers that have it.
    Inertial(usize),
}

/// One of the values that each cell shows to its neighbors.
#[derive(Clone, Debug)]
pub(crate) struct Layer<V> {
    pub name: String,
    pub delay: Delay,
    /// What every cell holds at first.
    pub initial: V,
    pub outside: V,
}

/// An input port of the space. Each of these cells gets its messages.
#[derive(Clone, Debug)]
pub(crate) struct Inlet {
    pub name: String,
    pub cells: Vec<usize>,
}

/// An output port of the space, on which any cell may [`Cell::send`].
#[derive(Clone, Debug)]
pub(crate) struct Outlet {
    pub name: String,
    /// The cells and layers whose publications it forwards.
    pub taps: Vec<(usize, usize)>,
}

/// All of a space but its rule.
#[derive(Clone, Debug)]
pub(crate) struct Layout<V> {
    pub name: String,
    pub lattice: Lattice,
    /// Whether people write a cell's coordinates with the fastest axis first.
    pub is_x_first: bool,
    /// The one delay of a synchronous model. Cells that see a change from outside then forget what
    /// they were waiting for, and are evaluated as of the last generation, so that all stay in step.
    pub period: Option<Nanos>,
    pub layers: Vec<Layer<V>>,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<Outlet>,
}

/// The step to a neighbor that lies beyond a fixed edge. It lands outside any array of cells.
pub(super) const OUTSIDE: isize = 1 << (isize::BITS - 2);

/// A result, and how long it is to wait.
#[derive(Clone, Copy)]
pub(super) struct Change<V> {
    pub layer: usize,
    pub value: V,
    pub delay: Nanos,
}

/// The cell that a rule is evaluating.
pub(crate) struct Cell<'a, V> {
    pub index: usize,
    /// With the slowest axis first.
    pub coordinates: &'a [usize],
    pub time: Nanos,
    /// How many rounds the space has had at this time.
    pub round: u64,
    pub(super) layers: &'a [Layer<V>],
    /// For each layer, every cell's.
    pub(super) values: &'a [Vec<V>],
    /// From its index to each neighbor's.
    pub(super) steps: &'a [isize],
    pub(super) changes: &'a mut Vec<Change<V>>,
    pub(super) sent: &'a mut Vec<Message>,
}

impl<V: Copy> Cell<'_, V> {
    /// What the neighbor with this place in [`Lattice::offsets`] shows.
    #[inline]
    pub fn neighbor(&self, neighbor: usize, layer: usize) -> V {
        match self.values[layer].get(self.index.wrapping_add_signed(self.steps[neighbor])) {
            Some(value) => *value,
            None => self.layers[layer].outside,
        }
    }

    /// Gives a layer a result, to be published after a delay.
    #[inline]
    pub fn schedule(&mut self, layer: usize, value: V, delay: Nanos) {
        self.changes.push(Change {
            layer,
            value,
            delay,
        });
    }

    /// Sends a value on an outlet, in the next round at this time.
    pub fn send(&mut self, outlet: usize, value: f64) {
        self.sent.push(Message {
            port: outlet,
            value,
        });
    }
}
