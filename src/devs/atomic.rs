//! What a component is, and what passes between components.

use std::any::Any;
use std::time::Duration;

use crate::Result;

/// A component that is not made of others.
///
/// Times are counted from the start of the run. A port is known by its place in [`Self::inputs`] or
/// [`Self::outputs`], which are asked for once.
///
/// ```
/// use std::time::Duration;
/// use cellmill::devs::{Atomic, Message, Outbox};
///
/// /// Rings a second after the last message.
/// struct Alarm(Option<Duration>);
///
/// impl Atomic for Alarm {
///     fn inputs(&self) -> Vec<String> { vec!["in".into()] }
///     fn outputs(&self) -> Vec<String> { vec!["ring".into()] }
///     fn next_time(&self) -> Option<Duration> { self.0 }
///
///     fn output(&mut self, _now: Duration, out: &mut Outbox) -> cellmill::Result<()> {
///         out.send(0, 1.0);
///         Ok(())
///     }
///
///     fn transition(&mut self, now: Duration, inputs: &[Message]) -> cellmill::Result<()> {
///         self.0 = inputs.first().map(|_| now + Duration::from_secs(1));
///         Ok(())
///     }
/// }
/// ```
pub trait Atomic: Any + Send {
    /// The names of its input ports.
    fn inputs(&self) -> Vec<String> {
        Vec::new()
    }

    /// The names of its output ports.
    fn outputs(&self) -> Vec<String> {
        Vec::new()
    }

    /// When it is next due, if nothing arrives first. A time that has passed means at once.
    fn next_time(&self) -> Option<Duration>;

    /// Sends what it has to send, when it is due.
    fn output(&mut self, now: Duration, out: &mut Outbox) -> Result<()>;

    /// Ends a round in which it was due, or was sent something, or both. In the terms of DEVS, these
    /// are the internal, the external and the confluent transition.
    fn transition(&mut self, now: Duration, inputs: &[Message]) -> Result<()>;

    /// What a person should be told about its run so far, a clause each.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A value on one of a component's ports.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// The port's place among the component's inputs, or its outputs.
    pub port: usize,
    /// NaN stands for undefined.
    pub value: f64,
}

impl Message {
    /// A value on the port with this place.
    pub fn new(port: usize, value: f64) -> Self {
        Self { port, value }
    }
}

/// A value that enters or leaves a whole model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub time: Duration,
    /// The name of the model's port.
    pub port: String,
    /// NaN stands for undefined.
    pub value: f64,
}

/// A cell's result, at the moment when its delay is over and its neighbors can see it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Publication<'a> {
    /// When.
    pub time: Duration,
    /// The name of the cell space.
    pub space: &'a str,
    /// The cell's coordinates as its model writes them: x first, but row first in CD++.
    pub cell: &'a [usize],
    /// The field, or in CD++ the cell's port.
    pub field: &'a str,
    /// It may be the value that the cell had already.
    pub value: f64,
}

pub(crate) type Observer = Box<dyn FnMut(&Publication) + Send>;

/// Takes the outputs of a component.
#[derive(Default)]
pub struct Outbox {
    pub(crate) messages: Vec<Message>,
    pub(crate) observer: Option<Observer>,
}

impl Outbox {
    /// Sends a value on the port with this place in [`Atomic::outputs`].
    pub fn send(&mut self, port: usize, value: f64) {
        self.messages.push(Message { port, value });
    }
}

impl std::fmt::Debug for Outbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outbox")
            .field("messages", &self.messages)
            .finish_non_exhaustive()
    }
}
