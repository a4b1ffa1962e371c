//! The files of a model, and places in them.

use std::fmt::{self, Display};
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result};

/// The most bytes in a `.ma` or macro file, and in a model once its macros are expanded.
pub(super) const MAX_TEXT: usize = 16 << 20;

/// About the most bytes of a file that are read at a time.
const PIECE: u64 = 1 << 20;

/// A line of a file, counted from 1.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Place {
    #[cfg_attr(feature = "mpi", serde(with = "shown"))]
    pub file: Arc<Path>,
    pub line: usize,
    /// Where the macro that holds the line was used.
    pub used: Option<Arc<Place>>,
}

/// A place's file as other ranks are told it: as messages show it, since it need not be UTF-8.
#[cfg(feature = "mpi")]
mod shown {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Arc, Path, PathBuf};

    pub fn serialize<S: Serializer>(file: &Arc<Path>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&file.to_string_lossy())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Arc<Path>, D::Error> {
        PathBuf::deserialize(from).map(Arc::from)
    }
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
    let mut text = String::new();
    pieces(path, most, |piece| {
        text += piece;
        Ok(())
    })?;
    Ok(text)
}

/// As [`read`], some whole lines at a time.
pub(super) fn pieces(
    path: &Path,
    most: usize,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let (mut file, mut bytes) = (
        crate::formats::open(path)?.take(most as u64 + 1),
        Vec::new(),
    );
    let is_too_long = file
        .get_ref()
        .get_ref()
        .metadata()
        .is_ok_and(|it| it.len() > most as u64);
    loop {
        bytes.clear();
        let read = file.by_ref().take(PIECE).read_to_end(&mut bytes);
        let read = read.and_then(|_| file.read_until(b'\n', &mut bytes));
        read.map_err(|cause| Error::reading(path, cause))?;
        let problem = if is_too_long || file.limit() == 0 {
            format!("it is larger than the limit of {} MiB", most >> 20)
        } else if bytes.contains(&0) {
            "it is not plain text; if it is UTF-16, save it as UTF-8".into()
        } else if bytes.trim_ascii_end().contains(&b'\r') && !bytes.contains(&b'\n') {
            "its lines end in CR alone; save it with LF or CRLF".into()
        } else if bytes.is_empty() {
            return Ok(());
        } else {
            take(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))?;
            continue;
        };
        return Err(Error::file(path, problem));
    }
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
