//! One world over the ranks of an MPI job.
//!
//! Rank 0 runs the caller's program, on an engine that *leads*: it sends each call to the other ranks,
//! and every rank then does it to its own *share* of the slabs, trading halos with its neighbors alone.
//! So all that depends on a clock, a signal or a file's name is decided once, an error comes back as an
//! answer, and no rank can be left waiting for another that went a different way.
//!
//! | module | job |
//! |---|---|
//! | [`mpi`] | The fabric. |
//! | [`wire`] | What rank 0 asks, and what it is told. |
//! | [`layout`], [`leader`] | Which rank has what, and the engine on rank 0. |
//! | [`share`], [`cells`], [`stoic`] | One rank's slabs, which go on trading after a failure. |
//! | [`files`], [`arrays`] | Snapshots and arrays, of which each rank reads and writes its own part. |
//! | [`depot`] | Any other start, and whatever else is as large as the world, dealt out a band at a time. |

mod arrays;
mod cells;
mod depot;
mod files;
mod layout;
mod leader;
mod mpi;
mod share;
mod stoic;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};

pub(super) use self::arrays::Array;
pub(super) use self::layout::{spread, spread_doubles};
pub(super) use self::leader::Leader;
use self::share::Share;
use self::wire::{Call, Reply};
use super::{Builder, EngineKind, Simulation};
use crate::engine::Engine;
use crate::engine::parts::Fabric;
use crate::formats::pattern;
use crate::formats::records::encode;
use crate::import::cdpp::sync::recognize;
use crate::{Error, Model, Result};

/// The processes of an MPI job, over which one world can be spread.
///
/// Every rank runs the same program. Rank 0 builds and drives a simulation as ever, and the others serve it:
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// use cellmill::{Model, Ranks, Simulation};
///
/// let (ranks, model) = (Ranks::join()?, Model::builtin("life"));
/// if ranks.index() > 0 {
///     ranks.serve(model);
///     return Ok(());
/// }
/// let mut sim = Simulation::builder(&model?).size([2048, 1024]).ranks(&ranks).build()?;
/// sim.step(100)?;
/// sim.save_snapshot("life.snapshot")?;
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
pub struct Ranks(Arc<Job>);

struct Job {
    fabric: Arc<dyn Fabric>,
    /// The number of worlds that have been opened. It is held for the length of each call.
    turn: Mutex<u64>,
    /// The number of bands that have been sent away.
    bands: AtomicU64,
    /// Set once every rank has been found to have one model.
    has_agreed: OnceLock<()>,
}

impl Ranks {
    /// Joins the job that this process was started in, and starts MPI unless the program has. A process that
    /// was started by itself is a job of one rank.
    ///
    /// A program that starts MPI itself must ask for `MPI_THREAD_SERIALIZED`: frames are written on a thread.
    /// Join before opening a large pattern, so that no rank keeps all its cells.
    pub fn join() -> Result<Self> {
        let ranks = Self::over(Arc::new(mpi::Mpi::start()?));
        pattern::share_among(ranks.count());
        Ok(ranks)
    }

    fn over(fabric: Arc<dyn Fabric>) -> Self {
        Self(Arc::new(Job {
            fabric,
            turn: Mutex::new(0),
            bands: AtomicU64::new(0),
            has_agreed: OnceLock::new(),
        }))
    }

    /// This process's rank, from 0.
    pub fn index(&self) -> usize {
        self.0.fabric.rank()
    }

    /// The number of ranks.
    pub fn count(&self) -> usize {
        self.0.fabric.ranks()
    }

    /// Steps this rank's share of whatever rank 0 builds, until that has dropped its `Ranks` and all its
    /// simulations. On rank 0 it does nothing.
    ///
    /// `model` is the one that this rank has read. If it is an error, or differs from rank 0's, the first
    /// build there fails and says so. Every other failure here is reported there too.
    pub fn serve(self, model: Result<Model>) {
        let (fabric, mut shares) = (&self.0.fabric, HashMap::<u64, Share>::new());
        let mut bands = HashMap::new();
        while self.index() > 0 {
            let reply = match postcard::from_bytes(&fabric.receive(0)) {
                Ok(Call::Quit) => return,
                Ok(Call::Hello) => match &model {
                    Ok(model) => Ok(Reply::Model(VERSION.into(), model.identity().clone())),
                    Err(error) => Err(error.to_string()),
                },
                Ok(Call::Open(id, opening)) => {
                    let share = Share::open(&opening, fabric).map(|share| shares.insert(id, share));
                    share.map(|_| Reply::Done).map_err(|it| it.to_string())
                }
                Ok(Call::Close(id)) => Ok(shares.remove(&id)).map(|_| Reply::Done),
                Ok(Call::Do(id, command)) => match shares.get_mut(&id) {
                    Some(share) => share.execute(command).map_err(|it| it.to_string()),
                    None => Err("it has no such world".into()),
                },
                Ok(Call::Keep(number, patch)) => {
                    Ok(bands.insert(number, patch)).map(|_| Reply::Done)
                }
                Ok(Call::Fetch(number)) => Ok(bands
                    .get(&number)
                    .cloned()
                    .map_or(Reply::Done, Reply::Cells)),
                Ok(Call::Forget(number)) => Ok(bands.remove(&number)).map(|_| Reply::Done),
                Err(_) => Err(ANOTHER_VERSION.into()),
            };
            fabric.send(0, &encode(&reply));
        }
    }

    /// Has some ranks make a call, and gives their replies in order. If rank 0 is among them, `own` is its part.
    fn call(
        &self,
        ranks: &[usize],
        call: Call,
        own: impl FnOnce(Call) -> Result<Reply>,
    ) -> Result<Vec<Reply>> {
        // After a panic in mid-call, the others may be waiting for halos, and would never answer.
        let broken = |_| Error::Stopped("an earlier call to the ranks panicked".into());
        let (_turn, fabric) = (self.0.turn.lock().map_err(broken)?, &self.0.fabric);
        let (bytes, others) = (
            encode(&call),
            ranks.iter().copied().filter(|&rank| rank > 0),
        );
        others.clone().for_each(|rank| fabric.send(rank, &bytes));
        let own = ranks.contains(&0).then(|| own(call));
        let theirs = others.map(|rank| {
            let reply =
                postcard::from_bytes(&fabric.receive(rank)).unwrap_or(Err(ANOTHER_VERSION.into()));
            reply.map_err(|why: String| Error::Stopped(format!("rank {rank}: {why}")))
        });
        // Every reply is taken before the first failure counts.
        Vec::from_iter(own.into_iter().chain(theirs))
            .into_iter()
            .collect()
    }

    fn everyone(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    /// Fails unless every rank has this model. Only the first is compared, since a rule may be swapped.
    fn agree(&self, model: &Model) -> Result<()> {
        if self.index() > 0 {
            return Err(Error::Argument(
                "only rank 0 builds a simulation; the others `serve`".into(),
            ));
        } else if self.0.has_agreed.get().is_some() {
            return Ok(());
        }
        let replies = self.call(&self.everyone(), Call::Hello, |_| Ok(Reply::Done))?;
        for (rank, reply) in replies.into_iter().enumerate() {
            let problem = match reply {
                Reply::Model(version, _) if version != VERSION => Some(ANOTHER_VERSION.into()),
                Reply::Model(_, theirs) => theirs
                    .unlike(model.identity())
                    .map(|it| format!("its run is of {it}")),
                _ => None,
            };
            if let Some(problem) = problem {
                return Err(Error::Argument(format!(
                    "rank {rank} differs from rank 0: {problem}"
                )));
            }
        }
        self.0.has_agreed.get_or_init(|| ());
        Ok(())
    }
}

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ANOTHER_VERSION: &str = "it is another version of cellmill";

impl Drop for Job {
    fn drop(&mut self) {
        if self.fabric.rank() == 0 && !std::thread::panicking() {
            (1..self.fabric.ranks()).for_each(|rank| self.fabric.send(rank, &encode(&Call::Quit)));
        }
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ranks({} of {})", self.index(), self.count())
    }
}

impl Builder {
    /// Spreads the world over the ranks of a job, a slab for each. It has the same cells on any number.
    ///
    /// A world that cannot be spread runs on rank 0, with a [note](Simulation::notes) that says why.
    pub fn ranks(mut self, ranks: &Ranks) -> Self {
        self.wishes.ranks = Some(ranks.clone()).filter(|it| it.count() > 1);
        self
    }

    /// Whether all the cells go from one generation to the next together.
    fn is_in_step(&self) -> bool {
        let cdpp = self.model.cdpp();
        !self.model.is_timed() || cdpp.is_some_and(|it| recognize(&it.system).is_ok())
    }

    pub(super) fn build_on(&self, ranks: &Ranks) -> Result<Simulation> {
        ranks.agree(&self.model)?;
        let mut sim = self
            .build_from_arrays()?
            .map_or_else(|| self.assemble(), Ok)?;
        let (used, count) = (sim.chosen.engine.ranks(), ranks.count());
        let why = match sim.engine() {
            _ if used > 1 => "the grid has too few rows for more",
            EngineKind::Reference => "the reference engine runs only a whole world",
            _ if sim.setup.plane.is_some() => "a world with no edge is not cut into slabs",
            _ if !self.is_in_step() => "its cells keep times of their own",
            _ => "the grid is too small to be cut, given how far the rule reaches",
        };
        sim.notes.extend(
            (used < count).then(|| format!("it runs on {used} of the {count} ranks, since {why}")),
        );
        Ok(sim)
    }
}

impl Simulation {
    pub(super) fn leader(&mut self) -> Option<&mut Leader> {
        leader(&mut *self.chosen.engine)
    }
}

/// What has an engine's cells on several ranks, if anything does.
pub(super) fn leader(engine: &mut dyn Engine) -> Option<&mut Leader> {
    engine.as_spread()?.downcast_mut()
}
