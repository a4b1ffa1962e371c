//! Files that appear whole or not at all, so that a failure never costs a good file.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use tempfile::{NamedTempFile, TempPath};

use crate::{Error, Result};

/// The bytes after which a file starts on its way to the disk. Left to the system, all of a long
/// video could still be in memory at its commit, which would then take as long as the run.
const SYNC_BYTES: usize = 8 << 20;

/// A file being written under a temporary name, which is removed unless it is committed.
#[derive(Debug)]
pub(crate) struct AtomicFile {
    /// Apart from its name, which `tempfile` would put in every error.
    temporary: BufWriter<File>,
    name: TempPath,
    target: PathBuf,
    /// The bytes written since the last sync began, and the thread that waits for it.
    unsynced: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl AtomicFile {
    /// Starts the file, and makes any folder that is missing.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let target = target(path)?;
            let folder = target.parent().unwrap_or(&target);
            fs::create_dir_all(folder)?;
            let (file, name) = temporary(folder)?.into_parts();
            let temporary = BufWriter::with_capacity(1 << 16, file);
            io::Result::Ok(Self {
                temporary,
                name,
                target,
                unsynced: 0,
                syncing: None,
            })
        };
        create().map_err(|cause| Error::writing(path, cause))
    }

    /// A file with all that `fill` writes, which has yet to be committed.
    pub fn holding(path: &Path, fill: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<Self> {
        let mut file = Self::create(path)?;
        let filled = fill(&mut file).and_then(|()| file.flush());
        filled.map_err(|cause| Error::writing(path, cause))?;
        Ok(file)
    }

    /// Fails if [`Self::create`] would, but leaves nothing behind.
    pub fn check(path: &Path) -> Result<()> {
        let check = || {
            let target = target(path)?;
            let folder = target.ancestors().skip(1).find(|folder| folder.exists());
            temporary(folder.unwrap_or(&target)).map(drop)
        };
        check().map_err(|cause| Error::writing(path, cause))
    }

    /// The name that it has until it is committed, for other processes to write their parts of it.
    #[cfg(feature = "mpi")]
    pub fn temporary_name(&self) -> &Path {
        &self.name
    }

    /// Puts the file in its place. One that was there keeps its permissions.
    pub fn commit(self) -> Result<()> {
        let Self {
            temporary,
            name,
            target,
            syncing,
            ..
        } = self;
        let commit = || {
            join(syncing)?;
            let temporary = temporary.into_inner()?;
            if let Ok(old) = fs::metadata(&target) {
                temporary.set_permissions(old.permissions())?;
            }
            temporary.sync_all()?;
            drop(temporary);
            name.persist(&target)?;
            io::Result::Ok(())
        };
        commit().map_err(|cause| Error::writing(&target, cause))
    }
}

/// Writes a file whole or not at all, and makes any folder that is missing.
#[cfg(feature = "scenarios")]
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    AtomicFile::holding(path, |file| file.write_all(bytes))?.commit()
}

/// Fails if [`write_file`] would, but leaves nothing behind.
#[cfg(feature = "scenarios")]
pub fn check_file(path: &Path) -> Result<()> {
    AtomicFile::check(path)
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced >= SYNC_BYTES && self.syncing.iter().all(JoinHandle::is_finished) {
            join(self.syncing.take())?;
            let file = self.temporary.get_ref().try_clone()?;
            self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.unsynced = 0;
        }
        let written = self.temporary.write(bytes)?;
        self.unsynced = self.unsynced.saturating_add(written);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.temporary.seek(to)
    }
}

/// The system may report a failure to one sync only, so no outcome can be dropped.
fn join(syncing: Option<JoinHandle<io::Result<()>>>) -> io::Result<()> {
    let outcome = syncing.map_or(Ok(Ok(())), JoinHandle::join);
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The absolute path to rename to: behind any link, and never a device or a protected file.
fn target(path: &Path) -> io::Result<PathBuf> {
    if path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it is a folder"));
    }
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path),
        Err(error) => Err(error),
        Ok(old) if old.is_dir() => Err(io::Error::other("it is a folder")),
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not an ordinary file")),
        Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(_) => fs::canonicalize(path),
    }
}

/// `tempfile` would make it private; opening it ourselves gives the permissions of any new file.
fn temporary(folder: &Path) -> io::Result<NamedTempFile> {
    let open = |path: &Path| File::create_new(path);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cellmill-").make_in(folder, open)
}
