//! MPI as the fabric between ranks. Its default handler ends the whole job at any failure.

use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Threading, request};

use crate::engine::parts::{Fabric, Parcels};
use crate::{Error, Result};

/// The tags of calls and their replies, and of halos.
const CALLS: i32 = 0x0ce1;
const HALOS: i32 = 0x0ce2;

pub(super) struct Mpi {
    place: (usize, usize),
    locality: (usize, usize),
    /// It ends MPI when it is dropped. There is none if the program started MPI itself.
    _universe: Option<Universe>,
}

/// A communicator cannot go between threads, but this one can always be had.
fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

impl Mpi {
    pub fn start() -> Result<Self> {
        if mpi::environment::is_finalized() {
            return Err(Error::Stopped(
                "MPI has ended, and a process can start it only once".into(),
            ));
        }
        let universe = mpi::initialize_with_threading(Threading::Serialized).map(|it| it.0);
        let place = |all: SimpleCommunicator| (all.rank() as usize, all.size() as usize);
        Ok(Self {
            place: place(world()),
            locality: place(world().split_shared(0)),
            _universe: universe,
        })
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // An orderly end would wait for ranks that are waiting for this one.
        if std::thread::panicking() {
            world().abort(101);
        }
    }
}

impl Fabric for Mpi {
    fn rank(&self) -> usize {
        self.place.0
    }

    fn ranks(&self) -> usize {
        self.place.1
    }

    fn locality(&self) -> (usize, usize) {
        self.locality
    }

    fn send(&self, to: usize, bytes: &[u8]) {
        world()
            .process_at_rank(to as i32)
            .send_with_tag(bytes, CALLS);
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        world()
            .process_at_rank(from as i32)
            .receive_vec_with_tag(CALLS)
            .0
    }

    fn exchange(&self, sent: &Parcels, received: &mut Parcels, meanwhile: &mut dyn FnMut()) {
        let world = world();
        request::scope(|scope| {
            let coming = received.iter_mut().map(|(&rank, room)| {
                (world.process_at_rank(rank as i32)).immediate_receive_into_with_tag(
                    scope,
                    &mut room[..],
                    HALOS,
                )
            });
            let coming = Vec::from_iter(coming);
            let going = sent.iter().map(|(&rank, bytes)| {
                (world.process_at_rank(rank as i32)).immediate_send_with_tag(
                    scope,
                    &bytes[..],
                    HALOS,
                )
            });
            let going = Vec::from_iter(going);
            meanwhile();
            coming
                .into_iter()
                .chain(going)
                .for_each(|it| it.wait_without_status());
        });
    }

    fn gather(&self, word: u64) -> Vec<u64> {
        let mut words = vec![0; self.ranks()];
        world().all_gather_into(&word, &mut words[..]);
        words
    }
}
