//! The cells of a snapshot: one field over one box, as it was read or compressed.

use std::borrow::Cow;

use crate::engine::Engine;
use crate::formats::deflate;
use crate::grid::{Patch, Rect, join_rows};
use crate::program::{Field, Type};
use crate::simulation::Setup;
use crate::{Error, Result};

#[derive(PartialEq)]
pub(in crate::simulation) struct Band {
    /// The model's own fields have their indices, and the mask of nodata comes after them.
    pub field: usize,
    /// In a world with no edge, it counts from the corner of the start.
    pub rect: Rect,
    pub cells: Cells,
}

#[derive(PartialEq)]
pub(in crate::simulation) enum Cells {
    Plain(Patch),
    Deflated(Vec<u8>),
}

/// How the bands of a snapshot lie in an engine.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::simulation) struct Binding {
    /// Each field that is kept, with the engine's index of it.
    pub fields: Vec<(usize, Field)>,
    corner: [i64; 3],
    whole: Rect,
}

/// The first byte of every word, then the second, and so on. Numbers that are alike then have long
/// runs of equal bytes.
fn shuffled(bytes: &[u8], stride: usize) -> Vec<u8> {
    let mut moved = Vec::with_capacity(bytes.len());
    (0..stride).for_each(|first| moved.extend(bytes.iter().skip(first).step_by(stride)));
    moved
}

fn unshuffled(bytes: &[u8]) -> Vec<u8> {
    let mut moved = vec![0; bytes.len()];
    for (first, run) in bytes.chunks((bytes.len() / 4).max(1)).enumerate() {
        let places = moved.iter_mut().skip(first).step_by(4);
        places.zip(run).for_each(|(place, byte)| *place = *byte);
    }
    moved
}

impl Band {
    pub fn deflated(&self) -> Cow<'_, [u8]> {
        match &self.cells {
            Cells::Deflated(bytes) => bytes.into(),
            Cells::Plain(patch) if patch.bits() == 32 => {
                deflate::pack(&shuffled(&patch.to_bytes(), 4)).into()
            }
            Cells::Plain(patch) => deflate::pack(&patch.to_bytes()).into(),
        }
    }

    pub fn compressed(self) -> Self {
        let cells = Cells::Deflated(self.deflated().into_owned());
        Self { cells, ..self }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> u64 {
        let cells = match &self.cells {
            Cells::Plain(patch) => patch.bytes(),
            Cells::Deflated(bytes) => bytes.len(),
        };
        (cells + size_of::<Self>() + 48) as u64
    }
}

impl Binding {
    /// For a world whose model has this many fields of its own.
    pub fn new(setup: &Setup, own: usize) -> Self {
        let kept = (0..own).chain(setup.mask());
        Self {
            fields: Vec::from_iter(kept.map(|it| (it, setup.program.fields[it].clone()))),
            corner: setup.plane.map_or([0; 3], |plane| plane.start.origin),
            whole: Rect::whole(setup.domain.size),
        }
    }

    /// The field and the engine's box of each band that it takes to hold some boxes.
    pub fn cut(&self, boxes: Vec<Rect>) -> Vec<(usize, Rect)> {
        let rects = join_rows(boxes).into_iter();
        let rects = rects.flat_map(|rect| rect.bands(Rect::BAND));
        let each = |rect| (0..self.fields.len()).map(move |field| (field, rect));
        rects.flat_map(each).collect()
    }

    /// The bytes of those bands, before they are compressed.
    pub fn bytes(&self, boxes: &[Rect]) -> u64 {
        let bits = self.fields.iter().map(|(_, field)| match field.ty {
            Type::Double => 64,
            _ => u64::from(field.bits().next_power_of_two()),
        });
        let cells = boxes.iter().map(Rect::cells).fold(0, u64::saturating_add);
        (cells / 8).saturating_mul(bits.sum())
    }

    pub fn read(&self, engine: &mut dyn Engine, (field, rect): (usize, Rect)) -> Result<Band> {
        Ok(self.band(field, engine.read(self.fields[field].0, rect)?))
    }

    /// The band of a patch that has been read from the engine.
    pub fn band(&self, field: usize, mut patch: Patch) -> Band {
        patch.rect = patch.rect.moved(self.corner.map(|at| -at));
        Band {
            field,
            rect: patch.rect,
            cells: Cells::Plain(patch),
        }
    }

    /// The engine's box for that of a band, unless that is not a part of its grid.
    pub fn place(&self, rect: Rect) -> Option<Rect> {
        let fits = |axis: usize| {
            let start = i128::from(rect.origin[axis]) + i128::from(self.corner[axis]);
            let end = start + rect.extent[axis] as i128;
            0 <= start && start < end && end <= self.whole.extent[axis] as i128
        };
        ((0..3).all(fits) && rect.cells() <= u32::MAX.into()).then(|| rect.moved(self.corner))
    }

    /// A band as the engine takes it, with its field's index there. One that was compressed may have
    /// come from a file, so nothing about it is trusted.
    pub fn open<'a>(&self, band: &'a Band) -> Result<(usize, Cow<'a, Patch>)> {
        let misfit = || Error::Argument("the snapshot has cells that do not suit the model".into());
        let found = self.fields.get(band.field).zip(self.place(band.rect));
        let ((index, field), rect) = found.ok_or_else(misfit)?;
        let mut patch = match &band.cells {
            Cells::Plain(patch) => Cow::Borrowed(patch),
            Cells::Deflated(packed) => {
                let halves = 1 + usize::from(field.ty == Type::Double);
                let most = halves * Patch::bytes_for(rect, field.bits());
                let mut bytes = deflate::unpack(packed, most)?.ok_or_else(misfit)?;
                if field.bits() > 16 {
                    bytes = unshuffled(&bytes);
                }
                let patch = Patch::from_bytes(rect, field.bits(), &bytes);
                Cow::Owned(patch.filter(|it| holds(field, it)).ok_or_else(misfit)?)
            }
        };
        if patch.rect != rect {
            patch.to_mut().rect = rect;
        }
        Ok((*index, patch))
    }
}

/// Whether every code of a patch stands for a value of its field.
fn holds(field: &Field, patch: &Patch) -> bool {
    let (low, high) = field.ty.bounds();
    let last = high.abs_diff(low);
    last == u32::MAX >> (32 - patch.bits())
        || field.bits() == 32
        || (0..patch.rect.rows()).all(|row| patch.row_codes(row).max() <= Some(last))
}
