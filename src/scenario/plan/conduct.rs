//! A schedule as it is carried out: what has happened, and what is due.
//!
//! A condition that comes true, or an agent that is done, makes a time known. All that depends on it
//! then moves, and nothing starts while a point that it must follow is still open.

use super::Relation;
use super::network::{ORIGIN, action_of, end, start};
use super::schedule::{Length, Schedule};
use crate::Result;
use crate::scenario::Condition;

/// How far an action has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not started.
    Waiting,
    /// It has started, and not ended.
    Running,
    /// It has ended.
    Done,
    /// An agent could not do it, for this reason. What follows it goes on.
    Failed(String),
    /// Its condition did not hold while its relations allowed. What follows it never starts.
    Missed,
}

/// What was done about an action, beside what was planned. Times are in ticks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Its name.
    pub name: String,
    /// That of its stream, which may be empty.
    pub stream: String,
    /// The action that it is a part of.
    pub whole: Option<String>,
    /// What it waits for.
    pub condition: Option<Condition>,
    /// When it would start if every order took as long as planned. A condition counts from when it held,
    /// or if it has not yet, from the earliest that it could.
    pub planned_start: u64,
    /// When it would then end, unless it gives an order and has no duration.
    pub planned_end: Option<u64>,
    /// When it did start.
    pub start: Option<u64>,
    /// When it did end.
    pub end: Option<u64>,
    /// How it went.
    pub status: Status,
    /// The action that it is waiting for, if one holds it up.
    pub awaits: Option<String>,
    /// Its relations that were not kept, as when an agent took too long.
    pub broken: Vec<(Relation, String)>,
}

/// What an action calls for now.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::scenario) enum Cue {
    Start,
    Repeat,
    /// Only one that has taken time calls for this.
    End,
    Miss,
}

#[derive(Clone)]
pub(in crate::scenario) struct Conduct {
    /// For each point. The end of an action of fixed length is known from its start.
    known: Vec<Option<i64>>,
    expected: Vec<i64>,
    statuses: Vec<Status>,
    /// When each running action next repeats, or each waiting one's condition may next be tested.
    next: Vec<i64>,
}

impl Conduct {
    pub fn new(plan: &Schedule) -> Self {
        Self {
            known: plan.nothing_known(),
            expected: plan.network.earliest.clone(),
            statuses: vec![Status::Waiting; plan.actions.len()],
            next: vec![0; plan.actions.len()],
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> u64 {
        (24 * self.known.len() + 32 * self.statuses.len()) as u64
    }

    fn learn(&mut self, plan: &Schedule, point: usize, time: i64) {
        self.known[point] = Some(time);
        if self.expected[point] != time {
            self.expected = plan.network.expected(&self.known);
        }
    }

    /// An action with an open point that this one cannot start before.
    fn awaited(&self, plan: &Schedule, index: usize) -> Option<usize> {
        let mut points = plan.network.forerunners(start(index), &self.known);
        let open = points.find(|&point| action_of(point) != index && plan.is_open(point));
        open.map(action_of)
    }

    /// Whether starting now would break a bound on something that is already settled.
    fn is_too_late(&self, plan: &Schedule, index: usize, now: i64) -> bool {
        let length = plan.network.earliest[end(index)] - plan.network.earliest[start(index)];
        [(start(index), now), (end(index), now + length)]
            .iter()
            .any(|&(point, time)| {
                let mut bounds = plan.network.outward[point]
                    .iter()
                    .filter(|it| it.to != ORIGIN);
                bounds.any(|it| self.known[it.to].is_some_and(|known| time + it.least > known))
            })
    }

    /// What an action calls for now, if anything, which is then taken to be done. `holds` tests its
    /// condition.
    pub fn cue(
        &mut self,
        plan: &Schedule,
        index: usize,
        now: u64,
        holds: impl FnOnce(&Condition) -> Result<bool>,
    ) -> Result<Option<Cue>> {
        let (action, now) = (&plan.actions[index], now as i64);
        if self.statuses[index] == Status::Running {
            return Ok(self.go_on(plan, index, now));
        }
        let is_due = self.expected[start(index)].max(self.next[index]) <= now;
        if self.statuses[index] != Status::Waiting || !is_due || self.awaited(plan, index).is_some()
        {
            return Ok(None);
        }
        if let Some(condition) = &action.when {
            if self.is_too_late(plan, index, now) {
                self.statuses[index] = Status::Missed;
                return Ok(Some(Cue::Miss));
            } else if !holds(condition)? {
                return Ok(None);
            }
        }
        self.learn(plan, start(index), now);
        (self.statuses[index], self.next[index]) = (
            Status::Running,
            action.every.map_or(i64::MAX, |it| now + it),
        );
        if let Length::Fixed(ticks) = action.length {
            self.learn(plan, end(index), now + ticks);
            if ticks == 0 {
                self.statuses[index] = Status::Done;
            }
        }
        Ok(Some(Cue::Start))
    }

    fn go_on(&mut self, plan: &Schedule, index: usize, now: i64) -> Option<Cue> {
        let action = &plan.actions[index];
        let is_over =
            |&part: &usize| !matches!(self.statuses[part], Status::Waiting | Status::Running);
        let has_ended = match action.length {
            Length::Fixed(_) => self.expected[end(index)] <= now,
            Length::Parts => action.parts.iter().all(is_over),
            Length::Task(_) => false,
        };
        if has_ended {
            self.finish(plan, index, now as u64, Status::Done);
            return Some(Cue::End);
        }
        let every = action.every.filter(|_| self.next[index] <= now)?;
        self.next[index] = now + every;
        Some(Cue::Repeat)
    }

    /// Ends an action, and says whether it was running.
    pub fn finish(&mut self, plan: &Schedule, index: usize, now: u64, status: Status) -> bool {
        let is_running = self.statuses[index] == Status::Running;
        if is_running {
            self.statuses[index] = status;
            self.learn(plan, end(index), now as i64);
        }
        is_running
    }

    /// To be called when all that is due now has been done. It gives the next tick at which anything
    /// may be, unless an agent is done first.
    pub fn rest(&mut self, plan: &Schedule, now: u64) -> Option<u64> {
        let (now, mut soonest) = (now as i64, i64::MAX);
        for (index, action) in plan.actions.iter().enumerate() {
            let (first, last) = (self.expected[start(index)], self.expected[end(index)]);
            let next = match (&self.statuses[index], action.length) {
                (Status::Running, Length::Fixed(_)) => last.min(self.next[index]),
                (Status::Waiting, _) if first > now => first,
                (Status::Waiting, _)
                    if action.when.is_some() && self.awaited(plan, index).is_none() =>
                {
                    let (origin, beat) = action.beat;
                    self.next[index] = now + beat - (now - origin).rem_euclid(beat);
                    self.next[index]
                }
                _ => i64::MAX,
            };
            soonest = soonest.min(next);
        }
        (soonest < i64::MAX).then_some(soonest as u64)
    }

    pub fn progress(&self, plan: &Schedule) -> Vec<Progress> {
        let name = |index: usize| plan.actions[index].name.clone();
        let mut given = plan.nothing_known();
        for (index, _) in plan
            .actions
            .iter()
            .enumerate()
            .filter(|it| it.1.when.is_some())
        {
            given[start(index)] = self.known[start(index)];
        }
        let planned = plan.network.expected(&given);
        let progress = |(index, status): (usize, &Status)| {
            let action = &plan.actions[index];
            let is_broken = |&&(relation, other, gap): &&(Relation, usize, i64)| {
                relation.bounds(index, other, gap).iter().any(|it| {
                    let times = self.known[it.from].zip(self.known[it.to]);
                    times.is_some_and(|(from, to)| to < from + it.least)
                })
            };
            let broken = action.relations.iter().filter(is_broken);
            let awaited = (*status == Status::Waiting).then(|| self.awaited(plan, index));
            Progress {
                name: name(index),
                stream: action.stream.clone(),
                whole: action.whole.map(name),
                condition: action.when.clone(),
                planned_start: planned[start(index)] as u64,
                planned_end: (action.length != Length::Task(None))
                    .then_some(planned[end(index)] as u64),
                start: self.known[start(index)].map(|it| it as u64),
                end: self.known[end(index)]
                    .filter(|_| *status != Status::Running)
                    .map(|it| it as u64),
                status: status.clone(),
                awaits: awaited.flatten().map(name),
                broken: broken.map(|it| (it.0, name(it.1))).collect(),
            }
        };
        self.statuses.iter().enumerate().map(progress).collect()
    }
}
