//! Runs of one model that differ only in their seeds and parameters, stepped as one grid.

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

/// The words of a batch for each thread of the `cpu` engine, so that they stay in its caches.
const WORDS_A_THREAD: usize = 1 << 19;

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
    worlds: Box<dyn Worlds>,
    setups: Vec<Setup>,
    generation: u64,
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
        let mut capacity =
            (CELLS[usize::from(is_hardware)] / size.cells()).min(MOST_WORLDS) as usize;
        if !on_gpu {
            let (layout, threads) = (
                &plan.layout,
                self.wishes
                    .threads
                    .unwrap_or_else(rayon::current_num_threads),
            );
            let words = layout.planes() * layout.rows() * layout.row_words();
            capacity = capacity.min((threads * WORDS_A_THREAD / words.max(1)).max(2));
        }
        let one = Wishes {
            engine: EngineKind::Cpu,
            threads: Some(1),
            ..Wishes::default()
        };
        let mut builder = self.clone();
        builder.wishes = one;
        let chosen = on_cpu(plan.clone(), &builder.wishes, "")?;
        Ok(Some(Batcher {
            start: (!self.model.has_levels())
                .then(|| sheets(&plan, &supplied))
                .transpose()?,
            stage: Simulation::new(&builder, setup.clone(), chosen, Vec::new(), None),
            builder: self.clone(),
            capacity,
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
    shares_start: bool,
}

impl Maker<'_> {
    /// The setup of one world, and its start if that is its own.
    fn world(&self, variant: &Variant) -> Result<(Setup, Option<Start>)> {
        if !self.shares_start {
            let builder = self.builder.varied(variant).threads(1);
            let (setup, supplied) = builder.run_levels(&mut Vec::new())?;
            return Ok((setup, Some(sheets(self.plan, &supplied)?)));
        }
        let mut setup = self.setup.clone();
        setup.reseed(variant.seed);
        (variant.params.iter()).try_for_each(|(name, value)| setup.set(name, value))?;
        setup.ensure_allowed().map(|()| (setup, None))
    }
}

impl Batcher {
    /// Some worlds at generation 0, unless the rule turns out to have no kernels for a batch.
    pub fn start(&mut self, variants: &[Variant]) -> Result<Option<Batch<'_>>> {
        let Self {
            builder,
            setup,
            plan,
            start,
            ..
        } = &*self;
        let maker = Maker {
            builder,
            setup,
            plan,
            shares_start: start.is_some(),
        };
        let worlds: Vec<_> = variants
            .par_iter()
            .map(|it| maker.world(it))
            .collect::<Result<_>>()?;
        let starts = Vec::from_iter(
            worlds
                .iter()
                .filter_map(|it| it.1.as_ref().or(self.start.as_ref())),
        );
        let (marks, starts) = (&starts[0].1, Vec::from_iter(starts.iter().map(|it| &it.0)));
        let inputs = Vec::from_iter(worlds.iter().map(|it| it.0.inputs(0)));
        let (plan, wishes) = (&mut self.plan, &self.builder.wishes);
        let batching = Batching::new(plan, variants.len());
        let depth = batching.depth(plan, self.deepest);
        let Some(kernels) = Kernels::new(plan, &batching, &inputs, marks, depth) else {
            return Ok(None);
        };
        let (program, layout) = (plan.program.clone(), batching.layout.clone());
        let engine: Box<dyn Worlds> = match self.on_gpu {
            #[cfg(feature = "gpu")]
            true if !kernels.round() => {
                let gpu = crate::engine::gpu::for_batch(
                    super::gpus::devices(wishes)?.swap_remove(0),
                    plan,
                    layout,
                    depth,
                )?;
                Box::new(batch::Batch::new(batching, gpu, kernels, &starts)?)
            }
            true => return Ok(None),
            false => {
                let reach = batching.reach(plan.reach(depth));
                crate::grid::ensure_memory(Cpu::bytes_needed(&layout, reach), "a batch of worlds")?;
                let cpu = Cpu::new(program, layout, reach, wishes.cpu())?;
                Box::new(batch::Batch::new(batching, cpu, kernels, &starts)?)
            }
        };
        Ok(Some(Batch {
            worlds: engine,
            setups: worlds.into_iter().map(|it| it.0).collect(),
            generation: 0,
            batcher: self,
        }))
    }
}

impl Batch<'_> {
    /// Runs this many generations, and waits for them. The generation must stay below 2^32.
    pub fn step(&mut self, generations: u64) -> Result<()> {
        self.worlds.step(self.generation, generations)?;
        self.generation += generations;
        self.worlds.finish()
    }

    /// Shows each world in turn as a simulation, to be measured and read.
    pub fn visit(
        &mut self,
        mut look: impl FnMut(usize, &mut Simulation) -> Result<()>,
    ) -> Result<()> {
        let Batcher { plan, stage, .. } = &mut *self.batcher;
        let whole = Rect::whole(plan.layout.domain.size);
        for (index, (mut sheets, setup)) in self
            .worlds
            .read()?
            .into_iter()
            .zip(&self.setups)
            .enumerate()
        {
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
