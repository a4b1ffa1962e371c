//! A space's program on an ordinary engine, with its words shown as CD++'s values.
//!
//! Generations run in batches, with nothing read back within one. Trouble and quiet both last once
//! they begin, so the first generation with either is found by going back and bisecting.

use super::Change;
use super::host::Host;
use super::lens::Lens;
use super::lower::Lowering;
use crate::Result;
use crate::engine::{Engine, STRIDE, Slot};
use crate::grid::{Patch, Rect, Store};
use crate::import::cdpp::ast::Space;
use crate::program::{Fold, Inputs, Measure, Total};

/// A batch is as long as the run so far, within these bounds.
const BATCHES: [u64; 2] = [8 * STRIDE, 1024 * STRIDE];

pub(super) struct Lowered {
    pub lowering: Lowering,
    lens: Lens,
    pub engine: Box<dyn Engine>,
    pub generation: u64,
    /// Whether the present cells are known to be no trouble.
    is_checked: bool,
}

/// Why a run has ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Reached,
    /// No cell will change again.
    Quiet,
    /// The present cells must be evaluated on the host.
    Trouble,
}

impl Lowered {
    /// Puts cells, whose values the lowering has words for, on a new engine.
    pub fn new(
        lowering: Lowering,
        engine: Box<dyn Engine>,
        space: &Space,
        cells: &mut Host,
        generation: u64,
    ) -> Result<Self> {
        let mut lowered = Self {
            lens: lowering.lens(),
            lowering,
            engine,
            generation,
            is_checked: false,
        };
        for (port, band) in bands(space) {
            let fits = lowered.write(port, &cells.slabs.read(port, band)?)?;
            assert!(fits, "the proof starts from these cells");
        }
        let supplied = vec![true; lowered.lowering.program.fields.len()];
        lowered.engine.init(lowered.inputs(), &supplied)?;
        Ok(lowered)
    }

    /// Copies all the cells to the host.
    pub fn unload(&mut self, space: &Space, cells: &mut Host) -> Result<()> {
        bands(space).try_for_each(|(port, band)| cells.write(port, &self.read(port, band)?))
    }

    fn inputs(&self) -> Inputs<'static> {
        Inputs {
            seed: 0,
            generation: self.generation,
            params: &[],
        }
    }

    /// The codes of a field's values, if it has one for each.
    fn pack(
        &self,
        field: usize,
        rect: Rect,
        mut values: impl Iterator<Item = f64>,
    ) -> Option<Patch> {
        let (declared, known) = (
            &self.lowering.program.fields[field],
            &self.lowering.values[field],
        );
        let (mut patch, mut codes) = (Patch::new(rect, declared.bits()), vec![0; rect.extent[0]]);
        for row in 0..rect.rows() {
            for (code, value) in codes.iter_mut().zip(&mut values) {
                *code = declared.encode(known.word(value)? as u32);
            }
            patch.pack_row(row, &codes);
        }
        Some(patch)
    }

    /// A port's values over a box of the space as the user sees it.
    pub fn read(&mut self, port: usize, rect: Rect) -> Result<Patch> {
        self.lens.read(&mut *self.engine, port, rect)
    }

    /// The reverse of [`Self::read`]. It is false, and nothing changes, if a value has no word.
    pub fn write(&mut self, port: usize, patch: &Patch) -> Result<bool> {
        let (rect, values) = (patch.rect, Vec::from_iter(patch.doubles()));
        let layers = self.lowering.planes.layers(port, rect).into_iter();
        let layers = layers.zip(values.chunks(rect.extent[0] * rect.extent[1]));
        let patches = layers.map(|((field, layer), values)| {
            Some((field, self.pack(field, layer, values.iter().copied())?))
        });
        let Some(patches) = patches.collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        self.is_checked = false;
        patches
            .iter()
            .try_for_each(|(field, patch)| self.engine.write(*field, patch))?;
        Ok(true)
    }

    /// Compiles the kernels of a step.
    pub fn prepare(&mut self) -> Result<()> {
        self.engine.prepare(
            self.inputs(),
            &vec![true; self.lowering.program.fields.len()],
        )
    }

    /// Folds a measure of the facade, all of which are of integers.
    pub fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        let (planes, mut all) = (
            self.lowering.planes.count,
            i64::from(measure.fold.identity(false) as i32),
        );
        for plane in 0..planes {
            let share = self.lowering.measure(measure, plane);
            let Total::Whole(total) = self.engine.total(inputs, key * planes + plane, &share)?
            else {
                unreachable!("a measure of integers");
            };
            all = match measure.fold {
                Fold::Sum => all.wrapping_add(total),
                Fold::Min => all.min(total),
                Fold::Max => all.max(total),
            };
        }
        Ok(Total::Whole(all))
    }

    /// Whether no cell will change again.
    pub fn is_quiet(&mut self) -> Result<bool> {
        Ok(!self
            .engine
            .probe(self.inputs(), 0, &self.lowering.changes)?)
    }

    /// Why the run must end here, if it must. Quiet is a reason only if it `seeks_quiet`.
    fn end(&mut self, seeks_quiet: bool) -> Result<Option<End>> {
        if let Some(trouble) = self.lowering.trouble.as_ref().filter(|_| !self.is_checked)
            && self.engine.probe(self.inputs(), 1, trouble)?
        {
            return Ok(Some(End::Trouble));
        }
        self.is_checked = true;
        Ok((seeks_quiet && self.is_quiet()?).then_some(End::Quiet))
    }

    fn step(&mut self, generations: u64) -> Result<()> {
        self.is_checked = false;
        let stepped = self.engine.step(self.inputs(), generations);
        self.generation = match stepped {
            Ok(()) => self.generation + generations,
            Err(_) => self.engine.stopped_at().unwrap_or(self.generation),
        };
        stepped
    }

    /// Runs to generation `last`, or to the first that is trouble. If it `seeks_quiet`, it also ends
    /// at the first that is quiet; if not, it may at a later one.
    pub fn run(&mut self, last: u64, seeks_quiet: bool) -> Result<End> {
        if let Some(end) = self.end(seeks_quiet)? {
            return Ok(end);
        }
        let (first, may_go_back) = (
            self.generation,
            seeks_quiet || self.lowering.trouble.is_some(),
        );
        while self.generation < last {
            let from = self.generation;
            if from > first && !seeks_quiet && self.is_quiet()? {
                return Ok(End::Quiet);
            }
            let batch = (from - first)
                .clamp(BATCHES[0], BATCHES[1])
                .min(last - from);
            if may_go_back && batch > 1 {
                self.engine.save(Slot::Checkpoint)?;
            }
            self.step(batch)?;
            if let Some(end) = self.end(seeks_quiet)? {
                return self.bisect(from, end, seeks_quiet);
            }
        }
        Ok(End::Reached)
    }

    /// Goes back to the first generation that ends the run. The checkpoint holds generation `good`.
    fn bisect(&mut self, mut good: u64, mut end: End, seeks_quiet: bool) -> Result<End> {
        let mut bad = self.generation;
        while bad - good > 1 {
            self.engine.restore(Slot::Checkpoint)?;
            self.generation = good;
            self.step((bad - good) / 2)?;
            match self.end(seeks_quiet)? {
                Some(earlier) => (bad, end) = (self.generation, earlier),
                None => {
                    good = self.generation;
                    self.engine.save(Slot::Checkpoint)?;
                }
            }
        }
        if bad > self.generation {
            self.step(1)?;
        }
        Ok(end)
    }

    /// Runs one generation that is no trouble, and shows its changes within a box of the grid, in
    /// cell order. With `all_ports`, a cell that changes is shown with each of its ports.
    pub fn step_seen(
        &mut self,
        rect: Rect,
        all_ports: bool,
        store: &Store,
        mut show: impl FnMut(&Change),
    ) -> Result<()> {
        let fields = 0..self.lowering.values.len();
        let places = rect
            .slices(1)
            .flat_map(|band| fields.clone().map(move |field| (field, band)));
        let before = store.gather(places.map(|(field, band)| self.engine.read(field, band)))?;
        self.step(1)?;
        let mut before = before.drain();
        for band in rect.slices(1) {
            let then = before
                .by_ref()
                .take(fields.len())
                .collect::<Result<Vec<_>>>()?;
            let now = fields.clone().map(|field| self.engine.read(field, band));
            let now = now.collect::<Result<Vec<_>>>()?;
            self.changes(&then, &now, all_ports)
                .iter()
                .for_each(&mut show);
        }
        Ok(())
    }

    /// From a patch of each field to another of the same box.
    fn changes(&self, before: &[Patch], after: &[Patch], all_ports: bool) -> Vec<Change> {
        let (rect, mut changes) = (after[0].rect, Vec::new());
        let Lowering {
            planes,
            values,
            program,
            ..
        } = &self.lowering;
        for field in 0..values.len() {
            let (plane, port) = planes.parts(field);
            let watched = if all_ports {
                planes.fields(plane)
            } else {
                field..field + 1
            };
            for (place, cell) in planes.cells(plane, rect).enumerate() {
                let code =
                    |patch: &Patch| patch.get(place % rect.extent[0], place / rect.extent[0]);
                if watched
                    .clone()
                    .any(|it| code(&before[it]) != code(&after[it]))
                {
                    let word = program.fields[field].decode(code(&after[field]));
                    changes.push(Change {
                        cell: cell as u32,
                        port: port as u32,
                        value: values[field].number(word as i32),
                    });
                }
            }
        }
        changes.sort_unstable_by_key(|change| (change.cell, change.port));
        changes
    }
}

/// Every port, with each band of a space as the user sees it.
fn bands(space: &Space) -> impl Iterator<Item = (usize, Rect)> + use<> {
    let (whole, ports) = (Rect::whole(space.domain().size), space.ports.len());
    (0..ports).flat_map(move |port| whole.slices(1).map(move |band| (port, band)))
}
