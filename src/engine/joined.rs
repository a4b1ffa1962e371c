//! A flat world whose edges are joined with a twist or a shift, on an engine that knows only tori.
//!
//! That engine's torus has a margin after the last column and the last row, so each cell keeps its
//! coordinates, and -1 is the margin's far side. Before each pass, the margin is filled with the cells
//! that the seams put there.

use std::sync::Arc;

use super::{Engine, Occupied, Slot};
use crate::Result;
use crate::grid::{Boundary, Domain, Patch, Rect, Seams, Size, Zones};
use crate::plan::Plan;
use crate::program::{Inputs, Inst, Measure, Pass, Program, Total};

pub(crate) struct Joined {
    inner: Box<dyn Engine>,
    program: Arc<Program>,
    size: Size,
    seams: Seams,
    /// How far anything looks past an edge.
    reach: usize,
    /// Whether the margin shows the cells as they are now.
    is_fresh: bool,
}

impl Joined {
    /// The program has neither blocks nor barriers. `open` makes the engine of a plan.
    pub fn new(
        program: &Program,
        size: Size,
        seams: Seams,
        open: impl FnOnce(Plan) -> Result<Box<dyn Engine>>,
    ) -> Result<Self> {
        let (mut program, [width, height, _]) = (program.clone(), size.extent());
        program.replace(|_, inst| match inst {
            Inst::Extent(axis) => Inst::Const(size.extent()[axis] as u32),
            other => other,
        });
        let program = Arc::new(program);
        let torus = |margin: usize| {
            let (size, boundary) = ([width + margin, height + margin].into(), Boundary::Wrap);
            Plan::new(program.clone(), Domain { size, boundary })
        };
        let reach = torus(2).reach(1).into_iter().fold(1, u32::max) as usize;
        Ok(Self {
            inner: open(torus(2 * reach))?,
            program,
            size,
            seams,
            reach,
            is_fresh: false,
        })
    }

    fn fill_margin(&mut self) -> Result<()> {
        if self.is_fresh {
            return Ok(());
        }
        let (whole, reach, [width, height, _]) = (
            Rect::whole(self.size),
            self.reach as i64,
            self.size.extent(),
        );
        let [right, bottom] = [width as i64, height as i64];
        let margins = [
            whole.with(0, right..right + 2 * reach),
            (whole.with(0, 0..right + 2 * reach)).with(1, bottom..bottom + 2 * reach),
        ];
        let ends = |side: i64| [0..reach.min(side), (side - reach).max(0)..side];
        let [left, right_edge] = ends(right).map(|along| whole.with(0, along));
        let [top, bottom_edge] = ends(bottom).map(|along| whole.with(1, along));
        // The second half of a margin is what lies before 0.
        let signed = |at: i64, side: i64| match at < side + reach {
            true => at,
            false => at - side - 2 * reach,
        };
        for (index, field) in self.program.fields.iter().enumerate() {
            let edges = [left, right_edge, top, bottom_edge].map(|it| self.inner.read(index, it));
            let edges = edges.into_iter().collect::<Result<Vec<_>>>()?;
            for rect in margins {
                let mut patch = Patch::new(rect, field.bits());
                for (row, y) in rect.along(1).enumerate() {
                    for (column, x) in rect.along(0).enumerate() {
                        let place = [signed(x, right), signed(y, bottom)];
                        let cell = self.seams.resolve(place, [width, height]);
                        let code = edges.iter().find_map(|edge| code_at(edge, cell));
                        patch.set(column, row, code.expect("a seam joins two edges"));
                    }
                }
                self.inner.write(index, &patch)?;
            }
        }
        self.is_fresh = true;
        Ok(())
    }
}

fn code_at(patch: &Patch, cell: [usize; 2]) -> Option<u32> {
    let Rect { origin, extent } = patch.rect;
    let [x, y] = [0, 1].map(|axis| cell[axis].wrapping_sub(origin[axis] as usize));
    (x < extent[0] && y < extent[1]).then(|| patch.get(x, y))
}

impl Engine for Joined {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        self.is_fresh = false;
        self.inner.write(field, patch)
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        self.inner.read(field, rect)
    }

    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()> {
        self.fill_margin()?;
        self.is_fresh = false;
        self.inner.init(inputs, supplied)
    }

    fn step(&mut self, mut inputs: Inputs, generations: u64) -> Result<()> {
        for _ in 0..generations {
            (0..self.program.stages.len()).try_for_each(|stage| self.run_stage(inputs, stage))?;
            inputs.generation = inputs.generation.wrapping_add(1);
        }
        Ok(())
    }

    fn run_stage(&mut self, inputs: Inputs, stage: usize) -> Result<()> {
        self.fill_margin()?;
        self.is_fresh = false;
        self.inner.run_stage(inputs, stage)
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        self.fill_margin()?;
        let whole = Rect::whole(self.size);
        let own = (0..2).fold(measure.clone(), |it, axis| {
            it.in_slab(axis, &whole.along(axis))
        });
        self.inner.total(inputs, key, &own)
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        self.fill_margin()?;
        let whole = Rect::whole(self.size);
        let own = (0..2).fold(probe.clone(), |it, axis| {
            it.in_slab(axis, &whole.along(axis))
        });
        self.inner.probe(inputs, key, &own)
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        self.fill_margin()?;
        self.inner.save(slot)
    }

    fn restore(&mut self, slot: Slot) -> Result<()> {
        self.is_fresh = true;
        self.inner.restore(slot)
    }

    fn differs(&mut self, slot: Slot) -> Result<bool> {
        self.fill_margin()?;
        self.inner.differs(slot)
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        self.fill_margin()?;
        let (mut zones, whole) = (Zones::new(self.size), Rect::whole(self.size));
        let changes = self.inner.changes(slot)?;
        let own = changes.rects().filter_map(|rect| rect.within(whole));
        own.for_each(|rect| zones.cover(rect));
        Ok(zones)
    }

    fn occupied(&self) -> Option<Occupied> {
        let (mut occupied, whole) = (self.inner.occupied()?, Rect::whole(self.size));
        let own = occupied.boxes.iter().filter_map(|rect| rect.within(whole));
        occupied.boxes = own.collect();
        Some(occupied)
    }

    fn set_background(&mut self, values: &[u32]) {
        self.is_fresh = false;
        self.inner.set_background(values);
    }

    fn ranks(&self) -> usize {
        self.inner.ranks()
    }

    fn finish(&mut self) -> Result<()> {
        self.inner.finish()
    }

    fn state_bytes(&self) -> u64 {
        self.inner.state_bytes()
    }

    fn describe(&self) -> String {
        format!("{}; seams copied before each pass", self.inner.describe())
    }
}
