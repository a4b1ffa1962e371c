//! Models that come from Golly: a rule string or file, or a pattern that names its rule.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Model;
use crate::formats::pattern::Pattern;
use crate::grid::Domain;
use crate::import::golly::{Bounds, Family, Rule, Void};
use crate::program::{Inst, Op};
use crate::{Boundary, Error, Result, Size};

/// The side of a soup along an axis that has no end.
const SOUP: usize = 256;

/// What a model knows of Golly's view of it.
pub(crate) struct Golly {
    pub rule: Rule,
    /// The rule as it was given, with any suffix.
    pub spelling: String,
    pub bounds: Option<Bounds>,
    /// Golly's number for the generation that a run starts at.
    pub generation: u128,
    /// The pattern that it was opened from.
    pub start: Option<(PathBuf, Pattern)>,
}

impl Golly {
    /// A rule, with any grid that its suffix names.
    fn find(spelling: &str, folders: &[PathBuf]) -> Result<Self> {
        let (name, suffix) = spelling.split_once(':').unwrap_or((spelling, ""));
        let rule = Rule::find(name, folders)?;
        let refuse = |problem: &str| {
            let shown: String = suffix.trim().escape_debug().take(60).collect();
            Error::model(format!("the grid `:{shown}` {problem}"))
        };
        let mut bounds = Bounds::parse(suffix).map_err(|problem| refuse(&problem))?;
        if let Some(bounds) = bounds.as_mut().filter(|_| rule.family == Family::Larger) {
            if matches!(bounds.boundary, Boundary::Surface(_)) {
                return Err(refuse(
                    "is not a torus or a plane, as Larger than Life needs",
                ));
            }
            // As in Golly.
            bounds.sides = bounds.sides.map(|side| side.max(2 * rule.range as usize));
        }
        Ok(Self {
            spelling: spelling.into(),
            bounds,
            ..Self::new(rule)
        })
    }

    fn new(rule: Rule) -> Self {
        Self {
            spelling: rule.name.clone(),
            rule,
            bounds: None,
            generation: 0,
            start: None,
        }
    }

    /// Whether its rule is one in even generations, and another in odd ones.
    pub fn alternates(&self) -> bool {
        self.rule.void == Void::Alternates
    }

    /// Whether Golly's algorithm for it is one for many states.
    #[cfg(feature = "formats")]
    pub fn has_many_states(&self) -> bool {
        self.rule.family != Family::Life
    }

    /// The grid that its suffix or its pattern calls for, if either does.
    pub fn boundary(&self) -> Option<Boundary> {
        let unbounded = self.start.as_ref().map(|_| Boundary::Grow);
        self.bounds.map(|bounds| bounds.boundary).or(unbounded)
    }

    /// The size of its pattern's grid, with this much room on each side along an axis with no end.
    pub fn size_with(&self, room: impl Fn(usize) -> usize) -> Option<Size> {
        let (own, sides) = (
            self.start.as_ref()?.1.extent(),
            self.bounds.map_or([0; 2], |bounds| bounds.sides),
        );
        let side = |axis: usize| match sides[axis] {
            0 => room(own[axis]),
            side => side,
        };
        Some([0, 1].map(side).into())
    }

    fn into_model(self) -> Result<Model> {
        let grid = self.bounds.map(|Bounds { sides, boundary }| Domain {
            size: sides.map(|side| if side == 0 { SOUP } else { side }).into(),
            boundary: match boundary.bounded() {
                Boundary::Fixed => Boundary::Fixed,
                _ => Boundary::Wrap,
            },
        });
        let (source, mut program) = self.rule.compile(grid, "")?;
        if self.alternates() && self.generation % 2 == 1 {
            program.replace(|push, inst| match inst {
                Inst::Generation => {
                    let [own, one] = [inst, Inst::Const(1)].map(push);
                    Inst::Op(Op::Add, [own, one, own])
                }
                other => other,
            });
        }
        let suffix = self.bounds.map_or(String::new(), |it| it.to_string());
        let name = match &self.start {
            Some((path, _)) => stem(path),
            None => format!("{}{suffix}", self.rule.name),
        };
        Ok(Model {
            name: name.into(),
            source: source.into(),
            program: program.into(),
            golly: Some(Arc::new(self)),
            cdpp: None,
            identity: Arc::default(),
        })
    }
}

impl fmt::Debug for Golly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Golly({})", self.spelling)
    }
}

/// A file's name without its extension, or without both of `.rle.gz`.
fn stem(path: &Path) -> String {
    let stem = Path::new(path.file_stem().unwrap_or_default());
    let inner = stem.file_stem().filter(|_| Pattern::is_named(stem));
    inner.unwrap_or(stem.as_os_str()).to_string_lossy().into()
}

impl Model {
    /// A rule as Golly spells it, such as `B3/S23`, `345/2/4` or `B2-a/S12:T64,48`; or the name of a
    /// `.rule` file in a folder of `CELLMILL_RULES`.
    ///
    /// It has the field `alive`, or `state` if it has more than two, and the measure `population`. It
    /// starts as a random soup.
    pub fn from_rule(rule: &str) -> Result<Self> {
        Self::from_rule_with(rule, &[])
    }

    /// As [`Self::from_rule`], but looks for a `.rule` file in these folders first.
    pub fn from_rule_with(rule: &str, folders: &[PathBuf]) -> Result<Self> {
        Golly::find(rule, folders)?.into_model()
    }

    /// The folders in which a `.rule` file is looked for: these, and then those of `CELLMILL_RULES`.
    ///
    /// ```
    /// let folders = cellmill::Model::rule_folders(&["rules".into()]);
    /// assert!(folders[0].ends_with("rules"));
    /// ```
    pub fn rule_folders(first: &[PathBuf]) -> Vec<PathBuf> {
        crate::import::golly::folders(first)
    }

    pub(super) fn open_rule(path: &Path) -> Result<Self> {
        Golly::new(Rule::open(path)?).into_model()
    }

    pub(super) fn open_pattern(path: &Path, folders: &[PathBuf]) -> Result<Self> {
        let mut pattern = Pattern::open(path)?;
        let beside = path.parent().filter(|it| !it.as_os_str().is_empty());
        let folders = [&[beside.unwrap_or(".".as_ref()).into()], folders].concat();
        let golly = Golly::find(pattern.rule.as_deref().unwrap_or("B3/S23"), &folders);
        let golly = golly.map_err(|error| match error {
            Error::Model {
                message: problem, ..
            } => Error::file(path, problem),
            other => other,
        })?;
        if golly.rule.states == 2 {
            pattern.forget_ages();
        }
        let whose = format!("the rule `{}`", golly.rule.name);
        pattern.ensure_states(golly.rule.states.into(), &whose, path)?;
        let golly = Golly {
            generation: pattern.generation,
            start: Some((path.into(), pattern)),
            ..golly
        };
        golly.into_model()
    }
}
