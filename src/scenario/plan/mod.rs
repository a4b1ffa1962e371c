//! Plans: what is to happen, when that should be, and how it goes.
//!
//! | module | job |
//! |---|---|
//! | [`timeline`], [`relation`] | A plan as its author gives it. |
//! | [`schedule`], [`network`] | The same in ticks, as bounds between the ends of actions, with the earliest times that keep them. |
//! | [`conduct`] | Which action is due, as conditions come true and agents take their time. |

mod conduct;
mod network;
mod relation;
mod schedule;
mod timeline;

pub(super) use conduct::{Conduct, Cue};
pub use conduct::{Progress, Status};
pub use relation::Relation;
pub(super) use schedule::Schedule;
pub use timeline::{Action, Stream, Timeline};
