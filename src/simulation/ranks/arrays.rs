//! NumPy's arrays, of which each rank reads and writes only its own cells.

use std::io::Seek;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::{shared, write_in};
use super::share::Share;
use super::wire::Command;
use super::{Leader, leader};
use crate::engine::Engine;
use crate::formats::atomic::AtomicFile;
use crate::formats::npy;
use crate::grid::{Patch, Rect};
use crate::program::{Field, Program, Type};
use crate::simulation::choice::choose;
use crate::simulation::output::element;
use crate::simulation::setup::field_index;
use crate::simulation::start::{Packer, Source, Supplied, common_size};
use crate::simulation::{Builder, Simulation, timed};
use crate::{Error, Result, Size};

/// How a field lies in an array.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::simulation) struct Array {
    index: usize,
    field: Field,
    sides: Vec<usize>,
    /// The grid's axis for each of the array's, fastest first.
    axes: [usize; 3],
}

impl Array {
    pub fn of(program: &Program, size: Size, index: usize) -> Self {
        let field = program.fields[index].clone();
        // CD++'s planes vary fastest.
        let has_planes = field.ty == Type::Double && size.last_axis() == 2;
        Self {
            axes: if has_planes { [2, 0, 1] } else { [0, 1, 2] },
            sides: size.sides().into(),
            index,
            field,
        }
    }

    fn has_planes(&self) -> bool {
        self.axes[0] != 0
    }

    /// A box of the grid, along the array's axes.
    fn turned(&self, Rect { origin, extent }: Rect) -> Rect {
        Rect {
            origin: self.axes.map(|axis| origin[axis]),
            extent: self.axes.map(|axis| extent[axis]),
        }
    }

    /// Boxes that hold one of the grid, and are each within one layer of the array.
    fn bands(&self, rect: Rect) -> impl Iterator<Item = Rect> {
        let back = move |band: Rect| {
            let axes = self.axes.into_iter().enumerate();
            axes.fold(rect, |rect, (own, axis)| rect.with(axis, band.along(own)))
        };
        self.turned(rect).bands(Rect::BAND).map(back)
    }
}

impl Builder {
    /// The simulation, if all its starts are arrays that ranks can read for themselves.
    pub(super) fn build_from_arrays(&self) -> Result<Option<Simulation>> {
        let (model, program) = (&self.model, self.model.program());
        let (mut opened, mut paths) = (Vec::new(), Vec::new());
        if !self.is_in_step()
            || model.has_levels()
            || model.has_pattern()
            || self.own_boundary().is_endless()
            || self.starts.is_empty()
            || self.resumed.is_some()
            || !self.maps.is_empty()
            || !self.events.is_empty()
        {
            return Ok(None);
        }
        for (name, source) in &self.starts {
            let field = field_index(program, name.as_deref())?;
            match source {
                Source::File(path)
                    if path
                        .extension()
                        .is_some_and(|it| it.eq_ignore_ascii_case("npy"))
                        && opened.iter().all(|(other, _)| *other != field) =>
                {
                    paths.push(path)
                }
                _ => return Ok(None),
            }
            opened.push((field, source.open(program, field)?));
        }
        let (mut rest, mut notes) = (self.clone(), Vec::new());
        (rest.size, rest.starts) = (self.size.or(common_size(&opened)), Vec::new());
        let given = opened.iter().map(|it| Supplied {
            field: it.0,
            bands: Default::default(),
        });
        let mut supplied = Vec::from_iter(given);
        let mut setup = rest.run_levels(&mut notes)?.0;
        if model.cdpp().is_some() {
            notes.clear();
            self.fit_cdpp(&mut setup, &mut supplied, &mut notes)?;
        }
        let (mut marks, mut is_spread) = (vec![false; program.fields.len()], false);
        supplied.iter().for_each(|it| marks[it.field] = true);
        let mut fill = |engine: &mut dyn Engine| {
            let Some(leader) = leader(engine) else {
                return Ok(());
            };
            is_spread = true;
            for &Supplied { field, .. } in &supplied {
                // A CD++ model's first field starts those that have no start of their own.
                let find = |field| opened.iter().position(|it| it.0 == field);
                let source = find(field).or(find(0)).expect("a start for each");
                let array = Array::of(program, setup.domain.size, field);
                let rect = opened[source].1.place(&setup)?;
                leader.tell(Command::ReadArray(array, shared(paths[source])?, rect))?;
            }
            leader.tell(Command::FillHalos)
        };
        let chosen = if model.is_timed() {
            let fill = |engine: &mut dyn Engine| fill(engine).map(|()| marks.clone());
            timed::start(model, &setup, &self.wishes, Box::new(fill))?
        } else {
            let mut chosen = choose(&setup.program, setup.domain, &self.wishes)?;
            fill(&mut *chosen.engine)?;
            chosen.engine.init(setup.inputs(0), &marks)?;
            chosen
        };
        Ok(is_spread.then(|| Simulation::new(self, setup, chosen, notes, None)))
    }
}

impl Leader {
    /// Has a field's values follow the header that a file has.
    pub fn write_array(&mut self, file: &mut AtomicFile, path: &Path, array: Array) -> Result<()> {
        let start = file
            .stream_position()
            .map_err(|cause| Error::writing(path, cause))?;
        let name = shared(file.temporary_name())?;
        self.tell(Command::WriteArray(array, name, start))
    }
}

impl Share {
    /// `rect` is where the whole array lies in the grid.
    pub(super) fn read_array(&mut self, array: &Array, path: &Path, rect: Rect) -> Result<()> {
        let mut file = match array.has_planes() {
            true => npy::Reader::open_planes(path)?,
            false => npy::Reader::open(path)?,
        };
        if file.size.extent() != array.turned(rect).extent {
            return Err(Error::file(path, "it is not the array that rank 0 sees"));
        }
        let (mut array, dimensions) = (array.clone(), array.sides.len());
        if file.transposed {
            array.axes[..dimensions].reverse();
        }
        let [along, down, _] = array.axes;
        let mut packer = Packer::new(&array.field, rect.origin, along, dimensions, Some(path));
        let own = self.own().and_then(|own| own.within(rect));
        for band in own.into_iter().flat_map(|own| array.bands(own)) {
            let within = band.moved(rect.origin.map(|at| -at));
            let numbers = file.read(array.turned(rect).extent, array.turned(within))?;
            let mut patch = Patch::new(band, array.field.bits());
            let mut start = within.origin.map(|at| at as usize);
            for line in numbers.chunks(band.extent[along]) {
                packer.line(&mut patch, start, line.iter().copied())?;
                start[down] += 1;
            }
            self.write(array.index, &patch)?;
        }
        Ok(())
    }

    pub(super) fn write_array(&mut self, array: &Array, path: &Path, start: u64) -> Result<()> {
        let whole = Rect::whole(Size::try_from(&array.sides[..])?);
        let ([width, height, _], field) = (array.turned(whole).extent, &array.field);
        let mut bands = self.own().into_iter().flat_map(|own| array.bands(own));
        write_in(path, |write| {
            bands.try_for_each(|band| {
                let mut numbers = field.numbers(&self.cells.read(array.index, band)?);
                if array.has_planes() {
                    let (all, columns) = (&numbers, band.extent[0]);
                    let planes = |x: usize| all[x..].iter().step_by(columns).copied();
                    numbers = (0..columns).flat_map(planes).collect();
                }
                let (bytes, band) = (
                    element(&field.ty).bytes(numbers.into_iter()),
                    array.turned(band),
                );
                let item = bytes.len() / band.cells() as usize;
                let run = if band.extent[0] == width {
                    bytes.len()
                } else {
                    band.extent[0] * item
                };
                bytes.chunks(run).enumerate().try_for_each(|(row, bytes)| {
                    let [x, y, z] = band.origin.map(|at| at as usize);
                    write(
                        start + (((z * height + y + row) * width + x) * item) as u64,
                        bytes,
                    )
                })
            })
        })
    }
}
