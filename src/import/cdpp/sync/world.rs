//! A synchronous world and its clock: where its cells are, and when they move.

use std::sync::Arc;
use std::time::Duration;

use super::audience::Audience;
use super::host::Host;
use super::lower::{History, lower};
use super::lowered::{End, Lowered};
use super::recognize::Synchrony;
use super::{Options, Refusal};
use crate::devs::{Clock, Event, Nanos, Observer, Time, later};
use crate::engine::Slot;
use crate::engine::timed::{Kept, Timed};
use crate::error::find_name;
use crate::grid::Patch;
use crate::import::cdpp::Facade;
use crate::import::cdpp::ast::Space;
use crate::program::Inputs;
use crate::{Error, Result};

pub(super) enum Cells {
    Host(Host),
    Lowered(Box<Lowered>),
}

pub(crate) struct World {
    pub(super) space: Arc<Space>,
    pub(super) cells: Cells,
    pub(super) saved: [Kept; Slot::COUNT],
    /// Why the cells have no program, when they last were found to have none.
    pub refusal: Option<Refusal>,
    pub(super) options: Options,
    /// Whether cells on the host should be offered a program before they are next evaluated.
    seeks_program: bool,
    has_had_program: bool,
    history: History,
    /// Whether the cells are yet to be evaluated, since they began or were changed from outside.
    is_fresh: bool,
    now: Nanos,
    ports: [Vec<String>; 2],
    audience: Audience,
    notes: Vec<String>,
    failure: Option<String>,
}

impl World {
    /// A world at time 0. Its cells are offered a program by `init`.
    pub fn new(facade: &Facade, synchrony: Synchrony, mut options: Options) -> Result<Self> {
        let (system, space) = (&facade.system, facade.space().clone());
        Ok(Self {
            cells: Cells::Host(Host::new((options.host)(&space, true)?)),
            space,
            saved: Default::default(),
            refusal: None,
            options,
            seeks_program: true,
            has_had_program: false,
            history: History::default(),
            is_fresh: true,
            now: 0,
            ports: [system.top.inputs.clone(), system.top.outputs.clone()],
            audience: Audience {
                synchrony,
                observer: None,
                outputs: Vec::new(),
            },
            notes: Vec::new(),
            failure: None,
        })
    }

    pub(super) fn period(&self) -> Nanos {
        self.audience.synchrony.period
    }

    /// Brings the cells to the host, if they are not there.
    fn host(&mut self) -> Result<&mut Host> {
        if let Cells::Lowered(lowered) = &mut self.cells {
            let mut doubles = Host::new((self.options.host)(&self.space, false)?);
            lowered.unload(&self.space, &mut doubles)?;
            self.cells = Cells::Host(doubles);
        }
        match &mut self.cells {
            Cells::Host(doubles) => Ok(doubles),
            Cells::Lowered(_) => unreachable!("they have just been moved"),
        }
    }

    /// Changes a port's values from outside.
    pub(super) fn edit(&mut self, port: usize, patch: &Patch) -> Result<()> {
        self.is_fresh = true;
        if let Cells::Lowered(lowered) = &mut self.cells
            && lowered.write(port, patch)?
        {
            return Ok(());
        }
        self.host()?.write(port, patch)?;
        self.seeks_program |= self.has_had_program;
        Ok(())
    }

    /// Gives the cells a program, if they seek one and can have one.
    pub(super) fn settle(&mut self) -> Result<()> {
        if !self.seeks_program {
            return Ok(());
        }
        let (must_stay, generation) = (self.must_log_on_host(), self.generation());
        let Cells::Host(doubles) = &mut self.cells else {
            return Ok(());
        };
        let lowering = match must_stay {
            true => Err("its rules publish their ports in orders that only they know".into()),
            false => lower(&self.space, doubles, self.history)?,
        };
        // An engine that took the first program may refuse a wider one, which need not end the run.
        let may_stay = self.has_had_program && !self.options.needs_program;
        let opened = match lowering.map(|it| ((self.options.open)(&it.program, &it.lens()), it)) {
            Ok((Err(error), _)) if may_stay => Err(format!("its engine refused it ({error})")),
            Ok((engine, lowering)) => Ok((engine?, lowering)),
            Err(why) => Err(why),
        };
        let refusal = match opened {
            Ok((engine, lowering)) => {
                let lowered = Lowered::new(lowering, engine, &self.space, doubles, generation)?;
                (self.cells, self.has_had_program) = (Cells::Lowered(Box::new(lowered)), true);
                None
            }
            Err(why) if self.options.needs_program => {
                let when = format!(" from {} on", Time::from_nanos(self.now));
                return Err(Error::Argument(format!(
                    "a GPU cannot run this model exactly{}: {why}; use the `cpu` engine",
                    if self.has_had_program { &when } else { "" }
                )));
            }
            Err(why) => Some(why),
        };
        (self.refusal, self.seeks_program) = (refusal, false);
        Ok(())
    }

    /// Whether a cell's publications may be watched, and come in another order than its ports'.
    fn must_log_on_host(&self) -> bool {
        let mut rules = self
            .space
            .sections
            .iter()
            .flat_map(|section| &section.rules);
        self.audience.observer.is_some()
            && !self.space.inertial
            && rules.any(|rule| !rule.results.is_sorted_by_key(|result| result.0))
    }

    /// Runs to generation `last`, and evaluates the cells there. It is true if it found them quiet on
    /// the way, and so stopped. If it `seeks_quiet`, that is at the very first such generation.
    fn advance(&mut self, last: u64, seeks_quiet: bool) -> Result<bool> {
        if matches!(self.cells, Cells::Lowered(_)) && self.must_log_on_host() {
            self.host()?;
            self.seeks_program = true;
        }
        loop {
            self.settle()?;
            self.is_fresh = false;
            match self.run_program(last, seeks_quiet)? {
                Some(End::Reached) => return Ok(false),
                Some(End::Quiet) => return Ok(true),
                Some(End::Trouble) => self.evaluate_trouble()?,
                None => self.evaluate()?,
            }
            let (generation, period) = (self.generation(), self.period());
            let Cells::Host(doubles) = &mut self.cells else {
                unreachable!("they were evaluated on the host")
            };
            if doubles.is_quiet() || generation == last {
                return Ok(doubles.is_quiet());
            }
            self.now = later(generation * period, period)?;
            let watched = self.audience.watched_cells(self.space.dim.iter().product());
            doubles.publish(watched, |change| {
                self.audience.tell(&self.space, self.now, change)
            })?;
            self.seeks_program |= self.refusal.is_none();
        }
    }

    fn evaluate(&mut self) -> Result<()> {
        let (time, warns) = (self.generation() * self.period(), !self.history.has_warned);
        let Cells::Host(doubles) = &mut self.cells else {
            return Ok(());
        };
        let (warning, outcome) = doubles.evaluate(time, warns);
        self.history.has_warned |= warning.is_some();
        self.notes.extend(warning);
        if let Err(Error::Fault(fault)) = &outcome {
            self.failure = Some(fault.clone());
        }
        outcome
    }

    fn evaluate_trouble(&mut self) -> Result<()> {
        let had_warned = self.history.has_warned;
        self.host()?;
        self.evaluate()?;
        self.history.has_escaped |= self.history.has_warned == had_warned;
        Ok(())
    }

    /// Runs the cells' program, if they have one.
    fn run_program(&mut self, last: u64, seeks_quiet: bool) -> Result<Option<End>> {
        let (generation, period) = (self.generation(), self.period());
        let Cells::Lowered(lowered) = &mut self.cells else {
            return Ok(None);
        };
        lowered.generation = generation;
        let audience = &mut self.audience;
        let watched = audience.watched(&lowered.lowering.planes);
        let mut run = || {
            let Some(rect) = watched else {
                return lowered.run(last, seeks_quiet);
            };
            loop {
                let end = lowered.run(lowered.generation, true)?;
                if end != End::Reached || lowered.generation == last {
                    return Ok(end);
                }
                let (time, store) = ((lowered.generation + 1) * period, &self.options.store);
                lowered.step_seen(rect, self.space.inertial, store, |change| {
                    audience.tell(&self.space, time, change)
                })?;
            }
        };
        let end = run();
        self.now = self.now.max(lowered.generation * period);
        end.map(Some)
    }

    fn is_quiet(&mut self) -> Result<bool> {
        match &mut self.cells {
            Cells::Host(doubles) => Ok(doubles.is_quiet()),
            Cells::Lowered(lowered) => lowered.is_quiet(),
        }
    }
}

impl Timed for World {
    fn now(&self) -> Nanos {
        self.now
    }

    fn generation(&self) -> u64 {
        self.now / self.period()
    }

    fn next_time(&mut self, _inputs: Inputs) -> Result<Option<Nanos>> {
        if self.is_fresh {
            return Ok(Some(self.now));
        }
        let next = later(self.generation() * self.period(), self.period());
        (!self.is_quiet()?).then_some(next).transpose()
    }

    fn run(&mut self, _inputs: Inputs, until: Option<Nanos>, most: u64) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(Error::Fault(failure.clone()));
        }
        let due = until.unwrap_or(Nanos::MAX - 1) / self.period();
        let last = self.generation().saturating_add(most).min(due);
        let is_quiet = self.advance(last, until.is_none())?;
        if let Some(until) = until
            && (is_quiet || last == due || self.is_quiet()?)
        {
            self.now = until;
        }
        Ok(())
    }

    fn ports(&self) -> [Vec<String>; 2] {
        self.ports.clone()
    }

    /// No input of a synchronous model leads anywhere.
    fn send(&mut self, time: Duration, port: &str, _value: f64) -> Result<()> {
        find_name("input port", port, self.ports[0].iter().map(String::as_str))?;
        Time(time).not_before(self.now).map(drop)
    }

    fn take_outputs(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.audience.outputs)
    }

    fn observe(&mut self, observer: Observer) {
        self.audience.observer = Some(observer);
    }

    fn take_observer(&mut self) -> Option<Observer> {
        self.audience.observer.take()
    }

    fn clock(&mut self, _inputs: Inputs) -> Result<Clock> {
        match &self.failure {
            Some(failure) => Err(Error::Fault(failure.clone())),
            None => Ok(Clock {
                now: self.now,
                is_settled: !self.is_fresh,
                ..Clock::default()
            }),
        }
    }

    fn set_clock(&mut self, inputs: Inputs, clock: &Clock) -> Result<()> {
        self.now = later(clock.now, 0)?;
        match clock.is_settled {
            true => self.run(inputs, Some(clock.now), 0),
            false => Ok(()),
        }
    }

    fn is_on_host(&self) -> bool {
        self.refusal.is_some()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
