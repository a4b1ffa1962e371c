//! All that a timed world holds besides its cells, in a form that no engine owns.
//!
//! These types are written to snapshots as they stand, so a change to one is a new version of that format.

use std::time::Duration;

use super::Nanos;
use crate::Error;

/// A timed world between two instants. A synchronous one needs only `now` and `is_settled`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Clock {
    pub now: Nanos,
    /// Whether all that is due now has run.
    pub is_settled: bool,
    pub instants: u64,
    /// The generations that were asked for when nothing was due.
    pub idle: u64,
    /// The time, the input port and the value of each event that is yet to come in.
    pub arrivals: Vec<(Nanos, usize, f64)>,
    pub spaces: Vec<SpaceClock>,
    pub generators: Vec<GeneratorClock>,
}

/// What the cells of one space are waiting for. A value is given by its bits.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SpaceClock {
    /// Every cell of each layer, unless the space is the grid.
    pub values: Vec<Vec<u64>>,
    /// The cell, the layer and the value of each last result that the cell does not show.
    pub results: Vec<(usize, usize, u64)>,
    /// The cell, the layer, the time and the value of all that is queued, each cell's in order.
    pub queued: Vec<(usize, usize, Nanos, u64)>,
    /// The cell, the timer and the time of each that is running.
    pub timers: Vec<(usize, usize, Nanos)>,
    /// The cells that see a change from outside.
    pub roused: Vec<u32>,
    pub is_all_awake: bool,
    pub is_stirred: bool,
    /// The time of its last round, and the number of rounds at that time.
    pub instant: (Nanos, u64),
    /// What its rule keeps to itself.
    pub private: Vec<u64>,
}

/// How far a generator has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GeneratorClock {
    /// The waits that it has taken.
    pub waited: u64,
    pub due: Option<Duration>,
    pub value: f64,
}

impl Clock {
    /// The error for one that no run of the model could have left.
    pub fn misfit() -> Error {
        Error::Argument("the snapshot's pending events do not suit the model".into())
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> u64 {
        let space = |it: &SpaceClock| {
            let words = it.values.iter().chain([&it.private]).map(Vec::len);
            8 * words.sum::<usize>()
                + size_of_val(&it.results[..])
                + size_of_val(&it.queued[..])
                + size_of_val(&it.timers[..])
        };
        (self.spaces.iter().map(space).sum::<usize>() + size_of_val(&self.arrivals[..])) as u64
    }
}
