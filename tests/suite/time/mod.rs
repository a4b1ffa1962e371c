//! Simulated time: delays, zones and ports in the language, coupled models, and the command.

mod command;
mod coupled;
mod delays;
mod ports;

use std::time::Duration;

use cellmill::devs::Event;
use cellmill::{EngineKind, Simulation};

use crate::support::start;

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A timed model on each of its engines.
fn worlds(source: &str) -> [Simulation; 2] {
    [EngineKind::Auto, EngineKind::Reference].map(|engine| start(source, engine))
}

/// The millisecond and the value of each event.
fn brief(events: Vec<Event>) -> Vec<(u128, f64)> {
    Vec::from_iter(events.iter().map(|it| (it.time.as_millis(), it.value)))
}

/// A signal that takes 10 ms a cell.
pub const WIRE: &str = "grid 4 fixed
    field on: bool
    step when cell.x > 0 { next on = at(-1).on after 10 ms }
    input switch: bool at 0 { next on = switch }
    output lamp = on at grid.width - 1
    measure lit = count(on)";
