//! One field's cells while they wait for an engine, as patches that need not be in this process.
//!
//! A start, or a field between two levels, is as large as the world. Under MPI its bands are therefore left
//! with the ranks in turn, and whatever works on it takes a band at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Patch, Rect, ensure_memory};
use crate::Result;

/// Other processes' memory.
pub(crate) trait Depot: Send + Sync {
    /// How many processes share what is left here, this one among them.
    fn shares(&self) -> u64;

    /// The bytes of the last bands of a list that are not worth sending away.
    fn room(&self) -> usize;

    /// Each index of a list has its own keeper. It gives nothing if that is this process.
    fn keep(&self, index: usize, patch: &Patch) -> Result<Option<Arc<dyn Receipt>>>;
}

/// Stands for a patch in a depot, which forgets that when this is dropped.
pub(crate) trait Receipt: Send + Sync {
    fn fetch(&self) -> Result<Arc<Patch>>;
}

/// Where bands are kept. The default is this process.
#[derive(Clone, Default)]
pub(crate) struct Store(pub Option<Arc<dyn Depot>>);

impl Store {
    /// How many processes share its bands.
    pub fn shares(&self) -> u64 {
        self.0.as_ref().map_or(1, |it| it.shares())
    }

    /// As [`ensure_memory`], for this process's share of some bands.
    pub fn ensure_room(&self, bytes: u64, what: &str) -> Result<()> {
        ensure_memory(bytes / self.shares(), what)
    }

    /// Boxes that hold another, each small enough to be sent away if any is to be.
    #[cfg(feature = "formats")]
    pub fn cut(&self, rect: Rect) -> Vec<Rect> {
        match self.0 {
            Some(_) => rect.bands(Rect::BAND).collect(),
            None => vec![rect],
        }
    }

    pub fn empty(&self) -> Bands {
        Bands {
            store: self.clone(),
            ..Bands::default()
        }
    }

    pub fn gather(&self, patches: impl IntoIterator<Item = Result<Patch>>) -> Result<Bands> {
        let mut bands = self.empty();
        for patch in patches {
            bands.push(patch?)?;
        }
        Ok(bands)
    }
}

#[derive(Clone)]
enum Held {
    Here(Arc<Patch>),
    Away(Arc<dyn Receipt>),
}

/// A list of patches. A clone shares them.
#[derive(Clone, Default)]
pub(crate) struct Bands {
    store: Store,
    list: Vec<(Rect, Held)>,
    /// Those that have not been offered to the depot, oldest first, and their bytes together.
    recent: VecDeque<(usize, usize)>,
    recent_bytes: usize,
}

impl Held {
    fn into_patch(self) -> Result<Arc<Patch>> {
        match self {
            Self::Here(patch) => Ok(patch),
            Self::Away(receipt) => receipt.fetch(),
        }
    }
}

impl Bands {
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Adds a band, and gives its index.
    pub fn push(&mut self, patch: Patch) -> Result<usize> {
        let (index, bytes) = (self.list.len(), patch.bytes());
        self.list.push((patch.rect, Held::Here(patch.into())));
        self.admit(index, bytes).map(|()| index)
    }

    /// Makes room for a band that has come here, by sending older ones away.
    fn admit(&mut self, index: usize, bytes: usize) -> Result<()> {
        let Some(depot) = &self.store.0 else {
            return Ok(());
        };
        self.recent_bytes += bytes;
        while self.recent_bytes > depot.room()
            && let Some((oldest, bytes)) = self.recent.pop_front()
        {
            self.recent_bytes -= bytes;
            let held = &mut self.list[oldest].1;
            if let Held::Here(patch) = held
                && let Some(receipt) = depot.keep(oldest, patch)?
            {
                *held = Held::Away(receipt);
            }
        }
        self.recent.push_back((index, bytes));
        Ok(())
    }

    pub fn get(&self, index: usize) -> Result<Arc<Patch>> {
        self.list[index].1.clone().into_patch()
    }

    pub fn get_mut(&mut self, index: usize) -> Result<&mut Patch> {
        if let Held::Away(receipt) = &self.list[index].1 {
            let patch = receipt.fetch()?;
            self.admit(index, patch.bytes())?;
            self.list[index].1 = Held::Here(patch);
        }
        match &mut self.list[index].1 {
            Held::Here(patch) => Ok(Arc::make_mut(patch)),
            Held::Away(_) => unreachable!("it has just been fetched"),
        }
    }

    pub fn rects(&self) -> impl Iterator<Item = Rect> {
        self.list.iter().map(|it| it.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<Arc<Patch>>> {
        (0..self.list.len()).map(|index| self.get(index))
    }

    /// Frees each band as it goes.
    pub fn drain(self) -> impl Iterator<Item = Result<Patch>> {
        let patches = self.list.into_iter().map(|it| it.1.into_patch());
        patches.map(|patch| patch.map(Arc::unwrap_or_clone))
    }

    /// The cells of any box, if the bands are of one field. Those that no band has get the code `ground`.
    pub fn read(&self, rect: Rect, bits: u32, ground: u32) -> Result<Arc<Patch>> {
        if let Some((own, held)) = self.list.iter().find(|it| it.0.hull(rect) == it.0) {
            let patch = held.clone().into_patch()?;
            return Ok(if *own == rect {
                patch
            } else {
                patch.crop(rect).into()
            });
        }
        let mut patch = Patch::filled(rect, bits, ground);
        for (own, held) in &self.list {
            if let Some(both) = own.within(rect) {
                patch.paste(&held.clone().into_patch()?.crop(both));
            }
        }
        Ok(patch.into())
    }
}
