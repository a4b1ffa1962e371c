//! Scenarios: TOML files of a model, its maps and parameters, agents, and a plan.
//!
//! What says which world to make is read at once. The agents and the plan are read against that world
//! when it has been built, since a point can be on land only then.

mod actions;
mod agents;
mod node;
mod world;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use self::node::{Document, Node, Span};
use super::{Session, SessionBuilder};
use crate::error::find_name;
use crate::{Builder, Error, Model, Result, Simulation, Value};

/// The name and text of each file in `scenarios/`, from the build script.
const CATALOGUE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scenarios.rs"));

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 4 << 20;

/// The length of one that says nothing of it, if its model does not either.
const USUAL_TICKS: u64 = 100;

const KEYS: &[&str] = &[
    "version", "title", "model", "size", "boundary", "seed", "resume", "tick", "until", "params",
    "maps", "codes", "burn", "resample", "agent", "action", "stream",
];

/// A scenario that has been read, ready for any number of [`Session`]s. Cloning one is cheap.
///
/// ```
/// let scenario = cellmill::scenario::Scenario::builtin("fire-contained")?;
/// let mut session = scenario.start()?;
/// session.seek(scenario.end(&session))?;
/// assert_eq!(session.simulation_mut().measure("on_fire")?.as_i64(), Some(0));
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
pub struct Scenario {
    path: Arc<PathBuf>,
    name: Arc<str>,
    title: Arc<str>,
    source: Arc<str>,
    model: Model,
    builder: Builder,
    tick: Option<Duration>,
    until: Span,
}

/// Turns times into ticks.
#[derive(Clone, Copy)]
struct Scale {
    tick: Option<Duration>,
    is_timed: bool,
}

impl Scale {
    /// A time in ticks. A bare number counts in units of this many.
    fn ticks(self, node: Node, unit: f64) -> Result<f64> {
        match (node.span()?, self.tick) {
            (Span::Number(number @ 0.0..), _) => Ok(number * unit),
            (Span::Number(_), _) => Err(node.error(format!("`{}` cannot be below 0", node.key))),
            (Span::Time(time), Some(tick)) if self.is_timed && time.as_nanos() % tick.as_nanos() != 0 => {
                Err(node.error(format!("{time:?} is not a whole number of ticks of {tick:?}; give a shorter `tick`")))
            }
            (Span::Time(time), Some(tick)) => Ok(time.div_duration_f64(tick)),
            (Span::Time(_), None) => Err(node.error(
                "a time with a unit needs the length of a generation, as in `tick = \"10s\"`; a bare \
                 number counts generations",
            )),
        }
    }
}

impl Scenario {
    /// The names of the scenarios that come with the library, in order.
    pub fn catalogue() -> impl Iterator<Item = &'static str> {
        CATALOGUE.iter().map(|(name, _)| *name)
    }

    /// One of those.
    pub fn builtin(name: &str) -> Result<Self> {
        let (name, source) = CATALOGUE[find_name("scenario", name, Self::catalogue())?];
        Self::read(format!("{name}.toml").into(), source)
    }

    /// Reads a file. The files that it names are found from its folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::ensure_small(path, crate::formats::length(path)?)?;
        Self::read(path.into(), &crate::formats::read_text(path, 1)?)
    }

    /// Reads the text of one. The files that it names are found from the current folder.
    pub fn from_source(source: &str) -> Result<Self> {
        Self::ensure_small("scenario".as_ref(), source.len() as u64)?;
        Self::read("scenario".into(), source)
    }

    fn ensure_small(path: &Path, bytes: u64) -> Result<()> {
        match bytes <= MAX_BYTES {
            true => Ok(()),
            false => Err(Error::file(
                path,
                format!("a scenario has at most {} MiB", MAX_BYTES >> 20),
            )),
        }
    }

    fn read(path: PathBuf, source: &str) -> Result<Self> {
        let document = Document::parse(&path, source)?;
        if let Some(node) = document.root_entry("version")
            && node.whole::<u32>()? > VERSION
        {
            return Err(node.error(format!(
                "this cellmill reads scenarios up to version {VERSION}; use a newer one"
            )));
        }
        let root = document.root(KEYS)?;
        let tick = root.read("tick", |node| match node.span()? {
            Span::Time(tick) if !tick.is_zero() => Ok(tick),
            _ => Err(node.error("`tick` is a time above 0 with a unit, as in \"10s\"")),
        })?;
        let (model, builder) = world::read(&root, path.parent().unwrap_or(&path), tick)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let usual = Span::Number(model.steps().unwrap_or(USUAL_TICKS) as f64);
        Ok(Self {
            title: root.read("title", Node::name)?.unwrap_or(&name).into(),
            name: name.into(),
            source: source.into(),
            tick: tick.or(model.is_timed().then_some(Duration::from_secs(1))),
            until: root.read("until", Node::span)?.unwrap_or(usual),
            path: path.clone().into(),
            model,
            builder,
        })
    }

    /// Its name in the catalogue, or the stem of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it calls itself, or else its name.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Its text.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The choices for its world, to which an engine, another seed or other parameters can be added.
    pub fn builder(&self) -> Builder {
        self.builder.clone()
    }

    /// Puts its agents and its plan on a world that its [builder](Self::builder) has made.
    pub fn session(&self, mut sim: Simulation) -> Result<SessionBuilder> {
        let document = Document::parse(&self.path, &self.source)?;
        let root = document.root(KEYS)?;
        let own = world::has_tick(sim.model())
            .then(|| sim.param("tick"))
            .transpose()?;
        let tick = match own {
            Some(Value::Real(seconds)) => Duration::try_from_secs_f64(seconds)
                .ok()
                .filter(|it| !it.is_zero()),
            _ => self.tick,
        };
        let is_timed = sim.model().is_timed();
        let scale = Scale { tick, is_timed };
        root.read("until", |node| scale.ticks(node, 1.0))?;
        let crew = agents::read(&root, &mut sim)?;
        let timeline = actions::read(&root, scale, &crew, &mut sim)?;
        let mut session = Session::builder(sim).timeline(timeline);
        session.agents = crew.into_iter().map(|it| it.member).collect();
        Ok(tick.into_iter().fold(session, SessionBuilder::tick_length))
    }

    /// Builds its world, and starts a session on it.
    pub fn start(&self) -> Result<Session> {
        self.session(self.builder.build()?)?.start()
    }

    /// The tick at which it ends, in a session of it.
    pub fn end(&self, session: &Session) -> u64 {
        let ticks = match self.until {
            Span::Number(ticks) => ticks,
            Span::Time(time) => {
                time.div_duration_f64(session.tick_length().unwrap_or(Duration::MAX))
            }
        };
        ticks.round() as u64
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut scenario = f.debug_struct("Scenario");
        scenario.field("name", &self.name).finish_non_exhaustive()
    }
}
