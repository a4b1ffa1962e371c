//! A simulation with a plan, agents and a player, whose time can be moved either way.
//!
//! The plan and the agents do the same whenever a tick is played again, so a recording need only hold
//! the player's decisions, and checkpoints to spare most of the replay.

mod builder;
mod checkpoints;
mod tick;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use self::builder::SessionBuilder;
use self::checkpoints::Checkpoints;
use super::agent::Member;
use super::plan::{Conduct, Schedule};
use super::{Agent, Event, Progress};
use crate::error::find_name;
use crate::{Error, Result, Simulation};

/// The last tick.
const LAST: u64 = 1 << 62;

fn ensure_within(tick: u64) -> Result<()> {
    match tick <= LAST {
        true => Ok(()),
        false => Err(Error::Argument("a session ends at tick 2^62".into())),
    }
}

/// Who made something happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// An action of the timeline.
    Plan,
    /// An agent.
    Agent,
    /// The player, by [`Session::decide`].
    Decision,
}

/// A line of a session's log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// When.
    pub tick: u64,
    /// Who it is about.
    pub origin: Origin,
    /// The name of the action or the agent. A decision has none.
    pub name: String,
    /// What happened, in words for a person.
    pub text: String,
}

/// All that changes as a session runs, besides the simulation.
#[derive(Clone)]
struct State {
    now: u64,
    agents: Vec<Member>,
    conduct: Conduct,
    /// The next tick at which the plan may call for anything.
    wake: Option<u64>,
    /// How many of the decisions have taken effect, and how many entries of the log are of the past.
    decided: usize,
    logged: usize,
}

/// A simulation that is played: by a [`Timeline`](super::Timeline), by [`Agent`]s, and by the decisions
/// of a player. It can go to any tick that it has recorded, and gives the same cells as it had then.
///
/// ```
/// # use cellmill::{Model, Simulation, scenario::Session};
/// let life = Simulation::builder(&Model::builtin("life")?).size([64, 64]).build()?;
/// let mut session = Session::builder(life).start()?;
/// session.seek(30)?;
/// let then = session.simulation_mut().state_hash()?;
/// session.advance(70).and(session.rewind(70))?;
/// assert_eq!(session.simulation_mut().state_hash()?, then);
/// # Ok::<(), cellmill::Error>(())
/// ```
pub struct Session {
    sim: Simulation,
    plan: Arc<Schedule>,
    tick: Option<Duration>,
    state: State,
    decisions: Vec<(u64, Event)>,
    log: Vec<Entry>,
    checkpoints: Checkpoints,
    /// The furthest tick that has been played.
    end: u64,
    /// The simulation's revision and generation, as the session left them.
    left: (u64, u64),
    /// In ticks a second, and the part of a tick that real time has made due.
    speed: f64,
    owed: f64,
}

impl Session {
    /// Starts to describe a session, which begins at the simulation's present.
    pub fn builder(sim: Simulation) -> SessionBuilder {
        SessionBuilder::new(sim)
    }

    /// The world as it is now.
    pub fn simulation(&self) -> &Simulation {
        &self.sim
    }

    /// The same, to measure, read and draw. A change that is made through this could not be replayed, so
    /// the recording then begins again from there; [`Self::decide`] makes changes that can.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.sim
    }

    /// Ends the session, and keeps its world.
    pub fn into_simulation(self) -> Simulation {
        self.sim
    }

    /// The present tick.
    pub fn now(&self) -> u64 {
        match (self.tick, self.sim.time()) {
            (Some(tick), Some(time)) => (time.as_nanos() / tick.as_nanos()) as u64,
            _ => self.sim.generation(),
        }
    }

    /// The length of a tick, if it was given one.
    pub fn tick_length(&self) -> Option<Duration> {
        self.tick
    }

    /// A tick as a person would read it: hours, minutes and seconds if ticks have a length.
    pub fn clock(&self, tick: u64) -> String {
        let Some(length) = self.tick else {
            return tick.to_string();
        };
        let nanos = length.as_nanos() * u128::from(tick);
        let (seconds, rest) = (
            nanos / 1_000_000_000,
            format!(".{:09}", nanos % 1_000_000_000),
        );
        let rest = rest.trim_end_matches('0').trim_end_matches('.');
        format!(
            "{}:{:02}:{:02}{rest}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )
    }

    /// The ticks that have been recorded: from the first that can be gone back to, to the furthest that
    /// has been played.
    pub fn recorded(&self) -> std::ops::RangeInclusive<u64> {
        match self.checkpoints.first().filter(|_| self.is_undisturbed()) {
            Some(first) => first..=self.end,
            None => self.now()..=self.now(),
        }
    }

    /// The memory that its checkpoints take.
    pub fn recording_bytes(&self) -> u64 {
        self.checkpoints.bytes()
    }

    /// What has happened in all the ticks that have been played, in order.
    pub fn log(&self) -> &[Entry] {
        &self.log
    }

    /// How each action of the plan stands now.
    pub fn progress(&self) -> Vec<Progress> {
        self.state.conduct.progress(&self.plan)
    }

    /// The agents as they are now, with their names.
    pub fn agents(&self) -> impl Iterator<Item = (&str, &dyn Agent)> {
        let members = self.state.agents.iter();
        members.map(|it| (&it.name[..], &*it.agent as &dyn Agent))
    }

    /// The agent of this name, which must be a `T`.
    pub fn agent<T: Agent>(&self, name: &str) -> Result<&T> {
        self.state.agents[self.find_agent(name)?]
            .agent()
            .ok_or_else(|| {
                let wanted = std::any::type_name::<T>();
                Error::Argument(format!("the agent `{name}` is not a {wanted}"))
            })
    }

    fn find_agent(&self, name: &str) -> Result<usize> {
        match &self.state.agents[..] {
            [] => Err(Error::Argument(format!(
                "there is no agent `{name}`, nor any other"
            ))),
            all => find_name("agent", name, all.iter().map(|it| &it.name[..])),
        }
    }

    /// Goes this many ticks forward.
    pub fn advance(&mut self, ticks: u64) -> Result<()> {
        self.seek(self.now().saturating_add(ticks))
    }

    /// Goes this many ticks back, or as far as the recording does.
    pub fn rewind(&mut self, ticks: u64) -> Result<()> {
        self.seek(
            self.now()
                .saturating_sub(ticks)
                .max(*self.recorded().start()),
        )
    }

    /// Goes to a tick, with all that happens at it. Past the end of the recording, it plays on.
    pub fn seek(&mut self, tick: u64) -> Result<()> {
        ensure_within(tick)?;
        self.keeping_track(|session| {
            session.go_near(tick)?;
            session.play_to(tick, |_| false)?;
            session.replay_decisions()
        })
    }

    /// Skips a stretch that calls for no decision: goes forward until something enters the log, or for
    /// `limit` ticks. It says whether something did.
    pub fn fast_forward(&mut self, limit: u64) -> Result<bool> {
        self.keeping_track(|session| {
            let (logged, last) = (session.state.logged, session.now().saturating_add(limit));
            session.play_to(last.min(LAST), |state| state.logged > logged)?;
            session.replay_decisions()?;
            Ok(session.state.logged > logged)
        })
    }

    /// Sets how fast [`Self::play`] goes, in ticks a second. At 0, as it is at first, it is paused, and
    /// below that it rewinds.
    pub fn set_speed(&mut self, ticks_a_second: f64) {
        (self.speed, self.owed) = (ticks_a_second, 0.0);
    }

    /// Sets the speed to 0.
    pub fn pause(&mut self) {
        self.set_speed(0.0);
    }

    /// Goes as far as its speed takes it in this much real time, as a host does once a frame.
    pub fn play(&mut self, elapsed: Duration) -> Result<()> {
        let owed = self.owed + self.speed * elapsed.as_secs_f64();
        self.owed = if owed.is_finite() { owed.fract() } else { 0.0 };
        match owed < 0.0 {
            true => self.rewind(-owed as u64),
            false => self.advance(owed as u64),
        }
    }

    /// Makes something happen now, and records it. If this is the past, all that came later is forgotten.
    ///
    /// If it is an error, nothing changes.
    pub fn decide(&mut self, event: impl Into<Event>) -> Result<()> {
        let event = event.into();
        self.keeping_track(|session| {
            let later = session.log.split_off(session.state.logged);
            session
                .take_decision(&event)
                .inspect_err(|_| session.log.extend(later))?;
            session.decisions.truncate(session.state.decided - 1);
            session.decisions.push((session.state.now, event));
            session.forget_future();
            Ok(())
        })
    }

    /// Another session, at a recorded tick of this one, but without the decisions that were made at that
    /// tick or later. It has a simulation of its own, and this one stays as it is.
    pub fn branch(&self, tick: u64) -> Result<Self> {
        let checkpoint = self.checkpoints.before(tick);
        let checkpoint = checkpoint.filter(|_| self.is_undisturbed() && tick <= self.end);
        let checkpoint = checkpoint.ok_or_else(|| self.unrecorded(tick))?;
        let mut other = Self {
            sim: self.sim.twin(&checkpoint.snapshot)?,
            plan: self.plan.clone(),
            state: checkpoint.state.clone(),
            decisions: self.decisions.clone(),
            log: self.log.clone(),
            checkpoints: self.checkpoints.clone(),
            ..*self
        };
        other.play_to(tick, |_| false)?;
        other.decisions.truncate(other.state.decided);
        other.log.truncate(other.state.logged);
        other.forget_future();
        other.left = other.marks();
        Ok(other)
    }

    fn forget_future(&mut self) {
        self.end = self.state.now;
        self.checkpoints.forget_after(self.end);
    }

    fn marks(&self) -> (u64, u64) {
        (self.sim.revision(), self.sim.generation())
    }

    /// Whether the simulation is as the session left it.
    fn is_undisturbed(&self) -> bool {
        self.left == self.marks() && self.state.now == self.now()
    }

    /// Does some work, after beginning the recording again if the simulation has been changed from outside.
    fn keeping_track<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.is_undisturbed() {
            self.log.truncate(self.state.logged);
            self.decisions.clear();
            (self.state.now, self.state.decided) = (self.now(), 0);
            (self.end, self.left) = (self.state.now, self.marks());
            self.checkpoints.restart(&mut self.sim, &self.state)?;
        }
        // A failure leaves a tick half played, which no replay would give, so it counts as such a change.
        let marks = self.marks();
        let outcome = work(self);
        self.left = if outcome.is_ok() { self.marks() } else { marks };
        outcome
    }

    fn unrecorded(&self, tick: u64) -> Error {
        let (first, last) = self.recorded().into_inner();
        Error::Argument(format!(
            "tick {tick} is not recorded: the recording runs from {first} to {last}"
        ))
    }

    /// Goes to the last checkpoint that is not after a tick, unless the present is nearer.
    fn go_near(&mut self, tick: u64) -> Result<()> {
        let now = self.state.now;
        match self.checkpoints.before(tick) {
            Some(checkpoint) if tick < now || checkpoint.state.now > now => {
                self.sim.restore(&checkpoint.snapshot)?;
                self.state = checkpoint.state.clone();
                Ok(())
            }
            None if tick < now => Err(self.unrecorded(tick)),
            _ => Ok(()),
        }
    }

    /// Plays forward to a tick, or to the first that `is_enough`, and stops short of its decisions.
    fn play_to(&mut self, last: u64, is_enough: impl Fn(&State) -> bool) -> Result<()> {
        while self.state.now < last {
            self.replay_decisions()?;
            if is_enough(&self.state) {
                break;
            }
            let (now, started) = (self.state.now, Instant::now());
            let stops = [
                self.state.wake,
                self.state.agents.first().map(|_| now + 1),
                self.decisions.get(self.state.decided).map(|it| it.0),
                self.checkpoints.due(),
            ];
            let next = stops.into_iter().flatten().fold(last, u64::min);
            self.play_tick(next.max(now + 1))?;
            if self.state.now > self.end {
                self.end = self.state.now;
                self.checkpoints
                    .offer(&mut self.sim, &self.state, started)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("simulation", &self.sim)
            .field("now", &self.now())
            .field("recorded", &self.recorded())
            .finish_non_exhaustive()
    }
}
