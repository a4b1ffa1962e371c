//! The memory of all the ranks, as a place for bands that rank 0 has made or must come back to.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use super::Ranks;
use super::wire::{Call, Reply};
use crate::grid::{self, Patch, Store};
use crate::{Error, Result};

/// The bytes of a list's last bands that stay on rank 0.
const ROOM: usize = if cfg!(test) { 0 } else { 4 << 20 };

/// How many of the bands that were last fetched are remembered, for those who read a little at a time.
const REMEMBERED: usize = 4;

type Numbered = (u64, Arc<Patch>);

#[derive(Clone)]
struct Depot {
    ranks: Ranks,
    fetched: Arc<Mutex<VecDeque<Numbered>>>,
}

struct Receipt {
    depot: Depot,
    keeper: usize,
    number: u64,
}

impl Ranks {
    pub(in crate::simulation) fn store(&self) -> Store {
        let depot = Depot {
            ranks: self.clone(),
            fetched: Arc::default(),
        };
        Store((self.index() == 0).then(|| Arc::new(depot) as _))
    }
}

impl Receipt {
    fn call(&self, call: Call) -> Result<Option<Reply>> {
        let replies = (self.depot.ranks).call(&[self.keeper], call, |_| Ok(Reply::Done));
        Ok(replies?.pop())
    }
}

impl grid::Depot for Depot {
    fn shares(&self) -> u64 {
        self.ranks.count() as u64
    }

    fn room(&self) -> usize {
        ROOM
    }

    fn keep(&self, index: usize, patch: &Patch) -> Result<Option<Arc<dyn grid::Receipt>>> {
        let keeper = (index + 1) % self.ranks.count();
        if keeper == 0 {
            return Ok(None);
        }
        let receipt = Receipt {
            depot: self.clone(),
            keeper,
            number: self.ranks.0.bands.fetch_add(1, Ordering::Relaxed),
        };
        receipt.call(Call::Keep(receipt.number, patch.clone()))?;
        Ok(Some(Arc::new(receipt)))
    }
}

impl grid::Receipt for Receipt {
    fn fetch(&self) -> Result<Arc<Patch>> {
        let Self { depot, number, .. } = self;
        let mut fetched = depot.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, patch)) = fetched.iter().find(|it| it.0 == *number) {
            return Ok(patch.clone());
        }
        let Some(Reply::Cells(patch)) = self.call(Call::Fetch(*number))? else {
            return Err(Error::Stopped("a rank has lost some cells".into()));
        };
        fetched.truncate(REMEMBERED - 1);
        fetched.push_front((*number, patch.into()));
        Ok(fetched[0].1.clone())
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        // The others may be in the middle of a call.
        if !std::thread::panicking() {
            _ = self.call(Call::Forget(self.number));
        }
    }
}
