//! One tick of a session: the cells, the agents, the plan and the decisions, in that order.

use std::time::Duration;

use super::{Entry, Origin, Session};
use crate::scenario::plan::Cue;
use crate::scenario::{Condition, Event, Order, Status, Surroundings};
use crate::{Error, Result};

/// Says of an error whose it is, unless it is the machine's.
fn about(error: Error, blame: impl FnOnce(String) -> Error) -> Error {
    match error {
        Error::Argument(problem) => blame(problem),
        other => other,
    }
}

impl Session {
    /// Steps the cells to a tick, before which nothing else is due, and plays it.
    pub(super) fn play_tick(&mut self, tick: u64) -> Result<()> {
        match self.tick.filter(|_| self.sim.time().is_some()) {
            Some(length) => {
                let nanos = u64::try_from(length.as_nanos() * u128::from(tick));
                (self.sim).run_until(nanos.map_or(Duration::MAX, Duration::from_nanos))?
            }
            None if self.may_round() => {
                (self.state.now..tick).try_for_each(|_| self.sim.step(1))?
            }
            None => self.sim.step(tick - self.state.now)?,
        }
        self.state.now = tick;
        self.happen()
    }

    /// A GPU may round floats otherwise in a kernel of several generations, and a replay does not stop
    /// where the first play did.
    fn may_round(&self) -> bool {
        let is_hardware = self.sim.adapter().is_some_and(|it| !it.is_software);
        is_hardware && !self.sim.model().is_exact()
    }

    /// Lets the agents act, and follows the plan.
    pub(super) fn happen(&mut self) -> Result<()> {
        for index in 0..self.state.agents.len() {
            self.turn(index, |agent, world| agent.act(world))?;
        }
        match self.state.wake.is_some_and(|wake| wake <= self.state.now) {
            true => self.follow_plan(),
            false => Ok(()),
        }
    }

    pub(super) fn replay_decisions(&mut self) -> Result<()> {
        let now = self.state.now;
        while let Some((_, event)) = self
            .decisions
            .get(self.state.decided)
            .filter(|it| it.0 <= now)
        {
            self.take_decision(&event.clone())?;
        }
        Ok(())
    }

    pub(super) fn take_decision(&mut self, event: &Event) -> Result<()> {
        let text = self.apply(event, None)?;
        self.note(Origin::Decision, "", text);
        self.state.decided += 1;
        Ok(())
    }

    /// Adds to the log, unless this is a replay.
    fn note(&mut self, origin: Origin, name: &str, text: String) {
        if self.state.logged == self.log.len() {
            self.log.push(Entry {
                tick: self.state.now,
                origin,
                name: name.into(),
                text,
            });
        }
        self.state.logged += 1;
    }

    fn follow_plan(&mut self) -> Result<()> {
        let (plan, now) = (self.plan.clone(), self.state.now);
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for (index, action) in plan.actions.iter().enumerate() {
                let holds = |it: &Condition| it.holds(|name| Ok(self.sim.measure(name)?.as_f64()));
                let Some(cue) = self.state.conduct.cue(&plan, index, now, holds)? else {
                    continue;
                };
                has_moved = true;
                let mut clauses = Vec::from_iter(match (cue, &action.when) {
                    (Cue::Start, Some(condition)) => Some(format!("since {condition}")),
                    (Cue::Miss, Some(condition)) => {
                        Some(format!("missed, waiting for {condition}"))
                    }
                    (Cue::End, _) => Some("ends".into()),
                    _ => None,
                });
                for event in action
                    .events
                    .iter()
                    .filter(|_| matches!(cue, Cue::Start | Cue::Repeat))
                {
                    let text = self.apply(event, Some(index));
                    clauses.push(text.map_err(|error| about(error, |it| action.blame(it)))?);
                }
                match cue {
                    Cue::Repeat => {}
                    _ if clauses.is_empty() => {
                        self.note(Origin::Plan, &action.name, "starts".into())
                    }
                    _ => self.note(Origin::Plan, &action.name, clauses.join("; ")),
                }
            }
        }
        self.state.wake = self.state.conduct.rest(&plan, now);
        Ok(())
    }

    /// Makes an event happen, and says what did. `action` is the one that it belongs to.
    fn apply(&mut self, event: &Event, action: Option<usize>) -> Result<String> {
        Ok(match event {
            Event::Edit(edit) => match self.sim.edit(edit)?.cells() {
                1 => format!("{} in 1 cell", edit.describe()),
                cells => format!("{} in {cells} cells", edit.describe()),
            },
            Event::Set { param, value } => {
                self.sim.set(param, value.clone())?;
                // A checkpoint would tell a timed rule of it, so that must not be the first time.
                if self.sim.time().is_some() {
                    self.sim.next_time()?;
                }
                format!("set {param} to {value}")
            }
            Event::Send { port, value } => {
                (self.sim).send(self.sim.time().unwrap_or_default(), port, *value)?;
                format!("sent {value} to {port}")
            }
            Event::Order(order) => {
                for index in self.try_order(order)? {
                    let why = format!("{} was given another order", self.state.agents[index].name);
                    if self.state.agents[index].task != action {
                        self.end_task(index, Some(why));
                    }
                    self.state.agents[index].task = action;
                    self.turn(index, |agent, world| agent.obey(order, world))?;
                }
                order.describe()
            }
        })
    }

    /// Fails if an event would, as far as that can be told without it happening.
    pub(super) fn try_event(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Edit(edit) => self.sim.check_edit(edit),
            Event::Set { param, value } => self.sim.model().check_param(param, value),
            Event::Send { port, .. } => self.sim.check_port(port),
            Event::Order(order) => self.try_order(order).map(drop),
        }
    }

    /// Gives an order to clones of its agents, and then their indices.
    fn try_order(&mut self, order: &Order) -> Result<Vec<usize>> {
        let indices = order.agents.iter().map(|name| self.find_agent(name));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        if indices.is_empty() {
            return Err(Error::Argument(format!(
                "the order `{}` is for no agent",
                order.verb
            )));
        }
        for &index in &indices {
            let (before, rest) = self.state.agents.split_at(index);
            let others = [before, &rest[1..]];
            let mut world = Surroundings::new(&mut self.sim, &rest[0].name, self.state.now, others);
            rest[0].agent.twin().obey(order, &mut world)?;
        }
        Ok(indices)
    }

    fn turn(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut dyn crate::scenario::Agent, &mut Surroundings) -> Result<()>,
    ) -> Result<()> {
        let (before, rest) = self.state.agents.split_at_mut(index);
        let (own, after) = rest.split_first_mut().expect("an agent of the session");
        let mut world =
            Surroundings::new(&mut self.sim, &own.name, self.state.now, [before, after]);
        let blame = |problem| Error::Argument(format!("the agent `{}`: {problem}", own.name));
        act(&mut *own.agent, &mut world).map_err(|error| about(error, blame))?;
        let Surroundings { said, ended, .. } = world;
        if said.is_empty() && ended.is_none() {
            return Ok(());
        }
        let name = own.name.clone();
        for text in said.into_iter().chain(ended.clone().flatten()) {
            self.note(Origin::Agent, &name, text);
        }
        if let Some(failure) = ended {
            self.end_task(index, failure.map(|why| format!("{name}: {why}")));
        }
        Ok(())
    }

    /// Frees an agent. Its action ends with the last of those who share it, or with the first who fails.
    fn end_task(&mut self, agent: usize, failure: Option<String>) {
        let Some(index) = self.state.agents[agent].task.take() else {
            return;
        };
        let is_shared = self.state.agents.iter().any(|it| it.task == Some(index));
        let (status, text) = match failure {
            Some(why) => (Status::Failed(why), "fails"),
            None if is_shared => return,
            None => (Status::Done, "is done"),
        };
        let (plan, now) = (self.plan.clone(), self.state.now);
        if self.state.conduct.finish(&plan, index, now, status) {
            self.note(Origin::Plan, &plan.actions[index].name, text.into());
            self.state.wake = Some(now);
        }
    }
}
