//! The MPI job that `mpirun` or `srun` may have started this process in.

use cellmill::{Builder, Error, Model};

use crate::Outcome;

/// What launchers say the number of ranks in. Slurm's counts only if it has set MPI up.
fn is_launched() -> bool {
    let count = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    let slurm = count("PMIX_RANK").and(count("SLURM_STEP_NUM_TASKS"));
    (count("OMPI_COMM_WORLD_SIZE")
        .or(count("PMI_SIZE"))
        .or(slurm))
    .is_some_and(|it| it > 1)
}

/// The other ranks, if there are any. They end when this and every simulation on them are dropped.
#[derive(Default)]
pub struct Job {
    #[cfg(feature = "mpi")]
    ranks: Option<cellmill::Ranks>,
}

#[cfg(feature = "mpi")]
impl Job {
    /// On every rank but the first, this serves that one to the end, and then gives `None`.
    pub fn join(model: impl FnOnce() -> Result<Model, Error>) -> Outcome<Option<Self>> {
        match is_launched().then(cellmill::Ranks::join).transpose()? {
            Some(ranks) if ranks.index() > 0 => {
                // Rank 0 has the signal too, and needs this one to write its files.
                ctrlc::set_handler(|| ())?;
                ranks.serve(model());
                Ok(None)
            }
            ranks => Ok(Some(Self { ranks })),
        }
    }

    pub fn spread(&self, builder: Builder) -> Builder {
        self.ranks.iter().fold(builder, Builder::ranks)
    }

    pub fn is_shared(&self) -> bool {
        self.ranks.is_some()
    }
}

#[cfg(not(feature = "mpi"))]
impl Job {
    pub fn join(_: impl FnOnce() -> Result<Model, Error>) -> Outcome<Option<Self>> {
        match is_launched() {
            true => Err(
                "this cellmill was built without MPI, so every rank would do the whole run; \
                         install it with `--features mpi`"
                    .into(),
            ),
            false => Ok(Some(Self::default())),
        }
    }

    pub fn spread(&self, builder: Builder) -> Builder {
        builder
    }

    pub fn is_shared(&self) -> bool {
        false
    }
}
