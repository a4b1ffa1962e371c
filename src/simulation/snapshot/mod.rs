//! A whole simulation at one moment, in a form that no engine owns.

mod band;
#[cfg(feature = "formats")]
mod file;
mod head;
mod resume;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub(super) use self::band::{Band, Binding};
#[cfg(feature = "mpi")]
pub(super) use self::file::{Stream, put};
use self::head::Ground;
pub(super) use self::head::Head;
pub(super) use self::resume::Resumed;
use super::Simulation;
use crate::Result;
use crate::grid::{Rect, ensure_memory};

/// All of a simulation at one moment: its cells, generation, seed and parameters, its place on a map,
/// and in a timed world the clock and every pending event.
///
/// Any engine can go on from it, and gives the cells that the unbroken run would have. Cloning one is
/// cheap.
///
/// ```
/// use cellmill::{Model, Simulation};
///
/// let mut sim = Simulation::builder(&Model::builtin("forest-fire")?).size([64, 64]).build()?;
/// let before = sim.snapshot()?;
/// sim.step(50)?;
/// let hash = sim.state_hash()?;
///
/// sim.restore(&before)?;
/// sim.step(50)?;
/// assert_eq!(sim.state_hash()?, hash);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    head: Arc<Head>,
    bands: Arc<[Arc<Band>]>,
    /// Whether it came from outside, so that its cells may be any bytes.
    is_foreign: bool,
}

impl Snapshot {
    /// The generation at which it was taken.
    pub fn generation(&self) -> u64 {
        self.head.generation
    }

    /// The simulated time at which it was taken, if its model is timed.
    pub fn time(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.head.clock.as_ref()?.now))
    }

    /// The name of its model.
    pub fn model_name(&self) -> &str {
        &self.head.model.name
    }

    /// The memory that it takes, but for what it shares with an earlier one.
    pub(crate) fn bytes_beyond(&self, earlier: Option<&Self>) -> u64 {
        let shared = |index: usize| earlier?.bands.get(index);
        let is_own = |(index, band): &(usize, &Arc<Band>)| {
            shared(*index).is_none_or(|it| !Arc::ptr_eq(it, band))
        };
        let own = self.bands.iter().enumerate().filter(is_own);
        let clock = self.head.clock.as_ref().map_or(0, |it| it.bytes());
        own.map(|(_, band)| band.bytes()).sum::<u64>() + clock + 1024
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("model", &self.model_name())
            .field("generation", &self.generation())
            .finish_non_exhaustive()
    }
}

impl Simulation {
    /// Copies the whole simulation into host memory, packed. A sparse world's copy is sparse too.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.snapshot_after(None, false)
    }

    /// Goes back, or forward, to a snapshot of the same model, whichever engine or grid that was of.
    ///
    /// If the snapshot does not suit, nothing changes. Values that have left by a timed world's ports
    /// and were not yet taken are dropped.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.ensure_not_recording("a restore")?;
        let head = &*snapshot.head;
        head.ensure_of(&self.model)?;
        if self.model.is_timed() || head.ground != Ground::of(self) {
            return self.rebuild(snapshot);
        }
        let (mut setup, binding) = (self.setup.clone(), self.binding());
        head.impress(&mut setup)?;
        for band in snapshot.bands.iter().filter(|_| snapshot.is_foreign) {
            binding.open(band)?;
        }
        (self.setup, self.generation, self.unfinite) = (setup, head.generation, None);
        self.stir();
        self.clear_to(head, false)?;
        (snapshot.bands.iter()).try_for_each(|band| self.take_band(&binding, band))
    }

    fn rebuild(&mut self, snapshot: &Snapshot) -> Result<()> {
        let mut new = self.twin(snapshot)?;
        let old = self.chosen.engine.as_timed_mut();
        if let Some(observer) = old.and_then(|timed| timed.take_observer()) {
            new.on_publication(observer)?;
        }
        (new.revision, new.notes) = (self.revision + 1, std::mem::take(&mut self.notes));
        *self = new;
        Ok(())
    }

    fn binding(&self) -> Binding {
        Binding::new(&self.setup, self.model.program().fields.len())
    }

    /// The head of a snapshot, and the boxes that its bands must cover.
    fn outline(&mut self, binding: &Binding) -> Result<(Head, Vec<Rect>)> {
        self.ensure_may_wait()?;
        let mut head = Head::of(self)?;
        let Some(occupied) = self.chosen.engine.occupied() else {
            return Ok((head, vec![Rect::whole(self.setup.domain.size)]));
        };
        let kept = binding.fields.iter().map(|it| occupied.background[it.0]);
        head.background = Some(kept.collect());
        Ok((head, occupied.boxes))
    }

    /// The bytes of a snapshot that is not compressed.
    pub(crate) fn snapshot_bytes(&self) -> u64 {
        let whole = || vec![Rect::whole(self.setup.domain.size)];
        let boxes = self.chosen.engine.occupied().map(|it| it.boxes);
        self.binding().bytes(&boxes.unwrap_or_else(whole))
    }

    /// A snapshot that shares with an earlier one the bands which have not changed.
    pub(crate) fn snapshot_after(
        &mut self,
        earlier: Option<&Snapshot>,
        compresses: bool,
    ) -> Result<Snapshot> {
        let binding = self.binding();
        let (head, boxes) = self.outline(&binding)?;
        ensure_memory(binding.bytes(&boxes), "a snapshot")?;
        let bands = binding.cut(boxes).into_iter().enumerate();
        let bands = bands.map(|(index, place)| {
            let band = binding.read(&mut *self.chosen.engine, place)?;
            let band = if compresses { band.compressed() } else { band };
            let same = earlier.and_then(|it| it.bands.get(index));
            let same = same.filter(|it| ***it == band).cloned();
            Ok(same.unwrap_or_else(|| band.into()))
        });
        Ok(Snapshot {
            bands: bands.collect::<Result<_>>()?,
            head: head.into(),
            is_foreign: false,
        })
    }
}
