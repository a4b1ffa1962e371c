//! A smooth skin around the solid cells of a 3-D grid. The skin is held whole, and the cells three layers
//! at a time.

use rustc_hash::FxHashMap;

use super::{colors, diagonals, length, split};
use crate::Result;
use crate::formats::export::{Mesh, MeshFormat};
use crate::grid::{Rect, ensure_memory};
use crate::simulation::output::job::Job;
use crate::simulation::output::land::Land;
use crate::simulation::scene::Scene;

/// Taubin's smoothing: a step toward the neighbors and a slightly longer one back, which rounds
/// off stairs but keeps the volume.
const SMOOTHING: [f32; 2] = [0.6, -0.63];
const ROUNDS: usize = 12;
/// How far a vertex may leave its corner along an axis, in cells, so that thin walls stay.
const LEEWAY: f32 = 0.4;

impl Job {
    /// Each open face of a solid cell is a quad, so the skin is closed, at the grid's edges too.
    pub fn surface(
        &self,
        scene: &mut Scene,
        format: MeshFormat,
        value: Option<f64>,
        range: [f64; 2],
    ) -> Result<Mesh> {
        let mut faces = 0;
        self.sweep(scene, value, |_, layers| {
            faces += layers.faces().count() as u64;
            Ok(())
        })?;
        format.check(faces)?;
        ensure_memory(64 * faces, &format!("a mesh of {faces} vertices"))?;

        let (painter, _) = self.painter(scene, range);
        let (mut mesh, mut vertices, mut quads) = (
            Mesh::default(),
            FxHashMap::<([i64; 3], u8), u32>::default(),
            Vec::new(),
        );
        self.sweep(scene, value, |scene, layers| {
            let colors = colors(&painter, scene, layers.rect)?;
            vertices.retain(|&([.., z], _), _| z == layers.rect.origin[2]);
            for (cell, at, axis, way) in layers.faces() {
                let mut quad = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[u, v]| {
                    let corner =
                        moved(moved(moved(at, axis, way.max(0)), axis + 1, u), axis + 2, v);
                    *vertices
                        .entry((corner, lump(corner, at, |it| layers.has(it))))
                        .or_insert_with(|| {
                            mesh.positions.push(corner.map(|it| it as f32));
                            mesh.colors.extend(colors.get(cell));
                            mesh.positions.len() as u32 - 1
                        })
                });
                if way < 0 {
                    quad.reverse();
                }
                quads.push(quad);
            }
            Ok(())
        })?;
        smooth(&mut mesh.positions, &quads);

        let cell = Land::cell_size(&self.output, scene).map_or(1.0, |[width, _]| width as f32);
        let [width, height, depth] = self.rect.extent.map(|side| side as f32);
        for [x, y, z] in &mut mesh.positions {
            [*x, *y, *z] = [*x - width / 2.0, height - *y, depth / 2.0 - *z];
        }
        mesh.normals = normals(&mesh.positions, &quads);
        mesh.positions
            .as_flattened_mut()
            .iter_mut()
            .for_each(|part| *part *= cell);
        let vertices = |quad: [u32; 4]| quad.map(|it| (it, mesh.positions[it as usize]));
        mesh.triangles = quads.into_iter().map(vertices).flat_map(split).collect();
        Ok(mesh)
    }

    /// Shows `visit` each layer of cells, from the front.
    fn sweep(
        &self,
        scene: &mut Scene,
        value: Option<f64>,
        mut visit: impl FnMut(&mut Scene, &Layers) -> Result<()>,
    ) -> Result<()> {
        let layer = |z: i64| self.rect.with(2, z..z + 1);
        let is_solid = |number: f64| value.map_or(number.abs() > 0.0, |it| it == number);
        let mut solid = <[Vec<bool>; 3]>::default();
        for z in -1..self.rect.extent[2] as i64 {
            solid.rotate_left(1);
            solid[2].clear();
            for band in layer(z + 1)
                .within(self.rect)
                .into_iter()
                .flat_map(|it| it.bands(Rect::BAND))
            {
                solid[2].extend(scene.values(self.field, band)?.into_iter().map(is_solid));
            }
            if z >= 0 {
                visit(
                    scene,
                    &Layers {
                        rect: layer(z),
                        solid: &solid,
                    },
                )?;
            }
        }
        Ok(())
    }
}

/// A layer of cells, between those before and behind it.
struct Layers<'a> {
    rect: Rect,
    /// A layer outside the grid is empty.
    solid: &'a [Vec<bool>; 3],
}

impl Layers<'_> {
    fn has(&self, [x, y, z]: [i64; 3]) -> bool {
        let ([width, height, _], layer) =
            (self.rect.extent, (z + 1 - self.rect.origin[2]) as usize);
        let (x, y) = (x as usize, y as usize);
        x < width && y < height && self.solid[layer].get(y * width + x) == Some(&true)
    }

    /// Each open face: its cell's index in the layer and place in the grid, and the way that it looks.
    fn faces(&self) -> impl Iterator<Item = (usize, [i64; 3], usize, i64)> {
        let cells = (0..self.solid[1].len()).filter(|&cell| self.solid[1][cell]);
        cells.flat_map(|cell| {
            let at = self.rect.position(cell);
            let sides = (0..3).flat_map(move |axis| [-1, 1].map(|way| (cell, at, axis, way)));
            sides.filter(|&(_, at, axis, way)| !self.has(moved(at, axis, way)))
        })
    }
}

fn moved(mut at: [i64; 3], axis: usize, by: i64) -> [i64; 3] {
    at[axis % 3] += by;
    at
}

/// Which of the eight cells at a corner are joined to `cell` by faces. Lumps that only touch there
/// get a vertex each, and so come apart.
fn lump(corner: [i64; 3], cell: [i64; 3], has: impl Fn([i64; 3]) -> bool) -> u8 {
    let place = |octant: u8| [0, 1, 2].map(|axis| corner[axis] - i64::from(octant >> axis & 1));
    let all = |keep: &dyn Fn(u8) -> bool| {
        (0..8)
            .filter(|&it| keep(it))
            .fold(0, |set, it| set | 1 << it)
    };
    let (solid, mut lump): (u8, u8) = (all(&|it| has(place(it))), all(&|it| place(it) == cell));
    for _ in 0..4 {
        for (low, by) in [(0x55, 1), (0x33, 2), (0x0f, 4)] {
            lump |= ((lump & low) << by | lump >> by & low) & solid;
        }
    }
    lump
}

fn smooth(positions: &mut [[f32; 3]], quads: &[[u32; 4]]) {
    let corners = positions.to_vec();
    for step in SMOOTHING.into_iter().cycle().take(2 * ROUNDS) {
        let mut sums = vec![([0.0; 3], 0.0); positions.len()];
        for quad in quads {
            for side in 0..4 {
                let (sum, count) = &mut sums[quad[side] as usize];
                let next = positions[quad[(side + 1) % 4] as usize];
                (*sum, *count) = ([0, 1, 2].map(|axis| sum[axis] + next[axis]), *count + 1.0);
            }
        }
        for ((at, (sum, count)), corner) in positions.iter_mut().zip(sums).zip(&corners) {
            *at = [0, 1, 2].map(|axis| {
                let moved = at[axis] + step * (sum[axis] / count - at[axis]);
                moved.clamp(corner[axis] - LEEWAY, corner[axis] + LEEWAY)
            });
        }
    }
}

fn normals(positions: &[[f32; 3]], quads: &[[u32; 4]]) -> Vec<[f32; 3]> {
    let mut sums = vec![[0.0f32; 3]; positions.len()];
    for quad in quads {
        let [u, v] = diagonals(quad.map(|vertex| positions[vertex as usize]));
        let area = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
        for &vertex in quad {
            let sum = &mut sums[vertex as usize];
            *sum = [0, 1, 2].map(|axis| sum[axis] + area[axis]);
        }
    }
    let unit = |sum: [f32; 3]| match length(sum) {
        // Two hollows that meet at a corner may cancel out.
        ..1e-6 => [0.0, 1.0, 0.0],
        length => sum.map(|part| part / length),
    };
    sums.into_iter().map(unit).collect()
}
