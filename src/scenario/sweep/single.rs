//! Runs that are not batched: each on a simulation of its own, and several at a time if they are small.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Instant;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::run::{GoOn, Runner, TURN, blame};
use super::tally::Outcome;
use crate::engine::STRIDE;
use crate::simulation::Variant;
use crate::{Builder, Error, Result, Stop};

/// Cuts a run into calls that are short enough for it to be stopped between them.
struct Pace<'a> {
    is_stopped: &'a AtomicBool,
    stride: u64,
}

impl Pace<'_> {
    /// Does up to `most` steps of some work, which is told how many.
    fn go<T>(&mut self, most: u64, work: impl FnOnce(u64) -> Result<T>) -> Result<T> {
        if self.is_stopped.load(Relaxed) {
            return Err(Error::Stopped("the sweep was stopped".into()));
        }
        let (started, done) = (Instant::now(), work(self.stride.min(most))?);
        if self.stride <= most && started.elapsed() < TURN / 2 {
            self.stride = self.stride.saturating_mul(2);
        }
        Ok(done)
    }
}

impl Runner<'_> {
    /// Their outcomes, unless it is told not to go on. It asks on the caller's thread, while others step.
    pub fn singles(
        &self,
        pool: &ThreadPool,
        subjects: &[usize],
        variants: &[Variant],
        go_on: GoOn,
    ) -> Result<Option<Vec<Outcome>>> {
        let (is_stopped, (sender, ended)) = (AtomicBool::new(false), channel());
        let builder = |subject: usize| &self.sweep.subjects[subject].0;
        let is_small = builder(subjects[0]).suits_one_thread(self.cells);
        let single = |(&subject, variant): (&usize, &Variant)| {
            let (own, pace) = (
                builder(subject).varied(variant),
                Pace {
                    is_stopped: &is_stopped,
                    stride: STRIDE,
                },
            );
            let own = if is_small { own.threads(1) } else { own };
            self.single(subject, own, pace)
                .map_err(|error| blame(error, variant))
        };
        let outcomes = pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                _ = sender.send(match is_small {
                    true => subjects.par_iter().zip(variants).map(single).collect(),
                    false => subjects.iter().zip(variants).map(single).collect(),
                });
            });
            loop {
                match ended.recv_timeout(TURN) {
                    Err(RecvTimeoutError::Timeout) => _ = is_stopped.fetch_or(!go_on(0.0), Relaxed),
                    outcomes => return outcomes.ok(),
                }
            }
        });
        outcomes.filter(|_| !is_stopped.load(Relaxed)).transpose()
    }

    fn single(&self, subject: usize, builder: Builder, mut pace: Pace) -> Result<Outcome> {
        let (sweep, mut outcome) = (self.sweep, Outcome::default());
        let mut sim = builder
            .expected_generations(self.steps.min(1 << 20))
            .build()?;
        let is_looked_at = |now: u64, first| {
            sweep
                .every
                .is_some_and(|it| now == first || now.is_multiple_of(it))
        };
        let now = if let Some(scenario) = &sweep.subjects[subject].1 {
            let mut session = scenario.session(sim)?.memory_budget(0).start()?;
            let first = session.now();
            let last = sweep
                .steps
                .map_or(scenario.end(&session), |it| it.saturating_add(first));
            while session.now() < last {
                let now = session.now();
                if is_looked_at(now, first) {
                    outcome.read(session.simulation_mut(), now, &self.measures, None)?;
                }
                pace.go(self.next_look(now, last) - now, |ticks| {
                    session.advance(ticks)
                })?;
            }
            sim = session.into_simulation();
            last.max(first)
        } else if let Some(time) = sweep.until {
            while !pace.go(u64::MAX, |instants| sim.run_toward(time, instants))? {}
            sim.generation()
        } else {
            let (first, mut stop) = (sim.generation(), Stop::Limit);
            let last = first.saturating_add(self.steps);
            while sim.generation() < last && stop != Stop::Stable {
                let now = sim.generation();
                if is_looked_at(now, first) {
                    outcome.read(&mut sim, now, &self.measures, None)?;
                }
                stop = pace.go(self.next_look(now, last) - now, |steps| {
                    match sweep.until_stable {
                        true => sim.step_until_stable(steps),
                        false => sim.step(steps).map(|()| Stop::Limit),
                    }
                })?;
            }
            sim.generation()
        };
        outcome.read(&mut sim, now, &self.measures, Some(&sweep.conditions))?;
        Ok(outcome)
    }
}
