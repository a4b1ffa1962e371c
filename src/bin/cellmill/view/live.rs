//! A simulation with all that the user has chosen about it, and the frame that keeps them in step.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use cellmill::scenario::Session;
use cellmill::{Edit, EngineKind, Error, Model, Output, Simulation};
use eframe::egui::Context;

use super::brush::Brush;
use super::camera::Camera;
use super::inspector::Inspector;
use super::job::Job;
use super::look::Look;
use super::pace::Pace;
use super::params::Params;
use super::plots::Plots;
use super::quad::Gpu;
use super::screen::{Screen, Subject};
use super::scrubber::Scrubber;
use super::sheet::Sheet;

/// How often to ask whether a new rule has compiled.
const POLL: Duration = Duration::from_millis(40);

/// The most cells in a grid that can be cleared in some seconds.
const MOST_CLEARED: u64 = 1 << 28;

/// Work that may take many frames, and needs the simulation to itself.
pub enum Errand {
    Save(Box<Output>),
    Clear,
    /// One generation of a model that is too heavy for a frame.
    Step,
    Seek(u64),
}

/// What came of a frame, for the user to be told.
pub enum News {
    Reloaded(Result<(), String>),
    Saved(Result<(), String>),
    Failed(String),
}

/// The simulation, back from an errand, with how that went and the seconds that it took.
type Return = (Session, Errand, cellmill::Result<()>, f64);

pub struct Live {
    /// Absent while an errand has it.
    session: Option<Session>,
    away: Option<Job<Return>>,
    pub errands: Vec<Errand>,
    /// The model's file, if it has been saved since the last swap began.
    pub saved_file: Option<PathBuf>,
    is_swapping: bool,
    /// Whether the cells, or what they look like, have changed since they were drawn.
    has_changed: bool,
    /// Whether the cells are no longer the start that the model made.
    pub is_touched: bool,
    pub model: Model,
    pub generation: u64,
    pub seed: u64,
    pub engine: EngineKind,
    pub notes: Vec<String>,
    /// When its floats were last looked at.
    checked: Option<Instant>,
    pub sheet: Sheet,
    pub camera: Camera,
    pub look: Look,
    pub pace: Pace,
    pub brush: Brush,
    pub params: Params,
    pub plots: Plots,
    pub inspector: Inspector,
    pub screen: Screen,
    pub scrubber: Scrubber,
}

impl Live {
    pub fn new(session: Session, gpu: &Gpu, is_paused: bool) -> Self {
        let sim = session.simulation();
        let model = sim.model().clone();
        let sheet = Sheet::new(sim.size(), model.is_hexagonal());
        let (camera, look) = (Camera::default(), Look::default());
        let mut live = Self {
            session: None,
            seed: sim.seed(),
            scrubber: Scrubber::default(),
            away: None,
            errands: Vec::new(),
            saved_file: None,
            is_swapping: false,
            has_changed: true,
            is_touched: false,
            generation: 0,
            engine: sim.engine(),
            notes: Vec::new(),
            checked: None,
            pace: Pace::new(model.steps(), is_paused),
            brush: Brush::new(&model),
            params: Params::new(sim),
            plots: Plots::default(),
            inspector: Inspector::default(),
            screen: Screen::new(gpu, Subject::new(gpu, sheet, &camera, &look)),
            model,
            sheet,
            camera,
            look,
        };
        live.start_over(session);
        live
    }

    /// Takes a new start, and keeps the view, the brush, the speed and the parameters.
    pub fn start_over(&mut self, session: Session) {
        let sim = session.simulation();
        (self.seed, self.scrubber) = (sim.seed(), Scrubber::default());
        (self.away, self.is_swapping, self.is_touched) = (None, false, false);
        (self.generation, self.plots) = (sim.generation(), Plots::default());
        self.screen.forget();
        // If they were changed during the build, another is about to begin.
        if !self.params.differ_from_start {
            self.params = Params::new(sim);
        }
        self.suit(sim);
        self.session = Some(session);
    }

    /// Follows a change of model.
    fn suit(&mut self, sim: &Simulation) {
        self.model = sim.model().clone();
        let sheet = Sheet::new(sim.size(), self.model.is_hexagonal());
        if (sheet.size, sheet.lattice) != (self.sheet.size, self.sheet.lattice) {
            (self.sheet, self.camera) = (sheet, Camera::default());
        }
        self.look.suit(&self.model);
        self.brush.suit(&self.model);
        self.plots.suit(&self.model);
        self.inspector.suit(&self.model);
        self.pace.forget();
        self.has_changed = true;
    }

    /// Whether another thread is at work on the simulation.
    pub fn is_shared(&self) -> bool {
        self.away.is_some() || self.is_swapping
    }

    /// Does a frame's work. While it `is_held`, no generation runs.
    pub fn advance(&mut self, context: &Context, gpu: &Gpu, is_held: bool) -> Vec<News> {
        let mut news = Vec::from_iter(self.welcome_back());
        let Some(mut session) = self.session.take() else {
            return news;
        };
        let worked = self.change(&mut session, context, is_held);
        let sim = session.simulation_mut();
        news.extend(self.swap(sim, context));
        let shown = self.show(sim, context, gpu);
        if let Err(error) = worked.and(shown) {
            self.pace.stop();
            news.push(News::Failed(error.to_string()));
        }
        (self.generation, self.engine, self.notes) = (sim.generation(), sim.engine(), sim.notes());
        self.is_touched |= self.generation > 0;
        self.params.follow(sim);
        let bound_for = self.errands.iter().rev().find_map(|errand| match errand {
            Errand::Seek(tick) => Some(*tick),
            _ => None,
        });
        self.scrubber.follow(&session, bound_for);
        if self.errands.is_empty() || self.brush.is_wet() {
            self.session = Some(session);
        } else {
            let errand = self.errands.remove(0);
            self.away = Some(Job::spawn(context, move || errand.run(session)));
        }
        news
    }

    fn welcome_back(&mut self) -> Option<News> {
        let returned = self.away.as_ref()?.take()?;
        self.away = None;
        let (session, errand, result, seconds) = match returned {
            Ok(returned) => returned,
            Err(why) => return Some(News::Failed(why)),
        };
        self.session = Some(session);
        let result = result.map_err(|error| error.to_string());
        match errand {
            Errand::Save(_) => return Some(News::Saved(result)),
            Errand::Clear => self.is_touched = true,
            Errand::Step => self.pace.record(1, seconds),
            Errand::Seek(_) => self.pace.rest(),
        }
        self.has_changed = true;
        let why = result.err()?;
        self.pace.stop();
        Some(News::Failed(why))
    }

    fn swap(&mut self, sim: &mut Simulation, context: &Context) -> Option<News> {
        if let Some(path) = self.saved_file.take_if(|_| !self.is_swapping) {
            sim.swap_later(move || Model::open(path));
            self.is_swapping = true;
        }
        if !self.is_swapping {
            return None;
        }
        context.request_repaint_after(POLL);
        let swapped = sim.poll_swap()?;
        self.is_swapping = false;
        Some(News::Reloaded(match swapped {
            Ok(()) => {
                self.params = Params::new(sim);
                self.suit(sim);
                Ok(())
            }
            Err(Error::Argument(why)) => Err(format!(
                "{why}\n  a restart (R) gives the new rule a grid of its own"
            )),
            Err(error) => Err(error.to_string()),
        }))
    }

    /// Sets parameters, paints, and seeks or steps, in that order.
    fn change(
        &mut self,
        session: &mut Session,
        context: &Context,
        is_held: bool,
    ) -> cellmill::Result<()> {
        self.has_changed |= self.params.apply(session)?;
        if self.brush.is_wet() {
            (self.has_changed, self.is_touched) = (true, true);
            self.brush.apply(session)?;
        }
        if let Some(tick) = self.scrubber.wanted.take() {
            self.pace.stop();
            self.errands.push(Errand::Seek(tick));
        }
        if is_held {
            self.pace.rest();
        }
        if is_held || self.brush.is_wet() || !self.errands.is_empty() {
            return Ok(());
        }
        let due = self.pace.due(context.time(), session.now());
        if let Some(seconds) = self.pace.wait() {
            context.request_repaint_after_secs(seconds as f32);
        }
        if due == 0 {
            return Ok(());
        }
        // A GPU that steps cannot draw, so there another thread would gain nothing.
        if self.pace.is_slow() && self.engine != EngineKind::Gpu {
            self.errands.push(Errand::Step);
            return Ok(());
        }
        // The last frame's drawing is no part of what a generation costs.
        session.simulation_mut().finish()?;
        let started = Instant::now();
        if self.screen.is_diagram() {
            for _ in 0..due {
                self.screen.draw(session.simulation_mut())?;
                session.advance(1)?;
            }
        } else {
            session.advance(due)?;
        }
        let sim = session.simulation_mut();
        self.has_changed = true;
        sim.finish()?;
        self.pace.record(due, started.elapsed().as_secs_f64());
        self.check_finite(sim)
    }

    /// Now and then, so that a rule that has blown up stops with a message.
    fn check_finite(&mut self, sim: &mut Simulation) -> cellmill::Result<()> {
        if self.checked.is_some_and(|at| at.elapsed().as_secs() < 1) {
            return Ok(());
        }
        self.checked = Some(Instant::now());
        sim.check_finite()
    }

    /// Draws, measures and inspects, but only what may have changed, so a still world costs nothing.
    fn show(&mut self, sim: &mut Simulation, context: &Context, gpu: &Gpu) -> cellmill::Result<()> {
        let has_changed = std::mem::take(&mut self.has_changed);
        let subject = Subject::new(gpu, self.sheet, &self.camera, &self.look);
        if self.screen.turn_to(subject) || has_changed {
            self.screen.draw(sim)?;
        }
        let is_measuring = self.plots.update(sim, has_changed)?;
        let is_reading = self.inspector.update(sim, &self.sheet, has_changed)?;
        if has_changed || is_measuring || is_reading {
            context.request_repaint();
        }
        Ok(())
    }
}

impl Errand {
    fn run(self, mut session: Session) -> Return {
        let (started, sim) = (Instant::now(), session.simulation_mut());
        let result = match &self {
            Self::Save(output) => sim.save(Output::clone(output)),
            Self::Step => session
                .advance(1)
                .and_then(|()| session.simulation_mut().check_finite()),
            Self::Seek(tick) => session.seek(*tick),
            Self::Clear if sim.size().cells() > MOST_CLEARED => Err(Error::TooLarge(format!(
                "a {} grid is too large to clear, which takes a visit to each cell",
                sim.size()
            ))),
            Self::Clear => {
                let all = Edit::rect(vec![0; sim.size().sides().len()], sim.size());
                let fields = sim.model().fields().into_iter();
                let edit = fields.fold(all, |edit, field| edit.set(field.name, field.default));
                session.decide(edit)
            }
        };
        (session, self, result, started.elapsed().as_secs_f64())
    }
}
