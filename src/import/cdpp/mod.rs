//! CD++'s models, read as version 3 of that simulator reads them.
//!
//! ```text
//! .ma ── macros ── outline ── coupling ── space ── rules ── ast ── facade ─┬─ timed
//!                                                                          └─ sync
//! ```
//!
//! Their values are doubles with an undefined among them, so few become ordinary programs.
//! A [`Facade`] shows one as a program with no stages, and keeps its tree for an engine to run.

pub(crate) mod ast;
mod coupling;
pub(crate) mod evaluate;
pub(crate) mod facade;
mod integer;
mod macros;
pub(crate) mod operator;
mod outline;
mod palette;
mod random;
mod rules;
pub(crate) mod source;
mod space;
pub(crate) mod sync;
pub(crate) mod text;
pub(crate) mod timed;

use std::path::Path;

pub(crate) use self::facade::Facade;
use self::macros::Expanded;
use self::outline::Outline;
use self::palette::Palette;
use self::source::{MAX_TEXT, Warnings};
use crate::Result;

/// Reads a `.ma` file and all that it names. Gives its text too.
pub(crate) fn open(path: &Path) -> Result<(String, Facade)> {
    let (source, mut warnings) = (source::read(path, MAX_TEXT)?, Warnings::default());
    let expanded = Expanded::new(&path.into(), &source, &mut warnings)?;
    let outline = Outline::new(&expanded, &mut warnings)?;
    let system = coupling::read(&outline, path.parent().unwrap_or(path), &mut warnings)?;
    let mut warnings = warnings.into_list();
    // The model does not name its palette, so a bad one must not stop it.
    let palette = Palette::beside(path).and_then(|path| {
        let skip = |error| warnings.push(format!("{error}; this palette is not used"));
        Palette::open(&path).map_err(skip).ok()
    });
    Ok((
        source,
        Facade::new(system, palette, warnings, &expanded.text),
    ))
}
