//! People and plans acting on a world, with control of its time; and experiments over many runs.
//!
//! A [`Session`] steps a simulation along with a [`Timeline`] of planned actions, any [`Agent`]s, and the
//! decisions that a player makes. It records those decisions and a few checkpoints, from which it
//! replays any moment exactly.
//!
//! ```
//! use cellmill::scenario::{Action, Event, Relation, Session, Timeline};
//! use cellmill::{Edit, Model, Simulation};
//!
//! let model = Model::from_source(
//!     "grid 64x64 fixed
//!      param spread: float = 0.5
//!      field fire: bool
//!      step when any(c in moore: c.fire) && chance(spread) { next fire = true }
//!      measure burnt = count(fire)",
//! )?;
//! let plan = Timeline::new()
//!     .action(Action::new("spark").at(5).event(Edit::cell([32, 32]).set("fire", true)))
//!     .action(Action::new("alarm").when("burnt > 100".parse()?))
//!     .action(Action::new("rain").related(Relation::After, "alarm").event(Event::set("spread", 0.1)));
//! let mut session = Session::builder(Simulation::builder(&model).build()?).timeline(plan).start()?;
//! session.seek(40)?;
//! let planned = session.simulation_mut().measure("burnt")?.as_f64();
//!
//! // What if someone had acted at once?
//! let mut other = session.branch(6)?;
//! other.decide(Event::set("spread", 0.0))?;
//! other.seek(40)?;
//! assert!(other.simulation_mut().measure("burnt")?.as_f64() < planned);
//! # Ok::<(), cellmill::Error>(())
//! ```
//!
//! # Time
//!
//! Time is counted in *ticks*. A tick is a generation, or in a timed world that is given a
//! [length for it](SessionBuilder::tick_length), that much simulated time. At each tick, in this order:
//!
//! 1. The cells step.
//! 2. The agents act, in the order in which they were added.
//! 3. The plan's events happen: stream by stream, and in each, in the order of its actions. What that
//!    makes due at the same tick follows.
//! 4. Decisions take effect, in the order in which they were made.

mod agent;
mod agents;
#[cfg(feature = "scenarios")]
mod chart;
mod condition;
mod event;
#[cfg(feature = "scenarios")]
mod file;
#[cfg(feature = "formats")]
mod history;
mod plan;
#[cfg(feature = "scenarios")]
mod report;
mod session;
#[cfg(feature = "scenarios")]
mod sweep;
#[cfg(feature = "scenarios")]
pub(crate) mod table;

pub use agent::{Agent, Nearby, Surroundings};
pub use agents::{Boat, Firefighter};
pub use condition::Condition;
pub use event::{Event, Order};
#[cfg(feature = "scenarios")]
pub use file::Scenario;
#[cfg(feature = "formats")]
pub use history::History;
pub use plan::{Action, Progress, Relation, Status, Stream, Timeline};
#[cfg(feature = "scenarios")]
pub use report::Report;
pub use session::{Entry, Origin, Session, SessionBuilder};
#[cfg(feature = "scenarios")]
pub use sweep::{Estimate, Goal, Results, Row, Standing, Sweep};
