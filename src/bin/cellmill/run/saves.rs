//! The snapshots of a run: one at its end, and others on the way, each in the place of the last.

use std::path::PathBuf;
use std::time::Instant;

use cellmill::{Simulation, Snapshot};

use super::length::Every;
use crate::Outcome;

#[derive(clap::Args)]
#[command(next_help_heading = "What to write")]
pub struct Saves {
    /// Write a snapshot of the whole simulation, for --resume
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Also write it every N generations, or at intervals of real time as in 10min
    #[arg(long, value_name = "N|TIME", requires = "save")]
    save_every: Option<Every>,
}

pub struct Saver<'a> {
    options: &'a Saves,
    /// When it last saved or began, and the generation then.
    last: (Instant, u64),
}

impl Saves {
    /// Fails now if the file could not be written later.
    pub fn check(&self) -> Outcome {
        Ok(self.save.iter().try_for_each(Snapshot::check_path)?)
    }

    /// The generations at whose multiples a run must stop to be saved.
    pub fn stride(&self) -> Option<u64> {
        match self.save_every? {
            Every::Generations(every) => Some(every),
            Every::Time(_) => None,
        }
    }

    pub fn begin(&self, sim: &Simulation) -> Saver<'_> {
        Saver {
            options: self,
            last: (Instant::now(), sim.generation()),
        }
    }
}

impl Saver<'_> {
    /// Saves if it is time to.
    pub fn offer(&mut self, sim: &mut Simulation) -> Outcome {
        let is_due = self.options.save_every.is_some_and(|every| match every {
            Every::Generations(every) => sim.generation() / every > self.last.1 / every,
            Every::Time(every) => self.last.0.elapsed() >= every,
        });
        if is_due { self.save(sim) } else { Ok(()) }
    }

    /// A world whose floats have blown up does not replace the last good one.
    pub fn save(&mut self, sim: &mut Simulation) -> Outcome {
        if let Some(path) = &self.options.save
            && !matches!(sim.check_finite(), Err(cellmill::Error::Fault(_)))
        {
            sim.save_snapshot(path)?;
        }
        self.last = (Instant::now(), sim.generation());
        Ok(())
    }
}
