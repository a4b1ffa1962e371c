//! Files of which each rank reads and writes only its own cells, and snapshots as such.
//!
//! Rank 0 makes a file under its temporary name and writes its head. The others write into that, and only
//! when all have does it get its own name. So every rank must see the same folder.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::Leader;
use super::share::Share;
use super::wire::{Command, Reply};
use crate::engine::Occupied;
use crate::formats::atomic::AtomicFile;
use crate::simulation::snapshot::{Binding, Stream, put};
use crate::{Error, Result};

/// About the most bytes of a snapshot that a rank holds at a time.
const ROUND: usize = 32 << 20;

/// A path as the other ranks are told it, whose folder may be another.
pub(super) fn shared(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(|cause| Error::reading(path, cause))?;
    let text = whole.into_os_string().into_string();
    text.map_err(|_| Error::file(path, "a file that ranks share needs a name in UTF-8"))
}

/// Does some writing in a file that rank 0 has made, and waits until it is on the disk.
pub(super) fn write_in(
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

impl Leader {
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
            self.write(field, &patch)
        })
    }

    pub(super) fn pack(&mut self, binding: &Binding, first: usize) -> Result<Reply> {
        let is_plain = |it: &Occupied| {
            (binding.fields.iter()).all(|(index, field)| it.background[*index] == field.default)
        };
        let occupied = self.cells.occupied().filter(is_plain);
        let places = binding.cut(occupied.map_or(Vec::from_iter(self.own()), |it| it.boxes));
        let mut bands = 0;
        self.packed.clear();
        while let Some(&place) = places
            .get(first + bands)
            .filter(|_| self.packed.len() < ROUND)
        {
            let patch = self.cells.read(binding.fields[place.0].0, place.1)?;
            put(&mut self.packed, &binding.band(place.0, patch)).expect("memory takes any bytes");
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
