//! A flat set of components that runs, round by round.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use std::{fmt, mem};

use super::{Atomic, Clock, Event, Message, Nanos, Observer, Outbox, Publication, Time, nanos};
use crate::error::find_name;
use crate::{Error, Result};

/// The rounds of one instant. A cell space gives up sooner, since it can say more.
const MAX_ROUNDS: u64 = 2_000_000;

/// The messages of one instant. A loop that fans out doubles them in each round.
const MAX_MESSAGES: u64 = 20_000_000;

/// Where a link ends.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// An input of a member.
    Member(usize, usize),
    /// An output of the system.
    Outside(usize),
}

pub(super) struct Member {
    path: String,
    atomic: Box<dyn Atomic>,
    /// For each of its outputs.
    routes: Vec<Vec<Target>>,
    /// Its place in the agenda.
    due: Option<Nanos>,
}

impl Member {
    pub fn new(path: String, atomic: Box<dyn Atomic>, routes: Vec<Vec<Target>>) -> Self {
        Self {
            path,
            atomic,
            routes,
            due: None,
        }
    }
}

/// The messages of a round, on their way.
#[derive(Default)]
struct Mail {
    ports: Vec<String>,
    outputs: Vec<Event>,
    inboxes: Vec<Vec<Message>>,
    /// The members that are to make a transition, with repeats.
    active: Vec<usize>,
    /// How many this instant has had.
    count: u64,
}

impl Mail {
    fn post(&mut self, now: Nanos, targets: &[Target], value: f64) {
        self.count += targets.len() as u64;
        for &target in targets {
            match target {
                Target::Member(member, port) => {
                    self.inboxes[member].push(Message { port, value });
                    self.active.push(member);
                }
                Target::Outside(port) => self.outputs.push(Event {
                    time: Duration::from_nanos(now),
                    port: self.ports[port].clone(),
                    value,
                }),
            }
        }
    }
}

/// A [`Coupled`](super::Coupled) model that runs. After a failure in a round, it runs no further.
pub struct System {
    members: Vec<Member>,
    inputs: Vec<(String, Vec<Target>)>,
    /// When each member is due, but for those in `lent`.
    agenda: BTreeSet<(Nanos, usize)>,
    /// The members that may have been changed from outside.
    lent: BTreeSet<usize>,
    /// Messages for its own inputs.
    arrivals: BTreeMap<Nanos, Vec<Message>>,
    mail: Mail,
    outbox: Outbox,
    now: Nanos,
    /// How many this instant has had.
    rounds: u64,
    instants: u64,
    failure: Option<String>,
}

impl System {
    pub(super) fn new(
        members: Vec<Member>,
        inputs: Vec<(String, Vec<Target>)>,
        outputs: Vec<String>,
    ) -> Self {
        Self {
            mail: Mail {
                ports: outputs,
                inboxes: vec![Vec::new(); members.len()],
                ..Mail::default()
            },
            lent: (0..members.len()).collect(),
            members,
            inputs,
            agenda: BTreeSet::new(),
            arrivals: BTreeMap::new(),
            outbox: Outbox::default(),
            now: 0,
            rounds: 0,
            instants: 0,
            failure: None,
        }
    }

    /// The time that it has reached.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.now)
    }

    /// When something is next due, or `None` if nothing is.
    pub fn next_time(&self) -> Option<Duration> {
        let listed = [
            self.agenda.first().map(|it| it.0),
            self.arrivals.keys().next().copied(),
        ];
        let lent = self.lent.iter();
        let times = lent.filter_map(|&it| self.members[it].atomic.next_time());
        let times = times.chain(listed.into_iter().flatten().map(Duration::from_nanos));
        Some(times.min()?.max(self.time()))
    }

    /// Runs the next instant, and gives its time; or `None`, if nothing is due.
    pub fn step(&mut self) -> Result<Option<Duration>> {
        let next = self.next_time();
        next.map(|time| self.run_until(time)).transpose()?;
        Ok(next)
    }

    /// Runs all that is due up to and including this time, which is then the system's.
    pub fn run_until(&mut self, time: Duration) -> Result<()> {
        self.run(Some(self.not_past(time)?), u64::MAX)
    }

    /// Has a value arrive on one of its input ports, now or later.
    pub fn send(&mut self, time: Duration, port: &str, value: f64) -> Result<()> {
        let port = find_name("input port", port, self.inputs.iter().map(|it| &it.0[..]))?;
        let arrivals = self.arrivals.entry(self.not_past(time)?);
        arrivals.or_default().push(Message { port, value });
        Ok(())
    }

    /// What has left by its output ports since the last call, in order.
    pub fn take_outputs(&mut self) -> Vec<Event> {
        mem::take(&mut self.mail.outputs)
    }

    /// The component of this name, which must be a `T`.
    pub fn component<T: Atomic>(&self, path: &str) -> Result<&T> {
        let atomic: &dyn Any = &*self.members[self.find(path)?].atomic;
        atomic.downcast_ref().ok_or_else(|| not_a::<T>(path))
    }

    /// As [`Self::component`]. The system heeds any change to when it is due.
    pub fn component_mut<T: Atomic>(&mut self, path: &str) -> Result<&mut T> {
        let index = self.find(path)?;
        self.unlist(index);
        self.lent.insert(index);
        let atomic: &mut dyn Any = &mut *self.members[index].atomic;
        atomic.downcast_mut().ok_or_else(|| not_a::<T>(path))
    }

    /// The notes of all its components.
    pub fn notes(&self) -> Vec<String> {
        let members = self.members.iter();
        members.flat_map(|it| it.atomic.notes()).collect()
    }

    /// The names of its input ports, and of its output ports.
    pub(crate) fn ports(&self) -> [Vec<String>; 2] {
        let inputs = self.inputs.iter().map(|it| it.0.clone());
        [inputs.collect(), self.mail.ports.clone()]
    }

    /// Shows `observer` each publication of its own cell spaces.
    pub(crate) fn observe(&mut self, observer: impl FnMut(&Publication) + Send + 'static) {
        self.outbox.observer = Some(Box::new(observer) as Observer);
    }

    pub(crate) fn take_observer(&mut self) -> Option<Observer> {
        self.outbox.observer.take()
    }

    /// Its own part of a snapshot, without its components'.
    pub(crate) fn clock(&mut self) -> Result<Clock> {
        self.guarded(|_| Ok(()))?;
        let arrivals = self.arrivals.iter();
        let arrivals = arrivals.flat_map(|(&time, all)| all.iter().map(move |it| (time, it)));
        Ok(Clock {
            now: self.now,
            is_settled: self.next_time() != Some(self.time()),
            instants: self.instants,
            arrivals: Vec::from_iter(arrivals.map(|(time, it)| (time, it.port, it.value))),
            ..Clock::default()
        })
    }

    /// Gives that to a system that has not run.
    pub(crate) fn set_clock(&mut self, clock: &Clock) -> Result<()> {
        (self.now, self.instants) = (
            nanos(Duration::from_nanos(clock.now))?,
            clock.instants.min(clock.now),
        );
        for &(time, port, value) in &clock.arrivals {
            if time < clock.now || port >= self.inputs.len() {
                return Err(Clock::misfit());
            }
            let arrivals = self.arrivals.entry(time).or_default();
            arrivals.push(Message { port, value });
        }
        Ok(())
    }

    /// The number of times after 0 at which something has happened.
    pub(crate) fn instants(&self) -> u64 {
        self.instants
    }

    /// Runs what is due now, and up to `most` later instants. If no more are due by `until`, the
    /// clock goes on to it.
    pub(crate) fn run(&mut self, until: Option<Nanos>, most: u64) -> Result<()> {
        let last = self.instants.saturating_add(most);
        self.guarded(|system| {
            while let Some(next) = system.next_time() {
                let next = nanos(next)?;
                if until.is_some_and(|until| next > until) {
                    break;
                } else if next > system.now && system.instants == last {
                    return Ok(());
                }
                system.gather(next)?;
                system.deliver()?;
            }
            system.move_to(until.unwrap_or(0));
            Ok(())
        })
    }

    /// The first half of a round, for a system within another. Nothing is due before `now`.
    pub(crate) fn begin_round(&mut self, now: Nanos) -> Result<()> {
        self.guarded(|system| system.gather(now))
    }

    /// The second half, which takes in what has been sent since the first.
    pub(crate) fn end_round(&mut self) -> Result<()> {
        self.guarded(|system| {
            system.admit();
            system.deliver()
        })
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(Error::Fault(failure.clone()));
        }
        work(self).inspect_err(|error| self.failure = Some(error.to_string()))
    }

    fn move_to(&mut self, time: Nanos) {
        if time > self.now {
            (self.now, self.rounds, self.mail.count) = (time, 0, 0);
        }
    }

    fn admit(&mut self) {
        for Message { port, value } in self.arrivals.remove(&self.now).unwrap_or_default() {
            self.mail.post(self.now, &self.inputs[port].1, value);
        }
    }

    /// Takes the outputs of all that are due.
    fn gather(&mut self, now: Nanos) -> Result<()> {
        while let Some(index) = self.lent.pop_first() {
            self.list(index)?;
        }
        self.instants += u64::from(now > self.now);
        self.move_to(now);
        self.admit();
        while let Some(&(_, index)) = self.agenda.first().filter(|it| it.0 <= now) {
            self.unlist(index);
            self.mail.active.push(index);
            let Member {
                path,
                atomic,
                routes,
                ..
            } = &mut self.members[index];
            atomic.output(Duration::from_nanos(now), &mut self.outbox)?;
            for Message { port, value } in self.outbox.messages.drain(..) {
                let targets = routes.get(port).ok_or_else(|| {
                    Error::Fault(format!("`{path}` sent on output {port}, which it lacks"))
                })?;
                self.mail.post(now, targets, value);
            }
        }
        Ok(())
    }

    /// Makes the transitions.
    fn deliver(&mut self) -> Result<()> {
        let (mut active, now) = (mem::take(&mut self.mail.active), self.time());
        active.sort_unstable();
        active.dedup();
        self.rounds += 1;
        if self.rounds > MAX_ROUNDS || self.mail.count > MAX_MESSAGES {
            let names = active.iter().take(5);
            let names = Vec::from_iter(names.map(|&it| format!("`{}`", self.members[it].path)));
            return Err(Error::Fault(format!(
                "a zero-delay loop: time has stood at {} for {} rounds, with {} still at work",
                Time(now),
                self.rounds,
                names.join(", ")
            )));
        }
        for index in active.drain(..) {
            let inbox = &mut self.mail.inboxes[index];
            self.members[index].atomic.transition(now, inbox)?;
            inbox.clear();
            self.list(index)?;
        }
        self.mail.active = active;
        Ok(())
    }

    fn unlist(&mut self, index: usize) {
        if let Some(due) = self.members[index].due.take() {
            self.agenda.remove(&(due, index));
        }
    }

    fn list(&mut self, index: usize) -> Result<()> {
        self.unlist(index);
        let member = &mut self.members[index];
        if let Some(time) = member.atomic.next_time() {
            let due = nanos(time)?.max(self.now);
            member.due = Some(due);
            self.agenda.insert((due, index));
        }
        Ok(())
    }

    fn find(&self, path: &str) -> Result<usize> {
        let paths = self.members.iter().map(|it| &it.path[..]);
        find_name("component", path, paths)
    }

    fn not_past(&self, time: Duration) -> Result<Nanos> {
        Time(time).not_before(self.now)
    }
}

fn not_a<T>(path: &str) -> Error {
    let wanted = std::any::type_name::<T>();
    Error::Argument(format!("the component `{path}` is not a {wanted}"))
}

impl fmt::Debug for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut system = f.debug_struct("System");
        system.field("time", &self.time()).finish_non_exhaustive()
    }
}
