//! A field's exact values, as a NumPy array.

use std::io::Write;
use std::path::Path;

use crate::formats::atomic::AtomicFile;
use crate::formats::npy::Element;
use crate::grid::Rect;
use crate::program::Type;
#[cfg(feature = "mpi")]
use crate::simulation::ranks::Array;
use crate::simulation::scene::Scene;
use crate::{Error, Result};

/// What a field of this type is written as.
pub(in crate::simulation) fn element(ty: &Type) -> Element {
    match ty {
        Type::Bool => Element::Bool,
        Type::Enum { .. } => Element::U8,
        Type::Int { .. } => Element::I32,
        Type::Float => Element::F32,
        Type::Fixed | Type::Double => Element::F64,
    }
}

pub(super) fn write_array(scene: &mut Scene, field: usize, path: &Path) -> Result<()> {
    let element = element(&scene.program.fields[field].ty);
    let failed = |cause| Error::writing(path, cause);
    let mut file = AtomicFile::create(path)?;
    let (size, whole) = (scene.domain.size, Rect::whole(scene.domain.size));
    let usual: Vec<_> = size.sides().iter().rev().copied().collect();
    let header = element.write_header(&mut file, scene.dim.unwrap_or(&usual));
    header.map_err(failed)?;
    #[cfg(feature = "mpi")]
    if let Some(leader) = scene.cells.leader() {
        let array = Array::of(scene.program, size, field);
        leader.write_array(&mut file, path, array)?;
        return file.commit();
    }
    if scene.dim.is_some_and(|dim| dim.len() > 2) {
        // CD++'s planes vary fastest.
        let width = whole.extent[0];
        for y in whole.along(1) {
            let row: Vec<_> = scene.numbers(field, whole.with(1, y..y + 1))?.collect();
            let numbers = (0..width).flat_map(|x| row[x..].iter().step_by(width).copied());
            file.write_all(&element.bytes(numbers)).map_err(failed)?;
        }
        return file.commit();
    }
    for band in scene.bands() {
        let bytes = element.bytes(scene.numbers(field, band)?);
        file.write_all(&bytes).map_err(failed)?;
    }
    file.commit()
}
