//! The line of a barrier: a part of a circle, or a straight one.

use libm::{cos, sin};

#[derive(Clone, Copy, Debug)]
pub(super) struct Arc {
    /// In cells.
    pub middle: [f64; 2],
    /// In metres.
    pub length: f64,
    /// The way that it runs at its middle, in degrees clockwise from north.
    pub angle: f64,
    /// The degrees through which it turns to the right, from one end to the other.
    pub curvature: f64,
}

impl Arc {
    /// The point this many metres along it from its middle, on cells of these sides.
    pub fn at(&self, metres: f64, cell: [f64; 2]) -> [f64; 2] {
        let (bend, angle) = (
            self.curvature.to_radians() / self.length,
            self.angle.to_radians(),
        );
        let [ahead, right] = match bend.abs() > 1e-12 {
            true => [sin(bend * metres) / bend, (1.0 - cos(bend * metres)) / bend],
            false => [metres, 0.0],
        };
        let east = ahead * sin(angle) + right * cos(angle);
        let south = right * sin(angle) - ahead * cos(angle);
        [
            self.middle[0] + east / cell[0],
            self.middle[1] + south / cell[1],
        ]
    }
}
