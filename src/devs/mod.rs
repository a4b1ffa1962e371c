//! Simulated time: components that act at moments of their own choosing, linked by ports.
//!
//! This is Parallel DEVS. An [`Atomic`] component says when it is next due, and a [`Coupled`] model
//! links components, and other coupled models, into a [`System`] that runs. Any simulation can be a
//! [`Component`](crate::Component) too.
//!
//! ```
//! use std::time::Duration;
//! use cellmill::devs::{Coupled, Generator, Queue, Server};
//!
//! let minutes = |n: u64| Duration::from_secs(60 * n);
//! let mut shop = Coupled::new()
//!     .output("left")
//!     .component("door", Generator::new([3, 1].map(minutes)))
//!     .component("line", Queue::new())
//!     .component("till", Server::new([2, 4, 1].map(minutes)))
//!     .link("out@door", "in@line")
//!     .link("out@line", "in@till")
//!     .link("out@till", "done@line")
//!     .link("out@till", "left")
//!     .build()?;
//! shop.run_until(minutes(60))?;
//!
//! let left = Vec::from_iter(shop.take_outputs().iter().map(|event| event.time));
//! assert_eq!(left, [2, 7, 8].map(minutes));
//! # Ok::<(), cellmill::Error>(())
//! ```
//!
//! # Simultaneous events
//!
//! An *instant* is all that happens at one time, and is made of *rounds*. In a round, every component
//! that is due gives its outputs. Then each that was due, or was sent something, makes one
//! transition, with all its messages: first those from outside the system, and then the others in
//! the order in which their senders were added. Whatever is then due at the same time makes another
//! round. An instant that does not end is an error.

mod atomic;
mod clock;
mod coupled;
mod parts;
pub(crate) mod space;
mod system;
mod time;

pub(crate) use atomic::Observer;
pub use atomic::{Atomic, Event, Message, Outbox, Publication};
pub(crate) use clock::{Clock, GeneratorClock, SpaceClock};
pub use coupled::Coupled;
pub use parts::{Generator, Queue, Server};
pub use system::System;
pub use time::Time;
pub(crate) use time::{Nanos, later, nanos};
