//! Arrays and snapshots, of which each rank reads and writes only its own cells.
//!
//! Rank 0 makes a file under its temporary name and writes its head. The others write into that, and only
//! when all have does it get its own name. So every rank must see the same folder.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::Leader;
use super::share::Share;
use super::wire::{Command, Reply};
use crate::engine::Engine;
use crate::formats::atomic::AtomicFile;
use crate::formats::npy;
use crate::grid::{Patch, Rect};
use crate::simulation::choice::choose;
use crate::simulation::output::element;
use crate::simulation::setup::field_index;
use crate::simulation::snapshot::{Binding, Stream, put};
use crate::simulation::start::{Source, common_size};
use crate::simulation::{Builder, Simulation};
use crate::value::{misfit, word_of};
use crate::{Error, Result};

/// About the most bytes of a snapshot that a rank holds at a time.
const ROUND: usize = 32 << 20;

/// A path as the other ranks are told it, whose folder may be another.
fn shared(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(|cause| Error::reading(path, cause))?;
    let text = whole.into_os_string().into_string();
    text.map_err(|_| Error::file(path, "a file that ranks share needs a name in UTF-8"))
}

/// Does some writing in a file that rank 0 has made, and waits until it is on the disk.
fn write_in(
    path: &Path,
    write: impl FnOnce(&mut dyn FnMut(u64, &[u8]) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound => Error::file(
            path.parent().unwrap_or(path),
            "every rank must see this folder",
        ),
        _ => Error::writing(path.parent().unwrap_or(path), cause),
    };
    let mut file = File::options().write(true).open(path).map_err(failed)?;
    write(&mut |at, bytes| {
        (file
            .seek(SeekFrom::Start(at))
            .and_then(|_| file.write_all(bytes)))
        .map_err(failed)
    })?;
    file.sync_data().map_err(failed)
}

impl Builder {
    /// The simulation, if all its starts are arrays that ranks can read for themselves.
    pub(super) fn build_from_arrays(&self) -> Result<Option<Simulation>> {
        let (model, program) = (&self.model, self.model.program());
        let (mut opened, mut paths) = (Vec::new(), Vec::new());
        let is_plain = !(model.is_timed()
            || model.has_levels()
            || model.has_pattern()
            || self.own_boundary().is_endless());
        if !is_plain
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
        let setup = rest.run_levels(&mut notes)?.0;
        let chosen = choose(&setup.program, setup.domain, &self.wishes)?;
        let (mut sim, mut marks) = (
            Simulation::new(self, setup.clone(), chosen, notes, None),
            vec![false; program.fields.len()],
        );
        let Some(leader) = sim.leader() else {
            return Ok(None);
        };
        for ((field, start), path) in opened.iter().zip(paths) {
            leader.tell(Command::ReadArray(
                *field,
                shared(path)?,
                start.place(&setup)?,
            ))?;
            marks[*field] = true;
        }
        leader.tell(Command::FillHalos)?;
        leader.init(setup.inputs(0), &marks)?;
        Ok(Some(sim))
    }
}

impl Leader {
    /// Has a field's values follow the header that a file has.
    pub fn write_array(&mut self, file: &mut AtomicFile, path: &Path, field: usize) -> Result<()> {
        let start = file
            .stream_position()
            .map_err(|cause| Error::writing(path, cause))?;
        self.tell(Command::WriteArray(
            field,
            shared(file.temporary_name())?,
            start,
        ))
    }

    pub fn read_snapshot(&mut self, stream: &Stream, binding: &Binding) -> Result<()> {
        self.tell(Command::ReadSnapshot(
            shared(&stream.path)?,
            stream.generation,
            binding.clone(),
        ))?;
        self.tell(Command::FillHalos)
    }

    /// Has the bands follow the head that a file has, and gives their number.
    pub fn write_snapshot(
        &mut self,
        file: &mut AtomicFile,
        path: &Path,
        binding: &Binding,
    ) -> Result<u64> {
        let (failed, name) = (
            |cause| Error::writing(path, cause),
            shared(file.temporary_name())?,
        );
        let (mut end, mut done) = (
            file.stream_position().map_err(failed)?,
            vec![0; self.count()],
        );
        loop {
            let (start, mut offsets) = (end, Vec::new());
            for (reply, done) in self
                .ask(Command::Pack(binding.clone(), done.clone()))?
                .into_iter()
                .zip(&mut done)
            {
                offsets.push(end);
                if let Reply::Packed(bands, bytes) = reply {
                    (*done, end) = (*done + bands, end + bytes);
                }
            }
            if end == start {
                file.seek(SeekFrom::Start(end)).map_err(failed)?;
                return Ok(done.iter().sum::<usize>() as u64);
            }
            self.tell(Command::Put(name.clone(), offsets))?;
        }
    }
}

impl Share {
    /// `rect` is where the whole array lies in the grid.
    pub(super) fn read_array(&mut self, index: usize, path: &Path, rect: Rect) -> Result<()> {
        let (mut array, field) = (npy::Reader::open(path)?, &self.program.fields[index]);
        if array.size.extent() != rect.extent {
            return Err(Error::file(path, "it is not the array that rank 0 sees"));
        }
        let axes = array.size.sides().len();
        for band in self
            .owned(self.rank, rect)
            .iter()
            .flat_map(|it| it.bands(Rect::BAND))
        {
            let within = band.moved(rect.origin.map(|at| -at));
            let code = |(place, number): (usize, f64)| {
                word_of(&field.ty, number)
                    .map(|word| field.encode(word))
                    .ok_or_else(|| {
                        let axes = ["x", "y", "z"]
                            .iter()
                            .zip(within.position(place))
                            .take(axes);
                        let place = Vec::from_iter(axes.map(|(axis, at)| format!("{axis} = {at}")))
                            .join(", ");
                        Error::file(
                            path,
                            format!("at {place}: {}", misfit(number, &field.name, &field.ty)),
                        )
                    })
            };
            let codes = array
                .read(within)?
                .into_iter()
                .enumerate()
                .map(code)
                .collect::<Result<Vec<_>>>()?;
            let mut patch = Patch::new(band, field.bits());
            (codes.chunks(band.extent[0]).enumerate())
                .for_each(|(row, codes)| patch.pack_row(row, codes));
            self.parts.write(index, &patch)?;
        }
        Ok(())
    }

    pub(super) fn write_array(&mut self, index: usize, path: &Path, start: u64) -> Result<()> {
        let (field, [width, height, _]) =
            (&self.program.fields[index], self.cut.domain.size.extent());
        let mut bands = self.own().into_iter().flat_map(|it| it.bands(Rect::BAND));
        write_in(path, |write| {
            bands.try_for_each(|band| {
                let bytes = element(&field.ty)
                    .bytes(field.numbers(&self.parts.read(index, band)?).into_iter());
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

    pub(super) fn read_snapshot(
        &mut self,
        path: &Path,
        generation: u64,
        binding: &Binding,
    ) -> Result<()> {
        let (stream, own) = (Stream::open(path)?.1, self.own());
        if stream.generation != generation {
            return Err(Error::file(path, "it is not the snapshot that rank 0 sees"));
        }
        // One that lies nowhere is taken too, to be refused.
        let is_wanted = |rect| {
            binding
                .place(rect)
                .is_none_or(|it| own.and_then(|own| it.within(own)).is_some())
        };
        stream.each(is_wanted, |band| {
            let (field, patch) = binding
                .open(&band)
                .map_err(|error| Error::file(path, error))?;
            self.parts.write(field, &patch)
        })
    }

    pub(super) fn pack(&mut self, binding: &Binding, first: usize) -> Result<Reply> {
        let defaults = Vec::from_iter(self.program.fields.iter().map(|it| it.default));
        let occupied = self.parts.occupied().filter(|it| it.background == defaults);
        let places = binding.cut(occupied.map_or(Vec::from_iter(self.own()), |it| it.boxes));
        let mut bands = 0;
        self.packed.clear();
        while let Some(&place) = places
            .get(first + bands)
            .filter(|_| self.packed.len() < ROUND)
        {
            put(&mut self.packed, &binding.read(&mut self.parts, place)?)
                .expect("memory takes any bytes");
            bands += 1;
        }
        Ok(Reply::Packed(bands, self.packed.len() as u64))
    }

    pub(super) fn put(&mut self, path: &Path, offset: u64) -> Result<()> {
        write_in(path, |write| {
            write(offset, &std::mem::take(&mut self.packed))
        })
    }
}
