//! One world as slabs that trade halos, each on an engine of its own.
//!
//! Halos are several generations deep, so engines run their deep kernels between trades. Measures are
//! folded over all slabs, and fed back as parameters. A slab may itself be in parts, across any axis.
//!
//! Over several ranks, each has a `Parts` with only its own slabs, and all make the same calls.

mod cut;
mod slab;
mod trade;

use std::sync::Arc;

use self::cut::LASTING;
pub(crate) use self::cut::{Cut, Route, USUAL_HALO};
use self::slab::Slab;
use self::trade::Home;
#[cfg(feature = "mpi")]
pub(crate) use self::trade::Parcels;
pub(crate) use self::trade::{Fabric, Spread};
use super::cpu::Tally;
use super::events::budget::Budget;
use super::{Engine, Occupied, Slot, sparse_bytes};
use crate::grid::{Patch, Rect, Zones};
use crate::plan::Plan;
use crate::program::{Inputs, Measure, Number, Pass, Program, Stage, Total};
use crate::{Error, Result};

/// A world in two or more slabs.
pub(crate) struct Parts {
    program: Arc<Program>,
    cut: Cut,
    /// Those of this process, and where each of the cut's is.
    slabs: Vec<Slab>,
    homes: Vec<Home>,
    /// Those that start or end here.
    routes: Vec<Route>,
    fabric: Option<Arc<dyn Fabric>>,
    /// How many rows of every halo hold the true cells.
    valid: usize,
    /// The parameters that slabs are given.
    words: Vec<u32>,
    /// Of the sparse slabs together.
    budget: Budget,
    stopped_at: Option<u64>,
    /// Whether a step failed in one slab after another had taken it.
    is_torn: bool,
}

impl Parts {
    /// `open` makes the engine of each slab that is here, by its number in the cut.
    pub fn new(
        program: Arc<Program>,
        cut: Cut,
        spread: Option<Spread>,
        budget: Option<u64>,
        mut open: impl FnMut(usize, Plan) -> Result<Box<dyn Engine>>,
    ) -> Result<Self> {
        let (mut slabs, mut homes) = (Vec::new(), Vec::new());
        for (index, own) in cut.owns.iter().cloned().enumerate() {
            if let Some(spread) = spread
                .as_ref()
                .filter(|it| it.owners[index] != it.fabric.rank())
            {
                homes.push(Home::Rank(spread.owners[index]));
                continue;
            }
            let held = cut.held(index);
            let engine = open(index, slab::plan(&program, cut.domain, cut.axis, &held))?;
            homes.push(Home::Here(slabs.len()));
            slabs.push(Slab {
                engine,
                own,
                held,
                is_outer: false,
            });
        }
        let mut routes = cut.routes();
        routes.retain(|route| match (homes[route.from], homes[route.to]) {
            (Home::Rank(_), Home::Rank(_)) => false,
            (Home::Rank(_), Home::Here(to)) => {
                slabs[to].is_outer = true;
                true
            }
            _ => true,
        });
        Ok(Self {
            words: vec![0; slab::first_fed(&program) + program.measures.len()],
            valid: cut.halo,
            stopped_at: None,
            fabric: spread.map(|it| it.fabric),
            budget: Budget::new(budget),
            is_torn: false,
            program,
            cut,
            slabs,
            homes,
            routes,
        })
    }

    /// Calls `work` with each slab, and the inputs as slabs take them, once halos hold this many true rows.
    fn each(
        &mut self,
        rows: usize,
        inputs: Inputs,
        mut work: impl FnMut(&mut Slab, Inputs) -> Result<()>,
    ) -> Result<()> {
        self.ensure_whole()?;
        let mut words = std::mem::take(&mut self.words);
        words[..inputs.params.len()].copy_from_slice(inputs.params);
        let mut work = |slab: &mut Slab| {
            work(
                slab,
                Inputs {
                    params: &words,
                    ..inputs
                },
            )
        };
        let trades = self.valid < rows;
        let done = if trades {
            self.trade(false, &mut work)
        } else {
            Ok(())
        };
        let mut rest = self
            .slabs
            .iter_mut()
            .filter(|slab| !trades || slab.is_outer);
        let done = done.and_then(|()| rest.try_for_each(work));
        self.words = words;
        done
    }

    fn ensure_whole(&self) -> Result<()> {
        match self.is_torn {
            true => Err(Error::TooLarge(
                "a part of the world failed in mid-step, so its cells are lost".into(),
            )),
            false => Ok(()),
        }
    }

    /// The axis of the cut, and what a slab's coordinates along it are short of those that its code sees.
    fn placing(&self) -> (usize, i64) {
        let window = self.program.windows[self.cut.axis];
        (self.cut.axis, window.map_or(0, |it| it.origin))
    }

    /// Runs as many generations as the halos last for, up to `most`, and gives their number.
    fn stride(&mut self, inputs: Inputs, most: u64) -> Result<u64> {
        let stages = self.program.stages.len();
        if self.program.passes().count() < stages {
            return (0..stages)
                .try_for_each(|stage| self.run_stage(inputs, stage))
                .map(|()| 1);
        }
        let each = self.cut.reaches.iter().sum::<usize>();
        let generations = most.min(self.cut.halo.checked_div(each).unwrap_or(LASTING[0]) as u64);
        let rows = each * generations as usize;
        self.each(rows, inputs, |slab, inputs| {
            slab.engine.step(inputs, generations)
        })?;
        self.valid -= rows;
        Ok(generations)
    }
}

impl Engine for Parts {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        for slab in &mut self.slabs {
            for (rect, shift) in self.cut.copies(slab.held.clone(), patch.rect) {
                slab.take(field, patch.crop(rect), self.cut.axis, shift)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        self.ensure_whole()?;
        let mut patch = Patch::new(rect, self.program.fields[field].bits());
        for slab in &mut self.slabs {
            slab.read(field, rect, self.cut.axis)?
                .inspect(|part| patch.paste(part));
        }
        Ok(patch)
    }

    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()> {
        self.valid = 0;
        self.each(0, inputs, |slab, inputs| slab.engine.init(inputs, supplied))
    }

    fn step(&mut self, mut inputs: Inputs, mut generations: u64) -> Result<()> {
        while generations > 0 {
            // Slabs must not stop by themselves, each at its own generation, so room is found first.
            self.stopped_at = Some(inputs.generation);
            self.ensure_whole()?;
            let bytes = sparse_bytes(self);
            self.budget.allow(bytes, bytes)?;
            let done = self
                .stride(inputs, generations)
                .inspect_err(|_| self.is_torn = true)?;
            inputs.generation = inputs.generation.wrapping_add(done);
            generations -= done;
        }
        self.stopped_at = None;
        Ok(())
    }

    fn stopped_at(&self) -> Option<u64> {
        self.stopped_at
    }

    fn run_stage(&mut self, inputs: Inputs, stage: usize) -> Result<()> {
        let program = self.program.clone();
        if let Stage::Measure(index) = program.stages[stage] {
            let total = self.total(inputs, index, &program.measures[index])?;
            let word = program.measures[index].fed(total, self.cut.domain.size.cells());
            self.words[slab::first_fed(&program) + index] = word;
            return Ok(());
        }
        let (pass, rows) = (program.passes_before(stage), self.cut.reaches[stage]);
        self.each(rows, inputs, |slab, inputs| {
            slab.engine.run_stage(inputs, pass)
        })?;
        self.valid -= rows;
        Ok(())
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        let ((axis, by), float) = (self.placing(), measure.number == Number::Float);
        let [mut here, mut all] = [Tally::new(measure.fold, float); 2];
        self.each(self.cut.sight, inputs, |slab, inputs| {
            let own = measure
                .clone()
                .in_slab(axis, &(slab.own.start + by..slab.own.end + by));
            slab.engine.total(inputs, key, &own).map(|it| here.join(it))
        })?;
        let word = match here.total {
            Total::Whole(whole) => whole as u64,
            Total::Real(real) => real.to_bits(),
        };
        for word in self.gather(word) {
            all.join(if float {
                Total::Real(f64::from_bits(word))
            } else {
                Total::Whole(word as i64)
            });
        }
        Ok(all.total)
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        let (mut probe, (axis, by), mut fired) = (probe.clone(), self.placing(), false);
        slab::unfeed(&mut probe.code, slab::first_fed(&self.program));
        self.each(self.cut.sight, inputs, |slab, inputs| {
            let own = probe
                .clone()
                .in_slab(axis, &(slab.own.start + by..slab.own.end + by));
            fired = fired || slab.engine.probe(inputs, key, &own)?;
            Ok(())
        })?;
        Ok(self.anywhere(fired))
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        self.ensure(self.cut.halo)?;
        self.slabs
            .iter_mut()
            .try_for_each(|slab| slab.engine.save(slot))
    }

    fn restore(&mut self, slot: Slot) -> Result<()> {
        self.valid = self.cut.halo;
        self.slabs
            .iter_mut()
            .try_for_each(|slab| slab.engine.restore(slot))
    }

    fn differs(&mut self, slot: Slot) -> Result<bool> {
        self.ensure(self.cut.halo)?;
        let differs = |found, slab: &mut Slab| Ok::<_, Error>(found || slab.engine.differs(slot)?);
        let here = self.slabs.iter_mut().try_fold(false, differs)?;
        Ok(self.anywhere(here))
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        self.ensure(self.cut.halo)?;
        let mut zones = Zones::new(self.cut.domain.size);
        for slab in &mut self.slabs {
            let changes = slab.engine.changes(slot)?;
            slab.placed(changes.rects(), self.cut.axis)
                .into_iter()
                .for_each(|rect| zones.cover(rect));
        }
        Ok(zones)
    }

    fn occupied(&self) -> Option<Occupied> {
        let each: Vec<_> = self
            .slabs
            .iter()
            .map(|slab| slab.engine.occupied())
            .collect();
        let background = each.iter().flatten().next()?.background.clone();
        let own = |(slab, occupied): (&Slab, Option<Occupied>)| match occupied {
            Some(it) if it.background == background => slab.placed(it.boxes, self.cut.axis),
            _ => vec![Rect::whole(self.cut.domain.size).with(self.cut.axis, slab.own.clone())],
        };
        let boxes = self.slabs.iter().zip(each).flat_map(own).collect();
        Some(Occupied { background, boxes })
    }

    fn set_background(&mut self, values: &[u32]) {
        self.valid = 0;
        (self.slabs.iter_mut()).for_each(|slab| slab.engine.set_background(values));
    }

    fn awake(&self) -> Option<Vec<Rect>> {
        let own = |slab: &Slab| slab.placed(slab.engine.awake().unwrap_or_default(), self.cut.axis);
        Some(self.slabs.iter().flat_map(own).collect())
    }

    fn parts(&self) -> Vec<&dyn Engine> {
        self.slabs.iter().map(|slab| &*slab.engine).collect()
    }

    fn finish(&mut self) -> Result<()> {
        self.slabs
            .iter_mut()
            .try_for_each(|slab| slab.engine.finish())
    }

    fn state_bytes(&self) -> u64 {
        self.slabs
            .iter()
            .map(|slab| slab.engine.state_bytes())
            .sum()
    }

    fn describe(&self) -> String {
        let describe = |Slab { engine, own, .. }: &Slab| {
            format!("{} to {}: {}", own.start, own.end - 1, engine.describe())
        };
        let slabs: Vec<_> = self.slabs.iter().map(describe).collect();
        let (axis, halo) = (["x", "y", "z"][self.cut.axis], self.cut.halo);
        format!(
            "slabs along {axis}, with halos of {halo}. {}",
            slabs.join(". ")
        )
    }
}
