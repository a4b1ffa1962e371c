//! Triangles from cells: a sheet over a field of heights, or a skin around the solid cells in 3-D.
//!
//! Both are centered on the y axis, with x to the east or right, y up, and z to the south or
//! toward the viewer of a picture.

mod relief;
mod surface;

use crate::Result;
use crate::grid::Rect;
use crate::simulation::picture::Painter;
use crate::simulation::scene::Scene;

/// A vertex's number and position.
type Vertex = (u32, [f32; 3]);

/// The color of each cell of a box, or none.
fn colors(painter: &Option<Painter>, scene: &mut Scene, rect: Rect) -> Result<Vec<u32>> {
    let mut colors = Vec::new();
    if let Some(painter) = painter {
        for band in rect.bands(Rect::BAND) {
            colors.extend(painter.paint(scene, band)?);
        }
    }
    Ok(colors)
}

/// Splits a quad along the shorter diagonal, which follows a ridge or a valley.
fn split(quad: [Vertex; 4]) -> [[u32; 3]; 2] {
    let ([a, b, c, d], [first, second]) = (
        quad.map(|it| it.0),
        diagonals(quad.map(|it| it.1)).map(length),
    );
    match first <= second {
        true => [[a, b, c], [a, c, d]],
        false => [[a, b, d], [b, c, d]],
    }
}

fn diagonals(corners: [[f32; 3]; 4]) -> [[f32; 3]; 2] {
    [0, 1].map(|from| [0, 1, 2].map(|axis| corners[from + 2][axis] - corners[from][axis]))
}

fn length([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}
