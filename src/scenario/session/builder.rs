//! Gathers what a session is made of, and finds its mistakes before any time has passed.

use std::fmt;
use std::time::Duration;

use super::{Checkpoints, Session, State, ensure_within};
use crate::scenario::agent::Member;
use crate::scenario::plan::{Conduct, Schedule};
use crate::scenario::{Agent, Timeline};
use crate::{Error, Result, Simulation};

/// The choices for a [`Session`].
#[must_use]
pub struct SessionBuilder {
    sim: Simulation,
    timeline: Timeline,
    pub(in crate::scenario) agents: Vec<Member>,
    tick: Option<Duration>,
    memory: u64,
}

impl SessionBuilder {
    pub(super) fn new(sim: Simulation) -> Self {
        Self {
            sim,
            timeline: Timeline::new(),
            agents: Vec::new(),
            tick: None,
            memory: Session::DEFAULT_MEMORY_BUDGET,
        }
    }

    /// The plan to follow. Its times count from generation 0, and what is overdue happens at once.
    pub fn timeline(mut self, timeline: Timeline) -> Self {
        self.timeline = timeline;
        self
    }

    /// Adds an agent. No other may have its name.
    pub fn agent(mut self, name: impl Into<String>, agent: impl Agent + Clone) -> Self {
        self.agents.push(Member::new(name.into(), agent));
        self
    }

    /// How long a tick is. A timed world runs this long in each; for any other, it is only the time that
    /// reports give to a generation.
    pub fn tick_length(mut self, length: Duration) -> Self {
        self.tick = Some(length);
        self
    }

    /// The most bytes that checkpoints may take. The fewer of them fit, the longer a seek takes; and if
    /// none does, as with 0, the session can only go forward.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.memory = bytes;
        self
    }

    /// Checks the plan against the world and the agents, and plays the first tick.
    pub fn start(self) -> Result<Session> {
        let mut names = Vec::from_iter(self.agents.iter().map(|it| &it.name));
        names.sort_unstable();
        if let Some(twice) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Argument(format!(
                "two agents are called `{}`",
                twice[0]
            )));
        }
        if self
            .tick
            .is_some_and(|it| !(1..1 << 60).contains(&it.as_nanos()))
        {
            return Err(Error::Argument(
                "a tick is from 1 ns to 36 years long".into(),
            ));
        }
        let plan = std::sync::Arc::new(Schedule::new(&self.timeline)?);
        let mut session = Session {
            state: State {
                now: 0,
                agents: self.agents,
                conduct: Conduct::new(&plan),
                wake: Some(0),
                decided: 0,
                logged: 0,
            },
            sim: self.sim,
            plan: plan.clone(),
            tick: self.tick,
            decisions: Vec::new(),
            log: Vec::new(),
            checkpoints: Checkpoints::new(self.memory),
            end: 0,
            left: (0, 0),
            speed: 0.0,
            owed: 0.0,
        };
        (session.state.now, session.end) = (session.now(), session.now());
        ensure_within(session.now())?;
        for action in &plan.actions {
            let mut check = || {
                if let Some(condition) = &action.when {
                    condition.holds(|name| Ok(session.sim.measure(name)?.as_f64()))?;
                }
                (action.events.iter()).try_for_each(|event| session.try_event(event))
            };
            check().map_err(|error| action.blame(error))?;
        }
        session.happen()?;
        session
            .checkpoints
            .restart(&mut session.sim, &session.state)?;
        session.left = session.marks();
        Ok(session)
    }
}

impl Session {
    /// The bytes that checkpoints may take unless [`SessionBuilder::memory_budget`] says otherwise: 256 MB.
    pub const DEFAULT_MEMORY_BUDGET: u64 = 256_000_000;
}

impl fmt::Debug for SessionBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("SessionBuilder");
        builder
            .field("simulation", &self.sim)
            .finish_non_exhaustive()
    }
}
