//! Draws a 3-D grid as lit cubes on a floor, seen from above, in front and to the right.
//!
//! The open faces are painted from the far corner inward. Some layers ahead of that, a first look at the
//! cells keeps one bit of each: whether it is there. That is enough for shadows and for darkening creases.

use rayon::prelude::*;

use crate::Result;
use crate::grid::{Patch, Rect};
use crate::simulation::scene::Sink;

/// Each pixel is the mean of this many samples along each of its sides.
const SAMPLES: usize = 2;
const BACKGROUND: u32 = 0xff10_141c;
const FLOOR: u32 = 0xff39_4253;
const WALL: u32 = 0xff24_2b38;

/// How far right and down a step along x, y and z goes. It is turned a little from the isometric
/// view, in which a cube's nearest corner hides its farthest.
const AXES: [[f64; 2]; 3] = [[0.799, 0.301], [0.0, 0.866], [0.602, -0.399]];

/// The way to the light, scaled to one cell upward.
const LIGHT: [f64; 3] = [-0.45, -1.0, -0.6];
/// How many steps toward the light a shadow is looked for.
const SHADOW_REACH: usize = 256;
/// How many layers before a cell's can shade it, and how many are kept: those, its own and the one behind.
const AHEAD: usize = (SHADOW_REACH as f64 * -LIGHT[2]) as usize + 2;
const KEPT: usize = AHEAD + 2;

/// A side of a cube that faces the camera.
struct Face {
    axis: usize,
    /// Which way it looks along that axis.
    sign: i64,
    /// Its brightness in shadow, and what the light adds.
    light: [f64; 2],
}

const FACES: [Face; 3] = [
    Face {
        axis: 0,
        sign: 1,
        light: [0.56, 0.0],
    },
    Face {
        axis: 1,
        sign: -1,
        light: [0.68, 0.32],
    },
    Face {
        axis: 2,
        sign: -1,
        light: [0.6, 0.22],
    },
];

#[derive(Clone, Copy)]
pub(super) struct Camera {
    extent: [usize; 3],
    /// Pixels to a cube's edge.
    scale: f64,
}

impl Camera {
    pub fn new(extent: [usize; 3], scale: Option<f64>) -> Self {
        let [width, height] = Self { extent, scale: 1.0 }.span();
        let scale = scale.unwrap_or((940.0 / width.max(height)).min(64.0));
        Self { extent, scale }
    }

    fn span(&self) -> [f64; 2] {
        let along = |way: usize| (0..3).map(move |at| self.extent[at] as f64 * AXES[at][way].abs());
        [0, 1].map(|way| along(way).sum::<f64>() * self.scale)
    }

    fn margin(&self) -> f64 {
        let [width, height] = self.span();
        (0.03 * width.max(height)).ceil()
    }

    pub fn pixels(&self) -> [f64; 2] {
        self.span().map(|span| span.ceil() + 2.0 * self.margin())
    }

    /// The memory that drawing takes.
    pub fn bytes(&self) -> f64 {
        let ([width, height], [x, y, z]) = (self.pixels(), self.extent.map(|side| side as f64));
        width * height * (4 * SAMPLES * SAMPLES) as f64
            + (x / 8.0 + 4.0) * y * z.min(KEPT as f64)
            + 16.0 * x * y
    }

    /// The sample at which a corner of the grid appears.
    fn project(&self, corner: [i64; 3]) -> [f64; 2] {
        let top = [0.0, -AXES[2][1] * self.extent[2] as f64];
        [0, 1].map(|way| {
            let cells: f64 = (0..3).map(|at| corner[at] as f64 * AXES[at][way]).sum();
            ((cells + top[way]) * self.scale + self.margin()) * SAMPLES as f64
        })
    }

    /// Draws the cells whose colors `paint` gives; those with no alpha are empty.
    pub fn draw(
        &self,
        mut paint: impl FnMut(Rect) -> Result<Vec<u32>>,
        sink: &mut Sink,
    ) -> Result<()> {
        let [width, height, depth] = self.extent;
        let layer = |z: usize| Rect {
            origin: [0, 0, z as i64],
            extent: [width, height, 1],
        };
        let mut body = Body {
            extent: self.extent,
            bits: Patch::new(Rect::whole([width, height, depth.min(KEPT)].into()), 1),
        };
        for z in depth.saturating_sub(AHEAD)..depth {
            body.keep(z, &paint(layer(z))?);
        }
        let [across, down] = self.pixels().map(|side| side as usize * SAMPLES);
        let mut canvas = Canvas {
            camera: *self,
            across,
            samples: vec![BACKGROUND; across * down],
        };
        // The floor and the two far walls are faces of cubes just outside the grid.
        let [right, bottom, back] = self.extent.map(|side| side as i64);
        for cell in (0..right).flat_map(|x| (0..bottom).map(move |y| [x, y, back])) {
            canvas.fill(body.shade(cell, &FACES[2]), cell, &FACES[2], WALL);
        }
        for z in (0..depth).rev() {
            if let Some(ahead) = z.checked_sub(AHEAD) {
                body.keep(ahead, &paint(layer(ahead))?);
            }
            let wall = (0..bottom).map(|y| ([-1, y, z as i64], &FACES[0], WALL));
            let floor = (0..right).map(|x| ([x, bottom, z as i64], &FACES[1], FLOOR));
            for (cell, face, color) in wall.chain(floor) {
                canvas.fill(body.shade(cell, face), cell, face, color);
            }
            let (colors, body) = (paint(layer(z))?, &body);
            let faces = (0..height).into_par_iter().rev().flat_map_iter(|y| {
                let row = colors[y * width..][..width].iter().enumerate();
                let cells = row.map(move |(x, &color)| ([x, y, z].map(|at| at as i64), color));
                cells
                    .filter(|(_, color)| color >> 24 > 0)
                    .flat_map(move |(cell, color)| {
                        let open = FACES
                            .iter()
                            .filter_map(move |it| Some((body.shade(cell, it)?, it)));
                        open.map(move |(shade, face)| (shade, cell, face, color))
                    })
            });
            for (shade, cell, face, color) in faces.collect::<Vec<_>>() {
                canvas.fill(Some(shade), cell, face, color);
            }
        }
        canvas.reduce(sink)
    }
}

/// Which cells are there, in the last layers that were looked at.
struct Body {
    extent: [usize; 3],
    bits: Patch,
}

impl Body {
    fn keep(&mut self, z: usize, colors: &[u32]) {
        let [width, height, _] = self.extent;
        for (y, row) in colors.chunks(width).enumerate() {
            let there = Vec::from_iter(row.iter().map(|color| u32::from(color >> 24 > 0)));
            self.bits.pack_row(z % KEPT * height + y, &there);
        }
    }

    fn has(&self, cell: [i64; 3]) -> bool {
        let ([x, y, z], [width, height, depth]) = (cell.map(|at| at as usize), self.extent);
        x < width && y < height && z < depth && self.bits.get(x, z % KEPT * height + y) == 1
    }

    /// The brightness at each corner of a face, or `None` if another cube covers it.
    fn shade(&self, cell: [i64; 3], face: &Face) -> Option<[f64; 4]> {
        let mut front = cell;
        front[face.axis] += face.sign;
        if self.has(front) {
            return None;
        }
        let ray = |step: usize| {
            [0, 1, 2].map(|at| (front[at] as f64 + 0.5 + LIGHT[at] * step as f64).floor() as i64)
        };
        let mut inside = (1..SHADOW_REACH)
            .map(ray)
            .take_while(|at| at.iter().all(|&x| x >= 0));
        let lit = face.light[1] > 0.0 && !inside.any(|at| self.has(at));
        let light = face.light[0] + if lit { face.light[1] } else { 0.0 };
        let beside = |u: i64, v: i64| {
            let mut at = front;
            at[(face.axis + 1) % 3] += u;
            at[(face.axis + 2) % 3] += v;
            f64::from(self.has(at))
        };
        let corners = [(-1, -1), (1, -1), (-1, 1), (1, 1)];
        Some(
            corners
                .map(|(u, v)| light * (1.0 - 0.11 * (beside(u, 0) + beside(0, v) + beside(u, v)))),
        )
    }
}

struct Canvas {
    camera: Camera,
    across: usize,
    samples: Vec<u32>,
}

impl Canvas {
    fn fill(&mut self, shade: Option<[f64; 4]>, cell: [i64; 3], face: &Face, color: u32) {
        let Some([a, b, c, d]) = shade else { return };
        let mut corner = cell;
        corner[face.axis] += face.sign.max(0);
        let start = self.camera.project(corner);
        let edge = self.camera.scale * SAMPLES as f64;
        let [u, v] = [1, 2].map(|turn| AXES[(face.axis + turn) % 3].map(|part| part * edge));
        let area = u[0] * v[1] - u[1] * v[0];
        let [columns, rows] = [0, 1].map(|way| {
            let low = start[way] + u[way].min(0.0) + v[way].min(0.0);
            low as usize..=(low + u[way].abs() + v[way].abs()) as usize
        });
        // A hair's overlap, so that rounding leaves no sample between two faces.
        let within = -1e-6..=1.0 + 1e-6;
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let (dx, dy) = (x as f64 + 0.5 - start[0], y as f64 + 0.5 - start[1]);
            let (s, t) = (
                (dx * v[1] - dy * v[0]) / area,
                (dy * u[0] - dx * u[1]) / area,
            );
            if within.contains(&s) && within.contains(&t) {
                let light = (a + (b - a) * s) * (1.0 - t) + (c + (d - c) * s) * t;
                let lit = color
                    .to_be_bytes()
                    .map(|part| (f64::from(part) * light) as u8);
                self.samples[y * self.across + x] = u32::from_be_bytes(lit);
            }
        }
    }

    fn reduce(&self, sink: &mut Sink) -> Result<()> {
        self.samples
            .chunks(self.across * SAMPLES)
            .try_for_each(|rows| {
                let pixel = |x: usize| {
                    let samples = rows
                        .chunks(self.across)
                        .flat_map(|row| &row[x * SAMPLES..][..SAMPLES]);
                    let sum = |shift: u32| {
                        samples
                            .clone()
                            .map(|color| color >> shift & 255)
                            .sum::<u32>()
                    };
                    let mean = |shift: u32| (sum(shift) / (SAMPLES * SAMPLES) as u32) << shift;
                    0xff00_0000 | mean(16) | mean(8) | mean(0)
                };
                sink(&(0..self.across / SAMPLES).map(pixel).collect::<Vec<_>>())
            })
    }
}
