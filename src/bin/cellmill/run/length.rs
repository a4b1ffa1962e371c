//! Steps to the end of a run, which is a number of generations, a time, stability or a repeat, pausing on the
//! way to be looked at.

use std::str::FromStr;
use std::time::{Duration, Instant};

use cellmill::devs::Time;
use cellmill::{Period, Simulation, Stop};

use super::{Pace, is_interrupted};
use crate::Outcome;

/// How much longer a run steps than it looks for floats that are not finite.
const STEPPING_PER_CHECK: u32 = 50;

#[derive(PartialEq, Eq)]
pub enum End {
    Steps,
    Time,
    Stable,
    Periodic(Period),
    Interrupted,
    /// Whoever was reading frames from stdout has gone.
    Unread,
    /// A sparse world has no room for another generation, as this says.
    Memory(String),
    /// A float is NaN or infinite, as this says.
    Unfinite(String),
}

/// How often a run pauses.
#[derive(Clone, Copy)]
pub enum Every {
    Generations(u64),
    Time(Duration),
}

impl FromStr for Every {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text.parse(), text.parse()) {
            (Ok(generations @ 1..), _) => Ok(Self::Generations(generations)),
            (_, Ok(Time(time))) if !time.is_zero() => Ok(Self::Time(time)),
            _ => Err("write a number of generations from 1 up, or a time as in 500ms".into()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Length {
    pub steps: Option<u64>,
    pub until: Option<Duration>,
    pub until_stable: bool,
    pub until_periodic: bool,
    pub every: Option<Every>,
    /// It is also looked at after each multiple of this many generations.
    pub stride: Option<u64>,
}

/// What a run is looked at for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// It is at the start, or at one of its pauses.
    Pause,
    /// Some generations have run.
    Batch,
}

impl Length {
    /// About how many pauses there will be, the start among them.
    pub fn pauses(&self) -> u64 {
        let later = match (self.every, self.steps, self.until) {
            (Some(Every::Generations(every)), Some(steps), _) => steps / every,
            (Some(Every::Time(every)), None, Some(until)) => until.div_duration_f64(every) as u64,
            _ => 0,
        };
        later.saturating_add(1)
    }

    /// How many intervals between pauses lie behind a world.
    pub fn intervals(&self, sim: &Simulation) -> f64 {
        match (self.every, sim.time()) {
            (Some(Every::Generations(every)), _) => sim.generation() as f64 / every as f64,
            (Some(Every::Time(every)), Some(now)) => now.div_duration_f64(every),
            _ => 0.0,
        }
    }

    /// The generation or the time of the next pause.
    fn next_pause(&self, sim: &Simulation) -> (Option<u64>, Option<Duration>) {
        match (self.every, sim.time()) {
            (Some(Every::Generations(every)), _) => {
                ((sim.generation() + 1).checked_next_multiple_of(every), None)
            }
            (Some(Every::Time(every)), Some(now)) => {
                let late = Duration::from_nanos((now.as_nanos() % every.as_nanos()) as u64);
                (None, Some(now - late + every))
            }
            _ => (None, None),
        }
    }

    /// Runs up to `batch` generations, and no further than a time.
    fn advance(
        &self,
        sim: &mut Simulation,
        batch: u64,
        time: Option<Duration>,
    ) -> cellmill::Result<Stop> {
        let Some(time) = time else {
            return match self.until_stable {
                true => sim.step_until_stable(batch),
                false => sim.step(batch).map(|()| Stop::Limit),
            };
        };
        if !self.until_stable {
            // With no time to end at, a quiet world would pause for ever.
            let has_arrived = sim.run_toward(time, batch)?;
            let is_over = has_arrived && self.until.is_none() && sim.next_time()?.is_none();
            return Ok(if is_over { Stop::Stable } else { Stop::Limit });
        }
        // An instant at a time, for the clock to stop at the last change.
        let last = sim.generation().saturating_add(batch);
        while let Some(next) = sim.next_time()? {
            if sim.generation() >= last {
                return Ok(Stop::Limit);
            }
            sim.run_until(next.min(time))?;
            if next > time {
                return Ok(Stop::Limit);
            }
        }
        Ok(Stop::Stable)
    }

    /// Steps to the end of the run, or until `look` gives `false`. It gives the time that stepping
    /// alone took.
    pub fn run(
        self,
        sim: &mut Simulation,
        mut look: impl FnMut(&mut Simulation, Look) -> Outcome<bool>,
    ) -> Outcome<(End, Duration)> {
        let (mut pace, mut took) = (Pace::new(self.steps, sim), Duration::ZERO);
        let end = self.steps.map(|it| sim.generation().saturating_add(it));
        if matches!(self.every, Some(Every::Time(_))) && self.steps != Some(0) {
            // Each frame shows all that has happened by its time, and so does the first.
            sim.run_until(sim.time().unwrap_or_default())?;
        }
        look(sim, Look::Pause)?;
        let mut next_check = Duration::ZERO;
        loop {
            let (from, started) = (sim.generation(), Instant::now());
            let (generation, time) = self.next_pause(sim);
            let look_at = self
                .stride
                .and_then(|it| (from + 1).checked_next_multiple_of(it));
            let last = [generation, end, look_at].into_iter().flatten().min();
            let batch = pace.batch().min(last.unwrap_or(u64::MAX) - from);
            let limit = time.into_iter().chain(self.until).min();
            let mut period = None;
            let stop = match self.until_periodic {
                true => sim.step_until_periodic(batch).map(|found| {
                    period = found;
                    Stop::Limit
                }),
                false => self.advance(sim, batch, limit.filter(|_| batch > 0)),
            };
            sim.finish()?;
            took += started.elapsed();
            let is_paused =
                Some(sim.generation()) == generation || (time.is_some() && sim.time() == time);
            let stop = match stop {
                Err(cellmill::Error::TooLarge(why)) => {
                    // The test for stability can run out after its generation is complete.
                    if is_paused {
                        look(sim, Look::Pause)?;
                    }
                    return Ok((End::Memory(why), took));
                }
                stop => stop?,
            };
            pace.tell_time(sim, self.until);
            pace.advance(sim.generation() - from, started.elapsed());
            let end = if !look(sim, if is_paused { Look::Pause } else { Look::Batch })? {
                End::Unread
            } else if let Some(period) = period {
                End::Periodic(period)
            } else if stop == Stop::Stable {
                End::Stable
            } else if self.until.is_some() && sim.time() == self.until {
                End::Time
            } else if Some(sim.generation()) == end {
                End::Steps
            } else if is_interrupted() {
                End::Interrupted
            } else if took < next_check {
                continue;
            } else {
                let started = Instant::now();
                match unfinite(sim)? {
                    Some(end) => return Ok((end, took)),
                    None => next_check = took + started.elapsed() * STEPPING_PER_CHECK,
                }
                continue;
            };
            return Ok((unfinite(sim)?.unwrap_or(end), took));
        }
    }
}

fn unfinite(sim: &mut Simulation) -> Outcome<Option<End>> {
    match sim.check_finite() {
        Err(cellmill::Error::Fault(why)) => Ok(Some(End::Unfinite(why))),
        checked => Ok(checked.map(|()| None)?),
    }
}
