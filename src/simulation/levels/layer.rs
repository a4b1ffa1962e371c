//! A field between two phases: packed in bands, and stretched when another size needs it.
//!
//! Cells are areas that tile the same map at every size. Stretching is done in `f64` in a fixed
//! order, so it gives the same bits on every host.

use std::collections::VecDeque;

use crate::Result;
use crate::engine::Engine;
use crate::grid::{Bands, Boundary, Domain, Patch, Rect, Size, Store};
use crate::program::{Field, Type};
use crate::value::{number_of, word_of};

/// One field's codes. Outside its bands it is at its default.
#[derive(Clone)]
pub(super) struct Layer {
    pub size: Size,
    pub bands: Bands,
}

/// The cells along a side that make up one cell of another, and their weights.
type Taps = Vec<(usize, f64)>;

fn ensure_room(size: Size, field: &Field, store: &Store) -> Result<()> {
    let what = format!("`{}` on a {size} grid", field.name);
    store.ensure_room(size.cells().saturating_mul(4), &what)
}

impl Layer {
    pub fn read(
        engine: &mut dyn Engine,
        index: usize,
        field: &Field,
        size: Size,
        store: &Store,
    ) -> Result<Self> {
        ensure_room(size, field, store)?;
        let bands = Rect::whole(size).bands(Rect::BAND);
        let bands = bands.map(|band| engine.read(index, band));
        let bands = store.gather(bands)?;
        Ok(Self { size, bands })
    }

    /// Its bands on a grid of any size. Reals are blended, and other types take the nearest cell.
    pub fn stretched(self, field: &Field, to: Domain, store: &Store) -> Result<Bands> {
        if self.size == to.size {
            return Ok(self.bands);
        }
        ensure_room(to.size, field, store)?;
        let (from, mut rows) = (self.size.extent(), Rows::new(&self, field));
        let blends = matches!(field.ty, Type::Fixed | Type::Float);
        let wraps = to.boundary == Boundary::Wrap;
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let side = to.size.extent()[axis];
            let each = (0..side).map(|at| taps(at, side, from[axis], blends, wraps));
            each.collect::<Vec<_>>()
        });
        // Rows of a 3-D grid are made in groups, so that each layer of the source is gone through once for all.
        let group = if from[2] > 1 {
            Rect::BAND.div_ceil(from[0])
        } else {
            1
        };
        let (mut lines, mut row) = (Vec::new(), Vec::new());
        let bands = Rect::whole(to.size).bands(Rect::BAND).map(|band| {
            let mut patch = Patch::new(band, field.bits());
            let ys = &ys[band.origin[1] as usize..][..band.rows()];
            for (first, ys) in (0..).step_by(group).zip(ys.chunks(group)) {
                lines.clear();
                lines.resize(ys.len() * from[0], 0.0);
                for &(z, deep) in &zs[band.origin[2] as usize] {
                    for (line, taps) in lines.chunks_mut(from[0]).zip(ys) {
                        for &(y, down) in taps {
                            for (sum, &code) in line.iter_mut().zip(rows.get(y, z)?) {
                                *sum += deep * down * number_of(&field.ty, field.decode(code));
                            }
                        }
                    }
                }
                for (index, line) in (first..).zip(lines.chunks(from[0])) {
                    row.clear();
                    row.extend(xs.iter().map(|taps| {
                        let number = taps.iter().map(|&(x, weight)| line[x] * weight).sum();
                        field.encode(word_of(&field.ty, number).unwrap_or(field.default))
                    }));
                    patch.pack_row(index, &row);
                }
            }
            Ok(patch)
        });
        store.gather(bands)
    }
}

/// A layer's rows, of which those that were last asked for are kept unpacked.
struct Rows<'a> {
    layer: &'a Layer,
    field: &'a Field,
    /// The rows in a band.
    each: usize,
    /// The latest first.
    kept: VecDeque<(Rect, Vec<u32>)>,
}

impl<'a> Rows<'a> {
    fn new(layer: &'a Layer, field: &'a Field) -> Self {
        let [width, height, _] = layer.size.extent();
        Self {
            layer,
            field,
            each: (Rect::BAND / width).clamp(1, height),
            kept: VecDeque::new(),
        }
    }

    fn get(&mut self, y: usize, z: usize) -> Result<&[u32]> {
        let ([width, height, _], top) = (self.layer.size.extent(), y - y % self.each);
        let rect = Rect {
            origin: [0, top as i64, z as i64],
            extent: [width, self.each.min(height - top), 1],
        };
        let found = self.kept.iter().position(|it| it.0 == rect);
        if found.is_none() {
            let (bits, ground) = (self.field.bits(), self.field.encode(self.field.default));
            // An enlarged row is made from two layers, and from two bands of each.
            self.kept.truncate(3);
            let codes = self.layer.bands.read(rect, bits, ground)?.unpack();
            self.kept.push_front((rect, codes));
        }
        Ok(&self.kept[found.unwrap_or(0)].1[(y - top) * width..][..width])
    }
}

/// A tent as wide as a cell of the coarser side, so that shrinking takes a mean.
fn taps(at: usize, side: usize, from: usize, blends: bool, wraps: bool) -> Taps {
    let ratio = from as f64 / side as f64;
    let (middle, reach) = ((at as f64 + 0.5) * ratio - 0.5, ratio.max(1.0));
    if !blends {
        return vec![((middle + 0.5) as usize, 1.0)];
    }
    let boundary = if wraps {
        Boundary::Wrap
    } else {
        Boundary::Clamp
    };
    let cells = (middle - reach).floor() as i64 + 1..(middle + reach).ceil() as i64;
    let weight = |cell: i64| reach - (cell as f64 - middle).abs();
    let total: f64 = cells.clone().map(weight).sum();
    let tap = |cell| Some((boundary.resolve(cell, from)?, weight(cell) / total));
    cells.filter_map(tap).collect()
}
