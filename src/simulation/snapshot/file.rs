//! Snapshots as files: a head, and then a record for each band, in any order.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::band::Cells;
use super::{Band, Head, Snapshot};
use crate::formats::atomic::AtomicFile;
use crate::formats::records::{self, Kind, Reader};
use crate::grid::{Rect, ensure_memory};
use crate::{Error, Result, Simulation};

const KIND: Kind = Kind {
    name: "snapshot",
    version: 1,
};

/// A band's field, origin and extent.
type Label = (usize, [i64; 3], [usize; 3]);

/// The bands of a file, yet to be read.
pub(in crate::simulation) struct Stream<R = BufReader<File>> {
    #[cfg_attr(not(feature = "mpi"), allow(dead_code))]
    pub path: PathBuf,
    /// That of its head, by which a file that has since been replaced is told.
    #[cfg_attr(not(feature = "mpi"), allow(dead_code))]
    pub generation: u64,
    reader: Reader<R>,
}

impl Stream {
    pub fn open(path: &Path) -> Result<(Head, Self)> {
        Reader::open(KIND, path).map(|opened| Self::new(path, opened))
    }
}

impl<R: Read + Seek> Stream<R> {
    fn new(path: &Path, (head, reader): (Head, Reader<R>)) -> (Head, Self) {
        let stream = Self {
            path: path.into(),
            generation: head.generation,
            reader,
        };
        (head, stream)
    }

    /// Gives `take` each band whose box is wanted, and passes over the rest.
    pub fn each(
        mut self,
        is_wanted: impl Fn(Rect) -> bool,
        mut take: impl FnMut(Band) -> Result<()>,
    ) -> Result<()> {
        while let Some((field, origin, extent)) = self.reader.label::<Label>()? {
            let rect = Rect { origin, extent };
            if is_wanted(rect) {
                let cells = Cells::Deflated(self.reader.body()?);
                take(Band { field, rect, cells })?;
            }
        }
        Ok(())
    }

    fn collect(self, head: Head) -> Result<Snapshot> {
        let mut bands = Vec::new();
        self.each(
            |_| true,
            |band| {
                bands.push(band.into());
                Ok(())
            },
        )?;
        Ok(Snapshot {
            head: head.into(),
            bands: bands.into(),
            is_foreign: true,
        })
    }
}

/// Writes the record of a band.
pub(in crate::simulation) fn put(out: &mut impl Write, band: &Band) -> io::Result<()> {
    let label: Label = (band.field, band.rect.origin, band.rect.extent);
    records::put(out, &records::encode(&label), &band.deflated())
}

impl Snapshot {
    /// Reads a file into memory, where it stays compressed. One that is damaged, cut short or from a
    /// newer version is refused.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (head, stream) = Stream::open(path.as_ref())?;
        ensure_memory(crate::formats::length(path.as_ref())?, "the snapshot")?;
        stream.collect(head)
    }

    /// As [`Self::open`], from the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let name = Path::new("the snapshot");
        let opened = Reader::new(KIND, name, Cursor::new(bytes), bytes.len() as u64)?;
        let (head, stream) = Stream::new(name, opened);
        stream.collect(head)
    }

    /// Writes a file, whole or not at all, and makes any folder that is missing.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        AtomicFile::holding(path.as_ref(), |file| self.write(file))?.commit()
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("memory takes any bytes");
        bytes
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        KIND.begin(out, &*self.head)?;
        self.bands.iter().try_for_each(|band| put(out, band))?;
        records::end(out, self.bands.len() as u64)
    }

    /// Fails if a snapshot could not be saved under this name. It writes nothing.
    pub fn check_path(path: impl AsRef<Path>) -> Result<()> {
        AtomicFile::check(path.as_ref())
    }
}

impl Simulation {
    /// Writes a [`Snapshot`] to a file, whole or not at all. The cells stream through, so it takes little
    /// memory for any size of grid.
    pub fn save_snapshot(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (path, binding) = (path.as_ref(), self.binding());
        let failed = |cause| Error::writing(path, cause);
        #[cfg_attr(not(feature = "mpi"), allow(unused_mut))]
        let (mut head, boxes) = self.outline(&binding)?;
        #[cfg(feature = "mpi")]
        if let Some(leader) = self.leader() {
            let defaults = binding.fields.iter().map(|it| it.1.default);
            head.background = leader.is_sparse().then(|| defaults.collect());
            let mut file = AtomicFile::holding(path, |file| KIND.begin(file, &head))?;
            let count = leader.write_snapshot(&mut file, path, &binding)?;
            records::end(&mut file, count).map_err(failed)?;
            return file.commit();
        }
        let mut file = AtomicFile::holding(path, |file| KIND.begin(file, &head))?;
        let places = binding.cut(boxes);
        for &place in &places {
            put(&mut file, &binding.read(&mut *self.chosen.engine, place)?).map_err(failed)?;
        }
        records::end(&mut file, places.len() as u64).map_err(failed)?;
        file.commit()
    }
}
