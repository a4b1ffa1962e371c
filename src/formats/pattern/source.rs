//! Where a pattern's cells come from: memory, or its file again, a batch at a time.
//!
//! A process that is one of several ranks must not hold a world's worth of cells. It opens its model before
//! any world is built, so the number of ranks is a setting of the process.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use super::Cells;
use super::draft::{Draft, Room};
use super::survey::Survey;
use super::text::Text;
use crate::{Error, Result};

/// The bit planes that one of several ranks holds, which is 4 MiB.
const ROOM: u64 = 1 << 13;

static SHARES: AtomicU64 = AtomicU64::new(1);

/// Says that this process is one of so many that share their worlds.
#[cfg(feature = "mpi")]
pub(crate) fn share_among(processes: usize) {
    SHARES.store(processes as u64, Ordering::Relaxed);
}

pub(super) fn shares() -> u64 {
    SHARES.load(Ordering::Relaxed)
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Memory(Cells),
    File(File),
}

/// An ordinary file, as it was when it was first read.
#[derive(Clone, Debug)]
pub(super) struct File {
    path: PathBuf,
    stamp: (u64, SystemTime),
    /// How many bit planes make a batch.
    pub room: u64,
    /// Which states are live, if only two are kept.
    is_live: Option<fn(u8) -> bool>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let file = std::fs::metadata(path).ok().filter(Metadata::is_file)?;
    Some((file.len(), file.modified().ok()?))
}

impl File {
    /// Nothing, if it cannot be read again.
    pub fn new(path: &Path) -> Option<Self> {
        Some(Self {
            path: std::path::absolute(path).ok()?,
            stamp: stamp(path)?,
            room: ROOM,
            is_live: None,
        })
    }

    fn read(&self, survey: &Survey, take: &mut dyn FnMut(&Cells) -> Result<()>) -> Result<()> {
        let changed = || Error::file(&self.path, "it has changed since it was opened");
        let (text, mut failure) = (Text::open(&self.path)?, None);
        if stamp(&self.path) != Some(self.stamp) {
            return Err(changed());
        }
        let mut give = |cells: &mut Cells| {
            self.is_live.into_iter().for_each(|it| cells.flatten(it));
            if cells.top_state > survey.top_state {
                Err(changed())
            } else {
                take(cells)
            }
        };
        let mut spill =
            |cells: &mut Cells| give(cells).map_err(|error| failure.insert(error).to_string());
        // Each sort may touch all the cells, so the strays may take half as much memory as a share of those.
        let room = Room {
            planes: self.room,
            strays: 8 * self.room.max(survey.planes / shares()) as usize,
        };
        let last = Draft::read(text, room, &mut spill).map(|draft| draft.cells);
        failure.map_or(Ok(()), Err)?;
        give(&mut last?)
    }
}

impl Source {
    /// Leaves two states: the cells whose state passes a test are live.
    pub fn flatten(&mut self, is_live: fn(u8) -> bool) {
        match self {
            Self::Memory(cells) => cells.flatten(is_live),
            Self::File(file) => file.is_live = Some(is_live),
        }
    }

    /// Gives `take` all the cells, in one batch or more. None has a state above the survey's highest.
    pub fn batches(
        &self,
        survey: &Survey,
        take: &mut dyn FnMut(&Cells) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Memory(cells) => take(cells),
            Self::File(file) => file.read(survey, take),
        }
    }
}
