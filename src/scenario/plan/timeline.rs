//! A plan as its author gives it: streams of actions, each in its stream's own time.

use super::Relation;
use crate::scenario::{Condition, Event};

/// Streams of actions, which a [`Session`](crate::scenario::Session) merges by time.
///
/// Mistakes in one are reported when the session starts. [The module](crate::scenario) has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Timeline {
    /// The first has no name, and counts in ticks.
    pub(in crate::scenario) streams: Vec<Stream>,
}

/// Actions whose times are on one scale. Of events at the same tick, an earlier stream's come first.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stream {
    pub(in crate::scenario) name: String,
    pub(in crate::scenario) origin: f64,
    pub(in crate::scenario) unit: f64,
    pub(in crate::scenario) actions: Vec<Action>,
}

/// Something that is planned. It starts as early as its time, its condition and its relations allow.
///
/// Only its events change the world, at its start. It lasts for its duration; or if it gives an order,
/// until the agents are done; or else until the last of its parts ends.
#[derive(Clone, Debug)]
#[must_use]
pub struct Action {
    pub(super) name: String,
    pub(super) at: Option<f64>,
    pub(super) when: Option<Condition>,
    pub(super) relations: Vec<(Relation, String)>,
    pub(super) gap: Option<f64>,
    pub(super) duration: Option<f64>,
    pub(super) every: Option<f64>,
    pub(super) events: Vec<Event>,
    pub(super) parts: Vec<Action>,
    /// The file and the line that it is from.
    pub(in crate::scenario) place: Option<String>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            streams: vec![Stream::new("")],
        }
    }
}

impl Timeline {
    /// A plan to do nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an action whose times are in ticks. These come before any stream's.
    pub fn action(mut self, action: Action) -> Self {
        self.streams[0].actions.push(action);
        self
    }

    /// Adds a stream.
    pub fn stream(mut self, stream: Stream) -> Self {
        self.streams.push(stream);
        self
    }
}

impl Stream {
    /// An empty stream, whose time is the session's.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            origin: 0.0,
            unit: 1.0,
            actions: Vec::new(),
        }
    }

    /// The tick at which its own time is 0.
    pub fn origin(mut self, tick: impl Into<f64>) -> Self {
        self.origin = tick.into();
        self
    }

    /// The ticks in one unit of its own time. Its times are rounded to the nearest tick, and its
    /// conditions are tested once a unit.
    pub fn unit(mut self, ticks: impl Into<f64>) -> Self {
        self.unit = ticks.into();
        self
    }

    /// Adds an action.
    pub fn action(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }
}

impl Action {
    /// An action that does nothing, at once. No other may have its name.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            at: None,
            when: None,
            relations: Vec::new(),
            gap: None,
            duration: None,
            every: None,
            events: Vec::new(),
            parts: Vec::new(),
            place: None,
        }
    }

    /// Starts it at this time, which for a part counts from the start of the whole. With a condition,
    /// it is the earliest time.
    pub fn at(mut self, time: impl Into<f64>) -> Self {
        self.at = Some(time.into());
        self
    }

    /// Has it wait until a condition over the world's measures holds. If its relations run out first, it
    /// is missed.
    pub fn when(mut self, condition: Condition) -> Self {
        self.when = Some(condition);
        self
    }

    /// Places it beside the action of this name. It may have several relations.
    pub fn related(mut self, relation: Relation, other: impl Into<String>) -> Self {
        self.relations.push((relation, other.into()));
        self
    }

    /// The least wait wherever one of its relations has an action start strictly after something. The
    /// default is one tick.
    pub fn gap(mut self, time: impl Into<f64>) -> Self {
        self.gap = Some(time.into());
        self
    }

    /// How long it lasts; or if it gives an order, how long that is planned to take.
    pub fn duration(mut self, time: impl Into<f64>) -> Self {
        self.duration = Some(time.into());
        self
    }

    /// Has its events happen again at these intervals, until it ends.
    pub fn every(mut self, time: impl Into<f64>) -> Self {
        self.every = Some(time.into());
        self
    }

    /// Adds an event to its start.
    pub fn event(mut self, event: impl Into<Event>) -> Self {
        self.events.push(event.into());
        self
    }

    /// Adds an action that lies within it.
    pub fn part(mut self, part: Action) -> Self {
        self.parts.push(part);
        self
    }
}
