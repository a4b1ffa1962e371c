//! Golly's rules: its rule strings, and its `.rule` files.
//!
//! A rule becomes source text in our own language, so it takes the same path as any other model,
//! and a user can start a model of their own from it. Only a table that is too large for a circuit
//! does not: its pass is built directly, as look-ups.
//!
//! | module | job |
//! |---|---|
//! | [`spelling`], [`hensel`], [`near`] | Rule strings over the 3x3 cells, and the outcomes that they mean. |
//! | [`suffix`] | The bounded grid that may follow a rule. |
//! | [`larger`] | Larger than Life. |
//! | [`library`], [`file`] | Finding a `.rule` file, and reading it. |
//! | [`diagram`] | Any function of the 3x3 cells, as a decision diagram. |
//! | [`circuit`], [`lookups`] | The two ways to compute a diagram. |
//! | [`source`], [`colors`] | The model's text. |

mod circuit;
mod colors;
mod diagram;
mod file;
mod hensel;
mod larger;
mod library;
mod lookups;
mod near;
mod source;
mod spelling;
mod suffix;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::file::Tabulated;
use self::larger::Larger;
pub(crate) use self::library::folders;
use self::near::Near;
pub(crate) use self::suffix::Bounds;
use crate::{Error, Result};

/// The rules that Golly has in its own code, and in no file.
const BUILT_IN: [&str; 3] = ["JvN29", "Nobili32", "Hutton32"];

/// A rule, apart from any grid. Cloning one is cheap.
#[derive(Clone)]
pub(crate) struct Rule {
    /// As Golly writes it, and reads it back.
    pub name: String,
    pub states: u32,
    /// The cells that a change can cross in a generation.
    pub range: u32,
    pub hex: bool,
    pub family: Family,
    pub void: Void,
    law: Arc<Law>,
}

/// The kinds of rule that Golly has an algorithm each for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Life,
    Generations,
    Larger,
    File,
}

/// What empty space does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Void {
    Stays,
    /// It stays, but the rule is one in even generations and another in odd ones.
    Alternates,
    /// It comes alive, so the grid must have bounds.
    Fills,
}

/// What decides a cell's next state.
enum Law {
    Near(Near),
    /// Each row is the next generation of the one above, under Wolfram's rule of this number.
    Elementary(u8),
    Larger(Larger),
    File(Tabulated),
}

impl Rule {
    /// The text of its file, if it is from one.
    pub fn file_text(&self) -> Option<&str> {
        match &*self.law {
            Law::File(file) => Some(&file.text),
            _ => None,
        }
    }

    /// A rule string without its grid, or else the rule of that name in one of `folders` or of
    /// those in `CELLMILL_RULES`.
    pub fn find(text: &str, folders: &[PathBuf]) -> Result<Self> {
        let text = text.trim();
        let mistake = match spelling::parse(text) {
            Ok(rule) => return Ok(rule),
            Err(mistake) => mistake,
        };
        let folders = library::folders(folders);
        if let Some(rule) = library::find(text, &folders)? {
            return Ok(rule);
        }
        let problem = if Self::is_spelled(text) {
            mistake
        } else if BUILT_IN.iter().any(|it| it.eq_ignore_ascii_case(text)) {
            "is one of the von Neumann rules that are built into Golly, and have no .rule file; \
             they are not supported"
                .into()
        } else {
            library::absence(text, &folders)
        };
        Err(Error::model(format!(
            "the rule `{}` {problem}",
            shown(text)
        )))
    }

    /// The rule in a `.rule` file.
    pub fn open(path: &Path) -> Result<Self> {
        library::open(path)
    }

    /// Whether text is meant as a rule string, though it may have a mistake, and not as a name.
    pub fn is_spelled(text: &str) -> bool {
        let text = text.trim();
        let is_path = text.contains('.') && !text.contains(',');
        let mut start = text.chars().take(2);
        !is_path && (start.any(|c| c.is_ascii_digit() || c == '/') || text.starts_with("MAP"))
    }

    /// The two-state rule with this outcome for each 3x3 block, whose highest bit is its top left
    /// cell. There is none if empty space comes alive, since Golly would show that inverted.
    #[cfg(feature = "formats")]
    pub fn of_outcomes(outcomes: &[bool; near::BLOCKS]) -> Option<Self> {
        let near = Near::narrowest(outcomes);
        (!outcomes[0]).then(|| spelling::two_state(spelling::name(&near), near))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// The start of a user's text, fit for a message.
fn shown(text: &str) -> String {
    let visible = |c: char| if c.is_control() { '\u{fffd}' } else { c };
    text.chars().take(60).map(visible).collect()
}
