//! Engines whose worlds keep simulated time.

mod clockwork;
mod kept;
pub(crate) mod native;
pub(crate) mod ports;

use std::time::Duration;

pub(crate) use self::clockwork::{Clockwork, Face, no_way_back};
pub(crate) use self::kept::Kept;
use crate::Result;
use crate::devs::{Clock, Event, Nanos, Observer};
use crate::program::Inputs;

/// What such an engine can do besides. Each time after 0 at which something happens is a generation,
/// and `Engine::step` counts all that it is asked for, even once nothing is due.
pub(crate) trait Timed {
    fn now(&self) -> Nanos;

    fn generation(&self) -> u64;

    /// When something is next due, which may be now.
    fn next_time(&mut self, inputs: Inputs) -> Result<Option<Nanos>>;

    /// Runs what is due now, and up to `most` later generations. It goes no further than `until`,
    /// which has not passed, and moves the clock there if no more is due by then. With no `until`,
    /// it stops at the last generation in which something was due.
    fn run(&mut self, inputs: Inputs, until: Option<Nanos>, most: u64) -> Result<()>;

    /// The first half of a round, when the world is a component. Nothing is due before `now`.
    fn begin_round(&mut self, inputs: Inputs, now: Nanos) -> Result<()> {
        self.run(inputs, Some(now), u64::MAX)
    }

    /// The second half, which takes in what has been sent since the first.
    fn end_round(&mut self) -> Result<()> {
        Ok(())
    }

    /// The names of the model's input ports, and of its output ports.
    fn ports(&self) -> [Vec<String>; 2];

    fn send(&mut self, time: Duration, port: &str, value: f64) -> Result<()>;

    fn take_outputs(&mut self) -> Vec<Event>;

    /// Shows `observer` every publication from now on: by time, then round, then space and cell.
    fn observe(&mut self, observer: Observer);

    fn take_observer(&mut self) -> Option<Observer>;

    /// All that it holds besides its cells.
    fn clock(&mut self, inputs: Inputs) -> Result<Clock>;

    /// Gives that to an engine which has its cells, and has not run.
    fn set_clock(&mut self, inputs: Inputs, clock: &Clock) -> Result<()>;

    /// Whether its cells have left the GPU that they were on, or would have been on.
    fn is_on_host(&self) -> bool {
        false
    }

    /// Its warnings so far. Later ones go at the end.
    fn notes(&self) -> Vec<String>;
}
