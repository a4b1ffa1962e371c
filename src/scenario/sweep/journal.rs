//! The file from which a sweep that was cut short goes on.

use std::path::Path;
use std::time::{Duration, Instant};

use super::tally::Tally;
use crate::formats::atomic::AtomicFile;
use crate::formats::records::{self, Kind, Reader};
use crate::{Error, Result};

const KIND: Kind = Kind {
    name: "sweep journal",
    version: 1,
};

/// It is written no more often than this, and so that it takes at most a twentieth of the time.
const PAUSE: Duration = Duration::from_secs(1);
const THRIFT: u32 = 20;

pub(super) struct Journal<'a> {
    path: &'a Path,
    /// A hash of all that decides the results.
    design: u64,
    due: Instant,
}

impl<'a> Journal<'a> {
    /// The journal, and the runs that it has. `suits` says whether those could be this sweep's.
    pub fn open(
        path: &'a Path,
        design: u64,
        suits: impl FnOnce(&Tally) -> bool,
    ) -> Result<(Self, Tally)> {
        AtomicFile::check(path)?;
        let journal = Self {
            path,
            design,
            due: Instant::now(),
        };
        if !path.exists() {
            return Ok((journal, Tally::default()));
        }
        let ((found, tally), mut reader): ((u64, Tally), _) = Reader::open(KIND, path)?;
        if found != design {
            let problem = "it holds the runs of another sweep, which has not been finished; run that \
                           one again, write this one elsewhere, or delete the file";
            return Err(Error::file(path, problem));
        }
        match reader.label::<()>()?.is_none() && suits(&tally) {
            true => Ok((journal, tally)),
            false => Err(reader.damaged()),
        }
    }

    /// Writes the file, if that is due or it `must`.
    pub fn keep(&mut self, tally: &Tally, must: bool) -> Result<()> {
        let started = Instant::now();
        if must || started >= self.due {
            let write = |file: &mut AtomicFile| {
                KIND.begin(file, &(self.design, tally))?;
                records::end(file, 0)
            };
            AtomicFile::holding(self.path, write)?.commit()?;
            self.due = Instant::now() + PAUSE.max(started.elapsed() * THRIFT);
        }
        Ok(())
    }
}
