//! Worlds that keep simulated time: their clock, their ports, and how they are opened.

mod cdpp;
mod check;
mod component;
mod open;
mod ports;

use std::time::Duration;

pub use self::component::Component;
pub(super) use self::open::start;
use super::{Simulation, Stop};
use crate::devs::{Event, Nanos, Publication, Time};
use crate::engine::timed::Timed;
use crate::program::Inputs;
use crate::{Error, Model, Result};

impl Model {
    /// Fails if the model is timed, so that `what` cannot be done.
    pub(crate) fn ensure_untimed(&self, what: &str) -> Result<()> {
        match self.is_timed() {
            true => Err(Error::Argument(format!(
                "`{}` keeps simulated time, so {what}",
                self.name()
            ))),
            false => Ok(()),
        }
    }
}

impl Simulation {
    /// The simulated time that has been reached, if the model [is timed](Model::is_timed).
    pub fn time(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.chosen.engine.as_timed()?.now()))
    }

    /// When something is next due in a timed world, or `None` if nothing is.
    pub fn next_time(&mut self) -> Result<Option<Duration>> {
        let (timed, inputs) = self.timed()?;
        Ok(timed.next_time(inputs)?.map(Duration::from_nanos))
    }

    /// Runs all that is due up to and including this time, which is then the world's.
    pub fn run_until(&mut self, time: Duration) -> Result<()> {
        self.run_toward(time, u64::MAX).map(drop)
    }

    /// As [`Self::run_until`], but for at most this many generations. It says whether it got there.
    pub fn run_toward(&mut self, time: Duration, generations: u64) -> Result<bool> {
        let until = Time(time).not_before(self.timed()?.0.now())?;
        self.run_timed(Some(until), generations)?;
        Ok(self.time() == Some(time))
    }

    /// Has a value arrive on an input port of a timed world, now or later.
    pub fn send(&mut self, time: Duration, port: &str, value: f64) -> Result<()> {
        self.timed()?.0.send(time, port, value)?;
        self.revision += 1;
        Ok(())
    }

    /// What has left by a timed world's output ports since the last call, in order.
    pub fn take_outputs(&mut self) -> Vec<Event> {
        let timed = self.chosen.engine.as_timed_mut();
        timed.map(Timed::take_outputs).unwrap_or_default()
    }

    /// Shows `observer` each result of a timed world's cells as it lands: by time, then by round, and
    /// then cell by cell. It replaces any earlier observer.
    pub fn on_publication(
        &mut self,
        observer: impl FnMut(&Publication) + Send + 'static,
    ) -> Result<()> {
        self.timed()?.0.observe(Box::new(observer));
        Ok(())
    }

    /// [`Self::step_until_stable`], for a world that knows when nothing is due.
    pub(super) fn run_until_quiet(&mut self, limit: u64) -> Result<Stop> {
        self.run_timed(None, limit)?;
        Ok(self.next_time()?.map_or(Stop::Stable, |_| Stop::Limit))
    }

    fn run_timed(&mut self, until: Option<Nanos>, most: u64) -> Result<()> {
        let (timed, inputs) = self.timed()?;
        let outcome = timed.run(inputs, until, most);
        self.generation = timed.generation();
        outcome
    }

    fn timed(&mut self) -> Result<(&mut dyn Timed, Inputs<'_>)> {
        let timed = self.chosen.engine.as_timed_mut().ok_or_else(|| {
            Error::Argument(format!(
                "`{}` has generations and no simulated time, since its rule has no delays",
                self.model.name()
            ))
        })?;
        Ok((timed, self.setup.inputs(self.generation)))
    }
}

#[cfg(feature = "formats")]
impl super::Builder {
    /// Sends a timed model the events in a file, each a time, an input port and a value, as in
    /// `00:00:01:500 spark 1` or `1.5s spark 1`.
    ///
    /// In a [resumed](Self::resume) run, those after the snapshot's time replace its own that were yet to come.
    pub fn events_file(mut self, path: impl Into<std::path::PathBuf>) -> Self {
        self.events.push(path.into());
        self
    }
}

#[cfg(feature = "formats")]
impl Simulation {
    /// Sends a file's events, or only those that come `after` a time.
    pub(super) fn send_file(
        &mut self,
        path: &std::path::Path,
        after: Option<Duration>,
    ) -> Result<()> {
        let [ports, _] = self.timed()?.0.ports();
        let is_cdpp = self.setup.cdpp.is_some();
        for (line, mut event) in crate::formats::events::read(path)? {
            if Some(event.time) <= after {
                continue;
            }
            if !ports.contains(&event.port) {
                let same = ports.iter().find(|it| it.eq_ignore_ascii_case(&event.port));
                event.port = same.cloned().unwrap_or(event.port);
            }
            if is_cdpp {
                event.value = f64::from(event.value as f32);
            }
            let sent = self.send(event.time, &event.port, event.value);
            sent.map_err(|error| Error::file(path, format!("line {line}: {error}")))?;
        }
        Ok(())
    }
}
