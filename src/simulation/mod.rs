//! The public face: one world, on whichever engine suits it.
//!
//! Everything here speaks to an engine through its trait, and moves cells in packed bands.

#[cfg(feature = "gpu")]
mod auto;
#[cfg(feature = "scenarios")]
mod backdrop;
#[cfg(feature = "scenarios")]
mod batch;
mod budget;
mod builder;
mod cdpp;
mod census;
pub(crate) mod check;
pub(crate) mod choice;
mod edit;
mod finite;
#[cfg(feature = "gpu")]
mod gpus;
#[cfg(feature = "gpu")]
mod host;
#[cfg(feature = "gpu")]
mod kernels;
mod kind;
mod levels;
mod map;
#[cfg(feature = "formats")]
mod output;
mod period;
mod picture;
mod placement;
mod plane;
mod prepare;
mod preview;
#[cfg(feature = "mpi")]
mod ranks;
mod read;
mod region;
mod scene;
mod setup;
mod snapshot;
mod space_time;
mod stable;
mod start;
mod swap;
mod timed;
mod totals;
mod trial;
mod watch;

use std::fmt;

pub use builder::Builder;
pub use check::{Comparison, Difference};
use choice::{Chosen, Wishes};
pub use edit::{Edit, Edited};
#[cfg(feature = "gpu")]
pub use host::Layer;
#[cfg(feature = "gpu")]
pub use kernels::Kernels;
pub use kind::EngineKind;
#[cfg(feature = "formats")]
pub use output::{CdppFormat, CdppLog, EventLog, Frames, MeasureLog, Output};
pub use period::Period;
pub use picture::{Axis, Picture, View};
pub use placement::{Choice, Part};
#[cfg(feature = "mpi")]
pub use ranks::Ranks;
pub use region::Region;
pub(crate) use setup::Setup;
pub use snapshot::Snapshot;
pub use space_time::SpaceTime;
pub use stable::Stop;
pub use start::Resampling;
pub use timed::Component;
use watch::Watch;
#[cfg(feature = "scenarios")]
pub(crate) use {
    backdrop::Backdrop,
    batch::{Batcher, Variant},
};

use crate::engine::{Engine, events, sparse_bytes};
use crate::error::find_name;
use crate::grid::{Patch, Zones};
use crate::program::Field;
use crate::{Adapter, Boundary, Error, Grid, Model, Pending, Result, Scalar, Size, Value};

/// A model's cells, and the engine that steps them. It can be sent to another thread.
///
/// ```
/// # use cellmill::{Grid, Model, Simulation};
/// let mut sim = Simulation::builder(&Model::builtin("life")?).size([64, 48]).build()?;
/// sim.step(10)?;
/// let alive: Grid<bool> = sim.read("alive")?;
/// let count = alive.values().iter().filter(|&&it| it).count();
/// assert_eq!(sim.measure("population")?.as_i64(), Some(count as i64));
/// # Ok::<(), cellmill::Error>(())
/// ```
pub struct Simulation {
    model: Model,
    setup: Setup,
    wishes: Wishes,
    chosen: Chosen,
    /// The last is that of `chosen`.
    choices: Vec<Choice>,
    /// Whether the choice of engines is `auto`'s.
    is_free: bool,
    /// There while `auto` may move the world.
    watch: Option<Watch>,
    /// Once the caller has asked what changed: what did so, since then, on earlier engines.
    unseen: Option<Zones>,
    generation: u64,
    /// How many times it has been changed from outside.
    revision: u64,
    search: stable::Search,
    /// What was assumed about the starts.
    notes: Vec<String>,
    /// What was first drawn or saved that is no number.
    unfinite: Option<String>,
    /// The cells around a pattern that was given room.
    margin: Option<u64>,
    /// How fast it stepped when it last had a budget.
    speed: Option<budget::Speed>,
    /// The rule that another thread is compiling.
    successor: Option<Pending<swap::Successor>>,
    #[cfg(feature = "gpu")]
    host: Option<host::Host>,
}

impl Simulation {
    /// Starts to describe a simulation of this model.
    pub fn builder(model: &Model) -> Builder {
        Builder::new(model)
    }

    fn new(
        builder: &Builder,
        setup: Setup,
        chosen: Chosen,
        notes: Vec<String>,
        margin: Option<u64>,
    ) -> Self {
        let wishes = builder.wishes.clone();
        let is_free = wishes.is_free() && !builder.model.is_timed() && setup.may_move();
        Self {
            choices: vec![Choice::new(&setup, 0, &[(chosen.kind, 0)], &chosen)],
            watch: is_free
                .then(|| Watch::new(&setup, &wishes, chosen.kind))
                .flatten(),
            is_free,
            unseen: None,
            speed: None,
            successor: None,
            #[cfg(feature = "gpu")]
            host: wishes.device.as_ref().map(host::Host::new),
            wishes,
            model: builder.model.clone(),
            setup,
            chosen,
            generation: 0,
            revision: 0,
            search: Default::default(),
            notes,
            unfinite: None,
            margin,
        }
    }

    /// Runs this many generations. A GPU may still be at work on return. In a timed world, a
    /// generation is the next time at which something is due.
    ///
    /// Nothing is read back, but for the rare samples that [`EngineKind::Auto`] takes. If a sparse
    /// world runs out of memory, it stays at the last generation that fitted.
    pub fn step(&mut self, mut generations: u64) -> Result<()> {
        if self.generation.checked_add(generations).is_none() {
            return Err(Error::Argument("the generation would pass 2^64".into()));
        }
        while generations > 0 {
            self.heed();
            generations -= self.step_watched(generations)?;
        }
        Ok(())
    }

    /// Runs generations on the engines that hold the cells now.
    fn advance(&mut self, generations: u64) -> Result<()> {
        if generations == 0 {
            return Ok(());
        }
        let engine = &mut self.chosen.engine;
        let stepped = engine.step(self.setup.inputs(self.generation), generations);
        let Err(error) = stepped else {
            self.generation += generations;
            return Ok(());
        };
        self.generation = engine.stopped_at().unwrap_or(self.generation);
        Err(error)
    }

    /// Fails if a sparse world could outgrow its budget by taking these cells.
    fn ensure_room<'a>(&self, patches: impl IntoIterator<Item = &'a Patch>) -> Result<()> {
        let bytes = |patch: &Patch| patch.rect.cells() * patch.bits() as u64 / 8;
        let budget = self
            .wishes
            .memory_budget
            .filter(|_| self.engine() == EngineKind::Events);
        let more: u64 = patches.into_iter().map(bytes).sum();
        events::budget::within(budget, sparse_bytes(&*self.chosen.engine) + more)
    }

    /// Fails within `record`, where `what` cannot be done.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    fn ensure_not_recording(&self, what: &str) -> Result<()> {
        #[cfg(feature = "gpu")]
        if self.is_recording() {
            return Err(Error::Argument(format!("{what} must be outside `record`")));
        }
        Ok(())
    }

    /// To be called when cells or parameters are changed from outside.
    fn stir(&mut self) {
        self.revision += 1;
        self.search.forget();
        (self.speed.iter_mut()).for_each(|speed| speed.holds_at = None);
        self.watch.iter_mut().for_each(Watch::stir);
    }

    /// Waits until all steps are done. Reading and measuring wait by themselves; timing needs this.
    pub fn finish(&mut self) -> Result<()> {
        self.chosen.engine.finish()
    }

    /// The number of generations run.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The seed of its draws.
    pub fn seed(&self) -> u64 {
        self.setup.seed
    }

    /// A number that is different after each change from outside.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Sets a parameter for the steps to come. Nothing is compiled again.
    ///
    /// A value outside its range, or one that breaks a `require` of the model, changes nothing.
    pub fn set(&mut self, param: &str, value: impl Into<Value>) -> Result<()> {
        let index = self.setup.param(param)?;
        let word = self.setup.program.params[index].word(&value.into())?;
        let before = std::mem::replace(&mut self.setup.params[index], word);
        let allowed = self.setup.ensure_allowed();
        allowed.inspect_err(|_| self.setup.params[index] = before)?;
        self.stir();
        Ok(())
    }

    /// The value that a parameter has now.
    pub fn param(&self, name: &str) -> Result<Value> {
        let index = self.setup.param(name)?;
        Ok(Value::new(
            &self.setup.program.params[index].ty,
            self.setup.params[index],
        ))
    }

    /// Replaces a field's values in the box whose top left cell is at `origin`.
    ///
    /// If the box overhangs the grid, or a value does not fit the field, nothing changes.
    pub fn write<T: Scalar>(
        &mut self,
        field: &str,
        origin: impl AsRef<[i64]>,
        values: &Grid<T>,
    ) -> Result<()> {
        let index = self.setup.field(field)?;
        let rect = self.rect_at(origin.as_ref(), values.size())?;
        let declared = &self.setup.program.fields[index];
        let bands = start::pack(values, declared, rect)?.drain();
        let mut bands = bands.collect::<Result<Vec<_>>>()?;
        for band in &mut bands {
            self.setup.blank(&mut *self.chosen.engine, band, declared)?;
        }
        self.ensure_room(&bands)?;
        self.stir();
        let engine = &mut self.chosen.engine;
        bands.iter().try_for_each(|band| engine.write(index, band))
    }

    /// The model that is running.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The sides of the grid. In a world with no edge they are those of [`Self::region`], and change.
    pub fn size(&self) -> Size {
        self.region().size()
    }

    /// What lies beyond its edges.
    pub fn boundary(&self) -> Boundary {
        (self.setup.plane).map_or(self.setup.domain.boundary, |plane| plane.boundary)
    }

    /// The engine that steps the cells now, which is never [`EngineKind::Auto`]. For a world in
    /// [parts](Self::parts), it is that of the busy ones.
    pub fn engine(&self) -> EngineKind {
        let has_left = self
            .chosen
            .engine
            .as_timed()
            .is_some_and(|it| it.is_on_host());
        match self.chosen.kind {
            EngineKind::Gpu if has_left => EngineKind::Cpu,
            kind => kind,
        }
    }

    /// The GPU, if one is in use.
    pub fn adapter(&self) -> Option<&Adapter> {
        self.chosen
            .adapter
            .as_ref()
            .filter(|_| self.engine() == self.chosen.kind)
    }

    /// Why this engine was chosen, in words for a person.
    pub fn engine_reason(&self) -> &str {
        &self.chosen.reason
    }

    /// What may surprise a person about this run, a clause each: how a start file was understood,
    /// and that a pattern has had time to reach the edge. Stepping may add to the end of the list.
    pub fn notes(&self) -> Vec<String> {
        let speed = (self.setup.golly.as_ref()).map_or(1, |golly| golly.rule.range.into());
        let outrun = self
            .margin
            .filter(|&margin| self.generation.saturating_mul(speed) > margin);
        let outrun = outrun.map(|margin| {
            format!(
                "the run is longer than the pattern's margin of {margin} cells, so whatever \
                 went that far has met the edge ({}); a larger size gives more room",
                self.boundary()
            )
        });
        let warnings = self.chosen.engine.as_timed().map(|timed| timed.notes());
        let later = outrun.into_iter().chain(warnings.unwrap_or_default());
        let later = later.chain(self.unfinite.clone());
        self.notes.iter().cloned().chain(later).collect()
    }

    /// How the engine runs the rule, in words for a person.
    pub fn describe_plan(&self) -> String {
        self.chosen.engine.describe()
    }

    /// The bytes that hold the cells where they are stepped, both buffers counted.
    pub fn state_bytes(&self) -> u64 {
        self.chosen.engine.state_bytes()
    }
}

impl Setup {
    /// Whether every engine can hold its world, whole or in parts.
    fn may_move(&self) -> bool {
        self.plane.is_none() && self.domain.boundary.seams().is_none()
    }

    fn measure(&self, name: &str) -> Result<usize> {
        find_name(
            "measure",
            name,
            self.program.measures.iter().map(|it| &it.name[..]),
        )
    }

    /// The hidden field that is true at cells outside the world, if there are any.
    fn mask(&self) -> Option<usize> {
        self.map.as_ref()?.mask
    }

    /// Gives a field's default to the cells of a patch that are outside the world on `engine`.
    fn blank(&self, engine: &mut dyn Engine, patch: &mut Patch, field: &Field) -> Result<()> {
        if let Some(mask) = self.mask() {
            start::stamp(patch, &engine.read(mask, patch.rect)?, field);
        }
        Ok(())
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("model", &self.model.name())
            .field("size", &self.size().sides())
            .field("engine", &self.engine())
            .field("generation", &self.generation)
            .finish_non_exhaustive()
    }
}
