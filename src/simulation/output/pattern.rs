//! A field as a pattern for Golly: RLE or macrocell, gzipped or not. Only stored tiles are read.

use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use super::rule::rule_name;
use crate::formats::atomic::AtomicFile;
use crate::formats::pattern::write::{Header, Runs, Tree};
use crate::grid::Rect;
use crate::import::golly::Bounds;
use crate::simulation::scene::Scene;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub is_macrocell: bool,
    pub is_gzipped: bool,
}

/// Fails unless a pattern can hold a field.
pub(super) fn check(scene: &Scene, field: usize, path: &Path) -> Result<()> {
    let declared = &scene.program.fields[field];
    let problem = match declared.ty.bounds() {
        _ if scene.domain.size.last_axis() == 2 => "a pattern cannot hold a 3-D grid".into(),
        (0, ..=255) => return Ok(()),
        _ => format!(
            "a pattern holds states from 0 to at most 255, but `{}` has other values",
            declared.name
        ),
    };
    Err(Error::file(path, format!("{problem}; use .npy")))
}

pub(super) fn write(scene: &mut Scene, field: usize, kind: Kind, path: &Path) -> Result<()> {
    let failed = |cause| Error::writing(path, cause);
    let mut file = AtomicFile::create(path)?;
    if kind.is_gzipped {
        let mut out = io::BufWriter::new(GzEncoder::new(&mut file, Default::default()));
        encode(scene, field, kind, &mut out, path)?;
        let encoder = out.into_inner().map_err(|it| failed(it.into_error()))?;
        encoder.finish().map_err(failed)?;
    } else {
        encode(scene, field, kind, &mut file, path)?;
    }
    file.commit()
}

fn encode(
    scene: &mut Scene,
    field: usize,
    kind: Kind,
    out: &mut dyn Write,
    path: &Path,
) -> Result<()> {
    let (whole, failed) = (Rect::whole(scene.domain.size), |cause| {
        Error::writing(path, cause)
    });
    let boxes = scene.boxes(field).unwrap_or(vec![whole]);
    // Whatever reads the pattern must not be asked for room for all of a vast grid.
    let rect = match scene.is_vast() {
        true => boxes.iter().copied().reduce(Rect::hull).unwrap_or(Rect {
            extent: [1; 3],
            ..whole
        }),
        false => whole,
    };
    let header = header(scene, field, rect)?;
    let mut visit = |take: &mut dyn FnMut([usize; 2], u8) -> io::Result<()>| {
        for boxes in boxes.chunk_by(|a, b| a.along(1) == b.along(1)) {
            let width = boxes.iter().map(|it| it.extent[0] as i64).sum();
            for band in boxes[0].with(0, 0..width).bands(Rect::BAND) {
                let parts = boxes.iter().map(|it| band.with(0, it.along(0)));
                let parts = parts.map(|part| scene.cells.read(field, part));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let rows = (0..band.rows()).flat_map(|row| parts.iter().map(move |it| (row, it)));
                for (row, part) in rows {
                    let [left, top] =
                        [0, 1].map(|axis| (part.rect.origin[axis] - rect.origin[axis]) as usize);
                    let mut live = part.unlike(0, row);
                    let taken = live.try_for_each(|(x, it)| take([left + x, top + row], it as u8));
                    taken.map_err(failed)?;
                }
            }
        }
        Ok::<_, Error>(())
    };
    if kind.is_macrocell {
        let mut tree = Tree::new(out, &header).map_err(failed)?;
        visit(&mut |at, state| tree.cell(at, state))?;
        tree.finish().map_err(failed)
    } else {
        let mut runs = Runs::new(out, &header).map_err(failed)?;
        visit(&mut |at, state| runs.cell(at, state))?;
        runs.finish().map_err(failed)
    }
}

/// What Golly needs to carry on from a box of a scene.
fn header(scene: &Scene, field: usize, rect: Rect) -> Result<Header> {
    let (boundary, sides, origin) = match scene.window {
        Some((plane, window)) => (plane.boundary, plane.start.extent, window.origin),
        None => (scene.domain.boundary, scene.domain.size.extent(), [0; 3]),
    };
    // Along an axis that has ends, Golly's origin is the middle.
    let zero = |axis: usize| match scene.window {
        Some((plane, _)) if plane.endless[axis] => plane.zero[axis],
        _ => sides[axis] as i64 / 2,
    };
    let suffix = Bounds::of(boundary, [sides[0], sides[1]]);
    let suffix = suffix.map_or(String::new(), |bounds| bounds.to_string());
    let first = scene.golly.map_or(0, |golly| golly.generation);
    let has_letters = scene.program.fields[field].ty.bounds().1 > 1;
    Ok(Header {
        rule: rule_name(scene.golly, scene.program, scene.inputs)?.map(|name| name + &suffix),
        generation: first.saturating_add(scene.inputs.generation.into()),
        has_letters,
        has_small_leaves: has_letters || scene.golly.is_some_and(|it| it.has_many_states()),
        corner: [0, 1].map(|axis| origin[axis] + rect.origin[axis] - zero(axis)),
        extent: [rect.extent[0], rect.extent[1]],
    })
}
