//! The options that say which world to make, shared by every subcommand that makes one.

use std::path::PathBuf;

use cellmill::{Boundary, Builder, EngineKind, Error, Model, Resampling, Simulation, Size, Value};

use crate::models::Rules;
use crate::{Outcome, usage};

/// A model, and all that may be changed about its start.
#[derive(Clone, Default, clap::Args)]
pub struct World {
    /// A catalogue name (life), a .ca or CD++ .ma file, a rule string (B36/S23), a Golly .rule file,
    /// or a pattern (.rle, .mc, .mcl, .lif, .cells)
    pub model: String,
    #[command(flatten)]
    pub rules: Rules,
    /// The grid, width first, as in 2048x1024 [default: the --init file's, else the model's]
    #[arg(long)]
    pub size: Option<Size>,
    /// What lies beyond the edges: wrap, fixed, clamp, reflect, or grow for no edges [default: the
    /// model's; grow for a pattern with no --size]
    #[arg(long)]
    pub boundary: Option<Boundary>,
    /// The seed of every random draw [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Go on from a snapshot, in place of a start; --steps counts from there
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// Set a parameter; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(String, Value)>,
    /// Start a field from a picture, a pattern, or a .tif, .asc, .csv, .npy, .r16 or .exr file; repeatable
    #[arg(long, value_name = "[FIELD=]FILE", value_parser = field_file)]
    pub init: Vec<FieldFile>,
    /// Start fields from a map of codes, by a CSV table with a column for each field; repeatable
    #[arg(long, num_args = 2, value_names = ["MAP", "TABLE"])]
    pub codes: Vec<PathBuf>,
    /// Burn GeoJSON shapes into a field; a VALUE of @NAME is each shape's property; repeatable
    #[arg(long, value_name = "FIELD=FILE:VALUE", value_parser = burn)]
    pub burn: Vec<Burn>,
    /// Stretch every start to the grid: auto, nearest, mode, bilinear or average
    #[arg(long, value_name = "METHOD", num_args = 0..=1, default_missing_value = "auto")]
    pub resample: Option<Resampling>,
    /// Where the grid lies, when no raster says
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", value_parser = extent, allow_hyphen_values = true)]
    pub extent: Option<[f64; 4]>,
    /// Events for a timed model, each a time, an input port and a value
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// The cell space of a CD++ model that is the grid [default: its first]
    #[arg(long, value_name = "NAME")]
    pub space: Option<String>,
    /// The colors of a CD++ model [default: the .pal file beside it]
    #[arg(long, value_name = "FILE")]
    pub palette: Option<PathBuf>,
    /// What steps the cells: auto, gpu, cpu, events or reference
    #[arg(long, default_value_t)]
    pub engine: EngineKind,
    /// Use the GPU whose name contains this text; several, or `all`, share the grid
    #[arg(long, value_name = "TEXT")]
    pub adapter: Vec<String>,
    /// Threads for the cpu and events engines [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub threads: Option<u32>,
    /// The most that the cells of a sparse world may take, as in 2GB [default: most of what is free]
    #[arg(long, value_name = "BYTES", value_parser = |text: &str| parse_size::parse_size(text))]
    pub memory: Option<u64>,
    /// Neither time trial kernels nor use the cache of earlier trials
    #[arg(long)]
    pub no_tuning: bool,
}

impl World {
    /// Refuses an option that the engine would ignore.
    pub fn check_usage(&self) -> Outcome {
        let engine = self.engine;
        let is_unused_by = |user| engine != EngineKind::Auto && engine != user;
        let what = if !self.adapter.is_empty() && is_unused_by(EngineKind::Gpu) {
            "--adapter names a GPU"
        } else if self.memory.is_some() && is_unused_by(EngineKind::Events) {
            "--memory limits a sparse world"
        } else {
            return Ok(());
        };
        Err(usage(format!(
            "{what}, which --engine {engine} does not use"
        )))
    }

    /// Refuses outputs, which are of no kind that is read, that would replace a file that is.
    pub fn check_kept<'a>(&self, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
        let model = PathBuf::from(&self.model);
        let inputs = (self.init.iter().map(|it| &it.path))
            .chain(self.burn.iter().map(|it| &it.path))
            .chain(&self.codes)
            .chain(&self.events)
            .chain(&self.palette)
            .chain([&model]);
        let inputs = Vec::from_iter(inputs.filter_map(|it| it.canonicalize().ok()));
        let is_input = |path: &&PathBuf| path.canonicalize().is_ok_and(|it| inputs.contains(&it));
        match outputs.into_iter().find(is_input) {
            Some(path) => Err(usage(format!(
                "{} is an input, and would be written over",
                path.display()
            ))),
            None => Ok(()),
        }
    }

    /// Whether any option suits only the model that it was given with.
    #[cfg(feature = "viewer")]
    pub fn shapes_start(&self) -> bool {
        let lists = self.set.len() + self.init.len() + self.codes.len() + self.burn.len();
        let is_mapped = self.resample.is_some() || self.extent.is_some();
        let is_cdpp = self.events.is_some() || self.space.is_some() || self.palette.is_some();
        self.size.is_some()
            || self.boundary.is_some()
            || self.resume.is_some()
            || lists > 0
            || is_mapped
            || is_cdpp
    }

    /// Another model, with those options that suit any.
    #[cfg(feature = "viewer")]
    pub fn for_model(&self, model: String) -> Self {
        Self {
            model,
            rules: self.rules.clone(),
            seed: self.seed,
            engine: self.engine,
            adapter: self.adapter.clone(),
            threads: self.threads,
            memory: self.memory,
            no_tuning: self.no_tuning,
            ..Self::default()
        }
    }

    pub fn load(&self) -> Result<Model, Error> {
        let mut model = self.rules.load(&self.model)?;
        if let Some(space) = &self.space {
            model = model.with_space(space)?;
        }
        match &self.palette {
            Some(path) => model.with_palette(path),
            None => Ok(model),
        }
    }

    /// As [`Self::builder`], but with edges, well away from its pattern, for a world that has none.
    pub fn bounded_builder(&self, model: &Model) -> Builder {
        match self.boundary.unwrap_or(model.boundary()) {
            boundary if boundary.is_endless() && self.resume.is_none() => {
                self.builder(model).boundary(boundary.bounded())
            }
            _ => self.builder(model),
        }
    }

    pub fn builder(&self, model: &Model) -> Builder {
        self.apply(Simulation::builder(model))
    }

    /// Leaves out of the help those options that pick a model, which a scenario does itself.
    pub fn hide_for_scenarios(arg: clap::Arg) -> clap::Arg {
        let picks_model = ["folders", "space", "palette"].contains(&arg.get_id().as_str());
        arg.hide(picks_model)
    }

    /// Adds the options that were given to a builder's own choices.
    pub fn apply(&self, builder: Builder) -> Builder {
        let mut builder = builder.engine(self.engine).adapters(&self.adapter);
        builder = self.seed.into_iter().fold(builder, Builder::seed);
        builder = self.resume.iter().fold(builder, Builder::resume_file);
        if let Some(size) = self.size {
            builder = builder.size(size);
        }
        if let Some(boundary) = self.boundary {
            builder = builder.boundary(boundary);
        }
        if let Some(bytes) = self.memory {
            builder = builder.memory_budget(bytes);
        }
        if let Some(threads) = self.threads {
            builder = builder.threads(threads as usize);
        }
        for (name, value) in &self.set {
            builder = builder.set(name, value.clone());
        }
        for FieldFile { field, path } in &self.init {
            builder = builder.start_file(field.as_deref(), path);
        }
        for files in self.codes.chunks_exact(2) {
            builder = builder.start_codes(&files[0], &files[1]);
        }
        for Burn { field, path, value } in &self.burn {
            let Ok(constant) = value.parse::<Value>();
            builder = match value.strip_prefix('@') {
                Some(property) => builder.burn_property(field, path, property),
                None => builder.burn(field, path, constant),
            };
        }
        if let Some(method) = self.resample {
            builder = builder.resample(method);
        }
        if let Some(edges) = self.extent {
            builder = builder.extent(edges);
        }
        if let Some(path) = &self.events {
            builder = builder.events_file(path);
        }
        builder.tuning(!self.no_tuning)
    }
}

/// A `[FIELD=]FILE` argument.
#[derive(Clone)]
pub struct FieldFile {
    pub field: Option<String>,
    pub path: PathBuf,
}

pub fn field_file(text: &str) -> Result<FieldFile, &'static str> {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let (field, path) = match text.split_once('=') {
        Some((field, path)) if !field.is_empty() && is_name(field) => {
            (Some(field.to_owned()), path)
        }
        _ => (None, text),
    };
    if path.is_empty() {
        return Err("the file's name is missing");
    }
    let path = path.into();
    Ok(FieldFile { field, path })
}

/// A `FIELD=FILE:VALUE` argument.
#[derive(Clone)]
pub struct Burn {
    field: String,
    path: PathBuf,
    value: String,
}

fn burn(text: &str) -> Result<Burn, &'static str> {
    let parts = text.split_once('=').and_then(|(field, rest)| {
        // A property's name may have a colon, and so may a path on Windows.
        let colon = rest.rfind(":@").or(rest.rfind(':'))?;
        Some((field, &rest[..colon], &rest[colon + 1..]))
    });
    let (field, path, value) = parts
        .filter(|(_, path, value)| !path.is_empty() && !value.is_empty())
        .filter(|(_, _, value)| !value.starts_with(['/', '\\']))
        .ok_or("write it as FIELD=FILE:VALUE, or as FIELD=FILE:@PROPERTY")?;
    Ok(Burn {
        field: field.into(),
        path: path.into(),
        value: value.into(),
    })
}

fn extent(text: &str) -> Result<[f64; 4], &'static str> {
    let edges: Option<Vec<f64>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
    let edges = edges.and_then(|edges| edges.try_into().ok());
    edges.ok_or("write four numbers, as in -180,-90,180,90")
}

fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    let Ok(value) = value.parse();
    Ok((name.trim().to_owned(), value))
}
