//! A coupled system as an engine, whose cells are those of one of its spaces.
//!
//! Whatever has to do with the cells but not with time, such as `init` and measures, is done by the
//! reference on a copy of them.

use std::sync::Arc;
use std::time::Duration;

use super::{Kept, Timed};
use crate::devs::{Clock, Event, Nanos, Observer, System, later, nanos};
use crate::engine::reference::Reference;
use crate::engine::{Engine, Slot};
use crate::grid::{Domain, Patch, Rect, Store, Zones};
use crate::program::{Inputs, Measure, Pass, Program, Total};
use crate::{Error, Result};

/// How a program's fields are found in a system.
pub(crate) trait Face: Send {
    fn read(&self, system: &System, field: usize, rect: Rect) -> Result<Patch>;

    fn write(&mut self, system: &mut System, field: usize, patch: &Patch) -> Result<()>;

    /// Hands on the parameters, before the system runs.
    fn tell(&mut self, _system: &mut System, _inputs: Inputs) -> Result<()> {
        Ok(())
    }

    /// Adds what the system's components are waiting for.
    fn fill_clock(&self, system: &mut System, clock: &mut Clock) -> Result<()>;

    /// Gives that to the components of a system that has not run.
    fn set_clock(&self, system: &mut System, clock: &Clock) -> Result<()>;

    /// The space's `bytes` and `evaluations`.
    fn costs(&self, system: &System) -> Result<(u64, u64)>;

    fn describe(&self) -> String;
}

pub(crate) struct Clockwork<F> {
    system: System,
    face: F,
    program: Arc<Program>,
    domain: Domain,
    /// The length of a generation, if the model is synchronous. Its clock then runs on in quiet.
    period: Option<Nanos>,
    /// The generations that were asked for when nothing was due.
    idle: u64,
    mirror: Option<Reference>,
    is_mirrored: bool,
    saved: [Kept; Slot::COUNT],
}

impl<F: Face> Clockwork<F> {
    pub fn new(
        system: System,
        face: F,
        program: Arc<Program>,
        domain: Domain,
        period: Option<Nanos>,
    ) -> Self {
        Self {
            system,
            face,
            program,
            domain,
            period,
            idle: 0,
            mirror: None,
            is_mirrored: false,
            saved: Default::default(),
        }
    }

    /// A reference that holds the present cells.
    fn mirror(&mut self) -> Result<&mut Reference> {
        let mirror = match &mut self.mirror {
            Some(mirror) => mirror,
            none => none.insert(Reference::new(self.program.clone(), self.domain)?),
        };
        if !self.is_mirrored {
            for band in Rect::whole(self.domain.size).bands(Rect::BAND) {
                for field in 0..self.program.fields.len() {
                    mirror.write(field, &self.face.read(&self.system, field, band)?)?;
                }
            }
            self.is_mirrored = true;
        }
        Ok(mirror)
    }

    /// The system, about to run.
    fn ready(&mut self, inputs: Inputs) -> Result<&mut System> {
        self.is_mirrored = false;
        self.face.tell(&mut self.system, inputs)?;
        Ok(&mut self.system)
    }
}

pub(crate) fn no_way_back() -> Error {
    Error::Argument("a timed world runs only forward, by whole instants".into())
}

impl<F: Face> Engine for Clockwork<F> {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        self.is_mirrored = false;
        self.face.write(&mut self.system, field, patch)
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        self.face.read(&self.system, field, rect)
    }

    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()> {
        let program = self.program.clone();
        let Some(init) = &program.init else {
            return Ok(());
        };
        self.mirror()?.init(inputs, supplied)?;
        for band in Rect::whole(self.domain.size).bands(Rect::BAND) {
            for field in init.writes.iter().map(|it| it.field) {
                let patch = self.mirror()?.read(field, band)?;
                self.face.write(&mut self.system, field, &patch)?;
            }
        }
        (self.mirror, self.is_mirrored) = (None, false);
        Ok(())
    }

    fn step(&mut self, inputs: Inputs, generations: u64) -> Result<()> {
        let end = self.generation().saturating_add(generations);
        let until = self.period.map(|it| later(0, end.saturating_mul(it)));
        self.run(inputs, until.transpose()?, generations)?;
        self.idle += end - self.generation();
        Ok(())
    }

    fn stopped_at(&self) -> Option<u64> {
        Some(self.generation())
    }

    fn run_stage(&mut self, _inputs: Inputs, _stage: usize) -> Result<()> {
        Err(no_way_back())
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        self.mirror()?.total(inputs, key, measure)
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        self.mirror()?.probe(inputs, key, probe)
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        let (fields, size) = (self.program.fields.len(), self.domain.size);
        self.saved[slot as usize] = Kept::of(self, fields, size, &Store::default())?;
        Ok(())
    }

    fn restore(&mut self, _slot: Slot) -> Result<()> {
        Err(no_way_back())
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        let (saved, size) = (self.saved[slot as usize].clone(), self.domain.size);
        saved.changes(self, size)
    }

    fn as_timed(&self) -> Option<&dyn Timed> {
        Some(self)
    }

    fn as_timed_mut(&mut self) -> Option<&mut dyn Timed> {
        Some(self)
    }

    fn evaluated(&self) -> Option<u64> {
        Some(self.face.costs(&self.system).ok()?.1)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn state_bytes(&self) -> u64 {
        self.face.costs(&self.system).map_or(0, |it| it.0)
    }

    fn describe(&self) -> String {
        self.face.describe()
    }
}

impl<F: Face> Timed for Clockwork<F> {
    fn now(&self) -> Nanos {
        self.system.time().as_nanos() as Nanos
    }

    fn generation(&self) -> u64 {
        match self.period {
            Some(period) => self.now() / period,
            None => self.system.instants().saturating_add(self.idle),
        }
    }

    fn next_time(&mut self, inputs: Inputs) -> Result<Option<Nanos>> {
        self.face.tell(&mut self.system, inputs)?;
        self.system.next_time().map(nanos).transpose()
    }

    fn run(&mut self, inputs: Inputs, until: Option<Nanos>, most: u64) -> Result<()> {
        self.ready(inputs)?.run(until, most)
    }

    fn begin_round(&mut self, inputs: Inputs, now: Nanos) -> Result<()> {
        self.ready(inputs)?.begin_round(now)
    }

    fn end_round(&mut self) -> Result<()> {
        self.system.end_round()
    }

    fn ports(&self) -> [Vec<String>; 2] {
        self.system.ports()
    }

    fn send(&mut self, time: Duration, port: &str, value: f64) -> Result<()> {
        self.system.send(time, port, value)
    }

    fn take_outputs(&mut self) -> Vec<Event> {
        self.system.take_outputs()
    }

    fn observe(&mut self, observer: Observer) {
        self.system.observe(observer);
    }

    fn take_observer(&mut self) -> Option<Observer> {
        self.system.take_observer()
    }

    fn clock(&mut self, inputs: Inputs) -> Result<Clock> {
        self.face.tell(&mut self.system, inputs)?;
        let mut clock = self.system.clock()?;
        // What the cells of a synchronous model wait for follows from their values.
        if self.period.is_some() {
            return Ok(Clock {
                now: clock.now,
                is_settled: clock.is_settled,
                ..Clock::default()
            });
        }
        clock.idle = self.idle;
        self.face.fill_clock(&mut self.system, &mut clock)?;
        Ok(clock)
    }

    fn set_clock(&mut self, inputs: Inputs, clock: &Clock) -> Result<()> {
        self.system.set_clock(clock)?;
        self.idle = clock.idle;
        match self.period {
            None => self.face.set_clock(&mut self.system, clock),
            Some(_) if clock.is_settled => self.run(inputs, Some(clock.now), 0),
            Some(_) => Ok(()),
        }
    }

    fn notes(&self) -> Vec<String> {
        self.system.notes()
    }
}
