//! A checked model, wherever it came from, and what a caller may know about it.

mod golly;
mod identity;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) use self::golly::Golly;
pub(crate) use self::identity::Identity;
use crate::error::find_name;
use crate::formats::pattern::Pattern;
use crate::import::cdpp::{self, Facade};
use crate::program::Program;
use crate::{Boundary, Error, Result, Size, Value, Variable, lang};

/// The name and source of each file in `models/`, from the build script.
const CATALOGUE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// No more of a file is read. The compiler's own limit is lower, and it says so.
const MAX_SOURCE: u64 = 64 << 20;

/// A rule that has compiled, ready for any number of [`Simulation`](crate::Simulation)s.
///
/// Cloning one is cheap.
///
/// ```
/// let model = cellmill::Model::from_source("grid 8x8\nfield age: int\nstep { next age = age + 1 }")?;
/// assert_eq!(model.fields()[0].name, "age");
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    name: Arc<str>,
    source: Arc<str>,
    program: Arc<Program>,
    golly: Option<Arc<Golly>>,
    cdpp: Option<Arc<Facade>>,
    identity: Arc<OnceLock<Identity>>,
}

/// A measure of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeasureInfo {
    /// Its name.
    pub name: String,
    /// Its `///` comment, which may be empty.
    pub doc: String,
}

impl Model {
    /// The names of the language's color maps, which also show a field's values in a picture.
    pub const COLORMAPS: &[&str] = &crate::program::color::MAPS;

    /// Compiles a model in the rule language.
    pub fn from_source(source: &str) -> Result<Self> {
        Self::compile("model", "model", source)
    }

    /// The names in the catalogue, in order.
    pub fn catalogue() -> impl Iterator<Item = &'static str> {
        CATALOGUE.iter().map(|(name, _)| *name)
    }

    /// A model from the catalogue.
    pub fn builtin(name: &str) -> Result<Self> {
        let (name, source) = CATALOGUE[find_name("model", name, Self::catalogue())?];
        Self::compile(name, &format!("{name}.ca"), source)
    }

    /// Reads a `.ca` file, a CD++ `.ma` file or a Golly `.rule` file; or a pattern (`.rle`, `.mc`,
    /// `.mcl`, `.lif` or `.cells`, perhaps gzipped), which then is the start under the rule it names.
    ///
    /// A pattern's `.rule` file is looked for beside it, and then in the folders of `CELLMILL_RULES`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// As [`Self::open`], but also looks for a pattern's `.rule` file in these folders, after its own.
    pub fn open_with(path: impl AsRef<Path>, folders: &[PathBuf]) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match extension.to_str().unwrap_or_default() {
            "ma" => Self::open_cdpp(path),
            "rule" | "table" | "tree" => Self::open_rule(path),
            _ if Pattern::is_named(path) => Self::open_pattern(path, folders),
            "png" | "npy" | "val" | "pal" | "ev" => Err(Error::file(
                path,
                "a model's file must be a .ca or .ma model, a .rule file, or a pattern such as .rle",
            )),
            _ => {
                let mut source = String::new();
                let mut file = crate::formats::open(path)?.take(MAX_SOURCE);
                let read = file.read_to_string(&mut source);
                read.map_err(|cause| Error::reading(path, cause))?;
                Self::compile(&name, &path.display().to_string(), &source)
            }
        }
    }

    /// Reads a CD++ model, whatever its file is called. Its grid is its first cell space.
    pub fn open_cdpp(path: impl AsRef<Path>) -> Result<Self> {
        let (source, facade) = cdpp::open(path.as_ref())?;
        let name = path.as_ref().file_stem().unwrap_or_default();
        Ok(Self {
            name: name.to_string_lossy().into(),
            source: source.into(),
            program: facade.program().into(),
            golly: None,
            cdpp: Some(facade.into()),
            identity: Arc::default(),
        })
    }

    /// A CD++ model whose grid is the cell space of this name. All its components still run.
    pub fn with_space(&self, name: &str) -> Result<Self> {
        self.with_facade("cell spaces", |facade| facade.show(name))
    }

    /// A CD++ model in the colors of this `.pal` file. The default is the one beside its own file.
    pub fn with_palette(&self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_facade("a palette", |facade| facade.set_palette(path.as_ref()))
    }

    /// A CD++ model in which values this close are the same. The default is 1e-8.
    pub fn with_tolerance(&self, tolerance: f64) -> Result<Self> {
        self.with_facade("a tolerance", |facade| facade.set_tolerance(tolerance))
    }

    fn with_facade(
        &self,
        what: &str,
        change: impl FnOnce(&mut Facade) -> Result<()>,
    ) -> Result<Self> {
        let not_cdpp = || {
            Error::Argument(format!(
                "only a CD++ model has {what}, and `{}` is not one",
                self.name
            ))
        };
        let mut facade = self.cdpp().ok_or_else(not_cdpp)?.clone();
        change(&mut facade)?;
        Ok(Self {
            program: facade.program().into(),
            cdpp: Some(facade.into()),
            identity: Arc::default(),
            ..self.clone()
        })
    }

    fn compile(name: &str, file: &str, source: &str) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            source: source.into(),
            program: Arc::new(lang::compile(file, source)?),
            golly: None,
            cdpp: None,
            identity: Arc::default(),
        })
    }

    /// Its name in the catalogue, the stem of its file, or its rule string.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The `///` comment at its top, which may be empty.
    pub fn doc(&self) -> &str {
        &self.program.doc
    }

    /// Its text in the rule language, which a rule string has too; or that of its `.ma` file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The values that each cell holds. There is at least one.
    pub fn fields(&self) -> Vec<Variable> {
        let fields = self.program.fields.iter();
        let mut fields: Vec<_> = fields.map(Variable::of_field).collect();
        if let Some(facade) = self.cdpp() {
            let initial = Value::Real(facade.space().start.value);
            fields
                .iter_mut()
                .for_each(|it| it.default = initial.clone());
        }
        fields
    }

    /// Whether it has levels, which run as a simulation is built.
    pub fn has_levels(&self) -> bool {
        !self.program.levels.list.is_empty()
    }

    /// The values that a caller may set.
    pub fn params(&self) -> Vec<Variable> {
        let params = self.program.params.iter();
        params
            .filter(|it| it.role == crate::program::Role::User)
            .map(Variable::of_param)
            .collect()
    }

    /// The figures that it can give for the whole grid.
    pub fn measures(&self) -> Vec<MeasureInfo> {
        let measures = self.program.measures.iter().map(|measure| MeasureInfo {
            name: measure.name.clone(),
            doc: measure.doc.clone(),
        });
        measures.collect()
    }

    /// The names of its input ports.
    pub fn inputs(&self) -> Vec<String> {
        let own = self.program.timing.inputs.iter().map(|it| it.name.clone());
        (self.cdpp()).map_or_else(|| own.collect(), |it| it.system.top.inputs.clone())
    }

    /// The names of its output ports.
    pub fn outputs(&self) -> Vec<String> {
        let own = self.program.timing.outputs.iter().map(|it| it.name.clone());
        (self.cdpp()).map_or_else(|| own.collect(), |it| it.system.top.outputs.clone())
    }

    /// The size of its grid, unless a simulation is given another. For a pattern on the endless
    /// plane, it is that of a grid with room all around.
    pub fn size(&self) -> Size {
        self.size_for(None)
    }

    /// Its boundary, unless a simulation is given another.
    pub fn boundary(&self) -> Boundary {
        let own = self.golly().and_then(|golly| golly.boundary());
        own.unwrap_or(self.program.domain.boundary)
    }

    /// The length of run that it suggests.
    pub fn steps(&self) -> Option<u64> {
        self.program.steps
    }

    /// Whether its cells come out the same, bit for bit, on every engine and device.
    pub fn is_exact(&self) -> bool {
        self.program.is_exact()
    }

    /// Whether its cells' changes land after delays, in simulated time.
    pub fn is_timed(&self) -> bool {
        self.cdpp.is_some() || self.program.timing.rule.is_some()
    }

    /// Whether its grid is drawn as hexagons.
    pub fn is_hexagonal(&self) -> bool {
        self.program.hex
    }

    /// Whether it starts from a pattern. Its grid is then the one that the pattern's rule names, or
    /// else the endless plane.
    pub fn has_pattern(&self) -> bool {
        self.golly().is_some_and(|golly| golly.start.is_some())
    }

    /// The default size of a grid with edges, for a run of this length.
    pub(crate) fn size_for(&self, generations: Option<u64>) -> Size {
        let size = self.golly().and_then(|golly| {
            // Up to the cap, nothing has time to feel an edge.
            let far = generations
                .unwrap_or(0)
                .saturating_mul(golly.rule.range.into());
            let room = far.clamp(128, 1024) as usize + 1;
            golly.size_with(|side| (side + 2 * room).next_multiple_of(32))
        });
        size.unwrap_or(self.program.domain.size)
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub(crate) fn cdpp(&self) -> Option<&Facade> {
        self.cdpp.as_deref()
    }

    pub(crate) fn golly(&self) -> Option<&Arc<Golly>> {
        self.golly.as_ref()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        model.field("name", &self.name).finish_non_exhaustive()
    }
}
