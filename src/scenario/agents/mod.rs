//! The agents of the catalogue's scenarios. They use nothing that another agent could not.

mod arc;
mod boat;
mod firefighter;

pub use boat::Boat;
pub use firefighter::Firefighter;

use super::Surroundings;
use crate::{Error, Result};

/// The cell that a point is in. A cell's own coordinates are those of its middle.
fn cell(point: [f64; 2]) -> [i64; 2] {
    point.map(|it| it.round() as i64)
}

/// A point of the grid, if the field `ground` is `wanted` there. `what` is the subject of the error.
pub(super) fn on(
    world: &mut Surroundings,
    point: &[f64],
    wanted: &str,
    what: &str,
) -> Result<[f64; 2]> {
    let &[x, y] = point else {
        return Err(Error::Argument(format!("{what} needs an x and a y")));
    };
    let (at, size) = (cell([x, y]), world.simulation().size());
    let ground = world.near("ground", at, 0)?;
    let problem = match wanted {
        _ if !(x + y).is_finite() || ground.get(at).is_none() => format!("outside the {size} grid"),
        _ if ground.is(at, wanted) => return Ok([x, y]),
        "water" => "on land".into(),
        _ => "in the water".into(),
    };
    Err(Error::Argument(format!(
        "{what} at ({x}, {y}) is {problem}"
    )))
}
