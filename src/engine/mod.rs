//! The things that hold cells and step them. None knows another's insides, or any model's name.

mod adapter;
pub(crate) mod backend;
#[cfg(feature = "scenarios")]
pub(crate) mod batch;
pub(crate) mod cpu;
pub(crate) mod events;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
pub(crate) mod joined;
#[cfg(feature = "gpu")]
pub(crate) mod memo;
#[cfg(feature = "gpu")]
pub(crate) mod pace;
pub(crate) mod parts;
pub(crate) mod planned;
pub(crate) mod reference;
pub(crate) mod region;
pub(crate) mod rows;
pub(crate) mod timed;

pub use self::adapter::Adapter;
use crate::Result;
use crate::grid::{Patch, Rect, Zones};
use crate::program::{Formula, Inputs, Measure, Pass, Total};

/// Every number of generations that an engine fuses divides this.
pub(crate) const STRIDE: u64 = 48;

/// A place where an engine keeps a copy of its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Slot {
    /// To come back to.
    Checkpoint,
    /// To compare with.
    Before,
    /// What the caller last looked at.
    Seen,
}

impl Slot {
    pub const COUNT: usize = 3;
}

/// What a sparse world holds.
pub(crate) struct Occupied {
    /// The value of each field outside the boxes.
    pub background: Vec<u32>,
    pub boxes: Vec<Rect>,
}

/// One program's cells over one domain, which start at their fields' defaults.
///
/// Rectangles lie within the grid. A call may return before its work is done, unless it gives an
/// answer that depends on that work.
pub(crate) trait Engine: Send {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()>;

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch>;

    /// Runs the program's `init`, once, before any step. It leaves alone each field that is marked
    /// in `supplied`; all others are still at their defaults.
    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()>;

    /// Runs whole generations, from `inputs.generation`.
    fn step(&mut self, inputs: Inputs, generations: u64) -> Result<()>;

    /// The generation that the cells are at, if the last step failed on its way.
    fn stopped_at(&self) -> Option<u64> {
        None
    }

    /// Runs one of the stages of generation `inputs.generation`.
    fn run_stage(&mut self, inputs: Inputs, stage: usize) -> Result<()>;

    /// Folds a measure over the cells. An engine may keep what it prepares under `key`, so a key
    /// always comes with the same measure.
    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total>;

    /// As [`Self::total`], for a measure whose item is its fold's identity outside `_rect`.
    fn total_within(
        &mut self,
        inputs: Inputs,
        key: usize,
        measure: &Measure,
        _rect: Rect,
    ) -> Result<Total> {
        self.total(inputs, key, measure)
    }

    /// Whether any write of `probe` has a value other than zero, at any cell or any block that
    /// runs. Nothing is written. `key` is as for [`Self::total`], but counts apart.
    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool>;

    fn save(&mut self, slot: Slot) -> Result<()>;

    /// Goes back to the cells that were saved, which stay saved.
    fn restore(&mut self, slot: Slot) -> Result<()>;

    /// Whether any cell's bits differ from those that were saved.
    fn differs(&mut self, slot: Slot) -> Result<bool> {
        Ok(self.changes(slot)?.rects().next().is_some())
    }

    /// The zones in which any cell's bits differ from those that were saved.
    fn changes(&mut self, slot: Slot) -> Result<Zones>;

    /// Computes a formula that reads no cell but its own, over a rectangle, row by row. An engine
    /// whose cells are in host memory gives `None`: the caller does as well with [`Self::read`].
    /// `key` is as for [`Self::total`], but counts apart.
    fn image(
        &mut self,
        _inputs: Inputs,
        _key: usize,
        _formula: &Formula,
        _rect: Rect,
    ) -> Result<Option<Vec<u32>>> {
        Ok(None)
    }

    /// Itself, if all its cells are on one device.
    #[cfg(feature = "gpu")]
    fn as_gpu(&mut self) -> Option<&mut planned::Planned<gpu::Gpu>> {
        None
    }

    /// Itself, if its cells are spread over ranks.
    #[cfg(feature = "mpi")]
    fn as_spread(&mut self) -> Option<&mut dyn std::any::Any> {
        None
    }

    /// How many ranks have some of its cells.
    fn ranks(&self) -> usize {
        1
    }

    /// Its clock and ports, if its world keeps simulated time.
    fn as_timed(&self) -> Option<&dyn timed::Timed> {
        None
    }

    fn as_timed_mut(&mut self) -> Option<&mut dyn timed::Timed> {
        None
    }

    /// Compiles what `init`, steps and measures will need, so that they do not stop for it.
    fn prepare(&mut self, _inputs: Inputs, _supplied: &[bool]) -> Result<()> {
        Ok(())
    }

    /// Where its cells differ from a background, if the engine knows.
    fn occupied(&self) -> Option<Occupied> {
        None
    }

    /// The least box around the cells that differ from that background, if it knows of any.
    fn bounds(&self) -> Option<Rect> {
        None
    }

    /// Empties a sparse engine, and gives every cell these values. One that stores every cell keeps them.
    fn set_background(&mut self, _values: &[u32]) {}

    /// The tiles that the next generation will evaluate, if the host knows them.
    fn awake(&self) -> Option<Vec<Rect>> {
        None
    }

    /// The cell updates that have been computed, if the host knows that some were skipped.
    fn evaluated(&self) -> Option<u64> {
        None
    }

    /// The engines that it is made of, if any, in the order of their slabs.
    fn parts(&self) -> Vec<&dyn Engine> {
        Vec::new()
    }

    /// Waits for all work to be done.
    fn finish(&mut self) -> Result<()>;

    /// The bytes that hold the cells, both buffers counted and saved copies not.
    fn state_bytes(&self) -> u64;

    /// How the rule is run, in a line for a user.
    fn describe(&self) -> String;
}

/// The bytes of an engine, or of those of its parts, that a memory budget limits.
pub(crate) fn sparse_bytes(engine: &dyn Engine) -> u64 {
    let all = engine.parts().into_iter().chain([engine]);
    let sparse = all.filter(|it| it.evaluated().is_some());
    sparse.map(|it| it.state_bytes()).sum()
}
