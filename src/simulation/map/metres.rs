//! Tells a model the size of its cells on the ground, whatever units the map is in.

use std::f64::consts::FRAC_PI_2;

use super::Map;
use super::locate::sides;
use crate::formats::gis::{Place, Unit};
use crate::formats::heightmap::Sidecar;
use crate::program::{Role, Type};
use crate::simulation::start::{Canvas, Opened, Supplied};
use crate::simulation::{Builder, Setup};
use crate::value::{misfit, word_of};
use crate::{Error, Result};

/// The parameters or fields that a map fills.
pub(super) const NAMES: [&str; 2] = ["cell_width", "cell_height"];

/// Whether a parameter or a field is the one of these that is called `side`.
pub(super) fn is_side(side: &str, name: &str, ty: &Type) -> bool {
    name == side && matches!(ty, Type::Fixed | Type::Float)
}

/// WGS 84's, from which the Earth's other ellipsoids differ by about 1 in 10,000 at most.
const RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_141_3;

impl Builder {
    /// The size of a cell by the sidecar of the heights' start, unless the caller sets a scale.
    pub(super) fn cells_of_heightmap(
        &self,
        setup: &Setup,
        opened: &[(usize, Opened)],
    ) -> Option<[f64; 2]> {
        let is_scale = |name: &str| matches!(name, "cell_width" | "map_width");
        if self.params.iter().any(|set| is_scale(&set.0)) {
            return None;
        }
        let heights = setup.field("height").unwrap_or(0);
        let (_, start) = opened.iter().find(|(field, _)| *field == heights)?;
        let (own, grid) = (sides(start.size), sides(setup.domain.size));
        let cell = Sidecar::cell_metres(start.path.as_deref()?, own)?;
        Some(match self.resampling() {
            Some(_) => [0, 1].map(|axis| cell[axis] * (own[axis] as f64 / grid[axis] as f64)),
            None => cell,
        })
    }

    /// Fills what the caller has not, and gives the size of the middle cell.
    pub(super) fn measure_cells(
        &self,
        setup: &mut Setup,
        map: &Map,
        supplied: &mut Vec<Supplied>,
        notes: &mut Vec<String>,
    ) -> Result<Option<[f64; 2]>> {
        let grid = setup.domain.size;
        let unplaced = map.cell_metres.map(|cell| Place {
            corner: [0.0; 2],
            cell,
            crs: None,
        });
        let place = map.place.as_ref().or(unplaced.as_ref());
        let Some(place) = place.filter(|_| grid.sides().len() < 3) else {
            return Ok(None);
        };
        let [width, height] = sides(grid);
        let stated = match map.place {
            Some(_) => place.crs.as_ref().and_then(|crs| crs.unit),
            None => Some(Unit::Metres(1.0)),
        };
        let unit = stated.unwrap_or_else(|| likely_unit(place, [width, height]));
        let middle = cell_metres(place, unit, height as f64 / 2.0);
        let mut is_used = false;
        for (axis, name) in NAMES.into_iter().enumerate() {
            let word = |ty, metres: f64| {
                let refuse = || Error::Argument(misfit(format!("{metres:.0} m"), name, ty));
                word_of(ty, metres).ok_or_else(refuse)
            };
            let (params, fields) = (&setup.program.params, &setup.program.fields);
            let param = params
                .iter()
                .position(|it| it.role == Role::User && is_side(name, &it.name, &it.ty));
            if let Some(index) = param.filter(|_| self.params.iter().all(|set| set.0 != name)) {
                setup.params[index] = word(&params[index].ty, middle[axis])?;
                is_used = true;
            }
            let field = fields.iter().position(|it| is_side(name, &it.name, &it.ty));
            if let Some(field) = field.filter(|&field| supplied.iter().all(|it| it.field != field))
            {
                let mut canvas = Canvas::new(grid, 32, 0, &self.wishes.store());
                for y in 0..height {
                    let metres = cell_metres(place, unit, y as f64 + 0.5)[axis];
                    canvas.fill(y, 0..width, word(&fields[field].ty, metres)?)?;
                }
                let bands = canvas.into_bands()?;
                supplied.push(Supplied { field, bands });
                is_used = true;
            }
        }
        if is_used && stated.is_none() {
            let units = if unit == Unit::DEGREE {
                "degrees"
            } else {
                "metres"
            };
            notes.push(format!(
                "the map does not name its units; taken as {units}, a cell is {:.2} by {:.2} m",
                middle[0], middle[1]
            ));
        }
        Ok(Some(middle).filter(|sides| sides.iter().all(|&side| side > 0.0)))
    }
}

/// Degrees, for tiny cells that lie where degrees can and not at a made-up origin.
fn likely_unit(place: &Place, sides: [usize; 2]) -> Unit {
    let [west, south, east, north] = place.edges(sides);
    let fits = west >= -181.0 && east <= 361.0 && south >= -91.0 && north <= 91.0;
    let is_global = east - west > 359.0 && north - south > 100.0;
    match fits && (is_global || (place.cell[0] < 0.1 && [west, south] != [0.0; 2])) {
        true => Unit::DEGREE,
        false => Unit::Metres(1.0),
    }
}

/// The width and height of a cell this many rows below the top edge.
///
/// `libm` gives the same bits on every host, so an exact model stays exact.
fn cell_metres(place: &Place, unit: Unit, rows: f64) -> [f64; 2] {
    let y = place.corner[1] - rows * place.cell[1];
    // The latitude, and the radians of longitude and of latitude in a unit there.
    let (latitude, radians) = match unit {
        Unit::Metres(metres) => return place.cell.map(|side| side * metres),
        Unit::Radians(radians) => ((y * radians).clamp(-FRAC_PI_2, FRAC_PI_2), [radians; 2]),
        Unit::Mercator => {
            let latitude = libm::atan(libm::sinh(y / RADIUS));
            (latitude, [1.0 / RADIUS, libm::cos(latitude) / RADIUS])
        }
    };
    let (sin, cos) = libm::sincos(latitude);
    let squeeze = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let across = RADIUS / squeeze.sqrt();
    let radii = [
        across * cos,
        across * (1.0 - ECCENTRICITY_SQUARED) / squeeze,
    ];
    [0, 1].map(|axis| place.cell[axis] * radians[axis] * radii[axis])
}
