//! Gathers a caller's choices, and makes a simulation of them.

use std::fmt;
use std::sync::Arc;

use super::check::{Comparison, compare};
use super::choice::{self, Wishes, choose};
use super::snapshot::Resumed;
use super::start::{Source, Supplied, supply};
use super::{EngineKind, Setup, Simulation, map, plane, timed};
use crate::engine::Engine;
use crate::{Boundary, Grid, Model, Result, Scalar, Size, Value};

/// The choices for a [`Simulation`]. Mistakes in any of them are reported by [`Self::build`].
///
/// ```
/// # use cellmill::{EngineKind, Model, Simulation};
/// let forest = Simulation::builder(&Model::builtin("forest-fire")?).size([64, 64]).set("growth", 0.02).seed(3);
/// let mut fast = forest.clone().engine(EngineKind::Cpu).build()?;
/// let mut plain = forest.engine(EngineKind::Reference).build()?;
/// fast.step(5).and(plain.step(5))?;
/// assert_eq!(fast.state_hash()?, plain.state_hash()?);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    pub(super) model: Model,
    pub(super) size: Option<Size>,
    pub(super) boundary: Option<Boundary>,
    pub(super) seed: Option<u64>,
    pub(super) wishes: Wishes,
    pub(super) params: Vec<(String, Value)>,
    pub(super) starts: Vec<(Option<String>, Source)>,
    pub(super) maps: map::Wishes,
    #[cfg(feature = "formats")]
    pub(super) events: Vec<std::path::PathBuf>,
    pub(super) resumed: Option<Resumed>,
    progress: Arc<dyn Fn(f64) + Send + Sync>,
}

impl Builder {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            size: None,
            boundary: None,
            seed: None,
            resumed: None,
            wishes: Wishes::default(),
            maps: map::Wishes::default(),
            params: Vec::new(),
            starts: Vec::new(),
            #[cfg(feature = "formats")]
            events: Vec::new(),
            progress: Arc::new(|_| ()),
        }
    }

    /// The sides of the grid, width first. The default is the start's size, or else the model's.
    pub fn size(mut self, size: impl Into<Size>) -> Self {
        self.size = Some(size.into());
        self
    }

    /// What lies beyond the edges. The default is the model's; but a pattern that would run on the
    /// endless plane runs on a torus if it is given a size.
    pub fn boundary(mut self, boundary: Boundary) -> Self {
        self.boundary = Some(boundary);
        self
    }

    /// The seed of every random draw. The default is 0, so a run repeats.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// What steps the cells. The default is [`EngineKind::Auto`].
    pub fn engine(mut self, engine: EngineKind) -> Self {
        self.wishes.engine = engine;
        self
    }

    /// Uses the GPU whose name contains this text.
    pub fn adapter(self, text: impl Into<String>) -> Self {
        self.adapters([text])
    }

    /// Cuts the world into equal parts, one on a GPU for each of these texts. A text that comes again takes
    /// the next GPU whose name contains it, or if there is none, another device on the same. The text `all`
    /// takes every GPU of the best kind that there is.
    pub fn adapters<S: Into<String>>(mut self, texts: impl IntoIterator<Item = S>) -> Self {
        self.wishes.adapters = texts.into_iter().map(Into::into).collect();
        self
    }

    /// The number of threads for the `cpu` and `events` engines. The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.wishes.threads = Some(threads);
        self
    }

    /// Whether kernels may be chosen by a short trial, whose result is kept in the user's cache
    /// folder. It is on by default, and never changes the cells of an exact model.
    pub fn tuning(mut self, tuning: bool) -> Self {
        self.wishes.tuning = tuning;
        self
    }

    /// Keeps to wgpu's default limits, which every GPU has, even if this one offers more.
    pub fn default_limits(mut self, default_limits: bool) -> Self {
        self.wishes.default_limits = default_limits;
        self
    }

    /// About how long the run will be. It helps `auto` to weigh set-up against speed, and decides
    /// how much room a pattern gets when it has edges but no size.
    pub fn expected_generations(mut self, generations: u64) -> Self {
        self.wishes.generations = Some(generations);
        self
    }

    /// Sets a parameter, in time for the model's `init` to see it.
    pub fn set(mut self, param: impl Into<String>, value: impl Into<Value>) -> Self {
        self.params.push((param.into(), value.into()));
        self
    }

    /// Starts a field with these values, centered if they are fewer than the grid's. The model's
    /// `init` reads the field and leaves it alone. If the model has levels, they do the same, and
    /// the values are stretched to cover the grid.
    pub fn start<T: Scalar>(mut self, field: impl Into<String>, values: Grid<T>) -> Self {
        let source = Source::Values(Arc::new(values));
        self.starts.push((Some(field.into()), source));
        self
    }

    /// As [`Self::start`], from an image, an array, a raster or a pattern. `None` is the first field.
    #[cfg(feature = "formats")]
    pub fn start_file(mut self, field: Option<&str>, path: impl Into<std::path::PathBuf>) -> Self {
        let source = Source::File(path.into());
        self.starts.push((field.map(str::to_owned), source));
        self
    }

    /// Has [`Self::build`] call this from time to time while a model's levels run, with the share of
    /// their work that is done, up to 1. It is never called for a model without levels.
    pub fn on_progress(mut self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    /// Runs the model's levels, makes the engine, and runs `init`.
    pub fn build(&self) -> Result<Simulation> {
        #[cfg(feature = "mpi")]
        if let Some(ranks) = &self.wishes.ranks {
            return self.build_on(ranks);
        }
        self.assemble()
    }

    pub(super) fn assemble(&self) -> Result<Simulation> {
        if let Some(resumed) = &self.resumed {
            return self.build_from(resumed);
        }
        let mut notes = Vec::new();
        let (mut setup, supplied) = self.run_levels(&mut notes)?;
        let margin = self.margin(&setup);
        let chosen = match self.model.is_timed() {
            true => {
                let fill = |engine: &mut dyn Engine| supply(engine, &setup.program, &supplied);
                timed::start(&self.model, &setup, &self.wishes, Box::new(fill))?
            }
            false if setup.plane.is_some() => plane::start(&mut setup, &self.wishes, supplied)?,
            false => choice::start(&setup, &self.wishes, supplied)?,
        };
        #[cfg_attr(not(feature = "formats"), allow(unused_mut))]
        let mut sim = Simulation::new(self, setup, chosen, notes, margin);
        #[cfg(feature = "formats")]
        self.events
            .iter()
            .try_for_each(|it| sim.send_file(it, None))?;
        Ok(sim)
    }

    /// The world, and all that it starts from.
    pub(super) fn run_levels(&self, notes: &mut Vec<String>) -> Result<(Setup, Vec<Supplied>)> {
        let mut prelude = self.prelude(notes)?;
        prelude.run(&self.wishes, &*self.progress)?;
        prelude.finish()
    }

    /// Runs this many generations on both the chosen engine and the reference, and compares them.
    ///
    /// An exact model must agree bit for bit. Any other is compared one pass at a time from the
    /// reference's cells, within the rounding that a device is allowed.
    ///
    /// Levels are compared too, with each `repeat` cut short. A timed model must agree bit for bit
    /// after each instant. The reference stores every cell, so a torus stands in for a world with no
    /// edge.
    pub fn check(&self, generations: u64) -> Result<Comparison> {
        if self.model.is_timed() {
            return self.check_timed(generations);
        }
        let bounded = self.clone().boundary(self.own_boundary().bounded());
        let mut prelude = bounded.prelude(&mut Vec::new())?;
        let levels = prelude.check(&self.wishes)?;
        let (setup, supplied) = prelude.finish()?;
        let mut chosen = choose(&setup.program, setup.domain, &self.wishes)?;
        let mut whole = compare(&mut *chosen.engine, &setup, &supplied, generations)?;
        for part in levels {
            whole.compared += part.compared;
            whole.excused += part.excused;
            whole.difference = part.difference.or(whole.difference);
        }
        whole.adapter = chosen.adapter;
        Ok(whole)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("Builder");
        builder.field("model", &self.model).finish_non_exhaustive()
    }
}
