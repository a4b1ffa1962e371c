//! A slab of a synchronous space in 64-bit floats, stepped by CD++'s own evaluator on threads.
//!
//! It is where every such world starts, and where one goes when a program cannot hold it. Only the
//! cells that see a change are evaluated again. In one process, the slab is the whole space.

mod generation;
mod slab;
mod visit;

use std::ops::Range;
use std::sync::Arc;

use self::generation::Pending;
use self::slab::Slab;
use super::Change;
use super::host::{Answer, Order, Slabs};
use super::planes::Planes;
use super::values::census;
use crate::devs::space::Lattice;
use crate::engine::Engine;
use crate::engine::cpu::Tally;
use crate::engine::reference::Reference;
use crate::grid::{Domain, Patch, Rect, ensure_memory};
use crate::import::cdpp::ast::Space;
use crate::import::cdpp::facade::indices;
use crate::import::cdpp::timed::lattice;
use crate::program::{Builder, Inputs, Inst, Measure, Number, Op, Total};
use crate::{Error, Result};

pub(crate) struct Doubles {
    space: Arc<Space>,
    slab: Slab,
    /// Of the slab.
    lattice: Lattice,
    /// For each axis, how far a cell can see.
    reach: Vec<usize>,
    /// For each port, every cell's value, in cell order.
    values: Vec<Vec<f64>>,
    /// A bit for each cell that is to be evaluated, and whether all are known to be set.
    due: Vec<u64>,
    is_all_due: bool,
    pending: Pending,
    /// The last generation's lists. Freed, their pages would go back to the system, and fault again.
    spare: Vec<Vec<Change>>,
    /// How far from its own cells the halos are up to date.
    trusted: usize,
    threads: Option<rayon::ThreadPool>,
}

impl Space {
    /// How far a cell can see along an axis.
    pub fn reach(&self, axis: usize) -> usize {
        let offsets = self.neighbors.iter().map(|it| it[axis].unsigned_abs());
        offsets.max().unwrap_or(0) as usize
    }
}

impl Doubles {
    pub fn whole(space: &Arc<Space>, at_start: bool, threads: Option<usize>) -> Result<Self> {
        let rows = 0..space.dim[0] as i64;
        Self::new(space, 1, [rows.clone(), rows], at_start, threads)
    }

    /// The cells that it owns and holds along x or y. `at_start`, its own are as the model's files give them;
    /// any other holds the space's initial value.
    pub fn new(
        space: &Arc<Space>,
        axis: usize,
        [own, held]: [Range<i64>; 2],
        at_start: bool,
        threads: Option<usize>,
    ) -> Result<Self> {
        let (slab, mut lattice) = (Slab::new(&space.dim, axis, own, held), lattice(space));
        lattice.sides[slab.axis] = slab.len();
        let (cells, ports) = (lattice.cells(), space.ports.len());
        let bytes = cells as u64 * (ports * size_of::<f64>()) as u64;
        ensure_memory(bytes, &format!("a CD++ space of {cells} cells"))?;
        let mut values = Vec::from_iter((0..ports).map(|_| vec![space.start.value; cells]));
        if at_start {
            space.each_start(|cell, value| {
                if let Some(index) = slab.inward(cell) {
                    values.iter_mut().for_each(|values| values[index] = value);
                }
            })?;
        }
        let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let failed = |cause| Error::TooLarge(format!("cannot start threads: {cause}"));
        Ok(Self {
            reach: Vec::from_iter((0..space.dim.len()).map(|axis| space.reach(axis))),
            due: vec![u64::MAX; cells.div_ceil(64)],
            is_all_due: true,
            pending: Pending::default(),
            spare: Vec::new(),
            trusted: 0,
            threads: threads.map(pool).transpose().map_err(failed)?,
            space: space.clone(),
            values,
            lattice,
            slab,
        })
    }

    /// The index of each cell of a box that it holds, row by row.
    fn indices(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        indices(&self.lattice.sides, self.slab.within(rect))
    }

    #[cfg(feature = "mpi")]
    pub fn ports(&self) -> usize {
        self.values.len()
    }

    fn own(&self) -> Rect {
        let whole = Rect::whole(self.space.domain().size);
        self.slab.owned(whole).expect("a slab owns some cells")
    }

    /// Stores values, and tells which cells have changed.
    fn put(&mut self, port: usize, patch: &Patch) -> Vec<usize> {
        let mut changed = Vec::new();
        for (cell, value) in self.indices(patch.rect).zip(patch.doubles()) {
            if std::mem::replace(&mut self.values[port][cell], value).to_bits() != value.to_bits() {
                changed.push(cell);
            }
        }
        changed
    }

    fn census(&self, planes: &Planes) -> Vec<Vec<f64>> {
        let (stride, own) = (self.slab.stride, &self.slab.own);
        let fields = (0..planes.count * self.values.len()).map(|field| {
            let (plane, port) = planes.parts(field);
            let runs = self.values[port].chunks(self.slab.len() * stride);
            let runs = runs.map(|run| &run[own.start * stride..own.end * stride]);
            census(runs.flat_map(|run| run[plane..].iter().step_by(planes.count).copied()))
        });
        fields.collect()
    }

    /// A measure of the facade reads no cell but its own, so the reference takes it a band at a time.
    fn total(&mut self, measure: &Measure, params: &[u32]) -> Result<Total> {
        let mut all = Tally::new(measure.fold, measure.number == Number::Float);
        let (program, domain) = (Arc::new(self.space.program()), self.space.domain());
        for band in self.own().slices(1) {
            let size = domain.size.with_extent(band.extent);
            let mut mirror = Reference::new(program.clone(), Domain { size, ..domain })?;
            for port in 0..self.values.len() {
                let mut patch = self.read(port, band)?;
                patch.rect.origin = [0; 3];
                mirror.write(port, &patch)?;
            }
            let mut b = Builder::default();
            let values = b.replay(&measure.formula.code, |b, inst| {
                match (inst, b.push(inst)) {
                    (Inst::Position(axis), at) => b.op(Op::Add, at, band.origin[axis] as u32),
                    (_, value) => value,
                }
            });
            let formula = b.finish_formula(values[measure.formula.value.index()]);
            let inputs = Inputs {
                seed: 0,
                generation: 0,
                params,
            };
            all.join(mirror.total(
                inputs,
                0,
                &Measure {
                    formula,
                    ..measure.clone()
                },
            )?);
        }
        Ok(all.total)
    }

    pub fn obey(&mut self, order: Order) -> Result<Answer> {
        Ok(match order {
            Order::Evaluate { time, warns } => Answer::Verdict(self.evaluate(time, warns)?),
            Order::Changes(cells) => Answer::Changes(self.changes(cells)),
            Order::Publish => {
                self.publish();
                Answer::Done
            }
            Order::Census(planes) => Answer::Census(self.census(&planes)),
            Order::Total(measure, params) => Answer::Total(self.total(&measure, &params)?),
        })
    }
}

/// A box may lie in the halos, at the coordinates at which they are held.
impl Slabs for Doubles {
    fn read(&mut self, port: usize, rect: Rect) -> Result<Patch> {
        let values = self.indices(rect).map(|cell| self.values[port][cell]);
        Ok(Patch::of_doubles(rect, values))
    }

    fn write(&mut self, port: usize, patch: &Patch) -> Result<()> {
        let changed = self.put(port, patch);
        if !changed.is_empty() {
            self.retract();
            self.wake(changed.len(), changed.into_iter());
        }
        Ok(())
    }

    fn ask(&mut self, order: Order) -> Result<Vec<Answer>> {
        self.obey(order).map(|answer| vec![answer])
    }

    fn bytes(&self) -> u64 {
        let changes = (self.pending.shares().chain(&self.spare)).map(|it| size_of_val(&it[..]));
        let values = self.values.iter().map(|it| size_of_val(&it[..]));
        (changes.chain(values).sum::<usize>() + size_of_val(&self.due[..])) as u64
    }
}
