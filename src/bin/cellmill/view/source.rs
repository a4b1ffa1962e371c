//! Where a world comes from: its options, its model's file, and the build that makes its start.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use cellmill::scenario::{Scenario, Session};
use cellmill::{Error, Model, Simulation, wgpu};
use eframe::egui::Context;

use super::job::Job;
use super::look::Look;
use super::quad::Gpu;
use super::sheet::Sheet;
use crate::models::{is_scenario, scenario};
use crate::options::World;

/// The time from one look at a model's file to the next.
const GLANCE: Duration = Duration::from_millis(120);

pub struct Source {
    pub options: World,
    /// What the options named when it was last read, or the mistake in its file.
    pub model: Result<Model, String>,
    pub scenario: Option<Scenario>,
    /// The `.ca` file, if it is one.
    pub file: Option<PathBuf>,
    /// Set when the file has been saved. The thread that watches it ends when this is dropped.
    saved: Arc<AtomicBool>,
}

impl Source {
    /// Fails if there is no such model. A mistake in a file is no failure, since it can be mended.
    pub fn open(options: World, is_played: bool) -> cellmill::Result<Self> {
        if is_played || is_scenario(&options.model) {
            let scenario = scenario(&options.model)?;
            return Ok(Self {
                options,
                model: Ok(scenario.model().clone()),
                scenario: Some(scenario),
                file: None,
                saved: Arc::default(),
            });
        }
        let path = PathBuf::from(&options.model);
        let is_file = path.is_file() && Model::builtin(&options.model.to_lowercase()).is_err();
        let model = match options.load() {
            Err(Error::Model {
                message: mistake, ..
            }) if is_file => Err(mistake),
            loaded => Ok(loaded?),
        };
        let is_text = is_file && !model.as_ref().is_ok_and(Model::has_pattern);
        Ok(Self {
            scenario: None,
            options,
            model,
            file: is_text.then_some(path),
            saved: Arc::default(),
        })
    }

    pub fn name(&self) -> &str {
        let stem = self.file.as_ref().and_then(|it| it.file_stem()?.to_str());
        (self.model.as_ref()).map_or(stem.unwrap_or_default(), Model::name)
    }

    /// Starts to watch the file, if there is one.
    pub fn watch(&self, context: &Context) {
        if let Some(path) = self.file.clone() {
            let (saved, context) = (Arc::downgrade(&self.saved), context.clone());
            let known = match &self.model {
                Ok(model) => Some(model.source().into()),
                Err(_) => std::fs::read(&path).ok(),
            };
            std::thread::spawn(move || watch(&path, known, &saved, &context));
        }
    }

    /// Whether the file has changed since this was last asked.
    pub fn was_saved(&self) -> bool {
        self.saved.swap(false, Relaxed)
    }

    pub fn read_again(&mut self) {
        if self.file.is_some() {
            self.model = self.options.load().map_err(|error| error.to_string());
        } else if self.scenario.is_some() {
            let read = scenario(&self.options.model).map_err(|error| error.to_string());
            self.model = read.map(|it| self.scenario.insert(it).model().clone());
        }
    }
}

/// Compares what is under the name, so it does not matter how an editor saves. A change counts once
/// it has lasted for two looks, which passes over a file that is half written or briefly gone.
fn watch(path: &Path, mut known: Option<Vec<u8>>, saved: &Weak<AtomicBool>, context: &Context) {
    let mut last = known.clone();
    while let Some(saved) = saved.upgrade() {
        let now = std::fs::read(path).ok();
        if now == last && now != known {
            known.clone_from(&now);
            saved.store(true, Relaxed);
            context.request_repaint();
        }
        last = now;
        std::thread::sleep(GLANCE);
    }
}

/// A simulation in the making. Dropping it stops any levels that are still to run.
pub struct Build {
    job: Job<cellmill::Result<Session>>,
    /// The bits of an `f32`.
    share: Arc<AtomicU32>,
    pub started: Instant,
}

impl Build {
    /// `recording` is the bytes that its recording may take.
    pub fn start(
        source: &Source,
        model: &Model,
        recording: u64,
        gpu: &Gpu,
        context: &Context,
    ) -> Self {
        let scenario = source.scenario.clone();
        let builder = match &scenario {
            Some(scenario) => source.options.apply(scenario.builder()),
            None => source.options.bounded_builder(model),
        };
        let builder = builder.device(&gpu.device, &gpu.queue);
        let texture = gpu.texture([1, 1]);
        let share = Arc::new(AtomicU32::new(0));
        let report = Arc::downgrade(&share);
        let builder = builder.on_progress(move |done| match report.upgrade() {
            Some(share) => share.store((done as f32).to_bits(), Relaxed),
            // Nobody waits any more. This leaves the build as a panic would, but in silence.
            None => std::panic::resume_unwind(Box::new(())),
        });
        let build = move || {
            let sim = warm_up(builder.build()?, &texture)?;
            let session = match scenario {
                Some(scenario) => scenario.session(sim)?,
                None => Session::builder(sim),
            };
            session.memory_budget(recording).start()
        };
        Self {
            job: Job::spawn(context, build),
            share,
            started: Instant::now(),
        }
    }

    /// How much of the work of the model's levels is done, if they have begun.
    pub fn share(&self) -> Option<f32> {
        Some(f32::from_bits(self.share.load(Relaxed))).filter(|&share| share > 0.0)
    }

    pub fn take(&self) -> Option<Result<Session, String>> {
        let built = self.job.take()?;
        Some(built.and_then(|built| built.map_err(|error| error.to_string())))
    }
}

/// Draws and measures once, so that the first frame does not wait for those kernels to compile.
fn warm_up(mut sim: Simulation, texture: &wgpu::Texture) -> cellmill::Result<Simulation> {
    let sheet = Sheet::new(sim.size(), sim.model().is_hexagonal());
    sim.draw(&Look::default().layer(&sheet), texture)?;
    for measure in sim.model().measures() {
        sim.measure(&measure.name)?;
    }
    sim.finish()?;
    Ok(sim)
}
