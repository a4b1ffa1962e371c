//! Brings every halo up to date, from the slabs of this process and from those of other ranks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Parts;
use super::slab::Slab;
use crate::Result;
use crate::grid::Patch;

/// What connects the ranks of a job. A failure of it ends them all, so no call has an error.
#[cfg_attr(not(feature = "mpi"), allow(dead_code))]
pub(crate) trait Fabric: Send + Sync {
    fn rank(&self) -> usize;

    fn ranks(&self) -> usize;

    /// Its place among the ranks on this machine, and their number.
    fn locality(&self) -> (usize, usize);

    fn send(&self, to: usize, bytes: &[u8]);

    fn receive(&self, from: usize) -> Vec<u8>;

    /// Sends some ranks their bytes, and fills a buffer from each of some. `meanwhile` runs as they travel.
    fn exchange(&self, sent: &Parcels, received: &mut Parcels, meanwhile: &mut dyn FnMut());

    /// One word from every rank, in order. All must call it.
    fn gather(&self, word: u64) -> Vec<u64>;
}

/// Bytes for each of some ranks.
pub(crate) type Parcels = BTreeMap<usize, Vec<u8>>;

/// Which rank has each slab of a cut.
pub(crate) struct Spread {
    pub fabric: Arc<dyn Fabric>,
    pub owners: Vec<usize>,
}

/// Where a slab of the cut is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    /// At this index of the slabs here.
    Here(usize),
    Rank(usize),
}

impl Parts {
    /// Trades the halos of the fields that ever change, or of `all`. While those from other ranks travel,
    /// `meanwhile` is called with each slab that needs none of them.
    pub(super) fn trade(
        &mut self,
        all: bool,
        mut meanwhile: impl FnMut(&mut Slab) -> Result<()>,
    ) -> Result<()> {
        let (axis, program) = (self.cut.axis, &self.program);
        let passes = || program.passes().chain(&program.init);
        let fields =
            (0..program.fields.len()).filter(|&it| all || passes().any(|pass| pass.sets(it)));
        let fields = Vec::from_iter(fields.map(|field| (field, program.fields[field].bits())));
        let loads = || {
            self.routes.iter().flat_map(|it| {
                let load = move |&(field, bits)| ([it.from, it.to], it.rect, it.shift, field, bits);
                fields.iter().map(load)
            })
        };

        // All are read before any is written, since a GPU would wait for each write to answer the next read.
        let (mut near, mut sent, mut received) = (Vec::new(), Parcels::new(), Parcels::new());
        for ([from, to], rect, shift, field, bits) in loads() {
            match (self.homes[from], self.homes[to]) {
                (Home::Rank(rank), _) => {
                    let parcel = received.entry(rank).or_default();
                    parcel.resize(parcel.len() + Patch::bytes_for(rect, bits), 0);
                }
                (Home::Here(from), to) => match (self.slabs[from].read(field, rect, axis)?, to) {
                    (Some(patch), Home::Here(to)) => near.push((to, field, patch, shift)),
                    (Some(patch), Home::Rank(rank)) => {
                        patch.append_to(sent.entry(rank).or_default())
                    }
                    (None, _) => {}
                },
            }
        }
        let mut outcome = Ok(());
        let mut work = || {
            let written = near.drain(..).try_for_each(|(to, field, patch, shift)| {
                self.slabs[to].take(field, patch, axis, shift)
            });
            let mut inner = self.slabs.iter_mut().filter(|slab| !slab.is_outer);
            outcome = written.and_then(|()| inner.try_for_each(&mut meanwhile));
        };
        match &self.fabric {
            Some(fabric) => fabric.exchange(&sent, &mut received, &mut work),
            None => work(),
        }
        outcome?;

        let mut unread =
            BTreeMap::from_iter(received.iter().map(|(rank, bytes)| (*rank, &bytes[..])));
        for ([from, to], rect, shift, field, bits) in loads() {
            if let (Home::Rank(rank), Home::Here(to)) = (self.homes[from], self.homes[to]) {
                let bytes = unread
                    .get_mut(&rank)
                    .and_then(|it| it.split_off(..Patch::bytes_for(rect, bits)));
                let patch = bytes.and_then(|bytes| Patch::from_bytes(rect, bits, bytes));
                self.slabs[to].take(field, patch.expect("room was made for it"), axis, shift)?;
            }
        }
        self.valid = self.cut.halo;
        Ok(())
    }

    /// Trades halos, unless they hold this many true rows.
    pub(super) fn ensure(&mut self, rows: usize) -> Result<()> {
        match self.valid >= rows {
            true => Ok(()),
            false => self.trade(false, |_| Ok(())),
        }
    }

    /// Fills the halos of every field, after each rank has written only the cells that it owns.
    #[cfg(feature = "mpi")]
    pub fn fill_halos(&mut self) -> Result<()> {
        self.trade(true, |_| Ok(()))
    }

    /// This word of every rank that has a share of the world.
    pub(super) fn gather(&self, word: u64) -> Vec<u64> {
        self.fabric
            .as_ref()
            .map_or(vec![word], |it| it.gather(word))
    }

    /// Whether something is so on any rank.
    pub(super) fn anywhere(&self, is_so: bool) -> bool {
        self.gather(is_so.into()).contains(&1)
    }
}
