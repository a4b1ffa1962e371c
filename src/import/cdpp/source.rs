//! The files of a model, and places in them.

use std::fmt::{self, Display};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result};

/// The most bytes in a `.ma` or macro file, and in a model once its macros are expanded.
pub(super) const MAX_TEXT: usize = 16 << 20;

/// A line of a file, counted from 1.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: Arc<Path>,
    pub line: usize,
    /// Where the macro that holds the line was used.
    pub used: Option<Arc<Place>>,
}

impl Place {
    pub(super) fn new(file: &Arc<Path>, line: usize) -> Self {
        Self {
            file: file.clone(),
            line,
            used: None,
        }
    }

    /// A sentence about this place. What it quotes must not drive the user's terminal.
    pub(super) fn says(&self, what: impl Display) -> String {
        format!("{self}: {what}").replace(char::is_control, "\u{fffd}")
    }

    pub(super) fn error(&self, problem: impl Display) -> Error {
        Error::model(self.says(problem))
    }

    /// The file that this place names. Case is ignored, as it is throughout a model.
    pub(super) fn find(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let spelled = PathBuf::from(name.replace('\\', "/"));
        let step = |path: PathBuf, part: std::path::Component| {
            let exact = path.join(part);
            if exact.exists() {
                return Some(exact);
            }
            let wanted = part.as_os_str().to_string_lossy().to_lowercase();
            let alike = names_in(&path).filter(|it| it.to_string_lossy().to_lowercase() == wanted);
            alike.min().map(|name| path.join(name))
        };
        let found = spelled.components().try_fold(folder.to_owned(), step);
        found.filter(|path| path.is_file()).ok_or_else(|| {
            self.error(format!(
                "there is no file {}",
                folder.join(spelled).display()
            ))
        })
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)?;
        self.used
            .iter()
            .try_for_each(|used| write!(f, " (in the macro used at {used})"))
    }
}

/// The names in a folder, if it can be listed.
pub(super) fn names_in(folder: &Path) -> impl Iterator<Item = std::ffi::OsString> + use<> {
    let entries = std::fs::read_dir(Path::new(".").join(folder));
    entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
}

/// A file's text, in which a byte that is not UTF-8 can only be part of a comment or a name.
pub(super) fn read(path: &Path, most: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = crate::formats::open(path)?
        .take(most as u64 + 1)
        .read_to_end(&mut bytes);
    read.map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() > most {
        return Err(Error::file(
            path,
            format!("it is larger than the limit of {} MiB", most >> 20),
        ));
    }
    if bytes.contains(&0) {
        return Err(Error::file(
            path,
            "it is not plain text; if it is UTF-16, save it as UTF-8",
        ));
    }
    if bytes.trim_ascii_end().contains(&b'\r') && !bytes.contains(&b'\n') {
        return Err(Error::file(
            path,
            "its lines end in CR alone; save it with LF or CRLF",
        ));
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// A user's word for a message: in backquotes, and not too long.
pub(super) fn quoted(word: &str) -> String {
    match word.char_indices().nth(40) {
        Some((end, _)) => format!("`{}...`", &word[..end]),
        None => format!("`{word}`"),
    }
}

/// What a model's author may not expect. Past the first few, warnings are only counted.
#[derive(Default)]
pub(super) struct Warnings {
    kept: Vec<String>,
    more: usize,
}

impl Warnings {
    pub fn add(&mut self, place: &Place, what: impl Display) {
        const MOST: usize = 20;
        if self.kept.len() == MOST {
            self.more += 1;
        } else if let Some(new) = Some(place.says(what)).filter(|it| !self.kept.contains(it)) {
            self.kept.push(new);
        }
    }

    pub fn into_list(mut self) -> Vec<String> {
        self.kept
            .extend((self.more > 0).then(|| format!("and {} more such warnings", self.more)));
        self.kept
    }
}
