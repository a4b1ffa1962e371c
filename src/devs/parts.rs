//! The components that most models need: a source of jobs, a place to wait, and a worker.

use std::collections::VecDeque;
use std::iter;
use std::time::Duration;

use super::{Atomic, GeneratorClock, Message, Outbox};
use crate::Result;
use crate::program::draw::Draws;

type Durations = Box<dyn Iterator<Item = Duration> + Send>;

/// Endless draws from an exponential distribution.
fn exponential(mean: Duration, seed: u64) -> impl Iterator<Item = Duration> {
    (0..).map(move |index| {
        let uniform = (f64::from(Draws::new(seed, index).keys[0]) + 0.5) / 2f64.powi(32);
        let seconds = -libm::log(uniform) * mean.as_secs_f64();
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    })
}

/// Sends 0 on its port `out` at time 0, and then 1, 2 and so on, each after a wait.
pub struct Generator {
    waits: Durations,
    pub(crate) clock: GeneratorClock,
    increment: f64,
}

impl Generator {
    /// One with these waits. It stops when they run out.
    pub fn new(waits: impl IntoIterator<Item = Duration, IntoIter: Send + 'static>) -> Self {
        Self {
            waits: Box::new(waits.into_iter()),
            clock: GeneratorClock {
                waited: 0,
                due: Some(Duration::ZERO),
                value: 0.0,
            },
            increment: 1.0,
        }
    }

    /// One whose waits are all the same.
    pub fn every(wait: Duration) -> Self {
        Self::new(iter::repeat(wait))
    }

    /// One whose waits are exponential, which makes a Poisson process.
    pub fn exponential(mean: Duration, seed: u64) -> Self {
        Self::new(exponential(mean, seed))
    }

    /// Sends `first` first, and each later value `increment` above the last.
    #[must_use]
    pub fn counting(mut self, first: f64, increment: f64) -> Self {
        (self.clock.value, self.increment) = (first, increment);
        self
    }
}

impl Atomic for Generator {
    fn outputs(&self) -> Vec<String> {
        vec!["out".into()]
    }

    fn next_time(&self) -> Option<Duration> {
        self.clock.due
    }

    fn output(&mut self, _now: Duration, out: &mut Outbox) -> Result<()> {
        out.send(0, self.clock.value);
        Ok(())
    }

    fn transition(&mut self, now: Duration, _inputs: &[Message]) -> Result<()> {
        self.clock = GeneratorClock {
            waited: self.clock.waited.wrapping_add(1),
            due: self.waits.next().map(|wait| now.saturating_add(wait)),
            value: self.clock.value + self.increment,
        };
        Ok(())
    }
}

/// Keeps the values that come to `in`, and sends them on `out` in order: the first at once, and each
/// of the others when a message on `done` says that the last has been dealt with.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    jobs: VecDeque<f64>,
    is_blocked: bool,
}

impl Queue {
    /// An empty queue.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many values have not been sent on.
    pub fn waiting(&self) -> usize {
        self.jobs.len()
    }
}

impl Atomic for Queue {
    fn inputs(&self) -> Vec<String> {
        vec!["in".into(), "done".into()]
    }

    fn outputs(&self) -> Vec<String> {
        vec!["out".into()]
    }

    fn next_time(&self) -> Option<Duration> {
        (!self.is_blocked && !self.jobs.is_empty()).then_some(Duration::ZERO)
    }

    fn output(&mut self, _now: Duration, out: &mut Outbox) -> Result<()> {
        if let Some(job) = self.jobs.pop_front() {
            out.send(0, job);
            self.is_blocked = true;
        }
        Ok(())
    }

    fn transition(&mut self, _now: Duration, inputs: &[Message]) -> Result<()> {
        for input in inputs {
            match input.port {
                0 => self.jobs.push_back(input.value),
                _ => self.is_blocked = false,
            }
        }
        Ok(())
    }
}

/// Holds a value that comes to `in` for a service time, and then sends it on `out`. One that comes
/// meanwhile is lost, so a [`Queue`] usually stands before it.
pub struct Server {
    times: Durations,
    /// With the time at which it is done.
    job: Option<(Duration, f64)>,
    lost: u64,
}

impl Server {
    /// One with these service times. When they run out, it takes no more.
    pub fn new(times: impl IntoIterator<Item = Duration, IntoIter: Send + 'static>) -> Self {
        Self {
            times: Box::new(times.into_iter().fuse()),
            job: None,
            lost: 0,
        }
    }

    /// One whose service times are all the same.
    pub fn constant(time: Duration) -> Self {
        Self::new(iter::repeat(time))
    }

    /// One whose service times are exponential. They are not those of a generator with this seed.
    pub fn exponential(mean: Duration, seed: u64) -> Self {
        Self::new(exponential(mean, !seed))
    }

    /// How many values it could not take.
    pub fn lost(&self) -> u64 {
        self.lost
    }
}

impl Atomic for Server {
    fn inputs(&self) -> Vec<String> {
        vec!["in".into()]
    }

    fn outputs(&self) -> Vec<String> {
        vec!["out".into()]
    }

    fn next_time(&self) -> Option<Duration> {
        self.job.map(|(done, _)| done)
    }

    fn output(&mut self, _now: Duration, out: &mut Outbox) -> Result<()> {
        if let Some((_, job)) = self.job.take() {
            out.send(0, job);
        }
        Ok(())
    }

    fn transition(&mut self, now: Duration, inputs: &[Message]) -> Result<()> {
        for input in inputs {
            match self.job.is_none().then(|| self.times.next()).flatten() {
                Some(time) => self.job = Some((now.saturating_add(time), input.value)),
                None => self.lost += 1,
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Generator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Generator")
            .field("increment", &self.increment)
            .finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("job", &self.job)
            .finish_non_exhaustive()
    }
}
