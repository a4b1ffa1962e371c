//! A queue of delayed values for every cell, at one word a cell.
//!
//! Entries lie in one pool. A cell's form a ring in the order of time, and it knows the last, so both
//! ends are at hand: values are mostly added at one and always taken from the other.

use super::bytes_of;
use crate::devs::Nanos;
use crate::grid::ensure_memory;
use crate::{Error, Result};

/// No place in the pool.
const NONE: u32 = u32::MAX;

pub(super) struct Queues<V> {
    /// Every cell's last entry.
    lasts: Vec<u32>,
    pool: Vec<Entry<V>>,
    /// The first of a list of entries that are not in use.
    free: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<V> {
    pub time: Nanos,
    pub value: V,
    pub layer: u32,
    next: u32,
}

impl<V: Copy> Queues<V> {
    /// The queues of cells past this number are always empty.
    pub fn new(cells: usize) -> Self {
        Self {
            lasts: vec![NONE; cells],
            pool: Vec::new(),
            free: NONE,
        }
    }

    /// A cell's last entry, with its place.
    fn last(&self, cell: usize) -> Option<(u32, &Entry<V>)> {
        let place = *self.lasts.get(cell)?;
        Some((place, self.pool.get(place as usize)?))
    }

    /// A cell's entries that are due by a time, in order, each with its place.
    pub fn due_by(&self, cell: usize, time: Nanos) -> impl Iterator<Item = (u32, &Entry<V>)> {
        let after = |(_, entry): (u32, &Entry<V>)| (entry.next, &self.pool[entry.next as usize]);
        let next = move |&it: &(u32, &Entry<V>)| (it.0 != self.lasts[cell]).then(|| after(it));
        let all = std::iter::successors(self.last(cell).map(after), next);
        all.take_while(move |it| it.1.time <= time)
    }

    /// The last of them that is `wanted`.
    fn last_by(
        &self,
        cell: usize,
        time: Nanos,
        wanted: impl Fn(&Entry<V>) -> bool,
    ) -> Option<(u32, &Entry<V>)> {
        let last = self
            .last(cell)
            .filter(|it| it.1.time <= time && wanted(it.1));
        last.or_else(|| self.due_by(cell, time).filter(|it| wanted(it.1)).last())
    }

    pub fn has_any_by(&self, cell: usize, time: Nanos) -> bool {
        self.due_by(cell, time).next().is_some()
    }

    /// The last of a layer's values that is due by a time.
    pub fn value_by(&self, cell: usize, layer: usize, time: Nanos) -> Option<V> {
        let found = self.last_by(cell, time, |entry| entry.layer as usize == layer);
        found.map(|(_, entry)| entry.value)
    }

    /// Adds a value behind those that are due no later, and says whether it is the first of its time.
    pub fn push(&mut self, cell: usize, layer: usize, value: V, time: Nanos) -> Result<bool> {
        let before = self.last_by(cell, time, |_| true);
        let before = before.map(|(place, entry)| (place, entry.time));
        let place = self.store(Entry {
            time,
            value,
            layer: layer as u32,
            next: NONE,
        })?;
        let last = &mut self.lasts[cell];
        if *last == NONE {
            (self.pool[place as usize].next, *last) = (place, place);
            return Ok(true);
        }
        // In a ring, the first entry comes after the last.
        let previous = before.map_or(*last, |it| it.0) as usize;
        self.pool[place as usize].next = std::mem::replace(&mut self.pool[previous].next, place);
        if before.is_some_and(|it| it.0 == *last) {
            *last = place;
        }
        Ok(before.is_none_or(|it| it.1 < time))
    }

    /// Removes a cell's first entry, if it is due by this time.
    pub fn pop(&mut self, cell: usize, time: Nanos) -> Option<Entry<V>> {
        let (place, &entry) = self.due_by(cell, time).next()?;
        match self.lasts[cell] {
            last if last == place => self.lasts[cell] = NONE,
            last => self.pool[last as usize].next = entry.next,
        }
        self.pool[place as usize].next = std::mem::replace(&mut self.free, place);
        Some(entry)
    }

    pub fn bytes(&self) -> u64 {
        bytes_of(&self.lasts) + bytes_of(&self.pool)
    }

    /// Puts an entry in the pool, and gives its place.
    fn store(&mut self, entry: Entry<V>) -> Result<u32> {
        if let Some(unused) = self.pool.get_mut(self.free as usize) {
            let next = std::mem::replace(unused, entry).next;
            return Ok(std::mem::replace(&mut self.free, next));
        }
        if self.pool.len() == self.pool.capacity() {
            let (more, what) = (self.pool.len() / 4 + 64, "the queue of delayed changes");
            if self.pool.len() + more >= NONE as usize {
                return Err(Error::TooLarge(format!("{what} is full")));
            }
            ensure_memory((more * size_of::<Entry<V>>()) as u64, what)?;
            self.pool.reserve_exact(more);
        }
        self.pool.push(entry);
        Ok(self.pool.len() as u32 - 1)
    }
}
