//! A sheet of triangles over a field of heights.

use super::{Vertex, colors, split};
use crate::Result;
use crate::formats::export::{Mesh, Pieces};
use crate::simulation::output::job::Job;
use crate::simulation::output::land::Land;
use crate::simulation::scene::Scene;

/// About how many cells a piece of a mesh of heights is made from.
const PIECE: usize = 1 << 16;

impl Job {
    /// The columns and the rows that have vertices in a mesh of heights.
    pub fn lines(&self) -> [Vec<usize>; 2] {
        let stride = self.output.view.shrink.unwrap_or(1).max(1) as usize;
        (self.size()).map(|side| (0..side - 1).step_by(stride).chain([side - 1]).collect())
    }

    /// Gives `sink` the mesh of heights, a few rows at a time.
    pub fn relief(&self, scene: &mut Scene, range: [f64; 2], sink: &mut Pieces) -> Result<()> {
        let ([columns, rows], [across, down, _]) = (self.lines(), self.rect.extent);
        let (size, step, (painter, _)) = (
            self.size(),
            PIECE.div_ceil(across),
            self.painter(scene, range),
        );
        let (mut above, mut count) = (Vec::<Option<Vertex>>::new(), 0);
        for rows in rows.chunk_by(|a, b| a / step == b / step && *b < down) {
            let [top, last] = [rows[0], rows[rows.len() - 1]].map(|y| y % down);
            let band = self.rect.with(1, top as i64..last as i64 + 1);
            let (land, colors) = (
                Land::read(self, scene, band, range)?,
                colors(&painter, scene, band)?,
            );
            let mut mesh = Mesh::default();
            for &y in rows {
                let vertex = |&x: &usize| {
                    let (at, cell) = ([x, y], [x % across, y % down]);
                    let [east, north, up] = land.normal(cell)?;
                    let [right, near] = [0, 1]
                        .map(|it| (at[it] as f32 - (size[it] - 1) as f32 / 2.0) * land.cell[it]);
                    let position = [right, land.height(cell)?, near];
                    mesh.positions.push(position);
                    mesh.normals.push([east, up, -north]);
                    // The middle of the cell's pixel, in a picture of the grid.
                    mesh.places
                        .push([0, 1].map(|it| (at[it] as f32 + 0.5) / self.rect.extent[it] as f32));
                    mesh.colors
                        .extend(colors.get((cell[1] - top) * across + cell[0]));
                    count += 1;
                    Some((count - 1, position))
                };
                let row: Vec<_> = columns.iter().map(vertex).collect();
                for (north, south) in above.windows(2).zip(row.windows(2)) {
                    let mut corners = [north[0], south[0], south[1], north[1]]
                        .into_iter()
                        .flatten();
                    match [(); 4].map(|()| corners.next()) {
                        [Some(a), Some(b), Some(c), Some(d)] => {
                            mesh.triangles.extend(split([a, b, c, d]))
                        }
                        [Some(a), Some(b), Some(c), None] => mesh.triangles.push([a.0, b.0, c.0]),
                        _ => {}
                    }
                }
                above = row;
            }
            sink(&mesh)?;
        }
        Ok(())
    }
}
