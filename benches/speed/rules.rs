//! The models that are timed. Each is busy everywhere, most because they start as a soup.

use std::fmt::{self, Write};

use cellmill::{Model, ValueType};

use crate::Result;

/// What the float baselines compute.
const STENCIL: &str = "
field heat: float

init { next heat = 40.0 * random() }

step {
    let around = mean(c in moore + self: c.heat)
    next heat = around + if around < 20.0 { 1.0 } else { -1.0 }
}";

pub const GRAY_SCOTT: Rule = Rule::Catalogue("gray-scott");
pub const LATTICE_BOLTZMANN: Rule = Rule::Started("lattice-boltzmann");

/// A model to time.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// A rule string.
    LifeLike(&'static str),
    Catalogue(&'static str),
    /// A model of the catalogue that is busy everywhere from its own start.
    Started(&'static str),
    /// A 3x3 mean of floats, with a threshold.
    Stencil,
    /// Each cell opposes the majority within this radius.
    Minority(u32),
    /// Life as CD++ writes it. It has no `init`, so its soup is supplied.
    CdppLife,
}

impl Rule {
    pub fn model(self) -> Result<Model> {
        Ok(match self {
            Self::LifeLike(rule) => Model::from_rule(rule)?,
            Self::Catalogue(name) => Model::from_source(&as_soup(&Model::builtin(name)?)?)?,
            Self::Started(name) => Model::builtin(name)?,
            Self::CdppLife => crate::cdpp::life()?,
            Self::Stencil => Model::from_source(STENCIL)?,
            Self::Minority(radius) => Model::from_source(&format!(
                "field alive: bool
                init {{ next alive = chance(0.5) }}
                step {{ next alive = count(c in moore({radius}): c.alive) < {} }}",
                2 * radius * (radius + 1)
            ))?,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LifeLike(name) | Self::Catalogue(name) | Self::Started(name) => f.write_str(name),
            Self::CdppLife => f.write_str("life.ma"),
            Self::Stencil => f.write_str("float stencil"),
            Self::Minority(radius) => write!(f, "count over moore({radius})"),
        }
    }
}

/// A model's source, with an `init` that gives each cell any state in place of its own.
fn as_soup(model: &Model) -> Result<String> {
    let (mut source, mut depth) = (String::new(), 0);
    for line in model.source().lines() {
        if depth > 0 || line.starts_with("init") {
            depth = depth + line.matches('{').count() - line.matches('}').count();
        } else {
            writeln!(source, "{line}")?;
        }
    }
    source.push_str("init {\n");
    for field in model.fields() {
        let value = match field.ty {
            ValueType::Bool => "chance(0.5)".to_owned(),
            ValueType::Int { low, high, .. } => {
                format!("random_int({low}, {})", high.min(low.max(0) + 7))
            }
            ValueType::Enum { variants, .. } => {
                let arm = |(number, variant)| format!("{number} => {variant}, ");
                let arms: String = variants.iter().enumerate().skip(1).map(arm).collect();
                let last = variants.len() - 1;
                format!(
                    "match random_int(0, {last}) {{ {arms}_ => {} }}",
                    variants[0]
                )
            }
            _ => "random()".to_owned(),
        };
        writeln!(source, "    next {} = {value}", field.name)?;
    }
    Ok(source + "}\n")
}
