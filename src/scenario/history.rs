//! A session as JSON Lines of changes, for a game engine to replay with no rule of its own.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json, json};

use super::{Origin, Session};
use crate::error::find_name;
use crate::formats::atomic::AtomicFile;
use crate::grid::Rect;
use crate::{Error, Region, Result, Simulation, Value, ValueType, Variable};

const VERSION: u32 = 1;

/// The cells of a row that are remembered together.
const RUN: i64 = 32;

/// A file with a line that describes the world, and then one for each tick at which anything changed.
///
/// The file appears when [`Self::finish`] is called; until then any old one is untouched.
#[derive(Debug)]
pub struct History {
    path: PathBuf,
    file: AtomicFile,
    fields: Vec<Field>,
    agents: BTreeMap<String, Json>,
    /// The entries of the log that have been written.
    logged: usize,
    last: Option<u64>,
}

#[derive(Debug)]
struct Field {
    declared: Variable,
    default: f64,
    /// The runs in which any cell has left its default, as they were last written.
    runs: FxHashMap<[i64; 3], [f64; RUN as usize]>,
}

/// A value as JSON has it.
pub(super) fn plain(value: &Value) -> Json {
    match value {
        Value::Bool(it) => json!(it),
        Value::Int(it) => json!(it),
        Value::Real(it) => json!(it),
        Value::Variant(it) => json!(it),
    }
}

impl Origin {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Agent => "agent",
            Self::Decision => "decision",
        }
    }
}

impl Field {
    fn number(&self, number: f64) -> Json {
        match self.declared.ty {
            ValueType::Float => json!((number as f32).to_string().parse().unwrap_or(number)),
            ValueType::Fixed | ValueType::Double => json!(number),
            _ => json!(number as i64),
        }
    }

    /// The coordinates and the value of each cell of a region that is not as it was.
    fn changes(
        &mut self,
        sim: &mut Simulation,
        region: Region,
        found: &mut Vec<Json>,
    ) -> Result<()> {
        let (size, axes) = (region.size(), region.origin().len());
        let corner = [0, 1, 2].map(|axis| region.origin().get(axis).copied().unwrap_or(0));
        for band in Rect::whole(size).moved(corner).bands(Rect::BAND) {
            let (name, size) = (&self.declared.name, size.with_extent(band.extent));
            let values = sim.read_region::<f64>(name, &band.origin[..axes], size)?;
            for (index, &number) in values.values().iter().enumerate() {
                let cell @ [x, y, z] = band.position(index);
                let (key, place) = ([x.div_euclid(RUN), y, z], x.rem_euclid(RUN) as usize);
                let was = self.runs.get(&key).map_or(self.default, |run| run[place]);
                if was != number && !(was.is_nan() && number.is_nan()) {
                    self.runs.entry(key).or_insert([self.default; _])[place] = number;
                    let coordinates = cell[..axes].iter().map(|it| json!(it));
                    found.push(coordinates.chain([self.number(number)]).collect());
                }
            }
        }
        Ok(())
    }
}

impl History {
    /// Starts the file. It follows these fields, or all if none is named.
    pub fn create(path: impl Into<PathBuf>, session: &Session, fields: &[&str]) -> Result<Self> {
        let (path, sim) = (path.into(), session.simulation());
        let is_named = |it: &std::ffi::OsStr| it.eq_ignore_ascii_case("jsonl");
        if !path.extension().is_some_and(is_named) {
            return Err(Error::file(&path, "a history is written to a .jsonl file"));
        }
        let (mut all, model) = (sim.model().fields(), sim.model());
        for name in fields {
            find_name("field", name, all.iter().map(|it| &it.name[..]))?;
        }
        all.retain(|it| fields.is_empty() || fields.contains(&&it.name[..]));
        let field = |declared: Variable| {
            let default = sim.field_number(&declared.name, &declared.default)?;
            let runs = FxHashMap::default();
            Ok(Field {
                declared,
                default,
                runs,
            })
        };
        let fields = all.into_iter().map(field).collect::<Result<Vec<_>>>()?;
        let describe = |field: &Field| {
            let (ty, variants) = match &field.declared.ty {
                ValueType::Enum { variants, .. } => ("enum".into(), Some(variants)),
                ValueType::Int { .. } => ("int".into(), None),
                other => (other.to_string(), None),
            };
            let (name, default) = (&field.declared.name, field.number(field.default));
            json!({ "name": name, "type": ty, "variants": variants, "default": default })
        };
        let head = json!({
            "format": "cellmill history",
            "version": VERSION,
            "model": model.name(),
            "size": (!sim.boundary().is_endless()).then(|| sim.size().sides().to_vec()),
            "tick_seconds": session.tick_length().map(|it| it.as_secs_f64()),
            "fields": Vec::from_iter(fields.iter().map(describe)),
        });
        Ok(Self {
            file: AtomicFile::holding(&path, |file| writeln!(file, "{head}"))?,
            path,
            fields,
            agents: BTreeMap::new(),
            logged: 0,
            last: None,
        })
    }

    /// Adds what has changed since the last call. The first gives every cell that is not at its default.
    ///
    /// It asks the simulation for its [changed regions](Simulation::changed_regions), and reads only those.
    pub fn record(&mut self, session: &mut Session) -> Result<()> {
        let (now, mut line) = (session.now(), Map::new());
        if self.last > Some(now) {
            return Err(Error::file(
                &self.path,
                "a history only goes forward in time",
            ));
        }
        let sim = session.simulation_mut();
        let mut regions = sim.changed_regions()?;
        if self.last.replace(now).is_none() {
            sim.ensure_whole()?;
            regions = vec![sim.region()];
        }
        let mut cells = Map::new();
        for field in &mut self.fields {
            let mut found = Vec::new();
            (regions.iter()).try_for_each(|&region| field.changes(sim, region, &mut found))?;
            cells.extend((!found.is_empty()).then(|| (field.declared.name.clone(), found.into())));
        }
        let mut agents = Map::new();
        for (name, agent) in session.agents() {
            let mut state = json!({ "position": agent.position() });
            (agent.state().iter()).for_each(|(key, value)| state[*key] = plain(value));
            if self.agents.insert(name.into(), state.clone()).as_ref() != Some(&state) {
                agents.insert(name.into(), state);
            }
        }
        let entries = session
            .log()
            .iter()
            .skip(self.logged)
            .take_while(|it| it.tick <= now);
        let events = Vec::from_iter(entries.map(
            |it| json!({ "tick": it.tick, "origin": it.origin.name(), "name": it.name, "text": it.text }),
        ));
        self.logged += events.len();
        line.insert("tick".into(), now.into());
        line.extend((!cells.is_empty()).then(|| ("cells".into(), cells.into())));
        line.extend((!agents.is_empty()).then(|| ("agents".into(), agents.into())));
        line.extend((!events.is_empty()).then(|| ("events".into(), events.into())));
        match line.len() {
            1 => Ok(()),
            _ => writeln!(self.file, "{}", Json::from(line))
                .map_err(|it| Error::writing(&self.path, it)),
        }
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<()> {
        self.file.commit()
    }
}
