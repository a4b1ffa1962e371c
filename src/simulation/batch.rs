//! Runs of one model that differ only in their seeds and parameters, stepped as one grid.

use rayon::ThreadPool;
use rayon::prelude::*;

use super::choice::{Wishes, on_cpu};
use super::start::{Supplied, supply_to};
use super::{Builder, EngineKind, Setup, Simulation};
use crate::engine::batch::{self, Kernels, Sheets, Worlds};
use crate::engine::cpu::Cpu;
use crate::engine::rows::Rows;
use crate::grid::Rect;
use crate::plan::{Batching, Plan};
use crate::{Result, Value};

/// A larger world keeps an engine busy by itself.
const MOST_CELLS: u64 = 1 << 18;

/// The most cells of a batch on a CPU, and on a real GPU.
const CELLS: [u64; 2] = [1 << 22, 1 << 24];

/// The `cpu` engine steps a batch in groups, each on one thread. A group has about this many words, so as
/// to stay in the nearest caches, but enough worlds to repay its own kernels.
const GROUP_WORDS: usize = 1 << 15;
const GROUP_WORLDS: usize = 16;

const MOST_WORLDS: u64 = 4096;

/// The generations that a kernel may run on a CPU, where each adds ghost rows, and on a real GPU.
const DEPTHS: [u32; 2] = [4, 8];

/// What sets one run apart.
#[derive(Clone)]
pub(crate) struct Variant {
    pub seed: u64,
    pub params: Vec<(String, Value)>,
}

/// A world's cells before `init`, and which of its fields those give.
type Start = (Sheets, Vec<bool>);

/// Makes batches of a builder's worlds.
pub(crate) struct Batcher {
    builder: Builder,
    setup: Setup,
    plan: Plan,
    /// That of every world, unless levels make one for each.
    start: Option<Start>,
    pub on_gpu: bool,
    /// How many worlds a batch should have.
    pub capacity: usize,
    /// The most generations that a kernel may run.
    deepest: u32,
    /// A world on the CPU, into which each is copied to be looked at.
    stage: Simulation,
}

pub(crate) struct Batch<'a> {
    batcher: &'a mut Batcher,
    pool: &'a ThreadPool,
    groups: Vec<Box<dyn Worlds>>,
    setups: Vec<Setup>,
    generation: u64,
}

/// Worlds that are one grid, and the setup of each.
type Group = (Box<dyn Worlds>, Vec<Setup>);

fn on_one_thread() -> Wishes {
    Wishes {
        engine: EngineKind::Cpu,
        threads: Some(1),
        ..Wishes::default()
    }
}

fn sheets(plan: &Plan, supplied: &[Supplied]) -> Result<Start> {
    let mut sheets = Sheets::new(&plan.layout);
    let marks = supply_to(&plan.program, supplied, |field, patch| {
        sheets.write_patch(&plan.layout, field, patch)
    })?;
    Ok((sheets, marks))
}

impl Builder {
    /// The same choices, for one run.
    pub(crate) fn varied(&self, variant: &Variant) -> Self {
        let mut builder = self.clone().seed(variant.seed);
        builder.params.extend(variant.params.iter().cloned());
        builder
    }

    pub(crate) fn model(&self) -> &crate::Model {
        &self.model
    }

    /// Whether worlds of this many cells are best run several at once, each on one thread.
    pub(crate) fn suits_one_thread(&self, cells: u64) -> bool {
        let is_small = self.wishes.is_free() && cells <= MOST_CELLS;
        let is_on_cpu = matches!(
            self.wishes.engine,
            EngineKind::Cpu | EngineKind::Events | EngineKind::Reference
        );
        is_small || (is_on_cpu && cells <= 64 * MOST_CELLS)
    }

    pub(crate) fn thread_count(&self) -> Option<usize> {
        self.wishes.threads
    }

    /// A maker of batches, unless its worlds are better run one by one. `first` is any of them.
    pub(crate) fn batcher(&self, first: &Variant) -> Result<Option<Batcher>> {
        let (program, engine) = (self.model.program(), self.wishes.engine);
        if self.model.is_timed()
            || self.resumed.is_some()
            || self.wishes.has_ranks()
            || program.passes().count() < program.stages.len()
            || matches!(engine, EngineKind::Events | EngineKind::Reference)
        {
            return Ok(None);
        }
        let (setup, supplied) = self.varied(first).prelude(&mut Vec::new())?.finish()?;
        let size = setup.domain.size;
        if !setup.may_move() || size.sides().len() == 3 || size.cells() > MOST_CELLS {
            return Ok(None);
        }
        let plan = Plan::new(setup.program.clone(), setup.domain);
        let is_real = super::watch::has_real_gpu;
        let on_gpu = engine != EngineKind::Cpu && (!self.wishes.is_free() || is_real());
        let is_hardware = on_gpu && is_real();
        let cells = CELLS[usize::from(is_hardware)];
        let mut builder = self.clone();
        builder.wishes = on_one_thread();
        let chosen = on_cpu(plan.clone(), &builder.wishes, "")?;
        Ok(Some(Batcher {
            start: (!self.model.has_levels())
                .then(|| sheets(&plan, &supplied))
                .transpose()?,
            stage: Simulation::new(&builder, setup.clone(), chosen, Vec::new(), None),
            builder: self.clone(),
            capacity: (cells / size.cells()).min(MOST_WORLDS) as usize,
            deepest: DEPTHS[usize::from(is_hardware)],
            setup,
            plan,
            on_gpu,
        }))
    }
}

/// What threads share while they prepare the worlds of a batch.
struct Maker<'a> {
    builder: &'a Builder,
    setup: &'a Setup,
    plan: &'a Plan,
    start: Option<&'a Start>,
    on_gpu: bool,
    deepest: u32,
}

impl Maker<'_> {
    /// The setup of one world, and its start if that is its own.
    fn world(&self, variant: &Variant) -> Result<(Setup, Option<Start>)> {
        if self.start.is_none() {
            let builder = self.builder.varied(variant).threads(1);
            let (setup, supplied) = builder.run_levels(&mut Vec::new())?;
            return Ok((setup, Some(sheets(self.plan, &supplied)?)));
        }
        let mut setup = self.setup.clone();
        setup.reseed(variant.seed);
        (variant.params.iter()).try_for_each(|(name, value)| setup.set(name, value))?;
        setup.ensure_allowed().map(|()| (setup, None))
    }

    /// Some worlds as one grid, unless the rule turns out to have no kernels for that.
    fn group(&self, variants: &[Variant]) -> Result<Option<Group>> {
        let worlds = variants.par_iter().map(|it| self.world(it));
        let worlds = worlds.collect::<Result<Vec<_>>>()?;
        let starts = Vec::from_iter(worlds.iter().filter_map(|it| it.1.as_ref().or(self.start)));
        let (marks, starts) = (&starts[0].1, Vec::from_iter(starts.iter().map(|it| &it.0)));
        let inputs = Vec::from_iter(worlds.iter().map(|it| it.0.inputs(0)));
        let plan = &mut self.plan.clone();
        let batching = Batching::new(plan, variants.len());
        let depth = batching.depth(plan, self.deepest);
        let Some(kernels) = Kernels::new(plan, &batching, &inputs, marks, depth) else {
            return Ok(None);
        };
        let (program, layout) = (plan.program.clone(), batching.layout.clone());
        let engine: Box<dyn Worlds> = match self.on_gpu {
            #[cfg(feature = "gpu")]
            true if !kernels.round() => {
                let device = super::gpus::devices(&self.builder.wishes)?.swap_remove(0);
                let gpu = crate::engine::gpu::for_batch(device, plan, layout, depth)?;
                Box::new(batch::Batch::new(batching, gpu, kernels, &starts)?)
            }
            true => return Ok(None),
            false => {
                let reach = batching.reach(plan.reach(depth));
                crate::grid::ensure_memory(Cpu::bytes_needed(&layout, reach), "a batch of worlds")?;
                let cpu = Cpu::new(program, layout, reach, on_one_thread().cpu())?;
                Box::new(batch::Batch::new(batching, cpu, kernels, &starts)?)
            }
        };
        Ok(Some((engine, worlds.into_iter().map(|it| it.0).collect())))
    }
}

impl Batcher {
    /// Some worlds at generation 0, unless the rule turns out to have no kernels for a batch.
    pub fn start<'a>(
        &'a mut self,
        variants: &[Variant],
        pool: &'a ThreadPool,
    ) -> Result<Option<Batch<'a>>> {
        let maker = Maker {
            builder: &self.builder,
            setup: &self.setup,
            plan: &self.plan,
            start: self.start.as_ref(),
            on_gpu: self.on_gpu,
            deepest: self.deepest,
        };
        let layout = &self.plan.layout;
        let words = (layout.planes() * layout.rows() * layout.row_words()).max(1);
        let fitting = variants
            .len()
            .div_ceil((GROUP_WORDS / words).max(GROUP_WORLDS));
        let count = match self.on_gpu {
            true => 1,
            false => fitting.next_multiple_of(pool.current_num_threads()),
        };
        let groups = variants.par_chunks(variants.len().div_ceil(count));
        let groups: Option<Vec<_>> =
            pool.install(|| groups.map(|it| maker.group(it)).collect::<Result<_>>())?;
        Ok(groups.map(|groups| {
            let (groups, setups): (_, Vec<_>) = groups.into_iter().unzip();
            Batch {
                setups: setups.into_iter().flatten().collect(),
                generation: 0,
                batcher: self,
                pool,
                groups,
            }
        }))
    }
}

impl Batch<'_> {
    /// Runs this many generations, and waits for them. The generation must stay below 2^32.
    pub fn step(&mut self, generations: u64) -> Result<()> {
        let (groups, first) = (self.groups.par_iter_mut(), self.generation);
        self.generation += generations;
        (self.pool)
            .install(|| groups.try_for_each(|it| it.step(first, generations).and(it.finish())))
    }

    /// Shows each world in turn as a simulation, to be measured and read.
    pub fn visit(
        &mut self,
        mut look: impl FnMut(usize, &mut Simulation) -> Result<()>,
    ) -> Result<()> {
        let Batcher { plan, stage, .. } = &mut *self.batcher;
        let whole = Rect::whole(plan.layout.domain.size);
        let groups = self.groups.iter_mut().map(|it| it.read());
        let worlds = groups.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        for (index, (mut sheets, setup)) in worlds.zip(&self.setups).enumerate() {
            for field in 0..plan.program.fields.len() {
                stage
                    .chosen
                    .engine
                    .write(field, &sheets.read_patch(&plan.layout, field, whole)?)?;
            }
            (stage.setup.seed, stage.generation) = (setup.seed, self.generation);
            stage.setup.params.clone_from(&setup.params);
            look(index, stage)?;
        }
        Ok(())
    }
}
